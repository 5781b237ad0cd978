"""The numerical integrals in the model of timed presses.

    p(t | stimulus) = ∫ Normal(t; s t̂(m), w s t̂(m)) p(m | stimulus) dm

It is computed for narrow bins of t, so its cost does not grow with the number of presses.
"""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline

from belieflab.analysis.grid import Array
from belieflab.analysis.timing.choices import normal_cdf
from belieflab.observers.speed import Perception, Speeds, posterior_speed, to_scale
from belieflab.observers.timing import LAPSE_SPAN

_SPEEDS = Speeds.spaced(48)
_BINS = 24
_BELOW, _ABOVE = 1.5, 1.2  # How far measurements reach past the slowest and the fastest stimulus.
# The posterior is smooth, and is computed at knots. The motor noise is narrow, and needs more.
_KNOT_STEP, _MEASUREMENT_STEP = 0.2, 0.08
# Each of those stands for a narrow normal of measurements. As points, they would make the
# likelihood jagged wherever t̂ is steep.
_BLUR = 0.045


class PressIntegrals:
    """The grids for one person's presses. A contrast at another distance counts as another one.

    The methods take and give a row for each of several observers.
    """

    def __init__(self, trials: pd.DataFrame) -> None:
        curves, curve = np.unique(trials[["contrast", "distance_deg"]], axis=0, return_inverse=True)
        speeds_deg_s, speed = np.unique(trials["speed_deg_s"], return_inverse=True)
        self._contrast, self.distance_deg = curves[:, 0], curves[:, 1:]
        self.arrival_s = self.distance_deg / speeds_deg_s
        self.cell = curve * len(speeds_deg_s) + speed
        counts = np.bincount(self.cell, minlength=self.arrival_s.size)
        self.share_of_trials = counts.reshape(self.arrival_s.shape) / len(trials)

        response_s = trials["response_s"].to_numpy()
        low_s, high_s = np.quantile(response_s, [0.01, 0.995])
        inner_s = np.geomspace(max(low_s, np.median(response_s) / 4), 1.01 * high_s, _BINS - 1)
        span_s = max(LAPSE_SPAN * self.arrival_s.max(), 1.05 * response_s.max())
        self.edges_s = np.concatenate([[0], inner_s, [span_s]])
        self.lapse_shares = np.diff(self.edges_s) / span_s

        self._u = to_scale(speeds_deg_s)[:, None]
        low, high = self._u.min() - _BELOW, self._u.max() + _ABOVE
        self._knots, self._measured = (
            np.linspace(low, high, round((high - low) / step) + 1)
            for step in (_KNOT_STEP, _MEASUREMENT_STEP)
        )
        self._spline = CubicSpline(self._knots, np.eye(len(self._knots)))(self._measured).T
        self._blur = _BLUR * np.gradient(np.eye(len(self._measured)), self._measured, axis=1)

    def perceive(self, parameters: Array) -> tuple[Array, Array, Array]:
        """Return E[v|m] and E[v²|m] by contrast and m, and p(m) by contrast, speed and m."""
        perception = Perception(*parameters.T[..., None, None, None])
        moments = posterior_speed(perception, self._knots, self._contrast, _SPEEDS)
        mean, square = np.exp(np.log(moments) @ self._spline)
        width = perception.width(self._u, self._contrast[:, None, None])
        variance = np.maximum(width**2 - _BLUR**2, 1e-3)
        p_m = np.exp(np.maximum((self._measured - self._u) ** 2 * (-0.5 / variance), -100))
        return mean, square, p_m / p_m.sum(axis=-1, keepdims=True)

    def bin_shares(self, aim_s: Array, p_m: Array, motor_weber: Array) -> Array:
        """Return the share of presses by cell and bin. The outer bins take all that lies beyond."""
        sd_s = np.sqrt((motor_weber[:, None, None] * aim_s) ** 2 + (aim_s @ self._blur) ** 2)
        below = p_m @ normal_cdf((self.edges_s[1:-1] - aim_s[..., None]) / sd_s[..., None])
        return np.diff(below, prepend=0, append=1).reshape(len(aim_s), -1, _BINS)
