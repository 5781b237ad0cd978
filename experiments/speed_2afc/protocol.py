"""The settings of the speed comparisons. The gratings are those of interception timing."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.settings import NonNegative, Positive
from belieflab.experiments.speed_shared.gratings import Angle, Contrast, Pattern, Speed, Wait
from belieflab.session.task import Protocol


class ComparisonProtocol(Protocol):
    ref_speeds_deg_s: Annotated[tuple[Speed, ...], Field(min_length=1, max_length=30)] = (3, 6, 10)
    """The speeds of the reference. They should span those that are to be timed."""
    contrast_pairs: Annotated[
        tuple[tuple[Contrast, Contrast], ...], Field(min_length=1, max_length=30)
    ] = ((0.1, 0.8), (0.3, 0.8), (0.1, 0.1), (0.8, 0.8))
    """The contrasts of the reference and of the test. Each pair comes at each speed.
    Let the test be the stronger, so that it matches at a speed that the screen can show."""
    repeats: int = 60
    """The trials of each speed and pair."""
    method: Literal["staircases", "quest+"] = "staircases"
    """What sets the test's speed: two staircases for each speed and pair, or QUEST+."""
    step_factors: Annotated[
        tuple[Annotated[Positive, Field(gt=1, le=4)], ...], Field(min_length=1)
    ] = (1.3, 1.3, 1.15)
    """What a staircase multiplies or divides the speed by. Each reversal brings the next."""
    fastest_deg_s: Speed = 14.5
    """The test is never faster. At 60 frames a second, the finest stripes allow under 15."""
    offset_deg: Angle = 5.2
    """From the screen's centre to that of each grating."""
    fixation_below_deg: Annotated[NonNegative, Field(le=30)] = 3.0
    grating: Pattern = Pattern(radius_deg=3.0, edge_deg=0.5, period_deg=3.0, harmonics=6)
    """Keep this, the two angles above and motion_s as they are in interception-timing."""
    motion_s: Annotated[Positive, Field(ge=0.1, le=10)] = 1.0
    fixation_s: Wait = 0.4
    """The red dot, before the gratings."""
    adaptation_s: Wait = 3.0
    """Of plain grey, after any page of text."""
    max_response_s: Annotated[Positive, Field(ge=1, le=120)] = 10.0
    """Without an answer by then, the trial is void and is repeated."""
    gap_s: float = 0.3
    practice_trials: int = 12
    break_every: int = 120

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if self.grating.edge_deg >= self.grating.radius_deg:
            raise ValueError("grating.edge_deg must be less than grating.radius_deg")
        if self.grating.radius_deg > self.offset_deg:
            raise ValueError("the gratings overlap. Raise offset_deg")
        if self.fastest_deg_s < 1.25 * max(self.ref_speeds_deg_s):
            raise ValueError(
                "the test must be able to go a quarter faster than each reference. Raise "
                "fastest_deg_s, or lower ref_speeds_deg_s"
            )
        return self
