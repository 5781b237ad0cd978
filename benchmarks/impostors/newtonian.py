"""Impostors for the claim ``newtonian``: 16 people with 200 shots each, as in the feedback phase.

Everyone has their own gain for each of two pucks, their own noise, a drift, and slips. Each
curve has a pool of people who are fitted once, and every study draws its own from it.
"""

from functools import cache, partial

import numpy as np
import pandas as pd
from scipy.signal import lfilter

from belieflab.analysis.puck import split_into_blocks
from belieflab.analysis.puck.claims import newtonian_verdict, weigh_rules
from belieflab.analysis.puck.evidence import Regression, RulePosterior
from belieflab.analysis.puck.rules import MODELS
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.tally import PeopleKind, tally

SETTINGS = load_analysis_settings().puck
PEOPLE, POOL, SLIPS = 16, 240, 0.01


def square_root(distance_m, random):
    return np.sqrt(distance_m)


def power(exponent, sd):
    return lambda distance_m, random: distance_m ** random.normal(exponent, sd)


def straight(distance_m, random):
    return distance_m + random.uniform(2, 3.5)


def logarithmic(distance_m, random):
    return np.log1p(distance_m)


def saturating(distance_m, random):
    return distance_m / (distance_m + random.uniform(2, 3))


def two_levels(distance_m, random):
    return np.where(distance_m < random.uniform(2.3, 3), 1.0, 1.5)


def minority(distance_m, random):
    return distance_m ** (0.5 if random.uniform() < 0.3 else 0.8)


def noisy_presses(aim_s, random):
    """The drift is a running mean of white noise, and so not the AR(1) that the models assume."""
    shots, window = len(aim_s), random.integers(10, 60)
    drift = lfilter(np.ones(window), 1, random.normal(size=shots + window))[window:]
    share = random.uniform(0, 0.3)
    noise = np.sqrt(share / window) * drift + np.sqrt(1 - share) * random.normal(size=shots)
    press_s = aim_s * np.exp(random.lognormal(np.log(0.23), 0.25) * noise)
    slipped = random.uniform(size=shots) < SLIPS
    press_s[slipped] = random.uniform(0.05, 0.3, slipped.sum())
    return press_s


def simulate_study(curve, random, people=PEOPLE, shots=200):
    tables = []
    for person in range(people):
        distance_m, puck = random.uniform(1, 5, shots), np.arange(shots) // 4 % 2
        aim = curve(distance_m, random)
        press_s = noisy_presses(aim / aim.mean() * random.lognormal(0, 0.15, 2)[puck], random)
        columns = {"participant": str(person), "trial": np.arange(shots) + 1, "puck": puck}
        tables.append(pd.DataFrame(columns | {"distance_m": distance_m, "press_s": press_s}))
    return pd.concat(tables, ignore_index=True).assign(force_n=3.0, friction=0.04)


def evidence_of(trials):
    """Weigh the rules as the report does, without the draws and the checks that it adds."""
    people = []
    for block in split_into_blocks(trials)[0]:
        regression = Regression(block, SETTINGS)
        people.append(weigh_rules({r: RulePosterior(regression, r, SETTINGS) for r in MODELS}))
    return people


@cache
def pool(curve):
    trials = simulate_study(
        curve, np.random.default_rng([6, list(CURVES.values()).index(curve)]), POOL
    )
    return pd.DataFrame({"evidence": evidence_of(trials)})


def study(curve, random):
    return pool(curve).sample(PEOPLE, random_state=random)


CURVES = {
    "square root": square_root,
    "exponent 0.4": power(0.4, 0),
    "exponents 0.6 ± 0.1": power(0.6, 0.1),
    "a line with an offset": straight,
    "logarithmic": logarithmic,
    "saturating": saturating,
    "two levels": two_levels,
    "30% Newtonian, the rest exponent 0.8": minority,
}
KINDS = [
    PeopleKind(name, curve is square_root, partial(study, curve)) for name, curve in CURVES.items()
]

if __name__ == "__main__":
    tally("newtonian", KINDS, lambda people: newtonian_verdict(list(people["evidence"])))
