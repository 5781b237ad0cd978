"""Simulated people who fall short for other reasons than effort, and some who do save effort.

The verdict is read off the responses and needs no fit, so this calls the function that gives it.
"""

from functools import partial

import numpy as np
import pandas as pd

from belieflab.analysis.costs.effort import effort_verdict
from belieflab.analysis.costs.series import split_into_series
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE, TRIALS = 12, 100


def study(aim, random):
    people = []
    for number in range(PEOPLE):
        target = random.uniform(1, 5, TRIALS)
        response = aim(target, random) * random.lognormal(0, 0.15, TRIALS)
        people.append({"participant": f"P{number}", "target": target, "response": response})
    return pd.concat(map(pd.DataFrame, people))


def quadratic_error_with_effort(target, random):
    """β (target - action)² + (1 - β) action is least at (1 - β) / 2β short of the target."""
    beta = random.uniform(0.6, 0.95)
    return target - (1 - beta) / (2 * beta)


def saturating(target, random):
    ceiling = random.uniform(5, 9)
    return ceiling * np.tanh(target / ceiling)


def pulled_to_the_last_target(target, random):
    pull = random.uniform(0.1, 0.4)
    return 0.9 * ((1 - pull) * target + pull * np.roll(target, 1))


def tiring(target, random):
    return target * np.linspace(1, random.uniform(0.6, 0.9), len(target))


AIMS = {
    "a gain of 0.7": lambda target, random: target * random.lognormal(np.log(0.7), 0.1),
    "a gain of 1.4": lambda target, random: target * random.lognormal(np.log(1.4), 0.1),
    "a scale that saturates": saturating,
    "a pull to the last target": pulled_to_the_last_target,
    "a gain that drifts down": tiring,
}
KINDS = [PeopleKind(name, False, partial(study, aim)) for name, aim in AIMS.items()]
KINDS.append(
    PeopleKind("effort, in one condition", True, partial(study, quadratic_error_with_effort))
)

if __name__ == "__main__":
    tally("effort", KINDS, lambda trials: effort_verdict(split_into_series(trials, 20)[0]))
