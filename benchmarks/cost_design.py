"""What the default design of ``reproduction`` gains over one condition with as many trials.

Each simulated person does both, and gets the same joint model. The one condition is the heavy mouse
with the cloud, where effort and the prior both show most.
"""

import argparse

import numpy as np
import pandas as pd

from belieflab.analysis.costs.joint.cells import join
from belieflab.analysis.costs.joint.fitting import fit_cost
from belieflab.analysis.costs.joint.functions import ThesisCost
from belieflab.analysis.costs.series import split_into_series
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.reproducing import TRIALS, TYPICAL, around, between, reproductions

KIND = {"alpha": between(0.8, 1.8), "beta": between(0.6, 0.95), "prior_sigma": around(0.4, 0.3)}
KIND |= {"log_prior_shift": lambda random: random.normal(0, 0.2)}
DESIGNS = {"design": {}, "one condition": {"cells": [("heavy", "cloud")], "trials": 4 * TRIALS}}
SETTINGS = load_analysis_settings()


def recoveries(seed, design):
    trials, truth = reproductions(KIND, np.random.default_rng(seed), **DESIGNS[design])
    [series] = join(split_into_series(trials, 20)[0], SETTINGS.costs)
    levels = {name: series.level_numbers(name) for name in series.changes}
    given = (levels, SETTINGS.costs.priors, None, SETTINGS.sampling, (str(seed),))
    fit = fit_cost(ThesisCost, series.data(), *given)
    # The model measures from these trials' typical and mean target.
    odds = (1 / truth["beta"] - 1) * (series.first.scale / TYPICAL) ** (1 - truth["alpha"])
    truth["beta"] = 1 / (1 + odds / series.effort_weights.max())
    truth["log_prior_shift"] -= np.log(trials.target / TYPICAL).mean()
    about = {"design": design, "withheld": fit.problem is not None}
    about["passes"] = (
        0.8 < np.mean(abs(series.data()["observed"] - fit.median) < 1.645 * fit.noise) < 0.97
    )
    for row in (row for row in fit.rows if row["parameter"] in truth):
        covers = row["lower"] < truth[row["parameter"]] < row["upper"]
        yield about | {
            "parameter": row["parameter"],
            "covers": covers,
            "width": row["upper"] - row["lower"],
        }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=100)
    rows, people = [], parser.parse_args().people
    for seed in range(people):
        rows += [row for design in DESIGNS for row in recoveries(seed, design)]
        if (seed + 1) % 20 == 0 or seed + 1 == people:
            table = pd.DataFrame(rows).groupby(["parameter", "design"])
            counts = dict.fromkeys(("covers", "withheld", "passes"), "sum")
            summary = table.agg(counts | {"width": "median"}).round(3)
            print(f"After {seed + 1} people:\n{summary}", flush=True)
