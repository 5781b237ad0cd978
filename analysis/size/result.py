"""From a table of the size tasks' trials to estimates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.computing.parallel import Failure, in_threads
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import (
    Progress,
    Result,
    comparisons_table,
    estimates_table,
    no_progress,
    statistics_table,
)
from belieflab.analysis.sampling import interval
from belieflab.analysis.selection import check_one_source
from belieflab.analysis.size.adjustments import estimate_from_adjustments
from belieflab.analysis.size.beliefs import estimate_beliefs
from belieflab.analysis.size.consistency import TASK_OF_MODEL, Agreement, agreements
from belieflab.analysis.size.judgements import estimate_from_judgements
from belieflab.analysis.size.network import estimate_believed_distances
from belieflab.analysis.size.person import Key, SizeParticipant
from belieflab.analysis.size.spans import SpanPair, estimate_spans, span_pairs, span_statistics
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records.schema import PRACTICE

_TASK_OF_MODEL = TASK_OF_MODEL | {"samples": "s2afc", "network": "moa", "span": "hand-span"}
_AVERAGED = ("size_m", "sigma_angle_rad", "log_ratio_bias")
_TRUE_SIZES = {"object": "true_size_m"} | {
    f"{role}_object": f"{role}_size_m" for role in ("fixed", "moved", "left", "right")
}


@dataclass(frozen=True)
class SizeResult(Result):
    people: list[SizeParticipant]
    agreements: list[Agreement]
    span_pairs: list[SpanPair]
    true_m: dict[str, float]


def analyze_sizes(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = no_progress,
) -> SizeResult:
    """Estimate size beliefs and distance biases from whichever of the tasks each person has done.

    ``trials`` is a table from ``load_trials``. Practice and invalid trials are left out.
    """
    settings = settings or load_analysis_settings()
    check_one_source(trials)
    trials = trials.loc[trials["experiment"].isin(_TASK_OF_MODEL.values())]
    everyone = list(trials["participant"].unique())
    practice = is_practice(trials)
    renamed = trials.loc[practice & (trials["phase"] != PRACTICE), "phase"].value_counts()
    trials = trials.loc[~practice]
    true_m = _true_sizes(trials)
    objects = trials["object"].nunique() if "object" in trials else 0
    own = dict(list(trials.groupby("participant")))
    calls = [
        partial(
            _analyse_person,
            SizeParticipant(name, settings, true_m=true_m),
            own.get(name, trials[:0]),
            objects,
        )
        for name in everyone
    ]
    people = []
    for person in progress(in_threads(calls), "Fitting each person's size beliefs", len(calls)):
        if isinstance(person, Failure):
            raise person.error
        people.append(person)
    found = agreements(people, settings.sampling.seed)
    pairs = span_pairs(people)
    tests = span_statistics(pairs, settings.sampling.seed)
    return SizeResult(
        statistics=statistics_table({"analysis": "size"} | row for row in tests),
        span_pairs=pairs,
        estimates=estimates_table({"analysis": "size"} | row for row in _rows(people, found)),
        comparisons=comparisons_table(()),
        posteriors=stack_by_model(
            (
                key.model,
                {"participant": person.name, "item": key.item},
                {key.parameter: estimate.draws},
            )
            for person in people
            for key, estimate in person.estimates.items()
            if estimate.draws is not None
        ),
        left_out=[
            f"The phase '{name}' is taken for practice: {n} trials." for name, n in renamed.items()
        ]
        + [note for person in people for note in person.notes],
        unconverged=[line for person in people for line in person.unconverged],
        settings=settings,
        people=people,
        agreements=found,
        true_m=true_m,
    )


def _analyse_person(person: SizeParticipant, trials: pd.DataFrame, objects: int) -> SizeParticipant:
    tasks = dict(list(trials.loc[trials["valid"]].groupby("experiment")))
    if not tasks:
        person.note("all tasks", "there are no valid trials beyond the practice")
    for task, count in trials.loc[~trials["valid"]].groupby("experiment").size().items():
        person.note(task, f"{count} void or invalid trials")
    for task, own in tasks.items():
        for column in ("phase", "condition"):
            if len(labels := own[column].dropna().unique()) > 1:
                person.note(task, f"the {column}s {', '.join(labels)} are pooled")
    if "s2afc" in tasks:
        estimate_beliefs(person, tasks["s2afc"], objects)
    if "hand-span" in tasks:
        estimate_spans(person, tasks["hand-span"])
    if "d2afc" in tasks:
        estimate_from_judgements(person, tasks["d2afc"])
    if "moa" in tasks:
        estimate_from_adjustments(person, tasks["moa"])
        estimate_believed_distances(person)
        if "s2afc" not in tasks:
            person.note("network", "believed distances need size beliefs from s2afc")
    return person


def _true_sizes(trials: pd.DataFrame) -> dict[str, float]:
    """Return each object's size, smallest first. A bias means nothing if that differs by task."""
    sizes: dict[str, float] = {}
    first_seen: dict[str, str] = {}
    for names, column in _TRUE_SIZES.items():
        columns = [names, column, "participant", "experiment"]
        shown = trials[columns].dropna().drop_duplicates() if names in trials else trials[:0]
        for name, size_m, participant, task in shown.to_numpy():
            first = first_seen.setdefault(name, f"{participant}'s {task}")
            if not np.isclose(sizes.setdefault(name, size_m), size_m):
                raise UserError(
                    f"'{name}' is {sizes[name]:g} m across in {first} and {size_m:g} m in "
                    f"{participant}'s {task}, so its biases cannot be compared. Correct the "
                    "table, or analyse those sessions apart."
                )
    return dict(sorted(sizes.items(), key=lambda entry: entry[1]))


def _rows(
    people: Sequence[SizeParticipant], found: Sequence[Agreement]
) -> Iterator[dict[str, Any]]:
    averaged: dict[Key, list[Any]] = defaultdict(list)
    for person in people:
        for key, estimate in person.estimates.items():
            yield _about(key) | {"participant": person.name} | estimate.summary
            if key.parameter in _AVERAGED and estimate.draws is not None:
                averaged[key].append(estimate.draws)
    for key, draws in averaged.items():
        yield _about(key) | interval(np.mean(draws, axis=0))
    for agreement in found:
        item = " and ".join(TASK_OF_MODEL[model] for model in agreement.models)
        for parameter, summary in agreement.summaries.items():
            yield Key("consistency", parameter, item)._asdict() | summary


def _about(key: Key) -> dict[str, Any]:
    return key._asdict() | {"experiment": _TASK_OF_MODEL[key.model]}
