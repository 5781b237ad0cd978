"""How often the intervals that the report shows hold the truth, for simulated Bayesian observers.

Each is analysed as a study of their own, so each gets the report's own choice of a model.
"""

import argparse
from collections import Counter

import numpy as np
import pandas as pd

from belieflab.analysis.costs import analyze_costs
from belieflab.analysis.costs.describing import identified
from belieflab.analysis.costs.groups import best_cost_model, shown_model, with_pinned_costs

TRIALS, SIGMA_P, SIGMA_A, PRIOR_SIGMA = 100, 0.15, 0.07, 0.3
WEIGHT = PRIOR_SIGMA**2 / (PRIOR_SIGMA**2 + SIGMA_P**2)


def observer(seed):
    """Return trials of someone who aims at their posterior's median, and the true values."""
    random = np.random.default_rng(seed)
    log_target = random.normal(0, PRIOR_SIGMA, TRIALS)
    log_response = random.normal(WEIGHT * random.normal(log_target, SIGMA_P), SIGMA_A)
    trials = {"target": np.exp(log_target), "response": np.exp(log_response)}
    return pd.DataFrame(trials | {"participant": f"P{seed}", "trial": np.arange(TRIALS)}), {
        "gain": np.exp((WEIGHT - 1) * log_target.mean()),
        "shrinkage": 1 - WEIGHT,
        "total_noise": np.hypot(WEIGHT * SIGMA_P, SIGMA_A),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=60)
    counts = Counter()
    for seed in range(parser.parse_args().people):
        trials, truth = observer(seed)
        result = analyze_costs(trials)
        model = shown_model(result.fits)
        pinned = with_pinned_costs(result.fits, best_cost_model(result.fits), result.settings.costs)
        counts.update({"people": 1, f"under {model}": 1, "with α and β shown": len(pinned)})
        counts["withheld fits"] += len(result.unconverged)
        for name, draws in identified(result.fits[0], model).items():
            lower, upper = np.quantile(draws, [0.025, 0.975])
            counts.update(
                {f"{name} shown": 1, f"{name} covers": int(lower <= truth[name] <= upper)}
            )
        print(", ".join(f"{name}: {count}" for name, count in counts.items()), flush=True)
