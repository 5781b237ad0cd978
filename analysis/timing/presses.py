"""The likelihood of timed presses: the observer's own distribution, with lapses.

    p(t | stimulus) = (1 - lapse) ∫ Normal(t; s t̂(m), w s t̂(m)) p(m | stimulus) dm + lapse / span

Presses are counted in narrow bins, so the cost does not grow with their number. The scale s is
sampled as the mean lateness that it gives, which the data fix directly. The prior's knee lies below
any speed that is timed, and is held fixed.
"""

import numpy as np
import pandas as pd
from scipy.interpolate import CubicSpline
from scipy.special import ndtr

from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import Posterior
from belieflab.analysis.timing.posterior import (
    PERCEPTION,
    TimingPosterior,
    Values,
    perception_of,
    sample_posterior,
)
from belieflab.analysis.timing.settings import TimingPriors
from belieflab.configs.analysis import Sampling
from belieflab.observers.speed import Action, Speeds, best_time_s, posterior_speed, to_scale
from belieflab.observers.timing import LAPSE_SPAN

_PARAMETERS = (*PERCEPTION, "log_lateness", "time_cost", "log_motor_weber", "logit_lapse")
_SPEEDS = Speeds.spaced(48)
_BINS = 24
_BELOW, _ABOVE = 1.5, 1.2  # How far measurements reach past the slowest and the fastest stimulus.
# The posterior is smooth, and is computed at knots. The motor noise is narrow, and needs more.
_KNOT_STEP, _MEASUREMENT_STEP = 0.2, 0.08
# Each of those stands for a narrow normal of measurements. As points, they would make the
# likelihood jagged wherever t̂ is steep.
_BLUR = 0.045


class Presses:
    """One person's presses, by curve, speed and bin. A curve is one contrast at one distance."""

    def __init__(self, trials: pd.DataFrame, knee_deg_s: float) -> None:
        self._knee = {"prior_knee_deg_s": knee_deg_s}
        self.curves, curve = np.unique(
            trials[["contrast", "distance_deg"]].to_numpy(float), axis=0, return_inverse=True
        )
        speeds_deg_s, speed = np.unique(trials["speed_deg_s"].to_numpy(float), return_inverse=True)
        response_s = trials["response_s"].to_numpy(float)
        arrival_s = self.curves[:, 1:] / speeds_deg_s
        low_s, high_s = np.quantile(response_s, [0.01, 0.995])
        ends_s = max(low_s, np.median(response_s) / 4), 1.01 * high_s
        inner_s = np.geomspace(ends_s[0], ends_s[1], _BINS - 1)
        self.edges_s = np.concatenate([[-np.inf], inner_s, [np.inf]])
        self.counts = np.zeros((len(self.curves), len(speeds_deg_s), _BINS))
        np.add.at(self.counts, (curve, speed, np.searchsorted(inner_s, response_s)), 1)
        span_s = max(LAPSE_SPAN * arrival_s.max(), 1.05 * response_s.max())
        self._lapse_shares = np.diff([0, *inner_s, span_s]) / span_s
        self._lateness_per_s = self.counts.sum(axis=2) / len(trials) / arrival_s
        self._u = to_scale(speeds_deg_s)[:, None]
        low, high = self._u.min() - _BELOW, self._u.max() + _ABOVE
        self._knots, self._measured = (
            np.linspace(low, high, round((high - low) / step) + 1)
            for step in (_KNOT_STEP, _MEASUREMENT_STEP)
        )
        self._spline = CubicSpline(self._knots, np.eye(len(self._knots)))(self._measured).T
        self._blur = _BLUR * np.gradient(np.eye(len(self._measured)), self._measured, axis=1)

    def log_likelihood(self, values: Values) -> float:
        return float(np.vdot(self.counts, np.log(self.shares(values))))

    def shares(self, values: Values) -> Array:
        """Return the probability of each bin."""
        best_s, weights, scale = self._aims(values)
        sd_s = np.hypot(values["motor_weber"] * best_s, best_s @ self._blur)
        below = weights @ ndtr((self.edges_s / scale - best_s[..., None]) / sd_s[..., None])
        return (1 - values["lapse"]) * np.diff(below) + values["lapse"] * self._lapse_shares

    def with_scale(self, values: Values) -> Values:
        return values | {"scale": self._aims(values)[2]}

    def _aims(self, values: Values) -> tuple[Array, Array, float]:
        """Return t̂ by curve and measurement, each measurement's probability, and s."""
        perception, contrast = perception_of(self._knee | values), self.curves[:, 0]
        moments = posterior_speed(perception, self._knots, contrast, _SPEEDS)
        mean, square = np.exp(np.log(moments) @ self._spline)
        action = Action(1.0, values["time_cost"], values["motor_weber"])
        best_s = best_time_s(mean, square, self.curves[:, 1:], action)
        width = perception.width(self._u, contrast[:, None, None])
        weights = np.exp(
            (self._measured - self._u) ** 2 * (-0.5 / np.maximum(width**2 - _BLUR**2, 1e-3))
        )
        weights /= weights.sum(axis=-1, keepdims=True)
        lateness = np.vdot(weights @ best_s[..., None], self._lateness_per_s)
        return best_s, weights, values["lateness"] / float(lateness)


def fit_presses(
    name: str, trials: pd.DataFrame, priors: TimingPriors, sampling: Sampling
) -> Posterior:
    presses = Presses(trials, priors.usual_knee_deg_s)
    target = TimingPosterior(_PARAMETERS, priors, presses.log_likelihood)
    return sample_posterior(target, sampling, (name, "presses"), presses.with_scale)
