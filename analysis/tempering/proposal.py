"""A distribution that follows a cloud of points along thin, curved ridges.

Where data fix only a combination of parameters, the posterior is such a ridge. Along the cloud's
principal axes, from the widest to the narrowest, each coordinate is measured from a polynomial of
the wider ones. That straightens the ridge and keeps volumes, and a mixture is fitted to the result.
"""

from functools import cache
from itertools import combinations_with_replacement

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.tempering.mixture import Mixture

_BENDING_AXES = 6
_POINTS_FOR_A_TERM = 12
_REACH = 3.0  # In SDs. The polynomials level off beyond the cloud.


class Proposal:
    """Fitted to points. A poor fit costs time, and biases nothing."""

    def __init__(self, points: Array, parts: int, random: np.random.Generator) -> None:
        self._centre, spread = points.mean(axis=0), points.std(axis=0) + 1e-12
        variances, axes = np.linalg.eigh(np.atleast_2d(np.cov((points / spread).T)))
        self._whiten = (axes / np.sqrt(variances.clip(1e-12)))[:, ::-1] / spread[:, None]
        self._colour = np.linalg.inv(self._whiten)
        self._log_volume = np.linalg.slogdet(self._colour)[1]
        white = (points - self._centre) @ self._whiten
        distinct = len(np.unique(white[:, 0]))
        self._degree = (
            3 if distinct >= _POINTS_FOR_A_TERM * _term_count(white.shape[1] - 1, 3) else 2
        )
        terms = self._terms(white)
        products, self._bends = terms @ terms.T + 1e-2 * np.eye(len(terms)), []
        for axis, values in enumerate(white.T):
            used = _term_count(axis, self._degree)
            self._bends.append(np.linalg.solve(products[:used, :used], terms[:used] @ values))
        self._mixture = Mixture.fit(self._straighten(points), parts, random)

    def draw(self, count: int, random: np.random.Generator) -> Array:
        return self._bend(self._mixture.draw(count, random))

    def step_from(self, points: Array, random: np.random.Generator) -> Array:
        """Take a symmetric step along the ridge from each point."""
        return self._bend(self._straighten(points) + self._mixture.steps(len(points), random))

    def log_density(self, points: Array) -> Array:
        return self._mixture.log_density(self._straighten(points)) - self._log_volume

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


@cache
def _monomials(axes: int, degree: int) -> list[tuple[int, ...]]:
    found = (
        own for n in range(degree + 1) for own in combinations_with_replacement(range(axes), n)
    )
    return sorted(found, key=lambda own: max(own, default=-1))


def _term_count(axes: int, degree: int) -> int:
    return len(_monomials(min(axes, _BENDING_AXES), degree))
