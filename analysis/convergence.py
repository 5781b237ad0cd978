"""Rank-normalised split r_hat and bulk effective sample size (Vehtari et al. 2021).

They are ArviZ's defaults. Computed here they take a fraction of the time, which would otherwise
rival that of the sampling, and an analysis whose fits are all cached need not load ArviZ.
"""

import numpy as np
from scipy.special import ndtri
from scipy.stats import rankdata

from belieflab.analysis.grid import Array


def r_hat_and_ess(draws: Array) -> tuple[float, float]:
    """Diagnose (chain, draw) values. Chains that never moved give NaN."""
    half = draws.shape[1] // 2
    split = np.concatenate([draws[:, :half], draws[:, -half:]])
    bulk, folded = _normal_scores(split), _normal_scores(abs(split - np.median(split)))
    if not np.ptp(bulk) > 0:
        return np.nan, np.nan
    with np.errstate(invalid="ignore", divide="ignore"):
        return max(_r_hat(bulk), _r_hat(folded)), _ess(bulk)


def _normal_scores(values: Array) -> Array:
    return ndtri((rankdata(values).reshape(values.shape) - 3 / 8) / (values.size + 1 / 4))


def _variances(chains: Array) -> tuple[float, float]:
    """Return the variance within chains, and the estimate that counts their differences too."""
    within = chains.var(axis=1, ddof=1).mean()
    return within, within * (1 - 1 / chains.shape[1]) + chains.mean(axis=1).var(ddof=1)


def _r_hat(chains: Array) -> float:
    within, overall = _variances(chains)
    return float(np.sqrt(overall / within))


def _ess(chains: Array) -> float:
    """Sum autocorrelations in pairs while these stay positive, and never let a pair grow."""
    length = chains.shape[1]
    power = abs(np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), 2 * length)) ** 2
    covariance = np.fft.irfft(power.mean(axis=0))[:length] / length
    within, overall = _variances(chains)
    correlation = np.concatenate([[1.0], 1 - (within - covariance[1:]) / overall])
    pairs = correlation[: (length - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    end = min([*np.flatnonzero(pairs <= 0)[:1], len(pairs) - 1])
    steps = 2 * np.minimum.accumulate(pairs[:end]).sum() - 1 + max(correlation[2 * end], 0)
    return float(chains.size / max(steps, 1 / np.log10(chains.size)))
