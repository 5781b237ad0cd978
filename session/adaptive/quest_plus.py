"""QUEST+ (Watson 2017), with the prior, the likelihoods and the posterior of ``questplus``.

The next level is the one after which the posterior's expected entropy is least. Levels often tie,
as two do that lie evenly around a symmetric posterior. Which of them ``questplus`` takes depends on
the last digits of a sum, and those differ between systems. So we compute the entropies here, and
take the easiest of the levels that are as good as the best.
"""

from decimal import Context, Decimal, localcontext
from itertools import pairwise
from typing import Annotated, Literal, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from belieflab.configs.settings import Count
from belieflab.session.adaptive.rule import AdaptiveRule, as_written

AS_GOOD_NATS = 1e-6
_MOST_LEVELS = 101
_THRESHOLDS = 41
_WIDTHS = np.geomspace(1 / 50, 1 / 2, 9)
"""The SDs of the cumulative normal that are held possible, as shares of the range of levels."""
_DIGITS = 6


class QuestPlus(AdaptiveRule):
    """QUEST+: each level is the one that is expected to tell most about threshold and slope.

    It assumes a cumulative normal. The threshold may lie anywhere in the range of levels, and the
    SD is from a fiftieth to a half of that range.

    Parameters
    ----------
    chance
        The share of successes by guessing: 0.5 for the right one of two, and 0 for yes/no or for a
        comparison.
    lowest, highest, count
        The range of levels, and how many are spread evenly over it.
    levels
        In place of those three, the levels that can be shown, such as whole frames.
    scale
        "log" if ratios of levels matter, as with contrast.
    lapse
        The share of trials that is assumed to go wrong at any level.
    falls
        Whether higher levels are the harder ones.

    Examples
    --------
    >>> track = QuestPlus(chance=0.5, lowest=0.001, highest=1, scale="log").begin()
    >>> first = track.level
    >>> track.record(True)
    >>> track.level < first
    True
    """

    chance: Annotated[float, Field(ge=0, le=0.5)]
    lowest: float | None = None
    highest: float | None = None
    count: Annotated[Count, Field(ge=3, le=_MOST_LEVELS)] = 41
    levels: Annotated[tuple[float, ...], Field(max_length=_MOST_LEVELS)] = ()
    scale: Literal["linear", "log"] = "linear"
    lapse: Annotated[float, Field(ge=0.001, le=0.2)] = 0.02

    def begin(self) -> "QuestPlusTrack":
        return QuestPlusTrack(self)

    def limits(self) -> tuple[float, float]:
        if self.lowest is None or self.highest is None:
            return self.levels[0], self.levels[-1]
        return self.lowest, self.highest

    def level_scale(self) -> Literal["linear", "log"]:
        return self.scale

    def possible_levels(self) -> list[float]:
        """Return the levels, lowest first. Decimal arithmetic rounds alike on every system."""
        if self.levels:
            return list(self.levels)
        low, high = (Decimal(as_written(end)) for end in self.limits())
        last = self.count - 1
        with localcontext(Context()):
            if self.scale == "linear":
                return [float(low + (high - low) * n / last) for n in range(self.count)]
            inner = [low * ((high / low).ln() * n / last).exp() for n in range(1, last)]
        return [float(low), *(float(Context(_DIGITS).plus(one)) for one in inner), float(high)]

    def in_words(self) -> str:
        return (
            f"QUEST+ (Watson, 2017) over {len(self.levels) or self.count} levels, which assumed a "
            f"cumulative normal on a {self.scale} scale, a guess rate of {self.chance:.3g} and a "
            f"lapse rate of {self.lapse:g}"
        )

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.lowest is not None, self.highest is not None) != (not self.levels,) * 2:
            raise ValueError("give either lowest and highest, or a list of levels")
        if 0 < len(self.levels) < 3:
            raise ValueError("give three or more levels")
        if any(low >= high for low, high in pairwise(self.levels or self.limits())):
            raise ValueError("the levels must rise from the lowest to the highest")
        if self.scale == "log" and self.limits()[0] <= 0:
            raise ValueError("a log scale needs levels over 0")
        return self


class QuestPlusTrack:
    def __init__(self, rule: QuestPlus) -> None:
        from questplus import QuestPlus as Procedure  # It loads xarray, which takes a second.

        self._levels = sorted(rule.possible_levels(), reverse=not rule.falls)  # Easiest first.
        scaled = np.log(self._levels) if rule.scale == "log" else np.array(self._levels)
        self._ease = (scaled - scaled[-1]) / (scaled[0] - scaled[-1])
        self.procedure = Procedure(
            func="norm_cdf",
            stim_scale="linear",
            stim_domain={"intensity": self._ease},
            param_domain={
                "mean": np.linspace(0, 1, _THRESHOLDS),
                "sd": _WIDTHS,
                "lower_asymptote": max(rule.chance, rule.lapse),
                "lapse_rate": rule.lapse,
            },
            outcome_domain={"success": [True, False]},
        )
        self._parameters = tuple(self.procedure.param_domain)
        successes = self.procedure.likelihoods.sel(success=True)
        by_level = successes.transpose("intensity", *self._parameters).to_numpy()
        self._p_success = by_level.reshape(len(self._levels), -1)
        self._answer_entropy = _binary_entropy(self._p_success)
        self._choose()

    @property
    def level(self) -> float:
        return self._levels[self._index]

    def record(self, success: bool) -> None:
        shown = {"intensity": self._ease[self._index]}
        self.procedure.update(stim=shown, outcome={"success": bool(success)})
        self._choose()

    def information_nats(self) -> NDArray[np.float64]:
        """Return by how much an answer at each level is expected to lower the entropy."""
        posterior = self.procedure.posterior.transpose(*self._parameters).to_numpy().ravel()
        return _binary_entropy(self._p_success @ posterior) - self._answer_entropy @ posterior

    def _choose(self) -> None:
        information = self.information_nats()
        self._index = int(np.argmax(information >= information.max() - AS_GOOD_NATS))


def _binary_entropy(p: NDArray[np.float64]) -> NDArray[np.float64]:
    return -p * np.log(p) - (1 - p) * np.log1p(-p)
