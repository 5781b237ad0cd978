"""The latest batches of evaluated points, weighted as one importance sample.

Each point counts as drawn from the mixture of all the batches' proposals (Cornuet, Marin, Mira and
Robert 2012). Its likelihood is kept, so it can be weighted for any inverse temperature.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, softmax

from belieflab.analysis.grid import Array
from belieflab.analysis.tempering.proposal import Blend, Proposal

_MOST_BATCHES, _ENOUGH_POINTS = 8, 8000


class Evaluated(NamedTuple):
    points: Array
    log_prior: Array
    log_likelihood: Array


class WeightedPool:
    """It begins with draws from the prior."""

    def __init__(self, first: Evaluated) -> None:
        self.points, self.log_prior, self.log_likelihood = first
        self._proposals: list[Proposal | Blend | None] = [None]
        self._counts = [len(self.points)]
        self._log_densities = self.log_prior[None]  # By proposal and point.

    def add(self, batch: Evaluated, proposal: Proposal | Blend, log_density: Array) -> None:
        """Take in a proposal's draws with its density at each, and forget the oldest."""
        while len(self._counts) >= _MOST_BATCHES or (
            self._counts and sum(self._counts[1:]) + len(batch.points) >= _ENOUGH_POINTS
        ):
            self._forget_oldest()
        under_old = [
            one.log_density(batch.points) if one else batch.log_prior for one in self._proposals
        ]
        under_new = np.append(proposal.log_density(self.points), log_density)
        self._log_densities = np.vstack(
            [*map(np.append, self._log_densities, under_old), under_new]
        )
        self.points = np.vstack([self.points, batch.points])
        self.log_prior = np.append(self.log_prior, batch.log_prior)
        self.log_likelihood = np.append(self.log_likelihood, batch.log_likelihood)
        self._proposals.append(proposal)
        self._counts.append(len(batch.points))

    def weights(self, inverse_temperature: float) -> Array:
        """Return the weights, which sum to 1, for prior × likelihood ^ inverse temperature."""
        drawn = logsumexp(self._log_densities, axis=0, b=np.array(self._counts)[:, None])
        with np.errstate(invalid="ignore"):
            logs = self.log_prior + inverse_temperature * self.log_likelihood - drawn
        return softmax(np.where(np.isfinite(self.log_likelihood), logs, -np.inf))

    def _forget_oldest(self) -> None:
        rest = slice(self._counts.pop(0), None)
        del self._proposals[0]
        self.points, self._log_densities = self.points[rest], self._log_densities[1:, rest]
        self.log_prior, self.log_likelihood = self.log_prior[rest], self.log_likelihood[rest]
