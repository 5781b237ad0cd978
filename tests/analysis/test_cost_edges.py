"""The costs' likelihoods where the aim ends, because effort outweighs the errors."""

import numpy as np
import pytest
from scipy import stats
from scipy.special import softmax

from belieflab.analysis.costs.joint.distribution import AimedResponses
from belieflab.analysis.costs.joint.functions import ThesisCost
from belieflab.analysis.costs.likelihood import densities
from belieflab.observers.aiming import aims_or_nan

SIGMA_P, SIGMA_A, LAPSE = 0.2, 0.3, 0.02
# Targets on both sides of the edge, with usual responses and with mere taps.
X, Y = (one.ravel() for one in np.meshgrid(np.linspace(-1.4, 0.4, 7), [-5, -3, -1.5, -0.5]))
BELIEFS = np.linspace(-2.6, 1.6, 40_000)


def integrated(log_aims):
    """Sum over many beliefs. Where there is no aim, the response is a lapse."""
    lapses = stats.t.pdf(Y, 3)[:, None]
    given = np.where(np.isnan(log_aims), lapses, stats.norm.pdf(Y[:, None], log_aims, SIGMA_A))
    weights = softmax(-(((BELIEFS - X[:, None]) / SIGMA_P) ** 2) / 2, axis=1)
    return np.log(LAPSE * lapses[:, 0] + (1 - LAPSE) * (weights * given).sum(axis=1))


def joint(alpha, beta, exponent):
    row = [1, 0, SIGMA_P, SIGMA_P, SIGMA_A, LAPSE, 1, 1, exponent, alpha, beta]
    responses = AimedResponses(ThesisCost, cells=1)
    return np.log(responses.densities(np.array([row]), X[None], 0 * X[None], Y[None])[0])


def one_condition(alpha, beta, _):
    row = [alpha, beta, SIGMA_A, SIGMA_P, SIGMA_P, LAPSE]
    return np.log(densities(np.array([row]), X[None], Y[None])[0])


@pytest.mark.slow
@pytest.mark.parametrize("likelihood", [joint, one_condition])
def test_an_aim_that_falls_to_zero_has_the_density_of_its_closed_form(likelihood):
    for beta in np.linspace(0.55, 0.62, 8):
        aims = np.exp(BELIEFS + SIGMA_P**2 / 2) - (1 - beta) / (2 * beta)
        log_aims = np.log(np.where(aims > 0, aims, np.nan)) - 1.5 * SIGMA_A**2
        assert likelihood(2, beta, 1) == pytest.approx(integrated(log_aims), abs=0.2)


@pytest.mark.slow
def test_a_minimum_that_vanishes_has_the_density_of_best_aim():
    cost, grid = ThesisCost().charged(1, 0.5, {"alpha": 3.8, "beta": 0.9}), BELIEFS[::400]
    first = grid[np.isfinite(aims_or_nan(cost, np.exp(grid), SIGMA_P, SIGMA_A))][0]
    grid = np.union1d(grid, first + np.linspace(-0.05, 0.05, 100))
    log_aims = np.log(aims_or_nan(cost, np.exp(grid), SIGMA_P, SIGMA_A))
    expected = integrated(np.interp(BELIEFS, grid, log_aims))
    assert joint(3.8, 0.9, 0.5) == pytest.approx(expected, abs=0.2)


@pytest.mark.slow
def test_the_likelihood_has_no_steps_where_the_edge_passes_a_node():
    sums = [joint(3.8, beta, 0.5).sum() for beta in np.linspace(0.85, 0.95, 60)]
    assert abs(np.diff(sums, 2)).max() < 1
