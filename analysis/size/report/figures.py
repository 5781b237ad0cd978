"""The size analysis's figures. docs/size-model.md has an example that draws them."""

from collections.abc import Iterator, Sequence
from functools import partial
from math import ceil, isnan
from typing import TypeVar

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
from belieflab.analysis.size.person import TASK_NAMES, Key, SizeParticipant
from belieflab.analysis.size.report.person import (
    PERSON_CAPTION,
    discrimination_figure,
    person_figure,
    rows_of_panels,
)
from belieflab.analysis.size.report.spans import span_figure
from belieflab.analysis.size.result import SizeResult
from belieflab.configs.errors import UserError, suggest

BIAS_MODELS = ("choices", "moa", "d2afc")
_NAMED_PEOPLE = 30
ItemT = TypeVar("ItemT")


def size_drawings(result: SizeResult) -> Iterator[ReportFigure]:
    people = result.people
    if _believed_objects(result):
        yield ReportFigure(
            "beliefs",
            "Size beliefs",
            partial(plot_beliefs, result),
            "Dots are the medians of each person's belief, with 95% intervals. The pale bar "
            "holds 95% of the belief itself. A right belief lies on the black line. "
            "An arrowhead is a bound, beyond which the belief lies.",
        )
    if result.span_pairs:
        caption = "Each mark is one person's object. Agreement lies on the diagonal."
        if not all(isnan(pair.frames_sigma) for pair in result.span_pairs):
            caption += " Right: frames show how still the hands were, not how sure a belief is."
        yield ReportFigure(
            "spans", "Hand span against S-2AFC", partial(plot_spans, result), caption
        )
    if _items(people, BIAS_MODELS, "log_ratio_bias"):
        yield ReportFigure(
            "biases",
            "Biases in size ratios, by task",
            partial(plot_biases, result),
            "To the right, the first ball is believed too large beside the second. If one "
            "belief drives all tasks, a person's marks lie together. An arrowhead is a bound.",
        )
    if any(agreement.pairs for agreement in result.agreements):
        yield ReportFigure(
            "consistency",
            "Consistency across tasks",
            partial(plot_consistency, result),
            "Each mark is one person's bias for one pair. Agreement lies on the diagonal.",
        )
    if _slope_points(people):
        yield ReportFigure(
            "slopes",
            "MoA in true and in believed distances",
            partial(plot_slopes, result),
            "Each mark is one person's pair with one of its balls moved. If size beliefs "
            "explain the errors, the marks lie on the flat line; if not, on the diagonal.",
        )
    if any(person.discrimination for person in people):
        yield ReportFigure(
            "psychometric",
            "Telling visual angles apart",
            partial(plot_discrimination, result),
            "Trials with two balls of one kind. Each curve is one person, and crosses the "
            "dotted line at their threshold. Dots pool all trials.",
        )
    for number, name in enumerate((one.name for one in people if rows_of_panels(one)), 1):
        draw = partial(plot_participant, result, name)
        yield ReportFigure(
            f"participant_{number}", f"Participant {name}", draw, PERSON_CAPTION, detail=number > 1
        )


def plot_beliefs(result: SizeResult) -> Figure:
    """Draw each person's belief about each object's size, from S-2AFC.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    objects = _needed(_believed_objects(result), "a belief from s2afc")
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


def plot_biases(result: SizeResult) -> Figure:
    """Draw each person's bias for each pair of objects, in each task.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    people = result.people
    pairs = _needed(_items(people, BIAS_MODELS, "log_ratio_bias"), "a bias of a pair of objects")
    figure, panels = _rows_of_people(people, pairs, "Log of believed over true size ratio")
    for pair, axes in zip(pairs, panels, strict=True):
        axes.axvline(0, color=INK, linewidth=1)
        for style, model in enumerate(BIAS_MODELS):
            key, shift = Key(model, "log_ratio_bias", pair), 0.22 * (style - 1)
            _marks(axes, people, key, style, TASK_NAMES[model], shift)
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    return figure


