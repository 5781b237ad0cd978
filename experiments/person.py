"""The responder of a real sitting: a person, through the stage."""

from collections.abc import Callable
from contextlib import suppress

from belieflab.experiments.experiment import Notice, Question
from belieflab.experiments.runner import AnyExperiment
from belieflab.experiments.scene import GREY, Clip, Scene, Text, page
from belieflab.experiments.stage import Interrupted, Stage
from belieflab.records.schema import Response, Showing, Trial
from belieflab.records.streams import Streams

_READING_S = 3.0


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
        if self._instructions or notice.role == "break":
            stage.wait_to_go_on(notice_page(notice, stage))
        if (clip := notice.clip) is not None:
            stage.uninterrupted(lambda: stage.play(clip))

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
            body = f"That one did not count: {event.void_reason}.\nYou will get it again."
            if stage.wording.hands_free:
                told = Clip.still(page("Once more", body, ""), _READING_S)
                stage.uninterrupted(lambda: stage.play(told))
            else:
                stage.wait_to_go_on(page("Once more", body, hint))
        elif event.valid and self._experiment.waits_after(event):
            stage.wait_to_go_on(Scene().plus(Text(hint, 0.028, GREY)))

    def _save_frames(self, event: str, phase: str | None, number: int, attempt: int) -> None:
        self._streams.add_flips((event, phase, number, attempt), self._stage.flips_s)
        self._stage.flips_s.clear()


def notice_page(notice: Notice, stage: Stage) -> Scene:
    """Lay out a notice with the rig's own keys."""
    footer = stage.wording.go_on_hint
    if notice.role == "welcome":
        footer += f"   {stage.wording.pause_hint()}"
    scene = page(notice.title, stage.wording.fill(notice.body), footer)
    return Scene(scene.background, scene.items + notice.pictures)
