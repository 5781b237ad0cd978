"""A simulated person who shoots pucks with a key (Neupärtl 2022, section 4.3.2).

Their action is a press, m √(2 μ g x0) / F at the middle distance under their belief m.

They learn. Each slide of a puck closes a share of the gap, in log units, between their first guess
and the belief that they settle on. Collisions give them a mass through the balance of momentum,
m_new |Δv_new| = m_known |Δv_known|, with each speed seen in log-normal noise.
"""

from collections.abc import Mapping, Sequence
from math import exp, log
from statistics import fmean
from typing import Annotated, Self

from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive
from belieflab.experiments.puck_keyboard.protocol import PuckKeyboardProtocol
from belieflab.experiments.puck_keyboard.records import Collision, PuckResponse, PuckStimulus
from belieflab.experiments.puck_shared.shooter import (
    Noise,
    Shooter,
    ShooterTraits,
    draw_shooter_parameters,
)
from belieflab.physics.sliding import speed_to_reach
from belieflab.records.random_stream import RandomStream

_GUESSED_MASS_KG, _GUESS_SIGMA = 1.0, 0.45
Beliefs = dict[str, dict[str, float]]


class LearnerTraits(ShooterTraits):
    """What else can be fixed in a task with feedback and collisions."""

    learning_rate: Annotated[Positive, Field(le=1)] = 0.5
    sigma_speed: Noise = 0.2
    naive_exponent: Annotated[NonNegative, Field(le=3)] | None = None
    """The exponent in the phases before any feedback, where it differs."""


class StimulusWithHistory(PuckStimulus):
    """A stimulus, with how often its puck has been seen to slide. That count is not logged."""

    _slides_seen: int = 0

    @classmethod
    def after(cls, slides_seen: int, stimulus: PuckStimulus) -> Self:
        met = cls(**dict(stimulus))
        met._slides_seen = slides_seen
        return met


class PuckObserver(Shooter):
    mass_kg: Beliefs
    """The belief in each phase about each puck. With feedback, the one that they settle on."""
    first_guess_kg: Beliefs
    """The belief as each phase's shots begin."""
    learning_rate: float
    sigma_speed: float
    phase_exponents: dict[str, float]

    def respond(
        self, phase: str, stimulus: StimulusWithHistory, random: RandomStream
    ) -> PuckResponse:
        settled_kg, first_kg = (
            own[phase][str(stimulus.puck)] for own in (self.mass_kg, self.first_guess_kg)
        )
        gap_left = (1 - self.learning_rate) ** stimulus._slides_seen
        belief_kg = settled_kg * (first_kg / settled_kg) ** gap_left
        speed_m_s = speed_to_reach(self.middle_distance_m, stimulus.friction, stimulus.gravity_m_s2)
        shooter = self.model_copy(update={"exponent": self.phase_exponents[phase]})
        press_s = shooter.act(belief_kg * speed_m_s / stimulus.force_n, stimulus.distance_m, random)
        return PuckResponse(press_s=press_s, rt_s=random.log_normal(0.8, 0.25))


def draw_observer(
    traits: LearnerTraits,
    protocol: PuckKeyboardProtocol,
    masses_kg: Mapping[str, float],
    collisions: Mapping[str, Sequence[Collision]],
    random: RandomStream,
) -> PuckObserver:
    """Draw one person, with noise like that of the thesis's participants."""
    drawn = draw_shooter_parameters(traits, protocol.distance_m, 0.2, random)
    naive, exponents = traits.naive_exponent, {}
    for phase in protocol.phases:
        naive = None if phase.feedback and phase.trials else naive
        exponents[phase.name] = drawn["exponent"] if naive is None else naive
    first_guess_kg, mass_kg = _draw_beliefs(traits, protocol, masses_kg, collisions, random)
    return PuckObserver(
        mass_kg=mass_kg,
        first_guess_kg=first_guess_kg,
        learning_rate=traits.learning_rate,
        sigma_speed=traits.sigma_speed,
        phase_exponents=exponents,
        **drawn,
    )


def _draw_beliefs(
    traits: LearnerTraits,
    protocol: PuckKeyboardProtocol,
    masses_kg: Mapping[str, float],
    collisions: Mapping[str, Sequence[Collision]],
    random: RandomStream,
) -> tuple[Beliefs, Beliefs]:
    """Return the beliefs at each phase's first shot, and those that it leads to.

    A puck that has not been seen to move is taken for an average known one.
    """
    naive_kg = random.stream("guess").log_normal(_GUESSED_MASS_KG, _GUESS_SIGMA)
    known_kg: dict[str, float] = {}
    slid: set[str] = set()
    first, settled = {}, {}
    for phase in protocol.phases:
        unknown_kg = fmean(known_kg.values()) if known_kg else naive_kg
        for puck in (puck for puck in phase.pucks if puck not in slid):
            seen = [
                _mass_from(
                    one, puck, known_kg, traits.sigma_speed, random.stream(phase.name, one.number)
                )
                for one in collisions[phase.name]
            ]
            if estimates := [log(mass_kg) for mass_kg in seen if mass_kg]:
                # The earlier belief lingers, with the weight of one collision.
                known_kg[puck] = exp(fmean([log(known_kg.get(puck, unknown_kg)), *estimates]))
        first[phase.name] = {p: traits.mass_kg or known_kg.get(p, unknown_kg) for p in phase.pucks}
        if phase.feedback and phase.trials:
            slid.update(phase.pucks)
            for puck in phase.pucks:
                stream = random.stream("belief", puck)
                known_kg[puck] = stream.log_normal(masses_kg[puck], traits.sigma_belief)
        settled[phase.name] = {
            p: traits.mass_kg or known_kg.get(p, unknown_kg) for p in phase.pucks
        }
    return first, settled


def _mass_from(
    collision: Collision,
    puck: str,
    known_kg: Mapping[str, float],
    sigma: float,
    random: RandomStream,
) -> float | None:
    """Return the mass that a collision suggests for a puck, if it met a known one."""
    velocities = {
        collision.left_puck: (collision.left_before_m_s, collision.left_after_m_s),
        collision.right_puck: (collision.right_before_m_s, collision.right_after_m_s),
    }
    changes = {
        name: abs(random.log_normal(after, sigma) - random.log_normal(before, sigma))
        for name, (before, after) in velocities.items()
    }
    partner = next((name for name in changes if name != puck and name in known_kg), None)
    if puck not in changes or partner is None:
        return None
    return known_kg[partner] * changes[partner] / changes[puck]
