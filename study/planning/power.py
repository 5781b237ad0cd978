"""From many simulated studies to the chance of a right conclusion, and to precision.

A study of n people is the first n of one repeat's cohort. No fit depends on who else is in a study,
so each person is fitted once, for all sizes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.planning import PlanAnswer, Recovery
from belieflab.analysis.report.standalone import StandaloneOutput
from belieflab.analysis.results import Row

_NO_EFFECT = 1e-6
_POWER = ("question", "truth", "participants", "right", "lower", "upper", "missed", "wrong")
_PRECISION = (
    *("parameter", "about", "participants", "true_mean", "group_error"),
    *("person_error", "person_interval", "coverage", "estimated"),
)
OUTPUT = StandaloneOutput("plan", {"power.csv": _POWER, "precision.csv": _PRECISION})


@dataclass(frozen=True)
class Outcome:
    estimates: list[Recovery]
    answers: list[PlanAnswer]
    converged: bool


Cohorts = Sequence[Sequence[Outcome]]
"""The outcomes, indexed by repeat and then by person."""


def power_table(cohorts: Cohorts, sizes: Sequence[int]) -> pd.DataFrame:
    """Return how often each size gives the right answer, none, or a wrong one."""
    return pd.DataFrame(_power_rows(cohorts, sizes), columns=list(_POWER))


def precision_table(cohorts: Cohorts, sizes: Sequence[int]) -> pd.DataFrame:
    """Return RMS errors: of a study's mean from the population's, and of a person's estimate."""
    return pd.DataFrame(_precision_rows(cohorts, sizes), columns=list(_PRECISION))


def _power_rows(cohorts: Cohorts, sizes: Sequence[int]) -> Iterator[Row]:
    answers = [answer for cohort in cohorts for person in cohort for answer in person.answers]
    for question in dict.fromkeys(answer.question for answer in answers):
        effect = np.mean([answer.truth for answer in answers if answer.question == question])
        truth = int(np.sign(effect)) if abs(effect) > _NO_EFFECT else 0
        words = {1: question.positive, -1: question.negative, 0: question.neither}[truth]
        for size in sizes:
            studies = (
                [
                    a.score
                    for person in cohort[:size]
                    for a in person.answers
                    if a.question == question
                ]
                for cohort in cohorts
            )
            signs = np.array([question.conclude(scores) for scores in studies])
            right = signs == truth
            lower, upper = stats.binomtest(int(right.sum()), len(right)).proportion_ci(
                method="wilson"
            )
            shares = (
                right.mean(),
                lower,
                upper,
                np.mean(~right & (signs == 0)),
                np.mean(~right & (signs != 0)),
            )
            yield dict(zip(_POWER, (question.text, words, size, *shares), strict=True))


def _precision_rows(cohorts: Cohorts, sizes: Sequence[int]) -> Iterator[Row]:
    table = pd.DataFrame(
        {"repeat": repeat, "place": place} | asdict(estimate)
        for repeat, cohort in enumerate(cohorts)
        for place, person in enumerate(cohort)
        for estimate in person.estimates
    )
    for labels, own in table.groupby(["parameter", "about"], sort=False) if len(table) else ():
        people = len(own.drop_duplicates(["repeat", "place"])) / sum(map(len, cohorts))
        person = (
            _rms(own["mean"] - own["truth"]),
            own["width"].median(),
            own["covers"].astype(float).mean(),
        )
        # The error of a study's mean is computed from the variance over all people, which is far
        # more precise than the variance over a few repeats.
        spread = own.groupby(["repeat", "place"])["mean"].mean().var()
        bias = np.nan_to_num((own["mean"] - own["truth"]).mean())  # Unknown without true values.
        for size in sizes:
            group = (size, own["truth"].mean(), np.sqrt(bias**2 + spread / (size * people)))
            yield dict(zip(_PRECISION, (*labels, *group, *person, people), strict=True))


def _rms(errors: pd.Series) -> float:
    return float(np.sqrt((errors**2).mean()))
