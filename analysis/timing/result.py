"""From a table of timed presses and speed comparisons to estimates."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from belieflab.analysis.cache import run_jobs
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.practice import is_practice, practice_notes
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    comparisons_table,
    estimates_table,
    no_progress,
    statistics_table,
)
from belieflab.analysis.sampling import generator, interval
from belieflab.analysis.selection import check_one_source
from belieflab.analysis.timing import statistics
from belieflab.analysis.timing.effects import (
    CELL,
    FEWEST_IN_CELL,
    TASK,
    cell_moments,
    usable_presses,
)
from belieflab.analysis.timing.people import (
    COMPARED,
    COMPARISONS,
    PRESSES,
    USUAL,
    TimingParticipant,
)
from belieflab.analysis.timing.predictions import predict
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.observers.speed import USUAL_PERCEPTION, Stimuli

_EXPERIMENTS = {PRESSES: TASK, COMPARISONS: "speed-2afc"}
_STIMULUS = [*CELL, "distance_deg"]


@dataclass(frozen=True)
class TimingResult(Result):
    people: list[TimingParticipant]
    contrasts: list[float]
    """Those of the presses, lowest first; without presses, those that are predicted."""


def analyze_timing(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = no_progress,
) -> TimingResult:
    """Describe each person's presses, fit the observer to them, and predict them.

    ``trials`` is a table from ``load_trials``. The prediction comes from a person's own speed
    comparisons, if they have any under the same ID, and from the usual observer.
    """
    settings = settings or load_analysis_settings()
    check_one_source(trials)
    trials = trials.loc[trials["experiment"].isin(_EXPERIMENTS.values())]
    if trials.empty:
        raise UserError(
            f"The timing analysis needs trials of {' or '.join(_EXPERIMENTS.values())}."
        )
    presses, left_out = usable_presses(trials)
    compared = trials["experiment"] != _EXPERIMENTS[PRESSES]
    left_out += practice_notes(trials.loc[compared])
    trials = trials.loc[~(compared & is_practice(trials))]
    people, due = [], []
    for name, own in trials.groupby("participant", sort=False):
        people.append(person := _person(name, own, presses, settings))
        left_out += _notes(person, own)
        for model in (m for m, task in _EXPERIMENTS.items() if task in set(own["experiment"])):
            if reason := person.why_no_fit(model, settings.timing.min_trials):
                left_out.append(f"{name}, the fit to the {model}: {reason}.")
            else:
                due.append((person, model))
    jobs = [person.job(model, settings) for person, model in due]
    fits = run_jobs(jobs, progress, "Fitting each person's speed prior", in_processes)
    estimates, unconverged = [], []
    for (person, model), fit in zip(due, fits, strict=True):
        if problem := fit if isinstance(fit, Failure) else fit.posterior.problem:
            unconverged.append(f"{person.name}, the fit to the {model}: {problem}.")
        if isinstance(fit, Failure):
            continue
        if not problem:
            person.fits[model], person.predictions[model] = fit, fit.prediction
        for (parameter, _), summary in fit.posterior.summaries.items():
            about = _about(model, parameter) | {"participant": person.name}
            estimates.append(about | summary | (WITHHELD if problem else {}))
    contrasts = sorted(set(presses["contrast"]) or set(people[0].shown.contrast))
    labelled = [
        (model, {"participant": person.name}, {parameter: draws})
        for person in people
        for model, fit in person.fits.items()
        for (parameter, _), draws in fit.posterior.draws.items()
    ]
    rows = _statistics(people, contrasts, settings)
    return TimingResult(
        estimates=estimates_table([*estimates, *_group_estimates(people)]),
        comparisons=comparisons_table(()),
        statistics=statistics_table({"analysis": "timing", "experiment": TASK} | r for r in rows),
        posteriors=stack_by_model(labelled),
        left_out=left_out,
        unconverged=unconverged,
        settings=settings,
        people=people,
        contrasts=contrasts,
    )


def pooled_cells(people: Sequence[TimingParticipant], settings: AnalysisSettings) -> pd.DataFrame:
    """Return the moments of these people's presses thrown together."""
    presses = pd.concat([person.presses for person in people])
    return cell_moments(presses, generator(settings.sampling, "timing", "pooled"))


