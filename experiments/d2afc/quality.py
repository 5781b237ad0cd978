"""The quality checks for D-2AFC."""

from typing import Any

from belieflab.experiments.size_shared.quality import BallChoiceChecks
from belieflab.session.quality.trends import Expectation


class D2afcChecks(BallChoiceChecks):
    expectation = Expectation(
        "left ball nearer by (m)",
        "share of choices for the left",
        "choices between like balls should follow their distances",
    )

    def trend_pair(self, trial: Any) -> tuple[float, float] | None:
        # Between unlike balls a wrong belief about size may decide, and that is no fault.
        if trial.left_object != trial.right_object:
            return None
        return trial.right_distance_m - trial.left_distance_m, float(trial.choice == "left")
