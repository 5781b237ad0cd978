"""A walk in VR: back to the start, the run-up, the walk and the stop, all under guard."""

from math import radians

from belieflab.experiments.interception_walk.course import WalkLog, is_visible, target_place
from belieflab.experiments.interception_walk.hall import BLUE, Hall, post
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.experiments.interception_walk.records import WalkResponse
from belieflab.experiments.interception_walk.safety import EdgeGuard, fit_into
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.scenes.scene import WHITE, Scene

LOST = "the headset's tracking was lost during the walk"
HINTS = ("go_back", "face_ahead", "go")
READY_S = 0.7
"""How long people stand at the start, facing ahead, before they may go."""
_AT_START_M, _NEAR_START_M = 0.3, 0.7
_FACING_RAD = radians(25)
_LANE_M = 0.5


class WalkInVr:
    """Creating one reads the play area again, so a new room set-up is never missed."""

    def __init__(self, protocol: WalkProtocol, hall: Hall, loop: FrameLoop) -> None:
        headset, frontend = loop.devices.headset, loop.frontend
        assert headset and isinstance(frontend, HeadsetFrontend)
        self.area = headset.play_area()
        frontend.vr_to_world, limits = fit_into(self.area, protocol.play_area())
        self._hall, self._loop, self._headset, self._frontend = hall, loop, headset, frontend
        self._guard = EdgeGuard(limits, protocol.vr)
        self._look(loop.now())

    def walk(self, log: WalkLog) -> WalkResponse:
        while True:
            self._go_to_start()
            if self._run_up():
                break
        loop, guard, hall = self._loop, self._guard, self._hall
        loop.flips_s.clear()
        guard.lost, zero_s, onset_s = False, self._headset.head_s, None
        while True:
            time_s = self._headset.head_s - zero_s  # That of the pose, and of the frame's light.
            ending = None if guard.place is None else log.add(time_s, guard.place)
            ending = "edge" if guard.must_stop else ending
            visible = is_visible(log.stimulus, time_s)
            flip_s = self._show(
                hall.scene(post(target_place(log.stimulus, time_s))) if visible else hall.scene()
            )
            onset_s = flip_s if onset_s is None else onset_s
            if ending:
                return WalkResponse(onset_s=onset_s, ending=ending, path=tuple(log.samples))
            if guard.lost:
                self.stop(hall.scene(text=loop.wording.say("stand_still"), alarm=True), 1.0)
                return WalkResponse(onset_s=onset_s, void_reason=LOST, path=tuple(log.samples))

    def stop(self, scene: Scene, least_s: float) -> None:
        """Show a scene until the walker stands, since no page that follows watches the edge."""
        until_s = self._show(scene) + least_s
        while self._show(scene) < until_s or not self._guard.standing:
            pass

    def _go_to_start(self) -> None:
        guard, hall, loop = self._guard, self._hall, self._loop
        ready_since_s = loop.now()
        while loop.now() - ready_since_s < READY_S:
            away_m = guard.distance_to(hall.start)
            hint = "go_back" if away_m > _AT_START_M else ""
            hint = hint or ("face_ahead" if abs(guard.facing_rad) > _FACING_RAD else "")
            if hint or not guard.standing:
                ready_since_s = loop.now()
            marks = (*hall.start_marks(away_m < _NEAR_START_M), hall.far_post(WHITE))
            # Words before the eyes would hide the way from someone who is walking.
            self._show(
                hall.scene(*marks, text=loop.wording.say(hint) if hint and guard.standing else "")
            )
            loop.flips_s.clear()

    def _run_up(self) -> bool:
        """Wait until the head crosses the line. Return False if it went elsewhere, or was lost."""
        guard, hall, loop = self._guard, self._hall, self._loop
        guard.lost = False
        while guard.place is None or guard.place[1] < 0:
            text = loop.wording.say("go") if guard.standing else ""
            self._show(hall.scene(hall.far_post(BLUE), text=text))
            loop.flips_s.clear()
            if guard.lost or guard.must_stop or (guard.place and abs(guard.place[0]) > _LANE_M):
                return False
        return True

    def _show(self, scene: Scene) -> float:
        """Show a frame. Near the edge the alarm takes its place, and keeps only the way back."""
        if self._guard.must_stop:
            marks, stop = self._hall.start_marks(False), self._loop.wording.say("stop")
            scene = self._hall.scene(*marks, text=stop, alarm=True)
        flip_s = self._loop.frame(scene)
        self._look(self._loop.now())
        return flip_s

    def _look(self, time_s: float) -> None:
        head = self._headset.head
        self._guard.feed(time_s, None if head is None else self._frontend.vr_to_world @ head)
