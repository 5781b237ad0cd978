"""What a simulated person does in the simulated lab, as generators that yield waiting times."""

from itertools import product

import numpy as np

from belieflab.hardware.simulated import table
from belieflab.hardware.simulated.hands import HandPose
from belieflab.hardware.simulated.lab import TABLE_TO_VR, Lab, Script
from belieflab.physics.friction import GRAVITY_M_S2
from belieflab.physics.optics import pose, rotation

PROBE_M = np.array([0.0, -0.005, 0.17])
_PUCK_HEIGHT_M = 0.025
_TOUCH_ERROR_M, _MARK_ERROR_M = 0.0012, 0.0005
_MEASURING_S = 1.4
_EDGE_M = table.WIDTH_M / 2 - table.RADIUS_M


def tap(lab: Lab, button: str = "trigger/click") -> Script:
    """Press a controller's button, or with no headset the experimenter's key."""
    held, name = (lab.vr.pressed, button) if lab.vr.connected else (lab.keys, "space")
    try:
        held.add(name)
        yield 0.05
    finally:
        held.discard(name)
    yield 0.0


def going_on(lab: Lab, every_s: float = 0.2) -> Script:
    while True:
        yield every_s
        yield from tap(lab)


def touch(lab: Lab, lean_rad: float = 0.3, toward_rad: float = 0.0) -> None:
    """Put the end of the controller's handle on the middle of the puck, for the alignment."""
    lean = rotation(1, toward_rad) @ rotation(0, lean_rad) @ rotation(1, -toward_rad)
    turn = lean @ rotation(0, np.pi / 2) @ rotation(2, lab.random.normal(0, 0.3))
    point_m = (
        lab.table.puck_pose[:3, 3]
        + (0, _PUCK_HEIGHT_M, 0)
        + lab.random.normal(0, _TOUCH_ERROR_M, 3)
    )
    lab.vr.controller = TABLE_TO_VR @ pose(point_m - turn @ PROBE_M, turn)


def getting_ready(lab: Lab) -> Script:
    """Go through the first pages, and through the check of the alignment if there is one."""
    while True:
        if "tracker" in lab.devices:
            lab.table.put(0.0, -0.25)
            touch(lab)
        yield from _confirm(lab)


def marking_the_table(lab: Lab) -> Script:
    near_m = table.RADIUS_M - table.NEAR_EDGE_M
    marks = [(-_EDGE_M, near_m, 0.2), (-_EDGE_M, near_m, 3.2), (_EDGE_M, near_m, 1.0)]
    for right_m, ahead_m, heading_rad in [
        *marks,
        (-_EDGE_M, 0, 2),
        (_EDGE_M, 0, 4),
        (0, table.BAND_M, 5),
    ]:
        off_m = lab.random.normal(0, _MARK_ERROR_M, 2)
        lab.table.put(right_m + off_m[0], ahead_m + off_m[1], heading_rad)
        yield from _confirm(lab)


def touching_everywhere(lab: Lab) -> Script:
    for index, (ahead_m, right_m) in enumerate(product((-0.45, 0.0, 0.33), (-0.3, 0.0, 0.3))):
        lab.table.put(right_m, ahead_m, lab.random.uniform(0, 6))
        touch(lab, 0.6, index * np.pi / 2)
        yield from _confirm(lab)


def sliding_gently(lab: Lab) -> Script:
    while True:
        lab.table.put(0.0, -0.48)
        yield 0.8
        slide_m = lab.random.uniform(0.2, 0.35)
        lab.table.push(np.sqrt(2 * lab.table.friction * GRAVITY_M_S2 * slide_m), 0.1)
        while lab.table.moving:
            yield 0.2
        yield 0.4


def shooting(lab: Lab, line_m_s: float, push_m: float, rt_s: float) -> Script:
    """Fetch the puck, wait for the target, and push. The hand lets go somewhere near the line."""
    while True:
        while lab.table.moving:
            yield 0.2
        start_m = max(push_m - lab.random.uniform(-0.06, 0.02), 0.12)
        lab.table.carry_to(lab.random.normal(0, 0.02), -start_m, 0.8)
        yield 0.8 + 0.55 + rt_s
        lab.table.push(line_m_s, push_m, lab.random.normal(0, 0.03), lab.random.normal(0, 6))
        while lab.table.held:
            yield 0.0
        yield from (0.0, 0.0, 0.0, 0.0, 0.1, 2.0)
        yield from tap(lab)  # The script has not been replaced, so the session must be paused.


def choosing(lab: Lab, side: str, rt_s: float) -> Script:
    while True:
        yield rt_s
        yield from tap(lab, "trackpad/west" if side == "left" else "trackpad/east")
        yield from tap(lab)


def posing(lab: Lab, gap_m: float, rt_s: float) -> Script:
    across_m, down_m, stagger_m, lean_rad = lab.random.normal(0, (0.03, 0.02, 0.02, 0.05))
    distance_m = lab.random.uniform(0.45, 0.65)
    lab.camera.show(HandPose(gap_m, distance_m, stagger_m, (across_m, down_m), lean_rad))
    while True:
        yield rt_s
        yield from tap(lab)
        yield from [0.0] * 300


def _confirm(lab: Lab) -> Script:
    yield 0.3
    yield from tap(lab)
    yield _MEASURING_S
