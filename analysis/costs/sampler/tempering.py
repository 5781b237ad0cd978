"""A sampler for a posterior with a thin, curved ridge and with cliffs, which needs no gradient.

Sequential Monte Carlo leads a population from the prior to the posterior, so that no region is
overlooked, and a mixture is fitted to it. Markov chains then start from members of the population,
and propose from that mixture. The draws and the diagnostics come from those chains: a resampled
population has no order, and looks well mixed even when it is stuck. The proposals' importance
weights give the marginal likelihood.
"""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import logsumexp, softmax

from belieflab.analysis.costs.model import BATCH, CostPosterior
from belieflab.analysis.costs.sampler.mixture import Mixture
from belieflab.analysis.grid import Array

_KEPT_SHARE = 0.3
_MOVES, _SETTLING_MOVES = 2, 4
_PARTS, _HEAVIEST, _ADDED_SHARE = 8, 8, 0.3


@dataclass(frozen=True)
class MetropolisChains:
    rows: Array
    """The parameters by chain, draw and column."""
    log_evidence: float


class Population:
    """Creating one leads it to the posterior."""

    def __init__(self, target: CostPosterior, random: np.random.Generator) -> None:
        self._target, self._random, self._power = target, random, 0.0
        drawn = target.draw_prior(int(random.integers(2**31)))
        origin, unit = target.frame(drawn, self._power)
        self._points = (drawn - origin) / unit
        self._prior, self._likelihood, self._rows = self._evaluate(self._points)
        self._seen = [self._points]
        self._underrated: tuple[Array, Array, Array, Array] | None = None
        while self._power < 1:
            self._raise_power()
            mixture = Mixture.fit(self._points, 4, random)
            self._seen = [self._move(mixture, local=move == 1) for move in range(_MOVES)]

    def chains(self, count: int, draws: int) -> MetropolisChains:
        """Run Metropolis chains whose proposals, being independent, are evaluated beforehand.

        Each call learns from the last: the places where chains stuck get parts of their own.
        """
        mixture = self._settled_mixture()
        proposed = mixture.draw(-(-count * draws // BATCH) * BATCH, self._random)
        batches = [self._evaluate(part) for part in np.split(proposed, len(proposed) // BATCH)]
        members = (self._prior, self._likelihood, self._rows)
        prior, likelihood, rows = map(np.concatenate, zip(*batches, members, strict=True))
        points = np.vstack([proposed, self._points])
        weights = prior + likelihood - mixture.log_density(points)
        own, chances = weights.tolist(), np.log(self._random.random(count * draws)).tolist()
        visited = []
        for chain in range(count):
            current = len(proposed) + int(self._random.integers(BATCH))
            for step in range(chain * draws, (chain + 1) * draws):
                current = step if chances[step] < own[step] - own[current] else current
                visited.append(current)
        heavy = np.argsort(weights)[self._random.integers(-_HEAVIEST, 0, BATCH)]
        self._underrated = (points[heavy], prior[heavy], likelihood[heavy], rows[heavy])
        log_evidence = logsumexp(weights[: len(proposed)]) - np.log(len(proposed))
        return MetropolisChains(rows[visited].reshape(count, draws, -1), float(log_evidence))

    def _settled_mixture(self) -> Mixture:
        """Move on at the full posterior, and fit a mixture to where that has led."""
        if self._underrated is None:
            mixture = Mixture.fit(np.vstack(self._seen), _PARTS, self._random)
            seen = [self._move(mixture, local=move % 2 == 1) for move in range(_SETTLING_MOVES)]
            self._mixture = Mixture.fit(np.vstack(seen), _PARTS, self._random)
        else:
            members = (self._points, self._prior, self._likelihood, self._rows)
            self._points, self._prior, self._likelihood, self._rows = self._underrated
            seen = [self._move(self._mixture, local=True) for _ in range(2 * _SETTLING_MOVES)]
            self._points, self._prior, self._likelihood, self._rows = members
            added = Mixture.fit(np.vstack(seen[_SETTLING_MOVES:]), _PARTS, self._random)
            self._mixture = self._mixture.joined(added, _ADDED_SHARE)
        return self._mixture

    def _raise_power(self) -> None:
        """Raise the likelihood's power as far as keeps a share of the population, and resample."""
        rest = 1 - self._power
        step = rest if self._spare_share(rest) >= 0 else brentq(self._spare_share, 1e-12, rest)
        old_origin, old_unit = self._target.frame(self._points, self._power)
        self._power = 1.0 if step == rest else self._power + step
        origin, unit = self._target.frame(self._points, self._power)
        self._points = (old_origin + old_unit * self._points - origin) / unit
        self._prior += np.log(unit / old_unit).sum(axis=1)
        marks = (np.arange(BATCH) + self._random.random()) / BATCH
        chosen = np.searchsorted(softmax(step * self._likelihood).cumsum()[:-1], marks)
        self._points, self._rows = self._points[chosen], self._rows[chosen]
        self._prior, self._likelihood = self._prior[chosen], self._likelihood[chosen]

    def _move(self, mixture: Mixture, local: bool) -> Array:
        """Take one Metropolis step with every member."""
        if local:
            proposed = self._points + mixture.steps(BATCH, self._random)
        else:
            proposed = mixture.draw(BATCH, self._random)
        prior, likelihood, rows = self._evaluate(proposed)
        gain = prior - self._prior + self._power * (likelihood - self._likelihood)
        if not local:
            gain += mixture.log_density(self._points) - mixture.log_density(proposed)
        taken = np.log(self._random.random(BATCH)) < gain
        self._points = np.where(taken[:, None], proposed, self._points)
        self._rows[taken], self._prior[taken] = rows[taken], prior[taken]
        self._likelihood[taken] = likelihood[taken]
        return self._points

    def _evaluate(self, points: Array) -> tuple[Array, Array, Array]:
        with np.errstate(all="ignore"):  # The mixture's tails reach where numbers overflow.
            origin, unit = self._target.frame(points, self._power)
            prior, likelihood, rows = self._target.evaluate(origin + unit * points)
            prior = prior + np.log(unit).sum(axis=1)
        return np.where(np.isfinite(prior), prior, -np.inf), likelihood, rows

    def _spare_share(self, step: float) -> float:
        weights = softmax(step * self._likelihood)
        return float(1 / (weights**2).sum() / len(weights) - _KEPT_SHARE)
