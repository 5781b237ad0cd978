"""The puck analysis in words and tables."""

from dataclasses import replace
from statistics import median, stdev

from belieflab.analysis.puck import PuckResult, TaskResult
from belieflab.analysis.puck.groups import PhaseGroup
from belieflab.analysis.puck.report.behaviour import (
    behaviour_drawings,
    behaviour_findings,
    behaviour_tables,
)
from belieflab.analysis.puck.report.checks import check_drawings, check_findings, check_tables
from belieflab.analysis.puck.report.figures import belief_drawings, participant_drawings
from belieflab.analysis.puck.report.verdicts import in_phase, is_flat, odds_text, tally, verdict
from belieflab.analysis.puck.report.voids import void_drawings, void_findings
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD, ShootingTask
from belieflab.analysis.report.section import (
    Headline,
    ReportTable,
    Section,
    Statistics,
    with_interval,
)
from belieflab.analysis.report.style import ReportFigure, draw_all

_LOSS_CENTRES = {"quadratic": "mean", "absolute": "median", "zero-one": "mode"}
_ACTIONS = {
    KEYBOARD: "With the keyboard the action is the press: the impulse over the force F.",
    HAPTIC: "In the haptic task the action is the impulse: the puck's true mass times its release "
    "speed. Practice trials are left out.",
}


def puck_section(result: PuckResult, simulated: bool) -> Section:
    title = "Puck sliding: Newtonian or linear?"
    findings, tables, drawings = [], [], []
    for own in result.tasks:
        experiment = result.statistics["experiment"] == own.task.experiment
        found = Statistics(result.statistics.loc[experiment])
        prefix = f"{own.task.name.capitalize()} task. " * (len(result.tasks) > 1)
        findings += [replace(one, headline=prefix + one.headline) for one in _findings(own, found)]
        tables += [
            replace(one, title=prefix + one.title) for one in _tables(own, found) if one.rows
        ]
        drawings += [
            replace(one, name=own.task.file_name(one.name), title=prefix + one.title)
            for one in _drawings(own)
        ]
    return Section(title, findings, draw_all(drawings, simulated), tables, _method(result))


def _findings(result: TaskResult, found: Statistics) -> list[Headline]:
    if not result.fits:
        nothing = Headline("Nothing could be fitted.", "What was left out says why.")
        return [nothing, *behaviour_findings(result, found), *void_findings(result)]
    return [
        *(_rule_finding(group, result.task) for group in result.phases),
        *_mass_findings(result),
        *behaviour_findings(result, found),
        *void_findings(result),
        *_noise_finding(result),
        *check_findings(result, found),
        *_odd_finding(result),
    ]


def _drawings(result: TaskResult) -> list[ReportFigure]:
    parts = (
        belief_drawings,
        void_drawings,
        behaviour_drawings,
        check_drawings,
        participant_drawings,
    )
    return [one for part in (parts if result.fits else [void_drawings]) for one in part(result)]


def _tables(result: TaskResult, found: Statistics) -> list[ReportTable]:
    beliefs = [_rule_table(result), _mass_table(result)]
    return [*beliefs, *behaviour_tables(result, found), *check_tables(result, found)]


def _rule_finding(group: PhaseGroup, task: ShootingTask) -> Headline:
    newtonian, linear, unclear = tally(group)
    text = f"Clearly Newtonian: {newtonian}; clearly linear: {linear}; unclear: {unclear}."
    if group.exponent:
        text += (
            f" {task.actions.capitalize()} grew with distance to the power "
            f"{group.exponent['mean']:.2f} "
            "(Newtonian: 0.5, linear: 1)."
        )
    return Headline(f"{in_phase(group.phase)}, {verdict(group)}.", text)


def _mass_findings(result: TaskResult) -> list[Headline]:
    findings = []
    for phase in dict.fromkeys(group.phase for group in result.masses):
        groups = [group for group in result.masses if group.phase == phase]
        errors = [abs(g.mean["mean"] / g.true_kg - 1) for g in groups if g.true_kg]
        beliefs = [
            f"{group.mean['mean']:.2f} kg for {group.looks or 'the puck'}"
            + _aside(
                f"truly {group.true_kg:g}" if group.true_kg else "",
                group.condition * (group.condition != group.looks),
            )
            for group in groups
        ]
        headline = f"the {result.task.actions} imply these masses:"
        if len(errors) == len(groups):
            headline = f"mean mass beliefs were off the truth by up to {max(errors):.0%}:"
        findings.append(Headline(f"{in_phase(phase)}, {headline}", "; ".join(beliefs) + "."))
    return findings


