"""The figures of the timing analysis, after figures 2 and 3 of Tank and Stocker (2014)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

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
from belieflab.analysis.timing.following import Following
from belieflab.analysis.timing.people import COMPARISONS, PRESSES, USUAL
from belieflab.analysis.timing.predictions import PRIOR_SPEEDS_DEG_S, PressPrediction, pooled
from belieflab.analysis.timing.result import TimingResult, pooled_cells

_PEOPLE_PER_FIGURE = 6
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


@dataclass(frozen=True)
class _Own:
    name: str
    cells: pd.DataFrame
    distance_deg: float
    predictions: dict[str, PressPrediction]


def timing_drawings(result: TimingResult) -> Iterator[ReportFigure]:
    contrasts = result.contrasts
    if rows := list(_pooled_rows(result)):
        yield ReportFigure(
            "moments",
            "The presses of all participants, beside the observer's",
            partial(_moments, rows, contrasts),
            "Marks are the pooled presses, with 95% bootstrap intervals, and lines the observers', "
            "pooled alike. The dotted line is the true arrival. If contrast biases the action, the "
            "means at the lowest contrast lie highest.",
        )
    people = [
        _Own(
            person.name,
            person.cells,
            float(person.shown.distance_deg[0]),
            {model: person.predictions[model] for model in person.fits},
        )
        for person in result.people
        if person.fits or not person.cells.empty
    ]
    for page, own in pages(people, _PEOPLE_PER_FIGURE):
        yield ReportFigure(
            f"people_{page}",
            "Each participant's timing and speed prior" + f", page {page}" * (page > 1),
            partial(_people, own, contrasts),
            "Marks are presses; bars and bands hold 95%. Where a prior flattens (right), the delay "
            "at low contrast should shrink (middle).",
            detail=page > 1,
        )
    followed = [
        (person.name, found)
        for person in result.people
        if COMPARISONS in person.fits and (found := person.fits[COMPARISONS].following)
    ]
    for page, shown in pages(followed, _PEOPLE_PER_FIGURE):
        yield ReportFigure(
            f"comparisons_{page}",
            "The observer against the speed comparisons" + f", page {page}" * (page > 1),
            partial(_comparisons, shown),
            "Left: trials in bins of the observer's probability. Right: for each reference and "
            "test contrast, the test speed that seems as fast as the reference. Marks lie on the "
            "diagonals if the observer follows the person.",
            detail=page > 1,
        )


def _pooled_rows(result: TimingResult) -> Iterator[_Row]:
    for model, title in MODEL_NAMES.items():
        people = [p for p in result.people if model in p.predictions and not p.cells.empty]
        if people:
            tables = [person.predictions[model].table() for person in people]
            yield _Row(
                f"{title} (n = {len(people)})",
                pooled_cells(people, result.settings),
                float(people[0].shown.distance_deg[0]),
                pooled(tables, [person.cells["n"] for person in people]),
            )


def _moments(rows: Sequence[_Row], contrasts: Sequence[float]) -> Figure:
    figure = Figure((WIDTH_IN, 0.7 + 2.3 * len(rows)))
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


def _people(people: Sequence[_Own], contrasts: Sequence[float]) -> Figure:
    figure = Figure((WIDTH_IN, 0.8 + 2.0 * len(people)))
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
        for model, prediction in own.predictions.items():
            _by_contrast(
                means, shown := prediction.table(), "mean_s", contrasts, _MODEL_LOOKS[model][1]
            )
            if not (ratios := prediction.log_ratios(*ends)).empty:
                _band(effect, ratios.index, _percent(ratios.T), model)
            at_3 = prediction.log_prior[:, [np.searchsorted(PRIOR_SPEEDS_DEG_S, 3)]]
            _band(prior, PRIOR_SPEEDS_DEG_S, np.exp(prediction.log_prior - at_3), model)
        _arrival(means, shown, own.distance_deg)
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


def _comparisons(people: Sequence[tuple[str, Following]]) -> Figure:
    figure = Figure((0.75 * WIDTH_IN, 0.4 + 2.7 * len(people)))
    grid = figure.subplots(len(people), 2, sharex="col", sharey="col", squeeze=False)
    kinds = (("Test fainter", VERMILION), ("Same contrast", GREY), ("Test stronger", BLUE))
    for (name, found), (shares, matches) in zip(people, grid, strict=True):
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
            apart = 0.012 * np.ptp(own.index) * (name != "mean_s")  # Those intervals overlap.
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
