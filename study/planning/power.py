"""From many simulated studies to the chance of a right conclusion, and to precision."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.population.figures import outcome_name
from belieflab.analysis.population.layer import effect_name
from belieflab.analysis.report.standalone import StandaloneOutput
from belieflab.analysis.results import Row
from belieflab.study.planning.studies import CohortOutcome
from belieflab.study.planning.truth import SimulatedPopulation

ASSUMED = "assumed"
_SIGNS = {"supported": 1, "open": 0, "contradicted": -1}
_TRUTHS = {"supported": "yes", "open": "no effect", "contradicted": "no"}
_POWER = (
    *("question", "truth", "participants", "right", "lower", "upper", "missed", "wrong", "found"),
)
_PRECISION = (
    *("parameter", "about", "participants", "true_mean", "group_error"),
    *("person_error", "person_interval", "coverage", "estimated"),
)
OUTPUT = StandaloneOutput("plan", {"power.csv": _POWER, "precision.csv": _PRECISION})


@dataclass(frozen=True)
class PlanQuestion:
    """A claim or an effect. Answers are signs, and 0 is "open"."""

    text: str
    truth: str
    right: int
    answers: dict[int, list[int]]
    """By the study's size. A study in which the question did not come up has none."""
    is_claim: bool


def questions_of(
    outcomes: Sequence[CohortOutcome], population: SimulatedPopulation
) -> Iterator[PlanQuestion]:
    """Yield the effects, and then the claims."""
    cells = list({repr(cell): cell for one in outcomes for cell in one.cells}.values())
    effects = pd.DataFrame(
        row | {"repeat": repeat} for repeat, one in enumerate(outcomes) for row in one.effects
    )
    by_text: dict[str, list[Row]] = defaultdict(list)
    for row in effects.to_dict("records"):
        name = outcome_name(row, effects)
        owner = f"{row['analysis']}, " if effects["analysis"].nunique() > 1 else ""
        by_text[f"The effect on {owner}{name} of {effect_name(row)}"].append(row)
    for text, rows in by_text.items():
        # Two formulas may have one effect. The first counts.
        rows = list({(row["repeat"], row["participants"]): row for row in rows[::-1]}.values())
        signs = [int(row["lower"] > 0) - int(row["upper"] < 0) for row in rows]
        size, unit = population.effect(rows[0], cells), rows[0]["scale"]
        if is_assumed := size is None:
            size = float(np.nan_to_num(pd.Series([row["mean"] for row in rows]).median()))
        truth = f"{'up' if size > 0 else 'down'} by {abs(size):.2g}"
        truth += "" if unit == "identity" else f" in {unit} units"
        truth = f"{truth} ({ASSUMED})" if is_assumed else truth if size else "no effect"
        yield PlanQuestion(text, truth, int(np.sign(size)), _by_size(rows, signs), False)
    by_text = defaultdict(list)
    for row in (row for one in outcomes for row in one.claims):
        cell = ", ".join(filter(None, (row["condition"], row["phase"], row["item"])))
        by_text[f"{row['name']}{f' ({cell})' if cell else ''}: {row['statement']}"].append(row)
    for text, rows in by_text.items():
        verdict = population.verdict(rows[0])
        truth = _TRUTHS[verdict] if verdict else f"yes ({ASSUMED})"
        answers = _by_size(rows, [_SIGNS[row["verdict"]] for row in rows])
        right = _SIGNS[verdict or "supported"]
        yield PlanQuestion(text, truth, right, answers, True)


def power_table(
    questions: Sequence[PlanQuestion], sizes: Sequence[int], repeats: int
) -> pd.DataFrame:
    """Return how often each size gives the right answer, none, or a wrong one."""
    rows = (_power_row(question, size, repeats) for question in questions for size in sizes)
    return pd.DataFrame(rows, columns=list(_POWER))


def precision_table(outcomes: Sequence[CohortOutcome], sizes: Sequence[int]) -> pd.DataFrame:
    """Return RMS errors: of a study's mean from the population's, and of a person's estimate."""
    return pd.DataFrame(_precision_rows(outcomes, sizes), columns=list(_PRECISION))


def _by_size(rows: Sequence[Row], signs: Sequence[int]) -> dict[int, list[int]]:
    answers = defaultdict(list)
    for row, sign in zip(rows, signs, strict=True):
        answers[row["participants"]].append(sign)
    return dict(answers)


def _power_row(question: PlanQuestion, size: int, repeats: int) -> tuple[object, ...]:
    given = question.answers.get(size, [])
    signs = np.array([*given, *[0] * (repeats - len(given))])
    found = signs > 0 if question.is_claim else signs != 0
    right = signs == question.right if question.right else ~found
    lower, upper = stats.binomtest(int(right.sum()), len(right)).proportion_ci(method="wilson")
    missed, wrong = np.mean(~right & (signs == 0)), np.mean(~right & (signs != 0))
    shares = right.mean(), lower, upper, missed, wrong, found.mean()
    return question.text, question.truth, size, *shares


def _precision_rows(outcomes: Sequence[CohortOutcome], sizes: Sequence[int]) -> Iterator[Row]:
    table = pd.DataFrame(
        {"repeat": repeat} | estimate
        for repeat, outcome in enumerate(outcomes)
        for estimate in outcome.estimates
    )
    for labels, own in table.groupby(["parameter", "about"], sort=False) if len(table) else ():
        means = own.groupby(["repeat", "participant"])["mean"].mean()
        people = len(means) / (len(outcomes) * sizes[-1])
        errors = own["mean"] - own["truth"]
        person = np.sqrt((errors**2).mean()), own["width"].median(), own["covers"].mean()
        # The error of a study's mean is computed from the variance over all people, which is far
        # more precise than the variance over a few repeats.
        bias = np.nan_to_num(errors.mean())  # Unknown without true values.
        for size in sizes:
            group = (size, own["truth"].mean(), np.sqrt(bias**2 + means.var() / (size * people)))
            yield dict(zip(_PRECISION, (*labels, *group, *person, people), strict=True))
