"""The size analysis's figures of the whole group."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
)
from belieflab.analysis.size import SizeResult
from belieflab.analysis.size.person import Key, SizeParticipant
from belieflab.analysis.size.report.person import discrimination_figure, person_drawings
from belieflab.analysis.size.report.spans import span_drawing

TASK_NAMES = {"choices": "S-2AFC", "moa": "MoA", "d2afc": "D-2AFC"}
_NAMED_PEOPLE = 30


def size_drawings(result: SizeResult) -> Iterator[ReportFigure]:
    people = result.people
    if objects := _items(people, "size_m"):
        yield ReportFigure(
            "beliefs",
            "Size beliefs",
            partial(_beliefs, result, sorted(objects, key=lambda name: result.true_m.get(name, 0))),
            "Dots are the medians of each person's belief, with 95% intervals. The pale bar "
            "holds 95% of the belief itself. A right belief lies on the black line.",
        )
    if result.span_pairs:
        yield span_drawing(result.span_pairs)
    if pairs := _items(people, "log_ratio_bias"):
        yield ReportFigure(
            "biases",
            "Biases in size ratios, by task",
            partial(_biases, people, pairs),
            "To the right, the first ball is believed too large beside the second. If one "
            "belief drives all tasks, a person's marks lie together.",
        )
    if result.agreements:
        yield ReportFigure(
            "consistency",
            "Consistency across tasks",
            partial(_consistency, result),
            "Each mark is one person's bias for one pair. Agreement lies on the diagonal.",
        )
    if any(key.model == "network" for person in people for key in person.estimates):
        yield ReportFigure(
            "slopes",
            "MoA in true and in believed distances",
            partial(_slopes, people),
            "Each mark is one person's pair with one of its balls moved. If size beliefs "
            "explain the errors, the marks lie on the flat line; if not, on the diagonal.",
        )
    if judged := [p.discrimination for p in people if p.discrimination]:
        yield ReportFigure(
            "psychometric",
            "Telling visual angles apart",
            partial(discrimination_figure, judged),
            "Trials with two balls of one kind. Each curve is one person, and crosses the "
            "dotted line at their threshold. Dots pool all trials.",
        )
    yield from person_drawings(people)


def _beliefs(result: SizeResult, objects: list[str]) -> Figure:
    figure, panels = _rows_of_people(result.people, objects, "Believed diameter (cm)")
    for name, axes in zip(objects, panels, strict=True):
        for row, person in enumerate(result.people):
            size, width = (
                person.summary(Key("choices", p, name)) for p in ("size_m", "size_sigma")
            )
            if size and width:
                ends = 100 * size["mean"] * np.exp(1.96 * width["mean"] * np.array([-1, 1]))
                axes.hlines(row, *ends, color=BLUE, alpha=0.18, linewidth=9)
        _marks(axes, result.people, Key("choices", "size_m", name), 0, "From choices", -0.1, 100)
        _marks(axes, result.people, Key("samples", "size_m", name), 1, "From samples", 0.25, 100)
        if name in result.true_m:
            axes.axvline(100 * result.true_m[name], color=INK, linewidth=1)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=2)
    return figure


def _biases(people: list[SizeParticipant], pairs: list[str]) -> Figure:
    figure, panels = _rows_of_people(people, pairs, "Log of believed over true size ratio")
    for pair, axes in zip(pairs, panels, strict=True):
        axes.axvline(0, color=INK, linewidth=1)
        for style, (model, task) in enumerate(TASK_NAMES.items()):
            _marks(
                axes, people, Key(model, "log_ratio_bias", pair), style, task, 0.22 * (style - 1)
            )
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    return figure


def _consistency(result: SizeResult) -> Figure:
    count = len(result.agreements)
    figure = Figure(figsize=(min(WIDTH_IN, 2.3 + 2.4 * count), 3.6))
    pairs = _items(result.people, "log_ratio_bias")
    for agreement, axes in zip(
        result.agreements, figure.subplots(1, count, squeeze=False)[0], strict=True
    ):
        for style, pair in enumerate(pairs):
            own = agreement.points[:, np.array(agreement.pairs) == pair]
            look = MARKERS[style % len(MARKERS)]
            axes.plot(*own, look, color=PALETTE[style % len(PALETTE)], markersize=5, label=pair)
        reach = 1.15 * abs(agreement.points).max()
        axes.axline((0, 0), slope=1, color=GREY, linewidth=1, zorder=0)
        first, second = (f"Bias in {TASK_NAMES[model]} (log units)" for model in agreement.models)
        axes.set(xlabel=first, ylabel=second, xlim=(-reach, reach), ylim=(-reach, reach), aspect=1)
    figure.legend(*axes.get_legend_handles_labels(), loc="outside upper left", ncols=3)
    return figure


def _slopes(people: list[SizeParticipant]) -> Figure:
    points = [
        (person.estimates[key._replace(model="moa")].summary["mean"], estimate.summary["mean"])
        for person in people
        for key, estimate in person.estimates.items()
        if key[:2] == ("network", "slope")
    ]
    figure = Figure(figsize=(5.5, 3.6))
    axes = figure.subplots()
    axes.axhline(1, color=VERMILION, linewidth=1)
    axes.axline((1, 1), slope=1, color=GREY, linewidth=1)
    axes.plot(*np.array(points).T, "o", color=BLUE, markersize=4)
    axes.set(xlabel="Slope in true distances", ylabel="Slope in believed distances")
    axes.set_ylim(0.9 * np.min(points), 1.1 * np.max(points))
    return figure


def _rows_of_people(
    people: list[SizeParticipant], titles: list[str], label: str
) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(WIDTH_IN, 1.5 + 0.36 * min(len(people), _NAMED_PEOPLE)))
    panels = list(figure.subplots(1, len(titles), sharey=True, squeeze=False)[0])
    for title, axes in zip(titles, panels, strict=True):
        axes.set(title=title, ylim=(len(people) - 0.4, -0.6))
    if len(people) <= _NAMED_PEOPLE:
        panels[0].set_yticks(range(len(people)), [person.name for person in people])
    panels[0].set_ylabel("Participant")
    figure.supxlabel(label)
    return figure, panels


def _marks(
    axes: Axes,
    people: list[SizeParticipant],
    key: Key,
    style: int,
    label: str,
    shift: float,
    scale: float = 1,
) -> None:
    own = {row + shift: summary for row, p in enumerate(people) if (summary := p.summary(key))}
    mean, lower, upper = (
        [scale * s[end] for s in own.values()] for end in ("mean", "lower", "upper")
    )
    axes.hlines(list(own), lower, upper, PALETTE[style], linewidth=1.2)
    axes.plot(mean, list(own), MARKERS[style], color=PALETTE[style], markersize=3.5, label=label)


def _items(people: list[SizeParticipant], parameter: str) -> list[str]:
    keys = (key for person in people for key in person.estimates if person.summary(key))
    return sorted({key.item for key in keys if key.parameter == parameter})
