"""The checks of the puck model in the report."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import isnan

import numpy as np
from matplotlib.figure import Figure

from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.checking.checks import PhaseChecks, with_loss
from belieflab.analysis.puck.checking.predictive import OUTLIER_SDS
from belieflab.analysis.puck.fits import NO_DRIFT, STUDENT
from belieflab.analysis.puck.groups import MassGroup
from belieflab.analysis.puck.report.figures import RULES, stacked
from belieflab.analysis.puck.report.words import in_phase, odds_text
from belieflab.analysis.puck.rules import EXPONENTS, LOSS_SHIFT
from belieflab.analysis.puck.tasks import ShootingTask
from belieflab.analysis.report.section import Headline, ReportTable, Statistics, spelled
from belieflab.analysis.report.style import (
    BLUE,
    GREY,
    INK,
    MARKERS,
    PALETTE,
    WIDTH_IN,
    ReportFigure,
)


def check_findings(result: TaskResult, found: Statistics) -> Iterator[Headline]:
    if not result.phases:
        return
    yield from _drift_finding(result, found)
    yield _student_finding(result, found)
    for phase in _taught_phases(result):
        errors = {
            loss: found("mass_abs_error_kg", phase, with_loss("newtonian", loss))
            for loss in LOSS_SHIFT
        }
        if not any(map(isnan, errors.values())):
            listed = "; ".join(f"{loss} {error:.3f} kg" for loss, error in errors.items())
            yield Headline(
                f"{in_phase(phase)}, mass beliefs lie this far from the truth under each loss:",
                f"{listed}. The losses fit the {result.task.actions} equally well and only rescale "
                "the masses, so the data do not say which loss people have.",
            )


def check_tables(result: TaskResult, found: Statistics) -> Iterator[ReportTable]:
    header = ["Phase", "Log BF, drift over none", "Log BF, t over normal"]
    header += ["With t: Newtonian over linear", "Its pooled odds", "People changing sides"]
    rows = [
        [
            phase,
            spelled(found("log_bf_drift_over_none", phase, "newtonian"), ".0f"),
            *(spelled(found(n, phase, STUDENT), ".0f") for n in ("log_bf_over_normal", "log_bf")),
            odds_text(found("pooled_odds", phase, STUDENT)),
            spelled(found("people_changing_sides", phase, STUDENT), ".0f"),
        ]
        for phase in result.checks
    ]
    note = (
        "Log Bayes factors are summed over people. Student-t noise has no drift, and is held "
        "against normal noise without drift."
    )
    yield ReportTable("Other kinds of noise", header, rows, note, detail=True)

    header = ["Phase", "Loss", "Mass error (kg)", "Rho, Newtonian", "Rho, linear"]
    rows = [
        [
            *(phase, loss),
            spelled(found("mass_abs_error_kg", phase, with_loss("newtonian", loss)), ".3f"),
            *(spelled(found("residual_rho", phase, with_loss(r, loss)), ".3f") for r in EXPONENTS),
        ]
        for phase in result.checks
        for loss in LOSS_SHIFT
    ]
    note = (
        "The mass error is the mean absolute difference of belief and truth. Rho is Spearman's "
        "correlation of the residuals with distance, which is near 0 for a rule that fits."
    )
    yield ReportTable("The three losses", header, rows, note, detail=True)

    header = ["Phase", "Rule", "D", "KL divergence", "Outliers", "Predicted outliers"]
    rows = [
        [
            *(phase, rule),
            *(f"{found(name, phase, rule):.4f}" for name in ("predictive_ks_d", "predictive_kl")),
            f"{found('outliers', phase, rule):.0f}",
            " to ".join(
                f"{found('predicted_outliers', phase, rule, cell=end):.0f}"
                for end in ("lower", "upper")
            ),
        ]
        for phase, checks in result.checks.items()
        for rule in checks.predictions
    ]
    note = (
        f"D and KL compare the pooled {result.task.actions} with those that the fits predict; less "
        f"is better. An outlier is over {OUTLIER_SDS} SDs from its prediction, on the log scale."
    )
    yield ReportTable("Posterior predictive checks", header, rows, note, detail=True)


def check_drawings(result: TaskResult) -> Iterator[ReportFigure]:
    if not result.phases:
        return
    task = result.task
    yield ReportFigure(
        "residuals",
        "Residuals against distance",
        partial(plot_residuals, result.checks, task),
        "Means with their standard errors, for each rule under each loss. A rule that fits leaves "
        "no slope. The losses differ by design: the mean of a log-normal exceeds its median and "
        "mode.",
        detail=True,
    )
    if predicted := {phase: own for phase, own in result.checks.items() if own.predictions}:
        yield ReportFigure(
            "predictions",
            f"Predicted and actual {task.actions}",
            partial(plot_predictions, predicted, task),
            "The black line is the data. A rule that fits keeps it inside the band, which holds "
            "95% of what its fits predict.",
            detail=True,
        )
    taught = _taught_phases(result)
    if masses := [group for group in result.masses if group.phase in taught and group.true_kg]:
        yield ReportFigure(
            "losses",
            "Mass beliefs under each loss",
            partial(plot_losses, masses),
            "Each mark is one participant's belief, and the black line is the true mass.",
            detail=True,
        )
    fits = [fit for group in result.phases for fit in group.fits]
    student = [(fit.log_bf_under(NO_DRIFT), fit.log_bf_under(STUDENT)) for fit in fits]
    yield ReportFigure(
        "cross_checks",
        "Newtonian over linear, with and without heavy tails",
        partial(plot_heavy_tails, student),
        "Each dot is one participant's phase. Heavy tails change the favoured rule only in the "
        "upper left and lower right quarters.",
        detail=True,
    )


def _taught_phases(result: TaskResult) -> list[str]:
    """Return the phases in which people could know the masses, or else all."""
    taught = [group.phase for group in result.phases if group.fits[0].block.feedback]
    return taught or list(result.checks)


def _drift_finding(result: TaskResult, found: Statistics) -> Iterator[Headline]:
    log_bf = sum(found("log_bf_drift_over_none", phase, "newtonian") for phase in result.checks)
    if isnan(log_bf):
        yield Headline(
            "Shots were taken for independent.",
            "If people drift, as real ones do, the intervals are too narrow. puck.drift=true "
            "allows for that.",
        )
    else:
        yield Headline(
            "The intervals allow for a slow drift from shot to shot.",
            f"The summed log Bayes factor for drift over none is {log_bf:z.0f}.",
        )


def _student_finding(result: TaskResult, found: Statistics) -> Headline:
    sides, gain = (
        sum(found(name, phase, STUDENT) for phase in result.checks)
        for name in ("people_changing_sides", "log_bf_over_normal")
    )
    count = sum(len(group.people) for group in result.phases)
    text = (
        f"Student-t noise fits {'better' if gain > 0 else 'worse'} than normal noise, by a "
        f"summed log Bayes factor of {abs(gain):.0f}."
    )
    shifts = [
        abs(g.variants[STUDENT].mean() / g.variants["absolute"].mean() - 1) for g in result.masses
    ]
    if shifts:
        text += f" Its mean mass beliefs are within {max(shifts):.1%} of the absolute loss's."
    return Headline(
        f"Allowing for outliers turns {sides:.0f} of {count} Bayes factors between the Newtonian "
        "and the linear rule.",
        text,
    )


def plot_residuals(checks: Mapping[str, PhaseChecks], task: ShootingTask) -> Figure:
    """Draw the residuals against the distance, by phase, rule and loss."""
    figure = Figure(layout="constrained", figsize=(min(WIDTH_IN, 2.5 + 3 * len(checks)), 4.6))
    grid = figure.subplots(2, len(checks), squeeze=False, sharex=True, sharey=True)
    for panels, (phase, own) in zip(grid.T, checks.items(), strict=True):
        panels[0].set_title(phase)
        for axes, rule in zip(panels, EXPONENTS, strict=True):
            axes.axhline(0, color=GREY, linewidth=0.8)
            for loss, colour, marker in zip(LOSS_SHIFT, PALETTE, MARKERS, strict=False):
                line = own.residuals[rule, loss]
                axes.errorbar(
                    line.distance_m,
                    line.mean,
                    line.sem,
                    color=colour,
                    marker=marker,
                    ms=3,
                    lw=1,
                    label=loss,
                )
            axes.set_ylabel(RULES[rule][0])
            axes.label_outer()
    figure.supxlabel("Distance to the target (m)")
    figure.supylabel(f"{task.action.capitalize()} minus intention ({task.unit})")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside upper left", ncols=3)
    return figure


def plot_predictions(checks: Mapping[str, PhaseChecks], task: ShootingTask) -> Figure:
    """Draw the distribution of the actions inside those that each rule predicts."""
    figure = Figure(layout="constrained", figsize=(min(WIDTH_IN, 2.5 + 3 * len(checks)), 4.2))
    grid = figure.subplots(2, len(checks), squeeze=False, sharex="col", sharey=True)
    for panels, (phase, own) in zip(grid.T, checks.items(), strict=True):
        panels[0].set_title(phase)
        for axes, (rule, shown) in zip(panels, own.predictions.items(), strict=True):
            name, colour, _ = RULES[rule]
            lower, upper = shown.band
            axes.stairs(upper, shown.edges, baseline=lower, fill=True, color=colour, alpha=0.45)
            axes.stairs(shown.observed, shown.edges, color=INK)
            axes.set_ylabel(name)
            axes.label_outer()
    figure.supxlabel(task.axis_label)
    figure.supylabel(f"Density (per {task.unit})")
    return figure


def plot_losses(masses: Sequence[MassGroup]) -> Figure:
    """Draw each person's mass beliefs under each loss."""
    figure = Figure(layout="constrained", figsize=(min(WIDTH_IN, 4 + 1.3 * len(masses)), 3.4))
    axes = figure.subplots()
    for shift, loss, colour, marker in zip(
        (-0.25, 0, 0.25), LOSS_SHIFT, PALETTE, MARKERS, strict=False
    ):
        places = [place + shift for place, group in enumerate(masses) for _ in group.people]
        beliefs = np.concatenate([group.variants[loss] for group in masses])
        axes.plot(places, beliefs, marker, color=colour, markersize=4, alpha=0.7, label=loss)
    middles = np.arange(len(masses))
    axes.hlines([group.true_kg or 0 for group in masses], middles - 0.4, middles + 0.4, INK)
    axes.set_xticks(middles, [stacked(g.looks, g.condition, g.phase, width=16) for g in masses])
    axes.set_ylabel("Mass (kg)")
    figure.legend(loc="outside upper left", ncols=3)
    return figure


def plot_heavy_tails(log_bfs: Sequence[tuple[float, float]]) -> Figure:
    """Draw pairs of log Bayes factors, under normal and under Student-t noise."""
    figure = Figure(layout="constrained", figsize=(4.5, 3.7))
    axes = figure.subplots()
    axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
    axes.plot(*np.transpose(log_bfs), "o", color=BLUE, markersize=3.5, alpha=0.7)
    axes.axhline(0, color=INK, linewidth=0.6)
    axes.axvline(0, color=INK, linewidth=0.6)
    axes.set(xlabel="Log Bayes factor, normal noise", ylabel="Log Bayes factor, Student-t noise")
    return figure
