"""The figures of the timing analysis, after figures 2 and 3 of Tank and Stocker (2014).

docs/timing-model.md has an example of each.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import NullFormatter

from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MARKERS,
    PURPLE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    pages,
)
from belieflab.analysis.timing.effects import MOMENTS, log_ratios
from belieflab.analysis.timing.model import COMPARISONS, PRESSES
from belieflab.analysis.timing.people import USUAL, TimingParticipant, contrasts_shown, pooled_cells
from belieflab.analysis.timing.predictions import PRIOR_SPEEDS_DEG_S, pooled
from belieflab.analysis.timing.result import TimingResult
from belieflab.analysis.timing.rivals import DELAY, PROPORTIONAL_DELAY, SLOWING
from belieflab.configs.analysis import Sampling, load_analysis_settings
from belieflab.configs.errors import UserError

ItemT = TypeVar("ItemT")
_PEOPLE_PER_FIGURE = 6
_WIDENING = "widening"
_EFFECT_LABELS = {
    DELAY: "Press is\nlater by (%)",
    PROPORTIONAL_DELAY: "The same, less any\nconstant delay (%)",
    SLOWING: "Matching speed\nis higher by (%)",
    _WIDENING: "Observer's noise\nis wider by (%)",
}
_SPEED = "Speed (°/s)"
_LABELS = ("Mean press (s)", "Variance (s²)", "Skewness")
MODEL_NAMES = {
    PRESSES: "Fitted to the presses",
    COMPARISONS: "Predicted from comparisons",
    USUAL: "Usual observer, nothing fitted",
}
_MODEL_LOOKS: dict[str, tuple[str, Any]] = {PRESSES: (INK, "-"), COMPARISONS: (PURPLE, "--")}


@dataclass(frozen=True)
class _Row:
    title: str
    cells: pd.DataFrame
    distance_deg: float
    predicted: pd.DataFrame | None = None


def timing_figures(result: TimingResult) -> Iterator[ReportFigure]:
    people = result.people
    for model in (PRESSES, COMPARISONS):
        if any(model in person.effects for person in people):
            yield ReportFigure(
                f"effects_{model}",
                f"The effect of contrast on each participant's {model}",
                partial(plot_effects, people, model),
                "From the strongest contrast to the faintest, with 95% intervals. The claim needs "
                "marks right of the line in every panel.",
            )
    if any(not person.cells.empty for person in people):
        yield ReportFigure(
            "moments",
            "The presses of all participants, beside the observer's",
            partial(plot_moments, people, result.settings.sampling),
            "Marks are the pooled presses, with 95% bootstrap intervals, and lines the observers', "
            "pooled alike. The dotted line is the true arrival. If contrast biases the action, the "
            "means at the lowest contrast lie highest.",
        )
    for page, own in pages([one for one in people if one.predictions], _PEOPLE_PER_FIGURE):
        yield ReportFigure(
            f"people_{page}",
            _paged("Each participant's timing and speed prior", page),
            partial(plot_people, own, result.contrasts),
            "Marks are presses; bars and bands hold 95%. Where a prior flattens (right), the delay "
            "at low contrast should shrink (middle).",
            detail=page > 1,
        )
    for page, own in pages([one for one in people if COMPARISONS in one.fits], _PEOPLE_PER_FIGURE):
        yield ReportFigure(
            f"comparisons_{page}",
            _paged("The observer against the speed comparisons", page),
            partial(plot_comparisons, own),
            "Left: trials in bins of the observer's probability. Right: for each reference and "
            "test contrast, the test speed that seems as fast as the reference. Marks lie on the "
            "diagonals if the observer follows the person.",
            detail=page > 1,
        )


def plot_effects(people: Sequence[TimingParticipant], model: str = PRESSES) -> Figure:
    """Draw each person's effects of contrast, on which the claim ``contrast-delay`` rests.

    Parameters
    ----------
    people
        The ``people`` of a result of ``analyze_timing``, or some of them.
    model
        "presses" or "comparisons".

    Returns
    -------
    matplotlib.figure.Figure
    """
    people = _someone([person for person in people if model in person.effects], "varied contrasts")
    names = [DELAY, PROPORTIONAL_DELAY, _WIDENING] if model == PRESSES else [SLOWING, _WIDENING]
    height_in = min(1.4 + 0.22 * len(people), 7)
    figure = Figure((0.6 + 1.7 * len(names), height_in), layout="constrained")
    panels = figure.subplots(1, len(names), sharey=True)
    for axes, name in zip(panels, names, strict=True):
        axes.axvline(0, color=GREY, linewidth=0.8)
        axes.set_xlabel(_EFFECT_LABELS[name])
    for row, person in enumerate(people):
        effects = dict(person.effects[model])
        if model in person.fits:
            effects[_WIDENING] = person.fits[model].widening
        for axes, name in zip(panels, names, strict=True):
            if name in effects:
                value, lower, upper = 100 * np.expm1(effects[name])
                axes.hlines(row, lower, upper, BLUE, linewidth=1.2)
                axes.plot(value, row, "o", color=BLUE, markersize=4)
    every = 1 + len(people) // 30
    panels[0].set_yticks(range(0, len(people), every), [one.name for one in people[::every]])
    panels[0].set(ylim=(len(people) - 0.5, -0.5), ylabel="Participant")
    return figure


def _paged(title: str, page: int) -> str:
    return title if page == 1 else f"{title}, page {page}"


def _someone(people: Sequence[ItemT], having: str) -> Sequence[ItemT]:
    if not people:
        raise UserError(f"This figure needs someone with {having}. See the result's left_out.")
    return people


def _pooled_rows(everyone: Sequence[TimingParticipant], sampling: Sampling) -> Iterator[_Row]:
    for model, title in MODEL_NAMES.items():
        people = [p for p in everyone if model in p.predictions and not p.cells.empty]
        if people:
            tables = [person.predictions[model].table() for person in people]
            yield _Row(
                f"{title} (n = {len(people)})",
                pooled_cells(people, sampling),
                float(people[0].shown.distance_deg[0]),
                pooled(tables, [person.cells["n"] for person in people]),
            )


def plot_moments(people: Sequence[TimingParticipant], sampling: Sampling | None = None) -> Figure:
    """Draw the mean, variance and skewness of the pooled presses, beside each observer's.

    Parameters
    ----------
    people
        The ``people`` of a result of ``analyze_timing``, or some of them.
    sampling
        The settings whose seed the bootstrap takes.

    Returns
    -------
    matplotlib.figure.Figure
    """
    sampling = sampling or load_analysis_settings().sampling
    rows = _someone(list(_pooled_rows(people, sampling)), "enough presses")
    contrasts = contrasts_shown(people)
    figure = Figure((WIDTH_IN, 0.7 + 2.3 * len(rows)), layout="constrained")
    grid = figure.subplots(len(rows), 3, sharex=True, sharey="col", squeeze=False)
    for row, panels in zip(rows, grid, strict=True):
        for axes, name, label in zip(panels, MOMENTS, _LABELS, strict=True):
            _by_contrast(axes, row.cells, name, contrasts)
            _by_contrast(axes, row.predicted, name, contrasts, "-")
            axes.set_ylabel(label)
        _arrival(panels[0], row.cells, row.distance_deg)
        panels[0].set_title(row.title, loc="left", fontweight="bold")
    for axes in grid[-1]:
        axes.set_xlabel(_SPEED)
    _legend(figure, contrasts, ())
    return figure


def plot_people(people: Sequence[TimingParticipant], contrasts: Sequence[float] = ()) -> Figure:
    """Draw each person's mean presses, their delay at each speed, and their prior over speeds.

    Parameters
    ----------
    people
        The ``people`` of a result of ``analyze_timing``, or some of them.
    contrasts
        Those to draw, lowest first. By default, all.

    Returns
    -------
    matplotlib.figure.Figure
    """
    people = _someone([one for one in people if one.predictions], "presses, or predicted ones")
    contrasts = contrasts or contrasts_shown(people)
    figure = Figure((WIDTH_IN, 0.8 + 2.0 * len(people)), layout="constrained")
    grid = figure.subplots(len(people), 3, sharex="col", sharey="col", squeeze=False)
    ends = contrasts[0], contrasts[-1]
    for own, (means, effect, prior) in zip(people, grid, strict=True):
        means.set_title(own.name, loc="left", fontweight="bold")
        _by_contrast(means, own.cells, "mean_s", contrasts)
        effect.axhline(0, color=GREY, linewidth=0.8)
        if not (found := log_ratios(own.cells, *ends)).empty and len(contrasts) > 1:
            percent, reach = _percent(found["value"]), 1.96 * np.sqrt(found["variance"])
            bars = [abs(_percent(found["value"] + side * reach) - percent) for side in (-1, 1)]
            effect.errorbar(found.index, percent, bars, fmt="o", color=INK, ms=3.5, elinewidth=0.8)
        shown = own.cells
        for model in (model for model in _MODEL_LOOKS if model in own.predictions):
            prediction = own.predictions[model]
            _by_contrast(
                means, shown := prediction.table(), "mean_s", contrasts, _MODEL_LOOKS[model][1]
            )
            if not (ratios := prediction.log_ratios(*ends)).empty and len(contrasts) > 1:
                _band(effect, ratios.index, _percent(ratios.T), model)
            at_3 = prediction.log_prior[:, [np.searchsorted(PRIOR_SPEEDS_DEG_S, 3)]]
            _band(prior, PRIOR_SPEEDS_DEG_S, np.exp(prediction.log_prior - at_3), model)
        _arrival(means, shown, own.shown.distance_deg[0])
        means.set_ylabel(_LABELS[0])
        effect.set_ylabel(f"Later at {ends[0]:g} than {ends[1]:g} (%)")
        prior.set(xscale="log", yscale="log", ylabel="Prior, relative to 3°/s", xlim=(0.5, 20))
        prior.set_xticks([0.5, 1, 3, 10, 20], ["0.5", "1", "3", "10", "20"])
    low, high = np.log10(prior.get_ylim())
    powers = range(int(low), int(high) + 1, max(int(high - low) // 4, 1))
    prior.set_yticks([10.0**power for power in powers], [f"1e{power}" for power in powers])
    prior.minorticks_off()
    for axes in grid[-1]:
        axes.set_xlabel(_SPEED)
    _legend(figure, contrasts, [m for m in _MODEL_LOOKS if any(m in p.predictions for p in people)])
    return figure


def plot_comparisons(people: Sequence[TimingParticipant]) -> Figure:
    """Draw each person's speed comparisons against their fitted observer's.

    Parameters
    ----------
    people
        The ``people`` of a result of ``analyze_timing``, or some of them.

    Returns
    -------
    matplotlib.figure.Figure
    """
    followed = [(p.name, fit.following) for p in people for fit in p.fits.values() if fit.following]
    _someone(followed, "a fit to speed comparisons")
    figure = Figure((0.75 * WIDTH_IN, 0.4 + 2.7 * len(followed)), layout="constrained")
    grid = figure.subplots(len(followed), 2, sharex="col", sharey="col", squeeze=False)
    kinds = (("Test fainter", VERMILION), ("Same contrast", GREY), ("Test stronger", BLUE))
    for (name, found), (shares, matches) in zip(followed, grid, strict=True):
        predicted, observed, trials = found.bins.T
        reach = 1.96 * np.sqrt(predicted * (1 - predicted) / trials)
        shares.errorbar(predicted, observed, reach, fmt="o", color=INK, ms=3.5, elinewidth=0.8)
        shares.set(xlim=(0, 1), ylim=(0, 1), ylabel='Share of "test faster"')
        shares.set_title(name, loc="left", fontweight="bold")
        for side, (label, colour) in enumerate(kinds, -1):
            own = np.exp(found.matches[np.sign(found.matches[:, 0] - 1) == side])
            matches.plot(own[:, 2], own[:, 1], MARKERS[side + 1], color=colour, ms=3.5, label=label)
        matches.set(xscale="log", yscale="log", ylabel="Person's match / reference")
        for axes in (shares, matches):
            axes.axline((0.5, 0.5), (1, 1), color=GREY, linewidth=0.8)
    for axis in (matches.xaxis, matches.yaxis):
        axis.set_ticks([0.5, 0.7, 1, 1.4, 2], ["0.5", "0.7", "1", "1.4", "2"])
        axis.set_minor_formatter(NullFormatter())
    shares.set_xlabel("Observer's probability")
    matches.set_xlabel("Observer's match / reference")
    grid[0, 1].legend(loc="upper left")
    return figure


def _look(index: int, count: int) -> dict[str, Any]:
    few = (VERMILION, GREEN, BLUE)[:: 2 if count == 2 else 1]
    colour = few[index] if count <= 3 else colormaps["viridis"](0.9 * (1 - index / (count - 1)))
    return {"color": colour, "marker": MARKERS[index % len(MARKERS)], "markersize": 3.5}


def _by_contrast(
    axes: Axes, cells: pd.DataFrame | None, name: str, contrasts: Sequence[float], line: str = ""
) -> None:
    """Draw a moment as a line if a style is given, and else as marks with their intervals."""
    for index, contrast in enumerate(contrasts):
        if cells is None or contrast not in cells.index.get_level_values("contrast"):
            continue
        own, look = cells.loc[contrast], _look(index, len(contrasts))
        if line:
            axes.plot(own.index, own[name], line, color=look["color"], linewidth=1.2)
        else:
            apart = 0 if name == "mean_s" else 0.012 * np.ptp(own.index)  # The others overlap.
            x = own.index + (index - (len(contrasts) - 1) / 2) * apart
            axes.vlines(x, own[f"{name}_lower"], own[f"{name}_upper"], look["color"], lw=0.8)
            axes.plot(x, own[name], linestyle="", **look)


def _arrival(axes: Axes, cells: pd.DataFrame, distance_deg: float) -> None:
    speeds = cells.index.get_level_values("speed_deg_s")
    speeds = np.linspace(speeds.min(), speeds.max(), 40)
    axes.plot(speeds, distance_deg / speeds, ":", color=INK, linewidth=1)


def _band(axes: Axes, x: Array, draws: Array, model: str) -> None:
    (colour, line), (lower, middle, upper) = (
        _MODEL_LOOKS[model],
        np.quantile(draws, [0.025, 0.5, 0.975], axis=0),
    )
    axes.fill_between(x, lower, upper, color=colour, alpha=0.15, linewidth=0)
    axes.plot(x, middle, line, color=colour, linewidth=1.2)


def _percent(log_ratio: pd.Series) -> Array:
    return 100 * np.expm1(log_ratio.to_numpy(float))


def _legend(figure: Figure, contrasts: Sequence[float], models: Sequence[str]) -> None:
    handles = [
        Line2D([], [], label=f"Contrast {contrast:g}", **_look(index, len(contrasts)))
        for index, contrast in enumerate(contrasts)
    ]
    handles.append(Line2D([], [], color=INK, linestyle=":", label="True arrival"))
    for model in models:
        colour, line = _MODEL_LOOKS[model]
        handles.append(Line2D([], [], color=colour, linestyle=line, label=MODEL_NAMES[model]))
    figure.legend(handles=handles, loc="outside lower center", ncols=min(len(handles), 6))
