"""Impostors for the claim ``embodiment``: 16 people with a real puck, and 16 at the keyboard.

As in the thesis, the first group makes 100 shots at 0.3 to 2.5 m, and the second 50 at 1 to 5 m.
Each curve has a pool of people who are fitted once, and every study draws its own from it.
"""

from functools import cache, partial

import numpy as np
import pandas as pd

from belieflab.analysis.embodiment.claims import embodiment_verdict
from belieflab.analysis.puck.claims import newtonian_verdict
from benchmarks.impostors.newtonian import evidence_of, noisy_presses, power, square_root, straight
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE, POOL = 16, 200
PUBLISHED_KEYBOARD, BETWEEN = power(0.93, 0.28), power(0.7, 0.1)


@cache
def pool(task, curve):
    random, tables = np.random.default_rng([5, task == "hand"]), []
    for person in range(POOL):
        distance_m = random.uniform(0.3, 2.5, 100) if task == "hand" else random.uniform(1, 5, 50)
        aim = curve(distance_m, random)
        action = noisy_presses(aim / aim.mean() * random.lognormal(0, 0.15), random)
        about = {"participant": str(person), "trial": np.arange(len(aim)) + 1}
        if task == "hand":
            about |= {"experiment": "puck-haptic", "mass_kg": 0.3, "friction": 0.2}
            about |= {"release_speed_m_s": 2.3 * action}
        else:
            about |= {"force_n": 3.0, "friction": 0.04, "press_s": action}
        tables.append(pd.DataFrame(about | {"distance_m": distance_m}))
    return pd.Series(evidence_of(pd.concat(tables, ignore_index=True)))


def study(hand, key, random):
    groups = {"hand": pool("hand", hand), "key": pool("key", key)}
    return pd.DataFrame(
        {task: list(own.sample(PEOPLE, random_state=random)) for task, own in groups.items()}
    )


def verdict_of(groups):
    return embodiment_verdict(*(newtonian_verdict(list(groups[task])) for task in ("hand", "key")))


CURVES = {
    "square root by hand, exponents 0.93 ± 0.28 by key": (square_root, PUBLISHED_KEYBOARD),
    "square root in both": (square_root, square_root),
    "exponents 0.7 ± 0.1 by hand": (BETWEEN, PUBLISHED_KEYBOARD),
    "a line with an offset by hand": (straight, PUBLISHED_KEYBOARD),
}
KINDS = [
    PeopleKind(name, curves == (square_root, PUBLISHED_KEYBOARD), partial(study, *curves))
    for name, curves in CURVES.items()
]

if __name__ == "__main__":
    tally("embodiment", KINDS, verdict_of)
