"""The settings of the reproduction task. Lengths are in screen heights."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from belieflab.configs.factors import Factor
from belieflab.configs.settings import Count, NonNegative, Positive, Range
from belieflab.session.task import Protocol

_USUAL_ASPECT = 1.6
_ROOM = 1.9
_FACTORS = {
    "effort": Factor(
        varies="block",
        levels={"light": {"way_per_distance": 0.4}, "heavy": {"way_per_distance": 1.6}},
    ),
    "noise": Factor(varies="trial", levels={"sharp": {"dots": 1}, "cloud": {"dots": 4}}),
}


class ReproductionProtocol(Protocol):
    trials: int = 100
    """How many trials count, at each combination of levels."""
    practice_trials: int = 8
    """At each combination of levels. They open a block, and show the movement as it is made."""
    gap_s: float = 0.2
    distances: Range = (0.11, 0.44)
    """The nearest and the farthest target, in screen heights. Their logs are evenly spread."""
    screen_aspect: Annotated[Positive, Field(ge=0.5, le=4)] = _USUAL_ASPECT
    """Width over height of the study's narrowest screen. Wider ones show the same layout."""
    way_per_distance: Positive = 1.0
    """How far the hidden pointer, and so the hand, must go for one unit of distance.
    The levels of the factor effort set their own."""
    dots: Annotated[Count, Field(le=100)] = 1
    """One dot is a sharp mark. More are a cloud around the target.
    The levels of the factor noise set their own."""
    dot_spread: Annotated[NonNegative, Field(le=0.6)] = 0.5
    """The SD of a cloud's dots, as a share of the distance."""
    flash_s: Annotated[Positive, Field(le=0.5)] = 0.3
    """How long the mark or the cloud is shown."""
    timeout_s: Annotated[Positive, Field(ge=1)] = 5.0
    """From the flash to the click."""
    feedback_s: NonNegative = 0.7
    """How long the target and the response are shown. With 0, only practice has feedback."""
    factors: dict[str, Factor] = Field(default=_FACTORS)

    @property
    def scale(self) -> float:
        """The size of the layout and of its marks, which is 1 for a screen of 16:10."""
        return self.screen_aspect / _USUAL_ASPECT

    @property
    def start_x(self) -> float:
        """Where distances and the hidden pointer begin."""
        return -0.6 * self.scale

    @property
    def edge_x(self) -> float:
        """How far right the hidden pointer may go, which is just short of the screen's edge."""
        return 0.79 * self.scale

    @property
    def cloud_noise(self) -> float:
        """The SD of the log of the dots' mean distance, about the target's."""
        return self.dot_spread / self.dots**0.5 if self.dots > 1 else 0.0

    @property
    def ways_per_distance(self) -> list[float]:
        """Those of all levels."""
        levels = (one for factor in self.factors.values() for one in factor.levels.values())
        given = [one["way_per_distance"] for one in levels if "way_per_distance" in one]
        return given or [self.way_per_distance]

    @model_validator(mode="after")
    def _check_room(self) -> Self:
        # Responses that were cut off at the edge would pass for an undershoot that saves effort.
        longest = (self.edge_x - self.start_x) / _ROOM / max(self.way_per_distance, 1)
        if self.distances[1] > longest:
            raise ValueError(
                f"the screen has no room to overshoot a distance of {self.distances[1]:g}. With a "
                f"way_per_distance of {self.way_per_distance:g}, distances can reach "
                f"{int(100 * longest) / 100:g}. For a longer way of the hand, slow the mouse down "
                "in the system's settings"
            )
        return self
