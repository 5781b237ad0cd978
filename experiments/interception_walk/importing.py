"""Importing walks, from a table with one row for each sample."""

from collections.abc import Sequence
from itertools import pairwise
from math import dist
from statistics import median

from belieflab.experiments.interception_walk.course import summary_of
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.records.columns import Samples
from belieflab.records.importing.kind import ProtocolImport, Values

_LONGEST_GAP_S = 0.3
_LONGEST_WALK_S = 60.0
_FARTHEST_M = 50.0
_SPEEDS_M_S = (0.3, 4.0)
_HEAD_BOB_M = 0.2


class WalkImport(ProtocolImport[WalkProtocol]):
    stimulus = ()
    response = "path"
    only_positive = False
    boolean_channels = ("target_visible",)

    def complete(self, values: Values) -> Values:
        if not (path := values.get("path")):
            return {}
        if odd := {row[5] for row in path} - {0, 1}:
            raise ValueError(f"target_visible must be 1 or 0, but is {min(odd):g} in this trial")
        shown = next((number for number, row in enumerate(path) if row[5]), 0)
        return summary_of(path[shown:], self.settings.reach_m)

    def cut_short(self, samples: Samples, lost: Samples) -> str | None:
        """A lost run-up does no harm, and nor does what is lost after a hit."""
        if any(row[0] < -_LONGEST_GAP_S and row[5] == 1 for row in lost):
            return f"the path lacks over {_LONGEST_GAP_S} s of its start"
        after_s = max(row[0] for row in lost) - samples[-1][0]
        if after_s > _LONGEST_GAP_S and not summary_of(samples, self.settings.reach_m)["hit"]:
            return f"the path lacks over {_LONGEST_GAP_S} s of its end"
        return None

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
        for axis, channels in (("x_m", (1, 3)), ("z_m", (2, 4))):
            if median(_widest_span_m(row["path"], channels) for row in walks) < _HEAD_BOB_M:
                raise ValueError(
                    f"neither the walker nor the target moves along {axis}, so it looks like the "
                    "height. x_m and z_m must be the two axes of the floor, and the same for the "
                    f"target: name them as in --column {axis}=Y"
                )
        speed_m_s = median(row["walker_speed_m_s"] or 0 for row in walks)
        apart_m = median(dist(row["path"][0][1:3], row["path"][0][3:5]) for row in walks)
        if not _SPEEDS_M_S[0] <= speed_m_s <= _SPEEDS_M_S[1] or apart_m > _FARTHEST_M:
            raise ValueError(
                f"the walker's speed is typically {speed_m_s:,.2f}, and the target {apart_m:,.2f} "
                "away, which fits no walk in metres and seconds. Convert each of x_m, z_m, "
                "target_x_m and target_z_m: from millimetres, as with --scale x_m=0.001"
            )


def _widest_span_m(path: Samples, channels: Sequence[int]) -> float:
    return max(max(row[n] for row in path) - min(row[n] for row in path) for n in channels)
