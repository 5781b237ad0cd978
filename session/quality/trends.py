"""Whether responses rise with what they should: someone who has misunderstood shows no trend."""

from dataclasses import dataclass
from math import atanh, sqrt
from typing import Literal, NamedTuple

import numpy as np

from belieflab.physics.optics import Matrix


class Expectation(NamedTuple):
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

    @property
    def rho(self) -> float | None:
        """Spearman's correlation, which a few wild responses hardly move."""
        if len(self.stimuli) < _MIN_TRIALS or np.ptp(self.stimuli) == 0:
            return None
        if np.ptp(self.responses) == 0:
            return 0.0
        from scipy.stats import spearmanr  # It takes a second to import; few sittings need it.

        return float(spearmanr(self.stimuli, self.responses).statistic)

    @property
    def verdict(self) -> Literal["rising", "flat", "unclear"]:
        """Flat is surely under a clear correlation, and rising is otherwise surely above none.

        The error is that of Fisher's z, widened for ranks.
        """
        if (rho := self.rho) is None:
            return "unclear"
        z, margin = atanh(0.999999 * rho), _ONE_SIDED_95 * sqrt(1.06 / (len(self.stimuli) - 3))
        if z + margin < atanh(_CLEAR_RHO):
            return "flat"
        return "rising" if z - margin > 0 else "unclear"
