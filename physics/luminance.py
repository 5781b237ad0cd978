"""How a screen's luminance follows its grey level, and how that curve is measured.

    L(x) / L(1) = black + (1 - black) max((x + offset) / (1 + offset), 0)^gamma,  x = level / 255

With no offset this is a plain gamma. The sRGB curve is close to gamma 2.4 with an offset of 0.055.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

WHITE_LEVEL = 255
# The fit minimises relative errors. Below this share of white, where photometers are imprecise, it
# minimises absolute ones.
_DARK_SHARE = 0.05


class Curve(NamedTuple):
    gamma: float
    offset: float = 0.0
    black: float = 0.0

    def luminance(self, level: ArrayLike) -> NDArray[np.float64]:
        """Return the luminance of grey levels, as a share of white's."""
        x = (np.asarray(level) / WHITE_LEVEL + self.offset) / (1 + self.offset)
        return self.black + (1 - self.black) * np.maximum(x, 0) ** self.gamma

    def table(self) -> NDArray[np.float64]:
        return self.luminance(np.arange(WHITE_LEVEL + 1))

    def middle_level(self) -> int:
        """Return the grey whose luminance is nearest to halfway between black's and white's."""
        table = self.table()
        return int(np.argmin(abs(table - (table[0] + 1) / 2)))

    def max_contrast(self) -> float:
        """Return the largest Michelson contrast that can be shown around the middle grey."""
        darkest, middle = self.luminance([0, self.middle_level()])
        return float(min(middle - darkest, 1 - middle) / middle)


def fit_readings(
    levels: Sequence[float], cd_m2: Sequence[float]
) -> tuple[Curve, float, NDArray[np.float64]]:
    """Return the curve, white's luminance, and each reading's relative error."""
    from scipy.optimize import least_squares  # A session needs the curve, but not this slow import.

    brightest = max(cd_m2)
    shares = np.asarray(cd_m2) / brightest

    def errors(values: NDArray[np.float64]) -> NDArray[np.float64]:
        fitted = values[3] * Curve(*values[:3]).luminance(levels)
        return (shares - fitted) / np.maximum(shares, _DARK_SHARE)

    limits = ([0.5, -0.3, 0.0, 0.5], [5.0, 0.5, 0.9, 2.0])
    *curve, white = least_squares(errors, [2.2, 0.0, 0.002, 1.0], bounds=limits).x.tolist()
    return Curve(*curve), white * brightest, errors(np.array([*curve, white]))


def fit_matches(shares: Sequence[float], levels: Sequence[float]) -> tuple[Curve, float]:
    """Fit a gamma to the grey levels that were matched to stripes with these shares of white.

    Return the curve, and the largest error of a match in grey levels.
    """
    gammas = np.linspace(0.5, 5.0, 4501)
    errors = np.asarray(levels) - WHITE_LEVEL * np.asarray(shares) ** (1 / gammas[:, None])
    best = np.argmin((errors**2).sum(axis=1))
    return Curve(float(gammas[best])), float(abs(errors[best]).max())
