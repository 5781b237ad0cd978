"""The quality checks for walking to a moving target."""

from collections.abc import Sequence
from typing import Any

from belieflab.experiments.interception_walk.walking import LOST
from belieflab.records.session import Session
from belieflab.session.quality.charts import Axis, Chart
from belieflab.session.quality.checks import Item, QualityChecks, grade_of

_FEWEST_HITS = 0.5
_MOST_CUT_SHORT = 0.2
_MOST_LOST = 0.05
_POINTS = 15


class WalkChecks(QualityChecks):
    caption = "Each line is one walk, seen from above. They should fan out to both sides."

    def assess(self, session: Session) -> tuple[list[Item], list[Chart]]:
        attempts: Sequence[Any] = session.trials
        if not (walks := [one for one in attempts if one.valid and one.path]):
            return [Item("Hits", "unknown", "There are no walks to tell from.")], []
        hits, total = sum(bool(one.hit) for one in walks), len(walks)
        text = f"{hits} of {total} walks came within reach of the target."
        items = [Item("Hits", grade_of(hits < _FEWEST_HITS * total), text)]
        stopped, escaped = (sum(w.ending == end for w in walks) for end in ("edge", "escaped"))
        if any(one.ending for one in walks):
            text = f"The target escaped in {escaped}, and the edge stopped {stopped}."
            items.append(
                Item("Cut short", grade_of(stopped + escaped > _MOST_CUT_SHORT * total), text)
            )
        if any(one.display == "vr" for one in walks):
            lost = sum(one.void_reason == LOST for one in attempts)
            text = f"It was lost in {lost} of {len(attempts)} attempts."
            items.append(Item("Tracking", grade_of(lost > _MOST_LOST * len(attempts)), text))
        lines = [
            [(row[1], row[2]) for row in one.path[:: max(len(one.path) // _POINTS, 1)]]
            for one in walks
        ]
        x_m, z_m = zip(*(point for line in lines for point in line), strict=True)
        across = Axis("right (m)", min(x_m) - 0.2, max(x_m) + 0.2)
        ahead = Axis("ahead (m)", min(z_m), max(z_m) + 0.2)
        return items, [Chart("walks", across, ahead, [], lines)]
