"""A walk on the screen: the speed is constant, and the mouse sets the turning rate.

So the hand's speed is the command of the models, an angular acceleration.
"""

from math import cos, radians, sin

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Screen
from belieflab.experiments.interception_walk.course import WalkLog, is_visible, target_place
from belieflab.experiments.interception_walk.hall import (
    FARTHEST_MOUSE,
    Hall,
    post,
    seen_from,
    with_gauge,
)
from belieflab.experiments.interception_walk.protocol import WalkProtocol
from belieflab.experiments.interception_walk.records import WalkResponse
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import Clip, Scene


def check_screen(screen: Screen) -> None:
    """Refuse a screen whose edge would stop the mouse, and so allow only slower turns."""
    if screen.width_px < 2 * FARTHEST_MOUSE * screen.height_px:
        raise UserError(
            "Steering with the mouse needs a screen of 5:4 or wider, and the rig's has "
            f"{screen.width_px} x {screen.height_px} pixels. Turn it on its side, and correct "
            "screen.width_px and screen.height_px."
        )


def steer(protocol: WalkProtocol, hall: Hall, log: WalkLog, loop: FrameLoop) -> WalkResponse:
    mouse, speed_m_s, run_up_s = loop.mouse, protocol.walker_speed_m_s, protocol.screen.run_up_s
    height_px = loop.window.size_px[1]

    def run_up(time_s: float) -> Scene:
        return with_gauge(seen_from(hall.scene(), (0.0, speed_m_s * (time_s - run_up_s)), 0.0), 0.0)

    mouse.hide_pointer(True)
    try:
        loop.play(Clip(run_up_s, run_up))
        loop.flips_s.clear()
        mouse.move_to((0.0, 0.0))
        x = z = heading = offset = time_s = 0.0
        onset_s = None
        while True:
            ending = log.add(time_s, (x, z))
            visible = is_visible(log.stimulus, time_s)
            scene = (
                hall.scene(post(target_place(log.stimulus, time_s))) if visible else hall.scene()
            )
            flip_s = loop.frame(with_gauge(seen_from(scene, (x, z), heading), offset))
            onset_s = flip_s if onset_s is None else onset_s
            if ending:
                return WalkResponse(onset_s=onset_s, ending=ending, path=tuple(log.samples))
            mouse.poll()
            moved = mouse.position_px[0] / height_px
            offset = min(max(moved, -FARTHEST_MOUSE), FARTHEST_MOUSE)
            if offset != moved:  # Or the first part of the hand's way back would do nothing.
                mouse.move_to((offset * height_px, 0.0))
            step_s = max(flip_s + loop.frame_s - onset_s - time_s, 1e-4)
            turn = radians(protocol.screen.turn_deg_s) * offset * step_s
            x += speed_m_s * step_s * sin(heading + turn / 2)
            z += speed_m_s * step_s * cos(heading + turn / 2)
            heading, time_s = heading + turn, time_s + step_s
    finally:
        mouse.hide_pointer(False)
