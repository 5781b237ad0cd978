"""Transformed and weighted up-down staircases (Levitt 1971; Kaernbach 1991).

Levels are exact fractions, so no rounding adds up, and every system finds the same ones.
"""

from fractions import Fraction
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from belieflab.configs.settings import Count, as_list
from belieflab.configs.words import listed
from belieflab.session.adaptive.rule import AdaptiveRule, as_written


class Staircase(AdaptiveRule):
    """An up-down staircase: harder after some successes in a row, and easier after some failures.

    Parameters
    ----------
    start, lowest, highest
        The first level, and those that it never passes.
    step, factor
        Give one of them: what is added or taken off, or what the level is multiplied or divided by.
        Of a list, each reversal brings the next, and the last one stays.
    down, up
        How many successes in a row make it harder, and how many failures in a row easier. With
        ``up=1``, a ``down`` of 1, 2 and 3 settles near 50%, 71% and 79% success.
    up_steps
        How many steps it takes at once toward easier. 3, with ``down=1``, settles near 75%.
    falls
        Whether higher levels are the harder ones.

    Examples
    --------
    >>> track = Staircase(start=0.4, factor=2, down=2, lowest=0.01, highest=1).begin()
    >>> for success in (True, True, False):
    ...     track.record(success)
    ...     print(track.level)
    0.4
    0.2
    0.4
    """

    start: float
    lowest: float
    highest: float
    step: Annotated[tuple[Annotated[float, Field(gt=0)], ...], BeforeValidator(as_list)] = ()
    factor: Annotated[tuple[Annotated[float, Field(gt=1)], ...], BeforeValidator(as_list)] = ()
    down: Count = 3
    up: Count = 1
    up_steps: Annotated[Count, Field(le=20)] = 1

    def begin(self) -> "StaircaseTrack":
        return StaircaseTrack(self)

    def limits(self) -> tuple[float, float]:
        return self.lowest, self.highest

    def level_scale(self) -> Literal["linear", "log"]:
        return "log" if self.factor else "linear"

    def in_words(self) -> str:
        *earlier, last = (f"{size:.3g}" for size in self.factor or self.step)
        words = f"a {self.down}-down, {self.up}-up staircase with "
        words += f"a factor of {last}" if self.factor else f"a step of {last}"
        if earlier:
            words += f" (before that {listed(earlier)}, each until a reversal)"
        if self.up_steps > 1:
            words += f", taken {self.up_steps} times toward easier"
        return words

    @model_validator(mode="after")
    def _check(self) -> Self:
        if bool(self.step) == bool(self.factor):
            raise ValueError("give either a step, which is added, or a factor, which multiplies")
        if not (self.lowest <= self.start <= self.highest and self.lowest < self.highest):
            raise ValueError(
                f"start ({self.start:g}) must lie from lowest ({self.lowest:g}) up to highest "
                f"({self.highest:g})"
            )
        if self.factor and self.lowest <= 0:
            raise ValueError("a factor needs levels over 0. Raise lowest, or give a step")
        return self


class StaircaseTrack:
    def __init__(self, rule: Staircase) -> None:
        self._rule = rule
        self._level, self._lowest, self._highest, *self._sizes = (
            Fraction(as_written(number))
            for number in (rule.start, *rule.limits(), *rule.factor, *rule.step)
        )
        self._successes = self._failures = self.reversals = 0
        self._went_harder: bool | None = None

    @property
    def level(self) -> float:
        return float(self._level)

    def record(self, success: bool) -> None:
        self._successes = self._successes + 1 if success else 0
        self._failures = 0 if success else self._failures + 1
        if self._successes == self._rule.down or self._failures == self._rule.up:
            self._move(harder=success)

    def _move(self, harder: bool) -> None:
        rule = self._rule
        if self._went_harder not in (None, harder):
            self.reversals += 1
        self._went_harder, self._successes, self._failures = harder, 0, 0
        size = self._sizes[min(self.reversals, len(self._sizes) - 1)]
        steps = (-1 if harder else rule.up_steps) * (-1 if rule.falls else 1)
        moved = self._level * size**steps if rule.factor else self._level + size * steps
        self._level = min(max(moved, self._lowest), self._highest)
