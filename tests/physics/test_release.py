import numpy as np
import pytest

from belieflab.physics.release import estimate_release
from tests.support import tracks


@pytest.fixture
def random():
    return np.random.default_rng(1)


def measured(speeds, random, **options):
    return estimate_release(*tracks.sampled(speeds, random, **options))


@pytest.mark.parametrize("push", tracks.PUSHES)
def test_speeds_from_1_to_4_m_s_with_noise_and_dropouts(random, push):
    errors = []
    for speed in random.uniform(1, 4, 80):
        speeds, _ = tracks.shot(random, speed, push=push)
        errors.append(
            measured(speeds, random, rate_hz=random.uniform(200, 300)).speed_m_s / speed - 1
        )
    assert np.median(np.abs(errors)) < 0.005
    assert np.quantile(np.abs(errors), 0.95) < 0.02


def test_slow_pushes_that_stop_before_the_band(random):
    for speed in np.linspace(0.45, 0.9, 20):
        speeds, _ = tracks.shot(random, speed, free_m=2, push="constant", friction=0.2)
        assert measured(speeds, random).speed_m_s == pytest.approx(speed, rel=0.02)


def test_the_moment_the_place_and_the_friction_of_a_slide_worked_out_by_hand():
    times_s = np.arange(0, 1.2, 1 / 300)
    since_s = np.clip(times_s - 0.5, None, 0.5)
    pushed_m = 0.5 * 10 * np.clip(since_s + 0.1, 0, 0.1) ** 2
    along_m = pushed_m + np.where(since_s > 0, since_s - since_s**2, 0)
    release = estimate_release(times_s, np.outer(along_m, (0.6, -0.8)))
    assert (release.time_s, release.speed_m_s) == pytest.approx((0.5, 1.0), abs=2e-3)
    assert release.position_m == pytest.approx((0.03, -0.04), abs=2e-3)
    assert release.deceleration_m_s2 == pytest.approx(2.0, rel=1e-3)
    assert release.speed_at(0.16, 2.0) == pytest.approx(0.6, abs=5e-3)
    assert release.speed_at(0.3, 2.0) == 0


def test_a_wind_up_or_an_earlier_carrying_back_does_not_hide_the_shot(random):
    for pause_s in (0.0, 0.5):
        speeds, _ = tracks.shot(random, 2.0)
        before = [tracks.rest(0.2), tracks.carry_speeds(-0.2, 0.5), tracks.rest(pause_s)]
        whole = np.concatenate([*before, speeds[len(tracks.rest(0.3)) :]])
        assert measured(whole, random).speed_m_s == pytest.approx(2.0, rel=0.02)


def test_a_push_right_into_the_band_is_no_slide_and_neither_is_its_rebound(random):
    for speed in np.linspace(1, 4, 40):
        with pytest.raises(ValueError, match="did not slide freely"):
            measured(tracks.shot(random, speed, free_m=0.0)[0], random)


@pytest.mark.parametrize("aside_rad", [0.05, 0.2, 0.4])
def test_a_lively_rebound_off_a_band_met_aslant_is_not_taken_for_the_slide(random, aside_rad):
    for speed in np.linspace(1.2, 4, 12):
        out = np.concatenate([tracks.rest(0.2), tracks.push_speeds("smooth", speed, 0.2, 0)])
        out = np.concatenate([out, speed - 1.5 * np.arange(0, 0.2 / speed, tracks.STEP_S)])
        back = np.arange(out[-1], 0, -1.5 * tracks.STEP_S)[:9000]
        turning = np.cos(np.linspace(0, np.pi, 600))
        ahead = np.concatenate([out, out[-1] * turning, -back]) * np.cos(aside_rad)
        across = np.concatenate([out, np.full(600, out[-1]), back]) * np.sin(aside_rad)
        release = measured(ahead, random, sideways_m_s=across)
        assert release.speed_m_s == pytest.approx(speed, rel=0.03)
        assert release.time_s < len(out) * tracks.STEP_S


def test_carrying_is_no_slide(random):
    for _ in range(60):
        carried = tracks.carry_speeds(random.uniform(0.1, 0.8), random.uniform(0.3, 1.5))
        with pytest.raises(ValueError, match="did not slide freely"):
            measured(np.concatenate([tracks.rest(0.3), carried, tracks.rest(0.3)]), random)


def test_when_the_slide_is_hidden_the_rebound_is_not_taken_for_it(random):
    for speed in np.linspace(1, 4, 60):
        speeds, release_s = tracks.shot(random, speed)
        times_s, positions_m = tracks.sampled(speeds, random)
        until_s = release_s + 0.25 / speed + random.uniform(0, 0.15)
        positions_m[(times_s > release_s - 0.03) & (times_s < until_s)] = np.nan
        with pytest.raises(ValueError, match=r"lost the puck|did not slide"):
            estimate_release(times_s, positions_m)


def test_a_hand_that_brakes_the_puck_is_found_out_by_the_known_friction(random):
    track = tracks.sampled(tracks.shot(random, 1.5, friction=0.3)[0], random)
    assert estimate_release(*track, deceleration_m_s2=2.9).speed_m_s == pytest.approx(1.5, rel=0.02)
    with pytest.raises(ValueError, match="did not slide freely"):
        estimate_release(*track, deceleration_m_s2=1.5)


@pytest.mark.parametrize(
    ("times_s", "positions_m", "cause"),
    [
        ([], np.zeros((0, 2)), "lost"),
        (np.arange(99) / 300, np.full((99, 2), np.nan), "lost"),
        (np.arange(99) / 300, np.zeros((99, 2)), "did not slide"),
        (np.zeros(99), np.zeros((99, 2)), "clock"),
        (np.arange(99) / 300, np.zeros((99, 3)), "shapes"),
        (np.arange(99) / 300, np.random.default_rng(0).normal(0, 0.2, (99, 2)), "noisy"),
    ],
)
def test_tracks_with_nothing_to_measure(times_s, positions_m, cause):
    with pytest.raises(ValueError, match=cause):
        estimate_release(times_s, positions_m)


def test_the_end_of_a_slow_carrying_is_no_slide(random):
    for _ in range(250):
        duration_s = random.uniform(0.9, 1.5)
        carried = tracks.carry_speeds(random.uniform(0.11, 0.19) * duration_s, duration_s)
        with pytest.raises(ValueError, match="did not slide freely"):
            measured(np.concatenate([tracks.rest(0.3), carried, tracks.rest(0.3)]), random)
