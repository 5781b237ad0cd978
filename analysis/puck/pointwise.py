"""The Kalman filter of ``drift.py`` in PyTensor, for the likelihood of each shot."""

from typing import Any

import numba
import numpy as np

from belieflab.analysis.libraries import pm, pt, pytensor

# isort: split
# PyTensor comes after ``libraries``, which silences its notices.
from pytensor.link.numba.dispatch.basic import register_funcify_default_op_cache_key


def drifting_logp(
    position: Any, action: Any, mu: Any, sigma: Any, share: Any, correlation: Any
) -> Any:
    """Each action is log-normal around what the earlier ones of its series predict.

    ``position`` counts each series' shots from 0. All other arguments have a value for each shot.
    """
    noise, white = (pt.log(action) - mu) / sigma, 1 - share

    # The variance of the prediction starts at 1 and obeys v' = a - b² / v, which has a closed form.
    a, b = 1 + correlation**2 * (white - share), correlation * white
    root = pt.sqrt(a**2 - 4 * b**2)
    settled, other = (a + root) / 2, (a - root) / 2
    left = (1 - settled) / (1 - other) * pt.exp(position * pt.log(other / settled))
    variance = (settled - other * left) / (1 - left)

    # The predicted noise obeys m' = (b / v) m + gain · noise, and is 0 where a series begins.
    goes_on = np.append(position[1:] > 0, False)
    gain = correlation * (1 - white / variance)
    mean = Recurrence()(goes_on * b / variance, goes_on * gain * noise)
    return pm.logp(pm.LogNormal.dist(mu + sigma * mean, sigma * pt.sqrt(variance)), action)


@numba.njit  # type: ignore[untyped-decorator]
def _recur(carried: Any, added: Any) -> Any:
    values = np.zeros(len(added))
    for index in range(len(added) - 1):
        values[index + 1] = carried[index] * values[index] + added[index]
    return values


class Recurrence(pytensor.graph.Op):  # type: ignore[misc]
    """x[0] = 0, and x[t + 1] = carried[t] x[t] + added[t].

    PyTensor's ``scan`` would be slow to compile, and very slow to evaluate for every draw.
    """

    __props__ = ()
    gufunc_signature = "(n),(n)->(n)"

    def make_node(self, carried: Any, added: Any) -> Any:
        return pytensor.graph.Apply(self, [carried, added], [added.type()])

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = _recur(*inputs)

    def infer_shape(self, fgraph: Any, node: Any, shapes: Any) -> Any:
        return [shapes[1]]

    def L_op(self, inputs: Any, outputs: Any, gradients: Any) -> Any:
        """The gradient obeys the same recurrence, backward in time."""
        backward = self(inputs[0][::-1], gradients[0][::-1])[::-1]
        return [backward * outputs[0], backward]


@register_funcify_default_op_cache_key(Recurrence)  # type: ignore[untyped-decorator]
def _recurrence_for_numba(op: Any, **unused: Any) -> Any:
    return _recur
