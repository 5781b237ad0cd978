"""An experiment whose trial is written once, as steps. The window, replay and video follow."""

from abc import abstractmethod
from bisect import bisect_right
from collections.abc import Callable, Generator, Iterator
from dataclasses import replace
from typing import Any, ClassVar

from pydantic import ValidationError

from belieflab.configs.errors import UserError
from belieflab.records.motion.recording import Recording
from belieflab.records.schema import Record
from belieflab.session.experiment import Experiment, ProtocolT, ResponseT, StimulusT, TrialT
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import BLACK, Clip, Scene
from belieflab.session.scenes.stimuli import Units, rgb
from belieflab.session.scenes.world import Colour
from belieflab.session.steps.appearance import MEAN_GREY, Appearance
from belieflab.session.steps.attempt import Attempt, Procedure, ResultSource, made_up
from belieflab.session.steps.key_steps import Show, TrialStep
from belieflab.session.steps.mistakes import TaskError, call_by_name, own_code, place_of
from belieflab.session.steps.presenter import Presenter
from belieflab.session.steps.results import MadeUpAnswer

_MAX_REHEARSED_OPTIONS = 10
_ANSWER_IN_DEGREES = MadeUpAnswer(position=(4.0, 2.0))
# What a sound procedure may raise when it is given an answer that nobody would give.
_BY_ODD_ANSWERS = (ArithmeticError, AssertionError, LookupError, ValueError)


