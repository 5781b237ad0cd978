"""The figures of the puck analysis."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from scipy.ndimage import gaussian_filter1d

from belieflab.analysis.grid import Array
from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.fits import BlockFit, RuleDraws
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup, phase_order
from belieflab.analysis.puck.report.words import CLEAR_LOG_BF, in_phase
from belieflab.analysis.puck.rules import EXPONENTS, RIVALS
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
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
_CURVES: dict[str, tuple[str, str, Any]] = RULES | {"affine": ("Affine fit", GREEN, ":")}
_FEW_DOTS = 200
_PEOPLE_PER_FIGURE = 8
_MOST_DOTS = 1500
_MOST_NAMES = 30
_BINS = 8


def belief_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    task = result.task
    yield ReportFigure(
        task.actions,
        f"{task.actions.capitalize()} against distance",
        partial(plot_actions, _without_draws(result.fits), "condition"),
        "Grey dots are shots, black dots their means, and lines the mean of the participants' "
        "fits. Only a bend tells the square root from the affine rule's straight line. The "
        f"vertical axis leaves out the largest 0.5% of {task.actions}.",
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
        yield ReportFigure("masses", title, partial(plot_masses, result.masses), caption)
    if result.phases:
        groups = [replace(g, people=list(map(_without_draws, g.people))) for g in result.phases]
        yield ReportFigure(
            "bayes_factors",
            "Exponents and Bayes factors",
            partial(plot_evidence, groups),
            "Each dot is one participant. Top: the free exponent, with its 95% interval. Bottom: "
            "above zero the square root beats all its rivals; the grey band is unclear evidence.",
        )


def noise_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    """As in the thesis, show the phase with feedback, or else the first."""
    groups = sorted(result.phases, key=lambda group: not group.fits[0].block.feedback)
    if groups and not groups[0].fits[0].noises:
        fits = [
            replace(fit, posteriors={rule: _noise_draws(fit, rule) for rule in EXPONENTS})
            for fit in groups[0].fits
        ]
        yield ReportFigure(
            "noise",
            "Perceptual and motor noise under the Newtonian and the linear rule",
            partial(plot_noise, fits),
            f"{in_phase(groups[0].phase)}, after figure 28 of Neupärtl (2022). Left: each "
            "participant's posterior, which mostly repeats the prior. Right: means with 95% "
            "intervals. A rule that fits worse needs more motor noise.",
        )


def participant_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    people = list(dict.fromkeys(fit.block.participant for fit in result.fits))
    for page, own in pages(people, _PEOPLE_PER_FIGURE):
        fits = _without_draws([fit for fit in result.fits if fit.block.participant in own])
        span = " to ".join(dict.fromkeys((own[0], own[-1])))
        yield ReportFigure(
            f"participants_{page}",
            f"Each participant's {result.task.actions}: {span}",
            partial(plot_actions, fits, "participant"),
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


def _noise_draws(fit: BlockFit, rule: str) -> RuleDraws:
    posterior = fit.posteriors[rule]
    return replace(posterior, draws={("sigma_x", ""): posterior.draws["sigma_x", ""]})


def plot_actions(fits: Sequence[BlockFit], rows_by: str = "condition") -> Figure:
    """Draw the actions against the distance with the rules' fits, in a column for each phase.

    Parameters
    ----------
    fits
        The ``fits`` of one task.
    rows_by
        "condition" or "participant".

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from belieflab.analysis.puck import analyze_pucks
    >>> shots = {"distance_m": [1, 2, 4] * 4, "press_s": [0.6, 0.9, 1.1, 0.5, 0.8, 1.3] * 2}
    >>> trials = pd.DataFrame(shots).assign(participant="P01", force_n=3, friction=0.04)
    >>> figure = plot_actions(analyze_pucks(trials).tasks[0].fits)
    """
    phases = phase_order(fit.block for fit in fits)
    rows = list(dict.fromkeys(getattr(fit.block, rows_by) for fit in fits))
    row_in = 2.3 if rows_by == "condition" else 1.35
    figure = Figure(
        layout="constrained", figsize=(min(WIDTH_IN, 2 + 3 * len(phases)), 0.9 + row_in * len(rows))
    )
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
    keys = [Line2D([], [], color=c, linestyle=s, label=name) for name, c, s in _CURVES.values()]
    figure.legend(handles=keys, loc="outside upper left", ncols=3)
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
    for model, (_, colour, style) in _CURVES.items():
        own = [fit for fit in fits if fit.converged(model)]
        if own:
            curves = [fit.intention(model, line_m) for fit in own]
            mean = np.average(curves, axis=0, weights=[len(fit.block.action) for fit in own])
            axes.plot(line_m, mean, style, color=colour, linewidth=1.8)
    bins = np.array_split(np.argsort(distance_m), min(_BINS, ceil(len(action) / 5)))
    means = [(distance_m[index].mean(), action[index].mean()) for index in bins]
    axes.plot(*zip(*means, strict=True), "o", color=INK, markersize=3.2)


def plot_masses(masses: Sequence[MassGroup]) -> Figure:
    """Draw each person's mass beliefs, their means and the true masses.

    Parameters
    ----------
    masses
        The ``masses`` of one task.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from belieflab.analysis.puck import analyze_pucks
    >>> shots = {"distance_m": [1, 2, 4] * 4, "press_s": [0.6, 0.9, 1.1, 0.5, 0.8, 1.3] * 2}
    >>> trials = pd.DataFrame(shots).assign(participant="P01", force_n=3, friction=0.04)
    >>> figure = plot_masses(analyze_pucks(trials).tasks[0].masses)
    """
    phases = list(dict.fromkeys(group.phase for group in masses))
    by_phase = [[group for group in masses if group.phase == phase] for phase in phases]
    figure = Figure(layout="constrained", figsize=(min(WIDTH_IN, 5 + 0.7 * len(masses)), 4.2))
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


def plot_evidence(groups: Sequence[PhaseGroup]) -> Figure:
    """Draw each person's exponent, and their Bayes factor of Newton over the best rival.

    Parameters
    ----------
    groups
        The ``phases`` of one task.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from belieflab.analysis.puck import analyze_pucks
    >>> shots = {"distance_m": [1, 2, 4] * 4, "press_s": [0.6, 0.9, 1.1, 0.5, 0.8, 1.3] * 2}
    >>> trials = pd.DataFrame(shots).assign(participant="P01", force_n=3, friction=0.04)
    >>> figure = plot_evidence(analyze_pucks(trials).tasks[0].phases)
    """
    figure = Figure(layout="constrained", figsize=(5.5, 5.6))
    exponents, evidence = figure.subplots(2)
    for place, group in enumerate(groups):
        log_bfs = np.min([group.log_bfs_over(rival) for rival in RIVALS], axis=0)
        colours = [BLUE if log_bf > 0 else GREY for log_bf in log_bfs]
        evidence.scatter(_spread(place, len(colours)), log_bfs, 16, colours, zorder=3)
        powers = (fit.converged("power") for fits in group.people for fit in fits)
        _draw_people(exponents, place, [p.summaries["exponent", ""] for p in powers if p], INK)
    evidence.axhspan(-CLEAR_LOG_BF, CLEAR_LOG_BF, color=GREY, alpha=0.3, linewidth=0)
    evidence.set_ylabel("Log Bayes factor, Newtonian\nover the best rival")
    evidence.yaxis.set_major_locator(MaxNLocator(8))
    exponents.axhline(0.5, color=BLUE, label="Newtonian")
    exponents.axhline(1.0, color=VERMILION, linestyle="--", label="Linear")
    exponents.set_ylabel("Exponent of distance")
    exponents.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=2, borderaxespad=0)
    for axes in (evidence, exponents):
        axes.set_xticks(range(len(groups)), [group.phase for group in groups])
        axes.set_xlim(-0.6, len(groups) - 0.4)
    evidence.set_xlabel("Phase")
    return figure


def plot_noise(fits: Sequence[BlockFit]) -> Figure:
    """Draw the perceptual and the motor noise under the thesis's two rules, as in its figure 28.

    Parameters
    ----------
    fits
        The ``fits`` of one phase, whose noise was not fixed.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> import pandas as pd
    >>> from belieflab.analysis.puck import analyze_pucks
    >>> shots = {"distance_m": [1, 2, 4] * 4, "press_s": [0.6, 0.9, 1.1, 0.5, 0.8, 1.3] * 2}
    >>> trials = pd.DataFrame(shots).assign(participant="P01", force_n=3, friction=0.04)
    >>> figure = plot_noise(analyze_pucks(trials).tasks[0].phases[0].fits)
    """
    figure = Figure(layout="constrained", figsize=(WIDTH_IN, 3.3))
    perceptual, motor = figure.subplots(1, 2, width_ratios=(1, 2))
    for shift, (rule, (label, colour, style)) in zip((-0.15, 0.15), RULES.items(), strict=True):
        draws = [fit.posteriors[rule].draws["sigma_x", ""] for fit in fits]
        edges = np.linspace(0, np.quantile(draws, 0.999), 41)
        for own in draws:
            density = gaussian_filter1d(np.histogram(own, edges, density=True)[0], 1.2)
            middles = (edges[1:] + edges[:-1]) / 2
            perceptual.plot(middles, density, style, color=colour, linewidth=0.8, alpha=0.5)
        people = pd.DataFrame([fit.posteriors[rule].summaries["sigma_action", ""] for fit in fits])
        motor.vlines(people.index + shift, people["lower"], people["upper"], colour)
        marker = "o" if rule == "newtonian" else "s"
        motor.plot(people.index + shift, people["mean"], marker, color=colour, ms=4, label=label)
    perceptual.set(xlabel="Perceptual noise σx (log units)", ylabel="Posterior density")
    step, names = ceil(len(fits) / _MOST_NAMES), [fit.block.participant for fit in fits]
    motor.set_xticks(range(0, len(fits), step), names[::step], rotation=90)
    motor.set(xlabel="Participant", ylabel="Motor noise σt (log units)", ylim=(0, None))
    figure.legend(loc="outside upper left", ncols=2)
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
