"""Our sampler against PyMC's sequential Monte Carlo, on one ``thesis`` model of simulated trials.

PyMC's gets one chain, and a C++ compiler if there is one. Each is timed after it has compiled once.
"""

import time

import numpy as np
import pandas as pd

from belieflab.analysis import fit
from belieflab.analysis.costs import build_model, simulate_responses
from belieflab.analysis.libraries import pm

CHAINS, DRAWS = 4, 750


def pymc_chain(model, draws):
    options = {"progressbar": False, "compute_convergence_checks": False, "random_seed": 0}
    return pm.sample_smc(draws, model=model, chains=1, cores=1, **options)


def timed(name, sample, chains):
    start_s = time.process_time()
    posterior = sample().posterior
    each_s = (time.process_time() - start_s) / chains
    means = ", ".join(f"{one} {float(posterior[one].mean()):.3f}" for one in ("alpha", "sigma_a"))
    print(f"{name}: {each_s:.2f} CPU-seconds for each chain of {DRAWS} draws; {means}", flush=True)


if __name__ == "__main__":
    target = np.random.default_rng(0).uniform(1.2, 4.8, 200)
    response = simulate_responses(target, 0.5, 0.95, 0.05, 0.3, seed=100)
    model = build_model(pd.DataFrame({"target": target, "response": response}), "thesis")
    fit(model)
    timed("ours", lambda: fit(model), CHAINS)
    pymc_chain(model, 30)
    timed("PyMC's", lambda: pymc_chain(model, DRAWS), 1)
