"""Size beliefs from the choices themselves. Each is a step of Barker's sampler, or a guess:

    P(chosen) = λ / 2 + (1 - λ) p(chosen) / (p(chosen) + p(rejected))

p is the object's log-normal belief, with median exp(μ) and width σ, and λ is the person's share of
guesses. Given the two sizes that were shown, the choices are independent, so none is burn-in.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import Parameter, Posterior, compile_once, sample, summarise
from belieflab.analysis.size.settings import SizePriors
from belieflab.configs.analysis import AnalysisSettings, Sampling

# Chains start within this of a rough guess. Far from it every choice looks like a lapse, and the
# likelihood is too flat to lead back.
_START_SPREAD = 0.05


def log_odds(step: Any, middle: Any, mu: Any, sigma: Any) -> Any:
    """Return log p(chosen) / p(rejected), from the difference and the mean of their logs."""
    return -step * (1 + (middle - mu) / sigma**2)


def build_model(objects: int, priors: SizePriors) -> Any:
    from belieflab.analysis.libraries import pm, pt

    with pm.Model() as model:
        which = pm.Data("which", np.zeros(2, dtype=np.int32))
        step, middle = pm.Data("step", np.zeros(2)), pm.Data("middle", np.zeros(2))
        log_true, rough = (
            pm.Data("log_true", np.zeros(objects)),
            pm.Data("rough", np.zeros(objects)),
        )

        mu = pm.Deterministic("mu", rough + _START_SPREAD * pm.Flat("offset", shape=objects))
        pm.Potential("bias_prior", -pt.sum(((mu - log_true) / priors.log_bias_sd) ** 2) / 2)
        sigma = pm.LogNormal(
            "sigma", priors.log_size_sigma.mean, priors.log_size_sigma.sd, shape=objects
        )
        lapse = pm.Beta("lapse", 1, priors.lapse)

        barker = pt.sigmoid(log_odds(step, middle, mu[which], sigma[which]))
        pm.Potential("choices", pt.log(lapse / 2 + (1 - lapse) * barker).sum())
    return model


def fit_choices(
    trials: pd.DataFrame,
    names: Sequence[str],
    objects: int,
    settings: AnalysisSettings,
    person: str,
) -> Posterior:
    """Fit one person's beliefs about the named objects. ``objects`` is the most that anyone has."""
    by_object = trials.groupby("object")
    rough_m = by_object["chosen_m"].agg(lambda sizes: sizes.iloc[len(sizes) // 2 :].median())
    true_m = by_object["true_size_m"].first().fillna(rough_m)
    spare = (0, objects - len(names))  # A spare object has no trials, and keeps its prior.
    step, middle = _steps(trials)
    data = {
        "which": pd.Index(names).get_indexer(trials["object"]),
        "step": step,
        "middle": middle,
        "log_true": np.pad(np.log(true_m[list(names)].to_numpy()), spare),
        "rough": np.pad(np.log(rough_m[list(names)].to_numpy()), spare),
    }
    call = partial(_sample, data, list(names), settings.size.priors, settings.sampling, person)
    [posterior] = run_jobs([Job(person, ("size", "choices"), call)])
    if not isinstance(posterior, Failure):
        return posterior
    unknown = np.full((settings.sampling.chains, settings.sampling.draws, objects), np.nan)
    draws = _parameters(names, {"lapse": unknown[..., 0], "mu": unknown, "sigma": unknown})
    return Posterior(draws, {key: summarise(own) for key, own in draws.items()}, str(posterior))


def gain_over_guessing(trials: pd.DataFrame, posterior: Posterior, name: str) -> float:
    """Return how much likelier an object's choices are under the fit than from a coin."""
    size_m, sigma, lapse = (
        np.median(posterior.draws[key])
        for key in (("size_m", name), ("size_sigma", name), ("lapse", ""))
    )
    barker = expit(log_odds(*_steps(trials), np.log(size_m), sigma))
    return float(np.log(lapse + 2 * (1 - lapse) * barker).sum())


def _sample(
    data: dict[str, Array], names: list[str], priors: SizePriors, sampling: Sampling, person: str
) -> Posterior:
    compiled = compile_once(build_model, len(data["rough"]), priors).with_data(**data)
    return sample(compiled, partial(_parameters, names), sampling, (person, "choices"))


def _parameters(names: Sequence[str], draws: Mapping[str, Array]) -> dict[Parameter, Array]:
    parameters = {("lapse", ""): draws["lapse"]}
    for index, name in enumerate(names):
        parameters["size_m", name] = np.exp(draws["mu"][..., index])
        parameters["size_sigma", name] = draws["sigma"][..., index]
    return parameters


def _steps(trials: pd.DataFrame) -> tuple[Array, Array]:
    current, proposal, chosen = np.log(
        trials[["current_m", "proposal_m", "chosen_m"]].to_numpy(float).T
    )
    middle = (current + proposal) / 2
    return np.sign(chosen - middle) * abs(proposal - current), middle
