"""The four rules by which an action may grow with the distance x.

Each gives the intention relative to that at the middle distance x0, so that all four can share one
prior on its size, and the unit of length decides nothing.

    newtonian   √(x / x0)
    linear      x / x0
    affine      (x + c) / (x0 + c)
    power       (x / x0)^γ
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

EXPONENTS = {"newtonian": 0.5, "linear": 1.0}
"""The two rules of the thesis, which have no free shape."""
MODELS = (*EXPONENTS, "affine", "power")
RIVALS = MODELS[1:]
SHAPE_PARAMETERS = {"affine": "offset_m", "power": "exponent"}
LOSS_SHIFT = {"quadratic": -0.5, "absolute": 0.0, "zero-one": 1.0}
"""The mean log action lies this many times σt² above the log of the intention."""


@dataclass(frozen=True)
class FixedNoise:
    sigma_x: float
    sigma_action: float


def log_growth(rule: str, shape: Any, distance_m: Any, middle_m: float) -> Any:
    """Return the log of the relative intention. ``shape`` is c if affine, and otherwise γ."""
    if rule == "affine":
        return np.log((distance_m + shape) / (middle_m + shape))
    return shape * np.log(distance_m / middle_m)


def middle_slope(rule: str, shape: Any, middle_m: float) -> Any:
    """Return the slope of the log intention on the log distance, at the middle distance."""
    return middle_m / (middle_m + shape) if rule == "affine" else shape


def factor_per_action(rule: str, shape: Any, middle_m: float) -> Any:
    """Return k in k (x + c) or k x^γ, for an intention of 1 at the middle distance."""
    return 1 / (middle_m + shape) if rule == "affine" else middle_m**-shape
