"""Whether a fitted function describes the answers."""

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from belieflab.analysis.grid import Array
from belieflab.analysis.psychometric.function import Psychometric

_BINS = 10
_REPLICAS = 1000
_NUDGE = 1e-3


def bins_of(x: Array) -> Array:
    """Return a matrix that adds up trials: by level, or if there are many, by stretch of levels."""
    distinct, which = np.unique(x, return_inverse=True)
    if len(distinct) > 1.5 * _BINS:
        which = np.searchsorted(np.sort(x), x) * _BINS // len(x)
    return (np.unique(which)[:, None] == which).astype(float)


def misfit(
    fit: Psychometric, x: Array, successes: Array, random: np.random.Generator
) -> tuple[float, float]:
    """Return the mean deviance of the binned answers, and how often replicas have a larger one."""
    bins = bins_of(x)
    totals, observed = bins.sum(axis=1), bins @ successes
    expected = fit.curves(x, _REPLICAS) @ bins.T
    replicas = random.binomial(totals.astype(int), expected / totals)
    own, theirs = (
        2 * (rel_entr(counts, expected) + rel_entr(totals - counts, totals - expected)).sum(axis=1)
        for counts in (observed, replicas)
    )
    return float(own.mean()), float((theirs >= own).mean())


def threshold_differences(
    fit: Psychometric, x: Array, successes: Array, groups: Array
) -> tuple[float, int]:
    """Return the χ² of a score test that groups of trials share one threshold, and its degrees."""
    p = fit.curve(x)
    rise = fit.curve(x + _NUDGE * fit.medians[1]) - p
    terms = {"score": rise * (successes - p), "information": rise**2}
    sums = pd.DataFrame(terms).div(p * (1 - p), axis=0).groupby(groups).sum()
    sums = sums.loc[sums["information"] > sums["information"].sum() / 50]
    if len(sums) < 2:
        return 0.0, 0
    pooled = sums["score"].sum() ** 2 / sums["information"].sum()
    return float((sums["score"] ** 2 / sums["information"]).sum() - pooled), len(sums) - 1
