"""The quality checks for haptic puck sliding."""

from collections.abc import Sequence
from typing import Any

from belieflab.physics.release import LOST
from belieflab.records.session import Session
from belieflab.session.quality.charts import Chart
from belieflab.session.quality.checks import Item, QualityChecks, grade_of
from belieflab.session.quality.trends import Expectation

_MAX_LOST_SHARE = 0.05
_MANY_LOST = 3


class HapticChecks(QualityChecks):
    expectation = Expectation(
        "distance (m)", "release speed (m/s)", "pushes should get faster with distance"
    )
    trend_columns = ("distance_m", "release_speed_m_s")
    amount_column = "release_speed_m_s"

    def assess(self, session: Session) -> tuple[list[Item], list[Chart]]:
        items, charts = super().assess(session)
        pushes: Sequence[Any] = session.trials
        if gaps := [bool(trial.lost_frames) for trial in pushes if trial.lost_frames is not None]:
            spoilt = sum(trial.void_reason == LOST for trial in pushes)
            text = (
                f"It lost sight of the puck in {sum(gaps)} of {len(gaps)} attempts, "
                f"and in {spoilt} at the release."
            )
            items.append(Item("Tracker", grade_of(spoilt > _MAX_LOST_SHARE * len(gaps)), text))
        return items, charts

    def tracker_status(self, recent: Sequence[Any]) -> tuple[str, bool]:
        text, gaps = "streaming", sum(bool(trial.lost_frames) for trial in recent)
        if recent:
            text += f"; it lost sight of the puck in {gaps} of the last {len(recent)} trials"
        if spoilt := sum(trial.void_reason == LOST for trial in recent):
            text += f", {spoilt} of them at the release"
        return text, spoilt >= _MANY_LOST
