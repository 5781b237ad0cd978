"""The likelihood of speed comparisons, for the same observer (Stocker and Simoncelli 2006).

    P(test faster) = lapse / 2 + (1 - lapse) P(E[v | m_test] > E[v | m_ref])

E[v|m] rises with m. So each measurement of the reference is matched by one of the test, and the
test seems faster if its own measurement lies above that.
"""

import numpy as np
import pandas as pd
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
from belieflab.observers.speed import Speeds, posterior_speed, to_scale

CONDITION = ["ref_speed_deg_s", "ref_contrast", "test_contrast"]
_PARAMETERS = (*PERCEPTION, "log_prior_knee_deg_s", "logit_lapse")
_SPEEDS = Speeds.spaced(56, slowest_deg_s=0.0)
_NOISE, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_REACH, _KNOT_STEP = 1.3, 0.2


class Choices:
    """One person's answers, counted for each distinct pair of gratings."""

    def __init__(self, trials: pd.DataFrame) -> None:
        keys = [trials[name] for name in (*CONDITION, "test_speed_deg_s")]
        by_pair = trials["test_faster"].astype(float).groupby(keys)
        self.pairs = pairs = by_pair.agg(faster="sum", trials="size").reset_index()
        self._faster, self._trials = pairs[["faster", "trials"]].to_numpy(float).T
        conditions, self._condition = np.unique(pairs[CONDITION], axis=0, return_inverse=True)
        self._contrasts, places = np.unique(conditions[:, 1:], return_inverse=True)
        self._ref, self._test = places.reshape(-1, 2).T
        self._ref_u = to_scale(conditions[:, :1])
        self._test_u = to_scale(pairs["test_speed_deg_s"].to_numpy(float))
        self._test_contrast = conditions[self._condition, 2]
        both = np.append(self._ref_u, self._test_u)
        self._knots = np.arange(both.min() - _REACH, both.max() + _REACH + _KNOT_STEP, _KNOT_STEP)

    def log_likelihood(self, values: Values) -> float:
        return binomial_log_likelihood(self.share_faster(values), self._faster, self._trials)

    def share_faster(self, values: Values) -> Array:
        """Return P(test faster) for each pair."""
        perception, knots = perception_of(values), self._knots
        seen = np.log(posterior_speed(perception, knots, self._contrasts, _SPEEDS)[0])
        seen = np.maximum.accumulate(seen, axis=1)
        ref_width = perception.width(self._ref_u, self._contrasts[self._ref, None])
        measured = self._ref_u + ref_width * _NOISE
        percept, match = np.empty((2, *measured.shape))
        for index, curve in enumerate(seen):
            percept[self._ref == index] = np.interp(measured[self._ref == index], knots, curve)
        for index, curve in enumerate(seen):
            match[self._test == index] = np.interp(percept[self._test == index], curve, knots)
        test_width = perception.width(self._test_u, self._test_contrast)
        above = ndtr((self._test_u - match.T[:, self._condition]) / test_width)
        return values["lapse"] / 2 + (1 - values["lapse"]) * (_WEIGHTS / _WEIGHTS.sum()) @ above


def binomial_log_likelihood(share: Array, faster: Array, trials: Array) -> float:
    return float(faster @ np.log(share) + (trials - faster) @ np.log1p(-share))


def fit_choices(
    name: str, trials: pd.DataFrame, priors: TimingPriors, sampling: Sampling
) -> Posterior:
    target = TimingPosterior(_PARAMETERS, priors, Choices(trials).log_likelihood)
    return sample_posterior(target, sampling, (name, "choices"))
