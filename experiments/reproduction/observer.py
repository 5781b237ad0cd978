"""A simulated person who reproduces distances: a Bayesian actor, with some ways to be off."""

from math import exp, isnan, log, sqrt
from statistics import geometric_mean
from typing import Annotated, Any

from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.experiments.reproduction.protocol import ReproductionProtocol
from belieflab.observers.aiming import aims_or_nan
from belieflab.records.random_stream import RandomStream
from belieflab.session.task.records import TaskResponse

_Share = Annotated[NonNegative, Field(le=1)]
_Noise = Annotated[Positive, Field(le=0.8)]


class ReproductionTraits(Settings):
    """What ``--observer`` can fix. See docs/reproduction.md."""

    alpha: Annotated[Positive, Field(ge=0.1, le=8)]
    beta: Annotated[Positive, Field(le=1)]
    sigma_a: _Noise
    sigma_mark: _Noise
    prior_sigma: Positive
    log_prior_shift: Annotated[float, Field(ge=-2, le=2)]
    gain: Annotated[Positive, Field(ge=0.2, le=5)] = 1.0
    exponent: Annotated[Positive, Field(le=3)] = 1.0
    adaptation: _Share = 1.0
    lapse: _Share = 0.005

    @staticmethod
    def usual(random: RandomStream) -> dict[str, float]:
        """The costs span the three clusters of Neupärtl (2022) in which effort weighs."""
        return {
            "alpha": random.log_normal(1.1, 0.2),
            "beta": random.uniform(0.55, 0.65),
            "sigma_a": random.log_normal(0.12, 0.25),
            "sigma_mark": random.log_normal(0.07, 0.3),
            "prior_sigma": random.log_normal(0.4, 0.3),
            "log_prior_shift": random.normal(0, 0.1),
        }


class ReproducingObserver(ReproductionTraits):
    """The person at one combination of levels."""

    sigma_p: float
    """Their own perceptual noise, together with that of a cloud."""
    typical_distance: float
    way_per_distance: float
    effort_weight: float
    """1 at the most effortful level."""
    unlearned_gain: float
    """By this factor they are off, for as far as they take all levels for the middle one."""

    @staticmethod
    def of(traits: ReproductionTraits, settings: ReproductionProtocol) -> "ReproducingObserver":
        way, ways = settings.way_per_distance, settings.ways_per_distance
        return ReproducingObserver(
            **dict(traits),
            sigma_p=sqrt(traits.sigma_mark**2 + settings.cloud_noise**2),
            typical_distance=geometric_mean(settings.distances),
            way_per_distance=way,
            effort_weight=way / max(ways),
            unlearned_gain=(geometric_mean(ways) / way) ** (1 - traits.adaptation),
        )

    def respond(self, phase: str, stimulus: Any, random: RandomStream) -> TaskResponse:
        measured = random.normal(log(stimulus.seen / self.typical_distance), self.sigma_mark)
        weight = self.prior_sigma**2 / (self.prior_sigma**2 + self.sigma_p**2)
        belief = exp(weight * measured + (1 - weight) * self.log_prior_shift)
        aim = float(aims_or_nan(self._cost, belief, sqrt(weight) * self.sigma_p, self.sigma_a))
        if isnan(aim) or random.uniform() < self.lapse:
            aim = random.log_normal(1, 0.5)
        aim = self.gain * self.unlearned_gain * aim**self.exponent
        reproduced = self.typical_distance * random.log_normal(aim, self.sigma_a)
        way = reproduced * self.way_per_distance
        return TaskResponse.model_validate({"reproduced": reproduced, "way": way})

    def _cost(self, target: Any, response: Any) -> Any:
        effort = self.effort_weight * response
        return self.beta * abs(target - response) ** self.alpha + (1 - self.beta) * effort
