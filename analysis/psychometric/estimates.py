"""One function's estimates, or its bounds, or the reason why its trials give neither."""

import re
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.checks import misfit, threshold_differences
from belieflab.analysis.psychometric.function import Psychometric, fit_psychometric
from belieflab.analysis.psychometric.reading import CELL, CLEAR_Z, TaskReading, trend_parts
from belieflab.analysis.psychometric.settings import PsychometricSettings
from belieflab.analysis.results import WITHHELD
from belieflab.analysis.sampling import generator, interval
from belieflab.configs.analysis import Sampling

Summary = dict[str, float]
"""A mean with its 95% interval. A bound has only one end."""
_MIN_GAIN = 3.0
_AS_LIKELY = 0.15
_ONE_SIDED = 0.9
_MOST_LEVELS = 400


@dataclass
class FittedCurve:
    reading: TaskReading
    labels: dict[str, str]
    """Its participant, condition, phase and item."""
    levels: Array
    successes: Array
    """These two are in the order of the trials."""
    fit: Psychometric | None = None
    log_evidence: float = 0.0
    estimates: dict[str, Summary] = field(default_factory=dict)
    draws: dict[str, Array] = field(default_factory=dict)
    reasons: list[str] = field(default_factory=list)
    """Why an estimate is missing, or is only a bound."""
    deviance: float = np.nan
    misfit_p: float = np.nan
    drift_p: float = np.nan
    differences: dict[str, tuple[float, int]] = field(default_factory=dict)
    """By other column: the χ² and its degrees, of a test that its values share one threshold."""

    @property
    def name(self) -> str:
        return ", ".join(filter(None, self.labels.values()))


def fit_person(
    trials: pd.DataFrame,
    reading: TaskReading,
    others: list[str],
    settings: PsychometricSettings,
    sampling: Sampling,
) -> list[FittedCurve]:
    """Fit each function of one person in one task. The trials are in their order in time."""
    curves = []
    for values, own in trials.groupby(CELL):
        answers = (own[name].to_numpy(float) for name in ("level", "success"))
        curve = FittedCurve(reading, dict(zip(CELL, values, strict=True)), *answers)
        random = generator(sampling, "psychometric", reading.experiment, *values)
        estimate(curve, settings, random, (sampling.chains, sampling.draws))
        if curve.fit is not None:
            x, halves = reading.to_x(curve.levels), 2 * np.arange(len(own)) // len(own)
            curve.deviance, curve.misfit_p = misfit(curve.fit, x, curve.successes, random)
            groups = {name: own[name].astype(str).to_numpy() for name in others}
            curve.differences = {
                name: threshold_differences(curve.fit, x, curve.successes, group)
                for name, group in groups.items()
            }
            drift = threshold_differences(curve.fit, x, curve.successes, halves)
            curve.drift_p = float(stats.chi2.sf(*drift))
        curves.append(curve)
    return sorted(curves, key=lambda one: _numbers_in_order(one.labels["item"]))


def _numbers_in_order(label: str) -> list[object]:
    parts = re.split(r"(-?\d+(?:\.\d+)?)", label)
    return [float(part) if place % 2 else part for place, part in enumerate(parts)]


