"""The observation model (Neupärtl 2022, eq. 26).

    perceived speed ~ LogNormal(mode at the true speed, σ),   for each of the four
    perceived outgoing velocities = elastic(perceived incoming velocities, m_new / m_known)

Directions are seen rightly. m_known has the person's posterior from their shots with feedback, and
m_new the prior on masses. A collision's likelihood is an integral over two perceived speeds.
Scaling both scales all four, so their common scale integrates out in closed form, and their ratio
on a grid.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np
from scipy.special import logsumexp

from belieflab.analysis.grid import Array, Grid, zoomed_grid
from belieflab.analysis.puck.evidence import log_prior
from belieflab.configs.analysis import Gamma

_RATIO_STEPS = np.linspace(-6, 6, 61)
_LOG_RATIO_LIMITS = (-7.0, 7.0)
_POINTS = 300
# Wide, since beliefs about two known pucks may disagree, and the posterior then lies in the tails.
_NEGLIGIBLE = 400.0
_IMPOSSIBLE = -1e6
_KNOWN_DRAWS = 1000


def mass_posterior(
    velocities: Mapping[str, Array], known_kg: Mapping[str, Array], prior: Gamma, sigma: float
) -> Grid:
    """Return the posterior of the new puck's log mass.

    For each known puck, ``velocities`` has the axes (collision, before or after, new or known), and
    ``known_kg`` has draws of its mass. Draws with one index belong together.
    """
    likelihoods = {
        puck: zoomed_grid(
            partial(log_likelihood, own, sigma), [_LOG_RATIO_LIMITS], [_POINTS], _NEGLIGIBLE
        )
        for puck, own in velocities.items()
    }
    log_known = {
        puck: np.log(draws.ravel()[:: max(1, draws.size // _KNOWN_DRAWS)])
        for puck, draws in known_kg.items()
    }

    def log_density(log_mass: Array) -> Array:
        given_known = sum(
            np.interp(log_mass[:, None] - log_known[puck], grid.middles[0], grid.log_density)
            for puck, grid in likelihoods.items()
        )
        return log_prior(log_mass, prior) + logsumexp(np.asarray(given_known), axis=1)

    middle = np.mean([own.mean() for own in log_known.values()])
    return zoomed_grid(log_density, [(middle - 7, middle + 7)], [_POINTS], negligible=14)


def log_likelihood(velocities: Array, sigma: float, log_ratio: Array) -> Array:
    """Return the log likelihood of each log(m_new / m_known), up to a constant."""
    share = 1 / (1 + np.exp(-log_ratio[:, None]))
    return sum((_one_collision(own, sigma, share) for own in velocities), np.zeros(len(log_ratio)))


def _one_collision(velocities: Array, sigma: float, share: Array) -> Array:
    # An elastic collision run backward is another, with a Jacobian of 1. So the integral may be
    # over either pair of speeds. It is smooth if that pair holds the slowest.
    free, implied = velocities[np.argsort(abs(velocities).min(axis=1))]
    half = _RATIO_STEPS * sigma / np.sqrt(2)
    new, known = free[0] * np.exp(half), free[1] * np.exp(-half)
    centre = share * new + (1 - share) * known
    over_truth = np.array([(2 * centre - new) / implied[0], (2 * centre - known) / implied[1]])
    possible = (over_truth > 0).all(axis=0)
    errors = np.log(np.where(possible, over_truth, 1)) + sigma**2
    squares = 2 * half**2 + (errors**2).sum(axis=0) - errors.sum(axis=0) ** 2 / 4
    return logsumexp(np.where(possible, -squares / (2 * sigma**2), _IMPOSSIBLE), axis=1)
