"""A distribution that follows a cloud of points along thin, curved ridges.

Where data fix only a combination of parameters, the posterior is such a ridge. Along the cloud's
principal axes, from the widest to the narrowest, each coordinate is measured from a polynomial of
the wider ones. That straightens the ridge and keeps volumes, and a mixture is fitted to the result.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations_with_replacement

import numpy as np
from scipy.special import logsumexp

from belieflab.analysis.grid import Array
from belieflab.analysis.tempering.mixture import Mixture, effective_count

_BENDING_AXES = 6
_POINTS_FOR_A_TERM = 12
_REACH = 3.0  # In SDs. The polynomials level off beyond the cloud.
_FOLDS, _PENALTIES = 4, np.array([1e-5, 1e-3, 1e-2, 0.1, 1, 100])
_NEGLIGIBLE = 1e-3


class Proposal:
    """Fitted to weighted points. A poor fit costs time, and biases nothing."""

    def __init__(self, points: Array, weights: Array, random: np.random.Generator) -> None:
        counted = weights > _NEGLIGIBLE * weights.max()
        points, weights = points[counted], weights[counted] / weights[counted].sum()
        self._centre = weights @ points
        spread = np.sqrt(weights @ (points - self._centre) ** 2) + 1e-12
        scaled = (points - self._centre) / spread
        variances, axes = np.linalg.eigh((scaled.T * weights) @ scaled)
        self._whiten = (axes / np.sqrt(variances.clip(1e-12)))[:, ::-1] / spread[:, None]
        self._colour = np.linalg.inv(self._whiten)
        self._log_volume = np.linalg.slogdet(self._colour)[1]
        white = (points - self._centre) @ self._whiten
        enough = _POINTS_FOR_A_TERM * _term_count(white.shape[1] - 1, 3)
        self._degree = 3 if effective_count(weights) >= enough else 2
        self._bends = list(self._fit_bends(white, weights))
        self._mixture = Mixture.fit(self._straighten(points), weights, random)

    def draw(self, count: int, random: np.random.Generator) -> Array:
        return self._bend(self._mixture.draw(count, random))

    def step_from(self, points: Array, random: np.random.Generator) -> Array:
        """Take a symmetric step along the ridge from each point."""
        return self._bend(self._straighten(points) + self._mixture.steps(len(points), random))

    def log_density(self, points: Array) -> Array:
        return self._mixture.log_density(self._straighten(points)) - self._log_volume

    def _fit_bends(self, white: Array, weights: Array) -> Iterator[Array]:
        """Yield each axis's polynomial, by ridge regression with a cross-validated penalty.

        Bends that are only the points' noise would make the proposal too narrow.
        """
        terms = self._terms(white)
        folds = zip(
            *(np.array_split(one, _FOLDS) for one in (terms.T, white, weights)), strict=True
        )
        sums = [(own.T * weight) @ np.hstack([own, values]) for own, values, weight in folds]
        all_products, all_pulls = np.split(np.array(sums), [len(terms)], axis=-1)
        for axis in range(white.shape[1]):
            used = _term_count(axis, self._degree)
            products, pulls = all_products[:, :used, :used], all_pulls[:, :used, axis, None]
            penalised = products.sum(axis=0) + _PENALTIES[:, None, None] * np.eye(used)
            without = np.linalg.solve(penalised[:, None] - products, (pulls.sum(0) - pulls)[None])
            errors = (without * (products @ without - 2 * pulls)).sum(axis=(1, 2, 3))
            yield np.linalg.solve(penalised[errors.argmin()], pulls.sum(axis=0)[:, 0])

    def _straighten(self, points: Array) -> Array:
        white = (points - self._centre) @ self._whiten
        terms = self._terms(white)
        return white - np.column_stack([own @ terms[: len(own)] for own in self._bends])

    def _bend(self, straight: Array) -> Array:
        white = straight.copy()
        for axis, own in enumerate(self._bends):
            white[:, axis] += own @ self._terms(white[:, : axis + 1])
        return self._centre + white @ self._colour

    def _terms(self, white: Array) -> Array:
        """Return the monomials of all axes but the last, those of the wider axes first."""
        bounded = _REACH * np.tanh(white.T[:-1][:_BENDING_AXES] / _REACH)
        terms: dict[tuple[int, ...], Array] = {(): np.ones(len(white))}
        for axes in _monomials(len(bounded), self._degree)[1:]:
            terms[axes] = terms[axes[:-1]] * bounded[axes[-1]]
        return np.array(list(terms.values()))


@dataclass(frozen=True)
class Blend:
    """Several proposals, each with its share of the draws."""

    proposals: Sequence[Proposal]
    shares: Sequence[float]

    def draw(self, count: int, random: np.random.Generator) -> Array:
        counts = zip(self.proposals, random.multinomial(count, self.shares), strict=True)
        return random.permutation(np.vstack([one.draw(n, random) for one, n in counts]))

    def log_density(self, points: Array) -> Array:
        densities = [one.log_density(points) for one in self.proposals]
        return logsumexp(densities, axis=0, b=np.array(self.shares)[:, None])


@cache
def _monomials(axes: int, degree: int) -> list[tuple[int, ...]]:
    found = (
        own for n in range(degree + 1) for own in combinations_with_replacement(range(axes), n)
    )
    return sorted(found, key=lambda own: max(own, default=-1))


def _term_count(axes: int, degree: int) -> int:
    return len(_monomials(min(axes, _BENDING_AXES), degree))
