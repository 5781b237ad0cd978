"""The costs of all people together, after figures 47C, 48 and 53 of Neupärtl (2022)."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from scipy.ndimage import gaussian_filter

from belieflab.analysis.costs.aims import cost, weber_fraction
from belieflab.analysis.costs.describing import identified, relative_errors
from belieflab.analysis.costs.fit import SeriesFit
from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    GREY,
    INK,
    MARKERS,
    PALETTE,
    WIDTH_IN,
    ReportFigure,
)

_BINS = 48
_ALPHA_TICKS = (0.1, 0.25, 0.5, 1, 2, 4, 8)


def plot_conditions(fits: Sequence[SeriesFit], model: str = "gain") -> Figure:
    """Draw each series' mean error, shrinkage and total noise, by condition.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.
    model
        "gain", "thesis" or "actor".

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_conditions(analyze_costs(trials).fits)  # doctest: +SKIP
    """
    return _conditions(_people(fits, model))


def plot_evidence(fits: Sequence[SeriesFit]) -> Figure:
    """Draw each series' Bayes factors for effort, over no effort and over a plain gain.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_evidence(analyze_costs(trials).fits)  # doctest: +SKIP
    """
    return _evidence(_log_bfs(fits))


def plot_weber_fractions(fits: Sequence[SeriesFit], model: str = "gain") -> Figure:
    """Draw the Weber fraction that each series' total noise amounts to.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.
    model
        "gain", "thesis" or "actor".

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_weber_fractions(analyze_costs(trials).fits)  # doctest: +SKIP
    """
    return _weber(_people(fits, model))


def plot_cost_map(fits: Sequence[SeriesFit], model: str = "thesis") -> Figure:
    """Draw each series' α and β, if a model is true, and the typical cost of every action.

    Parameters
    ----------
    fits
        The ``fits`` of what `analyze_costs` returned, or some of them.
    model
        "thesis" or "actor".

    Returns
    -------
    matplotlib.figure.Figure

    Examples
    --------
    >>> figure = plot_cost_map(analyze_costs(trials).fits)  # doctest: +SKIP
    """
    return _map(_people(fits, model), *_pooled_costs(fits, model))


def group_drawings(
    name: str, lead: str, fits: Sequence[SeriesFit], model: str
) -> Iterator[ReportFigure]:
    people = _people(fits, model)
    if len(fits) > 1:
        yield ReportFigure(
            f"{name}_conditions",
            f"{lead}Errors, shrinkage and noise by condition",
            partial(_conditions, people),
            f"Each dot is a series, with its estimate under {model}, and lines join one person's. "
            "Errors under zero are undershoots, and a shrinkage over zero is a pull to the middle "
            "of the targets. Bars mark the means.",
        )
    if len(log_bfs := _log_bfs(fits)):
        yield ReportFigure(
            f"{name}_evidence",
            f"{lead}Effort against its rivals",
            partial(_evidence, log_bfs),
            "Each dot is a series. Only those to the right of one grey band and above the other "
            "clearly favour effort over both rivals. Inside a band, the Bayes factor is under 10.",
            detail=True,
        )
    yield ReportFigure(
        f"{name}_weber",
        f"{lead}Weber fractions",
        partial(_weber, people),
        "The relative step that log-normal noise lets one tell apart, at three rates of correct "
        "answers. The dots put each series' total noise on the 75% curve. That of the motor noise "
        "alone is no larger.",
        detail=True,
    )


def map_drawing(name: str, lead: str, fits: Sequence[SeriesFit], model: str) -> ReportFigure:
    return ReportFigure(
        f"{name}_map",
        f"{lead}The α-β map, if {model} is true",
        partial(_map, _people(fits, model), *_pooled_costs(fits, model)),
        "Left: each series' median α and β, and in grey the pooled posteriors with effort. "
        "Errors hurt more steeply to the right, and effort weighs more toward the bottom. Right: "
        "the cost of every action for every target, at the typical α and β.",
        detail=True,
    )


def _people(fits: Sequence[SeriesFit], model: str) -> pd.DataFrame:
    """Return each series' medians. A mean can lie between two modes."""
    return pd.DataFrame(
        {parameter: np.median(draws) for parameter, draws in identified(fit, model).items()}
        | {
            name: np.median(fit.reported(model).get(name, np.nan))
            for name in ("alpha", "beta_scaled")
        }
        | _labels(fit)
        | {"error": 100 * relative_errors(fit.series).mean()}
        for fit in fits
        if fit.reported(model)
    )


def _log_bfs(fits: Sequence[SeriesFit]) -> pd.DataFrame:
    return pd.DataFrame(
        _labels(fit) | {"over_none": fit.log_bf_effort, "over_gain": fit.log_bf_effort_over_gain}
        for fit in fits
    ).dropna()


