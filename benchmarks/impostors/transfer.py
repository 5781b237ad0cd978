"""Impostors for the claim ``transfer``: 100 shots before the collisions, and 100 after them.

The new puck has 1.5 kg for half of the people and 2.5 kg for the others. Each kind has a pool of
people who are fitted once, and every study draws its own from it.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

from belieflab.analysis.collisions.claims import transfer_claim
from belieflab.analysis.puck import split_into_blocks
from belieflab.analysis.puck.evidence import integrate
from benchmarks.impostors.newtonian import SETTINGS, noisy_presses
from benchmarks.impostors.tally import PeopleKind, tally

POOL, SHOTS = 400, 100
# The published people's geometric mean beliefs by true mass, and the SD of a person's log level.
BEFORE_KG, AFTER_KG, LEVEL_SD = {1.5: 2.12, 2.5: 1.82}, {1.5: 1.39, 2.5: 2.71}, 0.16


def learning(true_kg, level):
    return BEFORE_KG[true_kg] * level, AFTER_KG[true_kg] * level


def no_change(true_kg, level):
    return BEFORE_KG[true_kg] * level, BEFORE_KG[true_kg] * level


def one_shift(true_kg, level):
    """Everyone begins too hard and eases off, so errors shrink."""
    return 1.5 * true_kg * level, true_kg * level


def common_guess(true_kg, level):
    """Everyone forgets their own guess and settles between the masses, so errors shrink."""
    return BEFORE_KG[true_kg] * level, 2.0


@cache
def pool(beliefs):
    random, tables = np.random.default_rng(4), []
    true_kg = np.resize([1.5, 2.5], POOL)
    for person, own_kg in enumerate(true_kg):
        believed_kg = beliefs(own_kg, random.lognormal(0, LEVEL_SD)) * random.lognormal(0, 0.08, 2)
        for phase, mass_kg in zip(("no-feedback", "collisions"), believed_kg, strict=True):
            distance_m = random.uniform(1, 5, SHOTS)
            press_s = noisy_presses(mass_kg * np.sqrt(2 * 0.04 * 9.81 * distance_m) / 3, random)
            about = {"participant": str(person), "phase": phase, "trial": np.arange(SHOTS) + 1}
            tables.append(pd.DataFrame(about | {"distance_m": distance_m, "press_s": press_s}))
    trials = pd.concat(tables, ignore_index=True).assign(force_n=3.0, friction=0.04)
    found = pd.DataFrame(
        block.about | {"mass_kg": integrate(block, "newtonian", SETTINGS).mean_kg[0]}
        for block in split_into_blocks(trials)[0]
    ).pivot(index="participant", columns="phase", values="mass_kg")
    found = found.rename(columns={"no-feedback": "before", "collisions": "after"})
    return found.assign(true=true_kg[found.index.astype(int)]).reset_index()


def study(beliefs, random, people=16):
    return pool(beliefs).groupby("true").sample(people // 2, random_state=random)


KINDS = [
    PeopleKind("the published people's learning", True, partial(study, learning)),
    PeopleKind("the same, with 32 people", True, partial(study, learning, people=32)),
    PeopleKind("no change", False, partial(study, no_change)),
    PeopleKind("everyone eases off by a third", False, partial(study, one_shift)),
    PeopleKind("everyone settles on 2 kg", False, partial(study, common_guess)),
]

if __name__ == "__main__":
    tally("transfer", KINDS, lambda own: transfer_claim(own, 0, "", phase="", item="").verdict)
