"""Checks of a task's responses. The default checks follow from the roles of its columns."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from statistics import fmean, median, pstdev
from typing import Any, Literal

import numpy as np

from belieflab.records.columns import CORRECT, DeclaredCurve
from belieflab.records.schema import MAIN, PRACTICE, TaskDescription, Trial
from belieflab.records.session import Session
from belieflab.session.quality.charts import Chart, trend_chart
from belieflab.session.quality.trends import Expectation, Trend

Grade = Literal["fine", "look", "unknown"]
TrendPair = tuple[float | None, float | None] | None

WINDOW = 20
"""How many of the latest attempts are checked for odd responding."""
MOST_CHARTS = 6
_MANY_VOID = 6
_TOO_FAST_S = 0.2
_SAME_LOG_SD = 0.05
_ADAPTIVE_RHO = 0.1  # Adaptive trials stay near the threshold, where the level explains little.


@dataclass(frozen=True)
class Item:
    """One row of the quality report."""

    topic: str
    grade: Grade
    text: str


def grade_of(doubtful: bool) -> Grade:
    return "look" if doubtful else "fine"


class QualityChecks:
    """A task's checks for the live view and the quality report. Subclass it for further ones."""

    expectation: Expectation | None = None
    trend_columns: tuple[str, str] | None = None
    """The stimulus, and the response that should rise with it."""
    amount_column: str | None = None
    """A positive response that should not always be the same."""
    choice_column: str | None = None
    same_choice = "the same answer is chosen every time"
    hasty_choice = "answers come too fast for a look at the stimulus"
    caption = (
        "Each dot is a valid trial, and an outlier is drawn at the edge. For choices, a dot is "
        "the share of one choice at a level. The line runs through the middle of the dots, and "
        "should rise. Rho is the rank correlation."
    )

    def __init__(self, task: TaskDescription) -> None:
        self.choice_column = self.choice_column or task.roles.get("choice")
        numbers = {r: n for r, n in task.roles.items() if task.columns[n].type in ("float", "int")}
        if self.expectation is None and "target" in numbers and "response" in numbers:
            target, response = self.trend_columns = numbers["target"], numbers["response"]
            self.expectation = Expectation(
                target, response, "responses should grow with the target"
            )
            self.amount_column = response
        self._level_column = name = numbers.get("level")
        self._curve = (task.columns[name].curve if name else None) or DeclaredCurve()

    def assess(self, session: Session) -> tuple[list[Item], list[Chart]]:
        """Return the task's own rows of the report, and its charts."""
        if self.expectation is not None:
            return _assess_trends(session, self.expectation, self.trend)
        if self._level_column and self.choice_column:
            choice = self._curve.success or self.choice_column
            return _assess_choices(session, self._level_column, choice, self._curve)
        return [], []

    def trend(self, trials: Iterable[Trial]) -> Trend:
        """Return the trend of the valid trials, without practice."""
        return _trend_of(map(self.trend_pair, _counting(trials)))

    def trend_pair(self, trial: Any) -> TrendPair:
        """Return a trial's stimulus and response, or None to leave it out of the trend."""
        if self.trend_columns is None:
            return None
        return getattr(trial, self.trend_columns[0]), getattr(trial, self.trend_columns[1])

    def response_warnings(self, attempts: Sequence[Trial]) -> Iterator[str]:
        """Yield warnings about the last twenty attempts. None reveals whether a response was right.

        Attempts that a pause interrupted do not count.
        """
        recent = [trial for trial in attempts[-5 * WINDOW :] if trial.rt_s is not None]
        if sum(not trial.valid for trial in recent[-WINDOW:]) >= _MANY_VOID:
            yield "many attempts are void"
        if len(valid := [trial for trial in recent if trial.valid][-WINDOW:]) == WINDOW:
            yield from self.warnings_for_valid_trials(valid)

    def warnings_for_valid_trials(self, trials: Sequence[Any]) -> Iterator[str]:
        """Yield warnings about the last twenty valid trials, such as always giving one answer."""
        if name := self.choice_column:
            if name != CORRECT and len({getattr(trial, name) for trial in trials}) == 1:
                yield self.same_choice
            if sum(trial.rt_s < _TOO_FAST_S for trial in trials) >= WINDOW / 2:
                yield self.hasty_choice
        if (name := self.amount_column) and _nearly_equal([getattr(t, name) for t in trials]):
            stimuli = [pair[0] if pair else None for pair in map(self.trend_pair, trials)]
            if len(set(stimuli)) > 1:
                yield "the responses are all nearly the same"

    def tracker_status(self, recent: Sequence[Any]) -> tuple[str, bool]:
        """Return the live view's words on the tracker, and whether they are an alarm."""
        return "streaming", False


