"""From a table of timed presses and speed comparisons to estimates and claims."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from belieflab.analysis.cache import run_jobs
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter, every_parameter
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.results import Progress, Result, Row, no_progress, statistics_table
from belieflab.analysis.timing import statistics
from belieflab.analysis.timing.claims import contrast_claims
from belieflab.analysis.timing.effects import TASK
from belieflab.analysis.timing.model import PRESSES
from belieflab.analysis.timing.people import (
    EXPERIMENTS,
    TimingParticipant,
    contrasts_shown,
    describe_presses,
    pooled_cells,
    read_people,
)
from belieflab.analysis.timing.rivals import DELAY
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_MAIN = ("contrast_delay", "contrast_exponent", "sigma", "lateness", "motor_weber")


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
    """Describe each person's presses, fit the observer, and judge the claim ``contrast-delay``.

    Presses are also predicted: from a person's own speed comparisons, if they have any under the
    same ID, and from the usual observer.

    Parameters
    ----------
    trials
        A table from ``load_trials``, in any order.
    settings
        By default, the shipped ones.
    progress
        Shows how far the fits are.

    Returns
    -------
    TimingResult
        With ``claims``, ``estimates``, ``statistics``, ``posteriors``, and the ``people`` that the
        figures take.

    Examples
    --------
    >>> trials = pd.DataFrame({"contrast": [0.1, 0.8], "response_s": [2.4, 2.0], "valid": True})
    >>> trials = trials.assign(participant="A", experiment=TASK, speed_deg_s=5.0, distance_deg=10.4)
    >>> analyze_timing(trials).left_out[-1]
    'A, the fit to the presses: a fit needs 60 usable trials, not 2.'
    """
    settings = settings or load_analysis_settings()
    people, left_out = read_people(trials, settings)
    for person in people:
        describe_presses(person, settings)
    due = [(person, model) for person in people for model in person.fittable]
    jobs = [person.job(model, settings) for person, model in due]
    fits = run_jobs(jobs, progress, "Fitting each person's speed prior", in_processes)
    estimates, unconverged, priors = [], [], set()
    for (person, model), fit in zip(due, fits, strict=True):
        if problem := fit if isinstance(fit, Failure) else fit.problem:
            unconverged.append(f"{person.name}, the fit to the {model}: {problem}.")
        if isinstance(fit, Failure):
            continue
        estimates += [_about(model) | {"participant": person.name} | row for row in fit.estimates]
        priors |= set(fit.priors)
        if not problem:
            person.fits[model] = fit
            if fit.prediction:
                person.predictions[model] = fit.prediction
    posteriors = stack_by_model(
        (model, {"participant": person.name}, fit.posterior)
        for person in people
        for model, fit in person.fits.items()
    )
    rows = _statistics(people, settings)
    result = TimingResult(
        estimates=[*estimates, *_delays(people)],
        statistics=statistics_table({"analysis": "timing", "experiment": TASK} | r for r in rows),
        claims=list(contrast_claims(people)),
        posteriors=posteriors,
        priors=sorted(priors),
        left_out=left_out,
        unconverged=unconverged,
        settings=settings,
        people=people,
        contrasts=contrasts_shown(people),
    )
    return add_population(result, timing_parameters(result))


def timing_parameters(result: Result) -> list[PopulationParameter]:
    return [replace(one, effects=one.name in _MAIN) for one in every_parameter(result.estimates)]


def _about(model: str) -> Row:
    return {"analysis": "timing", "experiment": EXPERIMENTS[model], "model": model}


def _delays(people: Sequence[TimingParticipant]) -> Iterator[Row]:
    """Yield the log delay of presses at the faintest contrast, which needs no observer."""
    for person in people:
        if delay := person.effects.get(PRESSES, {}).get(DELAY):
            about = _about(PRESSES) | {"participant": person.name, "parameter": "contrast_delay"}
            yield about | {"mean": delay.value, "lower": delay.lower, "upper": delay.upper}


def _statistics(people: Sequence[TimingParticipant], settings: AnalysisSettings) -> Iterator[Row]:
    yield from statistics.effect_statistics(people, contrasts_shown(people))
    yield from statistics.moment_rows(pooled_cells(people, settings.sampling))
    for person in people:
        yield from statistics.moment_rows(person.cells, participant=person.name)
        yield from statistics.prediction_statistics(person)
        yield from statistics.following_statistics(person)
        yield from statistics.claim_statistics(person)
