"""Sequential Monte Carlo from the prior to the posterior, and then Metropolis chains.

Tempering leads a population of points to the posterior, so that no region is overlooked, and a
proposal is fitted to it. Markov chains then start from members of the population. The draws and the
diagnostics come from those chains: a resampled population has no order, and looks well mixed even
when it is stuck. The proposals' importance weights give the marginal likelihood.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from belieflab.analysis.grid import Array
from belieflab.analysis.tempering.density import MEMBERS, CompiledDensity
from belieflab.analysis.tempering.proposal import Proposal
from belieflab.configs.errors import UserError

_KEPT_SHARE = 0.3  # Each rise of the likelihood's power keeps this effective share of the members.
_MOVED_SHARE, _MOST_MOVES = 0.6, 10
_SETTLING_MOVES, _EXPLORING_MOVES = 3, 5
_HEAVIEST, _ADDED_SHARE = 12, 0.3
_FEW_PARTS, _PARTS, _MOST_FITTED = 3, 8, 6000


class TemperedSampler:
    """Creating one runs sequential Monte Carlo from the prior to the posterior."""

    _points: Array
    _prior: Array
    _likelihood: Array

    def __init__(
        self, density: CompiledDensity, data: Mapping[str, Any], random: np.random.Generator
    ) -> None:
        self._density, self._data, self._random, self._power = density, data, random, 0.0
        self._points, self._shapes = density.draw_prior(data, random)
        self._prior, self._likelihood = self._evaluate(self._points)
        if not np.isfinite(self._likelihood).any():
            raise UserError(
                "The data are impossible under every draw from the prior. Check them for gaps, and "
                "that the likelihood allows their values."
            )
        while self._power < 1:
            self._raise_power()
            self._cloud = self._mix(Proposal(self._points, _FEW_PARTS, random))
        rough = Proposal(self._cloud, _FEW_PARTS, random)
        self._cloud = np.vstack([self._move(rough, n == 1) for n in range(_SETTLING_MOVES)])
        self._proposal = Proposal(self._cloud, _PARTS, random)
        self._additions: list[Proposal] = []
        self._underrated: Array | None = None

    def run_chains(self, chains: int, draws: int, thin: int) -> tuple[dict[str, Array], Array]:
        """Return the variables by chain and draw, and each chain's log marginal likelihood.

        The proposals are independent, so they are evaluated beforehand. Each call learns from the
        last, above all where its chains stuck.
        """
        random, steps = self._random, draws * thin
        if self._underrated is not None:
            self._explore(self._underrated)
            self._proposal = Proposal(
                random.permutation(self._cloud)[:_MOST_FITTED], _PARTS, random
            )
        starts = self._points[random.choice(MEMBERS, chains, replace=False)]
        points, log_densities = self._propose(chains * steps, starts)
        weights = np.add(*self._evaluate(points)) - log_densities
        own, chances = weights.tolist(), np.log(random.random(chains * steps)).tolist()
        visited = []
        for chain in range(chains):
            current = chains * steps + chain
            for step in range(chain * steps, (chain + 1) * steps):
                if chances[step] < own[step] - own[current]:
                    current = step
                visited.append(current)
        kept = points[visited[thin - 1 :: thin]]
        self._cloud = np.vstack([random.permutation(self._cloud)[: len(kept)], kept])
        self._underrated = points[np.argsort(weights)[-_HEAVIEST:]]
        evidence = logsumexp(weights[:-chains].reshape(chains, steps), axis=1) - np.log(steps)
        values = self._density.constrain(kept, self._shapes, self._data)
        return {n: v.reshape(chains, draws, *v.shape[1:]) for n, v in values.items()}, evidence

    def _propose(self, count: int, starts: Array) -> tuple[Array, Array]:
        """Return proposed points followed by the starts, and the proposals' log density at each."""
        proposals = [self._proposal, *self._additions]
        shares = np.full(len(proposals), _ADDED_SHARE / max(len(self._additions), 1))
        shares[0] = 1 - shares[1:].sum()
        counts = self._random.multinomial(count, shares)
        drawn = [one.draw(n, self._random) for one, n in zip(proposals, counts, strict=True)]
        points = np.vstack([self._random.permutation(np.vstack(drawn)), starts])
        densities = [one.log_density(points) for one in proposals]
        return points, logsumexp(densities, axis=0, b=shares[:, None])

    def _explore(self, starts: Array) -> None:
        """Add a proposal for the surroundings of some points."""
        members = self._points, self._prior, self._likelihood
        chosen = self._random.integers(len(starts), size=MEMBERS)
        self._points = starts[chosen]
        self._prior, self._likelihood = (own[chosen] for own in self._evaluate(starts))
        seen = [self._move(self._proposal, local=True) for _ in range(_EXPLORING_MOVES)]
        self._additions.append(Proposal(np.vstack(seen[-2:]), _PARTS, self._random))
        self._points, self._prior, self._likelihood = members

    def _raise_power(self) -> None:
        """Raise the likelihood's power as far as keeps a share of the members, and resample."""
        rest, possible = 1 - self._power, np.isfinite(self._likelihood)

        def spare_share(log_step: float) -> float:
            weights = softmax(np.exp(log_step) * self._likelihood[possible])
            return float(1 / (weights**2).sum() / len(weights) - _KEPT_SHARE)

        if spare_share(np.log(rest)) >= 0:
            step, self._power = rest, 1.0
        else:
            step = np.exp(brentq(spare_share, -700, np.log(rest), xtol=0.01))
            self._power += step
        marks = (np.arange(MEMBERS) + self._random.random()) / MEMBERS
        chosen = np.searchsorted(softmax(step * self._likelihood).cumsum()[:-1], marks)
        self._points = self._points[chosen]
        self._prior, self._likelihood = self._prior[chosen], self._likelihood[chosen]

    def _mix(self, proposal: Proposal) -> Array:
        """Move until most members have left their places. Return where they have been."""
        start, seen = self._points, []
        for move in range(_MOST_MOVES):
            seen.append(self._move(proposal, local=move % 2 == 1))
            if (self._points != start).any(axis=1).mean() >= _MOVED_SHARE:
                break
        return np.vstack(seen)

    def _move(self, proposal: Proposal, local: bool) -> Array:
        """Take one Metropolis step with every member."""
        if local:
            proposed, gain = proposal.step_from(self._points, self._random), np.zeros(MEMBERS)
        else:
            proposed = proposal.draw(MEMBERS, self._random)
            gain = proposal.log_density(self._points) - proposal.log_density(proposed)
        prior, likelihood = self._evaluate(proposed)
        with np.errstate(invalid="ignore"):
            gain += prior - self._prior + self._power * (likelihood - self._likelihood)
        taken = np.log(self._random.random(MEMBERS)) < gain
        self._points = np.where(taken[:, None], proposed, self._points)
        self._prior = np.where(taken, prior, self._prior)
        self._likelihood = np.where(taken, likelihood, self._likelihood)
        return self._points

    def _evaluate(self, points: Array) -> tuple[Array, Array]:
        return self._density.evaluate(points, self._shapes, self._data)
