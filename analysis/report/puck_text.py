"""The puck analysis in words and tables."""

from collections.abc import Sequence
from statistics import median, stdev

from belieflab.analysis.puck import PuckResult
from belieflab.analysis.puck.fits import Fit
from belieflab.analysis.puck.groups import PhaseGroup
from belieflab.analysis.report.puck_figures import CLEAR_LOG_BF, puck_plots
from belieflab.analysis.report.section import Finding, Section, Table, with_interval

_LOSS_CENTRES = {"quadratic": "mean", "absolute": "median", "zero-one": "mode"}


def puck_section(result: PuckResult, simulated: bool) -> Section:
    title = "Puck sliding: Newtonian or linear?"
    if not result.fits:
        nothing = Finding("Nothing could be fitted.", "What was left out says why.")
        return Section(title, [nothing], method=_method(result))
    findings = [_rule_finding(group) for group in result.phases]
    findings += _mass_findings(result) + _noise_finding(result) + _odd_finding(result)
    tables = [table for table in (_rule_table(result), _mass_table(result)) if table.rows]
    return Section(title, findings, puck_plots(result, simulated), tables, _method(result))


def _rule_finding(group: PhaseGroup) -> Finding:
    newtonian, linear, unclear = _tally(group)
    people = len(group.people)
    who = "all" if people in (newtonian, linear) else "most"
    who = "the participant" if people == 1 else f"{who} participants"
    if 2 * sum(map(_flat, group.people)) > people:
        verdict = "presses did not clearly rise with distance, so neither rule is supported"
    elif 2 * newtonian > people:
        verdict = f"Newtonian physics describes {who} better than a linear rule"
    elif 2 * linear > people:
        verdict = f"a linear rule describes {who} better than Newtonian physics"
    else:
        verdict = "the evidence between Newtonian physics and a linear rule is mixed"
    text = f"Clearly Newtonian: {newtonian}; clearly linear: {linear}; unclear: {unclear}."
    if group.exponent:
        text += (
            f" Presses grew with distance to the power {group.exponent['mean']:.2f} "
            "(Newtonian: 0.5, linear: 1)."
        )
    return Finding(f"{_in_phase(group.phase)}, {verdict}.", text)


def _mass_findings(result: PuckResult) -> list[Finding]:
    findings = []
    for phase in dict.fromkeys(group.phase for group in result.masses):
        groups = [group for group in result.masses if group.phase == phase]
        errors = [abs(g.mean["mean"] / g.true_kg - 1) for g in groups if g.true_kg]
        beliefs = [
            f"{group.mean['mean']:.2f} kg for {group.item or 'the puck'}"
            + _aside(f"truly {group.true_kg:g}" if group.true_kg else "", group.condition)
            for group in groups
        ]
        headline = "the presses imply these masses:"
        if len(errors) == len(groups):
            headline = f"mean mass beliefs were off the truth by up to {max(errors):.0%}:"
        findings.append(Finding(f"{_in_phase(phase)}, {headline}", "; ".join(beliefs) + "."))
    return findings


def _noise_finding(result: PuckResult) -> list[Finding]:
    totals = [
        posterior.summaries["sigma_total", ""]["mean"]
        for fit in result.fits
        if (posterior := fit.converged("power")) and ("sigma_total", "") in posterior.summaries
    ]
    if not totals:
        return []
    text = (
        f"Over people and phases the SD of the log press ran from {min(totals):.2f} to "
        f"{max(totals):.2f}. The data fix only this total: its split into perceptual and motor "
        "noise comes from the prior."
    )
    return [Finding(f"Presses scattered by about {median(totals):.0%} around their aim.", text)]


def _odd_finding(result: PuckResult) -> list[Finding]:
    odd = [fit.block.label for fit in result.fits if _flat([fit])]
    text = (
        f"This holds for participant {'; '.join(odd)}. There may be too few trials, or the task "
        "may have been misunderstood. Their Bayes factors say only which rule fits less badly."
    )
    return [Finding("Some presses did not clearly rise with distance.", text)] if odd else []


def _rule_table(result: PuckResult) -> Table:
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


def _mass_table(result: PuckResult) -> Table:
    header = ["Phase", "Condition", "Puck", "People", "True mass (kg)", "Mean belief (kg)"]
    rows = [
        [
            *(group.phase, group.condition, group.item, str(len(group.people))),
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
        "log-normal noise and intends a press of m √(2 μ g x) / F (Newtonian, with their belief m "
        "about the mass), of k x (linear), or of k times a free power of x. The press is "
        f"log-normal, with the intention as its {_LOSS_CENTRES[settings.loss]}. Noise is {noise}.",
        "Each participant's phase is fitted on its own with PyMC and nutpie. Bayes factors are "
        "computed by numerical integration, with the same prior on the press at the middle "
        "distance under both rules. 'Clearly' means a Bayes factor of 3 or more, from "
        "presses that clearly rise with distance. The table counts every Bayes factor by its sign.",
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
