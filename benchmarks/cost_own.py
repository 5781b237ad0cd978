"""A cost that a user wrote against a shipped one: from the formula to a posterior, for 200 trials.

The libraries are loaded first. Each time includes building and compiling its model.
"""

import time

import numpy as np

from belieflab.analysis.costs import Cost
from belieflab.analysis.costs.joint.cells import join
from belieflab.analysis.costs.joint.fitting import fit_cost
from belieflab.analysis.costs.joint.functions import SHIPPED
from belieflab.analysis.costs.series import split_into_series
from belieflab.analysis.libraries import pm
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.reproducing import PRIOR, reproductions


class LopsidedCost(Cost):
    def priors(self):
        return {"ratio": pm.LogNormal.dist(0, 1), "price": pm.HalfNormal.dist(0.5)}

    def cost(self, target, response, effort, ratio, price):
        return abs(response - target) * np.where(response > target, ratio, 1) + price * effort


if __name__ == "__main__":
    settings = load_analysis_settings()
    kind = PRIOR | {"alpha": 1.1, "beta": 0.65}
    trials = reproductions(kind, np.random.default_rng(0), trials=50)[0]
    [series] = join(split_into_series(trials, 20)[0], settings.costs)
    levels = {name: series.level_numbers(name) for name in series.changes}
    # The user's comes first, and so also pays for whatever is done only once.
    for name, cost in ({"a user's": LopsidedCost} | SHIPPED).items():
        start_s = time.process_time()
        fit = fit_cost(
            cost, series.data(), levels, settings.costs.priors, None, settings.sampling, ()
        )
        taken_s = time.process_time() - start_s
        print(f"{name}: {taken_s:.1f} CPU-seconds; {fit.problem or 'converged'}", flush=True)
