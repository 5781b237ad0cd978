"""Cumulative normal psychometric functions with lapses.

    P(success | x) = λ / 2 + (1 - λ) (floor + (1 - floor) Φ((x - centre) / width))

λ is the share of guesses. The floor is ½ where success means "correct", and 0 where it means one
of two answers. The priors are flat in the centre and in the log width, over ranges that follow
from the levels, and beta(1, ``lapse_prior``) in λ.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, ndtri, xlogy

from belieflab.analysis.grid import Array, zoomed_grid

_POINTS = (48, 20, 14)
_MAX_LAPSE = 0.4
_TRIALS_AT_ONCE = 100


@dataclass(frozen=True)
class Psychometric:
    """Independent posterior draws."""

    floor: float
    centre: Array
    width: Array
    lapse: Array
    gain: float
    """How much higher the log likelihood is than if the level made no difference."""

    def level_at(self, probability: float) -> Array:
        attentive = (probability - self.lapse / 2) / (1 - self.lapse)
        return self.centre + self.width * ndtri((attentive - self.floor) / (1 - self.floor))

    def curve(self, levels: Array) -> Array:
        """Return the function at the parameters' medians."""
        centre, width, lapse = (
            np.asarray(np.median(p)) for p in (self.centre, self.width, self.lapse)
        )
        return _probability(levels, self.floor, centre, width, lapse)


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

    def log_likelihood(centre: Array, log_width: Array, lapse: Array) -> Array:
        parameters = (centre[..., None], np.exp(log_width)[..., None], lapse[..., None])
        total = np.zeros(())
        for start in range(0, len(levels), _TRIALS_AT_ONCE):
            part = slice(start, start + _TRIALS_AT_ONCE)
            p = _probability(levels[part], floor, *parameters)
            total = total + np.log(p) @ successes[part] + np.log1p(-p) @ (totals - successes)[part]
        return total

    def log_posterior(centre: Array, log_width: Array, lapse: Array) -> Array:
        return log_likelihood(centre, log_width, lapse) + (lapse_prior - 1) * np.log1p(-lapse)

    span = float(np.ptp(levels))
    centres = (levels.min() - span / 2, levels.max() + span / 2)
    limits = [centres, (np.log(span / 200), np.log(2 * span)), (1e-6, _MAX_LAPSE)]
    draws = zoomed_grid(log_posterior, limits, _POINTS).draw(shape, random)
    counts = np.array([successes.sum(), (totals - successes).sum()])
    flat = xlogy(counts, counts / counts.sum()).sum()
    gain = float(log_likelihood(*(np.asarray(np.median(values)) for values in draws)) - flat)
    return Psychometric(floor, draws[0], np.exp(draws[1]), draws[2], gain)


def _probability(levels: Array, floor: float, centre: Array, width: Array, lapse: Array) -> Array:
    return lapse / 2 + (1 - lapse) * (floor + (1 - floor) * ndtr((levels - centre) / width))
