"""The claim that watching collisions moves beliefs toward the true mass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.claims import LEVEL, Claim, Verdict, despite_withheld, verdict_of_mean
from belieflab.analysis.puck.tasks import KEYBOARD

RIVALS = ("no change", "one shift for everyone", "a return to one common guess")
_FEWEST = 4


class Masses(NamedTuple):
    """One person's new puck in kg: in truth, and in their shots before and after watching."""

    true: float
    before: float
    after: float


def transfer_claim(beliefs: pd.DataFrame, withheld: int, figure: str, **about: str) -> Claim:
    """``beliefs`` is from ``mean_beliefs``. Each person counts once."""
    usable = beliefs.dropna().drop_duplicates("participant")
    people = [Masses(*row) for row in usable[list(Masses._fields)].to_numpy(float)]
    verdict = despite_withheld(_decide, people, withheld, _extremes(people))
    return Claim(
        "transfer",
        "Watching collisions moves people's mass beliefs toward the truth.",
        verdict,
        len(people),
        _text(people, verdict),
        rivals=RIVALS,
        check=_check(people),
        withheld=withheld,
        experiment=KEYBOARD.experiment,
        figure=figure,
        phase=about["phase"],
        item=about["item"],
    )


def _decide(people: list[Masses]) -> Verdict:
    closer = verdict_of_mean(_gains(people))
    return "open" if closer == "supported" and _standing_rivals(people) else closer


def _gains(people: Sequence[Masses]) -> list[float]:
    return [abs(one.before - one.true) - abs(one.after - one.true) for one in people]


def _standing_rivals(people: Sequence[Masses]) -> list[str]:
    """Errors also shrink if all beliefs move one way, or to one value, whatever was shown.

    The first leaves the change unrelated to the true mass, and the second the later belief.
    """
    true, before, after = np.log(people).T
    if len(people) < _FEWEST or np.ptp(true) == 0:
        return list(RIVALS[1:])
    tests = (stats.pearsonr(true, values) for values in (after - before, after))
    return [
        rival
        for rival, test in zip(RIVALS[1:], tests, strict=True)
        if not (test.statistic > 0 and test.pvalue < LEVEL)
    ]


def _extremes(people: Sequence[Masses]) -> list[Masses]:
    """Return those whose errors changed most, and each of them moving the other way."""
    if not people:
        return []
    ends = [end(people, key=lambda one: _gains([one])) for end in (min, max)]
    return [*ends, *(Masses(one.true, one.after, one.before) for one in ends)]


def _text(people: Sequence[Masses], verdict: Verdict) -> str:
    if not people:
        return (
            "That cannot be told. It needs fits of the new puck's shots without feedback both "
            "before and after the collisions, and a force and a friction that are known."
        )
    true, before, after = np.transpose(people)
    text = (
        f"The mean error went from {abs(before - true).mean():.2f} to "
        f"{abs(after - true).mean():.2f} kg, and shrank for "
        f"{sum(gain > 0 for gain in _gains(people))} of {len(people)}."
    )
    if verdict != "open":
        return text
    if _decide(list(people)) != "open":
        return f"{text} The withheld fits could overturn the verdict."
    if np.ptp(true) == 0:
        return f"{text} Showing a heavier puck to some and a lighter one to others would decide."
    if verdict_of_mean(_gains(people)) == "supported":
        text += f" It may be {' or '.join(_standing_rivals(people))}."
    return f"{text} More people, or masses that lie further apart, would decide."


def _check(people: Sequence[Masses]) -> str:
    if not people:
        return ""
    true, _, after = np.transpose(people)
    means = (f"{after[true == kg].mean():.2f} kg for {kg:g} kg" for kg in np.unique(true))
    return f"After the collisions the mean belief is {', and '.join(means)}."
