"""`best_aim` against closed forms and brute force, and the quick aims of a fit against it."""

import numpy as np
import pytest
from scipy.optimize import brentq, minimize_scalar
from scipy.special import ndtr, ndtri

from belieflab.analysis.costs import best_aim, cost_function, optimal_aim
from belieflab.analysis.costs.joint.functions import SHIPPED
from belieflab.analysis.costs.joint.quick_aims import log_shifts
from belieflab.configs.errors import UserError
from tests.support.minimising import COSTS, brute_force_aim

MEDIAN = np.array([0.5, 1.0, 2.0, 1.3, 0.8])
WIDTH = np.array([0.05, 0.3, 0.1, 0.0, 0.2])
SIGMA = np.array([0.3, 0.05, 0.1, 0.2, 0.0])
S = np.hypot(WIDTH, SIGMA)


def test_every_shipped_cost_is_among_the_cases():
    assert SHIPPED.keys() <= COSTS.keys()


def test_closed_forms():
    def aim(name, **parameters):
        return best_aim(cost_function(name, **parameters), MEDIAN, WIDTH, SIGMA)

    quadratic = MEDIAN * np.exp((WIDTH**2 - 3 * SIGMA**2) / 2)
    np.testing.assert_allclose(aim("quadratic"), quadratic, rtol=1e-4)
    np.testing.assert_allclose(aim("quadratic-effort", beta=0.7), 0.7 * quadratic, rtol=1e-4)
    np.testing.assert_allclose(aim("linex", steepness=0), quadratic, rtol=1e-4)
    absolute = MEDIAN * np.exp(-(SIGMA**2))
    np.testing.assert_allclose(aim("absolute"), absolute, rtol=1e-4)
    lopsided = best_aim(COSTS["lopsided"], MEDIAN, WIDTH, SIGMA)
    np.testing.assert_allclose(lopsided, absolute * np.exp(S * ndtri(1 / 5)), rtol=1e-4)

    def slope(a):
        return 0.7 * (2 * ndtr(np.log(a / absolute[0]) / S[0]) - 1) + 0.6 * a * np.exp(1.5 * 0.09)

    assert aim("absolute-effort", beta=0.7)[0] == pytest.approx(brentq(slope, 0.1, 1), rel=1e-4)


@pytest.mark.parametrize(("alpha", "beta"), [(0.2, 0.97), (0.5, 0.7), (1.5, 0.6), (8, 0.95)])
def test_the_cost_of_the_thesis_has_the_aims_of_its_own_curve(alpha, beta):
    modes = optimal_aim(MEDIAN * np.exp(-(WIDTH**2)), alpha, beta, WIDTH, SIGMA)
    found = best_aim(cost_function("thesis", alpha=alpha, beta=beta), MEDIAN, WIDTH, SIGMA)
    np.testing.assert_allclose(found, modes * np.exp(SIGMA**2), rtol=1e-3)


@pytest.mark.parametrize("name", COSTS)
def test_brute_force(name):
    cases = [(0.7, 0.25, 0.1), (1.6, 0.08, 0.2)]
    expected = [brute_force_aim(COSTS[name], *case) for case in cases]
    np.testing.assert_allclose(best_aim(COSTS[name], *np.transpose(cases)), expected, rtol=1e-3)


@pytest.mark.parametrize("radius", [0.01, 0.02, 0.05, 0.2])
def test_a_cost_that_only_tells_hits_from_misses(radius):
    x = np.linspace(-7, 7, 2001)
    near, far = (np.log(np.exp(0.1 * x) + side * radius) for side in (-1, 1))

    def misses(aim):
        return -np.exp(-(x**2) / 2) @ (ndtr((far - aim) / 0.2) - ndtr((near - aim) / 0.2))

    found = best_aim(lambda target, response: 1.0 * (abs(response - target) > radius), 1, 0.1, 0.2)
    assert found == pytest.approx(np.exp(minimize_scalar(misses, (-0.1, 0.1)).x), rel=1e-3)


def test_the_lowest_of_two_minima_is_taken_and_shapes_broadcast():
    def two_holes(target, response):
        errors = np.log(response / target)
        return -np.exp(-((errors / 0.1) ** 2)) - 2 * np.exp(-(((errors - 1) / 0.1) ** 2))

    found = best_aim(two_holes, [[1.0], [3.0]], [0.02, 0.05], 0.03)
    np.testing.assert_allclose(found, np.e * np.array([[1, 1], [3, 3]]), rtol=1e-3)


@pytest.mark.parametrize(
    "cost",
    [
        cost_function("thesis", alpha=1, beta=0.4),
        lambda target, response: -response,
        lambda target, response: 1.0,
        cost_function("linex", steepness=30),
    ],
)
def test_it_says_when_there_is_no_interior_minimum(cost):
    with pytest.warns(UserWarning, match="no interior minimum for 1 of 1"):
        assert np.isnan(best_aim(cost, 1.0, 0.1, 0.6))


def test_wrong_arguments_are_named():
    for arguments, cause in (((0, 0.1, 0.1), "positive"), ((1, -0.1, 0.1), "from 0 to")):
        with pytest.raises(UserError, match=cause):
            best_aim(COSTS["quadratic"], *arguments)
    with pytest.raises(UserError, match="not a number"):
        best_aim(lambda target, response: np.sqrt(response - target), 1, 0.1, 0.1)
    with pytest.raises(UserError, match="target first"):
        best_aim(lambda response, target: np.maximum(response - target, 0), 1, 0.1, 0.1)
    with pytest.raises(UserError, match="takes: steepness"):
        cost_function("linex")


@pytest.mark.parametrize("name", [*SHIPPED, "steep", "lopsided"])
def test_the_quick_aims_are_within_a_few_hundredths_of_the_noise(name):
    random = np.random.default_rng(0)
    log_median = random.uniform(-0.7, 0.7, 20)
    width, sigma = np.exp(random.uniform(np.log(0.015), np.log(0.25), (2, 20)))
    exact = np.log(best_aim(COSTS[name], np.exp(log_median), width, sigma)) - log_median
    quick = log_shifts(lambda t, r, rows: COSTS[name](t, r), log_median, width, sigma)
    assert (abs(quick - exact) / np.hypot(width, sigma)).max() < 0.03
