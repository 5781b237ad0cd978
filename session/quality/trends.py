"""Whether responses rise with the stimulus. Someone who misunderstood the task shows no trend."""

from dataclasses import dataclass
from math import atanh, sqrt
from typing import Literal, NamedTuple

import numpy as np

from belieflab.physics.optics import Matrix


class Expectation(NamedTuple):
    """The labels of a trend's two axes, and a clause that says what the responses should do."""

    stimulus: str
    response: str
    claim: str


_MIN_TRIALS = 9
_CLEAR_RHO = 0.4
_ONE_SIDED_95 = 1.645


@dataclass(frozen=True, eq=False)
class Trend:
    stimuli: Matrix
    responses: Matrix
    clear_rho: float = _CLEAR_RHO

    @property
    def rho(self) -> float | None:
        """Spearman's rank correlation, or None if there are too few trials or only one stimulus."""
        if len(self.stimuli) < _MIN_TRIALS or np.ptp(self.stimuli) == 0:
            return None
        if np.ptp(self.responses) == 0:
            return 0.0
        from scipy.stats import spearmanr  # It takes a second to import; few sittings need it.

        return float(spearmanr(self.stimuli, self.responses).statistic)

    @property
    def verdict(self) -> Literal["rising", "flat", "unclear"]:
        """Return "flat" if rho is significantly below ``clear_rho``, or else "rising" if above 0.

        Both are one-sided tests at 5% on Fisher's z, with the variance 1.06 / (n - 3) for ranks.
        """
        if (rho := self.rho) is None:
            return "unclear"
        z, margin = atanh(0.999999 * rho), _ONE_SIDED_95 * sqrt(1.06 / (len(self.stimuli) - 3))
        if z + margin < atanh(self.clear_rho):
            return "flat"
        return "rising" if z - margin > 0 else "unclear"
