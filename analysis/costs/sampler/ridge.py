"""Where the actor's ridge runs: the learned prior that makes up for any given costs.

Effort lowers the responses and a high prior raises them, so the data fix only their balance. The
sampler measures the prior's log median from that balance, in units of its uncertainty there. This
makes the ridge straight and wide. It is a change of coordinates, so an error here costs only time.
"""

from math import isfinite, sqrt

import numpy as np

from belieflab.analysis.costs.curve import compiled, falling_branch, log_aim
from belieflab.analysis.costs.likelihood import percept
from belieflab.analysis.grid import Array
from belieflab.configs.analysis import Normal

_STEP = 0.01


def balance(rows: Array, data: Array, prior: Normal, power: float) -> tuple[Array, Array]:
    """Return the rough mean and SD of the prior's shift, given each row's other parameters."""
    log_target, log_response = data[:2]
    middle = log_target.mean()
    wanted, precision = _balances(rows, middle, middle + np.median(log_response - log_target)).T
    precision = power * len(log_target) * precision
    total = precision + prior.sd**-2
    return (precision * (wanted - middle) + prior.mean / prior.sd**2) / total, total**-0.5


@compiled
def _balances(rows: Array, log_target: float, log_response: float) -> Array:
    """Return the log median that gives this response, and one trial's precision about it."""
    result = np.zeros((len(rows), 2))
    for r in range(len(rows)):
        alpha, beta, sigma_p, sigma_a = rows[r, 0], rows[r, 1], rows[r, 2], rows[r, 3]
        _, weight, width = percept(rows[r])
        branch, odds = falling_branch(alpha, sqrt(width**2 + sigma_a**2)), (1 - beta) / beta
        mu_p = log_response
        for _ in range(3):  # Newton's method.
            aim = log_aim(branch, mu_p, alpha, odds, width, sigma_a)
            slope = (log_aim(branch, mu_p + _STEP, alpha, odds, width, sigma_a) - aim) / _STEP
            mu_p += (log_response - sigma_a**2 - aim) / slope
            wanted = (mu_p - weight * log_target) / (1 - weight)
            precision = (slope * (1 - weight)) ** 2 / (sigma_a**2 + (slope * weight * sigma_p) ** 2)
            if isfinite(wanted + precision):
                result[r, 0], result[r, 1] = wanted, precision
    return result
