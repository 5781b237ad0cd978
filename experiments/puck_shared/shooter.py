"""What simulated people share in both puck tasks (Neupärtl 2022, sections 4.3.2 and 7.2.5).

They see the distance x with log-normal noise. They intend the action that Newton's laws ask for at
the middle distance x0, under their belief about the mass, scaled by their own exponent γ:

    percept   ~ LogNormal(median x, sigma_x)
    intention = action(x0) · (percept / x0)^γ
    action    ~ LogNormal(mean intention, sigma_action)

γ is ½ for a Newtonian observer and 1 for a linear one.
"""

from math import exp, sqrt
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Record

Model = Literal["newtonian", "linear", "power"]
Noise = Annotated[NonNegative, Field(le=2)]
_EXPONENTS = {"newtonian": 0.5, "linear": 1.0}


class ShooterTraits(Settings):
    """What ``--observer`` can fix. What it leaves open is drawn for each person."""

    model: Model | None = None
    linear_share: Annotated[NonNegative, Field(le=1)] = 0.0
    """The chance that a person is linear, where no model or exponent is fixed."""
    exponent: Annotated[NonNegative, Field(le=3)] | None = None
    sigma_x: Noise | None = None
    sigma_action: Noise | None = None
    mass_kg: Positive | None = None
    """One belief about every puck."""
    sigma_belief: Noise = 0.05
    """How far beliefs about known masses stray from the truth, in log units."""

    @model_validator(mode="after")
    def _check_exponent(self) -> Self:
        if self.linear_share and (self.model or self.exponent is not None):
            raise ValueError("linear_share draws each person's rule. Leave out model and exponent")
        own = _EXPONENTS.get(self.model or "power")
        if own is not None and self.exponent not in (None, own):
            raise ValueError(f"the {self.model} model's exponent is {own:g}. Use model=power")
        return self


class Shooter(Record):
    model: Model
    exponent: float
    sigma_x: float
    sigma_action: float
    middle_distance_m: float

    def act(self, middle_action: float, distance_m: float, random: RandomStream) -> float:
        """Return the action for a distance, given the one intended at the middle distance."""
        percept_m = random.log_normal(distance_m, self.sigma_x)
        intention = middle_action * (percept_m / self.middle_distance_m) ** self.exponent
        return random.log_normal(intention * exp(-(self.sigma_action**2) / 2), self.sigma_action)


def draw_shooter_parameters(
    traits: ShooterTraits,
    distance_m: tuple[float, float],
    sigma_action: float,
    random: RandomStream,
) -> dict[str, Any]:
    """Draw a shooter's fields, with motor noise around ``sigma_action``."""
    rule = "linear" if random.stream("rule").uniform() < traits.linear_share else "newtonian"
    model = traits.model or (rule if traits.exponent is None else "power")
    drawn = {
        "exponent": _EXPONENTS.get(model, random.stream("exponent").uniform(0.4, 1.1)),
        "sigma_x": random.stream("sigma_x").log_normal(0.05, 0.2),
        "sigma_action": random.stream("sigma_action").log_normal(sigma_action, 0.25),
    }
    fixed = traits.model_dump(include=set(drawn), exclude_none=True)
    return (
        drawn | fixed | {"model": model, "middle_distance_m": sqrt(distance_m[0] * distance_m[1])}
    )
