"""The figures of locomotor interception, after figures 3 to 6 of Straub and Rothkopf (2024)."""

from collections.abc import Sequence
from functools import partial
from itertools import product

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import ListedColormap, LogNorm, Normalize
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Circle

from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.comparison import CLAIMED_RATE, ROUND_TRIP_TOLERANCE, Comparison
from belieflab.analysis.locomotion.fits import AgentFit
from belieflab.analysis.locomotion.walks import AGENTS, Agent, Walks
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALETTE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
)

READINGS = {"sqrt-dt": "motor noise × √dt", "printed": "motor noise as printed"}
TITLES: dict[Agent, str] = {"ilqg": "iLQG", "cba": "Constant bearing"}
_COLOURS: dict[Agent, str] = {"ilqg": BLUE, "cba": VERMILION}
_MOST_TICKS = 5


def locomotion_drawings(comparison: Comparison) -> list[ReportFigure]:
    examples, trials = comparison.settings.examples, comparison.settings.grid.trials
    return [
        ReportFigure(
            "mutual_fits",
            "Each agent fitted to the other's mean path (the paper's figure 3)",
            partial(_mutual_fits, comparison.mutual_fits),
            "Seen from above. The line is one agent's mean path, and the rings are the other "
            "agent's best fit at each step. Right: how far apart the two are at each moment.",
        ),
        ReportFigure(
            "recovery",
            "The cost of effort, through b and k and back (the paper's figure 4)",
            partial(_recovery, comparison),
            "Left: iLQG's mean path at each cost α. Middle: constant bearing's gains, fitted to "
            "those paths. Right: α fitted to fresh walks with those gains. Nothing is lost where "
            f"it lies on the diagonal; the band is ±{ROUND_TRIP_TOLERANCE:.0%}.",
        ),
        ReportFigure(
            "single_paths",
            "Single paths under noise and delay (the paper's figure 5)",
            partial(_single_paths, comparison.examples),
            f"Each panel has {examples.trials} trials, at a delay of {1000 * examples.delay_s:g} "
            f"ms and σm = {examples.sigma_m:g}. The circle marks the reach around the target's "
            "mean last place. Dark paths that end in a cross are misses.",
        ),
        ReportFigure(
            "success",
            "Success over noise and delay (the paper's figure 6)",
            partial(_success, comparison),
            f"Each cell has {trials} trials. The left half is success.csv, and the right half the "
            f"other reading of the motor noise. Dots mark the cells where iLQG is under "
            f"{CLAIMED_RATE:.0%}, the least that the paper reports for it.",
        ),
        ReportFigure(
            "fair_contest",
            "The paper's contest beside a fair one",
            partial(_contests, comparison.fair),
            "Each mark is one cell of noise and delay. Above the diagonal, iLQG succeeds more "
            "often. On the right, constant bearing has its best gains, and iLQG does not know the "
            "target's course.",
        ),
    ]


def _arena(axes: Axes, walks: Walks) -> None:
    target_m = walks.target_m.mean(axis=0)
    axes.plot(*target_m.T, color=GREEN, marker="s", markevery=[-1], markersize=5, label="Target")
    axes.set(xlabel="x (m)", ylabel="z (m)")
    axes.set_aspect("equal", adjustable="datalim")


def _mutual_fits(fits: Sequence[AgentFit]) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.9))
    *arenas, gaps = figure.subplots(1, 3)
    for axes, fit in zip(arenas, fits, strict=True):
        (given,), (fitted_m,) = fit.walks, fit.paths_m
        (source,) = AGENTS.keys() - {fit.agent}
        label, colour = f"{TITLES[fit.agent]}, fitted", _COLOURS[fit.agent]
        axes.plot(*given.mean_m.T, color=_COLOURS[source], label=TITLES[source])
        axes.plot(*fitted_m.T, "o", color=colour, markersize=4, fillstyle="none", label=label)
        _arena(axes, given)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15))
        axes.set_title(f"{TITLES[source]} walks")
        gaps.plot(given.time_s, 100 * fit.gaps_m, color=colour, label=label)
    gaps.set(xlabel="Time (s)", ylabel="Gap between the mean paths (cm)", ylim=(0, None))
    gaps.legend(loc="upper center", bbox_to_anchor=(0.5, -0.15))
    return figure


def _recovery(comparison: Comparison) -> Figure:
    figure = Figure(figsize=(WIDTH_IN, 3.4))
    paths, gains, back = figure.subplots(1, 3, width_ratios=[1.05, 1, 1])
    table = comparison.recovery
    least, most = table["alpha"].min(), table["alpha"].max()
    margin = max(1.5, 11 * (least / most) ** 0.5)  # Two decades at least, for the ticks.
    ends = np.array([least / margin, most * margin])
    scale = ScalarMappable(LogNorm(*ends), ListedColormap(mpl.colormaps["plasma"](np.arange(220))))
    colours = scale.to_rgba(table["alpha"].to_numpy())
    for trip, colour in zip(comparison.round_trips, colours, strict=True):
        paths.plot(*trip.cba_fit.walks[0].mean_m.T, color=colour, linewidth=1)
    _arena(paths, comparison.round_trips[0].cba_fit.walks[0])
    bar = figure.colorbar(scale, ax=paths, pad=0.02)
    bar.ax.set_title("α")
    gains.plot("alpha", "b", "o-", data=table, color=VERMILION, label="Damping b (1/s)")
    gains.plot("alpha", "k", "s--", data=table, color=INK, label="Stiffness k (1/(m s))")
    gains.set(xscale="log", xlabel="Cost of effort α", ylabel="Fitted gain", xlim=ends)
    gains.set_ylim(0, 1.3 * table[["b", "k"]].max(axis=None))
    gains.legend(loc="upper right")
    band = np.outer([1 - ROUND_TRIP_TOLERANCE, 1 + ROUND_TRIP_TOLERANCE], ends)
    back.fill_between(ends, *band, color=GREY, alpha=0.3, linewidth=0)
    back.plot("alpha", "alpha_recovered", "o", data=table, color=BLUE, markersize=4)
    back.set(xscale="log", yscale="log", xlabel="Cost of effort α", ylabel="Recovered α")
    for axis in (gains.xaxis, back.xaxis, back.yaxis, bar.ax.yaxis):
        axis.set_major_formatter("{x:g}")
    return figure


