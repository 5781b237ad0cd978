"""Chapter 7's central claim: that people are nearer to Newton with a real puck than with a key.

A population's distance from Newton is the root mean square of its exponents less ½. Errors of the
estimates do not count toward it, so fewer or noisier shots cannot make a group seem further away.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.claims import LEVEL, Claim, Verdict, despite_withheld
from belieflab.analysis.grid import Array
from belieflab.analysis.population.means import FEWEST_PEOPLE, population_mean
from belieflab.analysis.puck.rules import EXPONENTS
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD

_DRAWS = 20_000
_NODES, _WEIGHTS = np.polynomial.hermite_e.hermegauss(15)
_NEWTON = EXPONENTS["newtonian"]


@dataclass(frozen=True)
class PlayerExponent:
    task: str
    value: float
    error: float
    middle_m: float


@dataclass(frozen=True)
class Distances:
    """Posterior draws of each population's distance from Newton."""

    haptic: Array
    keyboard: Array
    keyboard_moved: Array
    """What the keyboard's would be at the haptic task's distances, if its rule were affine."""


def nearness_claim(people: Sequence[PlayerExponent], withheld: Mapping[str, int]) -> Claim:
    verdict = nearness_verdict(list(people))
    for task, count in withheld.items():
        values = (_NEWTON, max((one.value for one in people), key=_off, default=_NEWTON))
        alike = [one for one in people if one.task == task][:1]
        extremes = [
            PlayerExponent(task, v, one.error, one.middle_m) for one in alike for v in values
        ]
        if despite_withheld(nearness_verdict, people, count, extremes) != verdict:
            verdict = "open"
    return Claim(
        "nearer-to-newton",
        "Without feedback, people are nearer to Newton with a real puck than at the keyboard.",
        verdict,
        len(people),
        _text(people, verdict),
        rivals=(
            "chance differences between people",
            "less certain estimates at the keyboard",
            "one affine rule, which looks more Newtonian over shorter distances",
        ),
        check=_check(people),
        withheld=sum(withheld.values()),
        figure="predictions",
    )


def nearness_verdict(people: list[PlayerExponent]) -> Verdict:
    if (found := distances_from_newton(people)) is None:
        return "open"
    nearer = [np.mean(found.haptic < own) for own in (found.keyboard, found.keyboard_moved)]
    # An uncertain distance is rarely near zero, so poor estimates alone could pass for a large one.
    # These squares are unbiased whatever the errors, and must differ too.
    squares = [
        [_off(one.value) ** 2 - one.error**2 for one in people if one.task == task.name]
        for task in (KEYBOARD, HAPTIC)
    ]
    nearer.append(stats.ttest_ind(*squares, equal_var=False, alternative="less").pvalue)
    if min(nearer) > 1 - LEVEL / 2:
        return "supported"
    return "contradicted" if max(nearer) < LEVEL / 2 else "open"


def distances_from_newton(people: Sequence[PlayerExponent]) -> Distances | None:
    table = pd.DataFrame(people, columns=["task", "value", "error", "middle_m"])
    random, exponents, middle_m = np.random.default_rng(0), {}, {}
    for task in (HAPTIC.name, KEYBOARD.name):
        own = table.loc[table["task"] == task]
        if (found := population_mean(own["value"], own["error"])) is None:
            return None
        node = random.choice(len(found.spreads), _DRAWS, p=found.posterior.weights)
        mean = random.normal(found.posterior.means[node], found.posterior.sds[node])
        exponents[task] = mean[:, None] + found.spreads[node, None] * _NODES
        middle_m[task] = own["middle_m"].median()
    # Under k (x + c), the exponent at x is x / (x + c).
    key, ratio = exponents[KEYBOARD.name], middle_m[HAPTIC.name] / middle_m[KEYBOARD.name]
    affine = np.clip(key, 0, 1)
    moved = key - affine + affine * ratio / (affine * ratio + 1 - affine)
    both = (exponents[HAPTIC.name], key, moved)
    return Distances(*(np.sqrt(_off(own) ** 2 @ _WEIGHTS / _WEIGHTS.sum()) for own in both))


def _off(exponent: Array | float) -> Array:
    return np.abs(np.subtract(exponent, _NEWTON))


def _spelled(draws: Array) -> str:
    return "{:.2f} [{:.2f}, {:.2f}]".format(*np.quantile(draws, [0.5, 0.025, 0.975]))


def _text(people: Sequence[PlayerExponent], verdict: Verdict) -> str:
    if (found := distances_from_newton(people)) is None:
        return f"That needs {FEWEST_PEOPLE} people in each task, from before any feedback."
    text = (
        f"People's exponents lie {_spelled(found.haptic)} from ½ with a real puck, and "
        f"{_spelled(found.keyboard)} at the keyboard."
    )
    if verdict != "open":
        return text
    if nearness_verdict(list(people)) != "open":
        return f"{text} The withheld fits could overturn the verdict."
    as_run, moved = (np.mean(found.haptic < own) for own in (found.keyboard, found.keyboard_moved))
    if as_run > 1 - LEVEL / 2 >= moved:
        return f"{text} The tasks' distances may explain that. Equal distances would decide."
    return f"{text} More people would decide."


def _check(people: Sequence[PlayerExponent]) -> str:
    if (found := distances_from_newton(people)) is None:
        return ""
    return (
        "An affine rule with the keyboard group's exponents would lie "
        f"{_spelled(found.keyboard_moved)} from ½ at the haptic task's distances."
    )
