"""The density of an aimed response, for many sets of parameters at once.

    belief:        log-normal, with μp ~ Normal(belief_mean, belief_jitter) and the SD belief_width
    log response ~ Normal(log aim(μp) + σa², σa), or with the probability λ a lapse

Where there is no aim, only the lapse density remains. A row of parameters is α, β, σa,
belief_width, belief_jitter and λ.
"""

from math import erf, exp, isnan, pi, sqrt
from typing import Any

import numpy as np
from scipy.special import softmax

from belieflab.analysis.costs.curve import compiled, falling_branch, level_of, log_aim
from belieflab.analysis.grid import Array

LAPSE_DEGREES = 3
KNOTS = 49
_STRAIGHT, _NEARLY_STRAIGHT = 0.01, 0.15
_FEW = np.array(np.polynomial.hermite_e.hermegauss(5)) / [[1], [sqrt(2 * pi)]]
_EVEN = np.linspace(-4, 4, 33)
_MANY = np.array([_EVEN, softmax(-(_EVEN**2) / 2)])
_NEAR_EDGE = 5.0  # In jitters.
_FROM_EDGE = 2 * _NEAR_EDGE * np.geomspace(3e-4, 1, 24)
_HALVINGS = 24


@compiled
def median_log_responses(rows: Array, belief_means: Array) -> Array:
    """Return the median log response, or NaN, for each row of α, β, σa and belief_width."""
    result = np.empty(belief_means.shape)
    for r in range(len(rows)):
        alpha, beta, sigma_a, width = rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]
        branch, odds = (
            _branch(rows[r], belief_means[r].min(), belief_means[r].max()),
            (1 - beta) / beta,
        )
        for i, mu_p in enumerate(belief_means[r]):
            result[r, i] = log_aim(branch, mu_p, alpha, odds, width, sigma_a) + sigma_a**2
    return result


@compiled
def densities(rows: Array, belief_means: Array, log_responses: Array) -> Array:
    """Return each trial's density for each row. A row outside the parameters' ranges has none."""
    result = np.zeros(belief_means.shape)
    for r in range(len(rows)):
        if np.isfinite(rows[r].sum() + belief_means[r].sum()) and rows[r, :4].min() > 0:
            for i, density in enumerate(_densities(rows[r], belief_means[r], log_responses[r])):
                result[r, i] = density
    return result


@compiled
def _branch(row: Array, lowest_mean: float, highest_mean: float) -> Array:
    """Return as much of the curve of aims as beliefs in this range need."""
    alpha, beta, sigma_a, width = row[0], row[1], row[2], row[3]
    mu_p = lowest_mean - 0.01 if alpha > 1 else highest_mean + 0.01
    highest = level_of(mu_p, alpha, (1 - beta) / beta, width)
    return falling_branch(alpha, sqrt(width**2 + sigma_a**2), highest)


@compiled
def _densities(row: Array, belief_mean: Array, log_response: Array) -> Array:
    alpha, beta, sigma_a, width, jitter = row[0], row[1], row[2], row[3], row[4]
    odds = (1 - beta) / beta
    branch = _branch(row, belief_mean.min() - 8 * jitter, belief_mean.max() + 8 * jitter)

    # Most aims lie on straight pieces between a few knots, so a trial costs hardly anything.
    low, step = knot_places(belief_mean, jitter)
    knots, straight = np.empty(KNOTS), np.zeros(KNOTS, np.bool_)
    for k in range(KNOTS):
        knots[k] = log_aim(branch, low + k * step, alpha, odds, width, sigma_a)
    for k in range(KNOTS - 1):
        j = min(max(k, 1), KNOTS - 3)
        bends = abs(knots[j - 1] - 2 * knots[j] + knots[j + 1]) + abs(
            knots[j] - 2 * knots[j + 1] + knots[j + 2]
        )
        no_aim = isnan(knots[k]) and isnan(knots[k + 1])
        straight[k] = no_aim or bends < _STRAIGHT * (sigma_a + 10 * jitter)
    by_edge = np.empty((2, 0))
    for k in range(KNOTS - 1):
        if jitter > 0 and isnan(knots[k]) != isnan(knots[k + 1]):
            inward = 1.0 if isnan(knots[k]) else -1.0
            edge, reach = low + (k + 0.5) * step, step / 4
            for _ in range(_HALVINGS):
                has_aim = not isnan(log_aim(branch, edge, alpha, odds, width, sigma_a))
                edge, reach = edge + inward * (-reach if has_aim else reach), reach / 2
            by_edge = table_by_edge(edge, inward * jitter)
            for n, belief in enumerate(by_edge[0]):
                by_edge[1, n] = log_aim(branch, belief, alpha, odds, width, sigma_a) + sigma_a**2
            break
    return _integrated(row, belief_mean, log_response, knots, straight, branch, by_edge)


@compiled
def table_by_edge(edge: float, jitter_inward: float) -> Array:
    """Return beliefs that crowd toward the edge of those with an aim, over a row to fill in with
    the log of the median response at each."""
    table = np.empty((2, len(_FROM_EDGE)))
    for n, jitters in enumerate(_FROM_EDGE):
        table[0, n] = edge + jitter_inward * jitters
    return table


