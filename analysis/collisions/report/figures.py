"""The figures of the collisions analysis, after figures 31 to 35 of Neupärtl (2022)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import cycle

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from scipy.ndimage import gaussian_filter1d

from belieflab.analysis.collisions.result import Watcher, mean_beliefs
from belieflab.analysis.grid import Array
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    PURPLE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    pages,
)

_PEOPLE_PER_FIGURE = 20
_KINDS = {
    "Known pucks, with feedback": GREY,
    "Presses before": PURPLE,
    "Presses after": GREEN,
    "Observer, first collisions": "#56B4E9",
    "Observer, all collisions": BLUE,
}


@dataclass(frozen=True)
class _Density:
    kind: str
    mass_kg: Array
    height: Array


def collision_drawings(
    number: int, about: str, watchers: Sequence[Watcher]
) -> Iterator[ReportFigure]:
    beliefs = mean_beliefs(watchers).dropna(subset="true")
    if beliefs["after"].notna().any():
        yield ReportFigure(
            f"transfer_{number}",
            f"Beliefs about {about} before and after the collisions",
            partial(plot_transfer, beliefs),
            "Each line or mark is one participant. Left: beliefs that transfer move toward the "
            "dashed true mass. Right: they lie on the diagonal if people learn as the ideal "
            "observer does.",
        )
    yield ReportFigure(
        f"variances_{number}",
        f"Learning by shooting, and about {about} by watching",
        partial(plot_variances, *mean_variances(watchers)),
        "The posterior variance of a mass, as a mean over participants. Watching starts from the "
        "known pucks' beliefs, and so inherits their uncertainty.",
    )
    caption = "Posterior densities, scaled to one height."
    if len(beliefs):
        caption += " The orange line is the new puck's true mass."
    for page, own in pages(watchers, _PEOPLE_PER_FIGURE):
        rows = posterior_densities(own)
        span = " to ".join(dict.fromkeys((rows[0][0], rows[-1][0])))
        yield ReportFigure(
            f"posteriors_{number}_{page}",
            f"Each participant's beliefs about {about}: {span}",
            partial(plot_posteriors, rows),
            caption,
            detail=True,
        )


def mean_variances(watchers: Sequence[Watcher]) -> tuple[dict[int, float], dict[int, float]]:
    """Return the means over people by the number of collisions, and by the number of shots."""
    watching = pd.DataFrame([learned.observation_kg2 for _, learned in watchers])
    shooting = pd.DataFrame([learned.interaction_kg2 for _, learned in watchers])
    return watching.mean().sort_index().to_dict(), shooting.mean().sort_index().to_dict()


def posterior_densities(watchers: Sequence[Watcher]) -> list[tuple[str, float, list[_Density]]]:
    """Return what `plot_posteriors` draws: each person's name, true mass and densities."""
    return [(own[0].participant, own[0].compared_kg, list(_densities(own))) for own in watchers]


def _densities(watcher: Watcher) -> Iterator[_Density]:
    one, learned = watcher
    known, before, after, first, final = _KINDS
    fits = [(known, fit, puck) for puck, fit in one.known.items()]
    shots = ((before, one.before), (after, one.after))
    fits += [(kind, fit, one.puck) for kind, fit in shots if fit]
    draws = [(kind, fit.posteriors["newtonian"].draws["mass_kg", puck]) for kind, fit, puck in fits]
    for kind, values in (
        *draws,
        (first, learned.draws[min(learned.draws)]),
        (final, learned.final),
    ):
        counts, edges = np.histogram(values, 40, tuple(np.quantile(values, [0.0005, 0.9995])))
        height = gaussian_filter1d(counts.astype(float), 1.5, mode="constant")
        yield _Density(kind, (edges[1:] + edges[:-1]) / 2, height / height.max())


def plot_transfer(beliefs: pd.DataFrame) -> Figure:
    """Draw the table of ``mean_beliefs``: before against after, and against the ideal observer."""
    figure = Figure(layout="constrained", figsize=(8.5, 3.9))
    change, agreement = figure.subplots(1, 2, sharey=True)
    agreement.axline((beliefs["observer"].mean(),) * 2, slope=1, color=GREY, linewidth=0.8)
    for (true_kg, own), colour, marker in zip(
        beliefs.groupby("true"), cycle(PALETTE), cycle(MARKERS)
    ):
        look = {"color": colour, "marker": marker, "markersize": 4}
        change.plot([0, 1], own[["before", "after"]].T, linewidth=0.9, alpha=0.8, **look)
        change.axhline(true_kg, color=colour, linestyle="--")
        agreement.plot(
            own["observer"], own["after"], linestyle="", label=f"Truly {true_kg:g} kg", **look
        )
    change.set_xticks([0, 1], ["Before the collisions", "After them"])
    change.set(xlim=(-0.35, 1.35), ylabel="Mass that the presses imply (kg)")
    agreement.set(xlabel="The ideal observer's belief (kg)", title="After the collisions")
    agreement.margins(x=0.15)
    figure.legend(loc="outside upper left", ncols=4)
    return figure


def plot_variances(watching: dict[int, float], shooting: dict[int, float]) -> Figure:
    """Draw the variances of ``mean_variances``, by the number of shots and of collisions."""
    figure = Figure(layout="constrained", figsize=(6.5, 3))
    axes = figure.subplots()
    labels = [f"{count}\nshots" for count in shooting] + [
        f"{count}\ncollisions" for count in watching
    ]
    colours = [GREY] * len(shooting) + [BLUE] * len(watching)
    axes.bar_label(
        axes.bar(labels, [*shooting.values(), *watching.values()], color=colours), fmt="%.2g"
    )
    axes.set_ylabel("Posterior variance (kg²)")
    axes.margins(y=0.12)
    return figure


def plot_posteriors(rows: list[tuple[str, float, list[_Density]]]) -> Figure:
    """Draw each person's posteriors of the known pucks' and the new puck's mass."""
    figure = Figure(layout="constrained", figsize=(WIDTH_IN, 1.6 + 0.34 * len(rows)))
    shots, observer = figure.subplots(1, 2, sharex=True, sharey=True)
    for place, (_, true_kg, densities) in enumerate(rows):
        for density in densities:
            axes = shots if density.kind.startswith("Presses") else observer
            top = place - 0.85 * density.height
            axes.fill_between(
                density.mass_kg, place, top, color=_KINDS[density.kind], alpha=0.65, lw=0
            )
        for axes in (shots, observer):
            axes.axhline(place, color=INK, linewidth=0.3)
            axes.vlines(true_kg, place, place - 0.9, VERMILION)
    shots.set_yticks(np.arange(len(rows)) - 0.4, [name for name, *_ in rows])
    shots.set(ylim=(len(rows) - 0.8, -1.1), title="From the presses", xlabel="Mass (kg)")
    observer.set(title="The ideal observer", xlabel="Mass (kg)")
    keys: list[Patch | Line2D] = [
        Patch(color=colour, alpha=0.65, label=kind) for kind, colour in _KINDS.items()
    ]
    if any(np.isfinite(true_kg) for _, true_kg, _ in rows):
        keys.append(Line2D([], [], color=VERMILION, label="True mass"))
    figure.legend(handles=keys, loc="outside upper left", ncols=3)
    return figure