class StepwiseExperiment(Experiment[ProtocolT, StimulusT, ResponseT, TrialT]):
    """The base of `Task`, and of experiments that keep a schedule and records of their own.

    There, ``trial`` returns the fields of the response, and ``answer_in`` tells a replay what the
    logged response was.
    """

    units: ClassVar[Units] = "height"
    """Of all positions and sizes: "height" for screen heights, or "deg" for degrees."""
    background: ClassVar[Colour | str] = BLACK

    trial: Callable[..., Procedure]
    """Yields the steps. It can ask for the ``stimulus``, for any of its columns, and for
    ``screen_was_dark``: whether the last frame was black, as a page of text is. ``frame_s`` is the
    length of a frame, or 0 where there is no screen."""

    def feedback(self, trial: TrialT) -> Any:
        """Yield or return the `Show` steps that follow a valid trial."""
        return None

    @abstractmethod
    def answer_in(self, trial: TrialT) -> MadeUpAnswer:
        """Return the answer with which the procedure shows what a logged trial did."""

    def collect(self, stimulus: StimulusT, loop: FrameLoop) -> ResponseT:
        presenter = self.prepared_presenter(stimulus, loop)
        attempt = self.go_through_trial(
            stimulus,
            presenter.present,
            screen_was_dark=loop.window.background == BLACK,
            frame_s=loop.frame_s,
        )
        void = {"void_reason": attempt.void.reason if attempt.void else None}
        return self.response_type.model_validate(attempt.times() | void | attempt.columns)

    def trial_clip(self, trial: TrialT, recording: Recording | None = None) -> Clip:
        return self.clip_of(self.go_through_trial(trial, made_up(self.answer_in(trial))), trial)

    def outcome_clip(self, trial: TrialT) -> Clip:
        return self.clip_of(self.go_through_outcome(trial, made_up(MadeUpAnswer())), trial)

    def show_outcome(self, trial: TrialT, loop: FrameLoop) -> None:
        presenter = Presenter(loop, self.appearance_of(trial))
        presenter.prepare([self.go_through_outcome(trial, made_up(MadeUpAnswer()))])
        self.go_through_outcome(trial, presenter.present)

    def offered_values(self, stimulus: Record) -> dict[str, Any]:
        """Return what ``trial`` can ask for by name."""
        return dict(stimulus) | {"stimulus": stimulus, "screen_was_dark": False, "frame_s": 0.0}

    def go_through_trial(
        self, stimulus: Record, source: ResultSource, into: Attempt | None = None, **offered: Any
    ) -> Attempt:
        """Go through the trial once, with the steps' results from a source."""
        with own_code(self.source_file()):
            procedure = call_by_name(self.trial, self.offered_values(stimulus) | offered)
        if not isinstance(procedure, Generator):
            raise TaskError(f"{place_of(self.trial)}: a trial needs at least one 'yield'.")
        return (into or Attempt()).go_through(procedure, source, self.source_file())

    def go_through_outcome(self, trial: TrialT, source: ResultSource) -> Attempt:
        """Go through what follows a valid trial."""
        attempt = Attempt(is_outcome=True)
        return attempt.go_through(self.outcome_steps(trial), source, self.source_file())

    def outcome_steps(self, trial: TrialT) -> Procedure:
        steps = self.feedback(trial) or ()
        for step in [steps] if isinstance(steps, TrialStep) else steps:
            if not isinstance(step, Show):
                raise TaskError(
                    f"{place_of(self.feedback)}: feedback is made of Show steps, but this is "
                    f"{type(step).__name__}. A response belongs in the trial."
                )
            yield step
        return None

    def rehearsals(self, stimulus: Record) -> Iterator[tuple[MadeUpAnswer, Attempt]]:
        """Go through the trial with each key or target that it offers, and with a miss."""
        answers = [_ANSWER_IN_DEGREES if self.units == "deg" else MadeUpAnswer()]
        for answer in answers:
            attempt = Attempt()
            try:
                self.go_through_trial(stimulus, made_up(answer), attempt)
            except TaskError as error:
                if not (caused_by_odd_answer(error) and any(s.waits for s in attempt.steps)):
                    raise
            if len(answers) == 1:
                most = max((step.option_count for step in attempt.steps), default=1)
                options = range(1, min(most, _MAX_REHEARSED_OPTIONS))
                answers += [replace(answer, option=option) for option in options]
                if any(step.allow_miss for step in attempt.steps):
                    answers.append(replace(answer, missed=True))
            yield answer, attempt

    def expected_attempts(self, stimulus: Record) -> Iterator[Attempt]:
        """Yield the attempts whose scenes and sounds are loaded before a trial."""
        return (attempt for _, attempt in self.rehearsals(stimulus))

    def prepared_presenter(self, stimulus: Record, loop: FrameLoop) -> Presenter:
        """Return a presenter that has loaded all that the trial is expected to show."""
        presenter = Presenter(loop, self.appearance_of(stimulus))
        presenter.prepare(self.expected_attempts(stimulus))
        return presenter

    def appearance_of(self, stimulus: Record) -> Appearance:
        background = None if self.background == MEAN_GREY else rgb(self.background)
        seed = self.dots_seed(stimulus)
        return Appearance(background, self.units, seed, self.read_file, self.source_file())

    def dots_seed(self, stimulus: Record) -> int:
        return 0

    def read_file(self, name: str) -> bytes:
        raise UserError(f"{self.name} stores no files, and so cannot use {name}.")

    def clip_of(self, attempt: Attempt, trial: TrialT) -> Clip:
        """Return the steps as they were seen, each from its onset to the next one's."""
        appearance, steps, results = self.appearance_of(trial), attempt.steps, attempt.results
        if not steps:
            return Clip.still(Scene(), 0.0)
        starts_s = [result.onset_s - results[0].onset_s for result in results]

        def scene_at(time_s: float) -> Scene:
            index = max(bisect_right(starts_s, time_s) - 1, 0)
            return appearance.scene(steps[index], results[index], time_s - starts_s[index])

        sounds = tuple(
            (start_s, cue)
            for start_s, step in zip(starts_s, steps, strict=True)
            for cue in appearance.sounds(step)
            if step.limit_s != 0
        )
        end_s = results[-1].end_s or results[-1].onset_s
        return Clip(end_s - results[0].onset_s, scene_at, sounds)


def caused_by_odd_answer(error: TaskError) -> bool:
    """Tell an error that a made-up answer may have caused from one that any answer would."""
    if isinstance(cause := error.__cause__, ValidationError):
        return not cause.errors()[0]["type"].endswith(("_type", "_parsing", "argument"))
    return isinstance(cause, _BY_ODD_ANSWERS)
