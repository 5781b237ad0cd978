"""Walking to a moving target: the experiment that Straub and Rothkopf (2024) ask for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from math import radians
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from belieflab.configs.devices import Device
from belieflab.configs.rig import Rig
from belieflab.experiments.interception_walk.course import Floor, WalkLog, summary_of
from belieflab.experiments.interception_walk.hall import BLUE, Hall, post, seen_from, with_gauge
from belieflab.experiments.interception_walk.importing import WalkImport
from belieflab.experiments.interception_walk.methods import method_sentences
from belieflab.experiments.interception_walk.observer import WalkObserver, draw_walker
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.experiments.interception_walk.quality import WalkChecks
from belieflab.experiments.interception_walk.records import WalkResponse, WalkStimulus, WalkTrial
from belieflab.experiments.interception_walk.safety import fit_into
from belieflab.experiments.interception_walk.steering import check_screen, steer
from belieflab.experiments.interception_walk.walking import HINTS, LOST, WalkInVr
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN, PRACTICE
from belieflab.session.experiment import Experiment, Observer, PlannedTrial, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.pages.wording import Wording
from belieflab.session.scenes.scene import WHITE, Clip, Scene
from belieflab.session.scenes.world import World
from belieflab.session.setup import Needs

if TYPE_CHECKING:
    from belieflab.session.simulated_responder import SimulatedDeviceUser

_UNKNOWN_S = 1.0
_HEADING_OVER_S = 0.1


class InterceptionWalk(Experiment[WalkProtocol, WalkStimulus, WalkResponse, WalkTrial]):
    protocol_type = WalkProtocol
    response_type = WalkResponse
    trial_type = WalkTrial
    import_type = WalkImport
    quality_type = WalkChecks
    settings_for_devices = ("display=vr",)
    demo_cohort: ClassVar[Sequence[Mapping[str, Any]]] = ({"agent": "ilqg"}, {"agent": "cba"})

    def schedule(self) -> Schedule:
        protocol = self.protocol
        yield self.instructions_from("welcome", "welcome_title", f"welcome_{protocol.display}")
        if protocol.practice_trials:
            yield self.instructions_from("phase", "practice_title", "practice")
        yield from self._trials(PRACTICE, protocol.practice_stimuli(), protocol.practice_trials)
        total = protocol.repeats * len(stimuli := protocol.stimuli())
        yield self.instructions_from("phase", "task_title", "task", total=total)
        for done, planned in enumerate(self._trials(MAIN, stimuli, total)):
            if protocol.break_every and done and done % protocol.break_every == 0:
                yield self.instructions_from("break", "rest_title", "rest", done=done, total=total)
            yield planned

    def _trials(self, phase: str, stimuli: list[WalkStimulus], count: int) -> Schedule:
        """Each round has every stimulus once, in an order of its own."""
        rounds = range(-(-count // len(stimuli)))
        order = [one for n in rounds for one in self.random.stream(phase, n).shuffled(stimuli)]
        for trial, stimulus in enumerate(order[:count], 1):
            yield PlannedTrial(phase, trial, stimulus)

    def collect(self, stimulus: WalkStimulus, loop: FrameLoop) -> WalkResponse:
        protocol = self.protocol
        log = WalkLog(stimulus, self._arena, protocol.contact_m, protocol.longest_s)
        if protocol.display == "vr":
            return WalkInVr(protocol, self._hall, loop).walk(log)
        return steer(protocol, self._hall, log, loop)

    def judge(self, stimulus: WalkStimulus, response: WalkResponse) -> dict[str, Any]:
        assert response.path
        return summary_of(response.path, self.protocol.reach_m)

    def show_outcome(self, trial: WalkTrial, loop: FrameLoop) -> None:
        clip = self.outcome_clip(trial)
        if self.protocol.display == "vr":
            WalkInVr(self.protocol, self._hall, loop).stop(clip.scene_at(0.0), clip.duration_s)
        else:
            loop.play(clip)

    def void_page(self, trial: WalkTrial, wording: Wording) -> Scene | None:
        return wording.void_page("void_lost") if trial.void_reason == LOST else None

    def trial_clip(self, trial: WalkTrial, recording: Recording | None = None) -> Clip:
        """In VR, the replay puts the recorded head in the place of this view along the path."""
        hall, protocol = self._hall, self.protocol
        if not trial.path or len(trial.path) < 2:
            return Clip.still(hall.scene(), _UNKNOWN_S)
        times_s, *channels = np.array(trial.path).T
        times_s = times_s - times_s[0]

        def values_at(time_s: Any) -> list[Any]:
            return [np.interp(time_s, times_s, own) for own in channels[:4]]

        def scene_at(time_s: float) -> Scene:
            x, z, *target = values_at(time_s)
            middle_s = min(max(time_s, _HEADING_OVER_S), times_s[-1] - _HEADING_OVER_S)
            strides = np.diff(values_at(middle_s + _HEADING_OVER_S * np.arange(-1, 2))[:2])
            before, after = np.unwrap(np.arctan2(*strides))
            visible = channels[4][max(np.searchsorted(times_s, time_s, side="right") - 1, 0)]
            scene = hall.scene(post((target[0], target[1]))) if visible else hall.scene()
            scene = seen_from(scene, (x, z), (before + after) / 2)
            if trial.display != "screen":
                return scene
            turning = (after - before) / _HEADING_OVER_S
            return with_gauge(scene, turning / radians(protocol.screen.turn_deg_s))

        return Clip(float(times_s[-1]), scene_at)

    def outcome_clip(self, trial: WalkTrial) -> Clip:
        walk = self.trial_clip(trial)
        scene = self._outcome("stop" if trial.ending == "edge" else "hit" if trial.hit else "miss")
        return Clip.still(
            replace(scene, head=walk.scene_at(walk.duration_s).head), self.protocol.outcome_s
        )

    def _outcome(self, entry: str) -> Scene:
        if self.protocol.display == "vr" and entry != "stop":
            return self._hall.scene(text=f"{self.texts(entry)} {self.texts('stand_still')}")
        return self._hall.scene(text=self.texts(entry), alarm=entry == "stop")

    def describe(self, trial: WalkTrial) -> str:
        parts = [trial.course, trial.ending, f"closest {trial.closest_m:.2f} m"]
        return " · ".join(filter(None, parts))

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def surroundings(self, rig: Rig | None) -> World:
        return self._hall.around_pages()

    def rig_needs(self, rig: Rig) -> Needs:
        hall = self._hall
        scenes = [with_gauge(hall.scene(post((0, 3))), 0), *map(self._outcome, ("hit", "miss"))]
        if self.protocol.display == "screen":
            return replace(super().rig_needs(rig), slow_scenes=scenes)
        marks = (*hall.start_marks(False), hall.far_post(WHITE), hall.far_post(BLUE))
        scenes += [hall.scene(*marks, text=self.texts(hint)) for hint in HINTS]
        scenes += [hall.scene(text=self.texts(one), alarm=True) for one in ("stop", "stand_still")]
        return replace(
            super().rig_needs(rig),
            slow_scenes=scenes,
            experimenter_note="Clear the play area, and walk along with the cable.",
        )

    def check_rig(self, rig: Rig) -> None:
        if self.protocol.display == "screen":
            check_screen(rig.screen)

    def device_checks(self, device: Device) -> Mapping[str, Callable[[FrameLoop], str]]:
        return {"play area": self._check_play_area} if device == "headset" else {}

    def _check_play_area(self, loop: FrameLoop) -> str:
        assert loop.devices.headset
        fit_into(area := loop.devices.headset.play_area(), self.protocol.play_area())
        return "It is {:.1f} by {:.1f} m, which is enough.".format(*area.size_m)

    def align(self, loop: FrameLoop) -> dict[str, Any]:
        """Refuse a play area that is too small, or else put the hall in its middle."""
        for level in self.at_each_level():
            size_m = WalkInVr(level.protocol, level._hall, loop).area.size_m
        return {"play_area_m": [round(side_m, 2) for side_m in size_m]}

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        walker = draw_walker(traits, self.protocol.display == "vr", random)
        return WalkObserver(walker, self.protocol, self._arena)

    def simulated_device_user(self, observer: Any) -> "SimulatedDeviceUser":
        # The simulated lab is slow to import, and no real session needs it.
        from belieflab.experiments.interception_walk.simulated_devices import SimulatedWalker

        return SimulatedWalker(self.protocol)

    @cached_property
    def _hall(self) -> Hall:
        return Hall.of(self.protocol)

    @cached_property
    def _arena(self) -> Floor:
        return self.protocol.arena()
