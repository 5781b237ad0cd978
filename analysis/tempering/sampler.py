"""Tempered importance sampling from the prior to the posterior, and then Metropolis chains.

The likelihood is let in by stages, so that no region is overlooked. At each, a proposal is fitted
to the weighted points so far, and more are drawn from it. One that lags behind its target gives
uneven weights, so the next stage waits until they are even enough. Markov chains then propose from
the last fit. They give the draws and the diagnostics, and their weights the marginal likelihood.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from belieflab.analysis.grid import Array
from belieflab.analysis.tempering.density import BATCH, CompiledDensity
from belieflab.analysis.tempering.mixture import effective_count
from belieflab.analysis.tempering.pool import Evaluated, WeightedPool
from belieflab.analysis.tempering.proposal import Blend, Proposal
from belieflab.configs.errors import UserError

_KEPT_SHARE = 0.4  # Of the effective points, by each rise of the inverse temperature.
# Effective points for each dimension that end a stage, and the most batches spent on getting them.
_STAGE_POINTS, _STAGE_BATCHES = 30, 6
_FINAL_POINTS, _FINAL_BATCHES = 100, 4
_TRUNCATED_WEIGHTS = 20
_PATCHES, _PATCHED_SHARE = 2, 0.5
_HEAVIEST, _EXPLORING_MOVES, _EXPLORED_SHARE = 12, 5, 0.25


class TemperedSampler:
    """Creating one runs the tempering."""

    def __init__(
        self, density: CompiledDensity, data: Mapping[str, Any], random: np.random.Generator
    ) -> None:
        self._density, self._data, self._random = density, data, random
        points, self._shapes = density.draw_prior(data, random)
        self._pool, size = WeightedPool(self._evaluate(points)), points.shape[1]
        if not np.isfinite(self._pool.log_likelihood).any():
            raise UserError(
                "The data are impossible under every draw from the prior. Check them for gaps, and "
                "that the likelihood allows their values."
            )
        self._explored: list[Proposal] = []
        self._underrated: Evaluated | None = None
        self._inverse_temperature = 0.0
        while self._inverse_temperature < 1:
            self._begin_stage()
            for _ in range(_STAGE_BATCHES):
                self._draw(self._fit(self._weights()), BATCH)
                if effective_count(self._weights()) >= _STAGE_POINTS * size:
                    break
        for _ in range(_FINAL_BATCHES):
            if effective_count(self._weights()) >= _FINAL_POINTS * size:
                break
            self._draw(self._final_proposal(), 2 * BATCH)

    def run_chains(self, chains: int, draws: int, thin: int) -> tuple[dict[str, Array], Array]:
        """Return the variables by chain and draw, and each chain's log marginal likelihood.

        The proposals are independent, so they are evaluated beforehand. Each call learns from the
        last, above all where its chains stuck.
        """
        random, pool, steps = self._random, self._pool, draws * thin
        if self._underrated is not None:
            self._explored.append(self._explore(self._underrated))
        proposal, chosen = (
            self._final_proposal(),
            random.choice(len(pool.points), chains, p=self._weights()),
        )
        starts = pool.points[chosen]
        at_starts = (pool.log_prior + pool.log_likelihood)[chosen] - proposal.log_density(starts)
        proposed, weights = self._draw(proposal, chains * steps)
        own = [*weights.tolist(), *at_starts.tolist()]
        chances, visited = np.log(random.random(chains * steps)).tolist(), []
        for chain in range(chains):
            current = chains * steps + chain
            for step in range(chain * steps, (chain + 1) * steps):
                if chances[step] < own[step] - own[current]:
                    current = step
                visited.append(current)
        kept = np.vstack([proposed.points, starts])[visited[thin - 1 :: thin]]
        self._underrated = Evaluated(*(one[np.argsort(weights)[-_HEAVIEST:]] for one in proposed))
        evidence = logsumexp(weights.reshape(chains, steps), axis=1) - np.log(steps)
        values = self._density.constrain(kept, self._shapes, self._data)
        return {n: v.reshape(chains, draws, *v.shape[1:]) for n, v in values.items()}, evidence

    def _begin_stage(self) -> None:
        """Raise the inverse temperature as far as keeps a share of the effective points."""
        weights, rest = _truncated(self._weights()), 1 - self._inverse_temperature
        counted = (weights > 0) & np.isfinite(self._pool.log_likelihood)
        weights, log_likelihood = weights[counted], self._pool.log_likelihood[counted]

        def spare_share(log_step: float) -> float:
            gains = np.exp(log_step) * log_likelihood
            once, twice = (logsumexp(n * gains + np.log(weights)) for n in (1, 2))
            return float(np.exp(2 * once - twice) / weights.sum() - _KEPT_SHARE)

        if spare_share(np.log(rest)) >= 0:
            self._inverse_temperature = 1.0
        else:
            self._inverse_temperature += np.exp(brentq(spare_share, -700, np.log(rest), xtol=0.01))

    def _final_proposal(self) -> Blend:
        """Fit the posterior, and then patch the fit where it is too thin: there chains stick."""
        pool, weights = self._pool, self._weights()
        log_posterior, fitted = pool.log_prior + pool.log_likelihood, [self._fit(weights)]
        offered = np.full(len(weights), -np.inf)
        for _ in range(_PATCHES):
            offered = np.logaddexp(offered, fitted[-1].log_density(pool.points))
            with np.errstate(divide="ignore"):
                fitted.append(self._fit(softmax(np.log(weights) + 2 * (log_posterior - offered))))
        shares = [1 - _PATCHED_SHARE, *[_PATCHED_SHARE / _PATCHES] * _PATCHES]
        shares += [_EXPLORED_SHARE / len(self._explored) for _ in self._explored]
        return Blend(fitted + self._explored, list(np.divide(shares, sum(shares))))

    def _explore(self, starts: Evaluated) -> Proposal:
        """Return a proposal for the surroundings of some points, from short random walks."""
        random, stepper = self._random, self._fit(self._weights())
        chosen = random.integers(len(starts.points), size=BATCH)
        points, heights = starts.points[chosen], (starts.log_prior + starts.log_likelihood)[chosen]
        seen = []
        for _ in range(_EXPLORING_MOVES):
            tried = self._evaluate(stepper.step_from(points, random))
            reached = tried.log_prior + tried.log_likelihood
            with np.errstate(invalid="ignore"):
                taken = np.log(random.random(BATCH)) < reached - heights
            points = np.where(taken[:, None], tried.points, points)
            heights = np.where(taken, reached, heights)
            seen.append(points)
        return Proposal(np.vstack(seen[-2:]), np.ones(2 * BATCH), random)

    def _fit(self, weights: Array) -> Proposal:
        return Proposal(self._pool.points, _truncated(weights), self._random)

    def _draw(self, proposal: Proposal | Blend, count: int) -> tuple[Evaluated, Array]:
        """Add draws to the pool. Return them, and the log of the posterior over the proposal."""
        batch = self._evaluate(proposal.draw(count, self._random))
        log_density = proposal.log_density(batch.points)
        self._pool.add(batch, proposal, log_density)
        return batch, batch.log_prior + batch.log_likelihood - log_density

    def _weights(self) -> Array:
        return self._pool.weights(self._inverse_temperature)

    def _evaluate(self, points: Array) -> Evaluated:
        return Evaluated(points, *self._density.evaluate(points, self._shapes, self._data))


def _truncated(weights: Array) -> Array:
    """Cap the largest importance weights. If hardly any are over zero, weigh all alike."""
    most = np.sort(weights)[-_TRUNCATED_WEIGHTS]
    return np.minimum(weights / most, 1) if most > 1e-300 else np.ones(len(weights))