def _labels(fit: SeriesFit) -> dict[str, Any]:
    return {"participant": fit.series.participant, "level": fit.series.level or "All trials"}


def _pooled_costs(fits: Sequence[SeriesFit], model: str) -> tuple[tuple[Array, Array], Array]:
    alpha, beta = (
        np.concatenate([fit.draws[model][name].ravel() for fit in fits if model in fit.draws])
        for name in ("alpha", "beta_scaled")
    )
    edges = (
        np.geomspace(min(alpha.min(), _ALPHA_TICKS[0]), max(alpha.max(), _ALPHA_TICKS[-1]), _BINS),
        np.linspace(np.quantile(beta, 0.002), 1, _BINS),
    )
    return edges, gaussian_filter(np.histogram2d(alpha, beta, edges)[0], 1.0)


def _by_level(people: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for (level, own), colour, marker in zip(
        people.groupby("level"), cycle(PALETTE), cycle(MARKERS)
    ):
        yield (
            own,
            {"color": colour, "marker": marker, "linestyle": "", "label": f" {level}"},
        )  # Or _x would hide.


def _map(people: pd.DataFrame, edges: tuple[Array, Array], density: Array) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 4.1), layout="constrained")
    plane, surface = figure.subplots(1, 2)
    middles = [(own[1:] + own[:-1]) / 2 for own in edges]
    levels = density.max() * np.array([0.05, 0.15, 0.3, 0.5, 0.75, 1])
    plane.contourf(
        *middles, density.T, levels, cmap="Greys", vmin=-0.2 * levels[-1], vmax=2 * levels[-1]
    )
    for own, look in _by_level(people):
        plane.plot(own["alpha"], own["beta_scaled"], markersize=5, clip_on=False, **look)
    plane.set_xscale("log")
    plane.set_xticks(_ALPHA_TICKS, [f"{tick:g}" for tick in _ALPHA_TICKS])
    plane.xaxis.set_minor_formatter(NullFormatter())
    plane.set(xlabel="α, the exponent of errors", ylabel="β, the weight of errors against effort")
    plane.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    grid, typical = np.linspace(0.25, 2, 90), people[["alpha", "beta_scaled"]].median()
    filled = surface.contourf(grid, grid, cost(grid, grid[:, None], *typical), 14, cmap="cividis")
    figure.colorbar(filled, label="Cost")
    surface.set(xlabel="Perceived target, in typical targets", ylabel="Action, in typical targets")
    figure.legend(loc="outside upper left", ncols=4)
    return figure


def _conditions(people: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.4), layout="constrained")
    names = {
        "error": "Mean error (% of the target)",
        "shrinkage": "Shrinkage (1 − log slope)",
        "total_noise": "Total noise (log units)",
    }
    names = {name: label for name, label in names.items() if name in people}
    panels = figure.subplots(1, len(names))
    for axes, (name, label) in zip(panels, names.items(), strict=True):
        wide = people.pivot_table(name, "level", "participant", dropna=False)
        axes.plot(wide.to_numpy(), color=GREY, linewidth=0.6, alpha=0.6)
        for place, (own, look) in enumerate(_by_level(people)):
            axes.plot(np.full(len(own), place), own[name], markersize=4, **look)
            axes.hlines(own[name].mean(), place - 0.25, place + 0.25, INK)
        axes.set_xticks(range(len(wide)), wide.index, rotation=25, ha="right")
        axes.set(ylabel=label, xlim=(-0.6, len(wide) - 0.4))
    for axes in panels[:-1]:
        axes.axhline(0, color=GREY, linestyle="--", linewidth=0.9)
    return figure


def _weber(people: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6.5, 3.4), layout="constrained")
    axes, sigma = figure.subplots(), np.linspace(0, 1.15 * people["total_noise"].max())
    for correct in (0.6, 0.75, 0.9):
        axes.plot(sigma, fractions := weber_fraction(sigma, correct), color=GREY, linewidth=0.9)
        axes.text(sigma[-1], fractions[-1], f" {correct:.0%} correct", va="center")
    for own, look in _by_level(people):
        axes.plot(own["total_noise"], weber_fraction(own["total_noise"]), markersize=5, **look)
    axes.set(xlabel="Total noise (log units)", ylabel="Weber fraction", xlim=(0, sigma[-1]))
    axes.legend()
    return figure


def _evidence(log_bfs: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6.5, 4), layout="constrained")
    axes = figure.subplots()
    for span in (axes.axhspan, axes.axvspan):
        span(-np.log(10), np.log(10), color=GREY, alpha=0.15, linewidth=0)
    for own, look in _by_level(log_bfs):
        axes.plot(own["over_none"], own["over_gain"], markersize=5, **look)
    axes.set(
        xlabel="Log Bayes factor of effort over no effort",
        ylabel="Log Bayes factor of effort over a gain",
    )
    figure.legend(loc="outside upper left", ncols=4)
    return figure
