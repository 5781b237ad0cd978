"""The best aims under any cost, for thousands of beliefs in one call. `best_aim` checks them.

With t ~ Normal(μ, w) and z = log(response / target) ~ Normal(m, s), s² = w² + σa², the cost is
evaluated once on a grid of t and z, and expanded in Hermite polynomials of (t - μ) / w, with the
coefficients c_n(z). By Mehler's formula, the slope of the expected cost in the shift m is

    (1 / s) Σ_n (-w / s)^n ∫ c_n(z) He_(n+1)(u) φ(u) du,    u = (z - m) / s.

The series is short, because the cost's growth with t is first taken out, which only moves μ. In
units of s the weights are fixed, so the slopes at all shifts are one product with a matrix. A
minimum further than six s from the target is clear of any kink at a hit, and is searched directly.
So is that of a cost which grows too fast for the series.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from math import factorial, nan
from typing import Any

import numpy as np
from numpy.polynomial.hermite_e import hermegauss, hermevander

from belieflab.analysis.costs.curve import compiled
from belieflab.analysis.grid import Array

Indices = np.typing.NDArray[np.int64]
RowCost = Callable[[Array, Array, Indices], Array]
"""The cost of targets and responses, whose last axis is that of the given rows."""
_PLACES = np.linspace(-6, 6, 31)
_REACH, _CROWDED, _STEP = 5.0, 2.0, 0.8
_FAR_STEPS, _FARTHEST, _ZOOMS = 14, 5.0, 3
_STEEPEST, _EXPLODING, _MOST_TILT = 10.0, 60.0, 0.8
_AT_ONCE = 640  # So that the grid stays in the processor's cache.


@dataclass(frozen=True)
class _Decisions:
    cost: RowCost
    rows: Indices
    belief_mean: Array
    width: Array
    sigma_a: Array

    def __getitem__(self, chosen: Any) -> "_Decisions":
        own = (self.rows, self.belief_mean, self.width, self.sigma_a)
        return _Decisions(self.cost, *(values[chosen] for values in own))

    @property
    def s(self) -> Array:
        return np.hypot(self.width, self.sigma_a)

    def costs(self, target: Array, z: Array) -> Array:
        response = target * np.exp(z)
        return np.broadcast_to(self.cost(target, response, self.rows), response.shape)


def log_shifts(
    cost: RowCost, belief_mean: Array, width: Array, sigma_a: Array, fineness: int = 1
) -> Array:
    """Return for each row the log of the best aim over the belief's median, or NaN."""
    every = _Decisions(cost, np.arange(len(width)), belief_mean, width, sigma_a)
    s, found, explodes = every.s, np.empty(len(width)), np.empty(len(width), bool)
    with np.errstate(all="ignore"):
        for first in range(0, len(s), _AT_ONCE):
            rows = slice(first, first + _AT_ONCE)
            found[rows], explodes[rows] = _by_series(every[rows], fineness)
        steep = every[explodes]
        found[explodes] = _by_search(steep, steep.s * _PLACES[::3, None], 9, 3)
        for side in (-1, 1):
            far = every[np.isnan(found) & (s * _PLACES[-1] < _FARTHEST / 2)]
            shifts = np.geomspace((_PLACES[-1] - 2.5) * far.s, _FARTHEST, _FAR_STEPS)
            found[far.rows] = _by_search(far, side * shifts, 3, 2)
    return found


def _by_series(own: _Decisions, fineness: int) -> tuple[Array, Array]:
    """Return the shifts, and where the cost grows too fast for the series to hold."""
    nodes, hermite, expansion, weights = _tables(fineness)
    given = (own.s, own.width, own.belief_mean, _growth(own))
    s, width, belief_mean, tilt = (values.astype(nodes.dtype) for values in given)
    target = np.exp(belief_mean + width * (tilt + hermite[:, None, None]))
    costs = own.costs(target, s * nodes[:, None]) * np.exp(-tilt * hermite[:, None, None])
    series = (expansion @ costs.reshape(len(hermite), -1)).reshape(costs.shape)
    series *= np.vander(-width / s, len(hermite), increasing=True).T[:, None].astype(nodes.dtype)
    slopes = series.reshape(-1, len(s)).T @ weights
    inner, outer = abs(costs[-1, nodes.searchsorted([5, 8])])
    explodes = (~(outer <= _EXPLODING * inner) & (inner > 0)) | (tilt > _MOST_TILT)
    return s * _nearest_minima(slopes.astype(float)) + tilt * width, explodes


