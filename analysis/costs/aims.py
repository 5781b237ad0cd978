"""The best aim under noise and costs (Neupärtl 2022, eq. 27 to 31), and what follows from it."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri

from belieflab.analysis.grid import Array
from belieflab.configs.errors import UserError


def optimal_aim(
    target: ArrayLike, alpha: ArrayLike, beta: ArrayLike, sigma_p: ArrayLike, sigma_a: ArrayLike
) -> Array:
    """Return the mode of the action whose expected cost is least. The arguments broadcast.

    The percept is log-normal with its mode at the target, the action is log-normal, and the cost is
    β |percept - action|^α + (1 - β) action. The aim is the interior minimum, even where doing
    nothing is cheaper. Without one it is NaN.
    """
    from belieflab.analysis.costs import curve  # numba is slow to load.

    given = np.broadcast_arrays(
        *(np.asarray(a, float) for a in (target, alpha, beta, sigma_p, sigma_a))
    )
    x, a, b, *sigmas = flat = [np.array(values).ravel() for values in given]
    limits = {
        "target must be positive and finite": (x > 0) & np.isfinite(x),
        f"alpha must be over 0, and at most {curve.MAX_ALPHA:g}": (a > 0) & (a <= curve.MAX_ALPHA),
        "beta must be over 0, and at most 1": (b > 0) & (b <= 1),
        f"sigma_p and sigma_a must be from 0 to {curve.MAX_SIGMA:g}, and not both 0": (
            (np.minimum(*sigmas) >= 0)
            & (np.maximum(*sigmas) <= curve.MAX_SIGMA)
            & (np.add(*sigmas) > 0)
        ),
    }
    for demand, met in limits.items():
        if not met.all():
            raise UserError(f"{demand}.")
    return curve.aims(*flat).reshape(given[0].shape)


def simulate_responses(
    target: ArrayLike,
    alpha: float,
    beta: float,
    sigma_p: float,
    sigma_a: float,
    seed: int | np.random.Generator = 0,
) -> Array:
    """Draw one response to each target under the ``thesis`` model. Without an aim it is NaN."""
    aim = optimal_aim(target, alpha, beta, sigma_p, sigma_a)
    return aim * np.random.default_rng(seed).lognormal(sigma_a**2, sigma_a, aim.shape)


def weber_fraction(sigma: Any, correct: float = 0.75) -> Any:
    """Return the relative step that log-normal noise lets one tell apart (eq. 35)."""
    return np.expm1(np.sqrt(2) * sigma * ndtri(correct))


def cost(percept: Any, action: Any, alpha: Any, beta: Any) -> Any:
    return beta * np.abs(percept - action) ** alpha + (1 - beta) * action
