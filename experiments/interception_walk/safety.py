"""Fitting the hall into SteamVR's play area, and watching a walker who cannot see its walls."""

from collections import deque
from math import atan2, ceil, dist, floor, hypot, inf, pi

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.experiments.interception_walk.course import Floor, Place
from belieflab.experiments.interception_walk.protocol import WalkingRoom
from belieflab.hardware.play_area import PlayArea
from belieflab.physics.optics import Matrix, pose, rotation

_VELOCITY_OVER_S = 0.2
_LONGEST_GAP_S = 0.15
_FASTEST_M_S = 6.0
"""No head moves faster: the tracking has jumped."""
_STANDING_M_S = 0.25
_INWARD_M = 0.1


def fit_into(area: PlayArea, needed: Floor) -> tuple[Matrix, Floor]:
    """Centre the hall in a play area. Return VR-to-world, and the play area in the hall."""
    width_m, depth_m = needed.size_m
    ways = [(0.0, *area.size_m), (pi / 2, *area.size_m[::-1])]
    turn, across_m, along_m = max(ways, key=lambda way: min(way[1] - width_m, way[2] - depth_m))
    if across_m < width_m or along_m < depth_m:
        raise UserError(
            f"SteamVR's play area is {floor(100 * across_m) / 100:g} by "
            f"{floor(100 * along_m) / 100:g} m, and this protocol needs "
            f"{ceil(10 * width_m) / 10:g} by {ceil(10 * depth_m) / 10:g} m, with room to stop in. "
            "Clear more floor and repeat the room set-up, or shorten target.distance_m and slow "
            'the target, or set display = "screen".'
        )
    world_to_vr = area.pose @ pose((0.0, 0.0, 0.0), rotation(1, turn))
    world_to_vr = world_to_vr @ pose((0.0, 0.0, needed.middle_m), np.eye(3))
    limits = Floor(across_m / 2, needed.middle_m - along_m / 2, needed.middle_m + along_m / 2)
    return np.linalg.inv(world_to_vr), limits


class EdgeGuard:
    """Follows the head from frame to frame."""

    def __init__(self, limits: Floor, room: WalkingRoom) -> None:
        self._limits, self._room = limits, room
        self._recent: deque[tuple[float, Place]] = deque()
        self.place: Place | None = None
        """None while the head is not tracked."""
        self.facing_rad = 0.0
        self.lost = False
        """Whether the path has a gap or a jump, until this is set back."""
        self._missed = False

    def feed(self, time_s: float, head: Matrix | None) -> None:
        recent = self._recent
        self.place = None if head is None else (float(head[0, 3]), -float(head[2, 3]))
        if recent:
            last_s, last = recent[-1]
            gap = (head is None or self._missed) and time_s - last_s > _LONGEST_GAP_S
            reach_m = _FASTEST_M_S * max(time_s - last_s, 0.02)
            if gap or (self.place is not None and dist(last, self.place) > reach_m):
                self.lost = True
                recent.clear()
        self._missed = head is None
        if head is not None and self.place is not None:
            self.facing_rad = atan2(-head[0, 2], head[2, 2])
            recent.append((time_s, self.place))
            while len(recent) > 2 and time_s - recent[1][0] >= _VELOCITY_OVER_S:
                recent.popleft()

    @property
    def standing(self) -> bool:
        return self._span_s >= _VELOCITY_OVER_S / 2 and hypot(*self._velocity) < _STANDING_M_S

    @property
    def must_stop(self) -> bool:
        """Whether they would come too near to the edge. Walking away from it is always allowed."""
        if not self._recent:
            return False
        (x, z), (vx, vz), ahead_s = self._recent[-1][1], self._velocity, self._room.stopping_s
        then_m = self._limits.clearance_m((x + ahead_s * vx, z + ahead_s * vz))
        return then_m < min(self._room.clearance_m, self._limits.clearance_m((x, z)) + _INWARD_M)

    def distance_to(self, place: Place) -> float:
        return inf if self.place is None else dist(self.place, place)

    @property
    def _span_s(self) -> float:
        return self._recent[-1][0] - self._recent[0][0] if self._recent else 0.0

    @property
    def _velocity(self) -> Place:
        if not (span_s := self._span_s):
            return 0.0, 0.0
        (_, (x0, z0)), (_, (x1, z1)) = self._recent[0], self._recent[-1]
        return (x1 - x0) / span_s, (z1 - z0) / span_s
