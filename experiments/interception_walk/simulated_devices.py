"""Walking with the simulated headset, for ``simulate --devices``."""

from dataclasses import dataclass
from math import atan2, ceil, dist

import numpy as np

from belieflab.configs.devices import Device
from belieflab.experiments.interception_walk.course import Place
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.experiments.interception_walk.records import WalkResponse
from belieflab.experiments.interception_walk.safety import fit_into
from belieflab.experiments.interception_walk.walking import READY_S
from belieflab.hardware.play_area import PlayArea
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab, Script
from belieflab.physics.optics import Matrix, pose, rotation
from belieflab.session.simulated_responder import SimulatedDeviceUser

_EYE_M = 1.65
_SPARE_M = 0.4
_WAY_BACK_STEP_S = 0.2
_WALKING_ON_S = 0.4


@dataclass(frozen=True)
class SimulatedWalker(SimulatedDeviceUser):
    protocol: WalkProtocol

    def lab(self, devices: frozenset[Device], seed: int) -> Lab:
        """The room is just large enough, and the hall has to be turned to fit in it."""
        lab, (width_m, depth_m) = Lab(devices, seed), self.protocol.play_area().size_m
        lab.vr.play_area = PlayArea(
            pose((0.3, 0.0, -0.2), rotation(1, 0.4)), (depth_m + _SPARE_M, width_m + _SPARE_M)
        )
        lab.posture = pose((0.4, _EYE_M, -0.3), rotation(1, 0.9))
        return lab

    def responding(self, lab: Lab, intended: WalkResponse, rt_s: float) -> Script:
        assert intended.path and lab.vr.play_area
        to_world = fit_into(lab.vr.play_area, self.protocol.play_area())[0]
        speed_m_s, run_up_m = self.protocol.walker_speed_m_s, self.protocol.vr.run_up_m
        path = np.array(intended.path)[:, :3]
        onward = path[-1] + (path[-1] - path[-2]) * _WALKING_ON_S / (path[-1, 0] - path[-2, 0])
        times_s, *track = np.vstack([[-run_up_m / speed_m_s, 0.0, -run_up_m], path, onward]).T
        while True:
            yield from _going_to(lab, to_world, (0.0, -run_up_m), speed_m_s)
            yield from [READY_S / 4] * 8
            zero_s = lab.time_s - times_s[0]
            while (time_s := lab.time_s - zero_s) < times_s[-1]:
                x, z = (float(np.interp(time_s, times_s, own)) for own in track)
                _put_head(lab, to_world, (x, z), atan2(x, z + run_up_m + 1))
                yield 0.0
            yield 2.0
            yield from gestures.tap(lab)  # The script has not been replaced: a page is waiting.


def _going_to(lab: Lab, to_world: Matrix, goal: Place, speed_m_s: float) -> Script:
    """Walk there, and then face ahead."""
    x, _, back = (to_world @ lab.posture)[:3, 3]
    steps = ceil(dist((x, -back), goal) / speed_m_s / _WAY_BACK_STEP_S)
    for place in np.linspace((x, -back), goal, steps + 1):
        _put_head(lab, to_world, tuple(place), atan2(goal[0] - x, goal[1] + back))
        yield _WAY_BACK_STEP_S
    _put_head(lab, to_world, goal, 0.0)


def _put_head(lab: Lab, to_world: Matrix, place: Place, heading_rad: float) -> None:
    head = pose((place[0], _EYE_M, -place[1]), rotation(1, -heading_rad))
    lab.posture = np.linalg.inv(to_world) @ head
    if lab.vr.head is not None:
        lab.vr.head = lab.posture
