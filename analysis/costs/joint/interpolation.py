"""The aim at any belief, from the aims at a few.

Beliefs are in logs, and a ratio is the aim over the belief. Where effort outweighs the errors, the
aim ends at an edge: it falls to zero, or its minimum vanishes. That edge must move smoothly with
the parameters, or else the likelihood jumps and chains stick. So it is searched for, and the nodes
are then laid from it. Either way the ratio is smooth in the root of the distance from the edge.
"""

from collections.abc import Callable
from math import isinf, isnan, log, nan, sqrt
from typing import NamedTuple

import numpy as np

from belieflab.analysis.costs.curve import compiled
from belieflab.analysis.costs.joint.quick_aims import Indices
from belieflab.analysis.grid import Array

_HALVINGS = 10
_LEAST_SHARE = 0.5  # Of the smallest ratio at any node, for those that are interpolated.


class AimNodes(NamedTuple):
    """Each has a row for each draw of the parameters."""

    beliefs: Array
    ratios: Array
    edges: Array
    """The lowest and the highest belief with an aim. They are infinite where none was met."""


def aim_nodes(ratio_at: Callable[[Indices, Array], Array], beliefs: Array) -> AimNodes:
    """Lay nodes over the rows of even beliefs, or over the part of them that has an aim.

    ``ratio_at(rows, beliefs)`` gives the ratio for each pair, or NaN.
    """
    count = beliefs.shape[1]

    def ratios_of(rows: Indices) -> Array:
        return ratio_at(np.repeat(rows, count), beliefs[rows].ravel()).reshape(-1, count)

    ratios = ratios_of(np.arange(len(beliefs)))
    edges, has_aim = np.tile([-np.inf, np.inf], (len(beliefs), 1)), np.isfinite(ratios)
    outermost = has_aim.argmax(axis=1), count - 1 - has_aim[:, ::-1].argmax(axis=1)
    for side, (node, outward) in enumerate(zip(outermost, (-1, 1), strict=True)):
        rows = np.flatnonzero((node + outward >= 0) & (node + outward < count))
        inside, outside = beliefs[rows, node[rows]], beliefs[rows, node[rows] + outward]
        for _ in range(_HALVINGS if len(rows) else 0):
            middle = (inside + outside) / 2
            found = np.isfinite(ratio_at(rows, middle))
            inside, outside = np.where(found, middle, inside), np.where(found, outside, middle)
        edges[rows, side] = inside

    if len(rows := np.flatnonzero(np.isfinite(edges).any(axis=1))):
        is_edge = np.isfinite(edges[rows])
        low, high = np.where(is_edge, edges[rows], beliefs[rows][:, [0, -1]]).T[..., None]
        # A cosine is flat at 0 and at π, which crowds the nodes toward an edge.
        first, last = np.where(is_edge, [0, np.pi], np.pi / 2).T
        angles = np.linspace(first, last, count, axis=1)
        shares = np.cos(angles[:, :1]) - np.cos(angles)
        beliefs = beliefs.copy()
        beliefs[rows] = (low + (high - low) * shares / shares[:, -1:]).clip(low, high)
        ratios[rows] = ratios_of(rows)
    return AimNodes(beliefs, ratios, edges)


@compiled
def log_aims_at(beliefs: Array, ratios: Array, edges: Array, wanted: Array) -> Array:
    """Interpolate in one row of `AimNodes`, by a cubic through the four nearest nodes."""
    places, known, count, least = np.empty(len(ratios)), np.empty(len(ratios)), 0, np.inf
    for node, ratio in enumerate(ratios):
        if not isnan(ratio):
            places[count], known[count] = _place(beliefs[node], edges), ratio
            count, least = count + 1, min(least, _LEAST_SHARE * ratio)
    result = np.full(len(wanted), nan)
    for i, belief in enumerate(wanted):
        if count == 0 or not edges[0] <= belief <= edges[1]:
            continue
        place, first, ratio = _place(belief, edges), 0, 0.0
        while first + 4 < count and places[first + 2] < place:
            first += 1
        end = min(first + 4, count)
        for node in range(first, end):
            above, below = known[node], 1.0
            for other in range(first, end):
                if other != node:
                    above *= place - places[other]
                    below *= places[node] - places[other]
            ratio += above / below
        result[i] = belief + log(max(ratio, least))
    return result


@compiled
def _place(belief: float, edges: Array) -> float:
    if isinf(edges[0]) and isinf(edges[1]):
        return belief
    from_low = 0.0 if isinf(edges[0]) else sqrt(belief - edges[0])
    return from_low - (0.0 if isinf(edges[1]) else sqrt(edges[1] - belief))
