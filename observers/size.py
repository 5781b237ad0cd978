"""A simulated person with one set of size beliefs for all size tasks (Neupärtl 2022, chapter 3).

The belief about an object's size is log-normal.

- S-2AFC: they take the proposal as Barker does, with p(proposal) / (p(proposal) + p(current)).
- MoA and D-2AFC: they draw a size from each object's belief, see its visual angle with Gaussian
  noise, and take the ball to be as far away as that size and that angle imply.
- Hand span: they hold their palms as far apart as the belief's median, with log-normal noise.

On a lapse they choose at random, or leave the ball where it started.
"""

from math import exp, log, pi, sin, sqrt, tanh
from statistics import NormalDist
from typing import Annotated

from pydantic import Field

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.configs.size import MoaProtocol, ObjectsProtocol
from belieflab.physics.optics import visual_angle
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Record, Response
from belieflab.records.size import (
    Adjusted,
    Choice,
    D2afcStimulus,
    MoaStimulus,
    S2afcStimulus,
    Side,
    Span,
    SpanStimulus,
    other_side,
)

Share = Annotated[NonNegative, Field(le=1)]
# The noise on each of two angles, for which their difference is judged rightly 75% of the time.
_NOISE_PER_THRESHOLD = 1 / (sqrt(2) * NormalDist().inv_cdf(0.75))
_ADJUSTING_S = 2.0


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
    size_sigma: dict[str, float]
    sigma_angle_rad: float
    """The difference in visual angle that is judged rightly 75% of the time."""
    sigma_span: float
    lapse: float
    always: Side | None
    range_m: tuple[float, float] | None = Field(None, exclude=True)

    def respond(self, phase: str, stimulus: Record, random: RandomStream) -> Response:
        rt_s, lapsed = random.log_normal(0.9, 0.25), random.uniform() < self.lapse
        if isinstance(stimulus, MoaStimulus):
            return self._adjust(stimulus, rt_s, lapsed, random)
        if isinstance(stimulus, SpanStimulus):
            span_m = random.log_normal(self.size_m[stimulus.object], self.sigma_span)
            return Span(span_m=span_m, rt_s=rt_s)
        guess: Side = random.choice(("left", "right"))
        if self.always or lapsed:
            return Choice(choice=self.always or guess, rt_s=rt_s)
        if isinstance(stimulus, D2afcStimulus):
            return Choice(choice=self._closer(stimulus, random), rt_s=rt_s)
        assert isinstance(stimulus, S2afcStimulus)
        known = stimulus.object in self.size_m
        return Choice(choice=self._likelier(stimulus, random) if known else guess, rt_s=rt_s)

    def _likelier(self, stimulus: S2afcStimulus, random: RandomStream) -> Side:
        median_m, sigma = self.size_m[stimulus.object], self.size_sigma[stimulus.object]
        proposal, current = (
            -log(size_m) - log(size_m / median_m) ** 2 / (2 * sigma**2)
            for size_m in (stimulus.proposal_m, stimulus.current_m)
        )
        barker = (1 + tanh((proposal - current) / 2)) / 2
        side = stimulus.proposal_side or "left"
        return side if random.uniform() < barker else other_side(side)

    def _closer(self, stimulus: D2afcStimulus, random: RandomStream) -> Side:
        s = stimulus
        left_m = self._seen_at(s.left_object, s.left_size_m, s.left_distance_m, random)
        right_m = self._seen_at(s.right_object, s.right_size_m, s.right_distance_m, random)
        return "left" if left_m < right_m else "right"

    def _adjust(
        self, stimulus: MoaStimulus, rt_s: float, lapsed: bool, random: RandomStream
    ) -> Adjusted:
        s = stimulus
        assert self.range_m
        assert s.start_distance_m
        final_m = s.start_distance_m
        if not (lapsed or self.always):
            goal_m = self._seen_at(s.fixed_object, s.fixed_size_m, s.fixed_distance_m, random)
            beside_m = self._seen_at(s.moved_object, s.moved_size_m, s.fixed_distance_m, random)
            final_m = s.fixed_distance_m * goal_m / beside_m
            final_m = min(max(final_m, self.range_m[0]), self.range_m[1])
        start = s.start_distance_m
        path = ((0.0, start), (rt_s, start), (rt_s + _ADJUSTING_S, final_m))
        return Adjusted(final_distance_m=final_m, path=path, rt_s=rt_s)

    def _seen_at(self, name: str, size_m: float, distance_m: float, random: RandomStream) -> float:
        """Return how far away a ball seems. Two balls of one kind share the trial's drawn size."""
        belief = (self.size_m.get(name, size_m), self.size_sigma.get(name, 0.0))
        assumed_m = random.stream("size", name).log_normal(*belief)
        noise_rad = self.sigma_angle_rad * _NOISE_PER_THRESHOLD
        angle_rad = random.normal(float(visual_angle(size_m, distance_m)), noise_rad)
        return assumed_m / (2 * sin(min(max(angle_rad, 1e-6), pi) / 2))


def draw_observer(
    traits: SizeTraits, protocol: ObjectsProtocol, random: RandomStream
) -> SizeObserver:
    """Draw one person. Each object has its own stream, so all tasks give the same beliefs."""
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
    return SizeObserver(
        size_m=drawn_m | traits.size_m,
        size_sigma={
            name: traits.size_sigma or random.stream("size_sigma", name).log_normal(0.09, 0.3)
            for name in protocol.objects
        },
        sigma_angle_rad=threshold_rad if traits.sigma_angle_rad is None else traits.sigma_angle_rad,
        sigma_span=traits.sigma_span,
        lapse=traits.lapse,
        always=traits.always,
        range_m=protocol.range_m if isinstance(protocol, MoaProtocol) else None,
    )
