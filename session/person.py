"""The responder of a real sitting: a person, through the frame loop."""

from collections.abc import Callable
from contextlib import suppress

from belieflab.records.motion.streams import Streams
from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.session.experiment import Instructions, PlannedTrial
from belieflab.session.frame_loop import FrameLoop, Interrupted, SittingStatus
from belieflab.session.pages.comprehension import check_understanding
from belieflab.session.pages.layout import instruction_pages
from belieflab.session.runner import AnyExperiment
from belieflab.session.scenes.scene import GREY, Clip, Scene, TextFigure

_READING_S = 4.0


class Person:
    def __init__(
        self, experiment: AnyExperiment, loop: FrameLoop, streams: Streams, instructions: bool
    ) -> None:
        self._experiment = experiment
        self._loop = loop
        self._streams = streams
        self._shows_instructions = instructions

    def read(self, instructions: Instructions) -> None:
        loop = self._loop
        loop.tell(
            SittingStatus("resting" if instructions.role == "break" else "reading the instructions")
        )
        always = instructions.essential or instructions.role == "break"
        if self._shows_instructions or always:
            self._turn_pages(instructions)
        if self._shows_instructions and instructions.role == "welcome":
            self.take_check(instructions)
        if (clip := instructions.clip) is not None:
            loop.uninterrupted(lambda: loop.play(clip))
        loop.tell(SittingStatus())

    def take_check(self, welcome: Instructions) -> None:
        random = self._experiment.random.stream("comprehension")
        check_understanding(welcome, self._loop, random, self._turn_pages)

    def watch(self, passive: PassiveTrial) -> float:
        clip = self._experiment.at(passive).passive_trial_clip(passive)
        self._loop.frontend.prepare(clip.scene_at(0.0))
        place = {"phase": passive.phase, "passive_trial": passive.number}
        while True:
            with suppress(Interrupted), self._loop.markers.during("passive", **place):
                return self._loop.play(clip)
            self._loop.flips_s.clear()

    def answer(self, planned: PlannedTrial, attempt: int) -> Response:
        place = {"phase": planned.phase, "trial": planned.trial, "attempt": attempt}
        try:
            with self._loop.markers.during("onset", **place):
                experiment = self._experiment.at(planned)
                response: Response = experiment.collect(planned.stimulus, self._loop)
        except Interrupted as interruption:
            onset_s = next(iter(self._loop.flips_s), None)
            return Response(onset_s=onset_s, void_reason=str(interruption))
        return response.model_copy(update={"dropped_frames": self._loop.dropped_frames})

    def see_outcome(self, trial: Trial) -> None:
        self._loop.markers.write_log()
        if trial.valid:
            place = {"phase": trial.phase, "trial": trial.trial, "attempt": trial.attempt}
            with suppress(Interrupted), self._loop.markers.during("feedback", **place):
                self._experiment.at(trial).show_outcome(trial, self._loop)
        self._save_frames("trial", trial.phase, trial.trial, trial.attempt)
        self._loop.tell(trial)  # Now, so that the view is drawn while the disk is waited for.

    def wait_for(self, sync: Callable[[], None]) -> None:
        def both() -> None:
            sync()
            self._streams.sync()

        self._loop.markers.write_log()
        self._loop.run_in_background(both)

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        loop, hint = self._loop, self._loop.wording.go_on_hint
        if isinstance(event, PassiveTrial):
            self._save_frames(event.event, event.phase, event.number, 1)
        elif not event.valid and (
            told := self._experiment.at(event).void_page(event, loop.wording)
        ):
            if loop.wording.hands_free:
                loop.uninterrupted(lambda: loop.play(Clip.still(told, _READING_S)))
            else:
                loop.wait_to_go_on(told)
        elif event.valid and self._experiment.at(event).waits_after(event):
            loop.wait_to_go_on(Scene().plus(TextFigure(hint, 0.028, GREY)))

    def _turn_pages(self, instructions: Instructions) -> None:
        for scene in instruction_pages(instructions, self._loop.wording):
            self._loop.wait_to_go_on(scene)

    def _save_frames(self, event: str, phase: str | None, number: int, attempt: int) -> None:
        self._streams.add_flips((event, phase, number, attempt), self._loop.flips_s)
        self._loop.flips_s.clear()
