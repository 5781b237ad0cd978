"""A Bayesian actor with any cost, for all of a person's conditions, in PyMC."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.costs.curve import MAX_SIGMA
from belieflab.analysis.costs.joint.cells import check_changes, join
from belieflab.analysis.costs.joint.distribution import AimedResponses
from belieflab.analysis.costs.joint.functions import SHARED_PARAMETERS, Cost
from belieflab.analysis.costs.series import by_task, split_into_series
from belieflab.analysis.costs.settings import CostPriors, CostSettings
from belieflab.analysis.libraries import pm
from belieflab.configs.analysis import Normal
from belieflab.configs.errors import UserError

NO_PRIOR = {"log_prior_shift": 0.0, "prior_sigma": 1000.0}


@dataclass(frozen=True)
class JointVariant:
    """All that decides the model's graph, so that people who share it share one compilation."""

    cost: type[Cost]
    cells: int
    levels: tuple[tuple[str, tuple[int, ...]], ...]
    """For each parameter that a factor changes, the number of each cell's level."""
    sigma_p: float | None
    priors: CostPriors
    learned_prior: bool
    fineness: int = 1

    @staticmethod
    def of(
        cost: type[Cost],
        cells: int,
        levels: Mapping[str, tuple[int, ...]],
        priors: CostPriors,
        sigma_p: float | None,
        learned_prior: bool,
    ) -> "JointVariant":
        """A perceptual noise that differs between the cells is never assumed."""
        names = [name for name in (*SHARED_PARAMETERS, *cost.parameters()) if name in levels]
        own = tuple((name, levels[name]) for name in names)
        return JointVariant(
            cost, cells, own, None if "sigma_p" in names else sigma_p, priors, learned_prior
        )


def joint_model_of(trials: pd.DataFrame, cost: type[Cost], settings: CostSettings) -> Any:
    """Return the model of a table that holds one person's conditions."""
    series, notes = split_into_series(trials, 2, settings)
    joined = [one for task in by_task(series).values() for one in join(task, settings)]
    if len(joined) != 1:
        found = f"This table has {len(joined)}: {'; '.join(one.label for one in joined[:4])}."
        raise UserError(
            "A joint model is of one person, in conditions whose factors costs.joint declares. "
            + (found if joined else " ".join(notes))
        )
    [one] = joined
    check_changes(joined, {"": cost})
    levels = {name: one.level_numbers(name) for name in one.changes}
    perception = (settings.assumed_sigma_p, settings.design_of(one.first.experiment).learned_prior)
    variant = JointVariant.of(cost, len(one.cells), levels, settings.priors, *perception)
    coords = {f"{name}_level": list(dict.fromkeys(one.levels(name))) for name in levels}
    return joint_model(variant, one.data(), coords)


def joint_model(
    variant: JointVariant,
    data: Mapping[str, Any] | None = None,
    coords: Mapping[str, Sequence[Any]] | None = None,
) -> Any:
    """Return the model with its data, which by default are placeholders for `fit_with_data`."""
    priors, levels = variant.priors, dict(variant.levels)
    data = data or {
        "log_target": [0.0, 0.1],
        "observed": [0.0, 0.1],
        "cell_of_trial": [0, 0],
        "effort_weight": np.ones(variant.cells),
        "effort_exponent": 1.0,
    }

    def parameter(name: str, prior: Any) -> Any:
        """Return one value for all cells, or each cell's value if a factor changes it."""
        if name not in levels:
            return model.register_rv(prior, name)
        chosen = np.eye(count := max(levels[name]) + 1)[list(levels[name])]
        model.add_coord(dim := f"{name}_level", (coords or {}).get(dim, range(count)))
        several = pm.distributions.shape_utils.change_dist_size(prior, count)
        return (model.register_rv(several, name, dims=dim) * chosen).sum(axis=-1)

    with pm.Model(coords={"trial": range(len(data["observed"]))}) as model:
        log_target = pm.Data("log_target", np.array(data["log_target"]), dims="trial")
        observed = pm.Data("observed", np.array(data["observed"]), dims="trial")
        cell = pm.Data("cell_of_trial", np.array(data["cell_of_trial"], float), dims="trial")
        effort = pm.Data("effort_weight", np.array(data["effort_weight"]))
        exponent = pm.Data("effort_exponent", np.float64(data["effort_exponent"]))

        cost = {name: parameter(name, prior) for name, prior in _cost_priors(variant).items()}
        sigma_a = parameter("sigma_a", _noise(priors.log_sigma_a))
        sigma_p = variant.sigma_p or parameter("sigma_p", _noise(priors.log_sigma_p))
        shift, prior_sigma = NO_PRIOR.values()
        if variant.learned_prior:
            shift = parameter("log_prior_shift", pm.Normal.dist(*_pair(priors.log_prior_shift)))
            prior_sigma = parameter(
                "prior_sigma", pm.LogNormal.dist(*_pair(priors.log_prior_sigma))
            )
        lapse = parameter("lapse", pm.Beta.dist(1, priors.lapse))
        gain = 1.0
        if "gain" in levels:
            gain = parameter("gain", pm.LogNormal.dist(*_pair(priors.log_gain)))

        belief = belief_of(sigma_p, log_target.mean() + shift, prior_sigma)
        action = {"sigma_a": sigma_a, "lapse": lapse, "gain": gain}
        responses = AimedResponses(variant.cost, variant.cells, variant.fineness)
        table = responses.table(belief | action | {"effort": effort, "exponent": exponent}, cost)
        responses.variable("log_response", table, log_target, cell, observed=observed, dims="trial")
        pm.Deterministic(
            "median_log_response", responses.median(table, log_target, cell), dims="trial"
        )
    return model


def belief_of(sigma_p: Any, prior_mean: Any, prior_sigma: Any) -> dict[str, Any]:
    """A measurement ~ Normal(log target, σp) meets a learned normal prior over the log target."""
    weight = prior_sigma**2 / (prior_sigma**2 + sigma_p**2)
    return {
        "weight": weight,
        "offset": (1 - weight) * prior_mean,
        "width": weight**0.5 * sigma_p,
        "jitter": weight * sigma_p,
    }


def _cost_priors(variant: JointVariant) -> dict[str, Any]:
    priors, names = variant.cost(variant.priors).priors(), variant.cost.parameters()
    lead = f"The cost {variant.cost.__name__}"
    if not isinstance(priors, Mapping) or sorted(priors) != sorted(names):
        raise UserError(
            f"{lead} takes {', '.join(names) or 'no parameters'}. Its method priors must return a "
            "dictionary with a prior for each of these, and for no other."
        )
    for name, prior in priors.items():
        if getattr(prior, "owner", None) is None or prior.ndim or prior.name:
            raise UserError(
                f"{lead} needs one distribution as the prior of '{name}', such as "
                "pm.LogNormal.dist(0, 1). Mind the '.dist'."
            )
    return dict(priors)


def _noise(prior: Normal) -> Any:
    return pm.Truncated.dist(pm.LogNormal.dist(*_pair(prior)), lower=0.005, upper=MAX_SIGMA)


def _pair(prior: Normal) -> tuple[float, float]:
    return prior.mean, prior.sd
