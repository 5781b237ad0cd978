"""The costs of all people together, after figures 47C, 48 and 53 of Neupärtl (2022)."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter
from scipy.ndimage import gaussian_filter

from belieflab.analysis.costs.aims import cost, weber_fraction
from belieflab.analysis.costs.describing import narrowing, relative_errors
from belieflab.analysis.costs.fit import SeriesFit
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    WIDTH_IN,
    ReportFigure,
)

SYMBOLS = {"alpha": "α", "beta": "β", "sigma_a": "σa", "sigma_p": "σp"}
SYMBOLS |= {"prior_median": "the learned median", "prior_sigma": "the learned width"}
PINNED = 0.5
"""A parameter is pinned down if the data take at least this share off its prior's SD."""
_BINS = 48


def cost_drawings(
    name: str, lead: str, fits: Sequence[SeriesFit], model: str, priors: CostPriors
) -> Iterator[ReportFigure]:
    people = pd.DataFrame(
        {
            **{"participant": fit.series.participant, "level": fit.series.level or "All trials"},
            **{parameter: draws.mean() for parameter, draws in fit.averaged(model).items()},
            "alpha": np.median(fit.averaged(model)["alpha"]),  # Its mean can lie between two modes.
            "error": 100 * relative_errors(fit.series).mean(),
            **dict(zip(("gain", "gain_se"), fit.actor_gain, strict=True)),
            "log_bf": fit.log_bf_effort,
        }
        for fit in fits
    )
    pooled = [
        np.concatenate([fit.draws[model][p].ravel() for fit in fits])
        for p in ("alpha", "beta_scaled")
    ]
    edges = (
        np.geomspace(*priors.alpha_range, _BINS),
        np.linspace(np.quantile(pooled[1], 0.002), 1, _BINS),
    )
    density = gaussian_filter(np.histogram2d(pooled[0], pooled[1], edges)[0], 1.0)
    yield ReportFigure(
        f"{name}_map",
        f"{lead}The α-β map under {model}",
        partial(_map, people, edges, density),
        "Left: each series' median α and mean β, and in grey the pooled posteriors with effort. "
        "Errors hurt more steeply to the right, and effort weighs more toward the bottom. Right: "
        "the cost of every action for every target, at the typical α and β.",
    )
    yield ReportFigure(
        f"{name}_conditions",
        f"{lead}Undershoots, noise and costs by condition",
        partial(_conditions, people),
        f"Each dot is a series, with its estimate under {model}, and lines join one "
        "person's. Errors under zero are undershoots. Bars mark the means.",
    )
    yield ReportFigure(
        f"{name}_weber",
        f"{lead}Weber fractions",
        partial(_weber, people),
        "The relative step that log-normal noise lets one tell apart, at three rates of correct "
        "answers. The dots put each series' motor noise on the 75% curve.",
    )
    shares = pd.DataFrame(narrowing(fit, model, priors) for fit in fits)
    yield ReportFigure(
        f"{name}_evidence",
        f"{lead}What the data can tell",
        partial(_evidence, people, shares),
        "Left: series above zero are better predicted by the actor (bars: ± 2 SE). Middle: above "
        "the band effort clearly matters, and below it clearly not. Right: how much the data "
        f"narrowed each prior of {model}. Left of the dashed line an estimate leans on its prior.",
    )


def _by_level(people: pd.DataFrame) -> Iterator[tuple[pd.DataFrame, dict[str, Any]]]:
    for (level, own), colour, marker in zip(
        people.groupby("level"), cycle(PALETTE), cycle(MARKERS)
    ):
        yield (
            own,
            {"color": colour, "marker": marker, "linestyle": "", "label": f" {level}"},
        )  # Or _x would hide.


def _alpha_axis(axes: Axes, which: str) -> None:
    axis = getattr(axes, f"{which}axis")
    axes.set(**{f"{which}scale": "log"})
    axis.set_ticks([0.1, 0.25, 0.5, 1, 2, 4, 8], ["0.1", "0.25", "0.5", "1", "2", "4", "8"])
    axis.set_minor_formatter(NullFormatter())


