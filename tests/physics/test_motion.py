import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from belieflab.physics.collisions import collide
from belieflab.physics.sliding import Slide, release_speed, speed_to_reach


def test_a_slide_worked_out_by_hand():
    slide = Slide(release_speed(force_n=3, press_s=1, mass_kg=1.5), friction=0.1, gravity_m_s2=10)
    assert (slide.duration_s, slide.length_m) == pytest.approx((2, 2))
    assert [slide.position_m(t) for t in (-1, 1, 2, 9)] == pytest.approx([0, 1.5, 2, 2])
    assert [slide.time_to_cover_s(x) for x in (1.5, 7)] == pytest.approx([1, 2])
    assert speed_to_reach(2, 0.1, 10) == pytest.approx(2)


def test_the_published_slides_are_ours_plus_half_a_time_step(shared_data):
    shots = pd.read_csv(shared_data / "pucks_neupaertl2020.csv", sep="\t").dropna()
    slides = [Slide(release_speed(3, s.PressTime, s.Mass), 0.04, 9.81) for s in shots.itertuples()]
    stepped_m = [slide.length_m + slide.speed_m_s * 0.02 / 2 for slide in slides]
    assert stepped_m == pytest.approx(list(shots.DistMoved), abs=1e-4)


@given(*[st.floats(0.05, 50)] * 2, *[st.floats(0.01, 10)] * 2)
def test_collisions_obey_the_elastic_equations(m1, m2, v1, speed2):
    v2 = -speed2
    expected = (
        ((m1 - m2) * v1 + 2 * m2 * v2) / (m1 + m2),
        ((m2 - m1) * v2 + 2 * m1 * v1) / (m1 + m2),
    )
    assert collide((m1, m2), (v1, v2)) == pytest.approx(expected, abs=1e-9)


def test_pucks_that_part_do_not_collide():
    with pytest.raises(ValueError, match="approach"):
        collide((1, 1), (-1, 1))
