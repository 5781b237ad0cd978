"""The response that minimises the expected cost, as a distribution for PyMC models."""

from collections.abc import Callable
from typing import Any

import numpy as np

from belieflab.analysis.costs import curve
from belieflab.analysis.costs.likelihood import LAPSE_DEGREES, densities, median_log_responses
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt, pytensor


def aimed_response(
    name: str,
    *,
    belief_mean: Any,
    belief_width: Any,
    belief_jitter: Any = 0.0,
    alpha: Any,
    beta: Any,
    sigma_a: Any,
    lapse: Any,
    **options: Any,
) -> Any:
    """Add to a PyMC model the log responses of someone who aims at the least expected cost.

    The cost is β |target - action|^α + (1 - β) action, in units of the typical target. The density
    jumps where the aim vanishes, so it has no gradient.

    Parameters
    ----------
    name
        The variable's name.
    belief_mean, belief_width
        The person's belief about the log target is normal, with a mean for each trial and one SD.
    belief_jitter
        The SD with which that mean varies between trials of one target. It is integrated out.
    alpha, beta, sigma_a
        The cost's exponent, the weight of errors against effort, and the motor noise.
    lapse
        The share of responses that ignore the target.
    **options
        As for any PyMC distribution, such as ``observed`` and ``dims``.

    Returns
    -------
    pytensor.tensor.TensorVariable

    Examples
    --------
    >>> with pm.Model() as model:
    ...     _ = aimed_response(
    ...         "log_response", belief_mean=[0.0], belief_width=0.1, alpha=2, beta=1,
    ...         sigma_a=pm.HalfNormal("sigma_a", 0.3), lapse=0.01, observed=[-0.1],
    ...     )
    >>> model.observed_RVs
    [log_response]
    """
    given = (belief_mean, alpha, beta, sigma_a, belief_width, belief_jitter, lapse)
    tensors = [pt.as_tensor(one).astype("float64") for one in given]
    return pm.CustomDist(name, *tensors, logp=_log_density, random=_draw, **options)


def median_log_response(
    belief_mean: Any, belief_width: Any, alpha: Any, beta: Any, sigma_a: Any
) -> Any:
    """Return the median of `aimed_response`, lapses aside. It is NaN where there is no aim."""
    return ByRow(median_log_responses)(_row(alpha, beta, sigma_a, belief_width), belief_mean)


def _log_density(log_response: Any, belief_mean: Any, *parameters: Any) -> Any:
    return pt.log(ByRow(densities)(_row(*parameters), belief_mean, log_response))


def _draw(*given: Array, rng: np.random.Generator, size: Any) -> Array:
    shape = np.shape(given[0]) if size is None else size
    mean, alpha, beta, sigma_a, width, jitter, lapse = (
        np.broadcast_to(one, shape).flatten() for one in given
    )
    mode = np.exp(rng.normal(mean, jitter) - width**2)
    aimed = rng.normal(np.log(curve.aims(mode, alpha, beta, width, sigma_a)) + sigma_a**2, sigma_a)
    lapses = np.isnan(aimed) | (rng.random(len(aimed)) < lapse)
    return np.where(lapses, rng.standard_t(LAPSE_DEGREES, len(aimed)), aimed).reshape(shape)


def _row(*parameters: Any) -> Any:
    return pt.stack([pt.as_tensor(one).astype("float64").squeeze() for one in parameters])


class ByRow(pytensor.graph.Op):  # type: ignore[misc]
    """Calls ``function(parameters, *values)``, where each argument has a row for each draw.

    The last axis holds the parameters or the trials. All axes before it are broadcast.
    """

    __props__ = ("function",)

    def __init__(self, function: Callable[..., Array]) -> None:
        self.function = function

    def make_node(self, *inputs: Any) -> Any:
        tensors = [pt.as_tensor(one) for one in inputs]
        output = pt.tensor(dtype="float64", shape=(None,) * max(one.ndim for one in tensors))
        return pytensor.graph.Apply(self, tensors, [output])

    def perform(self, node: Any, inputs: list[Array], outputs: Any) -> None:
        parameters, *values = inputs
        shape = np.broadcast_shapes((*parameters.shape[:-1], 1), *(one.shape for one in values))
        whole = [np.broadcast_to(parameters, (*shape[:-1], parameters.shape[-1]))]
        whole += [np.broadcast_to(one, shape) for one in values]
        rows = [np.array(one, order="C").reshape(-1, one.shape[-1]) for one in whole]
        outputs[0][0] = self.function(*rows).reshape(shape)


@pytensor.graph.replace._vectorize_node.register(ByRow)  # type: ignore[untyped-decorator]
def _take_all_draws_in_one_call(op: ByRow, node: Any, *inputs: Any) -> Any:
    return op.make_node(*inputs)
