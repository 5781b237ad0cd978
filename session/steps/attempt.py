"""Going through a trial's procedure once, whoever gives the steps' results."""

from collections.abc import Callable, Generator, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from belieflab.session.steps.key_steps import LeadIn, TrialStep
from belieflab.session.steps.mistakes import TaskError, Void, own_code, place_of
from belieflab.session.steps.results import MadeUpAnswer, StepResult

MAX_STEPS = 10_000
TIMED_OUT = "no response came in time"

Procedure = Generator[TrialStep, Any, Mapping[str, Any] | None]
ResultSource = Callable[[TrialStep], StepResult | None]
"""Gives a step's result, or None where it has no more."""


@dataclass
class Attempt:
    """The steps of one attempt, and how it ended. An error leaves it as far as it got."""

    steps: list[TrialStep] = field(default_factory=list)
    results: list[StepResult] = field(default_factory=list)
    columns: dict[str, Any] = field(default_factory=dict)
    void: Void | None = None
    ended: bool = False
    """Whether the procedure returned or was voided."""
    is_outcome: bool = False
    """Whether these are the steps that follow a valid trial."""

    def times(self) -> dict[str, float | None]:
        """Return the usual ``onset_s`` and ``rt_s``: the first step's and the last response's."""
        pairs = zip(self.steps, self.results, strict=True)
        onsets_s = (result.onset_s for step, result in pairs if not isinstance(step, LeadIn))
        rts_s = (result.rt_s for result in reversed(self.results) if result.rt_s is not None)
        return {"onset_s": next(onsets_s, None), "rt_s": next(rts_s, None)}

    def go_through(self, procedure: Procedure, source: ResultSource, file: Path) -> "Attempt":
        result = None
        try:
            while True:
                with own_code(file):
                    try:
                        step = procedure.send(result)
                    except StopIteration as end:
                        self.columns, self.ended = _as_columns(end.value, procedure), True
                        return self
                self._check(step, procedure)
                if (result := _result_of(step, source, file)) is None:
                    return self
                self.steps.append(step)
                self.results.append(result)
                if result.missed and not step.allow_miss:
                    raise Void(TIMED_OUT)
        except Void as void:
            self.void, self.columns, self.ended = void, dict(void.columns), True
            return self

    def _check(self, step: Any, procedure: Procedure) -> None:
        if not isinstance(step, TrialStep):
            raise TaskError(
                f"{place_of(procedure)}: a trial yields steps, such as Show(scene, 0.5), but this "
                f"is {step!r:.60}. For steps from another function, write 'yield from'."
            )
        if len(self.steps) >= MAX_STEPS:
            raise TaskError(
                f"{place_of(procedure)}: the trial has not ended after {MAX_STEPS:,} steps. "
                "See to it that its loop ends."
            )


def from_log(logged: Iterable[dict[str, Any]], name: str, check_times: bool) -> ResultSource:
    """Return the logged results in turn, and refuse a step that is not the logged one."""
    remaining = enumerate(logged, 1)

    def source(step: TrialStep) -> StepResult | None:
        number, values = next(remaining, (0, None))
        if values is None:
            return None
        result = StepResult.from_log(values)
        now, then = (type(step).__name__, step.limit_s), (result.step, result.limit_s)
        if now[0] != then[0] or (check_times and _in_words(*now) != _in_words(*then)):
            raise not_repeatable(
                name, f"step {number} was {_in_words(*then)}, and is now {_in_words(*now)}"
            )
        return result

    return source


def made_up(answer: MadeUpAnswer, max_steps: int = 200) -> ResultSource:
    """Return results as if each response had been this one, for a bounded number of steps."""
    results: list[StepResult] = []

    def source(step: TrialStep) -> StepResult | None:
        if len(results) >= max_steps and step.waits:
            return None
        onset_s = (results[-1].end_s or 0.0) if results else 0.0
        results.append(result := StepResult(type(step).__name__, onset_s, step.limit_s))
        if answer.missed and step.allow_miss and step.limit_s is not None:
            result.missed, result.end_s = True, onset_s + (answer.missed_after_s or step.limit_s)
        else:
            step.make_up(result, answer)
        return result

    return source


def not_repeatable(name: str, difference: str) -> TaskError:
    return TaskError(
        f"A trial of {name} does not come out the same twice: {difference}. If the task's code has "
        "changed since the session, put the old code back. Otherwise draw only from the 'random' "
        "that the task is given, read no clock, and keep nothing in variables between trials."
    )


def _result_of(step: TrialStep, source: ResultSource, file: Path) -> StepResult | None:
    try:
        return source(step)
    except Void as void:  # The log could not tell in which frame that was.
        raise TaskError(
            f"{file}: Void('{void.reason}') is raised within a step. Raise it in the trial itself, "
            "after the step has ended."
        ) from void


def _in_words(kind: str, limit_s: float | None) -> str:
    return kind if limit_s is None else f"{kind} for {limit_s:.6g} s"


def _as_columns(returned: Any, procedure: Procedure) -> dict[str, Any]:
    if not isinstance(returned, Mapping | None):
        raise TaskError(
            f"{place_of(procedure)}: a trial returns its results by their columns, as in "
            f'{{"answer": 3}}, but this one returned {returned!r:.60}.'
        )
    return dict(returned or {})
