"""A simulated person with one set of size beliefs for all size tasks (Neupärtl 2022, chapter 3).

The belief about an object's size is log-normal.

- S-2AFC: they take the proposal as Barker does, with p(proposal) / (p(proposal) + p(current)).
- MoA and D-2AFC: they draw a size from each object's belief, see its visual angle with Gaussian
  noise, and take the ball to be as far away as that size and that angle imply.
- Hand span: they hold their palms as far apart as the belief's median, with log-normal noise.

On a lapse they choose at random, or leave the ball where it started.
"""

from abc import abstractmethod
from collections.abc import Mapping
from math import exp, pi, sin, sqrt
from statistics import NormalDist
from typing import Annotated, Any

from pydantic import Field

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.loader import validate
from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.experiments.size_shared.protocol import ObjectsProtocol
from belieflab.experiments.size_shared.records import Side
from belieflab.physics.optics import visual_angle
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Record, Response

Share = Annotated[NonNegative, Field(le=1)]
# The noise on each of two angles, for which their difference is judged rightly 75% of the time.
_NOISE_PER_THRESHOLD = 1 / (sqrt(2) * NormalDist().inv_cdf(0.75))


class SizeTraits(Settings):
    """What ``--observer`` can fix. What it leaves open is drawn for each person."""

    size_m: dict[str, Annotated[Positive, Field(le=2)]] = Field(default_factory=dict)
    bias: dict[str, Annotated[Positive, Field(ge=0.2, le=5)]] = Field(default_factory=dict)
    """The believed size over the true one, around which people are drawn."""
    size_sigma: Annotated[Positive, Field(le=1)] | None = None
    sigma_bias: Share = 0.15
    sigma_angle_rad: Annotated[NonNegative, Field(le=0.05)] | None = None
    sigma_span: Share = 0.03
    lapse: Share = 0.02
    always: Side | None = None


class SizeObserver(Record):
    size_m: dict[str, float]
    """The median of the belief about each object."""
    true_m: dict[str, float]
    size_sigma: dict[str, float]
    sigma_angle_rad: float
    """The difference in visual angle that is judged rightly 75% of the time."""
    sigma_span: float
    lapse: float
    always: Side | None

    def respond(self, phase: str, stimulus: Any, random: RandomStream) -> Response:
        rt_s, lapsed = random.log_normal(0.9, 0.25), random.uniform() < self.lapse
        return self.answer(stimulus, rt_s, lapsed, random)

    @abstractmethod
    def answer(
        self, stimulus: Any, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Response: ...

    def seen_at(self, name: str, size_m: float, distance_m: float, random: RandomStream) -> float:
        """Return how far away a ball seems. Two balls of one kind share the trial's drawn size."""
        belief = (self.size_m.get(name, size_m), self.size_sigma.get(name, 0.0))
        assumed_m = random.stream("size", name).log_normal(*belief)
        noise_rad = self.sigma_angle_rad * _NOISE_PER_THRESHOLD
        angle_rad = random.normal(float(visual_angle(size_m, distance_m)), noise_rad)
        return assumed_m / (2 * sin(min(max(angle_rad, 1e-6), pi) / 2))


def draw_beliefs(
    given: Mapping[str, Any], protocol: ObjectsProtocol, random: RandomStream
) -> dict[str, Any]:
    """Draw a person's fields. Each object has its own stream, so all tasks agree on them."""
    traits = validate(SizeTraits, given, "--observer")
    for name in traits.size_m | traits.bias:
        if name not in protocol.objects:
            raise UserError(
                f"In --observer: no object is '{name}'. {suggest(name, protocol.objects)}"
            )
    drawn_m = {
        name: entry.diameter_m
        * traits.bias.get(name, 1.0)
        * exp(random.stream("bias", name).normal(0, traits.sigma_bias))
        for name, entry in protocol.objects.items()
    }
    threshold_rad = random.stream("sigma_angle").log_normal(0.0025, 0.15)
    return {
        "size_m": drawn_m | traits.size_m,
        "true_m": {name: entry.diameter_m for name, entry in protocol.objects.items()},
        "size_sigma": {
            name: traits.size_sigma or random.stream("size_sigma", name).log_normal(0.09, 0.3)
            for name in protocol.objects
        },
        "sigma_angle_rad": threshold_rad
        if traits.sigma_angle_rad is None
        else traits.sigma_angle_rad,
        "sigma_span": traits.sigma_span,
        "lapse": traits.lapse,
        "always": traits.always,
    }
