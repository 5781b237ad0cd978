"""Means over people. Their intervals describe these people, not the population they came from."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np

from belieflab.analysis.puck.evidence import pooled_odds
from belieflab.analysis.puck.fits import Fit
from belieflab.analysis.sampling import Posterior, summarise


@dataclass(frozen=True)
class MassGroup:
    """The people who shot a puck of one true mass, in one phase of one condition."""

    condition: str
    phase: str
    looks: str
    """The puck's name, or its names if counterbalancing gave this mass several."""
    item: str
    true_kg: float | None
    people: list[dict[str, float]]
    mean: dict[str, float]


@dataclass(frozen=True)
class PhaseGroup:
    """The people whose rules were compared in one phase."""

    phase: str
    people: list[list[Fit]]
    """Each person's fits: several if they took part in several conditions."""
    exponent: dict[str, float] | None

    @property
    def log_bfs(self) -> list[float]:
        return [sum(fit.log_bf or 0.0 for fit in fits) for fits in self.people]

    @property
    def pooled_odds(self) -> float:
        return pooled_odds(self.log_bfs)


def group_masses(fits: Sequence[Fit]) -> list[MassGroup]:
    """Average mass beliefs by true mass, since counterbalancing gives one mass several looks."""
    by_puck = defaultdict(list)
    for fit in fits:
        if posterior := fit.converged("newtonian"):
            block = fit.block
            for puck, mass in zip(block.pucks, block.true_mass_kg, strict=True):
                true_kg = None if isnan(mass) else float(mass)
                by_puck[block.condition, block.phase, puck, true_kg].append((puck, posterior))
    members: dict[tuple[str, str, str | None, float | None], list[tuple[str, Posterior]]]
    members = defaultdict(list)
    for (condition, phase, puck, true_kg), own in by_puck.items():
        rotated = sum(key[:3] == (condition, phase, puck) for key in by_puck) > 1
        members[condition, phase, None if rotated else puck, true_kg] += own
    groups = []
    for (condition, phase, name, true_kg), own in members.items():
        looks = " or ".join(sorted({puck for puck, _ in own}))
        item = name if name is not None else f"{looks} ({true_kg or float('nan'):g} kg)"
        people = [posterior.summaries["mass_kg", puck] for puck, posterior in own]
        draws = np.mean([posterior.draws["mass_kg", puck] for puck, posterior in own], axis=0)
        groups.append(MassGroup(condition, phase, looks, item, true_kg, people, summarise(draws)))
    phases = phase_order(fits)
    return sorted(groups, key=lambda g: (phases.index(g.phase), g.condition, g.true_kg or 0))


def group_phases(fits: Sequence[Fit]) -> list[PhaseGroup]:
    groups = []
    for phase in phase_order(fits):
        people = defaultdict(list)
        for fit in fits:
            if fit.block.phase == phase and fit.log_bf is not None:
                people[fit.block.participant].append(fit)
        exponents = (
            [
                posterior.draws["exponent", ""]
                for fit in own
                if (posterior := fit.converged("power"))
            ]
            for own in people.values()
        )
        draws = [np.mean(own, axis=0) for own in exponents if own]
        if people:
            exponent = summarise(np.mean(draws, axis=0)) if draws else None
            groups.append(PhaseGroup(phase, list(people.values()), exponent))
    return groups


def phase_order(fits: Sequence[Fit]) -> list[str]:
    """Order the phases as the person with the most of them met them."""
    by_person = defaultdict(list)
    for fit in fits:
        by_person[fit.block.participant].append(fit.block.phase)
    fullest_first = sorted(by_person.values(), key=len, reverse=True)
    return list(dict.fromkeys(phase for phases in fullest_first for phase in phases))
