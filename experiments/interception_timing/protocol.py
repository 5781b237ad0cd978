"""The protocol of interception timing. ``protocol.toml`` explains each setting."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from belieflab.configs.protocol import Protocol
from belieflab.configs.settings import (
    Name,
    NonNegative,
    Positive,
    Settings,
    Whole,
    check_phase_names,
)
from belieflab.experiments.speed_shared.gratings import Angle, Contrast, Pattern, Speed, Wait

_MAX_PHASE_TRIALS = 10_000
_LATE_MARGIN = 2.5


def _check_distinct(values: tuple[float, ...]) -> tuple[float, ...]:
    if len(set(values)) < len(values):
        raise ValueError(f"{list(values)} has a value twice. List each once")
    return values


Contrasts = Annotated[tuple[Contrast, ...], Field(max_length=20), AfterValidator(_check_distinct)]


class TimingLayout(Settings):
    distance_deg: Annotated[Positive, Field(le=60)]
    ring_radius_deg: Annotated[Angle, Field(ge=0.5)]
    fixation_below_deg: Annotated[NonNegative, Field(le=30)]


class Durations(Settings):
    adaptation_s: Wait
    fixation_s: Wait
    motion_s: Annotated[Positive, Field(ge=0.1, le=10)]
    feedback_s: Wait
    blank_s: Wait
    max_response_s: Positive


class TimingPhase(Settings):
    name: Name
    contrasts: Annotated[Contrasts, Field(min_length=1)]
    feedback_contrasts: Contrasts
    repeats: Whole
    training: bool = False
    instructions: Annotated[str, Field(max_length=700)] = ""

    @model_validator(mode="after")
    def _check_feedback(self) -> Self:
        if unknown := set(self.feedback_contrasts) - set(self.contrasts):
            raise ValueError(f"feedback_contrasts has {min(unknown):g}, which contrasts lacks")
        return self


class TimingProtocol(Protocol):
    experiment: Literal["interception-timing"]
    display: Literal["screen"]
    speeds_deg_s: Annotated[
        tuple[Speed, ...], Field(min_length=1, max_length=30), AfterValidator(_check_distinct)
    ]
    break_every: Whole
    layout: TimingLayout
    grating: Pattern
    timing: Durations
    phases: Annotated[tuple[TimingPhase, ...], Field(min_length=1, max_length=50)]

    @property
    def contrasts(self) -> list[float]:
        """All that are shown, lowest first."""
        return sorted({one for phase in self.phases if phase.repeats for one in phase.contrasts})

    @property
    def feedback_contrasts(self) -> list[float]:
        shown = (phase for phase in self.phases if phase.repeats)
        return sorted({one for phase in shown for one in phase.feedback_contrasts})

    @property
    def longest_arrival_s(self) -> float:
        return self.layout.distance_deg / min(self.speeds_deg_s)

    def trials_in(self, phase: TimingPhase) -> int:
        return phase.repeats * len(phase.contrasts) * len(self.speeds_deg_s)

    def remarks(self) -> list[str]:
        if self.timing.max_response_s >= _LATE_MARGIN * self.longest_arrival_s:
            return []
        return [
            f"The slowest pattern takes {self.longest_arrival_s:.1f} s, so timing.max_response_s "
            "will void the latest presses, and hide part of the bias."
        ]

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        check_phase_names(phase.name for phase in self.phases)
        if not 0 < max(map(self.trials_in, self.phases)) <= _MAX_PHASE_TRIALS:
            raise ValueError(
                f"the longest phase must have 1 to {_MAX_PHASE_TRIALS:,} trials. Change its repeats"
            )
        if self.grating.edge_deg >= self.grating.radius_deg:
            raise ValueError("grating.edge_deg must be less than grating.radius_deg")
        if self.grating.radius_deg + self.layout.ring_radius_deg > self.layout.distance_deg:
            raise ValueError("the grating and the ring overlap. Raise layout.distance_deg")
        if self.timing.max_response_s <= self.longest_arrival_s:
            raise ValueError(
                f"the slowest pattern takes {self.longest_arrival_s:.1f} s, so a right answer "
                "would be void. Raise timing.max_response_s"
            )
        return self
