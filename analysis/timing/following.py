"""How well a fitted observer follows a person's mean presses, and their comparisons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import xlogy

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.function import FunctionPriors, fit_psychometric
from belieflab.analysis.timing.choices import (
    CONDITION,
    ComparisonIntegrals,
    binomial_log_likelihood,
    count_pairs,
)
from belieflab.analysis.timing.predictions import PressPrediction, Values, perception_of

_FEWEST_IN_CONDITION = 20
_DRAWS, _PRIORS = 2000, FunctionPriors(log_width_sd=1.0)
_BINS = 10
MISFIT_LEVEL = 0.001
PRESS_TOLERANCE, SHARE_TOLERANCE = 0.05, 0.1


@dataclass(frozen=True)
class Misfit:
    """The RMS gap between fitted and observed values, beyond what sampling noise would give."""

    excess: float
    p: float
    tolerance: float

    @property
    def is_small(self) -> bool:
        """With enough trials any model is rejected, so a small gap passes too."""
        return self.p >= MISFIT_LEVEL or self.excess <= self.tolerance


@dataclass(frozen=True)
class Following:
    log_likelihoods: dict[str, float]
    """Of the ``observer``, of one curve that is ``blind`` to contrast, and of ``separate`` ones."""
    bins: Array
    """Rows of the predicted share of "faster", the observed share, and the number of trials."""
    matches: Array
    """Rows of test over reference contrast, and the log speed ratio that matches: by the person,
    and by the observer."""
    misfit: Misfit
    """Of the share of "faster" in each condition."""


def press_misfit(cells: pd.DataFrame, prediction: PressPrediction) -> Misfit:
    """Compare the mean presses, in shares of the fitted ones."""
    fitted = prediction.table().reindex(cells.index)
    variance = fitted["variance_s2"] / cells["n"] / fitted["mean_s"] ** 2
    return _misfit(cells["mean_s"] / fitted["mean_s"] - 1, variance, cells["n"], PRESS_TOLERANCE)


def following(trials: pd.DataFrame, observers: list[Values]) -> Following:
    pairs, integrals = count_pairs(trials), ComparisonIntegrals(trials)
    shares = []
    for one in observers:
        [seems_faster] = integrals.seems_faster(np.array([perception_of(one)]))
        shares.append(one["lapse"] / 2 + (1 - one["lapse"]) * seems_faster)
    pairs["share"] = np.mean(shares, axis=0)
    pairs["log_ratio"] = np.log(pairs["test_speed_deg_s"] / pairs["ref_speed_deg_s"])
    pairs["expected"] = pairs["share"] * pairs["trials"]
    separate, matches = 0.0, []
    for (_, ref_contrast, test_contrast), own in pairs.groupby(CONDITION):
        fit, match = _curve(own, "faster")
        separate += fit
        if own["trials"].sum() >= _FEWEST_IN_CONDITION and not np.isnan(match):
            matches.append((test_contrast / ref_contrast, match, _curve(own, "expected")[1]))
    sums = pairs.groupby((pairs["share"] * _BINS).astype(int))[
        ["expected", "faster", "trials"]
    ].sum()
    fits = {
        "observer": binomial_log_likelihood(*pairs[["share", "faster", "trials"]].to_numpy().T),
        "blind": _curve(pairs, "faster")[0],
        "separate": separate,
    }
    bins = np.column_stack(
        [sums[["expected", "faster"]].div(sums["trials"], axis=0), sums["trials"]]
    )
    pairs["variance"] = pairs["expected"] * (1 - pairs["share"])
    own = pairs.groupby(CONDITION).sum()
    gap, count = (own["faster"] - own["expected"]) / own["trials"], own["trials"]
    misfit = _misfit(gap, own["variance"] / count**2, count, SHARE_TOLERANCE)
    return Following(fits, bins, np.reshape(matches, (-1, 3)), misfit)


def _misfit(gap: pd.Series, variance: pd.Series, count: pd.Series, tolerance: float) -> Misfit:
    excess = np.sqrt(max(np.average(gap**2 - variance, weights=count), 0))
    p = stats.chi2.sf((gap**2 / variance).sum(), len(gap))
    return Misfit(float(excess), float(p), tolerance)


def _curve(pairs: pd.DataFrame, column: str) -> tuple[float, float]:
    """Fit a psychometric function of the log speed ratio: its log likelihood and its midpoint.

    Trials at one ratio have only a share, and no midpoint.
    """
    x, faster, trials = pairs[["log_ratio", column, "trials"]].to_numpy(float).T
    if np.ptp(x := x.round(2)) == 0:
        counts = np.array([faster.sum(), (trials - faster).sum()])
        return float(xlogy(counts, counts / counts.sum()).sum()), np.nan
    random = np.random.default_rng(0)
    fit = fit_psychometric(x, faster, trials, 0.0, random, (_DRAWS,), _PRIORS)
    return fit.log_likelihood, fit.medians[0]
