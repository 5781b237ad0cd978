"""Marginal likelihoods and mean masses under both rules, by quadrature: no sampling error.

Given the noise, each puck's mass is a one-dimensional integral, done by Gauss-Hermite quadrature
around its mode. The two noise parameters are integrated on a grid in the total noise s, which the
data pin down, and in the share of s² that is perceptual, which they do not.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy.special import gammaln, log_expit, logsumexp, softmax, wrightomega

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.model import EXPONENTS, LOSS_SHIFT, FixedNoise, split_noise
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.configs.analysis import Gamma

_NODES, _WEIGHTS = np.polynomial.hermite.hermgauss(12)
_GRID_POINTS = 40
_NEGLIGIBLE = 18.0


@dataclass(frozen=True)
class Integral:
    log_evidence: float
    """The log density of the block's log actions."""
    mean_kg: Array
    """The posterior mean of m, for each puck."""
    variance_kg2: Array
    noise: FixedNoise | None = None
    """Its posterior mean, where it is normal."""


def integrate(
    block: Block, model: str, settings: PuckSettings, noise: FixedNoise | None = None
) -> Integral:
    gamma = EXPONENTS[model]
    if noise is None:
        limits = [_total_limits(block, gamma), (-40.0, 40.0)]
        joint = partial(_joint, block, gamma, settings)
        grid = zoomed_grid(joint, limits, (_GRID_POINTS, _GRID_POINTS), _NEGLIGIBLE)
        sigmas = split_noise(gamma, *np.ix_(*grid.middles))
        weights = softmax(grid.log_density)
    else:
        sigmas, weights = (np.array(noise.sigma_x), np.array(noise.sigma_action)), np.array(1.0)
    log_density, means, squares = _given_noise(block, gamma, settings, *sigmas)
    mean, square = (np.array([(weights * own).sum() for own in part]) for part in (means, squares))
    mean_noise = FixedNoise(*(float((weights * sigma).sum()) for sigma in sigmas))
    log_evidence = float(log_density) if noise else grid.log_integral
    return Integral(log_evidence, mean, square - mean**2, mean_noise)


def pooled_odds(log_bayes_factors: Sequence[float]) -> float:
    """Turn the mean of people's posterior probabilities into odds, as the thesis's group values."""
    log_bf = np.asarray(log_bayes_factors)
    with np.errstate(over="ignore"):
        return float(np.exp(logsumexp(log_expit(log_bf)) - logsumexp(log_expit(-log_bf))))


def newtonian_share(log_bayes_factors: Sequence[float]) -> dict[str, float]:
    """Estimate the share of Newtonian people in the population, from a uniform prior.

    Each person follows one rule, so the likelihood of a share θ is Π (θ BF + 1 - θ).
    """
    log_bf, edges = np.asarray(log_bayes_factors)[:, None], np.linspace(0, 1, 2001)
    share = (edges[1:] + edges[:-1]) / 2
    weights = softmax(np.logaddexp(np.log(share) + log_bf, np.log1p(-share)).sum(axis=0))
    lower, upper = np.interp([0.025, 0.975], np.append(0, weights.cumsum()), edges)
    return {"mean": float(weights @ share), "lower": float(lower), "upper": float(upper)}


def _total_limits(block: Block, gamma: float) -> tuple[float, float]:
    """Bound log s. Far below the scatter around each puck's mean, the likelihood is nil."""
    direction = np.array([1.0, -gamma])
    scatter = np.sqrt(direction @ block.scatter @ direction / len(block.action))
    return float(np.log(max(scatter / 8, 1e-4))), float(np.log(30.0))


def _joint(
    block: Block, gamma: float, settings: PuckSettings, log_total: Array, logit_share: Array
) -> Array:
    sigma_x, sigma_t = split_noise(gamma, log_total, logit_share)
    priors = settings.priors
    prior = log_prior(np.log(sigma_x), priors.sigma_x)
    prior += log_prior(np.log(sigma_t), priors.sigma_action)
    # From (log s, logit share) to (log σx, log σt) the Jacobian is ½.
    return prior - np.log(2) + _given_noise(block, gamma, settings, sigma_x, sigma_t)[0]


def _given_noise(
    block: Block, gamma: float, settings: PuckSettings, sigma_x: Array, sigma_t: Array
) -> tuple[Array, Array, Array]:
    """Return the log density of the data, and each puck's posterior means of m and of m²."""
    variance = gamma**2 * sigma_x**2 + sigma_t**2
    direction = np.array([1.0, -gamma])
    within = direction @ block.scatter @ direction
    total = -(block.counts.sum() * np.log(2 * np.pi * variance) + within / variance) / 2
    shift, prior = LOSS_SHIFT[settings.loss] * sigma_t**2, block.task.mass_prior(settings.priors)
    log_integrals, means, squares = np.stack(
        [
            _integrate_mass(mean - shift, variance / count, prior)
            for count, mean in zip(block.counts, direction @ block.means, strict=True)
        ],
        axis=1,
    )
    return total + log_integrals.sum(axis=0), means, squares


def _integrate_mass(centre: Array, variance: Array, prior: Gamma) -> Array:
    """Return log ∫ p(u) exp(-(u - centre)² / (2 variance)) du, and the means of m and m² under it.

    u is the log of the mass m.
    """
    shifted = centre + prior.shape * variance
    pull = wrightomega(shifted + np.log(prior.rate * variance))
    mode, width = shifted - pull, np.sqrt(2 * variance / (1 + pull))
    steps, mode_kg = np.multiply.outer(_NODES, width), np.exp(mode)
    growth = np.expm1(steps)
    # At the mode the terms that are linear in the step cancel.
    fall = prior.rate * mode_kg * (growth - steps) + steps**2 / (2 * variance)
    weights = np.exp(((_NODES**2 + np.log(_WEIGHTS)) - fall.T).T)
    total, mass = weights.sum(axis=0), mode_kg * (1 + growth)
    peak = log_prior(mode, prior) - (mode - centre) ** 2 / (2 * variance)
    moments = ((weights * mass**power).sum(axis=0) / total for power in (1, 2))
    return np.array([peak + np.log(width * total), *moments])


def log_prior(log_value: Array, prior: Gamma) -> Array:
    """Return the log density of the logarithm of a gamma variable."""
    scaled = log_value + np.log(prior.rate)
    return prior.shape * scaled - np.exp(scaled) - gammaln(prior.shape)
