"""The psychometric functions, and the course of adaptive trials."""

from collections.abc import Callable, Sequence
from itertools import cycle
from math import ceil
from textwrap import fill
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

from belieflab.analysis.psychometric.checks import bins_of
from belieflab.analysis.psychometric.estimates import FittedCurve
from belieflab.analysis.report.style import MARKERS, PALETTE, WIDTH_IN
from belieflab.configs.errors import UserError

_COLUMNS = 4
_BAND_DRAWS = 500
Panel = list[FittedCurve]


def panels_of(curves: Sequence[FittedCurve]) -> list[Panel]:
    """Put together the conditions and phases of one person and item."""
    panels: dict[tuple[str, ...], Panel] = {}
    for curve in curves:
        key = (curve.reading.experiment, curve.labels["participant"], curve.labels["item"])
        panels.setdefault(key, []).append(curve)
    return list(panels.values())


def plot_functions(curves: Sequence[FittedCurve]) -> Figure:
    """Draw the shares of successes, with the fitted functions and their thresholds.

    Parameters
    ----------
    curves
        Some or all of the ``curves`` that ``analyze_psychometric`` returns.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return _figure(curves, _draw_function)


def plot_levels(curves: Sequence[FittedCurve]) -> Figure:
    """Draw each trial's level and answer in their order, which shows whether a staircase settled.

    Parameters
    ----------
    curves
        As for `plot_functions`.

    Returns
    -------
    matplotlib.figure.Figure
    """
    return _figure(curves, _draw_levels)


def _figure(curves: Sequence[FittedCurve], draw: Callable[..., None]) -> Figure:
    if not (panels := panels_of(curves)):
        raise UserError("This figure needs trials with a level and a choice. See left_out.")
    columns = min(len(panels), _COLUMNS)
    rows = ceil(len(panels) / columns)
    figure = Figure(
        figsize=(min(WIDTH_IN, 1.5 + 2.6 * columns), 0.6 + 2.3 * rows), layout="constrained"
    )
    varying = [n for n in ("condition", "phase") if len({one.labels[n] for one in curves}) > 1]

    def cell(curve: FittedCurve) -> str:
        return ", ".join(filter(None, (curve.labels[name] for name in varying)))

    cells = dict.fromkeys(map(cell, curves))
    styles = dict(zip(cells, zip(cycle(PALETTE), cycle(MARKERS)), strict=False))
    for number, panel in enumerate(panels, 1):
        axes, labels = figure.add_subplot(rows, columns, number), panel[0].labels
        axes.set_title(f"{labels['participant']}\n{fill(labels['item'], 34)}".strip(), fontsize=8)
        for curve in panel:
            draw(axes, curve, *styles[cell(curve)])
    if varying:
        marks = [axes.plot([], [], marker, color=colour)[0] for colour, marker in styles.values()]
        figure.legend(marks, cells, loc="outside lower center", ncols=min(len(cells), columns + 1))
    return figure


def _draw_function(axes: Any, curve: FittedCurve, colour: str, marker: str) -> None:
    reading = curve.reading
    x = reading.to_x(curve.levels)
    if len(shown := x[np.isfinite(x)]):
        bins = bins_of(shown)
        totals = bins.sum(axis=1)
        shares = bins @ curve.successes[np.isfinite(x)] / totals
        sizes = 6 + 30 * totals / totals.max()
        levels = reading.to_level(bins @ shown / totals)
        axes.scatter(levels, shares, sizes, colour, marker=marker, linewidths=0, zorder=3)
    if curve.fit:
        fine = np.linspace(shown.min(), shown.max(), 60)
        band = np.quantile(curve.fit.curves(fine, _BAND_DRAWS), [0.025, 0.5, 0.975], axis=0)
        axes.fill_between(reading.to_level(fine), *band[::2], color=colour, alpha=0.15, linewidth=0)
        axes.plot(reading.to_level(fine), band[1], color=colour, linewidth=1.2)
        if not np.isnan(threshold := curve.estimates["threshold"]["mean"]):
            axes.axvline(threshold, color=colour, linestyle=":", linewidth=1)
    axes.set(xlabel=reading.level, ylabel=f"Share of {reading.success}", ylim=(-0.05, 1.05))
    if reading.is_log and len(shown):
        axes.set_xscale("log")
        _plain_ticks(axes.xaxis)


def _draw_levels(axes: Any, curve: FittedCurve, colour: str, marker: str) -> None:
    numbers = np.arange(1, len(curve.levels) + 1)
    for own, face in ((curve.successes == 1, colour), (curve.successes == 0, "none")):
        style = {"color": colour, "markerfacecolor": face, "markeredgewidth": 0.7}
        axes.plot(numbers[own], curve.levels[own], marker, markersize=3, **style)
    if curve.fit and not np.isnan(threshold := curve.estimates["threshold"]["mean"]):
        axes.axhline(threshold, color=colour, linestyle=":", linewidth=1)
    axes.set(xlabel="Trial", ylabel=curve.reading.level)
    if curve.reading.is_log and curve.levels.max() > 0:
        axes.set_yscale("log")
        _plain_ticks(axes.yaxis)


def _plain_ticks(axis: Any) -> None:
    """Label a log axis with plain numbers, more of them if it is short."""
    low, high = sorted(axis.get_view_interval())
    within = (1,) if high > 200 * low else (1, 3) if high > 20 * low else (1, 2, 3, 5, 7)
    axis.set_major_locator(LogLocator(subs=within if high > 8 * low else (1, 1.5, 2, 3, 5, 7)))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_formatter(NullFormatter())
