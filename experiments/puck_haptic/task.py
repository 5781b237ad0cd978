"""The procedure of haptic puck sliding (Neupärtl 2022, section 7.2)."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.experiments.puck_haptic.calibration_samples import check_alignment
from belieflab.experiments.puck_haptic.calibrations import CALIBRATIONS
from belieflab.experiments.puck_haptic.importing import HapticImport
from belieflab.experiments.puck_haptic.methods import method_sentences
from belieflab.experiments.puck_haptic.observer import HapticTraits, draw_observer
from belieflab.experiments.puck_haptic.protocol import PuckHapticProtocol
from belieflab.experiments.puck_haptic.quality import HapticChecks
from belieflab.experiments.puck_haptic.records import HapticStimulus, PuckHapticTrial, Push
from belieflab.experiments.puck_haptic.shot import ADVICE, measure_shot
from belieflab.experiments.puck_haptic.table_scene import TableScene, target_at
from belieflab.experiments.puck_haptic.watch import PuckWatch
from belieflab.physics.optics import Matrix, from_rows, pose
from belieflab.physics.sliding import Slide
from belieflab.physics.table import PuckFrame
from belieflab.records.motion.recording import Recording
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import MAIN, PRACTICE
from belieflab.session.experiment import Experiment, Observer, PlannedTrial, Schedule
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import BLACK, Clip, Scene, TextFigure
from belieflab.session.scenes.world import World
from belieflab.session.setup import Needs

if TYPE_CHECKING:
    from belieflab.session.simulated_responder import SimulatedDeviceUser

_HINT_AFTER_S = 5.0
_UNKNOWN_S = 1.5
_LEAD_IN_S = 1.0


class PuckHaptic(Experiment[PuckHapticProtocol, HapticStimulus, Push, PuckHapticTrial]):
    protocol_type = PuckHapticProtocol
    response_type = Push
    trial_type = PuckHapticTrial
    import_type = HapticImport
    quality_type = HapticChecks
    calibrations = CALIBRATIONS
    demo_cohort: ClassVar[Sequence[Mapping[str, Any]]] = ({},) * 8
    advice = ADVICE

    def schedule(self) -> Schedule:
        protocol = self.protocol
        yield self.instructions_from("welcome", "welcome_title", "welcome")
        if protocol.practice_trials:
            yield self.instructions_from("phase", "practice_title", "practice")
        for trial in range(1, protocol.practice_trials + 1):
            yield self._planned_trial(PRACTICE, trial)
        yield self.instructions_from("phase", "task_title", "task", total=protocol.trials)
        for trial in range(1, protocol.trials + 1):
            if protocol.break_every and trial > 1 and (trial - 1) % protocol.break_every == 0:
                yield self.instructions_from(
                    "break", "rest_title", "rest", done=trial - 1, total=protocol.trials
                )
            yield self._planned_trial(MAIN, trial)

    def collect(self, stimulus: HapticStimulus, loop: FrameLoop) -> Push:
        tracker, calibration, table_scene = (
            loop.devices.tracker,
            loop.rig.calibration,
            TableScene.of(loop.rig),
        )
        assert tracker and calibration.table and calibration.friction
        watch, friction = PuckWatch(PuckFrame(calibration.table)), calibration.friction.friction
        target = target_at(self.protocol.target, stimulus.distance_m)

        def show(scene: Scene) -> float:
            shown_s = loop.frame(scene)
            for sample in tracker.take():
                watch.feed(sample.received_s - loop.zero_s, sample.tracker_s, sample.pose)
            return shown_s

        def wait_for_puck(run_up_m: float, timed: bool) -> None:
            since_s = loop.now()
            while not watch.rests_behind(run_up_m):
                scene = table_scene.scene(watch.pose)
                if loop.now() - since_s > _HINT_AFTER_S:
                    hint = "not_seen" if watch.lost_s > 1 else "bring_back"
                    scene = _with_hint(scene, loop.wording.say(hint))
                show(scene)
                watch.appear_if_back()
                if not timed:
                    loop.flips_s.clear()

        tracker.take()
        loop.markers.take_over()  # The first frames only wait for the puck.
        wait_for_puck(self.protocol.run_up_m, timed=False)
        watch.lost_frames = 0
        loop.markers.expect()
        onset_s = show(table_scene.scene(watch.pose, target))
        while True:
            while watch.pose is not None:
                show(table_scene.scene(watch.pose, target))
            loop.markers.expect()
            vanish_s = show(table_scene.scene()) - onset_s
            moved_s = max(watch.moved_s or onset_s + vanish_s, onset_s)
            loop.markers.mark("response", moved_s)
            while not watch.shot_over:
                show(table_scene.scene())
            measure = partial(
                measure_shot, watch.points(), watch.crossed, friction * stimulus.gravity_m_s2
            )
            if (columns := loop.run_in_process(measure)) is not None:
                break
            wait_for_puck(0.0, timed=True)
        return Push(
            onset_s=onset_s,
            rt_s=moved_s - onset_s,
            friction=friction,
            vanish_s=vanish_s,
            lost_frames=watch.lost_frames,
            **columns,
        )

    def judge(self, stimulus: HapticStimulus, response: Push) -> dict[str, Any]:
        assert response.release_speed_m_s and response.friction
        slide = Slide(response.release_speed_m_s, response.friction, stimulus.gravity_m_s2)
        return {"slide_m": slide.length_m, "error_m": slide.length_m - stimulus.distance_m}

    def _unrecorded_clip(self, trial: PuckHapticTrial) -> Clip:
        resting = pose((0.0, 0.0, 2 * self.protocol.run_up_m), np.eye(3))
        scene = TableScene().scene(resting, target_at(self.protocol.target, trial.distance_m))
        return Clip.still(scene, trial.vanish_s or _UNKNOWN_S)

    def trial_clip(self, trial: PuckHapticTrial, recording: Recording | None = None) -> Clip:
        """Put the logged samples through the same watch that showed and hid the puck."""
        if recording is None:
            return self._unrecorded_clip(trial)
        stream, rig, onset_s = recording.tracker, recording.rig, trial.onset_s
        if stream is None or rig is None or rig.calibration.table is None or onset_s is None:
            return self._unrecorded_clip(trial)
        table_scene, frame = TableScene.of(rig), PuckFrame(rig.calibration.table)
        target, duration_s = (
            target_at(self.protocol.target, trial.distance_m),
            trial.vanish_s or _UNKNOWN_S,
        )
        first, last = (stream.last_before(onset_s + s) for s in (-_LEAD_IN_S, duration_s))

        @cache
        def poses() -> list[Matrix | None]:
            watch, seen = PuckWatch(frame), []
            for row in range(first, last + 1):
                body = None if np.isnan(stream.poses[row, 0]) else tuple(stream.poses[row])
                watch.feed(stream.columns["time_s"][row], stream.columns["tracker_s"][row], body)
                watch.appear_if_back()
                seen.append(watch.pose)
            return seen

        def scene_at(time_s: float) -> Scene:
            puck = poses()[min(stream.last_before(onset_s + time_s), last) - first]
            return table_scene.scene(puck, None if puck is None else target)

        return Clip(duration_s, scene_at)

    def outcome_clip(self, trial: PuckHapticTrial) -> Clip:
        return Clip.still(Scene(), self.protocol.blank_s)

    def method_text(self) -> str:
        return " ".join(method_sentences(self.protocol))

    def simulated_device_user(self, observer: Any) -> "SimulatedDeviceUser":
        # The simulated lab is slow to import, and no real session needs it.
        from belieflab.experiments.puck_haptic.simulated_devices import SimulatedPusher

        return SimulatedPusher(observer, self._mass_kg)

    def describe(self, trial: PuckHapticTrial) -> str:
        error = "" if trial.error_m is None else f" · error {trial.error_m:+.2f} m"
        return f"distance {trial.distance_m:.2f} m · {trial.release_speed_m_s:.2f} m/s{error}"

    def draw_observer(self, traits: Mapping[str, Any], random: RandomStream) -> Observer:
        fixed = validate(HapticTraits, traits, "--observer")
        return draw_observer(fixed, self.protocol, self._mass_kg, random)

    def check_rig(self, rig: Rig) -> None:
        rig.check_calibrated("table", "alignment", "friction")
        table_scene, target = TableScene.of(rig), self.protocol.target
        needed_m = self.protocol.distance_m[1] + target.rings * target.ring_width_m
        if needed_m > table_scene.length_m - table_scene.near_edge_m:
            raise UserError(
                f"The farthest target reaches {needed_m:.2f} m past the line, and the table only "
                f"{table_scene.length_m - table_scene.near_edge_m:.2f} m. "
                "Shorten distance_m in the protocol."
            )
        if self.protocol.run_up_m > table_scene.near_edge_m - table_scene.puck_diameter_m:
            raise UserError("The table has too little room before the line for run_up_m.")

    def surroundings(self, rig: Rig | None) -> World:
        return TableScene.of(rig).world()

    def rig_needs(self, rig: Rig) -> Needs:
        table, alignment = rig.calibration.table, rig.calibration.alignment
        assert table and alignment
        vr_to_tracker = np.linalg.inv(from_rows(alignment.tracker_to_vr))
        scene = TableScene.of(rig).scene(np.eye(4), target_at(self.protocol.target, 1.0))
        hints = [_with_hint(scene, self.texts(hint)) for hint in ("bring_back", "not_seen")]
        return replace(
            super().rig_needs(rig),
            slow_scenes=hints,
            slow_functions=(measure_shot,),
            vr_to_world=from_rows(table.tracker_to_table) @ vr_to_tracker,
            experimenter_note=f"Use the puck '{self.header.condition}', of {self._mass_kg:g} kg.",
        )

    def align(self, loop: FrameLoop) -> dict[str, Any]:
        return {"alignment_drift_m": check_alignment(loop)}

    @property
    def _mass_kg(self) -> float:
        return self.protocol.conditions[str(self.header.condition)]

    def _planned_trial(self, phase: str, trial: int) -> PlannedTrial:
        stimulus = HapticStimulus(
            puck=self.header.condition,
            mass_kg=self._mass_kg,
            distance_m=self.random.stream(phase, trial).uniform(*self.protocol.distance_m),
            gravity_m_s2=self.protocol.gravity_m_s2,
        )
        return PlannedTrial(phase, trial, stimulus)


def _with_hint(scene: Scene, hint: str) -> Scene:
    return scene.plus(TextFigure(hint, 0.04, backing=BLACK), y=-0.45)
