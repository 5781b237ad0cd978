"""The response that minimises any expected cost, as a distribution for PyMC models."""

from dataclasses import dataclass
from math import isnan, log, nan
from typing import Any

import numpy as np

from belieflab.analysis.costs.curve import compiled
from belieflab.analysis.costs.distribution import ByRow
from belieflab.analysis.costs.joint.functions import Cost
from belieflab.analysis.costs.joint.quick_aims import log_shifts
from belieflab.analysis.costs.likelihood import KNOTS, LAPSE_DEGREES, knot_places, tabled_densities
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt

ROWS = ("weight", "offset", "width", "jitter", "sigma_a", "lapse", "gain", "effort", "exponent")
"""What a cell's table holds before the cost's own parameters."""
_WEIGHT, _OFFSET, _WIDTH, _JITTER, _SIGMA_A, _LAPSE, _GAIN, _EFFORT, _EXPONENT = range(len(ROWS))
_BEYOND_JITTERS = 1.5


@dataclass(frozen=True)
class AimedResponses:
    """The log responses of a person in several cells, under one cost.

    In a cell, the belief about a log target x is Normal(offset + weight x, width), and its mean
    varies from trial to trial by the jitter. The response is the gain times the best aim, with the
    motor noise, or else a lapse. A response r takes the effort k r^p.

    The aims are computed for a few beliefs in each cell, and interpolated between them.
    """

    cost: type[Cost]
    cells: int
    fineness: int = 1

    def table(self, values: dict[str, Any], cost: dict[str, Any]) -> Any:
        """Pack `ROWS` and the cost's parameters, each one number or one for each cell."""
        given = [*(values[name] for name in ROWS), *(cost[name] for name in self.cost.parameters())]
        # A sum is vectorised over the draws, where pt.stack would be called for each.
        columns = zip(given, np.eye(len(given)), strict=True)
        terms = ((value * pt.ones(self.cells))[:, None] * one for value, one in columns)
        return pt.add(*terms).ravel()

    def variable(self, name: str, table: Any, log_target: Any, cell: Any, **options: Any) -> Any:
        def log_density(log_response: Any, *given: Any) -> Any:
            return pt.log(ByRow(self.densities)(*given, log_response))

        return pm.CustomDist(
            name,
            *(table, log_target, cell),
            logp=log_density,
            random=self._draw,
            signature="(p),(t),(t)->(t)",
            **options,
        )

    def median(self, table: Any, log_target: Any, cell: Any) -> Any:
        """Return the median log response for each trial, lapses aside. Without an aim it is NaN."""
        return ByRow(self.medians)(table, log_target, cell)

    def densities(
        self, tables: Array, log_target: Array, cell: Array, log_response: Array
    ) -> Array:
        result = np.zeros(log_target.shape)
        for trials, own in self._by_cell(tables, cell[0]):
            x, y = log_target[0, trials], log_response[:, trials]
            result[:, trials] = _densities(own, *self._aims(own, x), x, np.ascontiguousarray(y))
        return result

    def medians(self, tables: Array, log_target: Array, cell: Array, noise: Any = 0.0) -> Array:
        result, noise = np.empty(log_target.shape), np.broadcast_to(noise, log_target.shape)
        for trials, own in self._by_cell(tables, cell[0]):
            x = log_target[0, trials]
            beliefs = (
                own[:, [_OFFSET]] + own[:, [_WEIGHT]] * x + own[:, [_JITTER]] * noise[:, trials]
            )
            result[:, trials] = _medians(own, *self._aims(own, x), beliefs)
        return result

    def _draw(
        self, tables: Array, x: Array, cell: Array, rng: np.random.Generator, size: Any
    ) -> Array:
        shape = (*(size or np.shape(tables)[:-1]), np.shape(x)[-1])
        tables = np.broadcast_to(tables, (*shape[:-1], tables.shape[-1])).reshape(
            -1, tables.shape[-1]
        )
        x, cell = (np.broadcast_to(one, shape).reshape(len(tables), -1) for one in (x, cell))
        own = tables.reshape(len(tables), self.cells, -1)[:, cell[0].astype(int)].swapaxes(1, 2)
        aimed = rng.normal(
            self.medians(tables, x, cell, rng.normal(size=x.shape)), own[:, _SIGMA_A]
        )
        lapses = np.isnan(aimed) | (rng.random(x.shape) < own[:, _LAPSE])
        return np.where(lapses, rng.standard_t(LAPSE_DEGREES, x.shape), aimed).reshape(shape)

    def _by_cell(self, tables: Array, cell: Array) -> list[tuple[Any, Array]]:
        own = tables.reshape(len(tables), self.cells, -1)
        return [(cell == n, own[:, int(n)].copy()) for n in np.unique(cell)]

    def _aims(self, own: Array, log_target: Array) -> tuple[Array, Array]:
        """Return for each draw a few even beliefs, and the best aim over the belief at each."""
        count = 2 + 3 * self.fineness
        beyond = _BEYOND_JITTERS * own[:, _JITTER] + 0.01
        ends = (
            own[:, _OFFSET] + own[:, _WEIGHT] * end for end in (min(log_target), max(log_target))
        )
        beliefs = np.linspace(next(ends) - beyond, next(ends) + beyond, count, axis=1).copy()
        each, cost = np.repeat(own, count, axis=0).T.copy(), self.cost()

        def costs(target: Array, response: Array, rows: Any) -> Any:
            values = each[:, rows].astype(target.dtype)
            parameters = dict(zip(cost.parameters(), values[len(ROWS) :], strict=True))
            charged = cost.charged(values[_EFFORT], float(own[0, _EXPONENT]), parameters)
            return charged(target, response)

        shifts = log_shifts(costs, beliefs.ravel(), each[_WIDTH], each[_SIGMA_A], self.fineness)
        return beliefs, np.exp(shifts).reshape(beliefs.shape)


