"""The aim whose expected cost is least, for any cost function (Neupärtl 2022, chapter 5).

The log target t ~ Normal(μ, w) and the log response r ~ Normal(aim, σa) are independent. So are

    z = r - t             ~ Normal(aim - μ, s),    s² = w² + σa²,
    c = r - (σa² / s²) z  ~ Normal(μ + (w² / s²) (aim - μ), w σa / s).

A cost's kinks lie across z, which therefore gets many nodes, and c few.
"""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from belieflab.configs.errors import UserError

Floats = NDArray[np.float64]
CostFunction = Callable[[Any, Any], Any]
MAX_SIGMA = 1.5
_REACHES_SDS = (10.0, 6.0)
_FARTHEST = np.log(1000)
_LEAST_SIGMA = 1e-4
_MOST_AT_THE_EDGE = 1e-4
_ROUNDING = 1e-11
_MOST_RIPPLE = 1e-3
_STENCIL = np.linspace(-1, 1, 7)
_CANDIDATES, _ZOOMS = 4, 20


@dataclass(frozen=True)
class _Quadrature:
    across: Floats
    """Nodes from 0 to 1, for each side of z = 0."""
    across_weights: Floats
    along: Floats
    along_weights: Floats

    @staticmethod
    def of(across: int, along: int) -> "_Quadrature":
        nodes, weights = np.polynomial.legendre.leggauss(across)
        hermite, hermite_weights = np.polynomial.hermite_e.hermegauss(along)
        return _Quadrature((nodes + 1) / 2, weights / 2, hermite, hermite_weights)


_COARSE, _FINE = _Quadrature.of(48, 6), _Quadrature.of(600, 16)
_ANGLES = np.pi * (np.arange(20_000) + 0.5) / 20_000
_FOR_STEPS = replace(
    _FINE, across=(1 - np.cos(_ANGLES)) / 2, across_weights=np.sin(_ANGLES) * _ANGLES[0]
)
"""A step in a cost, as between a hit and a miss, makes the fine quadrature ripple."""


def best_aim(
    cost: CostFunction, median: ArrayLike, sigma_belief: ArrayLike, sigma_action: ArrayLike
) -> Floats:
    """Return the median of the log-normal response whose expected cost is least.

    The expectation is found by quadrature, over ten SDs of the noise, or over six where an
    exponential cost would leave it to the tails beyond. Aims from a thousandth of the median to a
    thousand times it are searched, and the lowest minimum among them is refined.

    Parameters
    ----------
    cost
        ``cost(target, response)``, for NumPy arrays of one shape.
    median
        Of the log-normal belief about the target.
    sigma_belief, sigma_action
        The SDs of the log belief and of the log response, from 0 to 1.5.

    Returns
    -------
    numpy.ndarray
        The last three arguments broadcast. The aim is an interior minimum, even where doing nothing
        is cheaper. Without one it is NaN, and a warning says so.

    Examples
    --------
    >>> best_aim(lambda target, response: abs(response - target), [1, 2], 0.2, 0.1).round(3)
    array([0.99, 1.98])
    """
    if getattr(getattr(cost, "__code__", None), "co_varnames", ())[:2] == ("response", "target"):
        raise UserError("A cost takes the target first: write cost(target, response).")
    aims = aims_or_nan(cost, median, sigma_belief, sigma_action)
    if missing := int(np.isnan(aims).sum()):
        warnings.warn(
            f"The expected cost has no interior minimum for {missing} of {aims.size} medians, so "
            "their aim is NaN. Either it only falls toward no response or an endless one, or the "
            "cost grows so fast that its expectation is not finite.",
            stacklevel=2,
        )
    return aims


def aims_or_nan(
    cost: CostFunction, median: ArrayLike, sigma_belief: ArrayLike, sigma_action: ArrayLike
) -> Floats:
    """The same as `best_aim`, without the warning."""
    given = np.stack(np.broadcast_arrays(median, sigma_belief, sigma_action), -1).astype(float)
    if not (np.isfinite(given[..., 0]) & (given[..., 0] > 0)).all():
        raise UserError("Each median must be positive and finite.")
    if not ((given[..., 1:] >= 0) & (given[..., 1:] <= MAX_SIGMA)).all():
        raise UserError(f"sigma_belief and sigma_action must be from 0 to {MAX_SIGMA:g}.")
    cases, places = np.unique(given.reshape(-1, 3), axis=0, return_inverse=True)
    with np.errstate(all="ignore"):  # Far from the target, a steep cost overflows.
        aims = np.array([_aim(cost, *case) for case in cases])
    return aims[places.ravel()].reshape(given.shape[:-1])


