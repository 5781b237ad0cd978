"""A PyTensor mode that compiles at once, and runs a graph of large arrays at NumPy's speed.

PyTensor's own mode for Python loops over the elements in some common operations, such as a sum of
three terms. Here these are replaced by NumPy's functions.
"""

from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pt, pytensor

_FUNCTIONS: dict[str, Callable[..., Array]] = {
    "Add": lambda *terms: reduce(np.add, terms),
    "Mul": lambda *factors: reduce(np.multiply, factors),
    "Softplus": lambda value: np.logaddexp(0, value),
    "Clip": np.clip,
    "Cast": np.copy,
    "Second": lambda like, value: np.broadcast_arrays(like, value)[1].copy(),
}


class _NumpyFunction(pytensor.graph.Op):  # type: ignore[misc]
    __props__ = ("name", "result")

    def __init__(self, name: str, result: Any) -> None:
        self.name, self.result = name, result

    def make_node(self, *inputs: Any) -> Any:
        return pytensor.graph.Apply(self, inputs, [self.result()])

    def perform(self, node: Any, inputs: list[Array], outputs: Any) -> None:
        outputs[0][0] = np.asarray(_FUNCTIONS[self.name](*inputs), self.result.dtype)


def _use_numpy(graph: Any, node: Any) -> list[Any] | None:
    name, result = type(node.op.scalar_op).__name__, node.outputs[0].type
    if name not in _FUNCTIONS:
        return None
    return [_NumpyFunction(name, result)(*node.inputs)]


_rewriting = pytensor.graph.rewriting.basic
_REWRITE = _rewriting.in2out(_rewriting.node_rewriter([pt.elemwise.Elemwise])(_use_numpy))
NUMPY_MODE = pytensor.compile.get_mode("FAST_COMPILE").register((_REWRITE, 1000))
