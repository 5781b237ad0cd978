"""Best aims by direct minimisation, over quadratures of their own."""

import warnings

import numpy as np
from scipy.integrate import IntegrationWarning, quad
from scipy.optimize import minimize_scalar
from scipy.special import softmax

from belieflab.analysis.costs import cost_function


def expected_cost(log_aim, target, alpha, beta, sigma_p, sigma_a, tolerance=1e-11):
    """Integrate over the log ratio z of action and percept. Given z, the percept is log-normal."""
    mu_p, mu_a = np.log(target) + sigma_p**2, log_aim + sigma_a**2
    mean, s = mu_a - mu_p, np.hypot(sigma_p, sigma_a)
    left = (sigma_p * sigma_a / s) ** 2

    def integrand(n):
        percept = alpha * (mu_p - sigma_p**2 * n / s) + alpha**2 * left / 2
        return abs(np.expm1(mean + s * n)) ** alpha * np.exp(percept - n * n / 2)

    low, high = -10 - alpha * sigma_p, 10 + alpha * sigma_a
    kinks = [n for n in (-mean / s, 0.0) if low < n < high]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", IntegrationWarning)
        errors = quad(integrand, low, high, points=kinks, epsabs=0, epsrel=tolerance, limit=200)[0]
    return beta * errors / np.sqrt(2 * np.pi) + (1 - beta) * np.exp(mu_a + sigma_a**2 / 2)


def minimised_aim(target, alpha, beta, sigma_p, sigma_a):
    """Walk down from above the target to the first minimum. NaN if the cost never rises again."""
    given, s = (target, alpha, beta, sigma_p, sigma_a), np.hypot(sigma_p, sigma_a)
    places = [np.log(target) + (alpha + 1) * sigma_p**2 + 2 * s]
    costs = [expected_cost(places[0], *given)]
    start = np.log(target) - alpha * sigma_a**2
    while places[-1] > start - 9:
        step = (
            s / 8
            if alpha < 1 and places[-1] > start - 6 * s
            else max(s / 2, abs(start - places[-1]) / 4)
        )
        places.append(places[-1] - step)
        costs.append(expected_cost(places[-1], *given))
        if len(costs) > 2 and costs[-1] > costs[-2] * (1 + 1e-12):
            found = minimize_scalar(
                expected_cost, places[-3:], args=given, method="brent", tol=1e-9
            )
            return np.exp(found.x)
    return np.nan


def random_case(random):
    """Draw a target, α from 0.1 to 8, β from 0.5 to 1, and two noises from 0.01 to 1."""
    target, alpha, sigma_p, sigma_a = np.exp(
        random.uniform(np.log([0.2, 0.1, 0.01, 0.01]), np.log([6, 8, 1, 1]))
    )
    return target, alpha, random.uniform(0.5, 1), sigma_p, sigma_a


COSTS = {
    "thesis": cost_function("thesis", alpha=0.6, beta=0.8),
    "steep": cost_function("thesis", alpha=6, beta=0.95),
    "quadratic": cost_function("quadratic"),
    "absolute": cost_function("absolute"),
    "quadratic-effort": cost_function("quadratic-effort", beta=0.7),
    "absolute-effort": cost_function("absolute-effort", beta=0.8),
    "asymmetric": cost_function("asymmetric", ratio=5),
    "linex": cost_function("linex", steepness=1),
    "inverted-gaussian": cost_function("inverted-gaussian", width=0.3),
    "lopsided": lambda t, r: abs(r - t) * np.where(r > t, 4, 1),
    "kink beside the target": lambda t, r: np.maximum(4 * (r - 1.1 * t), 1.1 * t - r),
    "dead zone": lambda t, r: np.maximum(abs(r - t) - 0.1, 0) * np.where(r > t, 3, 1),
}


def brute_force_aim(cost, median, sigma_belief, sigma_action, points=801):
    """Sum the cost over an even grid of log targets and log responses, and try many aims."""
    x = np.linspace(-7, 7, points)
    targets, shares = median * np.exp(sigma_belief * x), softmax(-(x**2) / 2)
    logs = np.linspace(-1.5 - 6 * sigma_action, 0.5 + 6 * sigma_action, 2 * points)
    by_response = shares @ cost(targets[:, None], median * np.exp(logs))

    def expected(shift):
        return softmax(-(((logs - shift) / sigma_action) ** 2) / 2) @ by_response

    tried = np.linspace(-1.5, 0.5, 201)
    costs = np.array([expected(shift) for shift in tried])
    last = np.flatnonzero(np.diff(costs) < 0)[-1]
    return median * np.exp(minimize_scalar(expected, tuple(tried[last : last + 3])).x)
