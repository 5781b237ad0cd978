"""The one curve that gives every optimal aim for a cost's exponent and a total noise.

A percept P and an action A are log-normal, and the cost is β |P - A|^α + (1 - β) A. With
s² = σp² + σa², setting the derivative of the expected cost to zero leaves

    G(u) = E[sign(-Z) |1 - e^Z|^(α - 1)] = level,    Z ~ Normal(u, s),
    u = μa - μp - α σp² + s²,
    level = (1 - β) / (α β) · exp((1 - α) μp - (1 - α)² σp² / 2).

G is 1 far to the left. It falls from there if α ≥ 1, and else after one peak. The aim is where its
falling branch meets the level, and a level above the whole branch has no aim.
"""

from collections.abc import Callable
from math import exp, expm1, inf, log, nan, sqrt
from typing import Any, TypeVar

import numpy as np
from numba import njit

from belieflab.analysis.grid import Array

FunctionT = TypeVar("FunctionT", bound=Callable[..., Any])
MAX_ALPHA, MAX_SIGMA = 10.0, 1.5
_FAR_POINTS, _FAR_END = 56, -16.0


def _gauss(count: int, low: float, high: float) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return low + (high - low) * (nodes + 1) / 2, (high - low) * weights / 2


def _near_tables() -> tuple[Array, Array, Array, Array]:
    """In units of s the Gaussian weights are fixed, so a curve costs one product with a matrix.

    The nodes mirror each other around 0, where the two sides' poles cancel, and crowd toward it.
    """
    (inner, inner_weights), (outer, outer_weights) = _gauss(12, 0, 1), _gauss(56, 1, 20)
    half = np.concatenate([inner**3, outer])
    nodes = np.concatenate([-half, half])
    weights = np.tile(np.concatenate([3 * inner**2 * inner_weights, outer_weights]), 2)
    places = np.arange(48, -145, -1) / 12
    apart = nodes - places[:, None]
    values = weights * np.exp(-(apart**2) / 2) / np.sqrt(2 * np.pi)
    return nodes, places, values, values * apart


_NODES, _PLACES, _VALUES, _SLOPES = _near_tables()
_FAR_NODES, _FAR_WEIGHTS = np.polynomial.hermite_e.hermegauss(4)
_FAR_WEIGHTS = _FAR_WEIGHTS / _FAR_WEIGHTS.sum()


def compiled(function: FunctionT) -> FunctionT:
    """Compile with numba. The result is kept on disk, and lets other threads run."""
    options = {"error_model": "numpy", "fastmath": {"reassoc", "contract"}}
    return njit(cache=True, nogil=True, **options)(function)


@compiled
def falling_branch(alpha: float, s: float, highest: float = inf) -> Array:
    """Return rows of u, G and dG/du, from just past G's zero leftward for as long as G rises.

    It ends early once G is above the highest level that will be looked up.
    """
    integrand = -np.sign(_NODES) * np.abs(np.expm1(s * _NODES)) ** (alpha - 1)
    branch, count = np.empty((len(_PLACES) + _FAR_POINTS, 3)), 0
    first, past = 0, len(_PLACES) - 1
    while past - first > 1:  # Bisection for the last row at which G is not above zero.
        middle = (first + past) // 2
        if _dot(_VALUES[middle], integrand) > 0:
            past = middle
        else:
            first = middle
    for row in range(first, len(_PLACES)):
        value, slope = _dot(_VALUES[row], integrand), _dot(_SLOPES[row], integrand)
        branch[count] = _PLACES[row] * s, value, slope / s
        count += 1
        if value > 0 and slope >= 0:
            _end_at_the_peak(branch[count - 2 : count])
            return branch[:count]
        if value > highest:
            return branch[:count]
    # Further out the integrand is smooth, and a small s needs longer steps.
    u = _PLACES[-1] * s
    stretch = (_FAR_END / u) ** (1 / _FAR_POINTS)
    for _ in range(_FAR_POINTS if alpha > 1 and u > _FAR_END else 0):
        u, value, slope = u * stretch, 0.0, 0.0
        for node in range(len(_FAR_NODES)):
            rest = -expm1(u + s * _FAR_NODES[node])
            term = _FAR_WEIGHTS[node] * rest ** (alpha - 1)
            value, slope = value + term, slope + term * (alpha - 1) * (rest - 1) / rest
        branch[count] = u, value, slope
        count += 1
        if value > highest:
            break
    return branch[:count]


@compiled
def _dot(weights: Array, values: Array) -> float:
    total = 0.0
    for node in range(len(values)):
        total += weights[node] * values[node]
    return total


@compiled
def level_of(mu_p: float, alpha: float, odds: float, sigma_p: float) -> float:
    """Return the level at which G gives the aim. ``odds`` is (1 - β) / β."""
    return odds / alpha * exp((1 - alpha) * mu_p - ((1 - alpha) * sigma_p) ** 2 / 2)


@compiled
def log_aim(
    branch: Array, mu_p: float, alpha: float, odds: float, sigma_p: float, sigma_a: float
) -> float:
    """Return the log of the best action's mode, or NaN."""
    level = level_of(mu_p, alpha, odds, sigma_p)
    low, high = 0, len(branch) - 1
    if not level < branch[high, 1]:
        return nan
    while high - low > 1:
        middle = (low + high) // 2
        if branch[middle, 1] <= level:
            low = middle
        else:
            high = middle
    u = _crossing(branch[low], branch[high], level)
    return u + mu_p + (alpha - 1) * sigma_p**2 - 2 * sigma_a**2


@compiled
def _cubic(first: Array, second: Array) -> tuple[float, float, float]:
    """Return the coefficients of x, x² and x³ of the cubic that joins two points as x goes to 1."""
    step, rise = second[0] - first[0], second[1] - first[1]
    start, end = first[2] * step, second[2] * step
    return start, 3 * rise - 2 * start - end, start + end - 2 * rise


@compiled
def _crossing(first: Array, second: Array, level: float) -> float:
    (a, b, c), wanted = _cubic(first, second), level - first[1]
    low, high, x = 0.0, 1.0, wanted / (second[1] - first[1])
    for _ in range(30):
        miss = x * (a + x * (b + x * c)) - wanted
        if miss < 0:
            low = x
        else:
            high = x
        before, x = x, x - miss / (a + x * (2 * b + 3 * x * c))
        if not low <= x <= high:
            x = (low + high) / 2
        if abs(x - before) < 1e-6:
            break
    return first[0] + x * (second[0] - first[0])


@compiled
def _end_at_the_peak(last_two: Array) -> None:
    first, second = last_two[0], last_two[1]
    a, b, c = _cubic(first, second)
    x = a / (sqrt(max(b * b - 3 * a * c, 0.0)) - b)
    x = x if 0 < x <= 1 else 1.0
    second[:] = first[0] + x * (second[0] - first[0]), first[1] + x * (a + x * (b + x * c)), 0.0


@compiled
def aims(target: Array, alpha: Array, beta: Array, sigma_p: Array, sigma_a: Array) -> Array:
    """Look up each element. Neighbours that share α and the noise share a curve."""
    result, branch, s = np.empty(len(target)), np.empty((0, 3)), np.hypot(sigma_p, sigma_a)
    for i in range(len(target)):
        if i == 0 or alpha[i] != alpha[i - 1] or s[i] != s[i - 1]:
            branch = falling_branch(alpha[i], s[i])
        mu_p, odds = log(target[i]) + sigma_p[i] ** 2, (1 - beta[i]) / beta[i]
        result[i] = exp(log_aim(branch, mu_p, alpha[i], odds, sigma_p[i], sigma_a[i]))
    return result
