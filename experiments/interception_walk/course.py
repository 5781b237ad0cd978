"""Where the target is, and when a walk is over."""

from dataclasses import dataclass, field
from itertools import pairwise
from math import cos, dist, hypot, inf, radians, sin
from typing import Any

from belieflab.experiments.interception_walk.records import Ending, WalkStimulus
from belieflab.records.columns import Samples

Place = tuple[float, float]
"""To the right and ahead, in metres."""
_MISSED_M = 0.5
"""A walker who is this much farther from the target than they have been has missed it."""
_SEARCH_STEP_S = 0.02
_SPEED_STEP_S = 0.1


@dataclass(frozen=True)
class Floor:
    """A rectangle that is as wide to the left as to the right."""

    half_width_m: float
    back_m: float
    front_m: float

    @property
    def size_m(self) -> tuple[float, float]:
        return 2 * self.half_width_m, self.front_m - self.back_m

    @property
    def middle_m(self) -> float:
        return (self.front_m + self.back_m) / 2

    def grown(self, by_m: float) -> "Floor":
        return Floor(self.half_width_m + by_m, self.back_m - by_m, self.front_m + by_m)

    def clearance_m(self, place: Place) -> float:
        """Return the distance to the nearest edge, which is negative outside."""
        x, z = place
        return min(self.half_width_m - abs(x), z - self.back_m, self.front_m - z)


def target_place(stimulus: WalkStimulus, time_s: float) -> Place:
    before_s = min(time_s, stimulus.change_s or inf)
    gone_m = before_s * (stimulus.target_speed_m_s or 0)
    gone_m += (time_s - before_s) * (stimulus.later_speed_m_s or 0)
    direction = radians(stimulus.direction_deg or 0)
    return gone_m * sin(direction), (stimulus.distance_m or 0) + gone_m * cos(direction)


def is_visible(stimulus: WalkStimulus, time_s: float) -> bool:
    return not (stimulus.hidden_from_s or 0) <= round(time_s, 6) < (stimulus.hidden_until_s or 0)


def meeting(stimulus: WalkStimulus, speed_m_s: float, longest_s: float) -> Place | None:
    """Return the first place at which a straight walk can meet the target."""
    for step in range(int(longest_s / _SEARCH_STEP_S)):
        if hypot(*(place := target_place(stimulus, step * _SEARCH_STEP_S))) <= (
            speed_m_s * step * _SEARCH_STEP_S
        ):
            return place
    return None


@dataclass
class WalkLog:
    """Keeps one walk's samples, and knows when it is over: for people and observers alike."""

    stimulus: WalkStimulus
    arena: Floor
    contact_m: float
    longest_s: float
    samples: list[tuple[float, ...]] = field(default_factory=list)
    _closest_m: float = inf

    def add(self, time_s: float, place: Place) -> Ending | None:
        target = target_place(self.stimulus, time_s)
        row = (time_s, *place, *target, float(is_visible(self.stimulus, time_s)))
        self.samples.append(tuple(round(float(value), 5) for value in row))
        distance_m = dist(place, target)
        self._closest_m = min(self._closest_m, distance_m)
        if distance_m <= self.contact_m:
            return "met"
        if distance_m > self._closest_m + _MISSED_M:
            return "missed"
        if self.arena.clearance_m(target) < 0:
            return "escaped"
        return "timeout" if time_s >= self.longest_s else None


def summary_of(path: Samples, reach_m: float) -> dict[str, Any]:
    """Return the columns that follow from a path."""
    closest_m = min(dist(row[1:3], row[3:5]) for row in path)
    # A tracker's jitter would add to the length of a path that is summed from frame to frame.
    corners = [path[0]]
    for row in path[1:]:
        if row[0] - corners[-1][0] >= _SPEED_STEP_S - 1e-6 or row is path[-1]:
            corners.append(row)
    length_m = sum(dist(one[1:3], other[1:3]) for one, other in pairwise(corners))
    duration_s = path[-1][0] - path[0][0]
    return {
        "closest_m": closest_m,
        "hit": closest_m < reach_m,
        "duration_s": duration_s,
        "walker_speed_m_s": length_m / duration_s if duration_s else None,
    }
