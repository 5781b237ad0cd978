"""The responder of a real sitting: a person, through the stage."""

from collections.abc import Callable
from contextlib import suppress

from belieflab.experiments.comprehension import check_understanding
from belieflab.experiments.experiment import Notice, Question
from belieflab.experiments.pages import notice_pages
from belieflab.experiments.runner import AnyExperiment
from belieflab.experiments.scene import GREY, Clip, Scene, Text
from belieflab.experiments.stage import Doing, Interrupted, Stage
from belieflab.records.schema import Response, Showing, Trial
from belieflab.records.streams import Streams

_READING_S = 4.0


class Person:
    def __init__(
        self, experiment: AnyExperiment, stage: Stage, streams: Streams, instructions: bool
    ) -> None:
        self._experiment = experiment
        self._stage = stage
        self._streams = streams
        self._instructions = instructions

    def read(self, notice: Notice) -> None:
        stage = self._stage
        stage.tell(Doing("resting" if notice.role == "break" else "reading the instructions"))
        if self._instructions or notice.role == "break":
            self._turn_pages(notice)
        if self._instructions and notice.role == "welcome":
            self.take_check(notice)
        if (clip := notice.clip) is not None:
            stage.uninterrupted(lambda: stage.play(clip))
        stage.tell(Doing())

    def take_check(self, welcome: Notice) -> None:
        draws = self._experiment.draws.stream("comprehension")
        check_understanding(welcome, self._stage, draws, self._turn_pages)

    def watch(self, showing: Showing) -> float:
        clip = self._experiment.showing_clip(showing)
        self._stage.frontend.prepare(clip.scene_at(0.0))
        while True:
            with suppress(Interrupted):
                return self._stage.play(clip)
            self._stage.flips_s.clear()

    def answer(self, question: Question, attempt: int) -> Response:
        try:
            response: Response = self._experiment.collect(question.stimulus, self._stage)
        except Interrupted as interruption:
            onset_s = next(iter(self._stage.flips_s), None)
            return Response(onset_s=onset_s, void_reason=str(interruption))
        return response.model_copy(update={"dropped_frames": self._stage.dropped_frames})

    def see_outcome(self, trial: Trial) -> None:
        if trial.valid:
            with suppress(Interrupted):
                self._stage.play(self._experiment.outcome_clip(trial))
        self._save_frames("trial", trial.phase, trial.trial, trial.attempt)
        self._stage.tell(trial)  # Now, so that the view is drawn while the disk is waited for.

    def wait_for(self, sync: Callable[[], None]) -> None:
        def both() -> None:
            sync()
            self._streams.sync()

        self._stage.meanwhile(both)

    def get_ready(self, event: Trial | Showing) -> None:
        stage, hint = self._stage, self._stage.wording.go_on_hint
        if isinstance(event, Showing):
            self._save_frames(event.event, event.phase, event.number, 1)
        elif not event.valid and event.rt_s is not None:  # Else it was a pause, already dismissed.
            advice, reason = self._experiment.advice, event.void_reason or ""
            told = stage.wording.void_page(
                next((advice[r] for r in advice if reason.startswith(r)), None)
            )
            if stage.wording.hands_free:
                stage.uninterrupted(lambda: stage.play(Clip.still(told, _READING_S)))
            else:
                stage.wait_to_go_on(told)
        elif event.valid and self._experiment.waits_after(event):
            stage.wait_to_go_on(Scene().plus(Text(hint, 0.028, GREY)))

    def _turn_pages(self, notice: Notice) -> None:
        for scene in notice_pages(notice, self._stage.wording):
            self._stage.wait_to_go_on(scene)

    def _save_frames(self, event: str, phase: str | None, number: int, attempt: int) -> None:
        self._streams.add_flips((event, phase, number, attempt), self._stage.flips_s)
        self._stage.flips_s.clear()
