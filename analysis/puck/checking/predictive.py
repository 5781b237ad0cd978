"""How well each rule's fits reproduce one phase's shots (Neupärtl 2022, figures 27 and 38)."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.puck.fits import BlockFit
from belieflab.analysis.puck.rules import EXPONENTS, LOSS_SHIFT
from belieflab.analysis.results import Row, statistic
from belieflab.analysis.sampling import generator, interval
from belieflab.configs.analysis import Sampling

OUTLIER_SDS = 3
_REPEATS = 100
_POOLED_REPEATS = 20
_BINS = 20
_DISTANCE_BINS = 10


@dataclass(frozen=True)
class ShotPrediction:
    """The actions that one rule predicts, beside those that were made."""

    edges: Array
    observed: Array
    """The density in each bin."""
    band: Array
    """The central 95% of the predicted densities, as two rows."""
    statistics: list[Row]


@dataclass(frozen=True)
class Residuals:
    """Actions minus the intentions that one rule infers under one loss, in bins of distance."""

    distance_m: Array
    mean: Array
    sem: Array
    statistics: list[Row]


def predict_actions(fits: Sequence[BlockFit], rule: str, sampling: Sampling) -> ShotPrediction:
    """Make each person's shots anew from their posterior, many times over."""
    repeats, outliers = [], np.zeros(1 + _REPEATS)
    for fit in fits:
        repeats.append(fit.predict(rule, _REPEATS, generator(sampling, fit.block.label, rule)))
        logs = np.log([fit.block.action, *repeats[-1]])
        deviations = logs - logs[1:].mean(axis=0)
        outliers += (abs(deviations) > OUTLIER_SDS * deviations[1:].std()).sum(axis=1)
    actions, predicted = np.concatenate([fit.block.action for fit in fits]), np.hstack(repeats)
    edges = np.linspace(0, np.quantile(actions, 0.995), _BINS + 1)
    counts = np.array([np.histogram(own, [*edges, np.inf])[0] for own in (actions, *predicted)])
    densities = counts[:, :-1] / len(actions) / edges[1]
    ks_d = stats.ks_2samp(actions, predicted[:_POOLED_REPEATS].ravel(), method="asymp").statistic
    expected = interval(outliers[1:])
    rows = [
        statistic("predictive_ks_d", ks_d, n=len(actions)),
        statistic("predictive_kl", stats.entropy(counts[0], counts[1:].sum(axis=0) + 0.5)),
        statistic("outliers", outliers[0], p=(outliers >= outliers[0]).mean(), n=len(actions)),
        statistic("predicted_outliers", expected.pop("mean"), **expected),
    ]
    return ShotPrediction(
        edges, densities[0], np.quantile(densities[1:], [0.025, 0.975], axis=0), rows
    )


def residuals_by_loss(fits: Sequence[BlockFit]) -> Iterator[tuple[tuple[str, str], Residuals]]:
    distance_m = np.concatenate([fit.block.distance_m for fit in fits])
    bins = np.array_split(np.argsort(distance_m), min(_DISTANCE_BINS, len(distance_m) // 2))
    for rule in EXPONENTS:
        for loss in LOSS_SHIFT:
            errors = np.concatenate(
                [fit.block.action - _intentions(fit, rule, loss) for fit in fits]
            )
            test = stats.spearmanr(errors, distance_m)
            row = statistic("residual_rho", test.statistic, p=test.pvalue, n=len(errors))
            binned = [
                (
                    distance_m[own].mean(),
                    errors[own].mean(),
                    errors[own].std(ddof=1) / len(own) ** 0.5,
                )
                for own in bins
            ]
            middles_m, means, sems = np.transpose(binned)
            yield (rule, loss), Residuals(middles_m, means, sems, [row])


def _intentions(fit: BlockFit, rule: str, loss: str) -> Array:
    block = fit.block
    at_middle = fit.integrals[rule, loss].mean_kg[block.puck_index] * block.action_per_kg
    return at_middle * (block.distance_m / block.middle_m) ** EXPONENTS[rule]
