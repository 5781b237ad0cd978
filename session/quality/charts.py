"""The quality report's charts as plain data, so that a running session needs no Matplotlib."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from belieflab.physics.optics import Matrix
from belieflab.session.quality.trends import Expectation, Trend

_BINS = 6
_MOST_LEVELS = 15
_OUTLIER_QUANTILE, _OUTLIER_FACTOR = 0.95, 1.5

Points = Sequence[tuple[float, float]]


@dataclass(frozen=True)
class Axis:
    """An axis's label and range. A dot beyond the range is drawn at its end."""

    label: str
    low: float
    high: float


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    dots: Points
    lines: Sequence[Points]


def trend_chart(phase: str, trend: Trend, expected: Expectation) -> Chart:
    """Show each trial, and a line through the median response to each sixth of the stimuli."""
    x, y = trend.stimuli, trend.responses
    if set(y.tolist()) <= {0.0, 1.0}:
        return _choice_chart(phase, trend, expected)
    line = [(float(np.median(x[part])), float(np.median(y[part]))) for part in _bins(x)]
    limit = _OUTLIER_FACTOR * np.quantile(np.abs(y), _OUTLIER_QUANTILE)
    low, high = np.clip([min(y.min(), 0), max(y.max(), 0)], -limit, limit)
    axes = Axis(expected.stimulus, x.min(), x.max()), Axis(expected.response, low, high)
    return Chart(phase, *axes, list(zip(x.tolist(), y.tolist(), strict=True)), [line])


def _choice_chart(phase: str, trend: Trend, expected: Expectation) -> Chart:
    """Show the share of a choice at each level or, with many levels, in each sixth of them."""
    x, y = trend.stimuli, trend.responses
    levels = np.unique(x)
    parts = [x == level for level in levels] if len(levels) <= _MOST_LEVELS else _bins(x)
    shares = [(float(np.median(x[part])), float(y[part].mean())) for part in parts]
    axes = Axis(expected.stimulus, x.min(), x.max()), Axis(expected.response, 0.0, 1.0)
    return Chart(phase, *axes, shares, [shares])


def _bins(stimuli: Matrix) -> list[NDArray[np.bool_]]:
    """Return a mask for each of up to six bins that hold about equally many trials."""
    numbers = np.searchsorted(np.quantile(stimuli, np.arange(1, _BINS) / _BINS), stimuli)
    return [numbers == number for number in np.unique(numbers)]
