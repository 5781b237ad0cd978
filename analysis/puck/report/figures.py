"""The figures of the puck analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from belieflab.analysis.grid import Array
from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.fits import BlockFit
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup
from belieflab.analysis.puck.report.verdicts import CLEAR_LOG_BF
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    pages,
)

RULES: dict[str, tuple[str, str, Any]] = {
    "newtonian": ("Newtonian fit", BLUE, "-"),
    "linear": ("Linear fit", VERMILION, "--"),
}
_FEW_DOTS = 200
_PEOPLE_PER_FIGURE = 8
_MOST_DOTS = 1500
_BINS = 8


def belief_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    task = result.task
    yield ReportFigure(
        task.actions,
        f"{task.actions.capitalize()} against distance",
        partial(_actions, _without_draws(result.fits), result.phase_names, "condition"),
        "Grey dots are shots, black dots their means, and lines the mean of the participants' "
        "fits. Means that bend with the solid line speak for Newtonian physics. The vertical "
        f"axis leaves out the largest 0.5% of {task.actions}.",
    )
    if result.masses:
        title = "Mass beliefs"
        caption = (
            "Each blue dot is one participant, with a 95% interval; the black diamond is their "
            "mean."
        )
        if any(group.true_kg for group in result.masses):
            title += " against the true masses"
            caption += " Right beliefs lie on the orange line."
        yield ReportFigure("masses", title, partial(_masses, result.masses), caption)
    if result.phases:
        groups = [replace(g, people=list(map(_without_draws, g.people))) for g in result.phases]
        yield ReportFigure(
            "bayes_factors",
            "Bayes factors and exponents",
            partial(_evidence, groups),
            "Each dot is one participant. Left: above zero the data favour Newtonian physics, "
            "and the grey band is unclear evidence. Right: the free exponent, with its 95% "
            "interval.",
        )


def participant_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    people = list(dict.fromkeys(fit.block.participant for fit in result.fits))
    for page, own in pages(people, _PEOPLE_PER_FIGURE):
        fits = _without_draws([fit for fit in result.fits if fit.block.participant in own])
        span = " to ".join(dict.fromkeys((own[0], own[-1])))
        yield ReportFigure(
            f"participants_{page}",
            f"Each participant's {result.task.actions}: {span}",
            partial(_actions, fits, result.phase_names, "participant"),
            "Shots and fits against distance, with one row for each participant.",
            detail=True,
        )


def stacked(*names: str, width: int) -> str:
    """Put names below each other, each once: a condition may be called after its puck."""
    return "\n".join(fill(name, width) for name in dict.fromkeys(names) if name)


def _without_draws(fits: Sequence[BlockFit]) -> list[BlockFit]:
    return [
        replace(fit, posteriors={name: replace(p, draws={}) for name, p in fit.posteriors.items()})
        for fit in fits
    ]


def _actions(fits: Sequence[BlockFit], phases: list[str], rows_by: str) -> Figure:
    rows = list(dict.fromkeys(getattr(fit.block, rows_by) for fit in fits))
    row_in = 2.3 if rows_by == "condition" else 1.35
    figure = Figure(figsize=(min(WIDTH_IN, 2 + 3 * len(phases)), 0.9 + row_in * len(rows)))
    grid = figure.subplots(len(rows), len(phases), squeeze=False)
    farthest_m = max(fit.block.distance_m.max() for fit in fits)
    largest = np.quantile(np.concatenate([fit.block.action for fit in fits]), 0.995)
    for row, panels in zip(rows, grid, strict=True):
        panels[0].set_ylabel(row)
        for phase, axes in zip(phases, panels, strict=True):
            own = [f for f in fits if f.block.phase == phase and getattr(f.block, rows_by) == row]
            if own:
                _draw_actions(axes, own)
            axes.set(xlim=(0, 1.05 * farthest_m), ylim=(0, 1.05 * largest))
            axes.locator_params(nbins=5)
            axes.set_title(phase if row == rows[0] else "", y=1)
            axes.label_outer()
    figure.supxlabel("Distance to the target (m)")
    task = fits[0].block.task
    figure.supylabel(task.axis_label)
    keys = [Line2D([], [], color=c, linestyle=s, label=name) for name, c, s in RULES.values()]
    figure.legend(handles=keys, loc="outside upper left", ncols=2)
    return figure


def _draw_actions(axes: Axes, fits: Sequence[BlockFit]) -> None:
    distance_m = np.concatenate([fit.block.distance_m for fit in fits])
    action = np.concatenate([fit.block.action for fit in fits])
    shown = slice(None, None, ceil(len(action) / _MOST_DOTS))
    look: dict[str, Any] = (
        {"markersize": 3, "alpha": 0.4} if len(action) > _FEW_DOTS else {"markersize": 7}
    )
    axes.plot(distance_m[shown], action[shown], ".", color=GREY, mew=0, **look)
    line_m = np.linspace(distance_m.min(), distance_m.max(), 40)
    for model, (_, colour, style) in RULES.items():
        own = [fit for fit in fits if fit.converged(model)]
        if own:
            curves = [_intention(fit, model, line_m) for fit in own]
            mean = np.average(curves, axis=0, weights=[len(fit.block.action) for fit in own])
            axes.plot(line_m, mean, style, color=colour, linewidth=1.8)
    bins = np.array_split(np.argsort(distance_m), min(_BINS, ceil(len(action) / 5)))
    means = [(distance_m[index].mean(), action[index].mean()) for index in bins]
    axes.plot(*zip(*means, strict=True), "o", color=INK, markersize=3.2)


def _intention(fit: BlockFit, model: str, distance_m: Array) -> Array:
    block, summaries = fit.block, fit.posteriors[model].summaries
    parameter = "mass_kg" if model == "newtonian" else "factor"
    mean = np.average([summaries[parameter, p]["mean"] for p in block.pucks], weights=block.counts)
    if model == "linear":
        return mean * distance_m
    return mean * block.action_per_kg.mean() * np.sqrt(distance_m / block.middle_m)


def _masses(masses: Sequence[MassGroup]) -> Figure:
    phases = list(dict.fromkeys(group.phase for group in masses))
    by_phase = [[group for group in masses if group.phase == phase] for phase in phases]
    figure = Figure(figsize=(min(WIDTH_IN, 5 + 0.7 * len(masses)), 4.2))
    widths = list(map(len, by_phase))
    panels = figure.subplots(1, len(phases), sharey=True, squeeze=False, width_ratios=widths)[0]
    for phase, groups, axes in zip(phases, by_phase, panels, strict=True):
        for place, group in enumerate(groups):
            _draw_people(axes, place, group.people)
            axes.plot(
                place, group.mean["mean"], "D", color=INK, markersize=6, mec="white", zorder=4
            )
            if group.true_kg:
                axes.hlines(group.true_kg, place - 0.42, place + 0.42, VERMILION, linewidth=2)
        labels = [stacked(group.looks, group.condition, width=10) for group in groups]
        axes.set_xticks(range(len(groups)), labels, fontsize=8)
        axes.set(title=phase, xlim=(-0.6, len(groups) - 0.4))
    panels[0].set(ylabel="Mass (kg)", ylim=(0, 1.05 * panels[0].get_ylim()[1]))
    keys = [
        Line2D([], [], color=BLUE, marker="o", markersize=4, label="A participant's belief"),
        Line2D([], [], color=INK, marker="D", linestyle="", label="Mean belief"),
    ]
    if any(group.true_kg for groups in by_phase for group in groups):
        keys.append(Line2D([], [], color=VERMILION, linewidth=2, label="True mass"))
    figure.legend(handles=keys, loc="outside upper left", ncols=3, columnspacing=1)
    return figure


def _evidence(groups: Sequence[PhaseGroup]) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.8))
    evidence, exponents = figure.subplots(1, 2)
    for place, group in enumerate(groups):
        colours = [BLUE if log_bf > 0 else VERMILION for log_bf in group.log_bfs]
        evidence.scatter(_spread(place, len(colours)), group.log_bfs, 16, colours, zorder=3)
        powers = (fit.converged("power") for fits in group.people for fit in fits)
        _draw_people(exponents, place, [p.summaries["exponent", ""] for p in powers if p], INK)
    evidence.axhspan(-CLEAR_LOG_BF, CLEAR_LOG_BF, color=GREY, alpha=0.3, linewidth=0)
    evidence.set_ylabel("Log Bayes factor, Newtonian over linear")
    evidence.yaxis.set_major_locator(MaxNLocator(8))
    exponents.axhline(0.5, color=BLUE, label="Newtonian")
    exponents.axhline(1.0, color=VERMILION, linestyle="--", label="Linear")
    exponents.set_ylabel("Exponent of distance")
    exponents.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    for axes in (evidence, exponents):
        axes.set_xticks(range(len(groups)), [group.phase for group in groups])
        axes.set(xlabel="Phase", xlim=(-0.6, len(groups) - 0.4))
    return figure


def _draw_people(
    axes: Axes, place: int, people: list[dict[str, float]], colour: str = BLUE
) -> None:
    x = _spread(place, len(people))
    lower, upper = ([person[end] for person in people] for end in ("lower", "upper"))
    axes.vlines(x, lower, upper, colour, linewidth=0.9, alpha=0.6)
    axes.plot(x, [person["mean"] for person in people], "o", color=colour, markersize=3.2)


def _spread(place: int, count: int) -> Array:
    return place + np.linspace(-0.36, 0.36, count + 2)[1:-1]
