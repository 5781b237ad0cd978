"""The responder of a real sitting: a person, through the stage."""

from collections.abc import Callable
from contextlib import suppress

from belieflab.records.schema import PassiveTrial, Response, Trial
from belieflab.records.streams import Streams
from belieflab.session.experiment import Instructions, PlannedTrial
from belieflab.session.frame_loop import FrameLoop, Interrupted, SittingStatus
from belieflab.session.pages.comprehension import check_understanding
from belieflab.session.pages.layout import notice_pages
from belieflab.session.runner import AnyExperiment
from belieflab.session.scenes.scene import GREY, Clip, Scene, Text

_READING_S = 4.0


class Person:
    def __init__(
        self, experiment: AnyExperiment, loop: FrameLoop, streams: Streams, instructions: bool
    ) -> None:
        self._experiment = experiment
        self._loop = loop
        self._streams = streams
        self._instructions = instructions

    def read(self, notice: Instructions) -> None:
        loop = self._loop
        loop.tell(
            SittingStatus("resting" if notice.role == "break" else "reading the instructions")
        )
        if self._instructions or notice.role == "break":
            self._turn_pages(notice)
        if self._instructions and notice.role == "welcome":
            self.take_check(notice)
        if (clip := notice.clip) is not None:
            loop.uninterrupted(lambda: loop.play(clip))
        loop.tell(SittingStatus())

    def take_check(self, welcome: Instructions) -> None:
        random = self._experiment.random.stream("comprehension")
        check_understanding(welcome, self._loop, random, self._turn_pages)

    def watch(self, showing: PassiveTrial) -> float:
        clip = self._experiment.passive_trial_clip(showing)
        self._loop.frontend.prepare(clip.scene_at(0.0))
        while True:
            with suppress(Interrupted):
                return self._loop.play(clip)
            self._loop.flips_s.clear()

    def answer(self, question: PlannedTrial, attempt: int) -> Response:
        try:
            response: Response = self._experiment.collect(question.stimulus, self._loop)
        except Interrupted as interruption:
            onset_s = next(iter(self._loop.flips_s), None)
            return Response(onset_s=onset_s, void_reason=str(interruption))
        return response.model_copy(update={"dropped_frames": self._loop.dropped_frames})

    def see_outcome(self, trial: Trial) -> None:
        if trial.valid:
            with suppress(Interrupted):
                self._loop.play(self._experiment.outcome_clip(trial))
        self._save_frames("trial", trial.phase, trial.trial, trial.attempt)
        self._loop.tell(trial)  # Now, so that the view is drawn while the disk is waited for.

    def wait_for(self, sync: Callable[[], None]) -> None:
        def both() -> None:
            sync()
            self._streams.sync()

        self._loop.run_in_background(both)

    def get_ready(self, event: Trial | PassiveTrial) -> None:
        loop, hint = self._loop, self._loop.wording.go_on_hint
        if isinstance(event, PassiveTrial):
            self._save_frames(event.event, event.phase, event.number, 1)
        elif not event.valid and event.rt_s is not None:  # Else it was a pause, already dismissed.
            advice, reason = self._experiment.advice, event.void_reason or ""
            told = loop.wording.void_page(
                next((advice[r] for r in advice if reason.startswith(r)), None)
            )
            if loop.wording.hands_free:
                loop.uninterrupted(lambda: loop.play(Clip.still(told, _READING_S)))
            else:
                loop.wait_to_go_on(told)
        elif event.valid and self._experiment.waits_after(event):
            loop.wait_to_go_on(Scene().plus(Text(hint, 0.028, GREY)))

    def _turn_pages(self, notice: Instructions) -> None:
        for scene in notice_pages(notice, self._loop.wording):
            self._loop.wait_to_go_on(scene)

    def _save_frames(self, event: str, phase: str | None, number: int, attempt: int) -> None:
        self._streams.add_flips((event, phase, number, attempt), self._loop.flips_s)
        self._loop.flips_s.clear()
