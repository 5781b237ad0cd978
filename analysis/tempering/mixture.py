"""A mixture of Student's t distributions that follows a cloud of points, however it curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, softmax

from belieflab.analysis.grid import Array

_DEGREES = 6.0
_STEPS = 8
_POINTS_FOR_AN_AXIS, _MOST_PARTS = 10, 8
_LENT_POINTS = 2


def effective_count(weights: Array) -> float:
    """Return how many equally weighted points would tell as much. The weights sum to 1."""
    return float(1 / (weights @ weights))


@dataclass(frozen=True)
class Mixture:
    weights: Array
    means: Array
    roots: Array
    """The Cholesky factor of each part's scale matrix."""

    @staticmethod
    def fit(points: Array, weights: Array, random: np.random.Generator) -> "Mixture":
        """Fit by expectation maximisation, with one broad part added for what the points missed.

        It gets as many parts as the weighted points can determine.
        """
        size, count = points.shape[1], effective_count(weights)
        parts = int(np.clip(count / size / _POINTS_FOR_AN_AXIS, 1, _MOST_PARTS))
        centre, floor = weights @ points, 1e-10 * np.eye(size)
        whole = ((points - centre).T * weights) @ (points - centre) + floor
        means = points[random.choice(len(points), parts, replace=False, p=weights)]
        mixture = Mixture(
            np.ones(parts) / parts, means, np.tile(np.linalg.cholesky(whole / 2), (parts, 1, 1))
        )
        lent = _LENT_POINTS * size / count
        for _ in range(_STEPS if parts > 1 else 1):
            belonging = softmax(
                np.log(mixture.weights)[:, None] + mixture._gaussian(points), axis=0
            )
            shares = weights * (belonging + 1e-12)
            totals = shares.sum(axis=1)
            means = shares @ points / totals[:, None]
            apart = points - means[:, None]
            scatter = (apart * shares[..., None]).swapaxes(1, 2) @ apart
            # A part with few points leans on the others' shape, so that it cannot collapse.
            usual = scatter.sum(axis=0) + floor
            scales = (scatter + lent * usual) / (totals + lent)[:, None, None]
            mixture = Mixture(totals, means, np.linalg.cholesky(scales))
        return Mixture(
            np.append(0.92 * mixture.weights, 0.08),
            np.vstack([mixture.means, centre]),
            np.concatenate([mixture.roots, [np.linalg.cholesky(2 * whole)]]),
        )

    def draw(self, count: int, random: np.random.Generator) -> Array:
        parts = random.choice(len(self.weights), count, p=self.weights / self.weights.sum())
        stretch = np.sqrt(_DEGREES / random.chisquare(_DEGREES, (count, 1)))
        return self.means[parts] + stretch * self._shaped(parts, random)

    def steps(self, count: int, random: np.random.Generator) -> Array:
        """Draw symmetric steps, each in the shape of some part, from short to long."""
        lengths = np.exp(random.uniform(-2.0, 0.3, (count, 1)))
        return lengths * self._shaped(random.integers(len(self.weights), size=count), random)

    def log_density(self, points: Array) -> Array:
        size = points.shape[1]
        front = (
            gammaln((_DEGREES + size) / 2)
            - gammaln(_DEGREES / 2)
            - size / 2 * np.log(_DEGREES * np.pi)
        )
        own = (
            front
            - self._log_volumes()
            - (_DEGREES + size) / 2 * np.log1p(self._distances(points) / _DEGREES)
        )
        return logsumexp(own, axis=0, b=self.weights[:, None])

    def _gaussian(self, points: Array) -> Array:
        return -self._distances(points) / 2 - self._log_volumes()

    def _distances(self, points: Array) -> Array:
        whitened = (points - self.means[:, None]) @ np.linalg.inv(self.roots).swapaxes(1, 2)
        return np.einsum("knd,knd->kn", whitened, whitened)

    def _log_volumes(self) -> Array:
        return np.log(np.diagonal(self.roots, axis1=1, axis2=2)).sum(axis=1, keepdims=True)

    def _shaped(self, parts: NDArray[np.int64], random: np.random.Generator) -> Array:
        noise = random.standard_normal((len(parts), self.means.shape[1]))
        return np.einsum("nij,nj->ni", self.roots[parts], noise)
