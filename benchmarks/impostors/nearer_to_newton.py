"""Impostors for the claim ``nearer-to-newton``, in the design of those for ``embodiment``.

Each person's exponent and its error come from a plain regression on log axes.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.embodiment.nearness import PlayerExponent, nearness_verdict
from benchmarks.impostors.newtonian import noisy_presses, power, square_root, straight
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE = 16
DESIGNS = {"haptic": (0.3, 2.5, 100), "keyboard": (1, 5, 50)}
"""The nearest and the farthest target in m, and the number of shots."""


def study(curves, random):
    people = []
    for (task, design), curve in zip(DESIGNS.items(), curves, strict=True):
        for _ in range(PEOPLE):
            distance_m = random.uniform(*design)
            aim = curve(distance_m, random)
            log_m, log_action = np.log([distance_m, noisy_presses(aim / aim.mean(), random)])
            line = stats.linregress(log_m, log_action)
            people.append(PlayerExponent(task, line.slope, line.stderr, np.exp(log_m.mean())))
    return pd.DataFrame({"exponent": people})


TRUE = (square_root, power(0.93, 0.28))
CURVES = {
    "square root by hand, exponents 0.93 ± 0.28 by key": TRUE,
    "square root in both": (square_root, square_root),
    "exponents 0.8 ± 0.2 in both": (power(0.8, 0.2),) * 2,
    "a line with an offset in both": (straight, straight),
}
KINDS = [PeopleKind(name, own == TRUE, partial(study, own)) for name, own in CURVES.items()]

if __name__ == "__main__":
    tally("nearer-to-newton", KINDS, lambda people: nearness_verdict(list(people["exponent"])))
