"""The thesis's way to a Bayes factor, as a check on the quadrature (Lodewyckx et al. 2011).

One chain holds both rules' parameters, and an index that says which rule explains the data. That
rule's parameters come from its posterior, and the other's from a pseudo-prior that resembles it
(Carlin and Chib 1995). The share of steps spent on a rule is its posterior probability, so odds
beyond the number of steps cannot be told apart.
"""

from collections.abc import Mapping

import numpy as np
from scipy import stats

from belieflab.analysis.grid import Array
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.evidence import log_prior
from belieflab.analysis.puck.model import LOSS_SHIFT, Variables
from belieflab.analysis.puck.settings import PuckSettings

_PSEUDO_PRIOR_NU = 6


def newtonian_visits(
    block: Block,
    draws: Mapping[str, Variables],
    settings: PuckSettings,
    free_noise: bool,
    random: np.random.Generator,
) -> tuple[int, int]:
    """Return the number of steps at which the index is Newtonian, and the number of steps."""
    in_use, idle = {}, {}
    for rule, own in draws.items():
        points = np.hstack([own.log_mass, np.log(own.sigma_x), np.log(own.sigma_t)])
        free = points.shape[1] if free_noise else len(block.pucks)
        pseudo = stats.multivariate_t(
            points[:, :free].mean(axis=0), np.cov(points[:, :free].T), _PSEUDO_PRIOR_NU
        )
        others = points.copy()
        others[:, :free] = pseudo.rvs(len(points), random).reshape(len(points), free)
        in_use[rule], idle[rule] = (
            _log_joint(block, own.gamma[0, 0], at, settings, free_noise)
            - pseudo.logpdf(at[:, :free])
            for at in (points, others)
        )
    log_odds = (idle["newtonian"] - in_use["linear"], in_use["newtonian"] - idle["linear"])
    thresholds = random.logistic(size=len(points))
    newtonian = bool(np.median(log_odds) > 0)
    visits = 0
    for next_index in zip(*((odds > thresholds).tolist() for odds in log_odds), strict=True):
        newtonian = next_index[newtonian]
        visits += newtonian
    return visits, len(thresholds)


def _log_joint(
    block: Block, gamma: float, points: Array, settings: PuckSettings, free_noise: bool
) -> Array:
    log_mass, log_x, log_t = points[:, :-2], points[:, -2], points[:, -1]
    priors, direction = settings.priors, np.array([1.0, -gamma])
    variance = gamma**2 * np.exp(2 * log_x) + np.exp(2 * log_t)
    shift = LOSS_SHIFT[settings.loss] * np.exp(2 * log_t)[:, None]
    between = (direction @ block.means - log_mass - shift) ** 2 @ block.counts
    squares = direction @ block.scatter @ direction + between
    total = log_prior(log_mass, block.task.mass_prior(priors)).sum(axis=1)
    if free_noise:
        total += log_prior(log_x, priors.sigma_x) + log_prior(log_t, priors.sigma_action)
    return total - (len(block.action) * np.log(variance) + squares / variance) / 2
