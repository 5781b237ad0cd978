"""Marginal likelihoods of the Newtonian and linear models, by quadrature: no sampling error.

Given the noise, each puck's mass is a one-dimensional integral, done by Gauss-Hermite quadrature
around its mode. The two noise parameters are integrated on a grid in the total noise s, which the
data pin down, and in the share of s² that is perceptual, which they do not.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np
from scipy.special import expit, gammaln, log_expit, logsumexp, wrightomega

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.model import EXPONENTS, LOSS_SHIFT, Noise
from belieflab.configs.analysis import Gamma, PuckSettings

_NODES, _WEIGHTS = np.polynomial.hermite.hermgauss(12)
_GRID_POINTS = 48
_NEGLIGIBLE = 18.0


def log_evidence(
    block: Block, model: str, settings: PuckSettings, noise: Noise | None = None
) -> float:
    """Return the log density of the block's log actions under a model."""
    gamma = EXPONENTS[model]
    if noise is not None:
        return float(
            _given_noise(block, gamma, settings, *np.array([noise.sigma_x, noise.sigma_action]))
        )
    limits = [(np.log(1e-4), np.log(30.0)), (-40.0, 40.0)]
    joint = partial(_joint, block, gamma, settings)
    return zoomed_grid(joint, limits, (_GRID_POINTS, _GRID_POINTS), _NEGLIGIBLE).log_integral


def pooled_odds(log_bayes_factors: Sequence[float]) -> float:
    """Turn the mean of people's posterior probabilities into odds, as the thesis's group values."""
    log_bf = np.asarray(log_bayes_factors)
    with np.errstate(over="ignore"):
        return float(np.exp(logsumexp(log_expit(log_bf)) - logsumexp(log_expit(-log_bf))))


def _joint(
    block: Block, gamma: float, settings: PuckSettings, log_total: Array, logit_share: Array
) -> Array:
    sigma_x = np.exp(log_total) * np.sqrt(expit(logit_share)) / gamma
    sigma_t = np.exp(log_total) * np.sqrt(expit(-logit_share))
    priors = settings.priors
    # From (log s, logit share) to (log σx, log σt) the Jacobian is ½.
    prior = _log_prior(np.log(sigma_x), priors.sigma_x) + _log_prior(
        np.log(sigma_t), priors.sigma_action
    )
    return prior - np.log(2) + _given_noise(block, gamma, settings, sigma_x, sigma_t)


def _given_noise(
    block: Block, gamma: float, settings: PuckSettings, sigma_x: Array, sigma_t: Array
) -> Array:
    variance = gamma**2 * sigma_x**2 + sigma_t**2
    direction = np.array([1.0, -gamma])
    within = direction @ block.scatter @ direction
    total = -(block.counts.sum() * np.log(2 * np.pi * variance) + within / variance) / 2
    for count, mean in zip(block.counts, direction @ block.means, strict=True):
        centre = mean - LOSS_SHIFT[settings.loss] * sigma_t**2
        total = total + _integrate_mass(
            centre, variance / count, block.task.mass_prior(settings.priors)
        )
    return total


def _integrate_mass(centre: Array, variance: Array, prior: Gamma) -> Array:
    """Return log ∫ p(u) exp(-(u - centre)² / (2 variance)) du, where u is the log mass."""
    shifted = centre + prior.shape * variance
    pull = wrightomega(shifted + np.log(prior.rate * variance))
    mode, width = shifted - pull, np.sqrt(2 * variance / (1 + pull))
    u = mode[..., None] + width[..., None] * _NODES
    integrand = _log_prior(u, prior) - (u - centre[..., None]) ** 2 / (2 * variance[..., None])
    return np.log(width) + logsumexp(integrand + _NODES**2 + np.log(_WEIGHTS), axis=-1)


def _log_prior(log_value: Array, prior: Gamma) -> Array:
    """Return the log density of the logarithm of a gamma variable."""
    scaled = log_value + np.log(prior.rate)
    return prior.shape * scaled - np.exp(scaled) - gammaln(prior.shape)
