"""The people who shot one puck, or met one phase, and the population that they stand for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import isnan

import numpy as np
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.population.means import estimate_of
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.claims import RuleEvidence, combined, newtonian_share, pooled_odds
from belieflab.analysis.puck.fits import STUDENT, BlockFit
from belieflab.analysis.puck.rules import LOSS_SHIFT
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.puck.tasks import TASKS, ShootingTask
from belieflab.analysis.results import WITHHELD, Row

ALL_PHASES = "all phases"


@dataclass(frozen=True)
class MassGroup:
    """The people who shot a puck of one true mass, in one phase of one condition."""

    condition: str
    phase: str
    looks: str
    """The puck's name, or its names if counterbalancing gave this mass several."""
    item: str
    true_kg: float | None
    """None if there is none that the beliefs can be compared with."""
    participants: list[str]
    people: list[Row]
    mean: dict[str, float]
    """Of the population."""
    variants: dict[str, Array]
    """Each person's mean belief under each loss, and under Student-t noise."""


@dataclass(frozen=True)
class PhaseGroup:
    """The people whose rules were compared in one phase, or in a span of phases."""

    phase: str
    people: list[list[BlockFit]]
    """Each person's fits: several if they took part in several conditions or phases."""
    exponent: dict[str, float] | None
    """The population's mean, over all conditions."""

    @property
    def fits(self) -> list[BlockFit]:
        return [fit for fits in self.people for fit in fits]

    @property
    def evidence(self) -> list[RuleEvidence]:
        return [combined([fit.evidence for fit in fits if fit.evidence]) for fits in self.people]

    @property
    def log_bfs(self) -> list[float]:
        """Newtonian over linear."""
        return self.log_bfs_over("linear")

    @property
    def pooled_odds(self) -> float:
        return pooled_odds(self.log_bfs)

    @property
    def newtonian_share(self) -> dict[str, float]:
        return newtonian_share(self.evidence)

    def log_bfs_over(self, rival: str) -> list[float]:
        return [
            sum(fit.evidence.log_bf(rival) for fit in fits if fit.evidence) for fits in self.people
        ]

    def log_bfs_under(self, variant: str) -> list[float]:
        return [sum(fit.log_bf_under(variant) for fit in fits) for fits in self.people]


def mass_parameter(settings: PuckSettings, task: ShootingTask) -> PopulationParameter:
    prior = task.mass_prior(settings.priors)
    gamma = stats.gamma(prior.shape, scale=1 / prior.rate)
    return PopulationParameter("mass_kg", "newtonian", "log", gamma, task.experiment)


def exponent_parameter(settings: PuckSettings) -> PopulationParameter:
    prior = settings.priors.exponent
    return PopulationParameter("exponent", "power", "identity", stats.norm(prior.mean, prior.sd))


def puck_parameters(settings: PuckSettings) -> list[PopulationParameter]:
    """The noise is that under the power rule. A fixed rule makes any other look noisy."""
    return [
        *(mass_parameter(settings, task) for task in TASKS.values()),
        exponent_parameter(settings),
        PopulationParameter("sigma_total", "power", "log"),
    ]


def group_masses(
    fits: Sequence[BlockFit], phases: Sequence[str], settings: PuckSettings
) -> list[MassGroup]:
    """Average mass beliefs by true mass, since counterbalancing gives one mass several looks."""
    by_puck = defaultdict(list)
    for fit in fits:
        if fit.converged("newtonian"):
            block = fit.block
            for puck, mass in zip(block.pucks, block.true_mass_kg, strict=True):
                true_kg = None if isnan(mass) else float(mass)
                by_puck[block.condition, block.phase, puck, true_kg].append((puck, fit))
    masses_of = Counter(key[:3] for key in by_puck)
    members: dict[tuple[str, str, str | None, float | None], list[tuple[str, BlockFit]]]
    members = defaultdict(list)
    for (condition, phase, puck, true_kg), own in by_puck.items():
        rotated = masses_of[condition, phase, puck] > 1
        members[condition, phase, None if rotated else puck, true_kg] += own
    in_order = sorted(members, key=lambda key: (phases.index(key[1]), key[0], key[3] or 0))
    return [_mass_group(*key, members[key], settings) for key in in_order]


def group_phases(
    fits: Sequence[BlockFit], phases: Sequence[str], settings: PuckSettings
) -> list[PhaseGroup]:
    groups = []
    for phase in phases:
        people = _compared(fit for fit in fits if fit.block.phase == phase)
        exponents = [
            fit.block.about | power.summaries["exponent", ""]
            for own in people
            for fit in own
            if (power := fit.converged("power"))
        ]
        if people:
            exponent = estimate_of(exponents, exponent_parameter(settings))
            groups.append(PhaseGroup(phase, people, exponent))
    return groups


def group_spans(groups: Sequence[PhaseGroup], order_known: bool) -> list[PhaseGroup]:
    """Take the phases from the first feedback on together, and all phases, as the thesis does.

    A span supposes that each person keeps to one rule throughout.
    """
    start = next((i for i, group in enumerate(groups) if group.fits[0].block.feedback), 0)
    spans = {f"from {groups[start].phase} on": groups[start:]} if start and order_known else {}
    return [
        PhaseGroup(name, _compared(fit for group in span for fit in group.fits), None)
        for name, span in (spans | {ALL_PHASES: groups}).items()
        if len(span) > 1
    ]


def phase_order(blocks: Iterable[Block]) -> list[str]:
    """Order the phases as the person with the most of them met them."""
    by_person = defaultdict(list)
    for block in blocks:
        by_person[block.participant].append(block.phase)
    fullest_first = sorted(by_person.values(), key=len, reverse=True)
    return list(dict.fromkeys(phase for phases in fullest_first for phase in phases))


def _compared(fits: Iterable[BlockFit]) -> list[list[BlockFit]]:
    people = defaultdict(list)
    for fit in fits:
        if fit.evidence and all(map(fit.converged, fit.posteriors)):
            people[fit.block.participant].append(fit)
    return list(people.values())


def _mass_group(
    condition: str,
    phase: str,
    name: str | None,
    true_kg: float | None,
    own: list[tuple[str, BlockFit]],
    settings: PuckSettings,
) -> MassGroup:
    looks = " or ".join(sorted({puck for puck, _ in own}))
    item = name if name is not None else f"{looks} ({true_kg or float('nan'):g} kg)"
    people = [
        fit.block.about | fit.posteriors["newtonian"].summaries["mass_kg", puck]
        for puck, fit in own
    ]
    mean = estimate_of(people, mass_parameter(settings, own[0][1].block.task)) or WITHHELD
    variants = {
        variant: np.array(
            [
                fit.integrals["newtonian", variant].mean_kg[fit.block.pucks.index(p)]
                for p, fit in own
            ]
        )
        for variant in (*LOSS_SHIFT, STUDENT)
    }
    participants = [fit.block.participant for _, fit in own]
    if any(fit.block.assumed_physics for _, fit in own):
        true_kg = None
    return MassGroup(condition, phase, looks, item, true_kg, participants, people, mean, variants)
