"""Simulated people who fall short for other reasons than effort, and some who do save effort.

They do one condition, or the default design of ``reproduction``. The verdict is read off the
responses, so this calls the functions that give it, and makes no fit. A fit that fails its check
can only turn "supported" into "open": ``benchmarks.cost_design`` counts how often it does.
"""

import zlib
from functools import cache, partial

import numpy as np
import pandas as pd

from belieflab.analysis.costs.effort import effort_verdict
from belieflab.analysis.costs.joint.cells import join
from belieflab.analysis.costs.joint.claims import contrasts, judge
from belieflab.analysis.costs.series import split_into_series
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.reproducing import PEOPLE_OF_THE_DESIGN, reproductions
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE, TRIALS, POOL = 12, 100, 120


def study(aim, random):
    people = []
    for number in range(PEOPLE):
        target = random.uniform(1, 5, TRIALS)
        response = aim(target, random) * random.lognormal(0, 0.15, TRIALS)
        people.append({"participant": f"P{number}", "target": target, "response": response})
    return pd.concat(map(pd.DataFrame, people))


@cache
def pool(name):
    """Return the contrasts of many people of one kind, from which the studies are drawn."""
    random = np.random.default_rng(zlib.crc32(name.encode()))
    people = (reproductions(PEOPLE_OF_THE_DESIGN[name], random)[0] for _ in range(POOL))
    trials = pd.concat(own.assign(participant=f"P{n}") for n, own in enumerate(people))
    settings = load_analysis_settings().costs
    return contrasts(join(split_into_series(trials, 20, settings)[0], settings))


def design_study(name, random):
    return pool(name).sample(PEOPLE, random_state=random)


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

KINDS += [
    PeopleKind(f"`reproduction`: {name}", "beta" in traits, partial(design_study, name))
    for name, traits in PEOPLE_OF_THE_DESIGN.items()
]


def verdict(table):
    return judge(table)[0] if "gap" in table else effort_verdict(split_into_series(table, 20)[0])


if __name__ == "__main__":
    tally("effort", KINDS, verdict)
