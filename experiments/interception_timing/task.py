"""The procedure of interception timing (Tank and Stocker 2014, section 3)."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial
from itertools import product
from math import floor, radians, tan, tau
from typing import Any, ClassVar

from belieflab.configs.errors import UserError
from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.experiments.interception_timing.importing import TimingImport
from belieflab.experiments.interception_timing.methods import method_sentences
from belieflab.experiments.interception_timing.observer import TimingTraits, draw_observer
from belieflab.experiments.interception_timing.protocol import TimingPhase, TimingProtocol
from belieflab.experiments.interception_timing.quality import TimingChecks
from belieflab.experiments.interception_timing.records import (
    TimedPress,
    TimingStimulus,
    TimingTrial,
    timing_outcome,
)
from belieflab.experiments.interception_timing.scenes import Screens
from belieflab.experiments.speed_shared.observer import DEMO_COHORT
from belieflab.records.random_stream import RandomStream
from belieflab.session.experiment import Instructions, Observer, PlannedTrial, Schedule
from belieflab.session.setup import Needs
from belieflab.session.steps.attempt import Procedure
from belieflab.session.steps.key_steps import LeadIn, Show, WaitForKey
from belieflab.session.steps.results import MadeUpAnswer
from belieflab.session.steps.stepwise import StepwiseExperiment

_EARLY, _LATE = "the press came before the stripes vanished", "the press came far too late"


class InterceptionTiming(
    StepwiseExperiment[TimingProtocol, TimingStimulus, TimedPress, TimingTrial]
):
    protocol_type = TimingProtocol
    response_type = TimedPress
    trial_type = TimingTrial
    import_type = TimingImport
    practice_column = "training"
    quality_type = TimingChecks
    demo_cohort = DEMO_COHORT
    advice: ClassVar = {_EARLY: "void_early", _LATE: "void_late"}

    def schedule(self) -> Schedule:
        protocol = self.protocol
        phases = [phase for phase in protocol.phases if phase.repeats]
        yield self.instructions_from("welcome", "welcome_title", "welcome")
        for number, phase in enumerate(phases, 1):
            total = protocol.trials_in(phase)
            entry = "training_title" if phase.training else "part_title"
            title = self.texts(entry, number=number, total=len(phases))
            text = partial(self._phase_text, phase)
            yield Instructions("phase", title, text(total), body_for=text)
            for trial, stimulus in enumerate(self._stimuli(phase), 1):
                yield PlannedTrial(phase.name, trial, stimulus)
                if protocol.break_every and trial % protocol.break_every == 0 and trial < total:
                    yield self.instructions_from(
                        "break", "rest_title", "rest", done=trial, total=total
                    )

    def trial(self, stimulus: TimingStimulus, screen_was_dark: bool, frame_s: float) -> Procedure:
        """The stripes drift and vanish. A press marks when they would have reached the ring."""
        timing, screens = self.protocol.timing, Screens(self.protocol, stimulus)
        if screen_was_dark:
            yield LeadIn(screens.blank, timing.adaptation_s)
        yield LeadIn(screens.fixation, timing.fixation_s)
        drift = yield WaitForKey(screens.drifting, timeout_s=timing.motion_s, allow_miss=True)
        if drift.missed:
            press = vanished = yield WaitForKey(screens.waiting)
        elif drift.end_s - drift.onset_s >= timing.motion_s - frame_s / 2:
            # A press in the last frame lets the stripes vanish on time. Its response_s is negative.
            press, vanished = drift, (yield Show(screens.waiting, frame_s))
        else:
            return {}  # Without a response time, the attempt is judged to be too early.
        return {
            "rt_s": press.down_s - drift.onset_s,
            "response_s": press.down_s - vanished.onset_s,
            "shown_s": vanished.onset_s - drift.onset_s,
        }

    def feedback(self, trial: TimingTrial) -> Iterator[Show]:
        timing, screens = self.protocol.timing, Screens(self.protocol, trial)
        if trial.feedback and trial.error_deg is not None:
            yield Show(screens.feedback(trial.error_deg, bool(trial.hit)), timing.feedback_s)
        else:
            yield Show(screens.blank, timing.feedback_s)
        yield Show(screens.blank, timing.blank_s)

    def judge(self, stimulus: TimingStimulus, response: TimedPress) -> dict[str, Any]:
        if (response_s := response.response_s or 0.0) <= 0:
            return {"void_reason": _EARLY}
        if response_s > self.protocol.timing.max_response_s:
            return {"void_reason": _LATE}
        radius_deg = self.protocol.layout.ring_radius_deg
        return timing_outcome(stimulus.speed_deg_s, stimulus.distance_deg, response_s, radius_deg)

    def answer_in(self, trial: TimingTrial) -> MadeUpAnswer:
        timing = self.protocol.timing
        shown_s = trial.shown_s or min(trial.rt_s or timing.motion_s, timing.motion_s)
        if trial.response_s is None:
            return MadeUpAnswer(rt_s=shown_s)
        waited_s = min(max(trial.response_s, 0.0), timing.max_response_s)
        return MadeUpAnswer(rt_s=waited_s, missed=True, missed_after_s=shown_s)

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def describe(self, trial: TimingTrial) -> str:
        return (
            f"{trial.speed_deg_s:.3g}°/s · contrast {trial.contrast:g} · "
            f"press at {trial.response_s:.2f} s · error {trial.error_s:+.2f} s"
        )

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        return draw_observer(validate(TimingTraits, traits, "--observer"), self.protocol, random)

    def check_rig(self, rig: Rig) -> None:
        protocol, screen = self.protocol, rig.screen
        layout, grating, (across, up) = protocol.layout, protocol.grating, screen.half_tangents()
        radius_deg = max(layout.ring_radius_deg, grating.radius_deg)
        room = min(
            across / tan(radians(layout.distance_deg / 2 + radius_deg)),
            up / tan(radians(max(radius_deg, layout.fixation_below_deg) + 0.5)),
        )
        if room < 1:
            raise UserError(
                f"This screen cannot show the ring and the grating of {self.name} whole. Seat the "
                f"participant at most {floor(100 * room * (screen.eye_distance_m or 0))} cm from "
                "it and correct screen.eye_distance_m, or use a larger screen."
            )
        fastest_deg_s = max(protocol.speeds_deg_s)
        grating.check_screen(
            screen, self.name, protocol.contrasts[-1], fastest_deg_s, "speeds_deg_s"
        )

    def rig_needs(self, rig: Rig) -> Needs:
        phase = next(phase for phase in self.protocol.phases if phase.repeats)
        screens = Screens(self.protocol, next(self._stimuli(phase)))
        scenes = screens.drifting(0.0), screens.feedback(0.0, True), screens.feedback(0.0, False)
        return replace(super().rig_needs(rig), slow_scenes=scenes)

    def _phase_text(self, phase: TimingPhase, trials: int) -> str:
        then = "no_feedback"
        if phase.feedback_contrasts:
            always = len(phase.feedback_contrasts) == len(phase.contrasts)
            then = "feedback" if always else "some_feedback"
        return phase.instructions or f"{self.texts.counted('trial', trials)}\n\n{self.texts(then)}"

    def _stimuli(self, phase: TimingPhase) -> Iterator[TimingStimulus]:
        """Shuffle each round of all speeds and contrasts, so a session cut short is balanced."""
        protocol = self.protocol
        cells = list(product(protocol.speeds_deg_s, phase.contrasts))
        for repeat in range(phase.repeats):
            random = self.random.stream(phase.name, "round", repeat)
            for speed_deg_s, contrast in random.shuffled(cells):
                harmonics = range(protocol.grating.harmonics)
                yield TimingStimulus(
                    speed_deg_s=speed_deg_s,
                    contrast=contrast,
                    distance_deg=protocol.layout.distance_deg,
                    feedback=contrast in phase.feedback_contrasts,
                    training=phase.training,
                    phases_rad=tuple(round(random.uniform(0.0, tau), 3) for _ in harmonics),
                )
