"""One model fitted to one series of responses, on the study's scale."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import logsumexp

from belieflab.analysis.costs.fit import QUANTILES, FitChecks, ModelFit, Variant
from belieflab.analysis.costs.likelihood import COLUMNS, centres, densities
from belieflab.analysis.costs.model import as_data, target_of
from belieflab.analysis.costs.sampler.tempering import MetropolisChains, Population
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import az
from belieflab.analysis.sampling import Parameter, Posterior, diagnose, generator, summarise
from belieflab.configs.analysis import Sampling

_LENGTHS = (1, 1, 2, 4, 8, 16)  # How many times longer each attempt runs.
_CHECKED_DRAWS, _TRIALS_AT_ONCE, _REPEATS = 750, 2000, 8
_MAX_PARETO_K = 0.7


@dataclass(frozen=True)
class Sampled:
    posterior: Posterior
    log_evidence: float
    rows: Array
    """Some hundreds of draws, evenly spaced, as the likelihood takes them."""


def fit_model(
    variant: Variant,
    logs: tuple[Array, Array],
    shown: Array | None,
    priors: CostPriors,
    sampling: Sampling,
    key: tuple[str, ...],
) -> ModelFit:
    """Fit log targets and responses. With log targets to show, check the model and predict."""
    random = generator(sampling, *key)
    sampled, checks = sample_variant(variant, *logs, priors, sampling, random), None
    if shown is not None and sampled.posterior.problem is None:
        checks = FitChecks(*left_one_out(sampled.rows, *logs), predict(sampled.rows, shown, random))
    return ModelFit(sampled.posterior, sampled.log_evidence, checks)


def sample_variant(
    variant: Variant,
    log_target: Array,
    log_response: Array,
    priors: CostPriors,
    sampling: Sampling,
    random: np.random.Generator,
) -> Sampled:
    """Sample, and sample longer if need be."""
    population = Population(target_of(variant, priors, as_data(log_target, log_response)), random)
    for length in _LENGTHS:
        chains = population.chains(sampling.chains, sampling.draws * length)
        draws = dict(_free_parameters(variant, chains))
        summaries = {name: summarise(values) for name, values in draws.items()}
        if (problem := diagnose(summaries, divergences=0)) is None:
            break
    thinned: dict[Parameter, Any] = {
        name: values[:, ::length].astype(np.float32) for name, values in draws.items()
    }
    rows = chains.rows.reshape(-1, len(COLUMNS))
    spaced = np.linspace(0, len(rows) - 1, _CHECKED_DRAWS, dtype=int)
    return Sampled(Posterior(thinned, summaries, problem), chains.log_evidence, rows[spaced])


def left_one_out(rows: Array, log_target: Array, log_response: Array) -> tuple[Array, int]:
    """Return each trial's log density given the others, and for how many that is unreliable.

    The method is Pareto-smoothed importance sampling (Vehtari, Gelman and Gabry 2017).
    """
    data, scores, shaky = as_data(log_target, log_response), [], 0
    for first in range(0, len(log_target), _TRIALS_AT_ONCE):
        part = np.array(data[:, first : first + _TRIALS_AT_ONCE])
        log_densities = np.log([densities(row, *part) for row in rows]).T
        with np.errstate(all="ignore"):
            log_weights, shapes = az.psislw(-log_densities)
        scores.append(logsumexp(log_weights + log_densities, axis=1))
        # A tail of equal weights has no shape to estimate, and needs none.
        shaky += int(((shapes > _MAX_PARETO_K) & (np.ptp(log_densities, axis=1) > 2)).sum())
    return np.concatenate(scores), shaky


def predict(rows: Array, log_target: Array, random: np.random.Generator) -> Array:
    """Return ``QUANTILES`` of the log response to each target, lapses aside.

    Where most draws have no aim they are NaN. All targets share their noise, so lines are smooth.
    """
    simulated = []
    for row in rows:
        seen, made = random.standard_normal((2, _REPEATS, 1))
        blur = row[COLUMNS.index("sigma_p")] * (row[COLUMNS.index("prior_sigma")] > 0)
        aimed = centres(row, (log_target + blur * seen).ravel()).reshape(_REPEATS, -1)
        simulated.append(aimed + row[COLUMNS.index("sigma_a")] * made)
    responses = np.vstack(simulated)
    acts = np.isfinite(responses).mean(axis=0) > 0.5
    quantiles = np.full((len(QUANTILES), len(log_target)), np.nan)
    quantiles[:, acts] = np.nanquantile(responses[:, acts], QUANTILES, axis=0)
    return quantiles


def _free_parameters(
    variant: Variant, chains: MetropolisChains
) -> Iterator[tuple[Parameter, Array]]:
    fixed = {
        "beta": not variant.effort,
        "sigma_p": variant.sigma_p is not None,
        **dict.fromkeys(("prior_median", "prior_sigma"), not variant.actor),
    }
    for column, name in enumerate(COLUMNS):
        if not fixed.get(name):
            yield (name, ""), chains.rows[..., column]
