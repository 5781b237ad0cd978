"""What the timing models need beside PyMC's own operations and distributions."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt, pytensor

_AT_ONCE = 8  # More observers than this outgrow the processor's cache.


class NumPyFunction(pytensor.graph.Op):  # type: ignore[misc]
    """A function of arrays inside a model, with no gradient.

    Its arguments and results have a first axis of observers, and then so many further axes.
    """

    def __init__(
        self, function: Callable[..., Any], takes: Sequence[int], gives: Sequence[int]
    ) -> None:
        self.function, self.takes, self.gives = function, takes, gives

    def make_node(self, *inputs: Any) -> Any:
        outer = max(one.ndim - axes for one, axes in zip(inputs, self.takes, strict=True))
        outputs = [pt.tensor(shape=(None,) * (outer + axes)) for axes in self.gives]
        return pytensor.graph.Apply(self, inputs, outputs)

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        split = [(one, one.ndim - axes) for one, axes in zip(inputs, self.takes, strict=True)]
        outer = np.broadcast_shapes(*(one.shape[:at] for one, at in split))
        rows = [
            np.broadcast_to(one, outer + one.shape[at:]).reshape(-1, *one.shape[at:])
            for one, at in split
        ]
        parts = [
            self.function(*(own[first : first + _AT_ONCE] for own in rows))
            for first in range(0, len(rows[0]), _AT_ONCE)
        ]
        by_output = zip(*parts, strict=True) if len(outputs) > 1 else [parts]
        for output, own in zip(outputs, by_output, strict=True):
            output[0] = np.concatenate(own).reshape(outer + own[0].shape[1:])


@pytensor.graph.replace._vectorize_node.register(NumPyFunction)  # type: ignore[untyped-decorator]
def _for_many_observers(operation: NumPyFunction, node: Any, *inputs: Any) -> Any:
    return operation.make_node(*inputs)


def histogram(name: str, shares: Any, row: Any, edges: Array, **options: Any) -> Any:
    """Add a variable that is uniform within bins. Each trial has a ``row`` of their ``shares``."""
    widths = np.diff(edges)

    def logp(value: Any, shares: Any, row: Any) -> Any:
        place = row * len(widths) + pt.searchsorted(edges[1:-1], value)
        density = pt.log(shares / widths).flatten()[place]
        return pt.switch((value >= edges[0]) & (value <= edges[-1]), density, -np.inf)

    def random(shares: Array, row: Any, rng: np.random.Generator, size: Any) -> Array:
        below = shares.reshape(-1, len(widths)).cumsum(axis=1)[row, :-1]
        chosen = (rng.random(size)[..., None] > below).sum(axis=-1)
        return rng.uniform(edges[chosen], edges[chosen + 1])

    return pm.CustomDist(
        name, shares, row, logp=logp, random=random, signature="(k,t),()->()", **options
    )
