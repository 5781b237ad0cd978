"""The checks of the puck model in the report."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from math import isnan

import numpy as np
from matplotlib.figure import Figure
from scipy.special import expit

from belieflab.analysis.claims import LEVEL
from belieflab.analysis.puck import TaskResult
from belieflab.analysis.puck.checking.checks import PRODUCT_SPACE, PhaseChecks, with_loss
from belieflab.analysis.puck.checking.predictive import OUTLIER_SDS
from belieflab.analysis.puck.fits import STUDENT
from belieflab.analysis.puck.groups import MassGroup
from belieflab.analysis.puck.model import EXPONENTS, LOSS_SHIFT
from belieflab.analysis.puck.report.figures import RULES, stacked
from belieflab.analysis.puck.report.verdicts import conclusion, in_phase, odds_text, verdict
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

# A chain of a few thousand steps should come this close to the exact probability.
_LARGEST_GAP = 0.1


def check_findings(result: TaskResult, found: Statistics) -> Iterator[Headline]:
    if not result.phases:
        return
    yield _student_finding(result, found)
    for phase in _taught_phases(result):
        errors = {
            loss: found("mass_abs_error_kg", phase, with_loss("newtonian", loss))
            for loss in LOSS_SHIFT
        }
        if not any(map(isnan, errors.values())):
            listed = "; ".join(f"{loss} {error:.3f} kg" for loss, error in errors.items())
            best = min(errors, key=errors.__getitem__)
            rivals = (with_loss("newtonian", loss) for loss in errors if loss != best)
            clear = all(found("mass_abs_error_kg", phase, one, cell="p") < LEVEL for one in rivals)
            winner = f"the {best} loss puts" if clear else "no loss clearly puts"
            yield Headline(
                f"{in_phase(phase)}, {winner} mass beliefs nearest the truth.",
                f"Mean absolute errors: {listed}. The losses fit the {result.task.actions} equally "
                "well and only rescale the masses, so this presumes that beliefs are right.",
            )
    gaps = [found("largest_gap", phase, PRODUCT_SPACE) for phase in result.checks]
    if (gap := np.nanmax([0, *gaps])) > _LARGEST_GAP:
        text = f"For one person their probabilities differ by {gap:.2f}. Raise sampling.draws."
        yield Headline("The product-space method and the exact Bayes factors disagree.", text)


def check_tables(result: TaskResult, found: Statistics) -> Iterator[ReportTable]:
    header = ["Phase", "Pooled odds", "By product space", "Largest gap", "With Student-t"]
    header += ["Its summed log BF", "People changing sides", "Log BF, t over normal"]
    rows = [
        [
            *(group.phase, odds_text(group.pooled_odds)),
            odds_text(found("pooled_odds", group.phase, PRODUCT_SPACE)) or "not resolved",
            spelled(found("largest_gap", group.phase, PRODUCT_SPACE), ".3f"),
            odds_text(found("pooled_odds", group.phase, STUDENT)),
            *(
                spelled(found(name, group.phase, STUDENT), ".0f")
                for name in ("log_bf", "people_changing_sides", "log_bf_over_normal")
            ),
        ]
        for group in result.phases
    ]
    note = (
        "The gap is between a person's exact probability of being Newtonian and the product-space "
        "chain's. That chain cannot resolve odds beyond its number of steps."
    )
    yield ReportTable("Bayes factors by other routes", header, rows, note, detail=True)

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
        partial(_residuals, result.checks, task),
        "Means with their standard errors, for each rule under each loss. A rule that fits leaves "
        "no slope. The losses differ by design: the mean of a log-normal exceeds its median and "
        "mode.",
        detail=True,
    )
    if predicted := {phase: own for phase, own in result.checks.items() if own.predictions}:
        yield ReportFigure(
            "predictions",
            f"Predicted and actual {task.actions}",
            partial(_predictions, predicted, task),
            "The black line is the data. A rule that fits keeps it inside the band, which holds "
            "95% of what its fits predict.",
            detail=True,
        )
    taught = _taught_phases(result)
    if masses := [group for group in result.masses if group.phase in taught and group.true_kg]:
        yield ReportFigure(
            "losses",
            "Mass beliefs under each loss",
            partial(_losses, masses),
            "Each mark is one participant's belief, and the black line is the true mass.",
            detail=True,
        )
    fits = [fit for group in result.phases for fit in group.fits]
    student = [(fit.log_bf_under(fit.loss), fit.log_bf_under(STUDENT)) for fit in fits]
    visited = [(expit(fit.log_bf), fit.visits[0] / fit.visits[1]) for fit in fits if fit.visits]
    yield ReportFigure(
        "cross_checks",
        "Each Bayes factor by other routes",
        partial(_cross_checks, student, visited),
        "Each dot is one participant's phase. Left: heavy tails change the favoured rule only in "
        "the upper left and lower right quarters. Right: the two methods should meet on the "
        "diagonal.",
        detail=True,
    )


def _taught_phases(result: TaskResult) -> list[str]:
    """Return the phases in which people could know the masses, or else all."""
    taught = [group.phase for group in result.phases if group.fits[0].block.feedback]
    return taught or list(result.checks)


def _student_finding(result: TaskResult, found: Statistics) -> Headline:
    changes = [
        f"{in_phase(group.phase)}, {verdict(group, STUDENT)}."
        for group in result.phases
        if conclusion(group, STUDENT) != conclusion(group)
    ]
    sides, gain = (
        sum(found(name, phase, STUDENT) for phase in result.checks)
        for name in ("people_changing_sides", "log_bf_over_normal")
    )
    text = (
        f"{sides:.0f} of {sum(len(group.people) for group in result.phases)} Bayes factors change "
        f"sides. Student-t noise fits {'better' if gain > 0 else 'worse'} than normal noise, by a "
        f"summed log Bayes factor of {abs(gain):.0f}."
    )
    shifts = [
        abs(g.variants[STUDENT].mean() / g.variants["absolute"].mean() - 1) for g in result.masses
    ]
    if shifts:
        text += f" It moves mean mass beliefs by up to {max(shifts):.1%}, under the absolute loss."
    if changes:
        return Headline("Allowing for outliers changes a conclusion.", " ".join([*changes, text]))
    return Headline("Allowing for outliers changes no conclusion about the rules.", text)


def _residuals(checks: Mapping[str, PhaseChecks], task: ShootingTask) -> Figure:
    figure = Figure(figsize=(min(WIDTH_IN, 2.5 + 3 * len(checks)), 4.6))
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


def _predictions(checks: Mapping[str, PhaseChecks], task: ShootingTask) -> Figure:
    figure = Figure(figsize=(min(WIDTH_IN, 2.5 + 3 * len(checks)), 4.2))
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


def _losses(masses: Sequence[MassGroup]) -> Figure:
    figure = Figure(figsize=(min(WIDTH_IN, 4 + 1.3 * len(masses)), 3.4))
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


def _cross_checks(student: list[tuple[float, float]], visited: list[tuple[float, float]]) -> Figure:
    figure = Figure(figsize=(8, 3.7))
    tails, chain = figure.subplots(1, 2)
    for axes, points in ((tails, student), (chain, visited)):
        axes.axline((0, 0), slope=1, color=GREY, linewidth=0.8)
        axes.plot(*np.reshape(points, (-1, 2)).T, "o", color=BLUE, markersize=3.5, alpha=0.7)
    tails.axhline(0, color=INK, linewidth=0.6)
    tails.axvline(0, color=INK, linewidth=0.6)
    tails.set(xlabel="Log Bayes factor, normal noise", ylabel="Log Bayes factor, Student-t noise")
    chain.set(xlabel="Probability of Newtonian, exact", ylabel="The same by product space")
    return figure
