"""Whether one phase's conclusions survive another loss and other noise."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.puck.checking.predictive import (
    Residuals,
    ShotPrediction,
    predict_actions,
    residuals_by_loss,
)
from belieflab.analysis.puck.claims import pooled_odds
from belieflab.analysis.puck.fits import NO_DRIFT, STUDENT, BlockFit
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup
from belieflab.analysis.puck.rules import EXPONENTS, LOSS_SHIFT
from belieflab.analysis.results import Row, statistic
from belieflab.configs.analysis import Sampling


@dataclass(frozen=True)
class PhaseChecks:
    predictions: dict[str, ShotPrediction]
    """By rule."""
    residuals: dict[tuple[str, str], Residuals]
    """By rule and loss."""
    statistics: list[Row]


def with_loss(rule: str, loss: str) -> str:
    """Name a variant of a model in the table of statistics."""
    return f"{rule}, {loss}"


def check_phase(group: PhaseGroup, masses: Sequence[MassGroup], sampling: Sampling) -> PhaseChecks:
    # Both rules are judged on the same shots.
    sampled = [fit for fit in group.fits if all(map(fit.converged, EXPONENTS))]
    predictions = {rule: predict_actions(sampled, rule, sampling) for rule in EXPONENTS if sampled}
    residuals = dict(residuals_by_loss(group.fits))
    rows = [*_student(group), *_drift(group), *_noise(sampled)]
    rows += _masses([own for own in masses if own.phase == group.phase])
    variances = np.concatenate([f.integrals["newtonian", f.loss].variance_kg2 for f in group.fits])
    rows.append(statistic("mass_variance_kg2", variances.mean(), model="newtonian"))
    for rule, prediction in predictions.items():
        rows += [row | {"model": rule} for row in prediction.statistics]
    for variant, own in residuals.items():
        rows += [row | {"model": with_loss(*variant)} for row in own.statistics]
    return PhaseChecks(predictions, residuals, [row | {"phase": group.phase} for row in rows])


def _student(group: PhaseGroup) -> Iterator[Row]:
    """Student-t noise does not drift here, so it is held against normal noise that does not."""
    for fit in group.fits:
        yield statistic("log_bf", fit.log_bf_under(STUDENT), model=STUDENT, **fit.block.about)
    log_bfs = group.log_bfs_under(STUDENT)
    values = {
        "log_bf": sum(log_bfs),
        "pooled_odds": pooled_odds(log_bfs),
        "people_favouring_linear": sum(log_bf < 0 for log_bf in log_bfs),
        "people_changing_sides": (np.sign(log_bfs) != np.sign(group.log_bfs_under(NO_DRIFT))).sum(),
        "log_bf_over_normal": sum(
            _either_rule(fit, STUDENT) - _either_rule(fit, NO_DRIFT) for fit in group.fits
        ),
    }
    for name, value in values.items():
        yield statistic(name, value, model=STUDENT, n=len(log_bfs))


def _either_rule(fit: BlockFit, variant: str) -> float:
    return np.logaddexp.reduce([fit.integrals[rule, variant].log_evidence for rule in EXPONENTS])


def _drift(group: PhaseGroup) -> Iterator[Row]:
    fits = [
        fit for fit in group.fits if ("drift_share", "") in fit.posteriors["newtonian"].summaries
    ]
    if fits:
        with_drift, without = (
            sum(fit.integrals["newtonian", variant].log_evidence for fit in fits)
            for variant in (fits[0].loss, NO_DRIFT)
        )
        about = {"model": "newtonian", "n": len(group.people)}
        yield statistic("log_bf_drift_over_none", with_drift - without, **about)


def _noise(fits: Sequence[BlockFit]) -> Iterator[Row]:
    """A rule that fits worse must put more down to motor noise."""
    noises = [
        [fit.posteriors[rule].summaries["sigma_action", ""]["mean"] for rule in EXPONENTS]
        for fit in fits
        if not fit.noises
    ]
    if len(noises) > 2:
        for rule, own in zip(EXPONENTS, np.transpose(noises), strict=True):
            yield statistic("mean_sigma_action", own.mean(), model=rule, n=len(own))
        test = stats.ttest_rel(*np.transpose(noises))
        yield statistic("sigma_action_f", test.statistic**2, p=test.pvalue, n=len(noises))


def _masses(groups: Sequence[MassGroup]) -> Iterator[Row]:
    """An error's p-value is that of a paired test against the loss with the least error."""
    models = {loss: with_loss("newtonian", loss) for loss in LOSS_SHIFT} | {STUDENT: STUDENT}
    known = [group for group in groups if group.true_kg]
    people = [name for group in known for name in group.participants]
    errors = {  # A person's pucks are not independent, so each person counts once.
        variant: pd.Series(
            [abs(kg - g.true_kg) for g in known for kg in g.variants[variant]], people, float
        )
        .groupby(level=0)
        .mean()
        for variant in models
    }
    best = min(LOSS_SHIFT, key=lambda loss: errors[loss].sum())
    for variant, model in models.items():
        for group in groups:
            about = {"model": model, "condition": group.condition, "item": group.item}
            yield statistic("mass_kg", group.variants[variant].mean(), n=len(group.people), **about)
        if len(own := errors[variant]):
            tested = variant != best and len(own) > 2
            p = stats.ttest_rel(own, errors[best]).pvalue if tested else np.nan
            yield statistic("mass_abs_error_kg", own.mean(), model=model, p=p, n=len(own))
