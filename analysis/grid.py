"""Posteriors of a few parameters by quadrature: quick, and with no chain to converge."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

Array = NDArray[np.float64]
_MAX_ZOOMS = 12
_FILLED = 0.7
_TAIL_DF, _STEP = 4, 1e-3


@dataclass(frozen=True)
class Grid:
    edges: list[Array]
    log_density: Array
    """At the middle of each cell."""

    @property
    def middles(self) -> list[Array]:
        return [(edges[1:] + edges[:-1]) / 2 for edges in self.edges]

    @property
    def log_integral(self) -> float:
        return float(logsumexp(self.log_density) + sum(np.log(e[1] - e[0]) for e in self.edges))

    def draw(self, shape: tuple[int, ...], random: np.random.Generator) -> list[Array]:
        """Return independent draws of each parameter."""
        cells = random.choice(self.log_density.size, shape, p=softmax(self.log_density).ravel())
        indices = np.unravel_index(cells, self.log_density.shape)
        return [random.uniform(e[i], e[i + 1]) for e, i in zip(self.edges, indices, strict=True)]


def zoomed_grid(
    log_density: Callable[..., Array],
    limits: Sequence[tuple[float, float]],
    points: Sequence[int],
    negligible: float = 9.0,
) -> Grid:
    """Close in on where the density lies, until it fills most of the grid.

    ``log_density`` takes one array for each parameter, and these broadcast against each other. A
    cell counts as empty if its log density is ``negligible`` or more below the highest.
    """
    for _ in range(_MAX_ZOOMS):
        edges = [np.linspace(*ends, count + 1) for ends, count in zip(limits, points, strict=True)]
        density = log_density(*np.ix_(*((e[1:] + e[:-1]) / 2 for e in edges)))
        inside = np.nonzero(density > density.max() - negligible)
        ends = [
            (max(i.min() - 1, 0), min(i.max() + 2, n)) for i, n in zip(inside, points, strict=True)
        ]
        if all(last - first > _FILLED * n for (first, last), n in zip(ends, points, strict=True)):
            break
        limits = [(e[first], e[last]) for e, (first, last) in zip(edges, ends, strict=True)]
    return Grid(edges, density)


@dataclass(frozen=True)
class Nodes:
    """Fixed points along one parameter, for an integral that is too costly to zoom in on."""

    values: Array
    weights: Array

    def draw(self, indices: NDArray[np.intp], random: np.random.Generator) -> Array:
        """Spread draws of `unit_nodes` over the stretch that each node stands for."""
        return self.weights.cumsum()[indices] - random.uniform(0, self.weights[indices])


@cache
def unit_nodes(count: int) -> Nodes:
    """Return the Gauss-Legendre nodes of an integral from 0 to 1."""
    values, weights = np.polynomial.legendre.leggauss(count)
    return Nodes((values + 1) / 2, weights / 2)


def nodes_around(centre: float, width: float, steps: Array) -> Nodes:
    """Space nodes densely at the centre and ever more widely in the tails, from even steps."""
    return Nodes(centre + width * np.sinh(steps), width * np.cosh(steps) * (steps[1] - steps[0]))


def adapted_nodes(log_density: Callable[[Array], Array], start: Array) -> tuple[Array, Array]:
    """Return nodes and their weights under a density with one mode, in up to some ten dimensions.

    ``log_density`` takes a row for each point. The nodes are a fixed Sobol sequence, spread by
    Student's t: first by the curvature at the mode, and then by the moments that those nodes give.
    """
    count = len(start)
    steps = _STEP * np.vstack([np.zeros(count), np.eye(count), -np.eye(count)])

    def depth_and_slope(point: Array) -> tuple[float, Array]:
        values = -np.maximum(log_density(point + steps), -1e100)
        return values[0], (values[1 : count + 1] - values[count + 1 :]) / (2 * _STEP)

    limits = [(value - 12, value + 4) for value in start]
    centre = minimize(depth_and_slope, start, jac=True, bounds=limits, options={"ftol": 1e-6}).x
    values = log_density(centre + 100 * steps)
    curvature = (2 * values[0] - values[1 : count + 1] - values[count + 1 :]) / (100 * _STEP) ** 2
    covariance = np.diag(1 / np.clip(curvature, 0.25, None))
    for power in (5 + min(count, 3), 6 + min(count, 4)):
        standard, log_spacing = _standard_nodes(count, power)
        points = centre + standard @ np.linalg.cholesky(covariance).T
        weights = softmax(log_density(points) + log_spacing)
        centre = weights @ points
        covariance = 0.1 * covariance + 0.9 * (weights * (points - centre).T) @ (points - centre)
    counts = weights > 1e-9
    return points[counts], weights[counts] / weights[counts].sum()


@cache
def _standard_nodes(count: int, power: int) -> tuple[Array, Array]:
    """Return 2^power nodes, and the log of the room that each stands for."""
    cells = stats.qmc.Sobol(count, scramble=False).random_base2(power)
    nodes = stats.t.ppf(cells + 0.5 ** (power + 1), _TAIL_DF)
    return nodes, -stats.t.logpdf(nodes, _TAIL_DF).sum(axis=1)
