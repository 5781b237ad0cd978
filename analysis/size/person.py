"""All that is known of one participant, filled in by each step of the analysis."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric import Psychometric
from belieflab.analysis.sampling import generator, interval
from belieflab.configs.analysis import AnalysisSettings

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
        """Group trials by the pair of objects in two roles, such as left and right."""
        columns = [f"{role}_{what}" for role in (first, second) for what in ("object", "size_m")]
        pairs = [Pair.of(*row) for row in trials[columns].itertuples(index=False)]
        return [(pair, trials.loc[[one == pair for one in pairs]]) for pair in sorted(set(pairs))]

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
    """By chain and draw; none if the estimate is withheld, or is no posterior."""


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


@dataclass
class SizeParticipant:
    name: str
    settings: AnalysisSettings
    estimates: dict[Key, SizeEstimate] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    unconverged: list[str] = field(default_factory=list)
    true_m: dict[str, float] = field(default_factory=dict)
    chains: dict[str, list[SizeChains]] = field(default_factory=dict)
    discrimination: Judgements | None = None
    comparisons: dict[Pair, Judgements] = field(default_factory=dict)
    adjustments: dict[Pair, pd.DataFrame] = field(default_factory=dict)
    poses: dict[str, HandPoses] = field(default_factory=dict)

    @property
    def draws_shape(self) -> tuple[int, int]:
        return self.settings.sampling.chains, self.settings.sampling.draws

    def random(self, *key: str) -> np.random.Generator:
        """Return a generator that does not depend on which other fits there are."""
        return generator(self.settings.sampling, self.name, *key)

    def put(self, key: Key, draws: Array) -> None:
        self.estimates[key] = SizeEstimate(interval(draws), draws)

    def draws(self, model: str, parameter: str, item: object = "") -> Array | None:
        estimate = self.estimates.get(Key(model, parameter, str(item)))
        return estimate.draws if estimate else None

    def summary(self, key: Key) -> dict[str, float] | None:
        """Return an estimate's mean and interval, unless there is none or it is withheld."""
        return None if self.draws(*key) is None else self.estimates[key].summary

    def note(self, about: object, text: str) -> None:
        self.notes.append(f"{self.name}, {about}: {text}.")

    def has_enough(self, about: str, trials: pd.DataFrame) -> bool:
        needed = self.settings.size.min_trials
        if len(trials) < needed:
            self.note(about, f"a fit needs {needed} valid trials, not {len(trials)}")
        return len(trials) >= needed

    def is_one_sided(self, task: str, choices: pd.Series) -> bool:
        shares = choices.value_counts(normalize=True)
        if choices.count() < self.settings.size.min_trials or shares.max() < _ONE_SIDED:
            return False
        text = (
            f"answered {shares.idxmax()} on {shares.max():.0%} of trials, so nothing is estimated"
        )
        self.note(task, text)
        return True
