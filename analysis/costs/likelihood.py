"""The density of log responses, for many sets of parameters at once.

    thesis:  μp = log target + σp²
    actor:   measurement ~ Normal(log target, σp), and with a prior Normal(log m0, σ0) the percept
             has μp = w · measurement + (1 - w) log m0 and the width σp √w,   w = σ0² / (σ0² + σp²)
    both:    log response ~ Normal(log aim + σa², σa), or with probability λ a lapse

Where there is no aim, only the lapse density remains. A row of parameters follows ``COLUMNS``, and
a σ0 of 0 stands for the thesis's model.
"""

from math import exp, isnan, log, pi, sqrt

import numpy as np
from scipy.special import softmax

from belieflab.analysis.costs.curve import compiled, falling_branch, log_aim
from belieflab.analysis.grid import Array

COLUMNS = ("alpha", "beta", "sigma_p", "sigma_a", "lapse", "prior_median", "prior_sigma")
LAPSE_DEGREES = 3
_KNOTS = 49
_STRAIGHT = 0.01
_FEW = np.array(np.polynomial.hermite_e.hermegauss(5)) / [[1], [sqrt(2 * pi)]]
_EVEN = np.linspace(-4, 4, 33)
_MANY = np.array([_EVEN, softmax(-(_EVEN**2) / 2)])


def lapse_density(log_response: Array) -> Array:
    """A lapse ignores the target: Student's t around the typical one, a factor of e wide."""
    return 2 / (pi * sqrt(LAPSE_DEGREES)) / (1 + log_response**2 / LAPSE_DEGREES) ** 2


@compiled
def percept(row: Array) -> tuple[float, float, float]:
    """Return a, w and the percept's width, where μp = a + w · measurement."""
    sigma_p, prior_median, prior_sigma = row[2], row[5], row[6]
    if prior_sigma == 0:
        return sigma_p**2, 1.0, sigma_p
    weight = prior_sigma**2 / (prior_sigma**2 + sigma_p**2)
    return (1 - weight) * log(prior_median), weight, sigma_p * sqrt(weight)


@compiled
def centres(row: Array, measurements: Array) -> Array:
    """Return the mean log response to each measurement, or NaN."""
    offset, weight, width = percept(row)
    branch, odds = falling_branch(row[0], sqrt(width**2 + row[3] ** 2)), (1 - row[1]) / row[1]
    aims = [log_aim(branch, offset + weight * m, row[0], odds, width, row[3]) for m in measurements]
    return np.array(aims) + row[3] ** 2


@compiled
def densities(row: Array, log_target: Array, log_response: Array, lapses: Array) -> Array:
    alpha, beta, sigma_p, sigma_a, lapse = row[0], row[1], row[2], row[3], row[4]
    (offset, weight, width), odds = percept(row), (1 - beta) / beta
    branch = falling_branch(alpha, sqrt(width**2 + sigma_a**2))
    blur = sigma_p if row[6] > 0 else 0.0

    # Most aims lie on straight pieces between a few knots, so a trial costs hardly anything.
    low = log_target.min() - 4 * blur - 1e-6
    step = (log_target.max() + 4 * blur + 1e-6 - low) / (_KNOTS - 1)
    knots, straight = np.empty(_KNOTS), np.zeros(_KNOTS, np.bool_)
    for k in range(_KNOTS):
        knots[k] = log_aim(branch, offset + weight * (low + k * step), alpha, odds, width, sigma_a)
    for k in range(_KNOTS - 1):
        j = min(max(k, 1), _KNOTS - 3)
        bends = abs(knots[j - 1] - 2 * knots[j] + knots[j + 1]) + abs(
            knots[j] - 2 * knots[j + 1] + knots[j + 2]
        )
        straight[k] = bends < _STRAIGHT * sigma_a

    def centre(measurement: float) -> float:
        place = (measurement - low) / step
        k = int(place) if 0 <= place < _KNOTS - 1 else _KNOTS - 1
        if straight[k]:
            aim = knots[k] + (place - k) * (knots[k + 1] - knots[k])
        else:
            aim = log_aim(branch, offset + weight * measurement, alpha, odds, width, sigma_a)
        return aim + sigma_a**2

    result, height = np.empty(len(log_target)), 1 / (sigma_a * sqrt(2 * pi))
    for i in range(len(log_target)):
        x, y = log_target[i], log_response[i]
        miss = y - centre(x)
        if blur == 0:
            aimed = lapses[i] if isnan(miss) else height * exp(-((miss / sigma_a) ** 2) / 2)
        else:
            # The nodes go where the measurement lies given this response. On a straight piece that
            # is exact, however small the motor noise.
            below, above = centre(x - 3 * blur), centre(x + 3 * blur)
            reach, bend = (above - below) / 6, above + below - 2 * (y - miss)
            spread = sigma_a**2 + reach**2
            shift, scale, rule = reach * miss / spread, sigma_a / sqrt(spread), _FEW
            if isnan(shift):  # The aim vanishes somewhere near.
                shift, scale, rule = 0.0, 1.0, _FEW if isnan(below) and isnan(above) else _MANY
            elif abs(bend) > sigma_a:
                scale, rule = min(2 * scale, 1.0), _MANY
            aimed = 0.0
            for node in range(rule.shape[1]):
                noise, share = shift + scale * rule[0, node], scale * rule[1, node]
                miss, tilt = y - centre(x + blur * noise), rule[0, node] ** 2 - noise**2
                if isnan(miss):
                    aimed += share * exp(tilt / 2) * lapses[i]
                else:
                    aimed += share * height * exp((tilt - (miss / sigma_a) ** 2) / 2)
        result[i] = lapse * lapses[i] + (1 - lapse) * aimed
    return result


@compiled
def log_likelihoods(rows: Array, log_target: Array, log_response: Array, lapses: Array) -> Array:
    """Return each row's log likelihood. A row that is not finite has none."""
    totals = np.full(len(rows), -np.inf)
    for r in range(len(rows)):
        if np.isfinite(rows[r]).all() and rows[r, :5].min() > 0:
            total, product = 0.0, 1.0
            for density in densities(rows[r], log_target, log_response, lapses):
                product *= density  # A logarithm for each trial would cost more than all the rest.
                if not 1e-100 < product < 1e100:
                    total, product = total + log(product), 1.0
            totals[r] = -np.inf if isnan(total + product) else total + log(product)
    return totals
