"""One model fitted to one series of responses, on the study's scale."""

from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtri

from belieflab.analysis.costs.fit import QUANTILES, FitChecks, ModelFit, Variant
from belieflab.analysis.costs.model import model_of
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.fitting import convergence_problem, fit_with_data
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import az
from belieflab.analysis.sampling import summarise
from belieflab.configs.analysis import Sampling

_CHECKED_DRAWS = 750
_MAX_PARETO_K = 0.7
_NOISE = ndtri((np.arange(40) + 0.5) / 40)


def fit_model(
    variant: Variant,
    data: dict[str, Any],
    checked: bool,
    priors: CostPriors,
    sampling: Sampling,
    key: tuple[str, ...],
) -> ModelFit:
    """Fit a model to its data. If it is to be checked, also cross-validate it and predict."""
    fitted = fit_with_data(
        model_of,
        variant,
        priors,
        data=data,
        settings=sampling,
        key=key,
        pointwise=checked,
        evidence=True,
    )
    draws = {name: own.to_numpy() for name, own in fitted.posterior.items()}
    medians, problem, checks = draws.pop("median_log_response"), convergence_problem(fitted), None
    if checked and problem is None:
        scores = left_one_out(spaced(fitted.log_likelihood["log_response"].to_numpy()))
        checks = FitChecks(*scores, predict(spaced(medians), spaced(draws["total_noise"])))
    evidences = fitted.sample_stats["log_marginal_likelihood"].to_numpy()
    return ModelFit(
        # Seven digits are more than sampling resolves, and draws fill most of a study's memory.
        {name: own.astype(np.float32) for name, own in draws.items()},
        {name: summarise(own) for name, own in draws.items()},
        problem,
        float(logsumexp(evidences) - np.log(len(evidences))),
        checks,
    )


def left_one_out(log_likelihood: Array) -> tuple[Array, int]:
    """Return each trial's log density given the others, and for how many that is unreliable.

    The method is Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017).
    """
    by_trial = np.ascontiguousarray(log_likelihood.T)
    with np.errstate(all="ignore"):
        log_weights, shapes = az.psislw(-by_trial)
    # A tail of equal weights has no shape to estimate, and needs none.
    shaky = (shapes > _MAX_PARETO_K) & (np.ptp(by_trial, axis=1) > 2)
    return logsumexp(log_weights + by_trial, axis=1), int(shaky.sum())


def predict(medians: Array, noises: Array) -> Array:
    """Return ``QUANTILES`` of the log response to each shown target, lapses aside.

    Where most draws have no aim they are NaN.
    """
    responses = np.vstack([medians + noise * noises[:, None] for noise in _NOISE])
    acts = np.isfinite(medians).mean(axis=0) > 0.5
    quantiles = np.full((len(QUANTILES), medians.shape[1]), np.nan)
    if acts.any():
        quantiles[:, acts] = np.nanquantile(responses[:, acts], QUANTILES, axis=0)
    return quantiles


def spaced(draws: Array) -> Array:
    flat = draws.reshape(-1, *draws.shape[2:])
    return flat[:: max(len(flat) // _CHECKED_DRAWS, 1)]
