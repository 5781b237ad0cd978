"""Following the real puck sample by sample: does it rest, may it be seen, is its shot over?

It vanishes at the release line, or as soon as a brisk movement stops gaining speed, and appears
only at rest behind the line. A slide or a rebound that could be seen would teach the friction.
"""

from collections import deque
from itertools import chain
from math import dist, inf, nan
from typing import NamedTuple

import numpy as np

from belieflab.physics.optics import Matrix, from_rows
from belieflab.physics.table import OFF_TABLE_M, PuckFrame

REST_S, REST_M = 0.3, 0.003
_BRISK_M_S = 0.3
_STEP_S = 0.02
_LOST_MOVING_S, _LOST_RESTING_S = 0.04, 0.25
_SHOT_S, _SETTLING_S = 1.5, 0.1
_KEPT_SAMPLES = 2000


class PuckSample(NamedTuple):
    """The puck's centre. Where it was lost, all but the time is NaN."""

    time_s: float
    right_m: float
    ahead_m: float
    height_m: float


class PuckWatch:
    """Is fed the tracker's samples, and decides from them whether the puck is shown."""

    def __init__(self, frame: PuckFrame) -> None:
        self.pose: Matrix | None = None
        """Where the puck is to be drawn, or None while it is hidden."""
        self.track: deque[PuckSample] = deque(maxlen=_KEPT_SAMPLES)
        """The samples since the puck last appeared."""
        self.lost_frames = 0
        self.crossed = False
        """Whether it has passed the line since it last appeared."""
        self.moved_s: float | None = None
        """When it last left a rest while it could be seen, as received."""
        self._frame = frame
        self._seen: deque[PuckSample] = deque(maxlen=100)
        self._anchor = PuckSample(-inf, inf, inf, inf)
        self._clock_s, self._clock_shift_s = -inf, 0.0
        self._hidden_s = self._farthest_s = -inf
        self._farthest_m = -inf

    @property
    def resting(self) -> bool:
        steady = self._anchor.time_s + REST_S <= self._seen[-1].time_s if self._seen else False
        return steady and abs(self._anchor.height_m) < OFF_TABLE_M and self.lost_s < _LOST_RESTING_S

    @property
    def lost_s(self) -> float:
        return self._clock_s - self._seen[-1].time_s if self._seen else inf

    @property
    def shot_over(self) -> bool:
        """Whether a hidden puck has turned back or stopped, or has had time enough to."""
        turned = self.crossed and self._seen[-1].time_s - self._farthest_s > _SETTLING_S
        return self.resting or turned or self._clock_s - self._hidden_s > _SHOT_S

    def rests_behind(self, run_up_m: float) -> bool:
        return self.pose is not None and self.resting and self._anchor.ahead_m <= -run_up_m

    def appear_if_back(self) -> None:
        if self.pose is None and self.resting and self._anchor.ahead_m < -REST_M:
            self.pose, self.crossed, self._farthest_m = self._latest, False, -inf
            self.track.clear()

    def feed(self, received_s: float, tracker_s: float, body: tuple[float, ...] | None) -> None:
        if tracker_s + self._clock_shift_s <= self._clock_s:  # QTM has begun a new measurement.
            self._clock_shift_s = self._clock_s + 2 * _LOST_MOVING_S - tracker_s
        self._clock_s = time_s = tracker_s + self._clock_shift_s
        if body is None:
            self.lost_frames += 1
            self.track.append(PuckSample(time_s, nan, nan, nan))
            if self.lost_s > (_LOST_RESTING_S if self.resting else _LOST_MOVING_S):
                self._hide()
            return
        self._latest: Matrix = self._frame.on_table(from_rows(body))
        right_m, height_m, behind_m = self._latest[:3, 3].tolist()
        point = PuckSample(time_s, right_m, -behind_m, height_m)
        if dist(point[1:], self._anchor[1:]) > REST_M or self.lost_s > _LOST_RESTING_S:
            if self.pose is not None and self.resting:
                self.moved_s = received_s
            self._anchor = point
        self.track.append(point)
        self._seen.append(point)
        if point.ahead_m > self._farthest_m + REST_M:
            self._farthest_m, self._farthest_s = point.ahead_m, time_s
        self.crossed = self.crossed or point.ahead_m >= 0
        if self.pose is not None and (self.crossed or self._coasts()):
            self._hide()
        elif self.pose is not None:
            self.pose = self._latest

    def points(self) -> Matrix:
        return np.fromiter(chain.from_iterable(self.track), float).reshape(-1, 4)

    def _hide(self) -> None:
        if self.pose is not None:
            self.pose, self._hidden_s = None, self._clock_s

    def _coasts(self) -> bool:
        marks = [self._seen[-1]]
        for point in reversed(self._seen):
            if marks[-1].time_s - point.time_s >= _STEP_S:
                marks.append(point)
                if len(marks) == 3:
                    now, before = (
                        dist(a[1:3], b[1:3]) / (a.time_s - b.time_s)
                        for a, b in (marks[:2], marks[1:])
                    )
                    return before > _BRISK_M_S and now < before
        return False
