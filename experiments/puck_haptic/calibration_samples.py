"""Taking the puck's pose at rest, alone or with a controller touching it.

At rest, because the two systems' delays differ, and would bias anything taken in motion.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from belieflab.physics.alignment import MAX_DRIFT_M, drift_m
from belieflab.physics.optics import Matrix, from_rows
from belieflab.physics.table import OFF_TABLE_M, PuckFrame
from belieflab.session.frame_loop import FrameLoop, Stopped
from belieflab.session.scenes.scene import Clip, Scene, page

ResultT = TypeVar("ResultT")
_SETTLE_S, _SAMPLE_S = 0.2, 0.5
_STILL_PUCK_M, _STILL_CONTROLLER_M = 0.002, 0.005
_TRIES = 3
TOUCH = "Touch the middle of the puck's top with the end of the controller's handle"


class MeasurementFailed(Exception):
    """A measurement that failed in a way that the next try can mend."""


@dataclass(frozen=True, eq=False)
class AlignmentSample:
    """One point as both the tracker and the VR system see it."""

    point_m: Matrix
    """The middle of the puck's top, in the tracker."""
    controller: Matrix


def ask(loop: FrameLoop, title: str, request: str, measure: Callable[[Scene], ResultT]) -> ResultT:
    """Ask for something, measure it on a press, and ask again until that works."""
    key = loop.wording.key_label(loop.keys.respond)
    if loop.devices.headset is not None:
        key += " or the trigger"
    footer, complaint = f"Then press {key}, and keep still.", ""
    while True:
        loop.wait_to_go_on(page(title, f"{complaint}{request}", footer))
        try:
            return loop.uninterrupted(lambda: measure(page(title, "Keep still...", "")))
        except MeasurementFailed as failure:
            complaint = f"{failure} Once more:\n\n"


def puck_at_rest(
    loop: FrameLoop, scene: Scene, each_frame: Callable[[], None] = lambda: None
) -> Matrix:
    """Return the rigid body's mean pose."""
    tracker = loop.devices.tracker
    assert tracker
    loop.play(Clip.still(scene, _SETTLE_S))
    tracker.take()
    until_s = loop.now() + _SAMPLE_S
    while loop.now() < until_s:
        loop.frame(scene)
        each_frame()
    samples = tracker.take()
    poses = [from_rows(sample.pose) for sample in samples if sample.pose]
    if len(poses) < max(len(samples) / 2, 10):
        raise MeasurementFailed("The tracker could not see the puck.")
    return _mean_pose(poses, _STILL_PUCK_M, "The puck moved.")


def take_alignment_sample(loop: FrameLoop, scene: Scene) -> AlignmentSample:
    headset, table = loop.devices.headset, loop.rig.calibration.table
    assert headset and table
    seen: list[list[Matrix]] = []
    body = puck_at_rest(loop, scene, lambda: seen.append(headset.controllers()))
    if any(len(controllers) != 1 for controllers in seen) or not seen:
        raise MeasurementFailed(
            "Exactly one controller must be on, and in sight of the base stations."
        )
    controller = _mean_pose([one for (one,) in seen], _STILL_CONTROLLER_M, "The controller moved.")
    frame = PuckFrame(table)
    if abs(height_m := frame.on_table(body)[1, 3]) > OFF_TABLE_M / 2:
        raise MeasurementFailed(
            f"The puck is {1000 * height_m:+.0f} mm off the table's surface. If it does lie on the "
            "table, stop, and run 'belieflab calibrate table'."
        )
    return AlignmentSample(
        (frame.in_tracker(body) @ (0, loop.rig.puck.height_m, 0, 1))[:3], controller
    )


def check_alignment(loop: FrameLoop) -> float:
    """Compare a new sample with the saved alignment, and return how far off it is."""
    alignment = loop.rig.calibration.alignment
    assert alignment
    request = f"Experimenter: lay the puck on the table. {TOUCH}."
    for _ in range(_TRIES):
        sample = ask(
            loop,
            "Checking the alignment",
            request,
            lambda scene: take_alignment_sample(loop, scene),
        )
        if (off_m := drift_m(alignment, sample.point_m, sample.controller)) <= MAX_DRIFT_M:
            return round(off_m, 5)
        request = f"That was {1000 * off_m:.0f} mm from where it should be. {TOUCH}, exactly."
    raise Stopped(
        f"the headset and the tracker disagree by {1000 * off_m:.0f} mm, over the limit of "
        f"{1000 * MAX_DRIFT_M:g} mm. Run 'belieflab calibrate alignment' first"
    )


def _mean_pose(poses: list[Matrix], limit_m: float, complaint: str) -> Matrix:
    ends = np.quantile(np.array(poses)[:, :3, 3], [0.05, 0.95], axis=0)
    if np.linalg.norm(ends[1] - ends[0]) > limit_m:
        raise MeasurementFailed(complaint)
    mean = np.mean(poses, axis=0)
    left, _, right = np.linalg.svd(mean[:3, :3])
    mean[:3, :3] = left @ right
    return mean
