"""Dots and gratings in motion, against their definitions."""

import numpy as np
import pytest

from belieflab.session.frontends.paint import paint_scene
from belieflab.session.scenes.dot_motion import dot_positions
from belieflab.session.scenes.scene import BLACK, Scene
from belieflab.session.scenes.stimuli import Canvas
from belieflab.session.scenes.visual_field import VisualField
from belieflab.session.task import Dots, Grating

GOLDEN = [[-0.7718, 0.5376], [0.7944, 0.3302]]


def test_the_coherent_share_moves_one_way_and_all_at_one_speed():
    dots = Dots(1000, radius=5, speed=4, direction_deg=90, coherence=0.3)
    velocities = (dot_positions(dots, 1, 2.00001) - dot_positions(dots, 1, 2.0)) / 0.00001
    assert np.hypot(*velocities.T) == pytest.approx(4)
    upward = np.isclose(velocities, (0, 4), atol=1e-6).all(axis=1)
    assert upward.sum() == 300
    assert abs(velocities[~upward].mean(axis=0)).max() < 0.35


@pytest.mark.parametrize("lifetime_s", [None, 0.2])
@pytest.mark.parametrize("time_s", [0, 0.7, 30])
def test_the_density_stays_even(time_s, lifetime_s):
    dots = Dots(10_000, radius=5, speed=4, lifetime_s=lifetime_s)
    places = np.concatenate([dot_positions(dots, seed, time_s) for seed in range(10)])
    area_shares = (places**2).sum(axis=1) / 25
    assert area_shares.max() <= 1
    assert np.histogram(area_shares, 4, (0, 1))[0] == pytest.approx(25_000, rel=0.025)
    assert abs(places.mean(axis=0)).max() < 0.03


def test_dots_start_anew_at_the_rate_of_their_lifetime():
    dots = Dots(5000, radius=5, lifetime_s=0.2)
    moved = (dot_positions(dots, 3, 1.0) != dot_positions(dots, 3, 1.05)).any(axis=1)
    assert moved.mean() == pytest.approx(0.25, abs=0.02)


def test_a_seed_gives_its_own_dots_for_ever():
    assert dot_positions(Dots(2, radius=1), 1, 0).round(4).tolist() == GOLDEN
    assert dot_positions(Dots(2, radius=1), 2, 0).round(4).tolist() != GOLDEN


@pytest.mark.parametrize(("orientation_deg", "shift"), [(0, (0, 8)), (90, (8, 0))])
def test_a_grating_drifts_across_its_stripes(orientation_deg, shift):
    def middle(time_s):
        grating = Grating(0.45, frequency=5, speed=0.08, orientation_deg=orientation_deg)
        canvas = Canvas((grating,), "height", BLACK, time_s)
        scene = Scene(field=VisualField(), half_width_tan=0.3, canvas=canvas)
        return np.asarray(paint_scene(scene, (300, 200)), int)[..., 0]

    moved = np.roll(middle(0.0), shift, (0, 1))
    assert abs(middle(0.5) - moved)[70:130, 120:180].max() <= 1
