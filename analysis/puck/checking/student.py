"""The thesis's two rules again, with independent noise that expects slips of the finger.

    y ~ StudentT(nu, log m + γ z, s)

A log-t action has no mean, so the intention is its median, as under the absolute loss. s has the
prior of σt. Given s each mass is a one-dimensional integral, so quadrature does it all.
"""

import numpy as np
from scipy.special import betaln, logsumexp, softmax

from belieflab.analysis.grid import Array, nodes_around
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.evidence import Integral, log_prior
from belieflab.analysis.puck.settings import PuckSettings

_REWEIGHTINGS = 20
_MASS_STEPS = np.linspace(-5, 5, 41)
_SCALE_STEPS = np.linspace(-3.2, 3.2, 21)


def integrate_student(block: Block, gamma: float, settings: PuckSettings) -> Integral:
    nu, mass_prior = settings.student_nu, block.task.mass_prior(settings.priors)
    levels = block.y_and_z[0] - gamma * block.y_and_z[1]
    centres, scale = _most_likely(levels, block, nu)
    log_s = nodes_around(np.log(scale), 1 / np.sqrt(len(levels)), _SCALE_STEPS)
    joint = np.log(log_s.weights) + log_prior(log_s.values, settings.priors.sigma_action)
    joint -= len(levels) * (log_s.values + np.log(nu) / 2 + betaln(nu / 2, 0.5))
    moments = []
    for puck, count in enumerate(block.counts):
        log_m = nodes_around(centres[puck], scale / np.sqrt(count), _MASS_STEPS)
        squares = (levels[block.puck_index == puck] - log_m.values[:, None]) ** 2 / nu
        tails = np.log1p(squares * np.exp(-2 * log_s.values)[:, None, None]).sum(axis=-1)
        density = np.log(log_m.weights) + log_prior(log_m.values, mass_prior) - (nu + 1) / 2 * tails
        joint += logsumexp(density, axis=1)
        moments.append(softmax(density, axis=1) @ np.exp(np.outer(log_m.values, (1, 2))))
    mean, square = (softmax(joint) @ np.array(moments)).T
    return Integral(float(logsumexp(joint)), mean, square - mean**2)


def _most_likely(levels: Array, block: Block, nu: float) -> tuple[Array, float]:
    """Find each puck's centre and the scale, by least squares that play outliers down."""
    weights = np.ones_like(levels)
    for _ in range(_REWEIGHTINGS):
        centres = np.bincount(block.puck_index, weights * levels) / np.bincount(
            block.puck_index, weights
        )
        squares = (levels - centres[block.puck_index]) ** 2
        variance = (weights * squares).mean()
        weights = (nu + 1) / (nu + squares / variance)
    return centres, float(np.sqrt(variance))
