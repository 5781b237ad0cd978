"""What staircases and QUEST+ have in common."""

from abc import abstractmethod
from typing import Literal, Protocol

from belieflab.configs.settings import Settings


class AdaptiveTrack(Protocol):
    """One run of a rule."""

    @property
    def level(self) -> float:
        """The level of the next trial."""

    def record(self, success: bool) -> None:
        """Move on after an answer at that level."""


class AdaptiveRule(Settings):
    """A rule holds no state, so it can be a setting. Its levels are the same on every system."""

    falls: bool = False
    """Whether success gets rarer as the level grows, as it does with the strength of a mask."""

    @abstractmethod
    def begin(self) -> AdaptiveTrack:
        """Return a new track, before its first trial."""

    @abstractmethod
    def limits(self) -> tuple[float, float]:
        """Return the lowest and the highest level that a trial can have."""

    @abstractmethod
    def level_scale(self) -> Literal["linear", "log"]:
        """Return the scale on which the levels are evenly spaced."""

    @abstractmethod
    def in_words(self) -> str:
        """Describe the rule for a methods section."""


def as_written(number: float) -> str:
    """Return a number's digits, without the last ones, in which systems may differ."""
    return f"{number:.12g}"
