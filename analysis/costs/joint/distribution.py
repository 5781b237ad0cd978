"""The response that minimises any expected cost, as a distribution for PyMC models."""

from dataclasses import dataclass
from math import isinf, log
from typing import Any

import numpy as np

from belieflab.analysis.costs.curve import compiled
from belieflab.analysis.costs.distribution import ByRow
from belieflab.analysis.costs.joint.functions import Cost
from belieflab.analysis.costs.joint.interpolation import AimNodes, aim_nodes, log_aims_at
from belieflab.analysis.costs.joint.quick_aims import Indices, log_shifts
from belieflab.analysis.costs.likelihood import (
    KNOTS,
    LAPSE_DEGREES,
    knot_places,
    table_by_edge,
    tabled_densities,
)
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt

ROWS = ("weight", "offset", "width", "jitter", "sigma_a", "lapse", "gain", "effort", "exponent")
"""What a cell's table holds before the cost's own parameters."""
_WEIGHT, _OFFSET, _WIDTH, _JITTER, _SIGMA_A, _LAPSE, _GAIN, _EFFORT, _EXPONENT = range(len(ROWS))
_BEYOND_JITTERS = 2.5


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

    def _aims(self, own: Array, log_target: Array) -> AimNodes:
        """Return for each draw a few beliefs that span the targets', with their best aims."""
        beyond, cost = _BEYOND_JITTERS * own[:, _JITTER] + 0.01, self.cost()
        low, high = own[:, _OFFSET] + own[:, _WEIGHT] * [[min(log_target)], [max(log_target)]]

        def ratio_at(draws: Indices, beliefs: Array) -> Array:
            each = own[draws].T.copy()

            def costs(target: Array, response: Array, rows: Indices) -> Any:
                values = each[:, rows].astype(target.dtype)
                parameters = dict(zip(cost.parameters(), values[len(ROWS) :], strict=True))
                charged = cost.charged(values[_EFFORT], float(own[0, _EXPONENT]), parameters)
                return charged(target, response)

            return np.exp(log_shifts(costs, beliefs, each[_WIDTH], each[_SIGMA_A], self.fineness))

        beliefs = np.linspace(low - beyond, high + beyond, 2 + 3 * self.fineness, axis=1)
        return aim_nodes(ratio_at, beliefs.copy())


@compiled
def _medians(own: Array, beliefs: Array, ratios: Array, edges: Array, wanted: Array) -> Array:
    result = np.empty(wanted.shape)
    for r in range(len(own)):
        for i, log_aim in enumerate(log_aims_at(beliefs[r], ratios[r], edges[r], wanted[r])):
            result[r, i] = log_aim + log(own[r, _GAIN])
    return result


@compiled
def _densities(
    own: Array, beliefs: Array, ratios: Array, edges: Array, x: Array, y: Array
) -> Array:
    result = np.zeros(y.shape)
    for r, row in enumerate(own):
        if np.isfinite(row.sum()) and row[_SIGMA_A] > 0:
            means, log_gain = row[_OFFSET] + row[_WEIGHT] * x, log(row[_GAIN])
            low, step = knot_places(means, row[_JITTER])
            knots = log_aims_at(beliefs[r], ratios[r], edges[r], low + step * np.arange(KNOTS))
            by_edge, side = np.empty((2, 0)), 1 if isinf(edges[r, 0]) else 0
            if not isinf(edges[r, side]):
                by_edge = table_by_edge(edges[r, side], (1 - 2 * side) * row[_JITTER])
            for n, log_aim in enumerate(log_aims_at(beliefs[r], ratios[r], edges[r], by_edge[0])):
                by_edge[1, n] = log_aim + log_gain
            noises = (row[_SIGMA_A], row[_JITTER], row[_LAPSE])
            found = tabled_densities(knots + log_gain, by_edge, means, y[r], *noises)
            for i, density in enumerate(found):
                result[r, i] = density
    return result
