"""All that is known of one participant, filled in by each step of the analysis."""

from collections.abc import Callable
from dataclasses import dataclass, field
from math import isnan, nan
from typing import NamedTuple

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.function import Psychometric
from belieflab.analysis.sampling import generator, interval
from belieflab.analysis.size.order import ResidualDrift
from belieflab.analysis.size.settings import SizeSettings
from belieflab.configs.analysis import Sampling

TASK_OF_MODEL = {
    "choices": "s2afc",
    "samples": "s2afc",
    "moa": "moa",
    "network": "moa",
    "d2afc": "d2afc",
    "span": "hand-span",
}
TASK_NAMES = {"choices": "S-2AFC", "moa": "MoA", "d2afc": "D-2AFC", "span": "hand span"}
# The least gain in log likelihood over guessing at which answers count as following the stimulus.
MIN_GAIN = 6.0
_ONE_SIDED = 0.9


class Pair(NamedTuple):
    """Two objects, the truly larger first."""

    larger: str
    smaller: str

    @staticmethod
    def of(first: str, first_m: float, second: str, second_m: float) -> "Pair":
        return Pair(first, second) if (first_m, first) > (second_m, second) else Pair(second, first)

    @staticmethod
    def split(trials: pd.DataFrame, first: str, second: str) -> "list[tuple[Pair, pd.DataFrame]]":
        """Group trials by the pair of different objects in two roles, such as left and right.

        In a table without sizes, the objects' names decide which comes first.
        """
        columns = [
            trials[name].tolist() if (name := f"{role}_{what}") in trials else [0] * len(trials)
            for role in (first, second)
            for what in ("object", "size_m")
        ]
        rows: dict[Pair, list[int]] = {}
        for number, row in enumerate(zip(*columns, strict=True)):
            if row[0] != row[2]:
                rows.setdefault(Pair.of(*row), []).append(number)
        return [(pair, trials.take(rows[pair])) for pair in sorted(rows)]

    def __str__(self) -> str:
        return f"{self.larger}/{self.smaller}"

    def role(self, moved: str) -> str:
        return f"{self}, {moved} moved"


class Key(NamedTuple):
    model: str
    parameter: str
    item: str = ""


@dataclass(frozen=True)
class SizeEstimate:
    summary: dict[str, float]
    draws: Array | None
    """By chain and draw; none for a bound, and for what is no posterior."""

    @property
    def is_bound(self) -> bool:
        """A bound has no mean, and only the lower or the upper end of an interval."""
        return isnan(self.summary["mean"])

    @property
    def value(self) -> float:
        """The mean, or else the bound."""
        parts = (self.summary[part] for part in ("mean", "lower", "upper"))
        return next(part for part in parts if not isnan(part))

    def bound_text(self, spell: Callable[[float], str]) -> str:
        return f"{'under' if isnan(self.summary['lower']) else 'over'} {spell(self.value)}"


def bound(lower: float = nan, upper: float = nan) -> SizeEstimate:
    return SizeEstimate({"mean": nan, "lower": float(lower), "upper": float(upper)}, None)


@dataclass(frozen=True)
class SizeNote:
    text: str
    no_estimate: bool
    """Whether it says why a number is missing, or is only a bound."""


@dataclass(frozen=True)
class SizeChains:
    """One object's chains in one run: each its start and then its chosen sizes."""

    states_m: list[Array]
    burn_in: int | None


@dataclass(frozen=True)
class Judgements:
    """Binary answers with the function that was fitted to them."""

    levels: Array
    successes: Array
    fit: Psychometric | None


@dataclass(frozen=True)
class HandPoses:
    """One object's hand spans, and the frames of each."""

    spans_m: Array
    frames_m: list[Array]


@dataclass(frozen=True)
class FirstSetting:
    """Where a pair's first adjustment lies among the later ones of the same ball."""

    rank: float
    """The share of the later ones that lie closer to their median."""
    later: int


@dataclass
class SizeParticipant:
    name: str
    settings: SizeSettings
    sampling: Sampling
    true_m: dict[str, float] = field(default_factory=dict)
    tasks: list[str] = field(default_factory=list)
    """Those with valid trials, whether or not these gave an estimate."""
    items_shown: list[tuple[str, str]] = field(default_factory=list)
    """Each of those tasks with each of its objects or pairs."""
    estimates: dict[Key, SizeEstimate] = field(default_factory=dict)
    notes: list[SizeNote] = field(default_factory=list)
    chains: dict[str, list[SizeChains]] = field(default_factory=dict)
    discrimination: Judgements | None = None
    comparisons: dict[Pair, Judgements] = field(default_factory=dict)
    adjustments: dict[Pair, pd.DataFrame] = field(default_factory=dict)
    first_settings: list[FirstSetting] = field(default_factory=list)
    poses: dict[str, HandPoses] = field(default_factory=dict)
    drifts: dict[Key, ResidualDrift] = field(default_factory=dict)

    @property
    def draws_shape(self) -> tuple[int, int]:
        return self.sampling.chains, self.sampling.draws

    def random(self, *key: str) -> np.random.Generator:
        """Return a generator that does not depend on which other fits there are."""
        return generator(self.sampling, self.name, *key)

    def put(self, key: Key, draws: Array) -> None:
        self.estimates[key] = SizeEstimate(interval(draws), draws)

    def put_within(self, key: Key, draws: Array, shown: Array) -> SizeEstimate:
        """Keep an estimate, or only a bound if it lies beyond all values that the trials showed.

        Out there an estimate would only repeat the prior. The bound is the last value shown, or a
        nearer one if that is needed for it to hold with a probability of 95%.
        """
        if draws.mean() > shown.max():
            self.estimates[key] = bound(lower=min(shown.max(), float(np.quantile(draws, 0.05))))
        elif draws.mean() < shown.min():
            self.estimates[key] = bound(upper=max(shown.min(), float(np.quantile(draws, 0.95))))
        else:
            self.put(key, draws)
        return self.estimates[key]

    def draws(self, model: str, parameter: str, item: object = "") -> Array | None:
        estimate = self.estimates.get(Key(model, parameter, str(item)))
        return estimate.draws if estimate else None

    def summary(self, key: Key) -> dict[str, float] | None:
        """Return an estimate's mean and interval, unless there is no posterior."""
        return None if self.draws(*key) is None else self.estimates[key].summary

    def note(self, about: object, text: str, no_estimate: bool = False) -> None:
        self.notes.append(SizeNote(f"{self.name}, {about}: {text}.", no_estimate))

    def give_up(self, about: object, reason: str) -> None:
        self.note(about, f"{reason}, so nothing is estimated", no_estimate=True)

    def put_drift(self, model: str, item: str, drift: ResidualDrift | None) -> None:
        if drift is None:
            return
        self.drifts[Key(model, "drift", item)] = drift
        if drift.is_clear:
            self.note(
                ", ".join(filter(None, (TASK_OF_MODEL[model], item))),
                "the answers drifted during the task, so their intervals should be about "
                f"{drift.variance_ratio**0.5:.1f} times as wide",
            )

    def has_enough(self, about: str, count: int) -> bool:
        needed = self.settings.min_trials
        if count < needed:
            self.note(about, f"a fit needs {needed} valid trials, not {count}", no_estimate=True)
        return count >= needed

    def is_one_sided(self, task: str, choices: pd.Series) -> bool:
        shares = choices.value_counts(normalize=True)
        if choices.count() < self.settings.min_trials or shares.max() < _ONE_SIDED:
            return False
        self.give_up(task, f"answered {shares.idxmax()} on {shares.max():.0%} of trials")
        return True
