"""The procedure of keyboard puck sliding (Neupärtl 2022, section 4.2)."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from typing import Any, ClassVar

from belieflab.configs.loader import validate
from belieflab.experiments.puck_keyboard import trials
from belieflab.experiments.puck_keyboard.assumed_collisions import assumed_collisions
from belieflab.experiments.puck_keyboard.importing import PuckImport
from belieflab.experiments.puck_keyboard.methods import method_sentences
from belieflab.experiments.puck_keyboard.observer import (
    LearnerTraits,
    ShotHistory,
    StimulusWithHistory,
    draw_observer,
)
from belieflab.experiments.puck_keyboard.protocol import PuckKeyboardProtocol, PuckPhase
from belieflab.experiments.puck_keyboard.quality import KeyboardChecks
from belieflab.experiments.puck_keyboard.records import (
    Collision,
    PuckKeyboardTrial,
    PuckResponse,
    PuckStimulus,
    slide_of,
)
from belieflab.experiments.puck_keyboard.scenes import Rink
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import PassiveTrial
from belieflab.records.session import Session
from belieflab.session.experiment import Instructions, Observer, PlannedTrial, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import Clip, Scene
from belieflab.session.steps.attempt import Procedure
from belieflab.session.steps.key_steps import Show, WaitForHold
from belieflab.session.steps.results import MadeUpAnswer
from belieflab.session.steps.stepwise import StepwiseExperiment

_UNKNOWN_RT_S = 0.8
_SHORT, _LONG = "the press was too short", "the press was too long"


class PuckKeyboard(
    StepwiseExperiment[PuckKeyboardProtocol, PuckStimulus, PuckResponse, PuckKeyboardTrial]
):
    protocol_type = PuckKeyboardProtocol
    response_type = PuckResponse
    trial_type = PuckKeyboardTrial
    import_type = PuckImport
    quality_type = KeyboardChecks
    passive_type = Collision
    training_counts = True  # It teaches the masses.
    demo_cohort = ({"model": "newtonian"},) * 6 + ({"model": "linear"},) * 2
    in_short_demo = True
    advice: ClassVar = {_SHORT: "void_short", _LONG: "void_long"}

    def schedule(self) -> Schedule:
        protocol = self.protocol
        # Drawn first, so that impossible settings are found before anyone sits down.
        collisions = self._collisions
        phases = [phase for phase in protocol.phases if phase.trials or collisions[phase.name]]

        yield self.instructions_from("welcome", "welcome_title", "welcome")
        for number, phase in enumerate(phases, 1):
            title = self.texts("part_title", number=number, total=len(phases))
            if collisions[phase.name]:
                portraits = self._rink.portraits(phase.pucks + phase.collide_with)
                yield Instructions("phase", title, self.texts("watch"), portraits)
                yield from collisions[phase.name]
            if phase.trials:
                text, portraits = (
                    partial(self._phase_text, phase),
                    self._rink.portraits(phase.pucks),
                )
                yield Instructions("phase", title, text(phase.trials), portraits, body_for=text)
            slides: Counter[str | None] = Counter()
            drift = self.random.stream(phase.name, "simulated drift")
            for trial in range(1, phase.trials + 1):
                stimulus = self._stimulus(phase, trial)
                history = ShotHistory(trial, slides[stimulus.puck], drift)
                yield PlannedTrial(phase.name, trial, StimulusWithHistory.after(history, stimulus))
                if phase.feedback:
                    slides[stimulus.puck] += 1
                if (
                    protocol.break_every
                    and trial % protocol.break_every == 0
                    and trial < phase.trials
                ):
                    yield self.instructions_from(
                        "break", "rest_title", "rest", done=trial, total=phase.trials
                    )

    def trial(self, stimulus: PuckStimulus) -> Procedure:
        """The puck lies below the target, and is pushed for as long as the key is held down."""
        press = yield WaitForHold(self._rink.shot(stimulus))
        return {"press_s": press.held_s}

    def feedback(self, trial: PuckKeyboardTrial) -> Iterator[Show]:
        """The puck slides and the score appears, or else the screen goes black."""
        rink, timing, slide = self._rink, self.protocol.timing, slide_of(trial, trial.press_s)
        if not trial.feedback or slide is None:
            yield Show([], timing.black_s)
            return

        def sliding(time_s: float) -> Scene:
            return rink.shot(trial, slide.position_m(time_s))

        slide_s = slide.time_to_cover_s(rink.distance_to_edge_m(trial))
        score = self._score(slide.length_m - trial.distance_m)
        yield Show(sliding, slide_s)
        yield Show(rink.with_score(sliding(slide_s), score), timing.score_s)

    def judge(self, stimulus: PuckStimulus, response: PuckResponse) -> dict[str, Any]:
        timing, press_s = self.protocol.timing, response.press_s or 0.0
        if press_s <= timing.min_press_s:
            return {"void_reason": _SHORT}
        if press_s > timing.max_press_s:
            return {"void_reason": _LONG}
        if (slide := slide_of(stimulus, press_s)) is None:
            return {}
        error_m = slide.length_m - stimulus.distance_m
        return {
            "release_speed_m_s": slide.speed_m_s,
            "slide_m": slide.length_m,
            "error_m": error_m,
            "score": self._score(error_m) if stimulus.feedback else None,
        }

    def answer_in(self, trial: PuckKeyboardTrial) -> MadeUpAnswer:
        rt_s = _UNKNOWN_RT_S if trial.rt_s is None else trial.rt_s
        return MadeUpAnswer(rt_s=rt_s, amount=max(trial.press_s or 0.0, 0.0))

    def collect(self, stimulus: PuckStimulus, loop: FrameLoop) -> PuckResponse:
        """Load every score first, so that the slide begins as soon as the key comes up."""
        if stimulus.feedback:
            for score in range(self.protocol.scene.rings + 1):
                loop.frontend.prepare(self._rink.with_score(Scene(), score))
        return super().collect(stimulus, loop)

    def waits_after(self, trial: PuckKeyboardTrial) -> bool:
        return not trial.feedback

    def passive_trial_clip(self, passive: PassiveTrial) -> Clip:
        assert isinstance(passive, Collision)
        return self._rink.collision(passive)

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    @classmethod
    def assumed_passive_trials(cls, session: Session) -> list[Collision]:
        return assumed_collisions(session)

    def describe(self, trial: PuckKeyboardTrial) -> str:
        error = "" if trial.error_m is None else f" · error {trial.error_m:+.2f} m"
        return f"distance {trial.distance_m:.2f} m · press {trial.press_s:.3f} s{error}"

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        fixed = validate(LearnerTraits, traits, "--observer")
        return draw_observer(fixed, self.protocol, self._masses_kg, self._collisions, random)

    @cached_property
    def _rink(self) -> Rink:
        return Rink(self.protocol, self.texts)

    @cached_property
    def _masses_kg(self) -> dict[str, float]:
        return trials.assigned_masses(self.protocol, self.header)

    @cached_property
    def _collisions(self) -> dict[str, list[Collision]]:
        settings, masses_kg = self.protocol.collisions, self._masses_kg
        return {
            phase.name: trials.draw_collisions(
                phase, settings, masses_kg, self.random.stream(phase.name, "watch")
            )
            for phase in self.protocol.phases
        }

    def _phase_text(self, phase: PuckPhase, trials: int) -> str:
        texts = self.texts
        shots, pucks = texts.counted("shot", trials), texts.counted("puck", len(phase.pucks))
        then = texts(
            "feedback" if phase.feedback else "no_feedback", rings=self.protocol.scene.rings
        )
        return phase.instructions or f"{texts('shots', shots=shots, pucks=pucks)}\n\n{then}"

    def _stimulus(self, phase: PuckPhase, trial: int) -> PuckStimulus:
        puck = trials.puck_in(phase, trial, self.header)
        return PuckStimulus(
            puck=puck,
            mass_kg=self._masses_kg.get(puck),
            distance_m=self.random.stream(phase.name, trial).uniform(*self.protocol.distance_m),
            feedback=phase.feedback,
            **dict(self.protocol.physics),
        )

    def _score(self, error_m: float) -> int:
        """The bullseye is worth as many points as there are rings, and each ring out one less."""
        layout = self.protocol.scene
        return max(0, layout.rings - int(abs(error_m) // layout.ring_width_m))
