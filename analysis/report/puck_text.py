"""The puck analysis in words and tables."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median, stdev

from belieflab.analysis.puck import PuckResult, TaskResult
from belieflab.analysis.puck.fits import Fit
from belieflab.analysis.puck.groups import PhaseGroup
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD, Task
from belieflab.analysis.report.puck_figures import CLEAR_LOG_BF, add_task_plots
from belieflab.analysis.report.section import Finding, Section, Table, with_interval
from belieflab.analysis.report.style import Gallery

_LOSS_CENTRES = {"quadratic": "mean", "absolute": "median", "zero-one": "mode"}
_ACTIONS = {
    KEYBOARD: "With the keyboard the action is the press: the impulse over the force F.",
    HAPTIC: "In the haptic task the action is the impulse: the puck's true mass times its release "
    "speed. Practice trials are left out.",
}


def puck_section(result: PuckResult, simulated: bool) -> Section:
    title = "Puck sliding: Newtonian or linear?"
    if not result.fits:
        nothing = Finding("Nothing could be fitted.", "What was left out says why.")
        return Section(title, [nothing], method=_method(result))
    findings, tables, gallery = [], [], Gallery(simulated)
    for own in result.tasks:
        found = [_rule_finding(group, own.task) for group in own.phases]
        found += _mass_findings(own) + _noise_finding(own) + _odd_finding(own) + _void_finding(own)
        prefix = f"{own.task.name.capitalize()} task. " * (len(result.tasks) > 1)
        findings += [replace(one, headline=prefix + one.headline) for one in found]
        tables += [
            replace(table, title=prefix + table.title)
            for table in (_rule_table(own), _mass_table(own))
            if table.rows
        ]
        if own.fits:
            add_task_plots(gallery, own)
    return Section(title, findings, gallery.plots, tables, _method(result))


def _void_finding(result: TaskResult) -> list[Finding]:
    if not (voids := result.voids) or not (void := voids.bins["void"].sum()):
        return []
    text = f"Reasons: {'; '.join(f'{why} ({count})' for why, count in voids.reasons.items())}."
    headline = f"{void} of {voids.bins['attempts'].sum()} attempts were void"
    if not voids.depend_on_distance:
        return [Finding(f"{headline}, with no clear link to the distance.", text)]
    text += (
        f" Being void correlates with distance by {voids.correlation:.2f}. If weak or strong "
        "pushes were the ones voided, the rest understate the exponent and the noise, which "
        "favours the Newtonian rule."
    )
    end = "short" if voids.correlation < 0 else "long"
    return [Finding(f"{headline}, more of them at {end} distances.", text)]


def _rule_finding(group: PhaseGroup, task: Task) -> Finding:
    newtonian, linear, unclear = _tally(group)
    people = len(group.people)
    who = "all" if people in (newtonian, linear) else "most"
    who = "the participant" if people == 1 else f"{who} participants"
    if 2 * sum(map(_flat, group.people)) > people:
        verdict = f"{task.actions} did not clearly rise with distance, so neither rule is supported"
    elif 2 * newtonian > people:
        verdict = f"Newtonian physics describes {who} better than a linear rule"
    elif 2 * linear > people:
        verdict = f"a linear rule describes {who} better than Newtonian physics"
    else:
        verdict = "the evidence between Newtonian physics and a linear rule is mixed"
    text = f"Clearly Newtonian: {newtonian}; clearly linear: {linear}; unclear: {unclear}."
    if group.exponent:
        text += (
            f" {task.actions.capitalize()} grew with distance to the power "
            f"{group.exponent['mean']:.2f} "
            "(Newtonian: 0.5, linear: 1)."
        )
    return Finding(f"{_in_phase(group.phase)}, {verdict}.", text)


def _mass_findings(result: TaskResult) -> list[Finding]:
    findings = []
    for phase in dict.fromkeys(group.phase for group in result.masses):
        groups = [group for group in result.masses if group.phase == phase]
        errors = [abs(g.mean["mean"] / g.true_kg - 1) for g in groups if g.true_kg]
        beliefs = [
            f"{group.mean['mean']:.2f} kg for {group.looks or 'the puck'}"
            + _aside(f"truly {group.true_kg:g}" if group.true_kg else "", group.condition)
            for group in groups
        ]
        headline = f"the {result.task.actions} imply these masses:"
        if len(errors) == len(groups):
            headline = f"mean mass beliefs were off the truth by up to {max(errors):.0%}:"
        findings.append(Finding(f"{_in_phase(phase)}, {headline}", "; ".join(beliefs) + "."))
    return findings


def _noise_finding(result: TaskResult) -> list[Finding]:
    totals = [
        posterior.summaries["sigma_total", ""]["mean"]
        for fit in result.fits
        if (posterior := fit.converged("power")) and ("sigma_total", "") in posterior.summaries
    ]
    if not totals:
        return []
    text = (
        f"Over people and phases the SD of the log {result.task.action} ran from "
        f"{min(totals):.2f} to "
        f"{max(totals):.2f}. The data fix only this total: its split into perceptual and motor "
        "noise comes from the prior."
    )
    actions = result.task.actions.capitalize()
    return [Finding(f"{actions} scattered by about {median(totals):.0%} around their aim.", text)]


def _odd_finding(result: TaskResult) -> list[Finding]:
    headline = f"Some {result.task.actions} did not clearly rise with distance."
    odd = [fit.block.label for fit in result.fits if _flat([fit])]
    text = (
        f"This holds for participant {'; '.join(odd)}. There may be too few trials, or the task "
        "may have been misunderstood. Their Bayes factors say only which rule fits less badly."
    )
    return [Finding(headline, text)] if odd else []


def _rule_table(result: TaskResult) -> Table:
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
            _odds(group.pooled_odds),
            with_interval(group.exponent),
        ]
        for group in result.phases
    ]
    note = (
        "Summed log BF assumes that everyone follows the same rule. Pooled odds turn the mean of "
        "the participants' posterior probabilities into odds. Brackets hold 95% intervals."
    )
    return Table("Newtonian over linear", [*header, "Mean exponent"], rows, note)


def _mass_table(result: TaskResult) -> Table:
    header = ["Phase", "Condition", "Puck", "People", "True mass (kg)", "Mean belief (kg)"]
    rows = [
        [
            *(group.phase, group.condition, group.looks, str(len(group.people))),
            f"{group.true_kg:g}" if group.true_kg else "none",
            with_interval(group.mean),
            f"{stdev(p['mean'] for p in group.people):.2f}" if len(group.people) > 1 else "",
        ]
        for group in result.masses
    ]
    note = (
        "The interval is for the mean of these participants. How far other people might differ "
        "shows in the last column. A mass belief presumes the Newtonian rule."
    )
    return Table("Mass beliefs", [*header, "SD over people (kg)"], rows, note)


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
    ]


def _tally(group: PhaseGroup) -> tuple[int, int, int]:
    """Count clear cases. Flat presses are nearer to 0.5 than to 1, but no sign of physics."""
    log_bfs = [bf for bf, fits in zip(group.log_bfs, group.people, strict=True) if not _flat(fits)]
    newtonian = sum(log_bf >= CLEAR_LOG_BF for log_bf in log_bfs)
    linear = sum(log_bf <= -CLEAR_LOG_BF for log_bf in log_bfs)
    return newtonian, linear, len(group.people) - newtonian - linear


def _flat(fits: Sequence[Fit]) -> bool:
    """Tell whether an exponent's interval reaches down to 0."""
    powers = (fit.converged("power") for fit in fits)
    return any(power.summaries["exponent", ""]["lower"] <= 0 for power in powers if power)


def _in_phase(phase: str) -> str:
    return f"In the {phase} phase" if phase else "Over all trials"


def _aside(*parts: str) -> str:
    return f" ({', '.join(filter(None, parts))})" if any(parts) else ""


def _odds(odds: float) -> str:
    larger = max(odds, 1 / max(odds, 1e-300))
    size = "over 1000" if larger >= 1000 else f"{larger:.3g}"
    return f"{size} for {'Newtonian' if odds >= 1 else 'linear'}"