def _growth(own: _Decisions) -> Array:
    """Return by how much the log cost of a wide miss grows over one SD of the belief."""
    target = np.exp(own.belief_mean + own.width * np.array([-1, 1]).reshape(2, 1, 1))
    costs = own.costs(target, own.s * np.array([[-3], [0], [3]]))
    near, far = costs[:, 0] - 2 * costs[:, 1] + costs[:, 2]
    return np.fmin(np.fmax(np.log(far / near) / 2, 0), _STEEPEST * own.width)


@cache
def _tables(fineness: int) -> list[Any]:
    """Return the nodes of z / s and of (t - μ) / w, and the matrices for the c_n and the slopes."""
    step, terms = _STEP / fineness, 2 + 2 * fineness
    half = np.arange(step / 2, _PLACES[-1] + _REACH + _CROWDED, step)
    even = np.concatenate([-half[::-1], half])
    bend = np.tanh(even / _CROWDED)  # The nodes crowd toward a hit.
    nodes, lengths = even - _CROWDED * bend, step * bend**2
    hermite, shares = hermegauss(terms)
    expansion = (hermevander(hermite, terms - 1) * shares[:, None] / shares.sum()).T
    expansion /= np.array([[factorial(n)] for n in range(terms)])
    u = nodes[:, None] - _PLACES
    density = lengths[:, None] * np.exp(-(u**2) / 2) * (abs(u) < _REACH + 2)
    weights = np.moveaxis(hermevander(u, terms)[..., 1:], -1, 0) * density
    tables = (nodes, hermite, expansion, weights.reshape(-1, len(_PLACES)))
    return [one.astype(np.float32 if fineness == 1 else np.float64) for one in tables]


@compiled
def _nearest_minima(slopes: Array) -> Array:
    """Return where each row's slope rises through zero, nearest to a hit, or NaN."""
    found, step = np.full(len(slopes), nan), _PLACES[1] - _PLACES[0]
    for row in range(len(slopes)):
        for place in range(1, len(_PLACES) - 2):
            before, left, right, after = slopes[row, place - 1 : place + 3]
            if left < 0 <= right and not abs(found[row]) < abs(_PLACES[place]):
                # Newton's method on the cubic through the four slopes.
                square = (before + right) / 2 - left
                cube = (after - before) / 6 + (left - right) / 2
                line, x = right - left - square - cube, left / (left - right)
                for _ in range(3):
                    value = left + x * (line + x * (square + x * cube))
                    x = min(max(x - value / (line + x * (2 * square + 3 * x * cube)), 0.0), 1.0)
                found[row] = _PLACES[place] + x * step
    return found


def _by_search(own: _Decisions, shifts: Array, across: int, along: int) -> Array:
    """Close in on the first minimum among some shifts, by Gauss-Hermite nodes for z and c."""
    found, left = np.full(len(own.rows), nan), np.arange(len(own.rows))
    (u, u_weights), (v, v_weights) = _hermite(across), _hermite(along)
    for _ in range(_ZOOMS):
        if not len(left):
            return found
        s, z = own.s, u[:, None, None]
        spread = own.width * (own.sigma_a * v[:, None, None, None] - own.width * z) / s
        terms = own.costs(np.exp(own.belief_mean + spread), shifts + s * z)
        costs = np.tensordot(np.outer(v_weights, u_weights), terms, 2)
        is_minimum = (costs[1:-1] < costs[:-2]) & (costs[1:-1] <= costs[2:])
        kept = np.flatnonzero(is_minimum.any(axis=0))
        around = (is_minimum.argmax(axis=0)[kept] + np.arange(3)[:, None], kept)
        ends, (before, lowest, after) = shifts[around], costs[around]
        own, left, shifts = own[kept], left[kept], np.linspace(ends[0], ends[2], 9)
    found[left] = ends[1] + np.diff(ends[1:], axis=0)[0] * (before - after) / (
        2 * (before + after - 2 * lowest)
    )
    return found


_hermite = cache(hermegauss)
