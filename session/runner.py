"""The one runner. It takes steps from the log while that lasts, and then from a responder.

Running and simulating start with an empty log, resuming has both, and verifying has no responder.
"""

from collections.abc import Callable, Iterable
from itertools import count
from typing import Any, Protocol

from pydantic import ValidationError

from belieflab.configs.errors import UserError
from belieflab.records.schema import (
    TRIAL_COLUMNS,
    End,
    Event,
    Header,
    PassiveTrial,
    Response,
    Trial,
)
from belieflab.records.table import same_value
from belieflab.records.writer import Recorder
from belieflab.session.design.schedule import session_schedule
from belieflab.session.experiment import Experiment, FailedAttempt, Instructions, PlannedTrial
from belieflab.session.source_copies import noting_changed_source

AnyExperiment = Experiment[Any, Any, Any, Any]


class Responder(Protocol):
    """A person or an observer."""

    def read(self, instructions: Instructions) -> None: ...

    def watch(self, passive: PassiveTrial) -> float:
        """Watch a passive trial, and return its onset."""

    def answer(self, planned: PlannedTrial, attempt: int) -> Response: ...

    def see_outcome(self, trial: Trial) -> None: ...

    def wait_for(self, sync: Callable[[], None]) -> None:
        """Let the log reach the disk."""

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        """Do what is slow or unbounded, now that the event is safely on disk."""


class Mismatch(UserError):
    """The log is not what its protocol, seed and responses give."""


class Runner:
    """Creating one runs the logged steps through the experiment, and raises on a mismatch."""

    def __init__(
        self, experiment: AnyExperiment, logged: Iterable[Trial | PassiveTrial] = ()
    ) -> None:
        self._experiment = experiment
        self._schedule = session_schedule(experiment)
        self._unread: dict[str, Instructions] = {}
        self._attempts = count(1)
        with noting_changed_source(type(experiment), experiment.header):
            self._step = self._advance(None)
            for event in (own_record(experiment, event) for event in logged):
                self._check(event)
                self._unread.pop("break", None)
                self._move_past(event)

    @property
    def done(self) -> bool:
        return self._step is None

    @property
    def next_step(self) -> str:
        return "the end" if self._step is None else _name(self._step)

    def run(self, responder: Responder, recorder: Recorder, sitting: int) -> None:
        """Go on to the end. Each step is on disk before the next begins."""
        while (step := self._step) is not None:
            for role in list(self._unread):
                responder.read(self._unread.pop(role))
            event: Trial | PassiveTrial
            if isinstance(step, PassiveTrial):
                onset_s = responder.watch(step)
                event = step.model_copy(update={"sitting": sitting, "onset_s": onset_s})
                recorder.append(event)
            else:
                attempt = next(self._attempts)
                try:
                    response = responder.answer(step, attempt)
                except FailedAttempt as failure:
                    recorder.append(self._record(step, attempt, sitting, failure.response))
                    raise
                event = self._record(step, attempt, sitting, response)
                recorder.append(event)  # Before the outcome, which may take seconds to show.
                responder.see_outcome(event)
            self._move_past(event)
            if self.done:
                break
            responder.wait_for(recorder.sync)
            responder.get_ready(event)
        recorder.append(End())
        responder.wait_for(recorder.sync)

    def _advance(self, answer: Trial | None) -> PlannedTrial | PassiveTrial | None:
        """Return the next step that is logged, and keep the instructions that come before it."""
        try:
            step = self._schedule.send(answer)
            while isinstance(step, Instructions):
                self._unread.pop(step.role, None)
                self._unread[step.role] = step
                step = next(self._schedule)
        except StopIteration:
            return None
        return step

    def _move_past(self, event: Trial | PassiveTrial) -> None:
        experiment = self._experiment.at(event)
        if isinstance(event, PassiveTrial) or event.valid or experiment.gives_up(event):
            self._attempts = count(1)
            self._step = self._advance(event if isinstance(event, Trial) else None)

    def _record(
        self, planned: PlannedTrial, attempt: int, sitting: int | None, response: Response
    ) -> Trial:
        experiment, header = self._experiment.at(planned), self._experiment.header
        columns = dict(planned.stimulus) | dict(response)
        if response.void_reason is None:
            columns |= experiment.judge(planned.stimulus, response)
        place = {
            "participant": header.participant,
            "experiment": header.experiment,
            "run": header.run,
            "sitting": sitting,
            "display": self._experiment.protocol.display,
            "condition": header.condition,
            "phase": planned.phase,
            "trial": planned.trial,
            "attempt": attempt,
            "valid": columns["void_reason"] is None,
            "source": header.source,
        }
        return experiment.trial_type(**columns | place)

    def _check(self, logged: Trial | PassiveTrial) -> None:
        step = self._step
        expected: Event
        if isinstance(step, PlannedTrial) and isinstance(logged, Trial):
            response = self._experiment.at(step).logged_response(step.stimulus, logged)
            expected = self._record(step, next(self._attempts), logged.sitting, response)
        elif isinstance(step, PassiveTrial) and type(logged) is type(step):
            expected = step.model_copy(
                update={"sitting": logged.sitting, "onset_s": logged.onset_s}
            )
        else:
            raise Mismatch(f"The log has {_name(logged)} where the protocol has {self.next_step}.")
        for column, value in expected:
            if not same_value(value, found := getattr(logged, column)):
                raise Mismatch(
                    f"In {_name(step)}, the log has {column} = {found!r}, "
                    f"but the protocol, the seed and the responses give {value!r}."
                )


def own_record(experiment: AnyExperiment, logged: Trial | PassiveTrial) -> Trial | PassiveTrial:
    """Return a logged event as the task's own record, with its types and its methods."""
    experiment = experiment.at(logged)
    record = experiment.trial_type if isinstance(logged, Trial) else experiment.passive_type
    if record is None:
        raise Mismatch(f"The log has {_name(logged)}, and the task shows no such thing.")
    try:
        return record.model_validate(dict(logged))
    except ValidationError as error:
        first = error.errors()[0]
        column = ".".join(map(str, first["loc"]))
        raise Mismatch(
            f"In {_name(logged)}, '{column}' does not fit the task's columns: {first['msg']}."
        ) from error


def check_same_columns(experiment: AnyExperiment, stored: Header) -> None:
    """Refuse to add lines to a log that its stored columns could not read."""
    if stored.task is None:
        return
    then, now = (
        {
            name: (one.type, one.optional)
            for name, one in (TRIAL_COLUMNS | t.passive_columns | t.columns).items()
        }
        for t in (stored.task, experiment.description().with_factors(stored.task.factors))
    )
    if changed := [name for name in then | now if then.get(name) != now.get(name)]:
        with noting_changed_source(type(experiment), stored):
            raise Mismatch(f"The task's column '{changed[0]}' is new, gone or of another type.")


def _name(step: PlannedTrial | Trial | PassiveTrial) -> str:
    if isinstance(step, PassiveTrial):
        return f"{step.phase} {step.event} {step.number}"
    return f"{step.phase} trial {step.trial}"