def _map(people: pd.DataFrame, edges: tuple[Array, Array], density: Array) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 4.1))
    plane, surface = figure.subplots(1, 2)
    middles = [(own[1:] + own[:-1]) / 2 for own in edges]
    levels = density.max() * np.array([0.05, 0.15, 0.3, 0.5, 0.75, 1])
    plane.contourf(
        *middles, density.T, levels, cmap="Greys", vmin=-0.2 * levels[-1], vmax=2 * levels[-1]
    )
    for own, look in _by_level(people):
        plane.plot(own["alpha"], own["beta_scaled"], markersize=5, clip_on=False, **look)
    _alpha_axis(plane, "x")
    plane.set(xlabel="α, the exponent of errors", ylabel="β, the weight of errors against effort")
    plane.set(xlim=edges[0][[0, -1]], ylim=edges[1][[0, -1]])
    grid, typical = np.linspace(0.25, 2, 90), people[["alpha", "beta_scaled"]].median()
    filled = surface.contourf(grid, grid, cost(grid, grid[:, None], *typical), 14, cmap="cividis")
    figure.colorbar(filled, label="Cost")
    surface.set(xlabel="Perceived target, in typical targets", ylabel="Action, in typical targets")
    figure.legend(loc="outside upper left", ncols=4)
    return figure


def _conditions(people: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.4))
    names = {
        "error": "Mean error (% of the target)",
        "sigma_a": "σa",
        "alpha": "α",
        "beta_scaled": "β",
    }
    panels = figure.subplots(1, len(names))
    for axes, (name, label) in zip(panels, names.items(), strict=True):
        wide = people.pivot_table(name, "level", "participant", dropna=False)
        axes.plot(wide.to_numpy(), color=GREY, linewidth=0.6, alpha=0.6)
        for place, (own, look) in enumerate(_by_level(people)):
            axes.plot(np.full(len(own), place), own[name], markersize=4, **look)
            axes.hlines(own[name].mean(), place - 0.25, place + 0.25, INK)
        axes.set_xticks(range(len(wide)), wide.index, rotation=25, ha="right")
        axes.set(ylabel=label, xlim=(-0.6, len(wide) - 0.4))
    panels[0].axhline(0, color=GREY, linestyle="--", linewidth=0.9)
    return figure


def _weber(people: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(6.5, 3.4))
    axes, sigma = figure.subplots(), np.linspace(0, 1.15 * people["sigma_a"].max())
    for correct in (0.6, 0.75, 0.9):
        axes.plot(sigma, fractions := weber_fraction(sigma, correct), color=GREY, linewidth=0.9)
        axes.text(sigma[-1], fractions[-1], f" {correct:.0%} correct", va="center")
    for own, look in _by_level(people):
        axes.plot(own["sigma_a"], own["weber_fraction"], markersize=5, **look)
    axes.set(xlabel="Motor noise σa (log units)", ylabel="Weber fraction", xlim=(0, sigma[-1]))
    axes.legend()
    return figure


def _evidence(people: pd.DataFrame, shares: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.3))
    gains, effort, narrowed = figure.subplots(1, 3)
    ranks, ranked = np.arange(len(people)) + 1, people.sort_values("gain")
    gains.errorbar(ranks, ranked["gain"], 2 * ranked["gain_se"], fmt=".", color=BLUE, linewidth=0.7)
    gains.set_ylabel("Actor's gain (log units)")
    effort.plot(ranks, people["log_bf"].sort_values(), ".", color=BLUE)
    effort.axhspan(-np.log(10), np.log(10), color=GREY, alpha=0.15, linewidth=0)
    effort.set_ylabel("Log Bayes factor for effort")
    for axes in (gains, effort):
        axes.axhline(0, color=GREY, linewidth=0.8)
        axes.set(xlabel="Series, in rising order", xticks=[])
    spread = np.linspace(-0.2, 0.2, len(shares)) * (len(shares) > 1)
    for place, name in enumerate(shares):
        narrowed.plot(100 * shares[name], place + spread, ".", color=BLUE, alpha=0.7)
    narrowed.axvline(100 * PINNED, color=GREY, linestyle="--", linewidth=0.9)
    narrowed.set_yticks(range(shares.shape[1]), [SYMBOLS[name] for name in shares])
    narrowed.set(xlabel="Narrowing of the prior (%)", ylim=(shares.shape[1] - 0.5, -0.5))
    return figure