def _person(
    name: str, own: pd.DataFrame, every: pd.DataFrame, settings: AnalysisSettings
) -> TimingParticipant:
    presses = every.loc[every["participant"] == name]
    compared = own.loc[own["valid"] & (own["experiment"] == _EXPERIMENTS[COMPARISONS])]
    cells = cell_moments(presses, generator(settings.sampling, name, "moments"))
    if cells.empty:
        shown, trained = _papers_stimuli(0.1, 0.3, 0.8), _papers_stimuli(0.3)
    else:
        shown = _stimuli(presses.merge(cells.index.to_frame(index=False)))
        trained = _stimuli(own.loc[own["feedback"].fillna(False) & (own["experiment"] == TASK)])
    person = TimingParticipant(
        name, presses, compared.reindex(columns=COMPARED), cells, shown, trained
    )
    if not cells.empty:
        assumed = settings.timing.model_dump(include={"time_cost", "motor_weber"})
        person.predictions[USUAL] = predict([USUAL_PERCEPTION._asdict() | assumed], shown, trained)
    return person


def _papers_stimuli(*contrasts: float) -> Stimuli:
    """Return the paper's seven speeds and its distance, at each of these contrasts."""
    speeds_deg_s = np.linspace(3, 10, 7).round(4)
    contrast, speed_deg_s = np.array(list(product(contrasts, speeds_deg_s))).T
    return Stimuli(speed_deg_s, contrast, np.full(len(contrast), 10.4))


def _stimuli(trials: pd.DataFrame) -> Stimuli:
    return Stimuli(
        **dict(zip(_STIMULUS, np.unique(trials[_STIMULUS].to_numpy(float), axis=0).T, strict=True))
    )


def _notes(person: TimingParticipant, own: pd.DataFrame) -> Iterator[str]:
    presses, name = person.presses, person.name
    if wild := presses["wild"].sum():
        yield f"{name}: {wild} wild presses stay out of the moments. The fit takes them as lapses."
    if few := len(presses) - wild - person.cells["n"].sum():
        yield (
            f"{name}: {few:.0f} presses stay out of the moments, because their speed and contrast "
            f"have fewer than {FEWEST_IN_CELL}."
        )
    if void := (own["experiment"] != TASK).sum() - len(person.comparisons):
        yield f"{name}: {void} invalid comparisons."
    for column in ("phase", "condition"):
        if len(labels := presses[column].dropna().unique()) > 1:
            yield f"{name}: the {column}s {', '.join(labels)} are pooled."


def _about(model: str, parameter: str) -> Row:
    experiment = _EXPERIMENTS[model]
    return {"analysis": "timing", "experiment": experiment, "model": model, "parameter": parameter}


def _group_estimates(people: Sequence[TimingParticipant]) -> Iterator[Row]:
    every = defaultdict(list)
    for person in people:
        for model, fit in person.fits.items():
            for (parameter, _), draws in fit.posterior.draws.items():
                every[model, parameter].append(draws)
    for key, own in every.items():
        yield _about(*key) | interval(np.mean(own, axis=0))


def _statistics(
    people: Sequence[TimingParticipant], contrasts: Sequence[float], settings: AnalysisSettings
) -> Iterator[Row]:
    yield from statistics.effect_statistics(people, contrasts)
    yield from statistics.moment_rows(pooled_cells(people, settings))
    for person in people:
        yield from statistics.moment_rows(person.cells, participant=person.name)
        yield from statistics.prediction_statistics(person)
        yield from statistics.following_statistics(person)
