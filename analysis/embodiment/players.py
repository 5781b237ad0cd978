"""Each person's fit, put on one scale for both tasks (Neupärtl 2022, section 7.2.4).

A press counts as the impulse 0.9 N × press, and as the speed that this gives 0.3 kg. Nobody at the
keyboard could know the force or the friction, so their mass belief has no scale of its own. We
choose their friction so that both groups' mean masses match. Only the spreads can then be compared.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.puck import BlockFit
from belieflab.analysis.puck.rules import EXPONENTS
from belieflab.analysis.puck.tasks import HAPTIC
from belieflab.analysis.sampling import generator
from belieflab.configs.analysis import Sampling
from belieflab.physics.friction import GRAVITY_M_S2

KEY_FORCE_N, KEY_MASS_KG = 0.9, 0.3
_PREDICTIONS = 20


@dataclass(frozen=True)
class PlayerFit:
    fit: BlockFit
    impulse_n_s: Array
    speed_m_s: Array
    scale: dict[str, Array]
    """For each rule, draws of m in: impulse = m √(2 μ g) distance^γ. For ``newtonian`` it is kg."""
    root_2_mu_g: float
    predicted_n_s: dict[str, Array]
    errors_m: dict[str, Array]
    """For each rule: how far each shot would have missed, if the person's beliefs were true."""

    @property
    def true_kg(self) -> float:
        return float(self.fit.block.true_mass_kg[0]) if self.fit.block.task == HAPTIC else np.nan

    @property
    def mass_kg(self) -> float:
        return float(self.scale["newtonian"].mean())

    def log_bf(self, rival: str) -> float:
        assert self.fit.evidence
        return self.fit.evidence.log_bf(rival)

    def noise(self, rule: str, parameter: str) -> float:
        return self.fit.posteriors[rule].summaries[parameter, ""]["mean"]

    def intended_speed(self, rule: str, distance_m: Array) -> Array:
        impulse_n_s = self.scale[rule].mean() * self.root_2_mu_g * distance_m ** EXPONENTS[rule]
        return impulse_n_s * self.speed_m_s[0] / self.impulse_n_s[0]


def matching_friction(keyboard: Sequence[BlockFit], haptic: Sequence[PlayerFit]) -> float:
    """Return the keyboard's friction under which both groups believe in the same mean mass."""
    coefficient = np.mean([_coefficient(fit, "newtonian").mean() for fit in keyboard])
    return float((coefficient / np.mean([p.mass_kg for p in haptic])) ** 2 / (2 * GRAVITY_M_S2))


def player_of(fit: BlockFit, sampling: Sampling, friction: float | None = None) -> PlayerFit:
    """Scale a fit of one puck. The keyboard needs a ``friction``; the haptic task has its own."""
    block, per_action = fit.block, _impulse_per_action(fit)
    if friction is None:
        root = float(block.action_per_kg.mean() / np.sqrt(block.middle_m))
    else:
        root = float(np.sqrt(2 * friction * GRAVITY_M_S2))
    impulse_n_s = per_action * block.action
    coefficients = {rule: _coefficient(fit, rule) for rule in EXPONENTS}
    random = generator(sampling, block.label, block.condition, "embodiment")
    return PlayerFit(
        fit=fit,
        impulse_n_s=impulse_n_s,
        speed_m_s=impulse_n_s / (block.true_mass_kg[0] if block.task == HAPTIC else KEY_MASS_KG),
        scale={rule: draws / root for rule, draws in coefficients.items()},
        root_2_mu_g=root,
        predicted_n_s={r: per_action * fit.predict(r, _PREDICTIONS, random) for r in EXPONENTS},
        errors_m={
            rule: (impulse_n_s / draws.mean()) ** (1 / EXPONENTS[rule]) - block.distance_m
            for rule, draws in coefficients.items()
        },
    )


def _impulse_per_action(fit: BlockFit) -> float:
    return 1.0 if fit.block.task == HAPTIC else KEY_FORCE_N


def _coefficient(fit: BlockFit, rule: str) -> Array:
    """Return draws of c in: intended impulse = c distance^γ."""
    block, draws = fit.block, fit.posteriors[rule].draws
    if rule == "newtonian":
        per_kg = block.action_per_kg.mean() / np.sqrt(block.middle_m)
        return _impulse_per_action(fit) * per_kg * draws["mass_kg", block.pucks[0]]
    return _impulse_per_action(fit) * draws["factor", block.pucks[0]]
