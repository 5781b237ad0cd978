"""One cost fitted to all of a person's conditions, with a check of the aims that the fit used."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import logsumexp

from belieflab.analysis.costs.fitting import left_one_out, spaced
from belieflab.analysis.costs.joint.fit import CostFit
from belieflab.analysis.costs.joint.functions import Cost
from belieflab.analysis.costs.joint.model import NO_PRIOR, JointVariant, belief_of, joint_model
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.fitting import convergence_problem, fit_with_data
from belieflab.analysis.grid import Array
from belieflab.analysis.posteriors import estimate_rows
from belieflab.analysis.results import WITHHELD
from belieflab.configs.analysis import Sampling
from belieflab.observers.aiming import aims_or_nan

_FINENESSES = (1, 3)
_CHECKED_DRAWS = 3
_MOST_ERROR = 0.05
"""Of the aims, as an RMS in units of the noise: less than 200 trials could show."""


def fit_cost(
    cost: type[Cost],
    data: dict[str, Any],
    levels: Mapping[str, tuple[int, ...]],
    priors: CostPriors,
    sigma_p: float | None,
    sampling: Sampling,
    key: tuple[str, ...],
    learned_prior: bool = True,
) -> CostFit:
    """Fit, and fit again on a finer grid if the aims were not those of `best_aim`."""
    variant = JointVariant.of(
        cost, len(data["effort_weight"]), levels, priors, sigma_p, learned_prior
    )
    for fineness in _FINENESSES:
        fitted = fit_with_data(
            joint_model,
            replace(variant, fineness=fineness),
            data=data,
            settings=sampling,
            key=key,
            evidence=True,
        )
        medians = spaced(fitted.posterior["median_log_response"].to_numpy())
        del fitted.posterior["median_log_response"]
        draws = {name: np.atleast_3d(own.to_numpy()) for name, own in fitted.posterior.items()}
        by_trial = _by_trial(variant, draws, data)
        error = _error_of_aims(cost, by_trial, medians, data)
        if np.isnan(error) or error < _MOST_ERROR:
            break
    problem, rows = convergence_problem(fitted), estimate_rows(fitted)
    if not error < _MOST_ERROR:
        problem = "this cost is too rough or too steep for its aims to be computed in a fit"
        if np.isnan(error):
            problem = "for most targets, this cost's expectation has no interior minimum"
        rows = [row | WITHHELD for row in rows]
    evidences = fitted.sample_stats["log_marginal_likelihood"].to_numpy()
    has_aim = np.isfinite(medians).mean(axis=0) > 0.5
    return CostFit(
        rows,
        {name: own.astype(np.float32) for name, own in draws.items()},
        problem,
        float(logsumexp(evidences) - np.log(len(evidences))),
        left_one_out(spaced(fitted.log_likelihood["log_response"].to_numpy()))[0],
        np.where(has_aim, np.nanmean(np.where(has_aim, medians, 0), axis=0), np.nan),
        np.median(np.hypot(by_trial["sigma_a"], _belief(by_trial, data)["jitter"]), axis=0),
    )


def _by_trial(
    variant: JointVariant, draws: dict[str, Array], data: dict[str, Any]
) -> dict[str, Array]:
    """Return each parameter by draw and trial."""
    levels, cell = dict(variant.levels), data["cell_of_trial"]
    values = (
        {"sigma_p": variant.sigma_p, "gain": 1.0}
        | NO_PRIOR
        | {
            name: spaced(own)[:, np.array(levels.get(name, [0] * variant.cells))[cell]]
            for name, own in draws.items()
        }
    )
    return dict(zip(values, np.broadcast_arrays(*values.values()), strict=True))  # type: ignore[arg-type]


def _belief(values: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
    prior_mean = data["log_target"].mean() + values["log_prior_shift"]
    return belief_of(values["sigma_p"], prior_mean, values["prior_sigma"])


def _error_of_aims(
    cost: type[Cost], by_trial: dict[str, Array], medians: Array, data: dict[str, Any]
) -> float:
    """Hold the aims against `best_aim`, for a few draws and three targets of each cell.

    It is NaN if most have no best aim.
    """
    errors, aims, x = [], [], data["log_target"]
    for cell, effort in enumerate(data["effort_weight"]):
        own = np.flatnonzero(data["cell_of_trial"] == cell)
        trials = own[np.argsort(x[own])][[len(own) // 10, len(own) // 2, -1 - len(own) // 10]]
        for draw in np.linspace(0, len(medians) - 1, _CHECKED_DRAWS, dtype=int):
            at = {name: values[draw, trials[0]] for name, values in by_trial.items()}
            parameters = {name: at[name] for name in cost.parameters()}
            function = cost().charged(effort, data["effort_exponent"], parameters)
            belief = _belief(at, data)
            beliefs = np.exp(belief["offset"] + belief["weight"] * x[trials])
            exact = at["gain"] * aims_or_nan(function, beliefs, belief["width"], at["sigma_a"])
            noise = np.hypot(belief["width"], at["sigma_a"])
            errors += list((medians[draw, trials] - np.log(exact)) / noise)
            aims += list(exact)
    if np.isnan(aims).mean() >= 0.5:
        return np.nan
    known = np.array(errors)[np.isfinite(errors)]
    return float(np.sqrt(np.mean(known**2))) if 2 * len(known) > len(errors) else np.inf
