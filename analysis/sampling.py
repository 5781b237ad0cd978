"""Sampling a PyMC model with nutpie until it has converged."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import az, nutpie, pytensor
from belieflab.configs.analysis import Sampling
from belieflab.records.draws import Draws

Parameter = tuple[str, str]
"""A parameter's name, and the item that it is about or ""."""

MAX_R_HAT = 1.01
MIN_ESS = 400
# How many times longer each attempt runs, and the acceptance rate that sets its step size.
ATTEMPTS = ((1, 0.85), (3, 0.97), (8, 0.995))


@dataclass(frozen=True)
class Posterior:
    draws: dict[Parameter, Array]
    """Thinned to the chains and draws of the settings, however long the fit had to run."""
    summaries: dict[Parameter, dict[str, float]]
    problem: str | None
    """Why the fit has not converged."""


def compile_model(model: Any) -> Any:
    """Compile a model once, for any values of its data containers."""
    # Lab PCs have no C++ compiler, and where there is one it only makes this slower.
    with pytensor.config.change_flags(cxx=""), warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*(BLAS|Loop fusion failed)")
        return nutpie.compile_pymc_model(model)


def sample(
    compiled: Any,
    report: Callable[[Mapping[str, Array]], dict[Parameter, Array]],
    settings: Sampling,
    key: tuple[str, ...],
) -> Posterior:
    """Sample, and sample longer if need be.

    ``report`` turns the model's variables into the parameters that are summarised and checked.
    ``key`` seeds the fit, so that it does not depend on which other fits there are.
    """
    seeds = Draws(settings.seed, *key)
    for length, target_accept in ATTEMPTS:
        trace = nutpie.sample(
            compiled,
            chains=settings.chains,
            tune=settings.tune * length,
            draws=settings.draws * length,
            target_accept=target_accept,
            seed=int(seeds.uniform(0, 2**31)),
            save_warmup=False,
            progress_bar=False,
        )
        draws = report({name: values.to_numpy() for name, values in trace.posterior.items()})
        summaries = {parameter: summarise(values) for parameter, values in draws.items()}
        problem = diagnose(summaries, int(trace.sample_stats["diverging"].sum()))
        if problem is None:
            break
    thinned = {parameter: values[:, ::length].copy() for parameter, values in draws.items()}
    return Posterior(thinned, summaries, problem)


def summarise(draws: Array) -> dict[str, float]:
    """Return the mean, the central 95% interval and the diagnostics of (chain, draw) values."""
    with np.errstate(invalid="ignore", divide="ignore"):  # A chain that never moved gives NaN.
        r_hat, ess = float(az.rhat(draws)), float(az.ess(draws))
    return interval(draws) | {"r_hat": r_hat, "ess": ess}


def interval(draws: Array) -> dict[str, float]:
    """Return the mean and the central 95% interval."""
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return {"mean": float(draws.mean()), "lower": float(lower), "upper": float(upper)}


def diagnose(summaries: Mapping[Parameter, Mapping[str, float]], divergences: int) -> str | None:
    """Say why draws cannot be trusted, if they cannot."""
    if divergences:
        return f"{divergences} divergent transitions"
    for (name, _), summary in summaries.items():
        if not summary["r_hat"] <= MAX_R_HAT:
            return f"r_hat of {name} is {summary['r_hat']:.3f}"
        if not summary["ess"] >= MIN_ESS:
            return f"the effective sample size of {name} is {summary['ess']:.0f}"
    return None