def _single_paths(examples: dict[tuple[Agent, float], Walks]) -> Figure:
    columns = len(examples) // len(AGENTS)
    figure = Figure(figsize=(min(3.1 * columns + 0.4, WIDTH_IN), 6.2))
    panels = figure.subplots(len(AGENTS), columns, sharex=True, sharey=True, squeeze=False)
    for axes, ((agent, sigma_o), walks) in zip(panels.flat, examples.items(), strict=True):
        reach_m = walks.settings.task.reach_m
        for path_m, hit in zip(walks.walker_m, walks.miss_m < reach_m, strict=True):
            colour, end = (_COLOURS[agent], "") if hit else (INK, "x")
            axes.plot(*path_m.T, color=colour, lw=0.6, alpha=0.5, marker=end, markevery=[-1], ms=4)
        _arena(axes, walks)
        axes.add_patch(Circle(walks.target_m[:, -1].mean(axis=0), reach_m, fill=False, ec=GREEN))
        axes.set_aspect("equal", adjustable="box")
        axes.set_title(f"{TITLES[agent]}\nσo = {sigma_o:g}: {walks.success_rate:.0%} succeed")
        axes.label_outer()
    return figure


def _success(comparison: Comparison) -> Figure:
    delays_s = comparison.settings.grid.delay_s
    figure = Figure(figsize=(WIDTH_IN, 1.1 + 2 * len(delays_s)))
    panels = figure.subplots(
        len(delays_s), 4, sharex=True, sharey=True, squeeze=False, gridspec_kw={"wspace": 0.1}
    )
    scale = ScalarMappable(Normalize(0, 1), "viridis")
    cells = product(delays_s, (comparison.chosen, comparison.other), AGENTS)
    for axes, (delay_s, grid, agent) in zip(panels.flat, cells, strict=True):
        own = grid.rates[(grid.rates["agent"] == agent) & (grid.rates["delay_s"] == delay_s)]
        rates = own.pivot(index="sigma_m", columns="sigma_o", values="success_rate")
        _heat_map(axes, rates, scale, marked=agent == "ilqg")
        axes.set(xlabel="Sensory noise σo", ylabel=f"Delay {1000 * delay_s:g} ms\nMotor noise σm")
        if delay_s == delays_s[0]:
            axes.set_title(f"{TITLES[agent]}\n{READINGS[grid.motor_reading]}")
        axes.label_outer()
    bar = figure.colorbar(scale, ax=panels, label="Success rate", aspect=12 * len(delays_s))
    bar.ax.axhline(CLAIMED_RATE, color=INK, linewidth=1)
    mark = Line2D([], [], color=INK, marker=".", linestyle="")
    figure.legend([mark], [f"iLQG under {CLAIMED_RATE:.0%}"], loc="outside lower right")
    return figure


def _contests(rates: pd.DataFrame) -> Figure:
    figure = Figure(figsize=(7.2, 4.0))
    panels = figure.subplots(1, 2, sharex=True, sharey=True)
    titles = {"paper": "The paper's contest", "fair": "The fair contest"}
    for axes, (contest, title) in zip(panels, titles.items(), strict=True):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        for (delay_s, own), colour in zip(rates.groupby("delay_s"), PALETTE, strict=False):
            points, label = (
                (own[f"{a}_{contest}"] for a in ("cba", "ilqg")),
                f"{1000 * delay_s:g} ms",
            )
            axes.plot(*points, "o", color=colour, fillstyle="none", label=label)
        axes.set(title=title, xlabel="Constant bearing's success rate", aspect="equal")
    panels[0].set(ylabel="iLQG's success rate", xlim=(0, 1.03), ylim=(0, 1.03))
    panels[0].legend(title="Delay", loc="lower right")
    return figure


def _heat_map(axes: Axes, rates: pd.DataFrame, scale: ScalarMappable, marked: bool) -> None:
    """Draw cells of one size, however the levels are spaced."""
    values: Array = rates.to_numpy()
    axes.imshow(scale.to_rgba(values), origin="lower", aspect="auto", interpolation="nearest")
    if marked:
        rows, columns = np.nonzero(values < CLAIMED_RATE)
        axes.plot(columns, rows, ".", color=INK, markersize=3)
    for axis, levels in ((axes.xaxis, rates.columns), (axes.yaxis, rates.index)):
        shown = np.unique(np.linspace(0, len(levels) - 1, _MOST_TICKS).round().astype(int))
        axis.set_ticks(shown, [f"{level:g}" for level in levels[shown]])
