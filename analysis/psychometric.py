"""Cumulative normal psychometric functions with lapses.

    P(success | x) = λ / 2 + (1 - λ) (floor + (1 - floor) Φ((x - centre) / width))

λ is the share of guesses. The floor is ½ where success means "correct", and 0 where it means one
of two answers. The priors are flat in the centre and in the log width, over ranges that follow
from the levels, and beta(1, ``lapse_prior``) in λ, up to 0.4.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import ndtr, ndtri

from belieflab.analysis.grid import Array, zoomed_grid

MAX_LAPSE = 0.4
_POINTS = (48, 20, 14)
_TRIALS_AT_ONCE = 100


@dataclass(frozen=True)
class Psychometric:
    """Independent posterior draws."""

    floor: float
    centre: Array
    width: Array
    lapse: Array
    gain: float
    """How much higher the log likelihood is than that of tossing a coin."""

    def level_at(self, probability: float) -> Array:
        attentive = (probability - self.lapse / 2) / (1 - self.lapse)
        return self.centre + self.width * ndtri((attentive - self.floor) / (1 - self.floor))

    def curve(self, levels: Array) -> Array:
        """Return the function at the parameters' medians."""
        centre, width, lapse = (
            np.asarray(np.median(p)) for p in (self.centre, self.width, self.lapse)
        )
        return _probability(levels, self.floor, centre, width, lapse)


def prior_limits(levels: Array) -> list[tuple[float, float]]:
    """Return the ranges of the flat priors on the centre and on the log width."""
    span = float(np.ptp(levels))
    centres = (levels.min() - span / 2, levels.max() + span / 2)
    return [centres, (np.log(span / 200), np.log(2 * span))]


def log_density(
    counts: tuple[Array, Array, Array],
    floor: float,
    lapse_prior: float,
    centre: Array,
    log_width: Array,
    lapse: Array,
) -> Array:
    """Return the log posterior, given the levels and the successes and trials at each."""
    levels, successes, totals = counts
    parameters = (centre[..., None], np.exp(log_width)[..., None], lapse[..., None])
    total = (lapse_prior - 1) * np.log1p(-lapse)
    for start in range(0, len(levels), _TRIALS_AT_ONCE):
        part = slice(start, start + _TRIALS_AT_ONCE)
        p = _probability(levels[part], floor, *parameters)
        total = total + np.log(p) @ successes[part] + np.log(1 - p) @ (totals - successes)[part]
    return total


def fit_psychometric(
    levels: Array,
    successes: Array,
    totals: Array,
    floor: float,
    random: np.random.Generator,
    shape: tuple[int, ...] = (4000,),
    lapse_prior: float = 15.0,
) -> Psychometric:
    """Fit counts of successes at each level. For single trials the totals are ones."""
    density = partial(log_density, (levels, successes, totals), floor)
    limits = [*prior_limits(levels), (1e-6, MAX_LAPSE)]
    draws = zoomed_grid(partial(density, lapse_prior), limits, _POINTS).draw(shape, random)
    log_likelihood = density(1, *(np.asarray(np.median(values)) for values in draws))
    gain = float(log_likelihood + totals.sum() * np.log(2))
    return Psychometric(floor, draws[0], np.exp(draws[1]), draws[2], gain)


def _probability(levels: Array, floor: float, centre: Array, width: Array, lapse: Array) -> Array:
    return lapse / 2 + (1 - lapse) * (floor + (1 - floor) * ndtr((levels - centre) / width))
