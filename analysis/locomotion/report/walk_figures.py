"""The figures of single walks."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.paths.checking import KINDS
from belieflab.analysis.locomotion.paths.claims import MISFIT_LOG_BF, ONLINE
from belieflab.analysis.locomotion.paths.person import WalkingPerson
from belieflab.analysis.locomotion.paths.result import EVIDENCE_FIGURE
from belieflab.analysis.locomotion.paths.steps import X, Z
from belieflab.analysis.locomotion.settings import MODELS
from belieflab.analysis.report.style import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALETTE,
    PURPLE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
    pages,
)
from belieflab.observers.locomotion.walkers import STEP_S, TARGET_X, TARGET_Z

_STYLES = {
    "ilqg": (BLUE, "-"),
    "cba": (VERMILION, "--"),
    "smoothed": (PURPLE, ":"),
    "lead": (GREEN, "-."),
}
_ORANGE = PALETTE[4]
_PER_PAGE = 4


def walk_drawings(people: Sequence[WalkingPerson]) -> list[ReportFigure]:
    if not people:
        return []
    evidence = ReportFigure(
        EVIDENCE_FIGURE,
        "The evidence for a belief, in each person",
        partial(_evidence, people),
        "Right of zero, iLQG explains the walks better than that rival. In the grey band the walks "
        "hardly tell. Hollow marks are people whom their best model does not fit.",
    )
    return [evidence] + [
        ReportFigure(
            f"walk_fits_{number}",
            f"Walks, and the models walking the same trials (page {number})",
            partial(_fits, own),
            "Left: each walk and its target (orange) from above, for as long as it is "
            "analysed. Right: the direction of walking toward the target's side, by what the "
            "target did. Grey lines are single walks, and dots their mean. A model that fits "
            "follows the dots.",
            detail=number > 1,
        )
        for number, own in pages(people, _PER_PAGE)
    ]


def _evidence(people: Sequence[WalkingPerson]) -> Figure:
    figure = Figure(figsize=(7.5, 1.3 + 0.32 * len(people)))
    axes = figure.subplots()
    for rival, marker, shift in zip(ONLINE, "os^", (-0.24, 0, 0.24), strict=True):
        colour = _STYLES[rival][0]
        faces = [colour if person.is_explained else "none" for person in people]
        log_bfs, label = [person.log_bf(rival) for person in people], f"over {MODELS[rival]}"
        axes.scatter(
            log_bfs,
            np.arange(len(people)) + shift,
            22,
            faces,
            marker=marker,
            ec=colour,
            label=label,
        )
    axes.axvspan(-MISFIT_LOG_BF, MISFIT_LOG_BF, color=GREY, alpha=0.25, linewidth=0)
    for between in range(1, len(people)):
        axes.axhline(between - 0.5, color=GREY, linewidth=0.4)
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_xscale("symlog", linthresh=10)
    widest = 2 * max(10, *(abs(person.log_bf(rival)) for person in people for rival in ONLINE))
    axes.set(
        xlabel="Log Bayes factor for iLQG", xlim=(-widest, widest), ylim=(len(people) - 0.5, -0.5)
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.set_yticks(range(len(people)), [person.label for person in people])
    figure.legend(loc="outside upper left", ncols=3)
    return figure


def _fits(people: Sequence[WalkingPerson]) -> Figure:
    shown = {one.kind for person in people for one in person.fits["ilqg"].check.profiles}
    kinds = [kind for kind in KINDS if kind in shown]
    figure = Figure(figsize=(WIDTH_IN, 0.6 + 2.0 * len(people)))
    panels = figure.subplots(len(people), 1 + len(kinds), squeeze=False)
    for (above, *row), person in zip(panels, people, strict=True):
        for steps, own in zip(person.walks.steps, person.walks.in_walk, strict=True):
            above.plot(*steps[own][:, [X, Z]].T, color=INK, linewidth=0.4, alpha=0.5)
            above.plot(*steps[own][:, [TARGET_X, TARGET_Z]].T, color=_ORANGE, linewidth=0.6)
        above.set(xlabel="Right (m)", ylabel="Ahead (m)", title=person.label)
        above.set_aspect("equal", adjustable="datalim")
        for axes, kind in zip(row, kinds, strict=True):
            _directions(axes, person, kind)
            if axes is not row[0]:
                axes.sharey(row[0])
        row[0].set_ylabel("Direction (°)")
    entries = {line.get_label(): line for axes in panels.flat for line in axes.lines}
    names = [name for name in ("the person", *MODELS.values()) if name in entries]
    figure.legend([entries[name] for name in names], names, loc="outside upper center", ncols=5)
    return figure


def _directions(axes: Axes, person: WalkingPerson, kind: str) -> None:
    axes.set(title=f"Target {kind}", xlabel="Time (s)")
    for model, (colour, line) in _STYLES.items():
        for profile in (one for one in person.fits[model].check.profiles if one.kind == kind):
            time_s = STEP_S * np.arange(profile.walked_deg.shape[1])
            if model == "ilqg":
                axes.plot(time_s, profile.walked_deg.T, color=GREY, linewidth=0.4, alpha=0.6)
                axes.plot(
                    time_s, _mean(profile.walked_deg), ".", color=INK, ms=4, label="the person"
                )
            axes.plot(time_s, _mean(profile.predicted_deg), line, color=colour, label=MODELS[model])


def _mean(directions: Array) -> Array:
    """Average over walks, for as long as most of them last."""
    counts = np.isfinite(directions).sum(axis=0)
    return np.where(
        2 * counts > len(directions), np.nansum(directions, 0) / np.maximum(counts, 1), np.nan
    )
