"""A Bayesian observer of speed, and the press that it times (Tank and Stocker 2014, 2 and 4).

    u    = log(1 + v / v0)                        the scale on which speed is measured
    m    ~ Normal(u, g(contrast) h(v))            the measurement
    p(v) ∝ 1 / (v² + b²)^d + r                   the prior, up to 100°/s
    t̂    = (l E[v|m] - η / 2) / ((1 + w²) E[v²|m])
    t    ~ Normal(s t̂, w s t̂)                     the press

Simulating, predicting and fitting share these equations.
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]

V0_DEG_S = 0.3
MAX_SPEED_DEG_S = 100.0
SLOWEST_TIMED_DEG_S = 0.5
"""A grating that is timed is taken to move. Without this bound a steep prior makes some faint ones
seem still, and then t̂ is negative: the loss is least for giving up at once."""
MIDDLE_SPEED_DEG_S, MIDDLE_CONTRAST = 6.0, 0.3
SOONEST_S = 0.05
"""No press comes sooner, whatever the closed form says."""
_REACH = 5.5  # Widths on each side of a stimulus, over which its measurements are integrated.
_MEASUREMENTS = 120


class Perception(NamedTuple):
    """The prior and the widths."""

    prior_exponent: float
    """d"""
    prior_knee_deg_s: float
    """b, below which the prior is flat."""
    prior_flat_deg_s: float
    """The speed at which the power law has fallen to r, and past which the prior is flat again."""
    sigma: float
    """The width at the middle speed and contrast."""
    contrast_exponent: float
    """Positive if the width grows as contrast falls."""
    contrast_curvature: float
    speed_exponent: float

    def width(self, u: Any, contrast: Any) -> Any:
        """Return g(contrast) h(v). Below the speeds at which it can be measured, h is constant."""
        fainter = np.log(MIDDLE_CONTRAST / contrast)
        g = self.sigma * np.exp(
            (self.contrast_exponent + self.contrast_curvature * fainter) * fainter
        )
        return g * np.exp(self.speed_exponent * (np.maximum(u, _SLOW_U) - _MIDDLE_U))

    def log_prior(self, speed_deg_s: Array) -> Array:
        """Return log(p(v) / r)."""
        knee = self.prior_knee_deg_s**2
        ratio = (self.prior_flat_deg_s**2 + knee) / (speed_deg_s**2 + knee)
        return np.log1p(np.exp(self.prior_exponent * np.log(ratio)))


class Action(NamedTuple):
    scale: float
    """s, which feedback sets."""
    time_cost: float
    """η, in deg² per second."""
    motor_weber: float
    """w"""


class Stimuli(NamedTuple):
    speed_deg_s: Array
    contrast: Array
    distance_deg: Array


class Moments(NamedTuple):
    mean_s: Array
    variance_s2: Array
    skewness: Array
    given_up: Array
    """The share of trials on which the best press is the soonest one."""


class Speeds(NamedTuple):
    """The speeds over which a posterior is integrated."""

    u: Array
    deg_s: Array
    log_step: Array
    powers: Array
    """1, v and v² for each."""

    @staticmethod
    def spaced(count: int, slowest_deg_s: float = SLOWEST_TIMED_DEG_S) -> "Speeds":
        """Space them evenly in u, but closer near the slowest, where the prior peaks."""
        bottom = to_scale(slowest_deg_s)
        even = (np.arange(count) + 0.5) * (to_scale(MAX_SPEED_DEG_S) - bottom + 0.45) / count
        u = bottom + even + 0.45 * np.expm1(-even / 0.6)
        deg_s, log_step = V0_DEG_S * np.expm1(u), u + np.log1p(-0.75 * np.exp(-even / 0.6))
        return Speeds(u, deg_s, log_step, deg_s[:, None] ** np.arange(3))


def to_scale(speed_deg_s: Any) -> Any:
    return np.log1p(speed_deg_s / V0_DEG_S)


_SLOW_U, _MIDDLE_U = to_scale(0.5), to_scale(MIDDLE_SPEED_DEG_S)
FINE = Speeds.spaced(200)
# Two real people of Stocker and Simoncelli (2006), fitted and averaged, and the paper's η and w.
USUAL_PERCEPTION = Perception(2.8, 0.1, 18.0, 0.25, 0.17, 0.0, -0.13)
USUAL_ACTION = Action(1.0, 6.0, 0.07)


def posterior_speed(
    perception: Perception, measured: Array, contrast: Array, speeds: Speeds = FINE
) -> tuple[Array, Array]:
    """Return E[v|m] and E[v²|m], by contrast and measurement."""
    width = perception.width(speeds.u, contrast[:, None, None])
    log_weight = perception.log_prior(speeds.deg_s) + speeds.log_step - np.log(width)
    log_mass = log_weight - (measured[:, None] - speeds.u) ** 2 * (0.5 / width**2)
    # Numbers near underflow are slow, and too small to matter.
    mass = np.exp(np.maximum(log_mass - log_mass.max(axis=-1, keepdims=True), -100))
    sums = mass @ speeds.powers
    return sums[..., 1] / sums[..., 0], sums[..., 2] / sums[..., 0]


def best_time_s(mean: Array, square: Array, distance_deg: Array | float, action: Action) -> Array:
    """Return t̂, at which the expected (l - v t)² + η t is least, from E[v|m] and E[v²|m]."""
    time_s = (distance_deg * mean - action.time_cost / 2) / ((1 + action.motor_weber**2) * square)
    return np.maximum(time_s, SOONEST_S)


def press_moments(perception: Perception, action: Action, stimuli: Stimuli) -> Moments:
    """Return the mean, variance and skewness of the presses for each stimulus."""
    u = to_scale(stimuli.speed_deg_s)[:, None]
    width = perception.width(u, stimuli.contrast[:, None])
    measured = np.linspace((u - _REACH * width).min(), (u + _REACH * width).max(), _MEASUREMENTS)
    weights = np.exp(-(((measured - u) / width) ** 2) / 2)
    weights /= weights.sum(axis=1, keepdims=True)
    contrasts, which = np.unique(stimuli.contrast, return_inverse=True)
    mean, square = posterior_speed(perception, measured, contrasts)
    best_s = best_time_s(mean[which], square[which], stimuli.distance_deg[:, None], action)

    def average(values: Any) -> Array:
        return (values * weights).sum(axis=1)

    aim_s = action.scale * best_s
    off_s, motor_s2 = aim_s - average(aim_s)[:, None], (action.motor_weber * aim_s) ** 2
    variance_s2 = average(off_s**2 + motor_s2)
    skewness = average(off_s * (off_s**2 + 3 * motor_s2)) / variance_s2**1.5
    return Moments(average(aim_s), variance_s2, skewness, average(best_s == SOONEST_S))


def adapted(perception: Perception, action: Action, trained: Stimuli) -> Action:
    """Return the action with the scale at which the trained stimuli are on time on average."""
    mean_s = press_moments(perception, action, trained).mean_s
    lateness = np.mean(mean_s * trained.speed_deg_s / trained.distance_deg)
    return action._replace(scale=float(action.scale / lateness))
