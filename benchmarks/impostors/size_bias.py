"""Impostors for the claim ``size-bias``: 16 people's estimates of one object's log bias.

The estimates are simulated with their errors, and no trials are fitted.
"""

from functools import partial

import pandas as pd

from belieflab.analysis.size.claims.bias import bias_verdict
from benchmarks.impostors.tally import PeopleKind, tally

PEOPLE = 16
# Like the baseball's in Neupärtl (2022, section 3.4.1).
THESIS_BIAS, SPREAD = 0.18, 0.15


def study(biases, random, largest_error=0.03):
    errors = random.uniform(0.01, largest_error, PEOPLE)
    return pd.DataFrame({"value": random.normal(biases(random), errors), "error": errors})


def verdict_of(people):
    return bias_verdict([(one.value, one.error, 0) for one in people.itertuples()])


def shared(random):
    return random.normal(THESIS_BIAS, SPREAD, PEOPLE)


def heavy_tailed(random):
    return 0.1 * random.standard_t(3, PEOPLE)


def two_camps(random):
    return random.choice([-THESIS_BIAS, THESIS_BIAS], PEOPLE)


KINDS = [
    PeopleKind("the thesis's bias of 0.18", True, partial(study, shared)),
    PeopleKind("own biases that cancel, with heavy tails", False, partial(study, heavy_tailed)),
    PeopleKind("two camps that cancel", False, partial(study, two_camps)),
    PeopleKind(
        "no bias, and errors up to 0.3", False, partial(study, lambda _: 0, largest_error=0.3)
    ),
]

if __name__ == "__main__":
    tally("size-bias", KINDS, verdict_of)
