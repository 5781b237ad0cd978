"""Which rule describes a group, in words."""

from collections.abc import Sequence
from math import isnan, log

from belieflab.analysis.puck.fits import BlockFit
from belieflab.analysis.puck.groups import PhaseGroup

CLEAR_LOG_BF = log(3)


def verdict(group: PhaseGroup, variant: str | None = None) -> str:
    """Judge by the fitted loss, or by another variant of the model."""
    people = len(group.people)
    who = "all participants" if people in tally(group, variant)[:2] else "most participants"
    return conclusion(group, variant).format(
        who="the participant" if people == 1 else who, actions=group.fits[0].block.task.actions
    )


def conclusion(group: PhaseGroup, variant: str | None = None) -> str:
    """Return the verdict with its details left blank."""
    newtonian, linear, _ = tally(group, variant)
    people = len(group.people)
    if 2 * sum(map(is_flat, group.people)) > people:
        return "{actions} did not clearly rise with distance, so neither rule is supported"
    if 2 * newtonian > people:
        return "Newtonian physics describes {who} better than a linear rule"
    if 2 * linear > people:
        return "a linear rule describes {who} better than Newtonian physics"
    return "the evidence between Newtonian physics and a linear rule is mixed"


def tally(group: PhaseGroup, variant: str | None = None) -> tuple[int, int, int]:
    """Count clear cases. Flat actions are nearer to 0.5 than to 1, but no sign of physics."""
    everyone = group.log_bfs_under(variant) if variant else group.log_bfs
    log_bfs = [bf for bf, fits in zip(everyone, group.people, strict=True) if not is_flat(fits)]
    newtonian = sum(log_bf >= CLEAR_LOG_BF for log_bf in log_bfs)
    linear = sum(log_bf <= -CLEAR_LOG_BF for log_bf in log_bfs)
    return newtonian, linear, len(group.people) - newtonian - linear


def is_flat(fits: Sequence[BlockFit]) -> bool:
    """Tell whether an exponent's interval reaches down to 0."""
    powers = (fit.converged("power") for fit in fits)
    return any(power.summaries["exponent", ""]["lower"] <= 0 for power in powers if power)


def in_phase(phase: str) -> str:
    return f"In the {phase} phase" if phase else "Over all trials"


def odds_text(odds: float) -> str:
    if isnan(odds):
        return ""
    larger = max(odds, 1 / max(odds, 1e-300))
    size = "over 1000" if larger >= 1000 else f"{larger:.3g}"
    return f"{size} for {'Newtonian' if odds >= 1 else 'linear'}"
