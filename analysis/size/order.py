"""The order in which one person did one task's trials, and whether they drifted meanwhile."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.grid import Array

_STRETCHES = 4
_CLEAR_DRIFT = 0.001
_CLOCK = ["sitting", "onset_s"]


def in_order(trials: pd.DataFrame) -> pd.DataFrame:
    """Sort by run and trial number. Where numbers restart with each phase, the clock decides."""
    keys = ["run", "trial"]
    trials = trials.reset_index(drop=True)
    if trials.reindex(columns=keys).duplicated().any():
        keys = ["run", *_CLOCK, "condition", "phase", "trial"]
    return trials.sort_values([key for key in keys if key in trials], ignore_index=True)


def order_is_known(trials: pd.DataFrame) -> bool:
    return not trials.reindex(columns=["run", *_CLOCK, "trial"]).duplicated().any()


@dataclass(frozen=True)
class ResidualDrift:
    variance_ratio: float
    """How much more the means of long stretches vary than independent trials would let them."""
    p: float
    trials: int

    @property
    def is_clear(self) -> bool:
        return self.p < _CLEAR_DRIFT


def drift_of(residuals: Array) -> ResidualDrift | None:
    """Compare the quarters of a series by an analysis of variance, if it is long enough."""
    if len(residuals) < 2 * _STRETCHES:
        return None
    stretches = np.array_split(residuals, _STRETCHES)
    within = sum(len(own) * own.var() for own in stretches)
    if not within > 0:
        return None
    freedom = (_STRETCHES - 1, len(residuals) - _STRETCHES)
    ratio = (len(residuals) * residuals.var() - within) / freedom[0] / (within / freedom[1])
    return ResidualDrift(float(ratio), float(stats.f.sf(ratio, *freedom)), len(residuals))