def _assess_trends(
    session: Session, expected: Expectation, trend_of: Callable[[Iterable[Trial]], Trend]
) -> tuple[list[Item], list[Chart]]:
    """Test in each phase whether the responses rise with the stimulus."""
    topic = "Responses rise"
    phases = dict.fromkeys(trial.phase for trial in session.trials if trial.phase != PRACTICE)
    trends = {p or MAIN: trend_of(t for t in session.trials if t.phase == p) for p in phases}
    trends = {phase: trend for phase, trend in trends.items() if len(trend.stimuli)}
    if not trends:
        return [Item(topic, "unknown", "There are no trials to tell from.")], []
    words = {"rising": "they do", "flat": "they hardly do", "unclear": "it is unclear"}
    # Flat phases are shown first, so that a long protocol cannot hide them.
    shown = set(sorted(trends, key=lambda phase: trends[phase].verdict != "flat")[:MOST_CHARTS])
    parts = [
        f"{phase} {words[trend.verdict]}"
        + ("" if trend.rho is None else f" (rho {trend.rho:z.2f})")
        for phase, trend in trends.items()
        if phase in shown
    ]
    text = f"{expected.claim[:1].upper()}{expected.claim[1:]}. In {'; in '.join(parts)}."
    verdicts = {trend.verdict for trend in trends.values()}
    grade: Grade = "look" if "flat" in verdicts else "fine" if "rising" in verdicts else "unknown"
    charts = [trend_chart(phase, trends[phase], expected) for phase in trends if phase in shown]
    return [Item(topic, grade, text)], charts


def _assess_choices(
    session: Session, level: str, choice: str, curve: DeclaredCurve
) -> tuple[list[Item], list[Chart]]:
    """Test whether the share of one choice rises with the level.

    A task does not say which alternative belongs to high levels, so this takes the one that was
    chosen at the highest mean level. Swapped keys therefore show only in the alternative's name.
    Where a task has several psychometric functions, levels count from the median of their own.
    """

    def answers(trials: Iterable[Trial]) -> list[tuple[float, Any]]:
        functions: dict[object, list[tuple[float, Any]]] = {}
        for trial in _counting(trials):
            if None not in (pair := (getattr(trial, level), getattr(trial, choice))):
                own = tuple(getattr(trial, name, None) for name in curve.by or ())
                functions.setdefault(own, []).append(pair)
        centres = [median(x for x, _ in own) if curve.by else 0 for own in functions.values()]
        return [
            (x - centre, chosen)
            for centre, own in zip(centres, functions.values(), strict=True)
            for x, chosen in own
        ]

    levels_by_choice: dict[Any, list[float]] = {}
    for value, chosen in answers(session.trials):
        levels_by_choice.setdefault(chosen, []).append(value)
    alternative = max(levels_by_choice, key=lambda one: fmean(levels_by_choice[one]), default=None)
    expected = Expectation(
        f"{level}, from its condition's median" if curve.by else level,
        f"share of {choice} = {alternative}",
        f"answers with {choice} = {alternative} should get more frequent as {level} grows",
    )

    def trend_of(trials: Iterable[Trial]) -> Trend:
        trend = _trend_of((x, chosen == alternative) for x, chosen in answers(trials))
        return replace(trend, clear_rho=_ADAPTIVE_RHO) if curve.adaptive else trend

    return _assess_trends(session, expected, trend_of)


def _counting(trials: Iterable[Trial]) -> Iterator[Trial]:
    return (trial for trial in trials if trial.valid and trial.phase != PRACTICE)


def _trend_of(pairs: Iterable[TrendPair]) -> Trend:
    known = [pair for pair in pairs if pair is not None and None not in pair]
    return Trend(*np.array(known, dtype=float).reshape(-1, 2).T)


def _nearly_equal(amounts: Sequence[float | None]) -> bool:
    logs = [log(amount) for amount in amounts if amount and amount > 0]
    return len(logs) == len(amounts) and pstdev(logs) < _SAME_LOG_SD
