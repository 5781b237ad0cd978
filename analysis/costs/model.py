"""The ``thesis``, ``actor`` and ``gain`` models in PyMC.

Targets and responses are divided by one scale, so the priors mean the same in any unit.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.costs.aims import weber_fraction
from belieflab.analysis.costs.curve import MAX_SIGMA
from belieflab.analysis.costs.distribution import aimed_response, median_log_response
from belieflab.analysis.costs.fit import Variant, variants
from belieflab.analysis.costs.joint.functions import find_cost
from belieflab.analysis.costs.joint.model import joint_model_of
from belieflab.analysis.costs.likelihood import LAPSE_DEGREES
from belieflab.analysis.costs.series import SHOWN_TARGETS, scaled_logs, typical_target
from belieflab.analysis.costs.settings import CostPriors, CostSettings
from belieflab.analysis.libraries import pm, pt
from belieflab.configs.analysis import AnalysisSettings, Normal, load_analysis_settings
from belieflab.configs.errors import UserError, suggest

_NOISES = (0.005, MAX_SIGMA)
_LEAST_SPREAD = 0.01


def build_model(
    trials: pd.DataFrame, model: str, settings: AnalysisSettings | CostSettings | None = None
) -> Any:
    """Return a PyMC model of one person's responses.

    Parameters
    ----------
    trials
        A table with ``target`` and ``response``, both positive and in one unit.
    model
        "thesis", "actor" or "gain". "thesis_no_effort" and "actor_no_effort" have β = 1.
        "cost_thesis", "cost_linex" and so on are the joint model with that cost. Its table may
        have several conditions, with the columns that ``costs.joint`` names for its ``experiment``.
    settings
        The analysis settings, or their ``costs``, for the priors and the perceptual noise.

    Returns
    -------
    pymc.Model
        It observes ``log_response``, the log of each response over the data's ``scale``, along the
        dimension ``trial``. The trials are sorted by target, and labelled by the table's index.
        The joint model numbers them, condition by condition.

    Examples
    --------
    >>> trials = pd.DataFrame({"target": [1.0, 2.0, 4.0], "response": [1.1, 1.9, 3.4]})
    >>> build_model(trials, "gain").free_RVs
    [log_gain, slope, total_noise, lapse]
    """
    settings = settings or load_analysis_settings()
    costs = settings if isinstance(settings, CostSettings) else settings.costs
    if model.startswith("cost_"):
        return joint_model_of(trials, find_cost(model.removeprefix("cost_")), costs)
    if model not in (known := variants(costs)):
        raise UserError(
            f"The costs analysis has no model '{model}'. {suggest(model, [*known, 'cost_thesis'])}"
        )
    if missing := [name for name in ("target", "response") if name not in trials]:
        raise UserError(f"The costs analysis needs the columns {', '.join(missing)}.")
    table = trials[["target", "response"]].apply(pd.to_numeric, errors="coerce").astype(float)
    if table.empty or not (np.isfinite(table) & (table > 0)).all(axis=None):
        raise UserError(
            "A costs model needs trials whose targets and responses are all positive numbers. "
            "Leave out the others, as with trials.query('target > 0 and response > 0')."
        )
    table, scale = table.sort_values(["target", "response"]), typical_target(table["target"])
    logs = scaled_logs(table.to_numpy().T, scale)
    return model_of(
        known[model], costs.priors, logs[0], logs[1], scale, table.index.to_flat_index()
    )


def model_of(
    variant: Variant,
    priors: CostPriors,
    log_targets: Any = (0.0, 0.1),
    log_responses: Any = (0.0, 0.1),
    typical: float = 1.0,
    labels: Any = (0, 1),
) -> Any:
    """Return a model with its data, which by default are placeholders for `fit_with_data`."""
    with pm.Model(coords={"trial": labels, "shown": range(SHOWN_TARGETS)}) as model:
        scale = pm.Data("scale", np.float64(typical))
        log_target = pm.Data("log_target", np.array(log_targets), dims="trial")
        observed = pm.Data("observed", np.array(log_responses), dims="trial")
        if variant.model == "gain":
            _gain_model(priors, log_target, observed)
        else:
            _cost_model(variant, priors, log_target, observed, scale)
    return model


def _gain_model(priors: CostPriors, log_target: Any, observed: Any) -> None:
    """log response = a + b log target + noise, with a given by the gain at the middle target."""
    log_gain = pm.Normal("log_gain", priors.log_gain.mean, priors.log_gain.sd)
    slope = pm.Normal("slope", priors.slope.mean, priors.slope.sd)
    noise = _log_normal("total_noise", priors.log_sigma_a, *_NOISES)
    lapse = pm.Beta("lapse", 1, priors.lapse)

    def median(log_x: Any) -> Any:
        return log_target.mean() + log_gain + slope * (log_x - log_target.mean())

    kinds = [pm.Normal.dist(median(log_target), noise), pm.StudentT.dist(LAPSE_DEGREES, sigma=1)]
    pm.Mixture("log_response", [1 - lapse, lapse], kinds, observed=observed, dims="trial")
    _describe_line(median, log_target)


def _cost_model(
    variant: Variant, priors: CostPriors, log_target: Any, observed: Any, scale: Any
) -> None:
    """A person aims so that β |target - action|^α + (1 - β) action is least, as they expect it."""
    alpha = _log_normal("alpha", priors.log_alpha, *priors.alpha_range)
    beta = pm.Beta("beta_scaled", priors.beta.a, priors.beta.b) if variant.effort else 1.0
    sigma_a = _log_normal("sigma_a", priors.log_sigma_a, *_NOISES)
    sigma_p = variant.sigma_p or _log_normal("sigma_p", priors.log_sigma_p, *_NOISES)
    lapse = pm.Beta("lapse", 1, priors.lapse)

    if variant.model == "thesis":
        # The percept has its mode at the target (Neupärtl 2022, eq. 27).
        weight, offset, width, jitter = 1.0, sigma_p**2, sigma_p, 0.0
    else:
        # A measurement ~ Normal(log target, σp) meets a learned normal prior over the log target.
        shift = pm.Normal("log_prior_shift", priors.log_prior_shift.mean, priors.log_prior_shift.sd)
        prior_sigma = pm.LogNormal(
            "prior_sigma", priors.log_prior_sigma.mean, priors.log_prior_sigma.sd
        )
        prior_mean = log_target.mean() + shift
        weight = prior_sigma**2 / (prior_sigma**2 + sigma_p**2)
        offset, width, jitter = (
            (1 - weight) * prior_mean,
            pt.sqrt(weight) * sigma_p,
            weight * sigma_p,
        )
        pm.Deterministic("prior_median", scale * pt.exp(prior_mean))

    aimed_response(
        "log_response",
        belief_mean=offset + weight * log_target,
        belief_width=width,
        belief_jitter=jitter,
        alpha=alpha,
        beta=beta,
        sigma_a=sigma_a,
        lapse=lapse,
        observed=observed,
        dims="trial",
    )

    def median(log_x: Any) -> Any:
        return median_log_response(offset + weight * log_x, width, alpha, beta, sigma_a)

    slope = _describe_line(median, log_target)
    pm.Deterministic("total_noise", pt.sqrt(sigma_a**2 + (slope * jitter / weight) ** 2))
    pm.Deterministic("weber_fraction", weber_fraction(sigma_a))
    if variant.effort:
        # Errors grow as the unit to the power α, and effort as the unit, so β depends on it.
        pm.Deterministic("beta", pt.sigmoid(pm.math.logit(beta) + (1 - alpha) * pt.log(scale)))


def _describe_line(median: Callable[[Any], Any], log_target: Any) -> Any:
    """Add what one condition identifies, and the median over the targets' range. Return the slope.

    The gain and the slope are those of the line through the medians, one SD to each side of the
    mean log target.
    """
    middle, spread = log_target.mean(), pt.maximum(log_target.std(), _LEAST_SPREAD)
    shown = log_target.min() + pt.ptp(log_target) * np.linspace(0, 1, SHOWN_TARGETS)
    ends = median(middle + spread * np.array([-1, 1]))
    ends = pt.where(pt.isnan(ends), 0, ends)  # Without an aim, all are lapses.
    slope = (ends[1] - ends[0]) / (2 * spread)
    pm.Deterministic("gain", pt.exp(ends.mean() - middle))
    pm.Deterministic("shrinkage", 1 - slope)
    pm.Deterministic("median_log_response", median(shown), dims="shown")
    return slope


def _log_normal(name: str, prior: Normal, low: float, high: float) -> Any:
    return pm.Truncated(name, pm.LogNormal.dist(prior.mean, prior.sd), lower=low, upper=high)
