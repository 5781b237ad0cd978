"""What the experimenter is asked to do to calibrate the table, the alignment and the friction."""

from functools import partial

from belieflab.configs.devices import AlignmentCalibration, FrictionCalibration, TableCalibration
from belieflab.experiments.puck_haptic.calibration_samples import (
    TOUCH,
    ask,
    puck_at_rest,
    take_alignment_sample,
)
from belieflab.experiments.puck_haptic.watch import PuckWatch
from belieflab.physics.alignment import fit_alignment
from belieflab.physics.friction import fit_friction
from belieflab.physics.release import NoCleanSlide, estimate_release
from belieflab.physics.table import PuckFrame, fit_table
from belieflab.records import provenance
from belieflab.session.checks.calibration_part import CalibrationPart
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import page

MARKS = (
    "in the table's near left corner, flush with both edges",
    "on the same spot, turned half round",
    "in the near right corner, flush with both edges",
    "with its centre on the release line, flush with the left edge",
    "with its centre on the release line, flush with the right edge",
    "against the middle of the band, without stretching it",
)
PLACES = ("near the front edge", "on the release line", "near the band")
SIDES = ("on the left", "in the middle", "on the right")
LEANS = ("to the left", "away from you", "to the right", "toward you")
SLIDES = 6
_MAX_SPEED_M_S, _MIN_SLIDE_S = 2.0, 0.12


def measure_table(loop: FrameLoop) -> TableCalibration:
    marks = [
        ask(
            loop,
            f"The table: mark {number} of {len(MARKS)}",
            f"Stand where the participant will. Lay the puck {place}.",
            partial(puck_at_rest, loop),
        )
        for number, place in enumerate(MARKS, 1)
    ]
    return fit_table(marks, loop.rig.puck, provenance.now())


def measure_alignment(loop: FrameLoop) -> AlignmentCalibration:
    places = [f"{place}, {side}" for place in PLACES for side in SIDES]
    samples = [
        ask(
            loop,
            f"The alignment: touch {index + 1} of {len(places)}",
            f"Lay the puck {place}. {TOUCH}, and lean it well {LEANS[index % 4]}, untwisted.",
            partial(take_alignment_sample, loop),
        )
        for index, place in enumerate(places)
    ]
    points_m, controllers = [one.point_m for one in samples], [one.controller for one in samples]
    return fit_alignment(points_m, controllers, provenance.now())


def measure_friction(loop: FrameLoop) -> FrictionCalibration:
    decelerations: list[float] = []
    complaint = ""
    while len(decelerations) < SLIDES:
        title = f"The friction: slide {len(decelerations) + 1} of {SLIDES}"
        try:
            decelerations.append(loop.uninterrupted(partial(_one_slide, loop, title, complaint)))
            complaint = ""
        except NoCleanSlide as failure:
            complaint = f"That one did not count: {failure}.\n\n"
    return fit_friction(decelerations, provenance.now())


def _one_slide(loop: FrameLoop, title: str, complaint: str) -> float:
    tracker, table = loop.devices.tracker, loop.rig.calibration.table
    assert tracker and table
    watch = PuckWatch(PuckFrame(table))

    def show(body: str) -> None:
        loop.frame(page(title, complaint + body, ""))
        loop.flips_s.clear()
        for sample in tracker.take():
            watch.feed(sample.received_s, sample.tracker_s, sample.pose)

    tracker.take()
    while not watch.rests_behind(0.1):
        show("Lay the puck near the front edge.")
        watch.appear_if_back()
    while watch.pose is not None or not watch.shot_over:
        show("Give the puck a short, gentle push, so that it slides a long way on its own.")
    points = watch.points()
    release = estimate_release(points[:, 0], points[:, 1:3], forward=(0.0, 1.0))
    if (
        release.speed_m_s > _MAX_SPEED_M_S
        or 2 * release.middle_m < _MIN_SLIDE_S * release.speed_m_s
    ):
        raise NoCleanSlide("the slide was too fast or too short to show the friction")
    return release.deceleration_m_s2


CALIBRATIONS = {
    "table": CalibrationPart(
        frozenset({"tracker"}),
        (),
        "Mark the release line across the table, and put up the band.",
        measure_table,
    ),
    "alignment": CalibrationPart(
        frozenset({"tracker", "headset", "controller"}),
        ("table",),
        "Switch on one controller. Put the headset down where the base stations see it. If it then "
        "goes into standby, switch off 'Pause VR when headset is idle' in SteamVR.",
        measure_alignment,
    ),
    "friction": CalibrationPart(
        frozenset({"tracker"}),
        ("table",),
        "Clean the table and the puck, as you will for participants.",
        measure_friction,
    ),
}
