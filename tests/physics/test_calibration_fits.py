import numpy as np
import pytest

from belieflab.configs.rig import load_rig
from belieflab.physics.alignment import drift_m, fit_alignment
from belieflab.physics.friction import fit_friction
from belieflab.physics.optics import pose, rotation
from belieflab.physics.table import PuckFrame, fit_table

PUCK = load_rig().puck
TABLE = pose((1.0, 0.7, 2.0), rotation(1, 2.5))
BODY = pose((0.015, PUCK.origin_height_m, 0.01), rotation(0, 1.2))
MARKS = [(-0.3, 0, 0.4, 0), (-0.3, 0, 0.4, 3), (0.3, 0, 0.4, 1), (-0.3, 0, 0, 2), (0.3, 0, 0, 5)]
MARKS += [(0, 0, -0.35, 1)]
TO_VR = pose((0.3, 0.02, -1.0), rotation(1, 3.1))
PROBE = np.array([0.01, 0.0, 0.16])
PLACES = [(x, 0.8, z) for x in (-0.3, 0, 0.3) for z in (-0.3, 0, 0.3)]


def body_at(x, y, z, heading, table=TABLE):
    return table @ pose((x, y, z), rotation(1, heading)) @ BODY


def test_the_table_and_the_pucks_own_centre_are_found():
    table = fit_table([body_at(*mark) for mark in MARKS], PUCK, "today")
    assert (table.width_m, table.near_edge_m, table.band_m) == pytest.approx((0.676, 0.438, 0.35))
    for heading in range(6):
        on_table = PuckFrame(table).on_table(body_at(0.1, 0, -0.2, heading))
        assert on_table[:3, 3] == pytest.approx([0.1, 0, -0.2], abs=1e-5)
        assert on_table[1, 1] == pytest.approx(1)


@pytest.mark.parametrize(
    ("marks", "cause"),
    [
        ([MARKS[0], MARKS[0], *MARKS[2:]], "not turned"),
        ([(-x, y, z, h) for x, y, z, h in MARKS], "swapped"),
        ([*MARKS[:4], (0.3, 0, 0.05, 0), MARKS[5]], "rectangle"),
        ([*MARKS[:4], (0.3, 0.015, 0, 0), MARKS[5]], "off the plane"),
        ([*MARKS[:5], (0, 0, -0.1, 0)], "move the line or the band"),
        ([*MARKS[:4], MARKS[3], MARKS[5]], "one place"),
    ],
)
def test_marks_that_make_no_table_are_refused(marks, cause):
    with pytest.raises(ValueError, match=cause):
        fit_table([body_at(*mark) for mark in marks], PUCK, "today")


def test_a_table_that_the_tracker_sees_on_edge_is_refused():
    tilted = pose((0, 0, 0), rotation(0, 1.5))
    with pytest.raises(ValueError, match="axis upwards"):
        fit_table([body_at(*mark, tilted) for mark in MARKS], PUCK, "today")


def touches(places=PLACES, lean=0.6, error_m=0.001, to_vr=TO_VR):
    random, controllers = np.random.default_rng(0), []
    for index, place in enumerate(places):
        turn = rotation(2 * (index % 2), lean * (-1) ** (index // 2)) @ rotation(0, 1.5)
        point = (to_vr @ (*place, 1))[:3] + random.normal(0, error_m, 3)
        controllers.append(pose(point - turn @ PROBE, turn))
    return [np.array(place) for place in places], controllers


def test_the_alignment_and_the_touching_point_are_found_and_a_later_shift_shows():
    points, controllers = touches()
    alignment = fit_alignment(points, controllers, "today")
    assert np.array(alignment.tracker_to_vr) == pytest.approx(TO_VR[:3], abs=0.004)
    assert alignment.probe_m == pytest.approx(PROBE, abs=0.003)
    assert 0.0005 < alignment.residual_m < 0.003
    shifted = pose((0.015, 0, 0), np.eye(3)) @ controllers[0]
    assert drift_m(alignment, points[0], shifted) == pytest.approx(0.015, abs=0.003)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"places": [(x, 0.8, 0) for x in np.linspace(-0.4, 0.4, 9)]}, "one line"),
        ({"lean": 0.05}, "nearly one way"),
        ({"error_m": 0.008}, "touches disagree"),
        ({"to_vr": TO_VR @ pose((0, 0, 0), rotation(0, 0.07))}, "what is level"),
    ],
)
def test_a_poor_alignment_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        fit_alignment(*touches(**options), "today")


def test_friction_is_the_mean_of_slides_that_agree():
    assert fit_friction([1.94, 1.962, 1.984], "today").friction == 0.2
    with pytest.raises(ValueError, match="Clean the table"):
        fit_friction([1.5, 1.962, 2.4], "today")
