"""What an analysis tells ``belieflab plan`` of one simulated person."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import isnan, nan
from typing import Any

from belieflab.analysis.claims import verdict_of_mean
from belieflab.analysis.results import Result, Row

Traits = Mapping[str, Any]
SIGNS = {"supported": 1, "open": 0, "contradicted": -1}


@dataclass(frozen=True)
class PlannedPerson:
    experiment: str
    observer: Traits
    """Their true parameters."""
    traits: Traits
    """What ``--observer`` fixed for everyone."""
    draw: Callable[[Traits], Traits]
    """Gives the parameters of another person, with other traits."""


@dataclass(frozen=True)
class PlanQuestion:
    """What a study asks about the group, and its three answers by their sign."""

    text: str
    positive: str
    negative: str
    neither: str

    def conclude(self, scores: Sequence[Any]) -> int:
        """Return the sign of the answer that people's scores give, or 0 if they give none.

        A t-test over people decides, unless a subclass has another rule.
        """
        return SIGNS[verdict_of_mean(scores)]


@dataclass(frozen=True)
class PlanAnswer:
    question: PlanQuestion
    truth: float
    """The mean of this over all simulated people has the sign of the right answer."""
    score: Any
    """What the question's ``conclude`` needs of this person: by default a number."""


@dataclass(frozen=True)
class Recovery:
    """An estimate beside its true value, which is NaN if the simulation does not name it."""

    parameter: str
    about: str
    truth: float
    mean: float
    width: float
    covers: bool | None


PlanItems = Iterator[Recovery | PlanAnswer]


def own_rows(result: Result) -> list[Row]:
    """Return the estimates that are about the person, and are not withheld."""
    return result.estimates.dropna(subset=["participant", "mean"]).to_dict("records")


def recovery(row: Mapping[str, Any], about: str, truth: float) -> Recovery:
    unknown = isnan(row["lower"]) or isnan(truth)
    covers = None if unknown else bool(row["lower"] <= truth <= row["upper"])
    return Recovery(
        row["parameter"], about, truth, row["mean"], row["upper"] - row["lower"], covers
    )


def recovery_by_name(row: Mapping[str, Any], analysis: str, person: PlannedPerson) -> Recovery:
    """Take the simulated parameter of the same name for the truth, if there is one."""
    labels = (analysis, row["model"], row["phase"], row["item"])
    about = ", ".join(dict.fromkeys(label for label in labels if isinstance(label, str)))
    truth = person.observer.get(row["parameter"])
    return recovery(row, about, truth if isinstance(truth, int | float) else nan)
