"""A simulated person in the speed comparisons: the grating with the greater E[v|m] seems faster."""

from typing import Any

import numpy as np

from belieflab.experiments.speed_shared.observer import SpeedPerceiver
from belieflab.observers.speed import Speeds, posterior_speed, to_scale
from belieflab.records.random_stream import RandomStream
from belieflab.session.task.records import TaskResponse

_SPEEDS = Speeds.spaced(200, slowest_deg_s=0.0)


class ComparingObserver(SpeedPerceiver):
    def respond(self, phase: str, stimulus: Any, random: RandomStream) -> TaskResponse:
        if random.uniform() < self.lapse:
            faster = random.uniform() < 0.5
        else:
            test = self._seen_deg_s(stimulus.test_speed_deg_s, stimulus.test_contrast, random)
            faster = test > self._seen_deg_s(
                stimulus.ref_speed_deg_s, stimulus.ref_contrast, random
            )
        return TaskResponse.model_validate({"test_faster": faster})

    def _seen_deg_s(self, speed_deg_s: float, contrast: float, random: RandomStream) -> float:
        u = to_scale(speed_deg_s)
        measured = np.array([random.normal(u, self.perception.width(u, contrast))])
        return posterior_speed(self.perception, measured, np.array([contrast]), _SPEEDS)[0].item()
