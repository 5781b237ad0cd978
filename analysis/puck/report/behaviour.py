"""The shots themselves in the report: errors, learning and distributions."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import cycle, pairwise
from math import isnan

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.descriptive.behaviour import EDGE_TRIALS, THIRDS
from belieflab.analysis.puck.descriptive.learning import ChangePoint
from belieflab.analysis.puck.report.words import CLEAR_LOG_BF
from belieflab.analysis.report.section import Headline, ReportTable, Statistics, p_text, spelled
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    PALETTE,
    VERMILION,
    WIDTH_IN,
    ReportFigure,
)

_LINES = ("-", "--", "-.", ":")


def behaviour_findings(result: TaskResult, found: Statistics) -> Iterator[Headline]:
    errors = [
        f"{error_m:.2f} m" + (f" in {phase}" if phase else "")
        for phase in result.phase_names
        if not isnan(error_m := found("mean_abs_error_m", phase))
    ]
    if errors:
        yield Headline(
            "Pucks stopped this far from the target, on average:", "; ".join(errors) + "."
        )
    for phase, change in result.learning.items():
        yield _learning_finding(phase, change)


def behaviour_tables(result: TaskResult, found: Statistics) -> Iterator[ReportTable]:
    task, phases = result.task, result.phase_names
    header = ["Phase", "r with distance", "r with its root", f"SD near, middle, far ({task.unit})"]
    header += ["Absolute error (m)", "SEM", f"First {EDGE_TRIALS} trials", f"Last {EDGE_TRIALS}"]
    errors = ("mean_abs_error_m", "abs_error_sem_m")
    errors_at_ends = ("first_trials_abs_error_m", "last_trials_abs_error_m")
    rows = [
        [
            phase,
            *(spelled(found(name, phase), ".3f") for name in ("r_distance", "r_root_distance")),
            " ".join(spelled(found("action_sd", phase, item=third), ".3f") for third in THIRDS),
            *(spelled(found(name, phase), "#.3g") for name in (*errors, *errors_at_ends)),
        ]
        for phase in phases
    ]
    note = "All participants' shots are pooled. Near, middle and far are thirds of the distances."
    yield ReportTable(f"{task.actions.capitalize()} and errors", header, rows, note)

    def test(name: str, step: str, condition: str, spec: str) -> str:
        value, p = (found(name, step, condition=condition, cell=cell) for cell in ("value", "p"))
        return "" if isnan(value) else f"{value:{spec}}, {p_text(p)}"

    rows = [
        [
            *(step, condition, test("ks_d_action", step, condition, ".3g")),
            test("mann_whitney_u_action", step, condition, ".0f"),
            test("mann_whitney_u_abs_error", step, condition, ".0f"),
        ]
        for step in map(" against ".join, pairwise(phases))
        for condition in sorted(set(result.shots["condition"]))
    ]
    header = [
        "Phases",
        "Condition",
        f"D, {task.actions}",
        f"U, {task.actions}",
        "U, absolute errors",
    ]
    note = (
        "D is Kolmogorov and Smirnov's, and U Mann and Whitney's. As in the thesis these tests "
        "take all shots for independent, so their p-values are too small. statistics.csv also has "
        "a signed-rank test of the errors, with one value for each person."
    )
    yield ReportTable(
        "From one phase to the next", header, [r for r in rows if r[2]], note, detail=True
    )


def behaviour_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    for number, (phase, change) in enumerate(result.learning.items(), 1):
        yield ReportFigure(
            f"learning_{number}",
            f"Learning in the {phase} phase" if phase else "Learning",
            partial(plot_learning, change),
            "Left: the mean over participants, and the two levels that fit it best. Right: where "
            "the second level begins.",
        )
    labels = {"action": result.task.axis_label, "error_m": "Error, past the target (m)"}
    labels = {name: label for name, label in labels.items() if result.shots[name].nunique() > 1}
    yield ReportFigure(
        "distributions",
        f"Distributions of {result.task.actions} and errors",
        partial(
            plot_distributions,
            result.shots[["condition", "phase", *labels]],
            labels,
            result.phase_names,
        ),
        "All participants' shots, by phase. The axes leave out the outermost 1% on each side.",
        detail=True,
    )


def _learning_finding(phase: str, change: ChangePoint) -> Headline:
    where = f" in the {phase} phase" if phase else ""
    if change.log_bf < CLEAR_LOG_BF:
        text = f"The log Bayes factor for a change of level is {change.log_bf:.1f}."
        return Headline(f"One level describes the error{where} about as well as two.", text)
    trial, before, after = change.summaries.values()
    way = "fell" if after["mean"] < before["mean"] else "rose"
    text = (
        f"Described by two levels, it went from {before['mean']:.2f} to {after['mean']:.2f} m. The "
        f"95% interval of that trial runs from {trial['lower']:.0f} to {trial['upper']:.0f}. The "
        "change may have been gradual."
    )
    return Headline(f"The error{where} {way} at about trial {change.likeliest}.", text)


def plot_learning(change: ChangePoint) -> Figure:
    """Draw one phase's learning curve, and where its level changes."""
    figure = Figure(layout="constrained", figsize=(WIDTH_IN, 3))
    curve, where = figure.subplots(1, 2, width_ratios=(2.4, 1))
    trial, before, after = change.summaries.values()
    curve.plot(change.trials, change.errors_m, ".-", color=GREY, linewidth=0.7, mfc=INK, mew=0)
    if change.log_bf >= CLEAR_LOG_BF:
        ends = [change.trials[0] - 0.5, change.likeliest - 0.5, change.trials[-1] + 0.5]
        curve.stairs(
            [before["mean"], after["mean"]], ends, baseline=None, color=VERMILION, lw=2, zorder=3
        )
    curve.set(xlabel="Trial", ylabel="Mean absolute error (m)", ylim=(0, None))
    near = (change.trials[1:] > trial["lower"] - 8) & (change.trials[1:] < trial["upper"] + 8)
    where.bar(change.trials[1:][near], change.probabilities[near], color=BLUE)
    where.set(xlabel="First trial at the new level", ylabel="Posterior probability")
    where.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    return figure


def plot_distributions(
    shots: pd.DataFrame, labels: dict[str, str], phases: Sequence[str]
) -> Figure:
    """Draw a histogram for each phase of the columns that ``labels`` names."""
    conditions = dict(list(shots.groupby("condition")))
    figure = Figure(
        layout="constrained", figsize=(min(WIDTH_IN, 5.5 * len(labels)), 0.8 + 2 * len(conditions))
    )
    grid = figure.subplots(len(conditions), len(labels), squeeze=False, sharex="col")
    keys = {}
    for panels, (column, label) in zip(grid.T, labels.items(), strict=True):
        lowest, highest = shots[column].quantile([0.01, 0.99])
        edges = np.linspace(lowest, highest, 31)
        panels[-1].set_xlabel(label)
        for axes, (condition, own) in zip(panels, conditions.items(), strict=True):
            for phase, colour, line in zip(phases, cycle(PALETTE), cycle(_LINES)):
                if len(values := own.loc[own["phase"] == phase, column].dropna()):
                    shares = 100 * np.histogram(values, edges)[0] / len(values)
                    keys[phase] = axes.stairs(shares, edges, color=colour, linestyle=line, lw=1.4)
            axes.set(title=condition, ylabel="Shots (%)")
    figure.legend(list(keys.values()), list(keys), loc="outside upper left", ncols=4)
    return figure
