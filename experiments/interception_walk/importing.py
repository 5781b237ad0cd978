"""Importing walks, from a table with one row for each sample."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import dist
from statistics import median
from typing import ClassVar

from belieflab.experiments.interception_walk.course import summary_of
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.records.importing.kind import ProtocolImport, Values

_LONGEST_GAP_S = 0.3
_LONGEST_WALK_S = 60.0
_FARTHEST_M = 50.0
_SPEEDS_M_S = (0.3, 4.0)


class WalkImport(ProtocolImport[WalkProtocol]):
    stimulus = ()
    response = "path"
    only_positive = False
    channel_defaults: ClassVar[Mapping[str, float]] = {"target_visible": 1.0}

    def complete(self, values: Values) -> Values:
        if not (path := values.get("path")):
            return {}
        if odd := {row[5] for row in path} - {0, 1}:
            raise ValueError(f"target_visible must be 1 or 0, but is {min(odd):g} in this trial")
        return summary_of(path, self.settings.reach_m)

    def impossible(self, values: Values) -> str | None:
        path = values.get("path", ())
        if len(path) == 1:
            return "the path has only one sample"
        if any(later[0] - row[0] > _LONGEST_GAP_S + 1e-6 for row, later in pairwise(path)):
            return f"the path has a gap of over {_LONGEST_GAP_S} s"
        if any(dist(row[1:3], row[3:5]) > _FARTHEST_M for row in path):
            return f"the target is over {_FARTHEST_M:g} m away"
        # A tracker that has lost its marker may write 0, or a code such as 999.
        for row, later in pairwise(path):
            reach_m = 0.1 + 2 * _SPEEDS_M_S[1] * (later[0] - row[0])
            if max(dist(row[1:3], later[1:3]), dist(row[3:5], later[3:5])) > reach_m:
                return "the path jumps"
        return None

    def check(self, rows: Sequence[Values]) -> None:
        if not (walks := [row for row in rows if len(row.get("path", ())) > 1]):
            raise ValueError(
                "no trial has two samples. The table needs a row for each moment of each walk, "
                "and the same number under trial in all rows of a walk"
            )
        if (duration_s := median(row["duration_s"] for row in walks)) > _LONGEST_WALK_S:
            raise ValueError(
                f"a walk typically lasts {duration_s:g}, which looks like milliseconds. If so, add "
                "--scale time_s=0.001"
            )
        speed_m_s = median(row["walker_speed_m_s"] for row in walks)
        apart_m = median(dist(row["path"][0][1:3], row["path"][0][3:5]) for row in walks)
        if not _SPEEDS_M_S[0] <= speed_m_s <= _SPEEDS_M_S[1] or apart_m > _FARTHEST_M:
            raise ValueError(
                f"the walker's speed is typically {speed_m_s:.3g}, and the target {apart_m:.3g} "
                "away, which fits no walk in metres and seconds. Convert each column, as with "
                "--scale x_m=0.001. Check too that z_m is the second axis of the floor, and not "
                "the height"
            )
