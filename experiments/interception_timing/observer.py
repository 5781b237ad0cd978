"""A simulated person in interception timing: the Bayesian observer of ``speed.py``.

They are adapted from the first trial, so that the contrasts with feedback are on time on average.
On a lapse they press at any time up to twice the slowest grating's arrival.
"""

from itertools import product
from typing import Annotated

import numpy as np
from pydantic import Field

from belieflab.configs.settings import NonNegative, Positive
from belieflab.experiments.interception_timing.protocol import TimingProtocol
from belieflab.experiments.interception_timing.records import TimedPress, TimingStimulus
from belieflab.experiments.speed_shared.observer import PerceptionTraits, SpeedPerceiver
from belieflab.observers.speed import (
    USUAL_ACTION,
    Action,
    Stimuli,
    adapted,
    best_time_s,
    posterior_speed,
    to_scale,
)
from belieflab.observers.timing import LAPSE_SPAN
from belieflab.records.random_stream import RandomStream


class TimingTraits(PerceptionTraits):
    scale: Annotated[Positive, Field(le=10)] | None = None
    time_cost: Annotated[NonNegative, Field(le=100)] = USUAL_ACTION.time_cost
    motor_weber: Annotated[NonNegative, Field(le=0.5)] = USUAL_ACTION.motor_weber


class TimingObserver(SpeedPerceiver):
    scale: float
    time_cost: float
    motor_weber: float
    motion_s: float = Field(exclude=True)
    latest_lapse_s: float = Field(exclude=True)

    def respond(self, phase: str, stimulus: TimingStimulus, random: RandomStream) -> TimedPress:
        if random.uniform() < self.lapse:
            response_s = random.uniform(0.0, self.latest_lapse_s)
        else:
            perception = self.perception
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
    perception = traits.draw_perception(random)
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