def plot_consistency(result: SizeResult) -> Figure:
    """Draw the biases in one task against those in another.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    found = _needed([one for one in result.agreements if one.pairs], "biases in two tasks")
    columns = 2 if len(found) == 4 else len(found)
    rows = ceil(len(found) / columns)
    figure = Figure(
        layout="constrained", figsize=(min(WIDTH_IN, 2.3 + 2.4 * columns), 0.7 + 2.9 * rows)
    )
    pairs = sorted({pair for agreement in found for pair in agreement.pairs})
    for agreement, axes in zip(
        found, figure.subplots(rows, columns, squeeze=False).flat, strict=True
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


def plot_slopes(result: SizeResult) -> Figure:
    """Draw MoA's slopes in believed distances against those in true distances.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    points = _needed(_slope_points(result.people), "estimates from both s2afc and moa")
    figure = Figure(layout="constrained", figsize=(5.5, 3.6))
    axes = figure.subplots()
    axes.axhline(1, color=VERMILION, linewidth=1)
    axes.axline((1, 1), slope=1, color=GREY, linewidth=1)
    axes.plot(*np.array(points).T, "o", color=BLUE, markersize=4)
    axes.set(xlabel="Slope in true distances", ylabel="Slope in believed distances")
    axes.set_ylim(0.9 * np.min(points), 1.1 * np.max(points))
    return figure


def plot_spans(result: SizeResult) -> Figure:
    """Draw the hand spans against the beliefs from S-2AFC.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return span_figure(_needed(result.span_pairs, "a hand span and a belief from s2afc"))


def plot_discrimination(result: SizeResult) -> Figure:
    """Draw the psychometric functions for two balls of one kind in D-2AFC.

    Parameters
    ----------
    result
        From ``analyze_sizes``.

    Returns
    -------
    matplotlib.figure.Figure
    """
    judged = [person.discrimination for person in result.people if person.discrimination]
    return discrimination_figure(_needed(judged, "same-object trials of d2afc"))


def plot_participant(result: SizeResult, participant: str) -> Figure:
    """Draw one person's chains, beliefs, adjustments and judgements.

    Parameters
    ----------
    result
        From ``analyze_sizes``.
    participant
        Their ID.

    Returns
    -------
    matplotlib.figure.Figure
    """
    people = {person.name: person for person in result.people}
    if participant not in people:
        raise UserError(f"There is no participant '{participant}'. {suggest(participant, people)}")
    return person_figure(_needed(rows_of_panels(people[participant]), "s2afc, moa or d2afc"))


def _needed(items: list[ItemT], what: str) -> list[ItemT]:
    if not items:
        raise UserError(f"This figure needs {what}. See the result's left_out.")
    return items


def _believed_objects(result: SizeResult) -> list[str]:
    names = _items(result.people, ["choices"], "size_m")
    return sorted(names, key=lambda name: result.true_m.get(name, 0))


def _slope_points(people: list[SizeParticipant]) -> list[tuple[float, float]]:
    return [
        (person.estimates[key._replace(model="moa")].value, estimate.value)
        for person in people
        for key, estimate in person.estimates.items()
        if key[:2] == ("network", "slope")
    ]


def _rows_of_people(
    people: list[SizeParticipant], titles: list[str], label: str
) -> tuple[Figure, list[Axes]]:
    figure = Figure(
        layout="constrained", figsize=(WIDTH_IN, 1.5 + 0.36 * min(len(people), _NAMED_PEOPLE))
    )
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
    for row, person in enumerate(people):
        if (estimate := person.estimates.get(key)) and estimate.is_bound:
            arrowhead = "<" if isnan(estimate.summary["lower"]) else ">"
            axes.plot(
                scale * estimate.value, row + shift, arrowhead, color=PALETTE[style], mfc="none"
            )


def _items(people: list[SizeParticipant], models: Sequence[str], parameter: str) -> list[str]:
    keys = (key for person in people for key in person.estimates if key.model in models)
    return sorted({key.item for key in keys if key.parameter == parameter})
