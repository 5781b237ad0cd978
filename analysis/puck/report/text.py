"""The puck analysis in words and tables."""

from dataclasses import replace
from statistics import median, stdev

from belieflab.analysis.puck import PuckResult, TaskResult
from belieflab.analysis.puck.report.behaviour import (
    behaviour_drawings,
    behaviour_findings,
    behaviour_tables,
)
from belieflab.analysis.puck.report.checks import check_drawings, check_findings, check_tables
from belieflab.analysis.puck.report.figures import (
    belief_drawings,
    noise_drawings,
    participant_drawings,
)
from belieflab.analysis.puck.report.voids import void_drawings, void_findings
from belieflab.analysis.puck.report.words import in_phase, is_flat, odds_text
from belieflab.analysis.puck.rules import RIVALS
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD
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
    title = "Puck sliding: do people follow Newton?"
    findings, tables, drawings = [], [], []
    for own in result.tasks:
        experiment = result.statistics["experiment"] == own.task.experiment
        found = Statistics(result.statistics.loc[experiment])
        prefix = f"{own.task.name.capitalize()} task. " if len(result.tasks) > 1 else ""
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
        *_exponent_finding(result),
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
        noise_drawings,
        void_drawings,
        behaviour_drawings,
        check_drawings,
        participant_drawings,
    )
    return [one for part in (parts if result.fits else [void_drawings]) for one in part(result)]


def _tables(result: TaskResult, found: Statistics) -> list[ReportTable]:
    beliefs = [_rule_table(result), _mass_table(result)]
    return [*beliefs, *behaviour_tables(result, found), *check_tables(result, found)]


def _exponent_finding(result: TaskResult) -> list[Headline]:
    exponents = [
        f"{group.exponent['mean']:.2f}" + (f" in {group.phase}" if group.phase else "")
        for group in result.phases
        if group.exponent
    ]
    headline = f"{result.task.actions.capitalize()} grew with distance to this power, on average:"
    text = f"{'; '.join(exponents)}. A square root has 0.5, and a line through the origin 1."
    return [Headline(headline, text)] if exponents else []


def _mass_findings(result: TaskResult) -> list[Headline]:
    findings = []
    for phase in dict.fromkeys(group.phase for group in result.masses):
        groups = [group for group in result.masses if group.phase == phase]
        errors = [abs(g.mean["mean"] / g.true_kg - 1) for g in groups if g.true_kg]
        beliefs = [
            f"{group.mean['mean']:.2f} kg for {group.looks or 'the puck'}"
            + _aside(
                f"truly {group.true_kg:g}" if group.true_kg else "",
                group.condition if group.condition != group.looks else "",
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
    odd = [fit.block.label for fit in result.fits if is_flat(fit)]
    text = (
        f"This holds for participant {'; '.join(odd)}. There may be too few trials, or the task "
        "may have been misunderstood."
    )
    return [Headline(headline, text)] if odd else []


def _rule_table(result: TaskResult) -> ReportTable:
    header = ["Phase", "People", *(f"Log BF over {rival}" for rival in RIVALS), "Newtonian share"]
    header += ["Mean exponent", "Pooled odds against linear"]
    rows = [
        [
            *(group.phase, str(len(group.people))),
            *(f"{sum(group.log_bfs_over(rival)):z.1f}" for rival in RIVALS),
            with_interval(group.newtonian_share),
            with_interval(group.exponent),
            odds_text(group.pooled_odds),
        ]
        for group in (*result.phases, *result.spans)
    ]
    note = (
        "Log Bayes factors are summed, which supposes that everyone follows one rule. The share is "
        "that of Newtonian people in the population, among the four rules. The mean exponent is "
        "the population's, over all conditions. Pooled odds are the thesis's measure: the mean of "
        "people's posterior probabilities, as odds. A row for several phases supposes that each "
        "person keeps to one rule in them. Brackets hold 95% intervals."
    )
    return ReportTable("The Newtonian rule against its rivals", header, rows, note)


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
        "Brackets hold 95% intervals for the population. A mass belief presumes the Newtonian rule."
    )
    return ReportTable("Mass beliefs", [*header, "SD over people (kg)"], rows, note)


def _method(result: PuckResult) -> list[str]:
    settings = result.settings.puck
    noise = "fitted in each phase"
    if settings.noise_from:
        noise = f"fixed at each person's value in the {settings.noise_from} phase"
    drift = "Part of it drifts, as an AR(1) series." if settings.drift else "Shots are independent."
    return [
        "The model is that of Neupärtl (2022, section 4.3.2). A person sees the distance x with "
        "log-normal noise and intends an impulse of m √(2 μ g x) (Newtonian, with their belief m "
        "about the mass), of k x (linear), of k (x + c) (affine), or of k times a free power of x. "
        f"The action is log-normal, with the intention as its {_LOSS_CENTRES[settings.loss]}. "
        f"Noise is {noise}. {drift}",
        *(_ACTIONS[own.task] for own in result.tasks),
        "Each participant's phase is fitted on its own. Posteriors and Bayes factors come from "
        "numerical integration, with the same prior on the action at the middle distance under all "
        "four rules.",
        "The claim is supported if Newtonian people are the population's majority with a "
        "probability of 95%, from a uniform prior on the four rules' shares, and if people's "
        "winsorised residuals share no linear, quadratic or cubic trend with log distance (t-tests "
        "at 5%, with Bonferroni's correction). It is contradicted if that probability is under "
        "5% and a rival leads by a summed log Bayes factor of 3.",
        "The check for outliers sets the Newtonian against the linear rule with Student-t noise of "
        f"{settings.student_nu:g} degrees of freedom on the log action. The learning curve is "
        "fitted with two levels and one change point.",
    ]


def _aside(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""
