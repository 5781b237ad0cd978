"""How often the population's intervals hold the truth, in simulated two-group, two-day studies.

The people are outside the model's family: their tails are heavy, and their groups' spreads may
differ threefold. One group has half as many again, and each cell is missing with a chance of 15%.
Each person's fit has 5 to 40 trials, and a prior that is off by one of its SDs.
"""

import sys
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis import PopulationParameter, Result
from belieflab.analysis.population import add_population, estimate_effects

SIZES = (4, 8, 16)
PRIOR_MEAN, PRIOR_SD, TRIAL_SD = -0.4, 0.4, 0.4
PARAMETER = PopulationParameter("x", prior=stats.norm(PRIOR_MEAN, PRIOR_SD))
CELLS = [(group, day) for group in ("a", "b") for day in ("first", "second")]


def simulated_fits(size, means, random):
    sizes = dict(zip("ab", random.permutation([size, size + size // 2]), strict=True))
    spreads = {"a": 1.0, "b": random.choice([0.5, 1, 1, 3])}
    for group, people in sizes.items():
        for person in range(people):
            level, change = spreads[group] * random.standard_t(6, 2) * [0.2, 0.15]
            for day, share in (("first", 0), ("second", 1)):
                if random.uniform() < 0.15:
                    continue
                error = TRIAL_SD / np.sqrt(random.integers(5, 41))
                seen = random.normal(means[group, day] + level + share * change, error)
                variance = 1 / (error**-2 + PRIOR_SD**-2)
                mean = variance * (seen / error**2 + PRIOR_MEAN / PRIOR_SD**2)
                half = 1.96 * np.sqrt(variance)
                about = {"participant": f"{group}{person}", "condition": group, "phase": day}
                yield about | {"mean": mean, "lower": mean - half, "upper": mean + half}


def one_study(size, is_null, random):
    """Yield the kind of each interval, and whether it holds the truth, or None if there is none."""
    means = dict(zip(CELLS, np.zeros(4) if is_null else random.normal(0, 0.2, 4), strict=True))
    fits = pd.DataFrame(simulated_fits(size, means, random)).assign(parameter="x")
    result = add_population(Result(estimates=fits.sort_values("phase", kind="stable")), [PARAMETER])
    for row in result.estimates.query("participant.isna() and parameter == 'x'").itertuples():
        yield "means", holds(row, means[row.condition, row.phase])
    (a1, a2), (b1, b2) = np.reshape(list(means.values()), (2, 2))
    truths = {
        "condition": (b1 + b2 - a1 - a2) / 2,
        "phase": (a2 + b2 - a1 - b1) / 2,
        "condition:phase": (b2 - b1) - (a2 - a1),
    }
    for row in estimate_effects(
        result.measurements.sort_values(["condition", "phase"])
    ).itertuples():
        yield row.term, holds(row, truths[row.term])
        if is_null:
            yield "null effects", holds(row, 0)


def holds(row, truth):
    return None if np.isnan(row.lower) else row.lower < truth < row.upper


def main(studies=400):
    for size in SIZES:
        random, found = np.random.default_rng(size), defaultdict(list)
        for number in range(studies):
            for kind, held in one_study(size, number % 2, random):
                found[kind].append(held)
        print(f"{studies} studies of {size} and {size + size // 2} people", flush=True)
        for kind, own in found.items():
            given = [held for held in own if held is not None]
            print(
                f"  {kind}: {np.mean(given):.1%} of {len(given)}; {len(own) - len(given)} withheld"
            )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
