"""A simulated person in interception timing: the Bayesian observer of ``speed.py``.

They are adapted from the first trial, so that the contrasts with feedback are on time on average.
On a lapse they press at any time up to twice the slowest grating's arrival.
"""

from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.experiments.interception_timing.protocol import TimingProtocol
from belieflab.experiments.interception_timing.records import TimedPress, TimingStimulus
from belieflab.observers.speed import (
    USUAL_ACTION,
    USUAL_PERCEPTION,
    Action,
    Perception,
    Stimuli,
    adapted,
    best_time_s,
    posterior_speed,
    to_scale,
)
from belieflab.observers.timing import LAPSE_SPAN
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Record

# How much people differ, as the SD of each parameter's logarithm.
_SPREAD = {
    "prior_exponent": 0.15,
    "prior_flat_deg_s": 0.4,
    "sigma": 0.15,
    "contrast_exponent": 0.25,
}
_Exponent = Annotated[float, Field(ge=-1, le=1)]


class TimingTraits(Settings):
    """What ``--observer`` can fix. What it leaves open is drawn for each person, or is usual."""

    prior_exponent: Annotated[NonNegative, Field(le=10)] | None = None
    prior_knee_deg_s: Annotated[Positive, Field(ge=0.03, le=10)] | None = None
    prior_flat_deg_s: Annotated[Positive, Field(le=1000)] | None = None
    sigma: Annotated[Positive, Field(ge=0.05, le=0.6)] | None = None
    contrast_exponent: _Exponent | None = None
    contrast_curvature: Annotated[float, Field(ge=-0.2, le=0.2)] | None = None
    speed_exponent: _Exponent | None = None
    scale: Annotated[Positive, Field(le=10)] | None = None
    time_cost: Annotated[NonNegative, Field(le=100)] = USUAL_ACTION.time_cost
    motor_weber: Annotated[NonNegative, Field(le=0.5)] = USUAL_ACTION.motor_weber
    lapse: Annotated[NonNegative, Field(le=1)] = 0.01


class TimingObserver(Record):
    prior_exponent: float
    prior_knee_deg_s: float
    prior_flat_deg_s: float
    sigma: float
    contrast_exponent: float
    contrast_curvature: float
    speed_exponent: float
    scale: float
    time_cost: float
    motor_weber: float
    lapse: float
    motion_s: float = Field(exclude=True)
    latest_lapse_s: float = Field(exclude=True)

    def respond(self, phase: str, stimulus: TimingStimulus, random: RandomStream) -> TimedPress:
        if random.uniform() < self.lapse:
            response_s = random.uniform(0.0, self.latest_lapse_s)
        else:
            perception = Perception(*(getattr(self, name) for name in Perception._fields))
            action = Action(self.scale, self.time_cost, self.motor_weber)
            u = to_scale(stimulus.speed_deg_s)
            measured = random.normal(u, perception.width(u, stimulus.contrast))
            speeds = posterior_speed(
                perception, np.array([measured]), np.array([stimulus.contrast])
            )
            aim_s = self.scale * best_time_s(*speeds, stimulus.distance_deg, action).item()
            response_s = random.normal(aim_s, self.motor_weber * aim_s)
        return TimedPress(
            response_s=response_s, rt_s=self.motion_s + response_s, shown_s=self.motion_s
        )


def draw_observer(
    traits: TimingTraits, protocol: TimingProtocol, random: RandomStream
) -> TimingObserver:
    """Draw one person near the usual one."""
    drawn = {
        name: random.stream(name).log_normal(usual, _SPREAD.get(name, 0.0))
        for name, usual in USUAL_PERCEPTION._asdict().items()
    }
    perception = Perception(**drawn | traits.model_dump(include=set(drawn), exclude_none=True))
    action = Action(traits.scale or 1.0, traits.time_cost, traits.motor_weber)
    if traits.scale is None and protocol.feedback_contrasts:
        action = adapted(perception, action, stimuli_of(protocol, protocol.feedback_contrasts))
    return TimingObserver(
        **perception._asdict() | action._replace(scale=round(action.scale, 6))._asdict(),
        lapse=traits.lapse,
        motion_s=protocol.timing.motion_s,
        latest_lapse_s=LAPSE_SPAN * protocol.longest_arrival_s,
    )


def stimuli_of(protocol: TimingProtocol, contrasts: list[float]) -> Stimuli:
    """Return each of a protocol's speeds at each of these contrasts."""
    contrast, speed_deg_s = np.array(list(product(contrasts, sorted(protocol.speeds_deg_s)))).T
    return Stimuli(speed_deg_s, contrast, np.full(len(contrast), protocol.layout.distance_deg))
