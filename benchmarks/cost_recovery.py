"""The recovery study of Neupärtl (2022, section 5.3.2), and coverage under the priors."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.computing.parallel import in_threads
from belieflab.analysis.costs import optimal_aim, simulate_responses
from belieflab.analysis.costs.fit import Variant, average, in_table_units
from belieflab.analysis.costs.fitting import sample_variant
from belieflab.analysis.costs.likelihood import LAPSE_DEGREES
from belieflab.configs.analysis import load_analysis_settings

SETTINGS = load_analysis_settings()
SETS, PRIOR_SETS, TRIALS, SIGMA_P = 50, 300, 200, 0.05
NAMES = ("alpha", "beta", "sigma_a")


def fitted(model, target, response, scale, truth, random):
    given = (*np.log([target / scale, response / scale]), SETTINGS.costs.priors, SETTINGS.sampling)
    variants = [Variant(model == "actor", effort, SIGMA_P) for effort in (True, False)]
    fits = [sample_variant(own, *given, random) for own in variants[: 1 + ("averaged" in model)]]
    draws, *without = (
        in_table_units(f.posterior, own, scale) for f, own in zip(fits, variants, strict=False)
    )
    if without:
        draws = average(draws, without[0], fits[0].log_evidence - fits[1].log_evidence, random)
    return [
        {
            "parameter": name,
            "error": draws[name].mean() - value,
            "spread": np.sqrt(((draws[name] - value) ** 2).mean()),
            "rank": (draws[name] < value).mean(),
            "converged": not any(fit.posterior.problem for fit in fits),
        }
        for name, value in truth.items()
    ]


def as_in_the_thesis(model, alpha, beta, seed):
    random, levels = np.random.default_rng(seed), np.linspace(1.2, 4.8, 10)
    levels = levels[np.isfinite(optimal_aim(levels, alpha, beta, SIGMA_P, 0.3))]
    target = np.resize(levels, TRIALS)
    response = simulate_responses(target, alpha, beta, SIGMA_P, 0.3, random)
    truth = dict(zip(NAMES, (alpha, beta, 0.3), strict=True))
    return fitted(model, target, response, np.median(target), truth, random)


def from_the_priors(model, seed):
    random, priors = np.random.default_rng(seed), SETTINGS.costs.priors

    def log_normal(prior, low=0.0, high=np.inf):
        while not low < (value := random.lognormal(prior.mean, prior.sd)) < high:
            pass
        return value

    alpha, sigma_a = (
        log_normal(priors.log_alpha, *priors.alpha_range),
        log_normal(priors.log_sigma_a, 0.005, 1.5),
    )
    truth = {"alpha": alpha, "beta": random.beta(priors.beta.a, priors.beta.b), "sigma_a": sigma_a}
    mode = target = random.uniform(0.4, 1.6, TRIALS // 2)
    width = SIGMA_P
    if model == "actor":
        median = truth["prior_median"] = stats.gmean(target) * log_normal(priors.log_prior_shift)
        spread = truth["prior_sigma"] = log_normal(priors.log_prior_sigma)
        weight = spread**2 / (spread**2 + SIGMA_P**2)
        width = SIGMA_P * np.sqrt(weight)
        measured = target * random.lognormal(0, SIGMA_P, len(target))
        mode = measured**weight * median ** (1 - weight) * np.exp(-(width**2))
    response = simulate_responses(mode, alpha, truth["beta"], width, sigma_a, random)
    lapses = np.isnan(response) | (random.random(len(target)) < random.beta(1, priors.lapse))
    response[lapses] = np.exp(random.standard_t(LAPSE_DEGREES, lapses.sum()))
    return fitted(model, target, response, 1.0, truth, random)


def report(title, one_set, count):
    sets = list(in_threads([partial(one_set, seed) for seed in range(count)]))
    rows = pd.DataFrame(row for own in sets for row in own)
    print(f"{title}: {sum(own[0]['converged'] for own in sets)} of {count} converged", flush=True)
    for name, own in rows.loc[rows.converged].groupby("parameter"):
        half, most = (own["rank"].between(0.5 - p / 2, 0.5 + p / 2).mean() for p in (0.5, 0.95))
        print(
            f"  {name}: RMS error of the mean {np.sqrt((own.error**2).mean()):.4f}, of the draws "
            f"{own.spread.median():.4f} (median; {own.spread.min():.4f} to {own.spread.max():.4f})."
            f" 50% intervals cover {half:.0%}, 95% intervals {most:.1%}"
        )


if __name__ == "__main__":
    for costs in ((0.5, 0.95), (8.0, 0.95), (0.5, 0.7)):
        for name in ("thesis", "thesis_averaged"):
            report(f"{name}, alpha and beta {costs}", partial(as_in_the_thesis, name, *costs), SETS)
    for name in ("thesis", "actor"):
        report(f"{name}, drawn from the priors", partial(from_the_priors, name), PRIOR_SETS)
