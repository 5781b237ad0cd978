"""A mixture of Student's t distributions that follows a cloud of points, however it curves."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln, logsumexp, softmax

from belieflab.analysis.grid import Array

_DEGREES = 6.0
_STEPS = 8


@dataclass(frozen=True)
class Mixture:
    weights: Array
    means: Array
    roots: Array
    """The Cholesky factor of each part's scale matrix."""

    @staticmethod
    def fit(points: Array, parts: int, random: np.random.Generator) -> "Mixture":
        """Fit by expectation maximisation, with one broad part added for what the points missed."""
        count, size = points.shape
        whole = np.cov(points.T) + 1e-10 * np.eye(size)
        means = points[random.choice(count, parts, replace=False)]
        mixture = Mixture(
            np.ones(parts) / parts, means, np.tile(np.linalg.cholesky(whole / 2), (parts, 1, 1))
        )
        for _ in range(_STEPS):
            shares = (
                softmax(np.log(mixture.weights)[:, None] + mixture._gaussian(points), axis=0)
                + 1e-12
            )
            totals = shares.sum(axis=1)
            means = shares @ points / totals[:, None]
            apart = points - means[:, None]
            scatter = (apart * shares[..., None]).swapaxes(1, 2) @ apart
            # A part with few points leans on the others' shape, so that it cannot collapse.
            usual = scatter.sum(axis=0) / count + 1e-10 * np.eye(size)
            scales = (scatter + 0.5 * usual) / (totals + 0.5)[:, None, None]
            mixture = Mixture(totals / count, means, np.linalg.cholesky(scales))
        return Mixture(
            np.append(0.92 * mixture.weights, 0.08),
            np.vstack([mixture.means, points.mean(axis=0)]),
            np.concatenate([mixture.roots, [np.linalg.cholesky(1.5 * whole)]]),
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