def _noise_finding(result: TaskResult) -> list[Headline]:
    totals = [
        posterior.summaries["sigma_total", ""]["mean"]
        for fit in result.fits
        if (posterior := fit.converged("power")) and ("sigma_total", "") in posterior.summaries
    ]
    if not totals:
        return []
    spread = f"ran from {min(totals):.2f} to {max(totals):.2f} over people and phases"
    text = (
        f"The SD of the log {result.task.action} "
        f"{spread if len(totals) > 1 else f'was {totals[0]:.2f}'}. The data fix only this total: "
        "its split into perceptual and motor noise comes from the prior."
    )
    actions = result.task.actions.capitalize()
    return [Headline(f"{actions} scattered by about {median(totals):.0%} around their aim.", text)]


def _odd_finding(result: TaskResult) -> list[Headline]:
    headline = f"Some {result.task.actions} did not clearly rise with distance."
    odd = [fit.block.label for fit in result.fits if is_flat([fit])]
    text = (
        f"This holds for participant {'; '.join(odd)}. There may be too few trials, or the task "
        "may have been misunderstood. Their Bayes factors say only which rule fits less badly."
    )
    return [Headline(headline, text)] if odd else []


def _rule_table(result: TaskResult) -> ReportTable:
    header = [
        "Phase",
        "People",
        "Favour Newtonian",
        "Favour linear",
        "Summed log BF",
        "Pooled odds",
    ]
    rows = [
        [
            *(group.phase, str(len(group.people))),
            str(sum(log_bf > 0 for log_bf in group.log_bfs)),
            str(sum(log_bf < 0 for log_bf in group.log_bfs)),
            f"{sum(group.log_bfs):.1f}",
            odds_text(group.pooled_odds),
            with_interval(group.newtonian_share),
            with_interval(group.exponent),
        ]
        for group in (*result.phases, *result.spans)
    ]
    note = (
        "Summed log BF assumes that everyone follows the same rule. Pooled odds turn the mean of "
        "the participants' posterior probabilities into odds. The share is that of Newtonian "
        "people in the population. A row for several phases supposes that each person keeps to one "
        "rule in them. Brackets hold 95% intervals."
    )
    return ReportTable(
        "Newtonian over linear", [*header, "Newtonian share", "Mean exponent"], rows, note
    )


def _mass_table(result: TaskResult) -> ReportTable:
    header = ["Phase", "Condition", "Puck", "People", "True mass (kg)", "Mean belief (kg)"]
    rows = [
        [
            *(group.phase, group.condition, group.looks, str(len(group.people))),
            f"{group.true_kg:g}" if group.true_kg else "not compared",
            with_interval(group.mean),
            f"{stdev(p['mean'] for p in group.people):.2f}" if len(group.people) > 1 else "",
        ]
        for group in result.masses
    ]
    note = (
        "The interval is for the mean of these participants. How far other people might differ "
        "shows in the last column. A mass belief presumes the Newtonian rule."
    )
    return ReportTable("Mass beliefs", [*header, "SD over people (kg)"], rows, note)


def _method(result: PuckResult) -> list[str]:
    settings = result.settings.puck
    noise = "fitted in each phase"
    if settings.noise_from:
        noise = f"fixed at each person's value in the {settings.noise_from} phase"
    return [
        "The model is that of Neupärtl (2022, section 4.3.2). A person sees the distance x with "
        "log-normal noise and intends an impulse of m √(2 μ g x) (Newtonian, with their belief m "
        "about the mass), of k x (linear), or of k times a free power of x. The action is "
        f"log-normal, with the intention as its {_LOSS_CENTRES[settings.loss]}. Noise is {noise}.",
        *(_ACTIONS[own.task] for own in result.tasks),
        "Each participant's phase is fitted on its own with PyMC and nutpie. Bayes factors are "
        "computed by numerical integration, with the same prior on the action at the middle "
        "distance under both rules. 'Clearly' means a Bayes factor of 3 or more, from "
        "actions that clearly rise with distance. The table counts every Bayes factor by its sign.",
        "The check for outliers repeats the comparison with Student-t noise of "
        f"{settings.student_nu:g} degrees of freedom on the log action. The product-space method "
        "(Lodewyckx et al. 2011) repeats it by sampling. The learning curve is fitted with two "
        "levels and one change point.",
    ]


def _aside(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""