def _aim(cost: CostFunction, median: float, width: float, sigma_a: float) -> float:
    aims = (_Decision(cost, median, width, sigma_a, reach).best_aim() for reach in _REACHES_SDS)
    return next((aim for aim in aims if np.isfinite(aim)), np.nan)


class _Decision:
    """One belief and one motor noise. A shift is the log of the aim over the belief's median."""

    def __init__(
        self, cost: CostFunction, median: float, width: float, sigma_a: float, reach: float
    ) -> None:
        self._cost, self._median, self._reach = cost, median, reach
        self._sigma_a = max(sigma_a, _LEAST_SIGMA)
        self._width, self._s = width, float(np.hypot(width, self._sigma_a))

    def best_aim(self) -> float:
        shifts = self._shifts()
        costs = self._terms(shifts, _COARSE).sum(axis=1)
        if np.isnan(costs[len(costs) // 2]):
            raise UserError(
                f"The cost is not a number for some responses to targets near {self._median:g}. "
                "It must be defined for all positive targets and responses."
            )
        here = costs[1:-1]
        lowest = (here <= np.minimum(costs[:-2], costs[2:])) & (
            np.maximum(costs[:-2], costs[2:]) > here + _ROUNDING * abs(here)
        )
        found = 1 + np.flatnonzero(lowest)
        for place in found[np.argsort(costs[found])][:_CANDIDATES]:
            half = max(np.diff(shifts[place - 1 : place + 2]))
            if np.isfinite(shift := self._refine(shifts[place], half)):
                return float(self._median * np.exp(shift))
        return np.nan

    def _shifts(self) -> Floats:
        """Steps are a sixth of the noise near the target, and grow with the distance from it."""
        side = [0.0]
        while side[-1] < _FARTHEST:
            side.append(side[-1] + max(self._s / 6, side[-1] / 20))
        return np.concatenate([-np.array(side[:0:-1]), side])

    def _refine(self, shift: float, half: float, rule: _Quadrature = _FINE) -> float:
        """Close in on a minimum. NaN if it was only the ripple of the coarse quadrature."""
        for _ in range(_ZOOMS):
            terms = self._terms(shift + half * _STENCIL, rule)
            costs = terms.sum(axis=1)
            best = int(costs.argmin())
            if not np.ptp(costs) > _ROUNDING * abs(costs[best]) or abs(shift) > _FARTHEST:
                break
            if best in (0, len(costs) - 1):
                shift += half * _STENCIL[best]
            elif half > self._s / 3:
                shift, half = shift + half * _STENCIL[best], half / 3
            elif self._rests_on_the_tails(terms[best]):
                break
            else:
                # A smooth curve through all points evens out what a kink does to the quadrature.
                curve = np.polynomial.Polynomial.fit(_STENCIL, costs, 4)
                if rule is _FINE and np.std(costs - curve(_STENCIL)) > _MOST_RIPPLE * np.ptp(costs):
                    return self._refine(shift, self._s / 3, _FOR_STEPS)
                places, values = curve.linspace(2001)
                return float(shift + half * places[values.argmin()])
        return np.nan

    def _rests_on_the_tails(self, terms: Floats) -> bool:
        ends = len(terms) // 16
        return bool(abs(terms[np.r_[:ends, -ends:0]]).sum() > _MOST_AT_THE_EDGE * abs(terms).sum())

    def _terms(self, shifts: Floats, rule: _Quadrature) -> Floats:
        """Return for each shift the terms, by rising z, whose sum is the expected cost."""
        s, shifts = self._s, shifts[:, None]
        # In SDs of z. The nodes crowd from both sides toward a hit, where a cost may have a cusp.
        hit = np.clip(-shifts / s, 1 - self._reach, self._reach - 1)
        below, above = hit + self._reach, self._reach - hit
        nodes, weights = rule.across, rule.across_weights
        u = np.hstack([hit - below * nodes[::-1], hit + above * nodes])
        weights = np.hstack([below * weights[::-1], above * weights]) * np.exp(-(u**2) / 2)
        common = self._width * self._sigma_a / s * rule.along
        target = np.exp(-(self._width**2) / s * u)[..., None] * (self._median * np.exp(common))
        response = target * np.exp(shifts + s * u)[..., None]
        costs = np.broadcast_to(self._cost(target, response), target.shape)
        return weights * (costs @ rule.along_weights) / (2 * np.pi)
