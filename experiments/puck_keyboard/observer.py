"""A simulated person who shoots pucks with a key (Neupärtl 2022, section 4.3.2).

Their action is a press, m √(2 μ g x0) / F at the middle distance under their belief m.

They learn. Each slide of a puck closes a share of the gap, in log units, between their first guess
and the belief that they settle on. Collisions give them a mass through the balance of momentum,
m_new |Δv_new| = m_known |Δv_known|, with each speed seen in log-normal noise.

What is not fixed varies as in the 16 people of Neupärtl, Tatai and Rothkopf (2020): their exponents
before, with and after feedback, their noise and its drift, and their errors about pucks that they
have not seen slide. docs/puck-keyboard.md has the figures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from math import cos, exp, log, pi, sqrt, tan
from statistics import fmean, geometric_mean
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

_GUESSED_MASS_KG, _GUESS_SIGMA = 1.25, 0.42
_EXPONENTS = {"naive": (0.93, 0.25), "feedback": (0.57, 0.11), "later": (0.68, 0.13)}
"""The mean and the SD over people: before any feedback, with it, and afterwards without it."""
_EXPONENT_CORRELATION = 0.6
_RULE_TRAITS = {"model", "linear_share", "exponent", "naive_exponent"}
_STRAY_GUESSED, _STRAY_WATCHED, _UNSEEN_CORRELATION = 4.0, 2.8, 0.9
"""Without a slide, beliefs stray this many times ``sigma_belief``, alike in all phases."""
_TOWARD_THE_MIDDLE = 0.3
"""How far a guess lies from the mean of the known pucks, toward that of all the study's pucks."""
_DRIFT_WITH_FEEDBACK = 0.4
_WAVES = 12
Beliefs = dict[str, dict[str, float]]


class LearnerTraits(ShooterTraits):
    """What else can be fixed in a task with feedback and collisions."""

    learning_rate: Annotated[Positive, Field(le=1)] = 0.5
    sigma_speed: Noise = 0.2
    naive_exponent: Annotated[NonNegative, Field(le=3)] | None = None
    """The exponent in the phases before any feedback, where it differs."""
    collision_gain: Annotated[NonNegative, Field(le=3)] = 1.17
    """The power to which a collision's ratio of masses is raised: people exaggerate it."""
    drift_share: Annotated[NonNegative, Field(le=1)] | None = None
    """Of the motor noise's variance, without feedback."""
    drift_shots: Annotated[Positive, Field(ge=1)] = 25.0


@dataclass(frozen=True)
class ShotHistory:
    shot: int = 0
    slides_seen: int = 0
    """Of this puck, in this phase."""
    drift: RandomStream | None = field(default=None, compare=False)
    """One for the whole phase."""


class StimulusWithHistory(PuckStimulus):
    """A stimulus with what came before it, which is not logged."""

    _history: ShotHistory = ShotHistory()

    @classmethod
    def after(cls, history: ShotHistory, stimulus: PuckStimulus) -> Self:
        met = cls(**dict(stimulus))
        met._history = history
        return met


class PuckObserver(Shooter):
    mass_kg: Beliefs
    """The belief in each phase about each puck. With feedback, the one that they settle on."""
    first_guess_ratio: Beliefs
    """The belief as each phase's shots begin, over that one."""
    true_kg: dict[str, float]
    learning_rate: float
    sigma_speed: float
    exponent_shifts: dict[str, float]
    """What each phase adds to the exponent."""
    drift_share: float
    drift_shots: float

    def respond(
        self, phase: str, stimulus: StimulusWithHistory, random: RandomStream
    ) -> PuckResponse:
        puck, history = str(stimulus.puck), stimulus._history
        gap_left = (1 - self.learning_rate) ** history.slides_seen
        belief_kg = self.mass_kg[phase][puck] * self.first_guess_ratio[phase][puck] ** gap_left
        share = self.drift_share * (_DRIFT_WITH_FEEDBACK if stimulus.feedback else 1)
        slow = self.sigma_action * sqrt(share)
        belief_kg *= exp(slow * _drift(history, self.drift_shots) - slow**2 / 2)
        now = {
            "exponent": self.exponent + self.exponent_shifts[phase],
            "sigma_action": self.sigma_action * sqrt(1 - share),
        }
        speed_m_s = speed_to_reach(self.middle_distance_m, stimulus.friction, stimulus.gravity_m_s2)
        middle_s = belief_kg * speed_m_s / stimulus.force_n
        press_s = self.model_copy(update=now).act(middle_s, stimulus.distance_m, random)
        return PuckResponse(press_s=press_s, rt_s=random.log_normal(0.8, 0.25))


def _drift(history: ShotHistory, memory_shots: float) -> float:
    """Return a sum of random waves, with a variance of 1 and a correlation of e^(-lag / memory).

    Unlike a random walk it needs no earlier value, so a resumed simulation goes on the same way.
    """
    if history.drift is None:
        return 0.0
    random = history.drift.stream()
    frequencies = (tan(pi * random.uniform(-0.5, 0.5)) / memory_shots for _ in range(_WAVES))
    waves = (cos(own * history.shot + random.uniform(0, 2 * pi)) for own in frequencies)
    return sqrt(2 / _WAVES) * sum(waves)