def estimate(
    curve: FittedCurve,
    settings: PsychometricSettings,
    random: np.random.Generator,
    shape: tuple[int, ...],
) -> None:
    """Fit a function, and keep what its trials say more of than the priors do."""
    reading, successes = curve.reading, curve.successes
    shown = (x := reading.to_x(curve.levels))[np.isfinite(x)]
    if not (reason := _why_no_fit(curve, x, settings.min_trials)):
        if len(set(shown)) > _MOST_LEVELS:
            x = np.round(x / (step := np.ptp(shown) / _MOST_LEVELS)) * step
        fit = fit_psychometric(
            x, successes, np.ones_like(x), reading.floor, random, shape, settings.function_priors
        )
        curve.log_evidence = fit.log_evidence
        reason = _why_only_guesses(curve, fit)
    if reason:
        curve.reasons.append(f"{reason}, so nothing is estimated")
        return
    curve.fit = fit
    curve.draws = {"threshold": reading.to_level(fit.centre), "slope": 1 / fit.width}
    curve.draws |= {"lapse": fit.lapse} | (
        {"false_alarm": fit.floor} if reading.floor is None else {}
    )
    if not shown.min() <= fit.centre.mean() <= shown.max():
        _bound_threshold(curve, fit, shown)
        return
    centre = {part: float(reading.to_level(one)) for part, one in interval(fit.centre).items()}
    ends = sorted([centre["lower"], centre["upper"]])
    curve.estimates = {name: interval(draws) for name, draws in curve.draws.items()}
    curve.estimates["threshold"] = centre | {"lower": ends[0], "upper": ends[1]}
    curve.estimates["slope"]["mean"] = float(np.exp(-np.log(fit.width).mean()))
    if fit.step_ratio > _AS_LIKELY:  # Only the prior would end the interval.
        least = float(np.quantile(curve.draws["slope"], 0.05))
        curve.estimates["slope"] = WITHHELD | {"lower": least}
        curve.reasons.append(
            f"the slope is over {least:.3g}. The answers would also fit a step, so only this bound "
            "can be given"
        )


def _why_no_fit(curve: FittedCurve, x: Array, fewest: int) -> str | None:
    successes, floor, count = curve.successes, curve.reading.floor, len(x)
    if count < fewest:
        return f"a fit needs {fewest} valid trials, not {count}"
    if len(set(x[np.isfinite(x)])) < 2:
        return "the level did not vary"
    if floor and stats.binom.cdf(successes.sum(), count, floor) < stats.norm.sf(CLEAR_Z):
        return f"only {successes.mean():.0%} were right, as if the task or the keys were reversed"
    total, variance = trend_parts(x, successes)
    if total < -CLEAR_Z * np.sqrt(variance):
        way = "more frequent" if curve.reading.falls else "rarer"
        return f"successes got {way} as the level grew, against the way in which the task is read"
    return None


def _why_only_guesses(curve: FittedCurve, fit: Psychometric) -> str | None:
    """A forced choice must beat chance. Other answers must beat a habit that ignores the level."""
    if curve.reading.kind == "forced-choice":
        if fit.gain >= _MIN_GAIN:
            return None
        return "the answers are not clearly better than guesses; all levels may have been too hard"
    share, count = curve.successes.mean(), len(curve.successes)
    if (
        fit.log_likelihood - count * (xlogy(share, share) + xlogy(1 - share, 1 - share))
        >= _MIN_GAIN
    ):
        return None
    if max(share, 1 - share) < _ONE_SIDED:
        return "the answers do not clearly follow the level"
    return (
        f"{max(share, 1 - share):.0%} of the answers were the same; the threshold lies beyond the "
        "levels shown, or the level was ignored"
    )


def _bound_threshold(curve: FittedCurve, fit: Psychometric, shown: Array) -> None:
    """Beyond the levels an estimate would repeat the prior. The bound holds with 95% or more."""
    too_easy = fit.centre.mean() < shown.min()
    if too_easy:
        x, why = (
            max(shown.min(), np.quantile(fit.centre, 0.95)),
            "at the hardest level shown, the answers were still good",
        )
    else:
        x, why = (
            min(shown.max(), np.quantile(fit.centre, 0.05)),
            "at the easiest level shown, the answers were still poor",
        )
    is_upper, bound = too_easy != curve.reading.falls, float(curve.reading.to_level(x))
    if curve.reading.kind != "forced-choice":
        why = "one answer was the more frequent at all levels"
    curve.estimates = {"threshold": WITHHELD | {"upper" if is_upper else "lower": bound}}
    curve.draws = {"threshold": curve.draws["threshold"]}
    curve.reasons.append(
        f"the threshold is {'under' if is_upper else 'over'} {bound:.3g}: {why}, so only this "
        "bound can be given"
    )
