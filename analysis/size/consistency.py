"""Do the three tasks find the same biases? (Neupärtl 2022, figure 14).

Each point is one person's pair of objects. A person's pairs share objects, so they are not
independent: intervals come from resampling whole people.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import interval
from belieflab.analysis.size.person import SizeParticipant

TASK_OF_MODEL = {"choices": "s2afc", "moa": "moa", "d2afc": "d2afc"}
MIN_PEOPLE = 5
_RESAMPLES = 2000


@dataclass(frozen=True)
class Agreement:
    models: tuple[str, str]
    pairs: list[str]
    points: Array
    """Each point's log ratio bias in the first and in the second task, as two rows."""
    summaries: dict[str, dict[str, float]]
    """``correlation`` and the ``slope`` of second on first, given enough people."""


def agreements(people: Sequence[SizeParticipant], seed: int) -> list[Agreement]:
    found = []
    for models in combinations(TASK_OF_MODEL, 2):
        by_person = [points for person in people if (points := _points(person, *models))]
        if by_person:
            arrays = [np.array(list(points.values())).T for points in by_person]
            pairs = [pair for points in by_person for pair in points]
            summaries = _summaries(arrays, seed) if len(arrays) >= MIN_PEOPLE else {}
            found.append(Agreement(models, pairs, np.hstack(arrays), summaries))
    return found


def _points(person: SizeParticipant, first: str, second: str) -> dict[str, tuple[float, float]]:
    return {
        key.item: (own.summary["mean"], float(other.mean()))
        for key, own in person.estimates.items()
        if key[:2] == (first, "log_ratio_bias")
        and (other := person.draws(second, key.parameter, key.item)) is not None
    }


def _summaries(by_person: list[Array], seed: int) -> dict[str, dict[str, float]]:
    chosen = np.random.default_rng(seed).choice(len(by_person), (_RESAMPLES, len(by_person)))
    varied = (row for row in chosen if len(set(row)) > 1)
    resampled = np.array([_line(np.hstack([by_person[i] for i in row])) for row in varied]).T
    observed = _line(np.hstack(by_person))
    return {
        name: interval(values) | {"mean": value}
        for name, values, value in zip(("correlation", "slope"), resampled, observed, strict=True)
    }


def _line(points: Array) -> tuple[float, float]:
    (xx, xy), (_, yy) = np.cov(points)
    return float(xy / np.sqrt(xx * yy)), float(xy / xx)