def draw_observer(
    traits: LearnerTraits,
    protocol: PuckKeyboardProtocol,
    masses_kg: Mapping[str, float],
    collisions: Mapping[str, Sequence[Collision]],
    random: RandomStream,
) -> PuckObserver:
    drawn = draw_shooter_parameters(traits, protocol.distance_m, 0.23, random)
    if not traits.model_fields_set & _RULE_TRAITS:
        drawn |= {"model": "power", "exponent": _draw_exponent("feedback", "", random)}
    shifts, naive = {}, True
    for phase in protocol.phases:
        naive &= not (phase.feedback and phase.trials)
        exponent = drawn["exponent"]
        if naive and traits.naive_exponent is not None:
            exponent = traits.naive_exponent
        elif not phase.feedback and not traits.model_fields_set & _RULE_TRAITS:
            exponent = _draw_exponent("naive" if naive else "later", phase.name, random)
        shifts[phase.name] = exponent - drawn["exponent"]
    first_kg, mass_kg = _draw_beliefs(traits, protocol, masses_kg, collisions, random)
    drift_share = min(random.stream("drift").log_normal(0.3, 0.55), 0.8)
    return PuckObserver(
        mass_kg=mass_kg,
        first_guess_ratio={
            phase: {puck: first_kg[phase][puck] / kg for puck, kg in own.items()}
            for phase, own in mass_kg.items()
        },
        true_kg=dict(masses_kg),
        learning_rate=traits.learning_rate,
        sigma_speed=traits.sigma_speed,
        exponent_shifts=shifts,
        drift_share=drift_share if traits.drift_share is None else traits.drift_share,
        drift_shots=traits.drift_shots,
        **drawn,
    )


def _draw_exponent(stage: str, phase: str, random: RandomStream) -> float:
    mean, sd = _EXPONENTS[stage]
    correlation = 0.0 if stage == "naive" else _EXPONENT_CORRELATION
    return max(mean + sd * _correlated(random.stream("exponents"), phase, correlation), 0.1)


def _correlated(random: RandomStream, phase: str, correlation: float) -> float:
    """Return a standard normal value that has this correlation with those of other phases."""
    shared, own = random.stream().normal(), random.stream("in", phase).normal()
    return sqrt(correlation) * shared + sqrt(1 - correlation) * own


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
        unknown_kg = naive_kg
        if known_kg:
            means_kg = [geometric_mean(own.values()) for own in (known_kg, masses_kg)]
            unknown_kg = means_kg[0] * (means_kg[1] / means_kg[0]) ** _TOWARD_THE_MIDDLE
        for puck in (puck for puck in phase.pucks if puck not in slid):
            seen = [
                _mass_from(one, puck, known_kg, traits, random.stream(phase.name, one.number))
                for one in collisions[phase.name]
            ]
            if estimates := [log(mass_kg) for mass_kg in seen if mass_kg]:
                # The earlier belief lingers, with the weight of one collision.
                known_kg[puck] = exp(fmean([log(known_kg.get(puck, unknown_kg)), *estimates]))
        stray = _correlated(random.stream("unseen"), phase.name, _UNSEEN_CORRELATION)
        stray *= _STRAY_WATCHED if collisions[phase.name] else _STRAY_GUESSED
        unseen = exp(traits.sigma_belief * stray) if slid else 1.0
        beliefs = {
            puck: known_kg.get(puck, unknown_kg) * (1.0 if puck in slid else unseen)
            for puck in phase.pucks
        }
        first[phase.name] = {puck: traits.mass_kg or kg for puck, kg in beliefs.items()}
        if phase.feedback and phase.trials:
            slid.update(phase.pucks)
            for puck in phase.pucks:
                stream = random.stream("belief", puck)
                known_kg[puck] = stream.log_normal(masses_kg[puck], traits.sigma_belief)
                beliefs[puck] = known_kg[puck]
        settled[phase.name] = {puck: traits.mass_kg or kg for puck, kg in beliefs.items()}
    return first, settled


def _mass_from(
    collision: Collision,
    puck: str,
    known_kg: Mapping[str, float],
    traits: LearnerTraits,
    random: RandomStream,
) -> float | None:
    """Return the mass that a collision suggests for a puck, if it met a known one."""
    velocities = {
        collision.left_puck: (collision.left_before_m_s, collision.left_after_m_s),
        collision.right_puck: (collision.right_before_m_s, collision.right_after_m_s),
    }
    sigma = traits.sigma_speed
    changes = {
        name: abs(random.log_normal(after, sigma) - random.log_normal(before, sigma))
        for name, (before, after) in velocities.items()
    }
    partner = next((name for name in changes if name != puck and name in known_kg), None)
    if puck not in changes or partner is None:
        return None
    return known_kg[partner] * (changes[partner] / changes[puck]) ** traits.collision_gain
