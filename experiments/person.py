"""The responder of a real sitting: a person, through the stage."""

from contextlib import suppress

from belieflab.experiments.experiment import Notice, Question
from belieflab.experiments.runner import AnyExperiment
from belieflab.experiments.scene import GREY, Scene, Text, page
from belieflab.experiments.stage import Interrupted, Stage
from belieflab.records.frames import FrameLog
from belieflab.records.schema import Response, Showing, Trial


class Person:
    def __init__(
        self, experiment: AnyExperiment, stage: Stage, frames: FrameLog, instructions: bool
    ) -> None:
        self._experiment = experiment
        self._stage = stage
        self._frames = frames
        self._instructions = instructions

    def read(self, notice: Notice) -> None:
        if self._instructions or notice.role == "break":
            self._stage.wait_to_go_on(notice_page(notice, self._stage))

    def watch(self, showing: Showing) -> float:
        clip = self._experiment.showing_clip(showing)
        self._stage.frontend.prepare(clip.scene_at(0.0))
        while True:
            with suppress(Interrupted):
                return self._stage.play(clip)
            self._stage.flips_s.clear()

    def answer(self, question: Question, attempt: int) -> Response:
        try:
            return self._experiment.collect(question.stimulus, self._stage)
        except Interrupted as interruption:
            onset_s = next(iter(self._stage.flips_s), None)
            return Response(onset_s=onset_s, void_reason=str(interruption))

    def see_outcome(self, trial: Trial) -> None:
        if trial.valid:
            with suppress(Interrupted):
                self._stage.play(self._experiment.outcome_clip(trial))
        self._save_frames("trial", trial.phase, trial.trial, trial.attempt)

    def get_ready(self, event: Trial | Showing) -> None:
        stage = self._stage
        if isinstance(event, Showing):
            self._save_frames(event.event, event.phase, event.number, 1)
        elif not event.valid and event.rt_s is not None:  # Else it was a pause, already dismissed.
            body = f"That one did not count: {event.void_reason}.\nYou will get it again."
            stage.wait_to_go_on(page("Once more", body, stage.go_on_hint))
        elif event.valid and self._experiment.waits_after(event):
            stage.wait_to_go_on(Scene().plus(Text(stage.go_on_hint, 0.028, GREY)))

    def _save_frames(self, event: str, phase: str | None, number: int, attempt: int) -> None:
        self._frames.add(event, phase, number, attempt, self._stage.flips_s)
        self._stage.flips_s.clear()


def notice_page(notice: Notice, stage: Stage) -> Scene:
    """Lay out a notice with the rig's own keys."""
    body = notice.body
    for job, key in (("key", stage.keys.respond), *stage.keys):
        body = body.replace(f"{{{job}}}", key.upper())
    footer = stage.go_on_hint
    if notice.role == "welcome":
        footer += f"   {stage.keys.pause.upper()} pauses at any time."
    scene = page(notice.title, body, footer)
    return Scene(scene.background, scene.items + notice.pictures)
