"""From a table of levels and choices to each person's psychometric functions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter, prior_shape
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.practice import is_practice
from belieflab.analysis.psychometric import function
from belieflab.analysis.psychometric.estimates import FittedCurve, fit_person
from belieflab.analysis.psychometric.reading import (
    CELL,
    TaskColumns,
    TaskReading,
    UnreadableTrials,
    read_task,
)
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    estimates_table,
    no_progress,
    statistic,
)
from belieflab.analysis.sampling import interval
from belieflab.analysis.selection import check_one_cell, check_one_source, one_spelling
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records.columns import CORRECT

MISFIT_LEVEL, CHECK_LEVEL = 0.01, 0.001
_FORCED_LOG_BF, _RULED_OUT = 1.0, -10.0
_MOST_VALUES = 12


@dataclass(frozen=True)
class PsychometricResult(Result):
    readings: list[TaskReading]
    curves: list[FittedCurve]
    cautions: list[str]
    """What the checks of the fits have found."""


def analyze_psychometric(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = no_progress,
    tasks: Mapping[str, TaskColumns] | None = None,
) -> PsychometricResult:
    """Fit a psychometric function for each person, condition, phase and item.

    Parameters
    ----------
    trials
        A table with the columns ``participant``, ``level`` and ``choice``, and perhaps others of
        ``load_trials``. Void trials and practice are left out.
    settings
        By default, the shipped ones.
    progress
        Shows how far the fits are.
    tasks
        What each experiment declares of its columns. ``belieflab analyze`` gives this.

    Returns
    -------
    PsychometricResult
        With ``estimates``, ``statistics``, ``posteriors``, and the ``curves`` for the figures.

    Examples
    --------
    >>> trials = pd.DataFrame({"participant": "A", "level": [-2, -1, 1, 2] * 10})
    >>> trials["choice"] = np.where(trials.level > 0, "right", "left")
    >>> analyze_psychometric(trials).readings[0].success
    'choice = right'
    """
    settings = settings or load_analysis_settings()
    readings, curves, left_out = [], [], []
    for experiment, own in _usable(trials, settings.psychometric.pool_phases).groupby("experiment"):
        columns = (tasks or {}).get(experiment, TaskColumns())
        try:
            curve = settings.psychometric.laid_over(columns.curve)
            reading, own = read_task(experiment, own, columns, curve)
        except UnreadableTrials as error:
            left_out.append(f"{experiment or 'The trials'}: {error}.")
            continue
        others = [name for name in columns.others if _may_matter(name, own, reading)]
        fitted = _fit_task(own, reading, others, settings, progress)
        if reading.may_be_forced:
            forced = replace(reading, kind="forced-choice")
            rival = _fit_task(own, forced, others, settings, progress)
            if _log_bayes_factor(rival, fitted) > _FORCED_LOG_BF:
                reading, fitted = forced, rival
        readings.append(reading)
        curves += fitted
    left_out += [f"{_name(one, readings)}: {why}." for one in curves for why in one.reasons]
    result = PsychometricResult(
        estimates=[
            _about(one) | {"parameter": name} | summary
            for one in curves
            for name, summary in one.estimates.items()
        ],
        statistics=[row for one in curves if one.fit for row in _statistics(one)],
        posteriors=stack_by_model(
            (one.reading.model, {"experiment": one.reading.experiment} | one.labels, one.draws)
            for one in curves
            if one.draws
        ),
        priors=_priors(readings, settings.psychometric.function_priors),
        left_out=left_out,
        settings=settings,
        readings=readings,
        curves=curves,
        cautions=list(_cautions(curves, readings)),
    )
    parameters = [one for reading in readings for one in _parameters(reading, settings)]
    measured = (
        row for one in curves for row in _measured(one, settings.psychometric.function_priors)
    )
    return add_population(result, parameters, estimates_table(measured))


def _parameters(reading: TaskReading, settings: AnalysisSettings) -> list[PopulationParameter]:
    own = partial(PopulationParameter, experiment=reading.experiment or None)
    return [
        own("threshold", scale="log" if reading.is_log else "identity"),
        own("slope", scale="log"),
        own("lapse", scale="logit", prior=stats.beta(1, settings.psychometric.lapse_prior)),
        own("false_alarm", scale="logit", prior=stats.beta(1, function.FALSE_ALARM_PRIOR)),
    ]


def _measured(curve: FittedCurve, priors: function.FunctionPriors) -> Iterator[Row]:
    """Yield a function's rows for the population. One without an estimate counts as missing.

    A slope that may be a step enters with its whole posterior. Its bound would be far too low.
    """
    of_kind = ["false_alarm"] if curve.reading.floor is None else []
    for name in ("threshold", "slope", "lapse", *of_kind):
        summary: Row = dict(curve.estimates.get(name, WITHHELD))
        if name == "slope" and name in curve.estimates:
            slopes = curve.draws[name]
            log_prior = priors.of_log_width(-np.log(slopes), curve.reading.to_x(curve.levels))
            summary = interval(slopes) | prior_shape(slopes, log_prior - np.log(slopes), "log")
        yield _about(curve) | {"parameter": name} | summary


def _usable(trials: pd.DataFrame, pool_phases: bool) -> pd.DataFrame:
    """Return the trials that count, in their order in time, with their labels as text."""
    if missing := [name for name in ("participant", "level", "choice") if name not in trials]:
        raise UserError(f"The psychometric analysis needs the columns {', '.join(missing)}.")
    check_one_source(trials)
    check_one_cell(trials)
    trials = trials.reset_index(drop=True)
    usable = np.isfinite(trials["level"].astype(float)) & trials["choice"].notna()
    if "valid" in trials:
        usable &= trials["valid"].eq(True)
    trials = trials.loc[usable & ~is_practice(trials)]
    labels = trials.reindex(columns=["experiment", "condition", "phase"])
    trials = trials.assign(**{name: one_spelling(labels[name]) for name in labels})
    in_time = [name for name in ("run", "trial") if name in trials]
    if pool_phases:
        trials, in_time = (
            trials.assign(phase=""),
            in_time[:-1],
        )  # Each phase numbers its own trials.
    trials = trials.astype({"participant": str, "level": float})
    return trials.sort_values(["participant", *in_time], kind="stable")


def _may_matter(name: str, trials: pd.DataFrame, reading: TaskReading) -> bool:
    """Whether a column sorts the trials into a few groups, and is not the answer itself."""
    if name in (*reading.by, *CELL, CORRECT) or name not in trials:
        return False
    by_value = trials["success"].groupby(trials[name].astype(str)).nunique()
    return 1 < len(by_value) <= _MOST_VALUES and bool(by_value.max() > 1)


def _fit_task(
    trials: pd.DataFrame,
    reading: TaskReading,
    others: list[str],
    settings: AnalysisSettings,
    progress: Progress,
) -> list[FittedCurve]:
    jobs = []
    for person, own in trials.groupby("participant"):
        own = own[[*CELL, "level", "success", *others]].reset_index(drop=True)
        call = partial(fit_person, own, reading, others, settings.psychometric, settings.sampling)
        jobs.append(Job(person, ("psychometric", reading.experiment, reading.kind), call))
    curves = []
    for fitted in run_jobs(jobs, progress, "Fitting psychometric functions"):
        if isinstance(fitted, Failure):
            raise fitted.error
        curves += fitted
    return curves


def _log_bayes_factor(first: list[FittedCurve], second: list[FittedCurve]) -> float:
    """Answers that only the second kind can fit, being far below chance, speak for it."""
    pairs = [(a.log_evidence, b.log_evidence) for a, b in zip(first, second, strict=True)]
    return float(sum(a - b if a else _RULED_OUT for a, b in pairs if b))


def _about(curve: FittedCurve) -> Row:
    reading = curve.reading
    about = {"analysis": "psychometric", "experiment": reading.experiment, "model": reading.model}
    return about | curve.labels


def _name(curve: FittedCurve, readings: list[TaskReading]) -> str:
    return f"{curve.name}, {curve.reading.experiment}" if len(readings) > 1 else curve.name


def _statistics(curve: FittedCurve) -> Iterator[Row]:
    about = _about(curve) | {"n": len(curve.levels)}
    yield statistic("deviance", curve.deviance, p=curve.misfit_p, **about)
    if not np.isnan(curve.drift_p):
        yield statistic("drift", stats.chi2.isf(curve.drift_p, 1), p=curve.drift_p, **about)


def _cautions(curves: list[FittedCurve], readings: list[TaskReading]) -> Iterator[str]:
    for reading in readings:
        own = [one for one in curves if one.reading == reading and one.fit]
        for name in own[0].differences if own else ():
            if stats.chi2.sf(*np.sum([one.differences[name] for one in own], 0)) < CHECK_LEVEL:
                yield (
                    f"In {reading.experiment}, the threshold differs with '{name}', over which "
                    "the fits pool. That makes their slopes too shallow. If it belongs to the "
                    "stimulus, add it to psychometric.by."
                )
    for curve in curves:
        if curve.misfit_p < MISFIT_LEVEL:
            yield f"{_name(curve, readings)}: the function does not fit the answers."
        if curve.drift_p < CHECK_LEVEL:
            yield (
                f"{_name(curve, readings)}: the threshold changed from the first half of the "
                "trials to the second, so its interval is too narrow and the slope too shallow."
            )


def _priors(readings: list[TaskReading], given: function.FunctionPriors) -> list[str]:
    priors = [
        "threshold: flat on the level's scale, to half the range of levels beyond each end",
        f"slope × range of levels ~ LogNormal(log {1 / function.USUAL_WIDTH:g}, "
        f"{given.log_width_sd:g}), from {1 / function.WIDEST:g} to {1 / function.NARROWEST:g}",
        f"lapse ~ Beta(1, {given.lapse:g}), up to {function.MAX_LAPSE:g}",
    ]
    if any(reading.kind == "yes-no" for reading in readings):
        beta, most = function.FALSE_ALARM_PRIOR, function.MAX_FALSE_ALARM
        priors.append(f"false_alarm ~ Beta(1, {beta:g}), up to {most:g}")
    return priors
