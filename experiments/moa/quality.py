"""The quality checks for the method of adjustment."""

from collections.abc import Iterator, Sequence
from typing import Any

from belieflab.records.session import Session
from belieflab.session.quality.charts import Chart
from belieflab.session.quality.checks import WINDOW, Item, QualityChecks, grade_of
from belieflab.session.quality.trends import Expectation

_MAX_LIMIT_SHARE = 0.1


class MoaChecks(QualityChecks):
    expectation = Expectation(
        "fixed ball's distance (m)",
        "moved ball's distance (m)",
        "settings should follow the fixed ball's distance",
    )
    trend_columns = ("fixed_distance_m", "final_distance_m")

    def assess(self, session: Session) -> tuple[list[Item], list[Chart]]:
        items, charts = super().assess(session)
        valid: list[Any] = [trial for trial in session.trials if trial.valid]
        if limits := [trial.at_limit for trial in valid if trial.at_limit is not None]:
            count = sum(limits)
            text = f"The ball was left at an end of its range in {count} of {len(limits)} trials."
            items.append(Item("Range", grade_of(count > _MAX_LIMIT_SHARE * len(limits)), text))
        return items, charts

    def warnings_for_valid_trials(self, trials: Sequence[Any]) -> Iterator[str]:
        if sum(one.final_distance_m == one.start_distance_m for one in trials) >= WINDOW / 2:
            yield "the ball is mostly left where it starts"
