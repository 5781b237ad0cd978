"""A lab's own task: its attempts, live and from the log, and its simulation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from belieflab.configs.rig import Rig
from belieflab.records.columns import column_roles
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import TRIAL_COLUMNS, Record, Response, TaskDescription, Trial
from belieflab.session.experiment import (
    FailedAttempt,
    Observer,
    PlannedTrial,
)
from belieflab.session.frame_loop import FrameLoop, Interrupted
from belieflab.session.pages.wording import Wording
from belieflab.session.scenes.scene import Clip, Scene, page
from belieflab.session.setup import Needs
from belieflab.session.steps.attempt import (
    TIMED_OUT,
    Attempt,
    Procedure,
    from_log,
    made_up,
    not_repeatable,
)
from belieflab.session.steps.key_steps import Show
from belieflab.session.steps.mistakes import (
    TaskError,
    Void,
    call_by_name,
    own_code,
    parameters_of,
    place_and_name,
)
from belieflab.session.steps.results import MadeUpAnswer
from belieflab.session.steps.stepwise import caused_by_odd_answer
from belieflab.session.task import describing, simulation
from belieflab.session.task.course import ScheduledTask
from belieflab.session.task.dry_run import DryRun
from belieflab.session.task.records import (
    RETURNABLE,
    TaskResponse,
    TaskStimulus,
)
from belieflab.session.task.simulation import TaskObserver, TaskRandom

CODE_FAILED = "the task's code failed"
_ONE_FRAME_S = 0.001
_USUAL_MEANINGS = {
    "onset_s": "When the trial's first step began, from the start of the sitting.",
    "rt_s": "From the onset of the step that took the trial's last response to the start of that "
    "response.",
}
_OWN_MEANINGS = {
    "onset_s": "The trial's onset as the task's own code gives it, from the start of the sitting.",
    "rt_s": "The response time as the task's own code gives it.",
}


class Task(ScheduledTask):
    """The base of a lab's own task. See docs/task-reference.md.

    A subclass declares ``Columns``, and writes ``trial`` and either ``stimulus`` or conditions. It
    may add ``feedback``, ``adaptive`` and ``simulate``. belieflab makes the instance for each
    session.

    Attributes
    ----------
    Columns
        A subclass of `Trial` that declares what is logged.
    Settings
        A subclass of `Protocol`. The session's values are ``self.settings``.
    units
        Of all positions and sizes: "height" for screen heights, or "deg" for degrees.
    background
        A colour, or `MEAN_GREY`.
    title, instructions, questions, words
        What participants read, in one language or in several.
    files
        Patterns for pictures and sounds whose names the code puts together.

    Examples
    --------
    >>> from belieflab.session.task import Cross, Disc, Show, Trial, WaitForKey, column
    >>> class SimpleReaction(Task):
    ...     "A disc appears after a wait, and a key is pressed as soon as it is seen."
    ...
    ...     class Columns(Trial):
    ...         wait_s: float = column("From the cross to the disc.")
    ...
    ...     def stimulus(self, random):
    ...         return {"wait_s": random.uniform(0.5, 1.5)}
    ...
    ...     def trial(self, wait_s):
    ...         yield Show(Cross(), wait_s)
    ...         yield WaitForKey(Disc(0.05), timeout_s=2)
    >>> list(SimpleReaction.description().columns)
    ['wait_s', 'steps']
    """

    def method_text(self) -> str:
        """Return the procedure in words, from the docstring, the steps and the settings."""
        counts = {phase.name: phase.trials or 0 for phase in self._phases}
        has_feedback = type(self).feedback is not Task.feedback
        with_feedback = {phase.name: has_feedback and phase.feedback for phase in self._phases}
        parts = (
            " ".join(self._summary().split()),
            describing.trial_in_words(self._dry_run.attempts),
            describing.feedback_in_words(self._dry_run.attempts, with_feedback),
            self._dry_run.levels.in_words(),
            describing.session_in_words(self.settings, counts, len(self._conditions)),
        )
        return " ".join(filter(None, parts))

    def session_description(self) -> TaskDescription:
        """Add the unit of positions, and what ``onset_s`` and ``rt_s`` mean in this task."""
        described = super().session_description()
        returned = {name for attempt, _ in self._dry_run.attempts for name in attempt.columns}
        times = {
            name: TRIAL_COLUMNS[name].model_copy(
                update={"meaning": (_OWN_MEANINGS if name in returned else _USUAL_MEANINGS)[name]}
            )
            for name in RETURNABLE
        }
        columns = times | described.columns
        if self.adaptive is not None:
            name, curve = described.roles["level"], self._dry_run.levels.curve()
            columns[name] = columns[name].model_copy(update={"curve": curve})
        own = {"columns": columns, "position_unit": self.units}
        return described.model_copy(update=own)

    def remarks(self) -> list[str]:
        return [*self._dry_run.remarks(), *self._dry_run.levels.remarks()]

    def check_rig(self, rig: Rig) -> None:
        """Refuse a rig or a mistake before anyone sits down. To add checks, call this one first."""
        self._check_language()
        self._dry_run.check_rig(rig)

    def rig_needs(self, rig: Rig) -> Needs:
        return replace(
            super().rig_needs(rig),
            slow_scenes=self._dry_run.psychopy_scenes.values(),
            keys=self._dry_run.named_keys,
            sound=bool(self._dry_run.sounds),
        )

    def any_answer(self, planned: PlannedTrial) -> Trial | None:
        if self.stimulus is None or "earlier" not in parameters_of(self.stimulus):
            return None
        return next((trial for _, trial in self._rehearsed_trials(planned.stimulus) if trial), None)

    def gives_up(self, trial: Any) -> bool:
        return trial.attempt >= self.settings.max_attempts and self._own_void(trial) is not None

    def dots_seed(self, stimulus: Any) -> int:
        return int(self.random.stream("dots", stimulus.phase, stimulus.trial).uniform(0, 2**48))

    def expected_attempts(self, stimulus: Record) -> Iterator[Attempt]:
        """Yield the rehearsals of a trial, each followed by that of its feedback."""
        for attempt, trial in self._rehearsed_trials(stimulus):
            yield attempt
            try:
                if trial is not None:
                    yield self.go_through_outcome(trial, made_up(MadeUpAnswer()))
            except TaskError as error:
                if not caused_by_odd_answer(error):
                    raise

    def collect(self, stimulus: TaskStimulus, loop: FrameLoop) -> TaskResponse:
        attempt, presenter = Attempt(), self.prepared_presenter(stimulus, loop)

        def cut_short(reason: str) -> TaskResponse:
            results = [*attempt.results, *([presenter.current] if presenter.current else [])]
            steps = tuple(result.logged() for result in results)
            onset_s = results[0].onset_s if results else None
            return TaskResponse(onset_s=onset_s, void_reason=reason, steps=steps)

        try:
            self.go_through_trial(stimulus, presenter.present, attempt)
            steps = tuple(result.logged() for result in attempt.results)
            columns = self._results(stimulus, attempt)
            if columns != self._results(stimulus, self._again(stimulus, steps)):
                raise not_repeatable(self.name, "the same responses gave other results")
        except Interrupted as interruption:
            return cut_short(str(interruption))
        except TaskError as error:
            raise FailedAttempt(str(error), cut_short(CODE_FAILED)) from error
        return TaskResponse(steps=steps, **columns)

    def judge(self, stimulus: TaskStimulus, response: TaskResponse) -> dict[str, Any]:
        if response.steps is None:
            return {}
        return self._results(stimulus, self._again(stimulus, response.steps))

    def logged_response(self, stimulus: TaskStimulus, trial: Any) -> TaskResponse:
        results = self._declared.keys() - dict(stimulus).keys()
        names = {*TaskResponse.model_fields, *results}
        return TaskResponse(**{name: getattr(trial, name) for name in names})

    def outcome_steps(self, trial: Any) -> Procedure:
        if all(phase.feedback for phase in self._phases if phase.name == trial.phase):
            yield from super().outcome_steps(trial)
        yield Show([], self.settings.gap_s or _ONE_FRAME_S)
        return None

    def void_page(self, trial: Any, wording: Wording) -> Scene | None:
        if (void := self._own_void(trial)) is None:
            return None
        told = wording.say("void_late") if void.reason == TIMED_OUT else wording.fill(void.tell)
        entry = "void_given_up" if self.gives_up(trial) else "void"
        body = f"{wording.say(entry)}\n\n{told}".strip()
        return page(wording.say(f"{entry}_title"), body, wording.go_on_hint)

    def _rehearsed_trials(self, stimulus: Record) -> Iterator[tuple[Attempt, Trial | None]]:
        """Yield each rehearsal of a trial, with its record if it ended as a valid one."""
        for _, attempt in self.rehearsals(stimulus):
            trial = None
            if attempt.ended and attempt.void is None:
                try:
                    columns = dict(stimulus) | self._results(stimulus, attempt)
                    who = self.header.model_dump(
                        include={"participant", "experiment", "run", "source"}
                    )
                    trial = self.trial_type(**who, **columns, valid=True)
                except TaskError as error:
                    if not caused_by_odd_answer(error):
                        raise
            yield attempt, trial

    def _again(self, stimulus: Record, steps: Sequence[dict[str, Any]]) -> Attempt:
        attempt = self.go_through_trial(stimulus, from_log(steps, self.name, check_times=True))
        if not attempt.ended or len(attempt.steps) != len(steps):
            raise not_repeatable(self.name, f"it had {len(steps)} steps, and now has not")
        return attempt

    def _results(self, stimulus: Record, attempt: Attempt) -> dict[str, Any]:
        """Return all columns that are not the stimulus's."""
        return self._completed(
            stimulus, attempt.times() | attempt.columns, attempt.void, self.trial
        )

    def _completed(
        self, stimulus: Record, given: Any, void: Void | None, giver: Callable[..., Any]
    ) -> dict[str, Any]:
        place = place_and_name(giver)
        columns, known = self._checked(given, place), dict(stimulus)
        for name, field in self._declared.items():
            if name in known:
                if columns.pop(name, known[name]) != known[name]:
                    raise TaskError(
                        f"{place} changes '{name}', which belongs to the stimulus. Give "
                        "the result a column of its own."
                    )
            elif name not in columns:
                if field.is_required() and void is None and name not in RETURNABLE:
                    raise TaskError(
                        f"{place} gives no '{name}', and nor does the stimulus. Return it "
                        "from one of them, or return None for it where it is unknown."
                    )
                columns[name] = (
                    None
                    if field.is_required() or void
                    else field.get_default(call_default_factory=True)
                )
        return columns | {"void_reason": void.reason if void else None}

    def _own_void(self, trial: Any) -> Void | None:
        """Return what voided an attempt, unless that was a pause or a fault."""
        if trial.steps is None:
            return Void(trial.void_reason) if trial.source == "simulated" else None
        with suppress(TaskError):
            void = self.go_through_trial(
                trial, from_log(trial.steps, self.name, check_times=False)
            ).void
            return void if void and void.reason == trial.void_reason else None
        return None

    # Replays and simulations.

    def trial_clip(self, trial: Any, recording: Recording | None = None) -> Clip:
        attempt = Attempt()
        if trial.steps is None:
            source = made_up(self.answer_in(trial))
        else:
            source = from_log(trial.steps, self.name, check_times=False)
        try:
            self.go_through_trial(trial, source, attempt)
        except TaskError:
            if trial.valid:  # A void attempt is shown as far as it goes.
                raise
        return self.clip_of(attempt, trial)

    def answer_in(self, trial: Any) -> MadeUpAnswer:
        def columns_after(answer: MadeUpAnswer) -> Mapping[str, Any] | None:
            with suppress(TaskError):
                attempt = self.go_through_trial(trial, made_up(answer))
                return attempt.columns if attempt.ended and attempt.void is None else None
            return None

        rt_s = MadeUpAnswer.rt_s if trial.rt_s is None else trial.rt_s
        starts = [replace(answer, rt_s=rt_s) for answer, _ in self.rehearsals(trial)]
        logged = {name: getattr(trial, name) for name in self._declared}
        if not (trial.valid and logged):
            return starts[0]
        numbers = {value for value in logged.values() if type(value) in (int, float)}
        starts += [replace(starts[0], amount=number) for number in sorted(numbers)]
        return simulation.answer_behind(logged, starts, columns_after)

    def describe(self, trial: Any) -> str:
        names = [*column_roles(self.trial_type).values(), *self._declared]
        return describing.caption({name: getattr(trial, name) for name in names})

    def simulated_end_s(self, trial: Any, onset_s: float) -> float:
        """Take the time of a usual answer, without the feedback: near enough, and quick."""
        _, attempt = next(self.rehearsals(trial))
        duration_s = (attempt.results[-1].end_s or 0.0) if attempt.results else 0.0
        return onset_s + (duration_s + self.settings.gap_s)

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        parameters = simulation.observer_parameters(self.simulate, self._declared, traits)
        return TaskObserver(parameters, self._simulated_response)

    def _simulated_response(
        self, stimulus: TaskStimulus, random: TaskRandom, parameters: dict[str, Any]
    ) -> Response:
        if self.simulate is None:
            attempt = self.go_through_trial(stimulus, made_up(simulation.guess(random)))
            if not attempt.ended:
                attempt.void = Void("guessing did not end the trial")
            return TaskResponse(**self._results(stimulus, attempt))
        void, offered = None, self.offered_values(stimulus) | {"random": random} | parameters
        try:
            with own_code(self.source_file()):
                given = call_by_name(self.simulate, offered)
        except Void as raised:
            void, given = raised, raised.columns
        return TaskResponse(**self._completed(stimulus, given, void, self.simulate))

    @cached_property
    def _dry_run(self) -> DryRun:
        return DryRun(self)
