"""Whole walks as a distribution for PyMC models."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt, pytensor
from belieflab.analysis.locomotion.paths import likelihood
from belieflab.analysis.locomotion.paths.steps import SLOWEST_M_S, SPEED, WalkSteps
from belieflab.observers.locomotion.replanning import steering_gains
from belieflab.observers.locomotion.walkers import STEP_S

LAPSE = 0.01
"""The share of walks that ignore the target, as after a stumble. Their direction wanders."""
_WANDERING_RAD = 0.1


def constant_bearing_walks(name: str, steps: Any, observed: Any, **parameters: Any) -> Any:
    """Add walks under u = -b φ̇ + k ψ̇ (D + c). The parameters are those of `Walker`."""
    return _walks(name, "cba", likelihood.BY_BEARING, parameters, steps, observed)


def leading_walks(name: str, steps: Any, observed: Any, **parameters: Any) -> Any:
    """Add walks under u = -b φ̇ + k (aim - φ). The parameters are those of `Walker`."""
    return _walks(name, "lead", likelihood.BY_LEAD, parameters, steps, observed)


def ilqg_walks(name: str, steps: Any, observed: Any, **parameters: Any) -> Any:
    """Add walks under iLQG, which acts on a belief. The parameters are those of `Walker`."""
    return _walks(name, "ilqg", likelihood.BY_BELIEF, parameters, steps, observed)


def _walks(
    name: str,
    agent: str,
    order: Sequence[str],
    parameters: dict[str, Any],
    steps: Any,
    observed: Any,
) -> Any:
    row = pt.stack([pt.as_tensor(parameters[one]).astype("float64") for one in order])
    return pm.CustomDist(
        name,
        row,
        steps,
        logp=partial(_log_density, agent),
        signature="(parameter),(step,channel)->(step)",
        observed=observed,
        dims=("walk", "step"),
    )


def _log_density(agent: str, directions: Any, row: Any, steps: Any) -> Any:
    return _ForEachDraw(agent)(row.flatten(), directions, steps)


def walk_densities(agent: str, rows: Array, directions: Array, steps: Array) -> Array:
    """Return the log density of each walk for each row of parameters, lapses included."""
    steered, possible = np.full((len(rows), len(steps)), -np.inf), np.isfinite(rows).all(axis=1)
    rows = rows[possible]
    if agent == "ilqg":
        columns = dict(zip(likelihood.BY_BELIEF, rows.T, strict=True))
        costs = (columns["alpha"], columns["shortfall_m"], columns["sigma_m"])
        with np.errstate(all="ignore"):
            gains = steering_gains(*costs, WalkSteps(directions, steps).speed_m_s, STEP_S)
        steered[possible] = likelihood.by_belief(rows, gains, directions, steps)
    else:
        by_sight = likelihood.by_lead if agent == "lead" else likelihood.by_bearing
        steered[possible] = by_sight(rows, directions, steps)
    steered[~np.isfinite(steered)] = -np.inf
    return np.logaddexp(np.log1p(-LAPSE) + steered, np.log(LAPSE) + _wandering(directions, steps))


def _wandering(directions: Array, steps: Array) -> Array:
    """Return each walk's log density if its direction changes by Cauchy steps."""
    moving = steps[..., SPEED] >= SLOWEST_M_S
    changes = np.diff(directions) / _WANDERING_RAD
    return -(
        np.log(np.pi * _WANDERING_RAD * (1 + changes**2)) * moving[:, 1:] * moving[:, :-1]
    ).sum(1)


class _ForEachDraw(pytensor.graph.Op):  # type: ignore[misc]
    """Gives each walk's log density. Any axes of the row before its last are draws."""

    __props__ = ("agent",)

    def __init__(self, agent: str) -> None:
        self.agent = agent

    def make_node(self, *inputs: Any) -> Any:
        tensors = [pt.as_tensor(one) for one in inputs]
        output = pt.tensor(dtype="float64", shape=(None,) * tensors[0].ndim)
        return pytensor.graph.Apply(self, tensors, [output])

    def perform(self, node: Any, inputs: list[Array], outputs: Any) -> None:
        draws, directions, steps = (np.array(one, order="C") for one in inputs)
        rows = draws.reshape(-1, draws.shape[-1])
        outputs[0][0] = walk_densities(self.agent, rows, directions, steps).reshape(
            *draws.shape[:-1], -1
        )


@pytensor.graph.replace._vectorize_node.register(_ForEachDraw)  # type: ignore[untyped-decorator]
def _take_all_draws_in_one_call(op: _ForEachDraw, node: Any, *inputs: Any) -> Any:
    return op.make_node(*inputs)
