"""Claims: what an analysis concludes, with its rivals, its check and its verdict."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal, TypeVar, get_args

import numpy as np
from scipy import stats

from belieflab.configs.errors import UserError

Verdict = Literal["supported", "contradicted", "open"]
PersonT = TypeVar("PersonT")
FINDING_COLUMNS = (
    *("analysis", "experiment", "claim", "condition", "phase", "item"),
    *("verdict", "people", "text"),
)
LEVEL = 0.05
"""A test counts as clear if its p-value is under this."""


@dataclass(frozen=True)
class Claim:
    """One statement about one cell of the design, and what the data make of it.

    Claims of one name and experiment are one finding, which the report shows as a table.

    Parameters
    ----------
    name
        A short name for ``findings.csv``, such as "newtonian".
    statement
        What is claimed, in one sentence that is the same whatever the verdict.
    verdict
        "supported", "contradicted" or "open".
    people
        How many people the verdict rests on.
    text
        The evidence in numbers. For an open claim, also what would decide it.
    rivals
        The other explanations that it was held against.
    check, check_passed
        How well the winner fits the data, in words. If the check failed, the verdict is "open".
    withheld
        How many further people have no usable fit. See `despite_withheld`.
    experiment, condition, phase, item
        What it is about.
    figure
        The name of the figure that belongs beside it.
    planned
        Whether the study named it beforehand. The report then opens with it.

    Examples
    --------
    >>> Claim("late", "People press late.", "supported", 12, "By 8%.", check_passed=False).verdict
    'open'
    """

    name: str
    statement: str
    verdict: Verdict
    people: int
    text: str
    _: KW_ONLY
    rivals: Sequence[str] = ()
    check: str = ""
    check_passed: bool = True
    withheld: int = 0
    experiment: str = ""
    condition: str = ""
    phase: str = ""
    item: str = ""
    figure: str | None = None
    planned: bool = False

    def __post_init__(self) -> None:
        if self.verdict not in get_args(Verdict):
            raise UserError(
                f"The verdict of the claim '{self.name}' is {self.verdict!r}. "
                f"Give one of: {', '.join(get_args(Verdict))}."
            )
        if isinstance(self.rivals, str):
            object.__setattr__(self, "rivals", (self.rivals,))
        if not self.check_passed:
            object.__setattr__(self, "verdict", "open")


def despite_withheld(
    decide: Callable[[list[PersonT]], Verdict],
    fitted: Iterable[PersonT],
    withheld: int,
    extremes: Iterable[PersonT],
) -> Verdict:
    """Return a verdict, or "open" if the people whose fits are withheld could overturn it.

    Parameters
    ----------
    decide
        Gives the verdict from one value for each person, such as a log Bayes factor.
    fitted
        The values of the people who have one.
    withheld
        How many people have none.
    extremes
        The most and the least favourable value that such a person might have had. Each is tried
        for all of them at once.

    Returns
    -------
    str
        "supported", "contradicted" or "open".

    Examples
    --------
    >>> def majority(votes):
    ...     return "supported" if 2 * sum(votes) > len(votes) else "contradicted"
    >>> [despite_withheld(majority, [1, 1, 1, 0], missing, [0, 1]) for missing in (1, 2)]
    ['supported', 'open']
    """
    values = list(fitted)
    if not values:
        return "open"
    verdict = decide(values)
    if withheld and any(decide(values + [one] * withheld) != verdict for one in extremes):
        return "open"
    return verdict


def verdict_of_mean(effects: Iterable[float], withheld: int = 0) -> Verdict:
    """Judge the claim that an effect is positive in the population, by a two-sided t-test at 5%.

    Parameters
    ----------
    effects
        One estimate for each person.
    withheld
        How many more people have none. They are tried as having the largest effect that anyone
        has, in either direction.

    Returns
    -------
    str
        "supported" if the mean is clearly positive, "contradicted" if it is clearly negative, and
        otherwise "open".

    Examples
    --------
    >>> verdict_of_mean([0.2, 0.3, 0.25, 0.35]), verdict_of_mean([0.2, 0.3, 0.25, 0.35], withheld=1)
    ('supported', 'open')
    """
    values = list(effects)
    largest = max(map(abs, values), default=0.0)
    return despite_withheld(_t_test, values, withheld, (-largest, largest))


def _t_test(effects: list[float]) -> Verdict:
    if len(set(effects)) < 2 or not stats.ttest_1samp(effects, 0).pvalue < LEVEL:
        return "open"
    return "supported" if np.mean(effects) > 0 else "contradicted"
