"""One participant's size tasks in one figure: a row for each kind of panel."""

from collections.abc import Callable, Sequence
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.stats import lognorm

from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    VERMILION,
    WIDTH_IN,
)
from belieflab.analysis.size.chains import settled_states
from belieflab.analysis.size.judgements import THRESHOLD_CORRECT
from belieflab.analysis.size.person import Judgements, Key, Pair, SizeParticipant

PERSON_CAPTION = (
    "As far as the data go: the chains, with the end of burn-in dotted and the true size in black; "
    "the belief over the states after burn-in; MoA, where right answers lie on the diagonal, in "
    "true and then in believed distances; and D-2AFC, where an unbiased curve passes ½ at 0."
)
_COLUMNS = 3
_BINS = 9
Panel = Callable[[Axes], None]


def rows_of_panels(person: SizeParticipant) -> list[list[Panel]]:
    adjusted = person.adjustments.items()
    kinds: list[list[Panel]] = [
        [
            partial(_chains, person, name)
            for name, runs in person.chains.items()
            if runs[0].states_m
        ],
        [
            partial(_belief, person, n)
            for n in person.chains
            if person.summary(Key("choices", "size_m", n))
        ],
        [partial(_adjustments, pair, trials, False) for pair, trials in adjusted],
        [partial(_adjustments, pair, t, True) for pair, t in adjusted if "believed_fixed_m" in t],
        [partial(_comparison, pair, judged) for pair, judged in person.comparisons.items()],
    ]
    return [
        kind[start : start + _COLUMNS] for kind in kinds for start in range(0, len(kind), _COLUMNS)
    ]


def person_figure(rows: list[list[Panel]]) -> Figure:
    figure = Figure(layout="constrained", figsize=(WIDTH_IN, 0.3 + 2.2 * len(rows)))
    cells = figure.add_gridspec(len(rows), _COLUMNS)
    for row, panels in enumerate(rows):
        for column, draw in enumerate(panels):
            draw(figure.add_subplot(cells[row, column]))
    return figure


def discrimination_figure(people: Sequence[Judgements]) -> Figure:
    figure = Figure(layout="constrained", figsize=(5.5, 3.2))
    axes = figure.subplots()
    levels = np.concatenate([judged.levels for judged in people])
    line = np.linspace(levels.min(), levels.max(), 120)
    for judged in people:
        if judged.fit:
            axes.plot(np.exp(line), judged.fit.curve(line), color=BLUE, linewidth=1, alpha=0.7)
    middles, shares = _binned(levels, np.concatenate([judged.successes for judged in people]))
    axes.plot(np.exp(middles), shares, "o", color=INK, markersize=4)
    axes.axhline(THRESHOLD_CORRECT, color=GREY, linestyle=":")
    axes.set(xscale="log", xlabel="Difference in visual angle (rad)", ylabel="Share correct")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    return figure


def _chains(person: SizeParticipant, name: str, axes: Axes) -> None:
    for run in person.chains[name]:
        for index, states_m in enumerate(run.states_m):
            axes.plot(100 * states_m, color=PALETTE[index % len(PALETTE)], linewidth=0.9)
        if run.burn_in is not None:
            axes.axvline(run.burn_in, color=INK, linestyle=":", linewidth=1)
    if name in person.true_m:
        axes.axhline(100 * person.true_m[name], color=INK, linewidth=1)
    axes.set(title=f"Chains: {name}", xlabel="Step", ylabel="Chosen diameter (cm)", ylim=(0, None))


def _belief(person: SizeParticipant, name: str, axes: Axes) -> None:
    if len(states_m := settled_states(person.chains[name])):
        axes.hist(100 * states_m, 18, density=True, color=GREY, alpha=0.35, histtype="stepfilled")
    for model, colour, style in (("choices", BLUE, "-"), ("samples", VERMILION, "--")):
        size, width = (person.summary(Key(model, p, name)) for p in ("size_m", "size_sigma"))
        if size and width:
            belief = lognorm(width["mean"], scale=100 * size["mean"])
            line_cm = np.linspace(belief.ppf(0.0005), belief.ppf(0.9995), 80)
            axes.plot(line_cm, belief.pdf(line_cm), style, color=colour, label=model)
    if name in person.true_m:
        axes.axvline(100 * person.true_m[name], color=INK, linewidth=1)
    axes.set(title=f"Belief: {name}", xlabel="Diameter (cm)", ylabel="Density (per cm)")
    axes.legend(fontsize=7.5, loc="upper right", handlelength=1.5)


def _adjustments(pair: Pair, trials: pd.DataFrame, believed: bool, axes: Axes) -> None:
    x, y = (
        ("believed_moved_m", "believed_fixed_m")
        if believed
        else ("final_distance_m", "fixed_distance_m")
    )
    for style, moved in enumerate(pair):
        own = trials.loc[trials["moved_object"] == moved]
        look: dict[str, Any] = {"markersize": 2.8, "mew": 0, "alpha": 0.75}
        axes.plot(
            own[x], own[y], MARKERS[style], color=PALETTE[style], label=f"{moved} moved", **look
        )
    axes.axline((1, 1), slope=1, color=INK, linewidth=0.8)
    limits = (0, 1.08 * trials[[x, y]].max(axis=None))
    axes.set(xlabel="Moved ball (m)", ylabel="Fixed ball (m)", xlim=limits, ylim=limits)
    axes.set_title(f"MoA, {'believed' if believed else 'true'}: {pair}")
    axes.legend(fontsize=7.5, loc="lower right", handletextpad=0, borderaxespad=0)


def _comparison(pair: Pair, judged: Judgements, axes: Axes) -> None:
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.axhline(0.5, color=GREY, linestyle=":", linewidth=1)
    axes.plot(*_binned(judged.levels, judged.successes), "o", color=INK, markersize=3.5)
    if judged.fit:
        line = np.linspace(judged.levels.min(), judged.levels.max(), 120)
        axes.plot(line, judged.fit.curve(line), color=BLUE)
    axes.set(title=f"D-2AFC: {pair}", ylabel=f"Share '{pair.larger} closer'", ylim=(-0.05, 1.05))
    axes.set_xlabel(f"Log distance, {pair.smaller} − {pair.larger}")


def _binned(levels: Array, successes: Array) -> tuple[list[float], list[float]]:
    bins = np.array_split(
        np.argsort(levels), min(_BINS * (1 + (len(levels) > 500)), ceil(len(levels) / 8))
    )
    return [levels[own].mean() for own in bins], [successes[own].mean() for own in bins]
