"""The ``thesis`` fit: its time for 200 and 2,000 trials, and PyMC's samplers on the same model."""

import logging
import time

import numpy as np

from belieflab.analysis.costs import simulate_responses
from belieflab.analysis.costs.fit import Variant
from belieflab.analysis.costs.fitting import sample_variant
from belieflab.analysis.costs.model import as_data, build_model
from belieflab.analysis.libraries import pm
from belieflab.analysis.sampling import summarise
from belieflab.configs.analysis import load_analysis_settings

SETTINGS = load_analysis_settings()
THESIS = Variant(actor=False, effort=True, sigma_p=0.05)


def logs(trials, seed):
    target = np.random.default_rng(seed).uniform(1.2, 4.8, trials)
    return np.log([target / 3, simulate_responses(target, 0.5, 0.95, 0.05, 0.3, seed + 100) / 3])


def ours(data, seed=0):
    given = (SETTINGS.costs.priors, SETTINGS.sampling, np.random.default_rng(seed))
    return {
        name: own
        for (name, _), own in sample_variant(THESIS, *data, *given).posterior.draws.items()
    }


def pymc(sampler):
    def run(data):
        with build_model(THESIS, SETTINGS.costs.priors, as_data(*data)):
            drawn = sampler(chains=4, cores=1, random_seed=0, progressbar=False).posterior
        rows = drawn["rows"].to_numpy()[:, :, 0]
        return {"alpha": rows[..., 0], "beta": rows[..., 1], "sigma_a": rows[..., 3]}

    return run


def timed(fit, *given):
    start_s = time.process_time()
    summaries = {name: summarise(draws) for name, draws in fit(*given).items()}
    return time.process_time() - start_s, min(own["ess"] for own in summaries.values()), summaries


if __name__ == "__main__":
    logging.getLogger("pymc").setLevel(logging.ERROR)
    ours(logs(200, 0))
    medians = [
        np.median([timed(ours, logs(trials, seed), seed)[:2] for seed in range(9)], axis=0)
        for trials in (200, 2000)
    ]
    for trials, (cpu_s, ess) in zip((200, 2000), medians, strict=True):
        print(f"{trials} trials: {cpu_s:.2f} CPU-seconds, lowest ESS {ess:.0f}")
    print(f"ten times the trials take {medians[1][0] / medians[0][0]:.1f} times as long")
    samplers = {
        "ours": ours,
        "SMC": pymc(lambda **options: pm.sample_smc(1000, **options)),
        "DEMetropolisZ": pymc(
            lambda **options: pm.sample(4000, step=pm.DEMetropolisZ(), **options)
        ),
        "Slice": pymc(lambda **options: pm.sample(750, tune=300, step=pm.Slice(), **options)),
    }
    for name, fit in samplers.items():
        fit(logs(200, 0))  # It compiles.
        cpu_s, ess, summaries = timed(fit, logs(200, 0))
        means = ", ".join(f"{p} {summaries[p]['mean']:.3f}" for p in ("alpha", "beta", "sigma_a"))
        print(
            f"{name}: {cpu_s:.2f} CPU-seconds, ESS {ess:.0f}, {ess / cpu_s:.0f} a second; {means}"
        )