@compiled
def knot_places(belief_mean: Array, jitter: float) -> tuple[float, float]:
    """Return the first of ``KNOTS`` even places that span all beliefs, and the step."""
    low = belief_mean.min() - 4 * jitter - 1e-6
    return low, (belief_mean.max() + 4 * jitter + 1e-6 - low) / (KNOTS - 1)


@compiled
def tabled_densities(
    log_aims: Array,
    by_edge: Array,
    belief_mean: Array,
    log_response: Array,
    sigma_a: float,
    jitter: float,
    lapse: float,
) -> Array:
    """The densities under any cost, from the log of the median response at each knot."""
    row, no_branch = np.array([1, 1, sigma_a, 0, jitter, lapse]), np.full((1, 3), -np.inf)
    straight = np.arange(KNOTS) < KNOTS - 1
    return _integrated(
        row, belief_mean, log_response, log_aims - sigma_a**2, straight, no_branch, by_edge
    )


@compiled
def _integrated(
    row: Array,
    belief_mean: Array,
    log_response: Array,
    knots: Array,
    straight: Any,
    branch: Array,
    by_edge: Array,
) -> Array:
    """Integrate the belief out. Where no straight piece holds the aim, the branch gives it."""
    alpha, beta, sigma_a, width, jitter, lapse = row[0], row[1], row[2], row[3], row[4], row[5]
    odds, (low, step) = (1 - beta) / beta, knot_places(belief_mean, jitter)
    # A lapse ignores the target: Student's t around the typical one, a factor of e wide.
    lapses = 2 / (pi * sqrt(LAPSE_DEGREES)) / (1 + log_response**2 / LAPSE_DEGREES) ** 2

    def centre(mu_p: float) -> float:
        place = (mu_p - low) / step
        k = int(place) if 0 <= place < KNOTS - 1 else KNOTS - 1
        if straight[k]:
            aim = knots[k] + (place - k) * (knots[k + 1] - knots[k])
        else:
            aim = log_aim(branch, mu_p, alpha, odds, width, sigma_a)
        return aim + sigma_a**2

    result, height = np.empty(len(belief_mean)), 1 / (sigma_a * sqrt(2 * pi))
    for i in range(len(belief_mean)):
        x, y = belief_mean[i], log_response[i]
        miss = y - centre(x)
        if jitter == 0:
            aimed = lapses[i] if isnan(miss) else height * exp(-((miss / sigma_a) ** 2) / 2)
        elif by_edge.size and abs(x - by_edge[0, 0]) < _NEAR_EDGE * jitter:
            aimed = _near_the_edge(by_edge, x, y, sigma_a, jitter, lapses[i])
        else:
            # The nodes go where the belief lies given this response. On a straight piece that
            # is exact, however small the motor noise.
            below, above = centre(x - 3 * jitter), centre(x + 3 * jitter)
            reach, bend = (above - below) / 6, above + below - 2 * (y - miss)
            spread = sigma_a**2 + reach**2
            if abs(bend) < _NEARLY_STRAIGHT * sqrt(spread):
                miss -= bend / 18  # By which a parabola's mean lies off its middle.
                aimed = exp(-(miss**2) / (2 * spread)) / sqrt(2 * pi * spread)
                result[i] = lapse * lapses[i] + (1 - lapse) * aimed
                continue
            shift, scale, rule = reach * miss / spread, sigma_a / sqrt(spread), _FEW
            if isnan(shift):  # The aim vanishes somewhere near.
                shift, scale, rule = 0.0, 1.0, _FEW if isnan(below) and isnan(above) else _MANY
            elif abs(bend) > sigma_a:
                scale, rule = min(2 * scale, 1.0), _MANY
            aimed = 0.0
            for node in range(rule.shape[1]):
                noise, share = shift + scale * rule[0, node], scale * rule[1, node]
                miss, tilt = y - centre(x + jitter * noise), rule[0, node] ** 2 - noise**2
                if isnan(miss):
                    aimed += share * exp(tilt / 2) * lapses[i]
                else:
                    aimed += share * height * exp((tilt - (miss / sigma_a) ** 2) / 2)
        result[i] = lapse * lapses[i] + (1 - lapse) * aimed
    return result


@compiled
def _near_the_edge(
    by_edge: Array, x: float, y: float, sigma_a: float, jitter: float, lapse_density: float
) -> float:
    """Integrate the belief out exactly, over each straight piece of the table.

    Toward the edge the log aim can fall without bound. A node that happened to lie there would
    explain a wild response far too well, and the likelihood would be rough.
    """
    beliefs, medians = by_edge[0], by_edge[1]
    inward = 1.0 if beliefs[1] > beliefs[0] else -1.0
    density = lapse_density * (1 + erf(inward * (beliefs[0] - x) / (jitter * sqrt(2)))) / 2
    for n in range(len(beliefs) - 1):
        start, end = (beliefs[n] - x) / jitter, (beliefs[n + 1] - x) / jitter
        reach = (medians[n + 1] - medians[n]) / (end - start)
        miss, spread = y - medians[n] + reach * start, sigma_a**2 + reach**2
        # Given the response, the belief is normal on this piece.
        middle, width = reach * miss / spread, sigma_a * sqrt(2 / spread)
        low, high = (min(start, end) - middle) / width, (max(start, end) - middle) / width
        if miss**2 < 50 * spread and low < 4 and high > -4:
            height = exp(-(miss**2) / (2 * spread)) / sqrt(2 * pi * spread)
            density += height * (erf(high) - erf(low)) / 2
    return density
