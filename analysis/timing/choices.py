"""The numerical integrals in the model of speed comparisons (Stocker and Simoncelli 2006).

E[v|m] rises with m. So each measurement of the reference is matched by one of the test, and the
test seems faster if its own measurement lies above that.
"""

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.observers.speed import Perception, Speeds, posterior_speed, to_scale

CONDITION = ["ref_speed_deg_s", "ref_contrast", "test_contrast"]
_PAIR = [*CONDITION, "test_speed_deg_s"]
_SPEEDS = Speeds.spaced(56, slowest_deg_s=0.0)
_NOISE, _WEIGHTS = np.polynomial.hermite_e.hermegauss(5)
_REACH, _KNOT_STEP = 1.3, 0.2


class ComparisonIntegrals:
    """The grids for one person's pairs of gratings, which are in the order of `count_pairs`."""

    def __init__(self, trials: pd.DataFrame) -> None:
        pairs, self.pair = np.unique(trials[_PAIR].to_numpy(float), axis=0, return_inverse=True)
        conditions, self._condition = np.unique(pairs[:, :3], axis=0, return_inverse=True)
        self._contrasts, places = np.unique(conditions[:, 1:], return_inverse=True)
        self._as_ref, self._as_test = (
            [np.flatnonzero(own == index) for index in range(len(self._contrasts))]
            for own in places.reshape(-1, 2).T
        )
        self._ref_u, self._ref_contrast = to_scale(conditions[:, :1]), conditions[:, 1:2]
        self._test_u, self._test_contrast = to_scale(pairs[:, 3]), pairs[:, 2].copy()
        both = np.append(self._ref_u, self._test_u)
        self._knots = np.arange(both.min() - _REACH, both.max() + _REACH + _KNOT_STEP, _KNOT_STEP)

    def seems_faster(self, parameters: Array) -> Array:
        """Return P(E[v|m_test] > E[v|m_ref]) for each observer's row of parameters and pair."""
        perception = Perception(*parameters.T[..., None, None, None])
        seen = np.log(posterior_speed(perception, self._knots, self._contrasts, _SPEEDS)[0])
        ref_width = perception.width(self._ref_u, self._ref_contrast)[:, 0]
        measured = self._ref_u + ref_width * _NOISE
        match = np.array([self._matches(*own) for own in zip(measured, seen, strict=True)])
        test_width = perception.width(self._test_u, self._test_contrast)[:, 0]
        above = normal_cdf((self._test_u - match.take(self._condition, axis=-1)) / test_width)
        return (_WEIGHTS / _WEIGHTS.sum()) @ above

    def _matches(self, measured: Array, seen: Array) -> Array:
        """Return the test's measurement that seems as fast as each one of the reference."""
        seen = np.maximum.accumulate(seen, axis=1)
        percept, match = np.empty((2, *measured.shape))
        for rows, curve in zip(self._as_ref, seen, strict=True):
            percept[rows] = np.interp(measured[rows], self._knots, curve)
        for rows, curve in zip(self._as_test, seen, strict=True):
            match[rows] = np.interp(percept[rows], curve, self._knots)
        return match.T


def normal_cdf(z: Array) -> Array:
    """Return Φ(z) to within 0.0001, in a fraction of SciPy's time, which was half of a fit's."""
    z = z.astype(np.float32).clip(-6, 6)
    square = z * z
    return 0.5 + 0.5 * np.tanh(z * (0.797458 + square * (0.037051 - 0.000359 * square)))


def count_pairs(trials: pd.DataFrame) -> pd.DataFrame:
    """Count the trials, and the answers "faster", of each distinct pair of gratings."""
    by_pair = trials[[*_PAIR, "test_faster"]].astype(float).groupby(_PAIR)["test_faster"]
    return by_pair.agg(faster="sum", trials="size").reset_index()


def binomial_log_likelihood(share: Array, faster: Array, trials: Array) -> float:
    return float(faster @ np.log(share) + (trials - faster) @ np.log1p(-share))
