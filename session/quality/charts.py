"""The quality report's small charts, as coordinates for its template.

They do without matplotlib, whose import would keep the experimenter waiting after each session.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from belieflab.session.quality.trends import Expectation, Trend

_BINS = 6
_WILD_QUANTILE, _WILD_FACTOR = 0.95, 1.5


@dataclass(frozen=True)
class Axis:
    label: str
    ticks: tuple[float, ...]

    @staticmethod
    def over(label: str, low: float, high: float) -> "Axis":
        """Return an axis that ends on round numbers."""
        rough = (high - low or abs(high) or 1.0) / 5
        power = 10.0 ** floor(log10(rough))
        step = next(power * n for n in (1, 2, 5, 10) if power * n >= rough)
        first = floor(low / step)
        return Axis(
            label, tuple(step * n for n in range(first, max(ceil(high / step), first + 1) + 1))
        )

    def share(self, value: float) -> float:
        """Return how far along a value lies. One that is off the axis is held at its end."""
        return min(max((value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 0.0), 1.0)


@dataclass(frozen=True)
class Chart:
    title: str
    x: Axis
    y: Axis
    dots: Sequence[tuple[float, float]]
    lines: Sequence[Sequence[tuple[float, float]]]


def trend_chart(phase: str, trend: Trend, expected: Expectation) -> Chart:
    """Show each trial, and a line through the middle of each sixth of the stimuli."""
    x, y = trend.stimuli, trend.responses
    binary = set(y.tolist()) <= {0.0, 1.0}
    middle = np.mean if binary else np.median
    bins = np.searchsorted(np.quantile(x, np.arange(1, _BINS) / _BINS), x)
    line = [(float(np.median(x[bins == n])), float(middle(y[bins == n]))) for n in np.unique(bins)]
    reach = _WILD_FACTOR * np.quantile(np.abs(y), _WILD_QUANTILE)
    low, top = (0.0, 1.0) if binary else np.clip([min(y.min(), 0), max(y.max(), 0)], -reach, reach)
    axes = Axis.over(expected.stimulus, x.min(), x.max()), Axis.over(expected.response, low, top)
    return Chart(phase, *axes, list(zip(x.tolist(), y.tolist(), strict=True)), [line])