@compiled
def _log_aim(beliefs: Array, ratios: Array, belief: float) -> float:
    """Interpolate by a cubic through the nearest beliefs that have an aim, if the nearest has."""
    place = (belief - beliefs[0]) / (beliefs[1] - beliefs[0])
    if isnan(place):
        return nan
    first = last = round(min(max(place, 0.0), len(beliefs) - 1.0))
    for _ in range(3):
        left = first > 0 and not isnan(ratios[first - 1])
        right = last < len(beliefs) - 1 and not isnan(ratios[last + 1])
        if left and (not right or place - first < last - place):
            first -= 1
        elif right:
            last += 1
    ratio = 0.0
    for node in range(first, last + 1):
        term = ratios[node]
        for other in range(first, last + 1):
            if other != node:
                term *= (place - other) / (node - other)
        ratio += term
    return belief + log(ratio) if ratio > 0 else nan


@compiled
def _medians(own: Array, beliefs: Array, ratios: Array, wanted: Array) -> Array:
    result = np.empty(wanted.shape)
    for r in range(len(own)):
        for i in range(wanted.shape[1]):
            result[r, i] = _log_aim(beliefs[r], ratios[r], wanted[r, i]) + log(own[r, _GAIN])
    return result


@compiled
def _densities(own: Array, beliefs: Array, ratios: Array, x: Array, y: Array) -> Array:
    result, aims = np.zeros(y.shape), np.empty(KNOTS)
    for r, row in enumerate(own):
        if np.isfinite(row.sum()) and row[_SIGMA_A] > 0:
            means = row[_OFFSET] + row[_WEIGHT] * x
            low, step = knot_places(means, row[_JITTER])
            for k in range(KNOTS):
                aims[k] = _log_aim(beliefs[r], ratios[r], low + k * step) + log(row[_GAIN])
            found = tabled_densities(aims, means, y[r], row[_SIGMA_A], row[_JITTER], row[_LAPSE])
            for i, density in enumerate(found):
                result[r, i] = density
    return result
