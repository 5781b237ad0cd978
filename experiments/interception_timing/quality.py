"""The quality checks for interception timing."""

from typing import Any

from belieflab.session.quality.checks import QualityChecks
from belieflab.session.quality.trends import Expectation


class TimingChecks(QualityChecks):
    expectation = Expectation(
        "true travel time (s)",
        "time to the press (s)",
        "presses should come later for slower stripes",
    )
    amount_column = "response_s"

    def trend_pair(self, trial: Any) -> tuple[float, float | None]:
        return trial.distance_deg / trial.speed_deg_s, trial.response_s
