from contextlib import suppress
from dataclasses import astuple

import numpy as np
import pytest

from belieflab.hardware.simulated import hands as rendering
from belieflab.hardware.simulated.hands import LENS, HandPose, as_measured, true_depth
from belieflab.physics.optics import rotation
from belieflab.physics.palms import NoPalms, palm_gap

COLUMNS, ROWS = np.meshgrid(np.arange(848), np.arange(480))


def gap(depth_m):
    return palm_gap(depth_m, *astuple(LENS))


def cut_outs(*cards):
    """Flat cards (left, right, top, bottom, depth) before a wall: a scene with no ray casting."""
    depth_m = np.full(ROWS.shape, 1.5)
    for left, right, top, bottom, z in cards:
        x, y = (COLUMNS - LENS.cx) * z / LENS.fx, (ROWS - LENS.cy) * z / LENS.fy
        inside = (x > left) & (x < right) & (y > top) & (y < bottom)
        depth_m[inside] = np.minimum(depth_m[inside], z)
    return depth_m


@pytest.mark.parametrize("fingers", ["up", "forward"])
@pytest.mark.parametrize("distance_m", [0.4, 0.55, 0.7])
def test_gaps_of_5_to_25_cm_with_hands_at_unequal_depths_before_a_body(fingers, distance_m):
    random = np.random.default_rng(0)
    for gap_m in np.linspace(0.05, 0.25, 9):
        stagger_m, across_m, down_m, lean_rad = random.uniform(-1, 1, 4) * (0.06, 0.1, 0.05, 0.15)
        hands = HandPose(gap_m, distance_m, stagger_m, (across_m, down_m), lean_rad, 0.0, fingers)
        assert gap(as_measured(true_depth(hands), random)) == pytest.approx(gap_m, abs=0.003)


@pytest.mark.parametrize(
    "angles",
    [
        {"turn_rad": 0.175},
        {"turn_rad": -0.26, "fingers": "forward"},
        {"turn_rad": 0.26, "pitch_rad": 0.35},
        {"splay_rad": -0.175},
        {"splay_rad": -0.08, "fingers": "forward"},
        {"tilt_rad": 0.08},
    ],
    ids=str,
)
def test_turned_hands_are_measured_between_the_palms_centres(angles):
    random = np.random.default_rng(0)
    for gap_m, distance_m in ((0.09, 0.45), (0.16, 0.55), (0.22, 0.65)):
        hands = HandPose(gap_m, distance_m, 0.02, **angles)
        assert gap(as_measured(true_depth(hands), random)) == pytest.approx(gap_m, abs=0.003)


@pytest.mark.parametrize(
    ("angles", "cause"),
    [
        ({"splay_rad": -0.26}, r"3\d° from parallel"),
        ({"tilt_rad": 0.26}, r"[23]\d° from parallel"),
        ({"splay_rad": 0.14}, "not parallel"),  # Each hand points at the camera.
        ({"turn_rad": 0.48, "gap_m": 0.2}, "turned by over|edge-on"),
    ],
)
def test_a_pose_whose_centres_cannot_be_found_is_refused(angles, cause):
    hands = HandPose(**{"gap_m": 0.15} | angles)
    with pytest.raises(ValueError, match=cause):
        gap(as_measured(true_depth(hands), np.random.default_rng(0)))


def test_hands_that_are_not_flat_are_measured_only_while_no_back_hides_a_palm(monkeypatch):
    def lenses(pose):
        turn = rotation(1, pose.turn_rad)
        for side in (-1, 1):
            centre_m = turn @ (side * (pose.gap_m / 2 + 0.014), 0, 0) + (0, 0, pose.distance_m)
            yield rendering._Shape("ball", centre_m, turn * (0.014, 0.09, 0.045))

    monkeypatch.setattr(rendering, "_person", lenses)
    random = np.random.default_rng(0)
    straight, turned = (true_depth(HandPose(0.15, turn_rad=turn_rad)) for turn_rad in (0, 0.26))
    assert gap(as_measured(straight, random)) == pytest.approx(0.15, abs=0.003)
    with pytest.raises(ValueError, match="a palm is hidden"):
        gap(as_measured(turned, random))


@pytest.mark.filterwarnings("error")
def test_ragged_hands_give_a_gap_or_a_refusal_and_no_other_error():
    random = np.random.default_rng(0)
    whole = true_depth(HandPose(0.12, turn_rad=0.1))
    for grain in (1, 2, 4, 8, 16) * 3:
        coarse = random.random((480 // grain, 848 // grain)) < random.uniform(0.1, 0.5)
        depth_m = as_measured(whole, random) + random.normal(0, 0.01 * random.random(), whole.shape)
        depth_m[coarse.repeat(grain, 0).repeat(grain, 1)] = 0
        with suppress(NoPalms):
            assert 0.015 <= gap(depth_m) <= 0.6


@pytest.mark.parametrize("gap_m", [0.05, 0.123, 0.25])
def test_forearms_that_are_closer_together_than_the_palms_do_not_count(gap_m):
    half = gap_m / 2
    hands = (-half - 0.03, -half, -0.09, 0.09, 0.62), (half, half + 0.03, -0.09, 0.09, 0.67)
    arms = (-half - 0.05, 0.01 - half, 0.09, 0.6, 0.62), (half - 0.01, half + 0.05, 0.09, 0.6, 0.67)
    body = (-0.25, 0.25, -0.3, 1.0, 0.85)
    assert gap(cut_outs(*hands, *arms, body)) == pytest.approx(gap_m, abs=0.002)


@pytest.mark.parametrize(
    ("sides", "cause"), [((1,), "only one"), ((-1,), "only one"), ((), "no hands")]
)
def test_one_hand_or_none_is_refused(sides, cause):
    random = np.random.default_rng(0)
    for distance_m in (0.4, 0.55, 0.7):
        with pytest.raises(ValueError, match=cause):
            gap(as_measured(true_depth(HandPose(0.1, distance_m, sides=sides)), random))


@pytest.mark.parametrize(
    ("cards", "cause"),
    [
        ([(-0.15, -0.05, -0.09, 0.09, 0.5), (0.05, 0.15, -0.09, 0.09, 0.5)], "edge-on"),
        ([(-0.1, -0.07, -2, 2, 0.5), (0.07, 0.1, -2, 2, 0.5)], "no hands"),
        ([(-0.1, -0.07, -0.2, -0.05, 0.5), (0.07, 0.1, 0.05, 0.2, 0.5)], "do not face"),
    ],
    ids=["palms toward the camera", "table legs", "one above the other"],
)
def test_what_is_not_two_facing_palms_is_refused(cards, cause):
    with pytest.raises(ValueError, match=cause):
        gap(cut_outs(*cards))


@pytest.mark.parametrize("value", [0.0, np.nan, np.inf, 500.0])
def test_a_picture_without_usable_depth(value):
    with pytest.raises(ValueError, match="no hands"):
        gap(np.full((480, 848), value))
