"""A simulated person who shoots pucks (Neupärtl 2022, section 4.3.2).

They see the distance x with log-normal noise, and intend the press that Newton's laws ask for
at the middle distance x0 under their belief m about the mass, scaled by their own exponent γ:

    percept   ~ LogNormal(median x, sigma_x)
    intention = m √(2 μ g x0) / F · (percept / x0)^γ
    press     ~ LogNormal(mean intention, sigma_action)

γ is ½ for a Newtonian observer and 1 for a linear one.
"""

from collections.abc import Mapping
from math import exp, sqrt
from statistics import fmean
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.puck_keyboard import PuckKeyboardProtocol
from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.physics.sliding import speed_to_reach
from belieflab.records.draws import Draws
from belieflab.records.puck import PuckResponse, PuckStimulus
from belieflab.records.schema import Record

Model = Literal["newtonian", "linear", "power"]
Noise = Annotated[NonNegative, Field(le=2)]
_EXPONENTS = {"newtonian": 0.5, "linear": 1.0}
_GUESSED_MASS_KG = 1.5


class PuckTraits(Settings):
    """What ``--observer`` can fix. What it leaves open is drawn for each person."""

    model: Model | None = None
    exponent: Annotated[NonNegative, Field(le=3)] | None = None
    sigma_x: Noise | None = None
    sigma_action: Noise | None = None
    mass_kg: Positive | None = None
    """One belief about every puck."""
    sigma_belief: Noise = 0.05
    """How far beliefs about known masses stray from the truth, in log units."""

    @model_validator(mode="after")
    def _check_exponent(self) -> Self:
        own = _EXPONENTS.get(self.model or "power")
        if own is not None and self.exponent not in (None, own):
            raise ValueError(f"the {self.model} model's exponent is {own:g}. Use model=power")
        return self


class PuckObserver(Record):
    model: Model
    exponent: float
    sigma_x: float
    sigma_action: float
    middle_distance_m: float
    mass_kg: dict[str, dict[str, float]]
    """The belief in each phase about each puck."""

    def respond(self, phase: str, stimulus: PuckStimulus, draws: Draws) -> PuckResponse:
        percept_m = draws.log_normal(stimulus.distance_m, self.sigma_x)
        speed_m_s = speed_to_reach(self.middle_distance_m, stimulus.friction, stimulus.gravity_m_s2)
        middle_press_s = self.mass_kg[phase][str(stimulus.puck)] * speed_m_s / stimulus.force_n
        intention_s = middle_press_s * (percept_m / self.middle_distance_m) ** self.exponent
        median_s = intention_s * exp(-(self.sigma_action**2) / 2)
        return PuckResponse(
            press_s=draws.log_normal(median_s, self.sigma_action), rt_s=draws.log_normal(0.8, 0.25)
        )


def draw_observer(
    traits: PuckTraits,
    protocol: PuckKeyboardProtocol,
    masses_kg: Mapping[str, float],
    draws: Draws,
) -> PuckObserver:
    """Draw one person, with noise like that of the thesis's participants."""
    model = traits.model or ("newtonian" if traits.exponent is None else "power")
    drawn = {
        "exponent": _EXPONENTS.get(model, draws.stream("exponent").uniform(0.4, 1.1)),
        "sigma_x": draws.stream("sigma_x").log_normal(0.05, 0.2),
        "sigma_action": draws.stream("sigma_action").log_normal(0.2, 0.25),
    }
    return PuckObserver(
        model=model,
        middle_distance_m=sqrt(protocol.distance_m[0] * protocol.distance_m[1]),
        mass_kg=_draw_beliefs(traits, protocol, masses_kg, draws),
        **drawn | traits.model_dump(include=set(drawn), exclude_none=True),
    )


def _draw_beliefs(
    traits: PuckTraits,
    protocol: PuckKeyboardProtocol,
    masses_kg: Mapping[str, float],
    draws: Draws,
) -> dict[str, dict[str, float]]:
    """A puck that has been seen to move is known; any other is taken for an average known one."""
    guess_kg = draws.stream("guess").log_normal(_GUESSED_MASS_KG, 0.3)
    known_kg: dict[str, float] = {}
    beliefs = {}
    for phase in protocol.phases:
        compared = phase.collisions_each > 0 and any(p in known_kg for p in phase.collide_with)
        if (phase.feedback and phase.trials) or compared:
            for puck in phase.pucks:
                stream = draws.stream("belief", puck)
                known_kg[puck] = stream.log_normal(masses_kg[puck], traits.sigma_belief)
        unknown_kg = fmean(known_kg.values()) if known_kg else guess_kg
        beliefs[phase.name] = {
            puck: traits.mass_kg or known_kg.get(puck, unknown_kg) for puck in phase.pucks
        }
    return beliefs
