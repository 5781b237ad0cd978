"""From a table of the size tasks' trials to estimates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.grid import Array
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Progress, Result, Row, no_progress, statistic
from belieflab.analysis.sampling import generator, interval
from belieflab.analysis.selection import check_one_cell, check_one_source
from belieflab.analysis.size.adjustments import estimate_from_adjustments
from belieflab.analysis.size.beliefs import estimate_beliefs
from belieflab.analysis.size.claims.agreement import size_claims
from belieflab.analysis.size.claims.bias import (
    bias_claims,
    bias_statistics,
    biases_of,
    size_parameters,
)
from belieflab.analysis.size.consistency import Agreement, agreements
from belieflab.analysis.size.judgements import estimate_from_judgements
from belieflab.analysis.size.network import estimate_believed_distances
from belieflab.analysis.size.order import in_order
from belieflab.analysis.size.person import TASK_OF_MODEL, Key, Pair, SizeParticipant
from belieflab.analysis.size.report.priors import size_priors
from belieflab.analysis.size.settings import SizeSettings
from belieflab.analysis.size.spans import SpanPair, estimate_spans, span_pairs, span_statistics
from belieflab.configs.analysis import AnalysisSettings, Sampling, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records.schema import PRACTICE

_TRUE_SIZES = {"object": "true_size_m"} | {
    f"{role}_object": f"{role}_size_m" for role in ("fixed", "moved", "left", "right")
}


@dataclass(frozen=True)
class SizeResult(Result):
    people: list[SizeParticipant]
    agreements: list[Agreement]
    span_pairs: list[SpanPair]
    true_m: dict[str, float]

    @property
    def has_fit(self) -> bool:
        """A bound counts too."""
        return any(person.estimates for person in self.people)


def analyze_sizes(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = no_progress,
) -> SizeResult:
    """Estimate size beliefs and distance biases from whichever of the tasks each person has done.

    Parameters
    ----------
    trials
        A table from ``load_trials``, in any order. Practice and invalid trials are left out.
    settings
        The analysis settings.
    progress
        Passes on the people as they are fitted.

    Returns
    -------
    SizeResult
        With ``estimates``, ``statistics``, ``claims``, ``posteriors`` and ``left_out``.

    Examples
    --------
    >>> spans = pd.DataFrame({"object": "tennis", "true_size_m": 0.066, "span_m": [0.06, 0.07]})
    >>> about = {"participant": "P01", "experiment": "hand-span", "phase": "main", "valid": True}
    >>> analyze_sizes(spans.assign(**about)).estimates["mean"].round(3).tolist()[0]
    0.065
    """
    settings = settings or load_analysis_settings()
    check_one_source(trials)
    check_one_cell(trials)
    trials = trials.loc[trials["experiment"].isin(TASK_OF_MODEL.values())]
    everyone = sorted(trials["participant"].unique())
    practice = is_practice(trials)
    renamed = trials.loc[practice & (trials["phase"] != PRACTICE)].groupby("phase").size()
    trials = trials.loc[~practice].drop(columns="path", errors="ignore")
    true_m = _true_sizes(trials)
    own = dict(list(trials.groupby("participant")))
    shared = (settings.size, settings.sampling, true_m)
    jobs = [
        Job(name, ("size",), partial(_fit_person, name, *shared, own.get(name, trials[:0])))
        for name in everyone
    ]
    if trials["experiment"].eq("hand-span").all():  # These are too quick to be worth a cache.
        fits: list[Any] = [job.call() for job in jobs]
    else:
        fits = run_jobs(jobs, progress, "Fitting each person's size beliefs")
    people, failed = [], []
    for name, fitted in zip(everyone, fits, strict=True):
        if isinstance(fitted, Failure):
            failed.append(f"{name}, size tasks: {fitted}.")
            fitted = {"tasks": sorted(own[name]["experiment"].unique())}
        people.append(SizeParticipant(name, *shared, **fitted))

    found, pairs = agreements(people), span_pairs(people)
    population = _population_draws(found, settings.sampling)
    statistics = [*span_statistics(pairs, settings.sampling.seed), *_drift_statistics(people)]
    draws = [
        (key.model, {"participant": one.name, "item": key.item}, {key.parameter: estimate.draws})
        for one in people
        for key, estimate in one.estimates.items()
        if estimate.draws is not None
    ]
    draws += [(key.model, {"item": key.item}, {key.parameter: d}) for key, d in population.items()]
    rows = [*_rows(people), *(key._asdict() | interval(d) for key, d in population.items())]
    result = SizeResult(
        estimates=pd.DataFrame({"analysis": "size"} | row for row in rows),
        posteriors=stack_by_model(draws),
        priors=size_priors({row["model"] for row in rows}, settings.size.priors),
        left_out=[
            *(
                f"The phase '{name}' is taken for practice: {n} trials."
                for name, n in renamed.items()
            ),
            *(note.text for person in people for note in person.notes),
        ],
        unconverged=failed,
        settings=settings,
        people=people,
        agreements=found,
        span_pairs=pairs,
        true_m=true_m,
    )
    result = add_population(result, parameters_of(result, true_m))
    biases = biases_of(result.measurements, true_m)
    statistics += bias_statistics(biases)
    return replace(
        result,
        statistics=pd.DataFrame({"analysis": "size"} | row for row in statistics),
        claims=[*size_claims(found), *bias_claims(biases, people)],
    )


def parameters_of(result: Result, true_m: dict[str, float]) -> list[PopulationParameter]:
    objects = result.estimates.loc[result.estimates["parameter"] == "size_m", "item"].unique()
    return size_parameters(result.settings.size.priors, list(objects), true_m)


def _fit_person(
    name: str,
    settings: SizeSettings,
    sampling: Sampling,
    true_m: dict[str, float],
    trials: pd.DataFrame,
) -> dict[str, Any]:
    """Return the fields of a ``SizeParticipant`` that were not given, for the cache."""
    person = SizeParticipant(name, settings, sampling, true_m)
    _analyse_person(person, trials)
    given = ("name", "settings", "sampling", "true_m")
    return {field: value for field, value in vars(person).items() if field not in given}


def _analyse_person(person: SizeParticipant, trials: pd.DataFrame) -> None:
    valid = trials.loc[trials["valid"]]
    tasks = {str(task): in_order(own) for task, own in valid.groupby("experiment")}
    person.tasks = list(tasks)
    person.items_shown = [(task, item) for task, own in tasks.items() for item in _items(task, own)]
    if not tasks:
        person.note("all tasks", "there are no valid trials beyond the practice")
    for task, count in trials.loc[~trials["valid"]].groupby("experiment").size().items():
        person.note(task, f"{count} void or invalid trials")
    for task, own in tasks.items():
        for column in own.columns.intersection(["phase", "condition"]):
            if len(labels := own[column].dropna().unique()) > 1:
                person.note(task, f"the {column}s {', '.join(labels)} are pooled")
    if "s2afc" in tasks:
        estimate_beliefs(person, tasks["s2afc"])
    if "hand-span" in tasks:
        estimate_spans(person, tasks["hand-span"])
    if "d2afc" in tasks:
        estimate_from_judgements(person, tasks["d2afc"])
    if "moa" in tasks:
        estimate_from_adjustments(person, tasks["moa"])
        estimate_believed_distances(person)
        if "s2afc" not in tasks:
            person.note("network", "believed distances need size beliefs from s2afc")


def _items(task: str, trials: pd.DataFrame) -> list[str]:
    if roles := {"moa": ("fixed", "moved"), "d2afc": ("left", "right")}.get(task):
        return [str(pair) for pair, _ in Pair.split(trials, *roles)]
    return sorted(map(str, trials["object"].unique()))


def _true_sizes(trials: pd.DataFrame) -> dict[str, float]:
    """Return each object's size, smallest first. A bias means nothing if that differs by task."""
    sizes: dict[str, float] = {}
    first_seen: dict[str, str] = {}
    for names, column in _TRUE_SIZES.items():
        columns = [names, column, "participant", "experiment"]
        shown = trials[columns].dropna().drop_duplicates() if names in trials else trials[:0]
        for name, size_m, participant, task in sorted(
            map(tuple, shown.to_numpy()), key=_by_session
        ):
            first = first_seen.setdefault(name, f"{participant}'s {task}")
            if not np.isclose(sizes.setdefault(name, size_m), size_m):
                raise UserError(
                    f"'{name}' is {sizes[name]:g} m across in {first} and {size_m:g} m in "
                    f"{participant}'s {task}, so its biases cannot be compared. Correct the "
                    "table, or analyse those sessions apart."
                )
    return dict(sorted(sizes.items(), key=lambda entry: entry[::-1]))


def _by_session(row: tuple[Any, ...]) -> tuple[Any, ...]:
    return row[2:] + row[:2]


def _population_draws(found: Sequence[Agreement], sampling: Sampling) -> dict[Key, Array]:
    shape = (sampling.chains, sampling.draws)
    return {
        Key("consistency", parameter, one.item): draws
        for one in found
        for parameter, draws in one.draws(shape, generator(sampling, one.item)).items()
    }


def _rows(people: Sequence[SizeParticipant]) -> Iterator[Row]:
    for person in people:
        for key, estimate in person.estimates.items():
            yield _about(key) | {"participant": person.name} | estimate.summary


def _drift_statistics(people: Sequence[SizeParticipant]) -> Iterator[Row]:
    for person in people:
        for key, drift in person.drifts.items():
            cells = {"participant": person.name, "p": drift.p, "n": drift.trials}
            yield statistic("drift", drift.variance_ratio, **_labels(key), **cells)


def _labels(key: Key) -> Row:
    return {"experiment": TASK_OF_MODEL[key.model], "model": key.model, "item": key.item}


def _about(key: Key) -> Row:
    return _labels(key) | {"parameter": key.parameter}
