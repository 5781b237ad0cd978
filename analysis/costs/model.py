"""The ``thesis`` and ``actor`` models in PyMC. ``likelihood.py`` has their equations.

Targets and responses are divided by one scale, so the priors mean the same in any unit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from belieflab.analysis.costs.curve import MAX_SIGMA
from belieflab.analysis.costs.fit import Variant
from belieflab.analysis.costs.likelihood import COLUMNS, lapse_density, log_likelihoods
from belieflab.analysis.costs.sampler.ridge import balance
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt, pytensor
from belieflab.configs.analysis import Normal

BATCH = 512
_MIN_SIGMA = 0.005
_BUILDING = Lock()


class ProducedResponses(pytensor.graph.Op):  # type: ignore[misc]
    """Each row's log likelihood. It jumps where aims vanish, so it has no gradient."""

    __props__ = ()
    itypes, otypes = (pt.dmatrix, pt.dmatrix), (pt.dvector,)

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = log_likelihoods(np.ascontiguousarray(inputs[0]), *inputs[1])


def as_data(log_target: Array, log_response: Array) -> Array:
    return np.array([log_target, log_response, lapse_density(log_response)])


def build_model(variant: Variant, priors: CostPriors, data: Array, copies: int = 1) -> Any:
    """Return a model with independent copies of its variables, which are evaluated together."""

    def log_normal(name: str, prior: Normal, low: float, high: float) -> Any:
        limits = {"lower": np.log(low), "upper": np.log(high)}
        return pt.exp(
            pm.TruncatedNormal(f"log_{name}", prior.mean, prior.sd, **limits, shape=copies)
        )

    with pm.Model(check_bounds=False) as model:
        trials = pm.Data("data", data)
        values = dict.fromkeys(COLUMNS, pt.ones(copies, "float64"))
        values["alpha"] = log_normal("alpha", priors.log_alpha, *priors.alpha_range)
        if variant.effort:
            values["beta"] = pm.Beta("beta", priors.beta.a, priors.beta.b, shape=copies)
        if variant.sigma_p is None:
            values["sigma_p"] = log_normal("sigma_p", priors.log_sigma_p, _MIN_SIGMA, MAX_SIGMA)
        else:
            values["sigma_p"] *= np.float64(variant.sigma_p)
        values["sigma_a"] = log_normal("sigma_a", priors.log_sigma_a, _MIN_SIGMA, MAX_SIGMA)
        values["lapse"] = pm.Beta("lapse", 1, priors.lapse, shape=copies)
        values["prior_sigma"] *= 0
        if variant.actor:
            shift, width = priors.log_prior_shift, priors.log_prior_sigma
            log_shift = pm.Normal("log_prior_shift", shift.mean, shift.sd, shape=copies)
            values["prior_median"] = pt.exp(trials[0].mean() + log_shift)
            values["prior_sigma"] = pm.LogNormal("prior_sigma", width.mean, width.sd, shape=copies)
        rows = pm.Deterministic("rows", pt.stack([values[name] for name in COLUMNS], axis=1))
        pm.Potential("responses", ProducedResponses()(pt.specify_shape(rows, (None, None)), trials))
    return model


@dataclass(frozen=True)
class CostPosterior:
    """A model with its data, for a sampler. Points are unconstrained, with a row for each copy."""

    draw_prior: Callable[[int], Array]
    evaluate: Callable[[Array], list[Array]]
    """Gives each point's log prior, log likelihood and parameters."""
    frame: Callable[[Array, float], tuple[Array, Array]]
    """Gives the origin and the unit of each coordinate, for a power of the likelihood."""


def target_of(variant: Variant, priors: CostPriors, data: Array) -> CostPosterior:
    with _BUILDING:  # PyTensor's graphs and functions are not for several threads at once.
        names, draw, *functions = _compiled(variant, priors)
        evaluate, rows_of = (function.copy() for function in functions)

    def draw_prior(seed: int) -> Array:
        with _BUILDING:
            drawn = draw(seed)
        return np.column_stack([drawn[name] for name in names])

    def frame(points: Array, power: float) -> tuple[Array, Array]:
        origin, unit = np.zeros_like(points), np.ones_like(points)
        if variant.actor:
            column = names.index("log_prior_shift")
            rows = np.ascontiguousarray(rows_of(data, *points.T))
            origin[:, column], unit[:, column] = balance(rows, data, priors.log_prior_shift, power)
        return origin, unit

    return CostPosterior(draw_prior, lambda points: evaluate(data, *points.T), frame)


@lru_cache(maxsize=16)
def _compiled(variant: Variant, priors: CostPriors) -> tuple[list[str], Any, Any, Any]:
    """The likelihood is nearly all the work, so NumPy will do for the rest, with no compiler."""
    with pytensor.config.change_flags(cxx=""):
        model = build_model(variant, priors, np.ones((3, 2)), BATCH)
        prior, points = sum(model.logp(model.free_RVs, sum=False)), model.value_vars
        likelihood, rows = model.replace_rvs_by_values([model["responses"], model["rows"]])
        data = pt.dmatrix()
        outputs = pytensor.clone_replace([prior, likelihood, rows], {model["data"]: data})
        return (
            [variable.name for variable in points],
            pm.initial_point.make_initial_point_fn(model=model, default_strategy="prior"),
            pm.compile([data, *points], outputs, mode="FAST_COMPILE"),
            pm.compile([data, *points], outputs[2], mode="FAST_COMPILE", on_unused_input="ignore"),
        )
