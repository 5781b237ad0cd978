"""The posterior of one psychometric function, on a grid. ``model.py`` has the same in PyMC.

    P(success | x) = λ guess + (1 - λ) (floor + (1 - floor) Φ((x - centre) / width))

λ is the share of trials on which the person only guesses. In a forced choice, the floor and a guess
are both at chance. Otherwise a guess is a toss of a coin, and the floor is 0 in a comparison, and
the unknown share of false alarms in yes/no.

The priors of the centre and the width follow from the range of levels, since an experimenter chose
that to suit the function. A level may be infinite, as the logarithm of a blank's is.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import logsumexp, ndtr, ndtri

from belieflab.analysis.grid import Array, zoomed_grid

MAX_LAPSE, MAX_FALSE_ALARM = 0.4, 0.6
FALSE_ALARM_PRIOR = 8.0
"""The prior is beta(1, this), up to the limit above."""
NARROWEST, USUAL_WIDTH, WIDEST = 1 / 200, 1 / 6, 2.0
"""As shares of the range of levels."""
_POINTS, _YES_NO_POINTS = (48, 20, 14), (36, 16, 10, 10)
_LEVELS_AT_ONCE = 50
Counts = tuple[Array, Array, Array]
"""The levels, and the successes and the trials at each."""


@dataclass(frozen=True)
class FunctionPriors:
    lapse: float = 15.0
    """The prior of λ is beta(1, this), up to `MAX_LAPSE`."""
    log_width_sd: float | None = None
    """Of a normal prior around the usual width. Without it, the prior is flat in the log width."""

    def of_log_width(self, log_width: Array, levels: Array) -> Array:
        """Return the log density."""
        low, high = prior_limits(levels)[1]
        if (sd := self.log_width_sd) is None:
            return np.full_like(log_width, -np.log(high - low))
        usual = usual_log_width(levels)
        within = ndtr((high - usual) / sd) - ndtr((low - usual) / sd)
        return -(((log_width - usual) / sd) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * sd * within)


@dataclass(frozen=True)
class Psychometric:
    """Independent posterior draws."""

    guess: float
    centre: Array
    width: Array
    lapse: Array
    floor: Array
    log_likelihood: float
    """At the parameters' medians."""
    gain: float
    """How much higher that is than the log likelihood of guessing on every trial."""
    log_evidence: float
    step_ratio: float
    """How likely the answers are at the least width, as a share of that at the likeliest one."""

    def level_at(self, probability: float) -> Array:
        attentive = (probability - self.lapse * self.guess) / (1 - self.lapse)
        return self.centre + self.width * ndtri((attentive - self.floor) / (1 - self.floor))

    @property
    def medians(self) -> list[float]:
        return [float(np.median(one)) for one in (self.centre, self.width, self.lapse, self.floor)]

    def curve(self, levels: Array) -> Array:
        """Return the function at the parameters' medians."""
        return probability(levels, self.guess, *self.medians)

    def curves(self, levels: Array, count: int) -> Array:
        """Return the functions of some draws, one in each row."""
        draws = (self.centre, self.width, self.lapse, self.floor)
        return probability(levels, self.guess, *(one.reshape(-1, 1)[:count] for one in draws))


def probability(
    levels: Array, guess: float, centre: Any, width: Any, lapse: Any, floor: Any
) -> Any:
    return (lapse * guess + (1 - lapse) * floor) + (1 - lapse) * (1 - floor) * ndtr(
        (levels - centre) / width
    )


def prior_limits(levels: Array) -> list[tuple[float, float]]:
    """Return the ranges of the priors on the centre and on the log width."""
    finite = levels[np.isfinite(levels)]
    span = float(np.ptp(finite))
    centres = (finite.min() - span / 2, finite.max() + span / 2)
    return [centres, (np.log(NARROWEST * span), np.log(WIDEST * span))]


def usual_log_width(levels: Array) -> float:
    return float(np.log(USUAL_WIDTH * np.ptp(levels[np.isfinite(levels)])))


def log_density(
    counts: Counts,
    floor: float | None,
    priors: FunctionPriors,
    centre: Array,
    log_width: Array,
    lapse: Array,
    false_alarm: Array | None = None,
) -> Array:
    """Return the log of the likelihood times the prior. Without a floor, give the false alarms."""
    total = _log_beta(lapse, priors.lapse, MAX_LAPSE) + priors.of_log_width(log_width, counts[0])
    total = total - np.log(np.ptp(prior_limits(counts[0])[0]))
    if false_alarm is not None:
        total = total + _log_beta(false_alarm, FALSE_ALARM_PRIOR, MAX_FALSE_ALARM)
    lowest = np.asarray(floor if false_alarm is None else false_alarm)
    return total + _log_likelihood(counts, floor or 0.5, centre, np.exp(log_width), lapse, lowest)


def fit_psychometric(
    levels: Array,
    successes: Array,
    totals: Array,
    floor: float | None,
    random: np.random.Generator,
    shape: tuple[int, ...],
    priors: FunctionPriors,
) -> Psychometric:
    """Fit counts of successes at two or more levels. For single trials the totals are ones.

    The floor is chance for a forced choice, 0 for a comparison, and None for yes/no.
    """
    distinct, which = np.unique(levels, return_inverse=True)
    counts = (
        distinct,
        np.bincount(which, successes).astype(float),
        np.bincount(which, totals).astype(float),
    )
    limits = [*prior_limits(levels), (1e-6, MAX_LAPSE)]
    if floor is None:
        limits.append((0.0, MAX_FALSE_ALARM))
    points = _YES_NO_POINTS if floor is None else _POINTS
    grid = zoomed_grid(partial(log_density, counts, floor, priors), limits, points)
    centre, log_width, lapse, *free = grid.draw(shape, random)
    draws = (centre, np.exp(log_width), lapse, free[0] if free else np.full(shape, floor))
    guess, medians = floor or 0.5, (np.asarray(np.median(one)) for one in draws)
    fitted = float(_log_likelihood(counts, guess, *medians))
    guessing = successes.sum() * np.log(guess) + (totals - successes).sum() * np.log(1 - guess)
    by_width = logsumexp(grid.log_density, axis=(0, *range(2, len(limits))))
    by_width -= priors.of_log_width(grid.middles[1], levels)
    reaches_step = grid.edges[1][0] == limits[1][0]
    step_ratio = float(np.exp(by_width[0] - by_width.max())) if reaches_step else 0.0
    gain = float(fitted - guessing)
    return Psychometric(guess, *draws, fitted, gain, grid.log_integral, step_ratio)


def _log_likelihood(counts: Counts, guess: float, *parameters: Array) -> Array:
    levels, successes, totals = counts
    total = np.zeros(())
    for start in range(0, len(levels), _LEVELS_AT_ONCE):
        part = slice(start, start + _LEVELS_AT_ONCE)
        p = probability(levels[part], guess, *(one[..., None] for one in parameters))
        total = total + np.log(p) @ successes[part] + np.log(1 - p) @ (totals - successes)[part]
    return total


def _log_beta(share: Array, beta: float, most: float) -> Array:
    return np.log(beta / (1 - (1 - most) ** beta)) + (beta - 1) * np.log1p(-share)
