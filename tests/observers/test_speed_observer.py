"""The Bayesian observer of speed, against the paper's loss and a brute-force simulation."""

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import minimize_scalar

from belieflab.observers.speed import (
    USUAL_ACTION,
    USUAL_PERCEPTION,
    Action,
    Perception,
    Stimuli,
    adapted,
    best_time_s,
    posterior_speed,
    press_moments,
)
from tests.support import speed_observer as brute
from tests.support.speed_observer import TRUTH

PERCEPTION = Perception(*(TRUTH[name] for name in Perception._fields))
SPEEDS = np.linspace(3, 10, 7)


def at_contrast(contrast, speeds=SPEEDS):
    return Stimuli(speeds, np.full(len(speeds), contrast), np.full(len(speeds), 10.4))


@pytest.mark.parametrize(("time_cost", "weber"), [(6.0, 0.07), (0.0, 0.3)])
def test_the_closed_form_minimises_the_papers_loss(time_cost, weber):
    noise = np.linspace(-7, 7, 57)
    chance = stats.norm.pdf(noise) / stats.norm.pdf(noise).sum()
    measured, contrasts = np.array([1.8, 2.4, 3.0, 3.5, 4.0]), np.array([0.1, 0.8])
    action = Action(1.0, time_cost, weber)
    ours = best_time_s(*posterior_speed(PERCEPTION, measured, contrasts), 10.4, action)
    found = np.empty_like(ours)
    for (row, column), _ in np.ndenumerate(ours):
        v, (mass,) = brute.posterior(TRUTH, measured[column], contrasts[row], count=2000)

        def loss(aim_s, v=v, mass=mass):
            press_s = aim_s * (1 + weber * noise[:, None])
            return chance @ ((10.4 - v * press_s) ** 2 + time_cost * press_s) @ mass

        found[row, column] = minimize_scalar(loss, bracket=(0.5, 5)).x
    print(f"largest relative difference: {abs(ours / found - 1).max():.1e}")
    assert ours == pytest.approx(found, rel=2e-4)


@pytest.mark.parametrize("contrast", [0.1, 0.8])
def test_the_integrated_moments_equal_monte_carlo(contrast):
    speeds = np.array([3.0, 6.5, 10.0])
    ours = press_moments(PERCEPTION, Action(0.85, 6.0, 0.07), at_contrast(contrast, speeds))
    drawn = brute.presses(TRUTH, np.tile(speeds, (400_000, 1)), contrast, np.random.default_rng(1))
    simulated = drawn.mean(axis=0), drawn.var(axis=0), stats.skew(drawn)
    print([abs(a / b - 1).max() for a, b in zip(ours, simulated, strict=False)])
    assert ours.mean_s == pytest.approx(simulated[0], rel=0.002)
    assert ours.variance_s2 == pytest.approx(simulated[1], rel=0.012)
    assert ours.skewness == pytest.approx(simulated[2], abs=0.03)


def test_the_usual_observer_shows_what_the_paper_reports():
    action = adapted(USUAL_PERCEPTION, USUAL_ACTION, at_contrast(0.3))
    means, variances, *_ = np.swapaxes(
        [press_moments(USUAL_PERCEPTION, action, at_contrast(c)) for c in (0.1, 0.3, 0.8)], 0, 1
    )
    assert np.mean(means[1] * SPEEDS / 10.4) == pytest.approx(1)
    assert (np.diff(means, axis=0) < 0).all()
    assert (np.diff(variances, axis=0) < 0).all()
    assert (np.diff(variances, axis=1) < 0).all()


def test_a_prior_that_flattens_shrinks_the_bias_at_high_speed():
    def delays(flat_deg_s):
        perception = USUAL_PERCEPTION._replace(prior_flat_deg_s=flat_deg_s)
        low, high = (press_moments(perception, USUAL_ACTION, at_contrast(c)) for c in (0.1, 0.8))
        return np.log(low.mean_s / high.mean_s)

    assert delays(6.0)[-1] < 0.5 * delays(6.0)[2]
    assert delays(100.0)[-1] > 0.7 * delays(100.0)[2]
