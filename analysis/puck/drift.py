"""Noise that drifts: white noise plus a slow AR(1) part, with a total variance of 1.

    noise[t] = √(1 - share) white[t] + √share slow[t]
    slow[t]  = correlation slow[t - 1] + √(1 - correlation²) step[t]

The correlation is 1 - 1 / ``drift_shots``.

A Kalman filter predicts each shot's noise from that of the earlier ones. Its prediction errors are
independent, and so give the likelihood of each shot.
"""

from typing import Any

import numpy as np

from belieflab.analysis.grid import Array


def simulate_noise(
    position: Any, share: Array, correlation: Array, random: np.random.Generator
) -> Array:
    """Draw noise along the last axis. A new series begins wherever ``position`` is 0."""
    white, slow = random.normal(size=(2, *share.shape))
    for shot in np.flatnonzero(position):
        kept = correlation[..., shot]
        slow[..., shot] = kept * slow[..., shot - 1] + np.sqrt(1 - kept**2) * slow[..., shot]
    return np.sqrt(1 - share) * white + np.sqrt(share) * slow


def whiten(columns: Array, share: Array, correlation: Array) -> tuple[Array, Array]:
    """Filter the columns of one series under many values of the drift at once.

    Return the standardised prediction errors by drift, shot and column, and for each drift the log
    determinant of the noise's covariance.
    """
    errors = np.empty((len(columns), len(share), columns.shape[1]))
    variances = np.empty((len(columns), len(share)))
    predicted, uncertainty = np.zeros(errors.shape[1:]), share
    white, kept, renewed = 1 - share, correlation**2, share * (1 - correlation**2)
    for shot, row in enumerate(columns):
        errors[shot], variances[shot] = row - predicted, uncertainty + white
        gain = uncertainty / variances[shot]
        predicted = correlation[:, None] * (predicted + gain[:, None] * errors[shot])
        uncertainty = kept * gain * white + renewed
    return (errors / np.sqrt(variances)[..., None]).swapaxes(0, 1), np.log(variances).sum(axis=0)
