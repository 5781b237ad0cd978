"""A simulated person who walks to the target, by sight or by iLQG."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import ceil
from typing import Any

import numpy as np

from belieflab.configs.loader import validate
from belieflab.experiments.interception_walk.course import Floor, WalkLog, is_visible, target_place
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.experiments.interception_walk.records import WalkResponse, WalkStimulus
from belieflab.observers.locomotion.walkers import STEP_S, Walker, walk
from belieflab.records.random_stream import RandomStream

# The median of each trait over people, and the SD of its logarithm. All are our guesses.
_PEOPLE = {
    "delay_s": (0.2, 0.25),
    "sigma_o": (0.25, 0.4),
    "sigma_m": (0.1, 0.4),
    "sigma_steer": (0.12, 0.3),
    "jitter_rad": (0.005, 0.3),
}
_AGENTS = {
    "cba": {"b": (6.0, 0.2), "k": (5.0, 0.2)},
    "lead": {"b": (5.0, 0.2), "k": (8.0, 0.2), "smoothing_s": (0.2, 0.4), "memory_s": (1.0, 0.6)},
    "ilqg": {"alpha": (0.001, 0.6), "shortfall_m": (0.3, 0.5), "expected_change_m_s": (0.2, 0.4)},
}
_ON_FOOT = {"sway_rad": (0.08, 0.25), "stride_hz": (0.9, 0.06), "sway_s": (5.0, 0.6)}


@dataclass(frozen=True)
class WalkObserver:
    walker: Walker
    protocol: WalkProtocol
    arena: Floor

    def model_dump(self) -> dict[str, Any]:
        return self.walker.model_dump(exclude_unset=True)

    def respond(self, phase: str, stimulus: WalkStimulus, random: RandomStream) -> WalkResponse:
        protocol = self.protocol
        times_s = STEP_S * np.arange(ceil(protocol.longest_s / STEP_S) + 1)
        inside = [self.arena.clearance_m(target_place(stimulus, t)) >= 0 for t in times_s]
        times_s = times_s[: sum(inside) + 1]  # No walk outlasts its target.
        places_m = walk(
            self.walker,
            np.array([target_place(stimulus, time_s) for time_s in times_s])[..., None],
            np.array([[is_visible(stimulus, time_s)] for time_s in times_s[:-1]], float),
            np.full((len(times_s) - 1, 1), protocol.walker_speed_m_s),
            np.zeros(1),
            np.random.default_rng(int(random.uniform(0, 2**52))),
        )
        log = WalkLog(stimulus, self.arena, protocol.contact_m, protocol.longest_s)
        endings = (log.add(t, (x[0], z[0])) for t, (x, z) in zip(times_s, places_m, strict=True))
        ending = next((one for one in endings if one), None)
        return WalkResponse(ending=ending or "timeout", path=tuple(log.samples))


def draw_walker(traits: Mapping[str, Any], on_foot: bool, random: RandomStream) -> Walker:
    """Draw one person. What ``traits`` does not fix varies between people."""
    agent = traits.get("agent", "ilqg")
    spreads = _PEOPLE | _AGENTS.get(str(agent), {}) | (_ON_FOOT if on_foot else {})
    drawn = {name: random.stream("walk", name).log_normal(*own) for name, own in spreads.items()}
    return validate(Walker, {"agent": agent} | drawn | dict(traits), "--observer")
