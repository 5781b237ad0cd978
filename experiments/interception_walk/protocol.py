"""The protocol of walking to a moving target. ``protocol.toml`` explains each setting."""

from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from belieflab.configs.devices import Device
from belieflab.configs.protocol import Protocol
from belieflab.configs.settings import (
    Count,
    Name,
    NonNegative,
    Positive,
    Range,
    Settings,
    Whole,
    as_list,
)
from belieflab.experiments.interception_walk.course import Floor, meeting
from belieflab.experiments.interception_walk.records import WalkStimulus

_SPARE_M = 0.3
"""How far a target goes on past the place where a straight walk would have met it."""
_MOST_TRIALS = 2000


class WalkTarget(Settings):
    distance_m: Annotated[Positive, Field(ge=1.5, le=12)]
    speed_m_s: Annotated[NonNegative, Field(le=3)]
    directions_deg: Annotated[
        tuple[Annotated[NonNegative, Field(le=180)], ...],
        BeforeValidator(as_list),
        Field(min_length=1, max_length=20),
    ]


class TargetCourse(Settings):
    hidden_s: Range | None = None
    change_s: Positive | None = None
    speed_factor: Annotated[NonNegative, Field(le=5)] = 1.0

    @model_validator(mode="after")
    def _check_change(self) -> Self:
        if (self.change_s is None) != (self.speed_factor == 1):
            raise ValueError(
                "a change of speed needs both change_s and a speed_factor other than 1"
            )
        return self


class MouseSteering(Settings):
    field_of_view_deg: Annotated[Positive, Field(ge=40, le=140)]
    turn_deg_s: Annotated[Positive, Field(le=720)]
    run_up_s: Annotated[Positive, Field(le=10)]


class WalkingRoom(Settings):
    run_up_m: Annotated[Positive, Field(ge=0.5, le=5)]
    # The lower limits are for safety: nobody stops sooner, and a body is wider than its head.
    stopping_s: Annotated[Positive, Field(ge=0.6, le=3)]
    clearance_m: Annotated[Positive, Field(ge=0.25, le=2)]


class WalkProtocol(Protocol):
    replaced_whole = ("courses",)
    fixed_in_sitting = ("display", "vr")

    experiment: Literal["interception-walk"]
    display: Literal["screen", "vr"]
    practice_trials: Annotated[Whole, Field(le=100)]
    repeats: Count
    break_every: Whole
    walker_speed_m_s: Annotated[Positive, Field(ge=0.5, le=3)]
    reach_m: Positive
    contact_m: Annotated[Positive, Field(ge=0.15, le=1)]
    longest_s: Annotated[Positive, Field(le=15)]
    outcome_s: Annotated[Positive, Field(le=10)]
    target: WalkTarget
    courses: Annotated[dict[Name, TargetCourse], Field(min_length=1, max_length=20)]
    screen: MouseSteering
    vr: WalkingRoom

    def devices(self) -> frozenset[Device]:
        return frozenset({"headset", "controller"} if self.display == "vr" else ())

    def stimuli(self, courses: dict[str, TargetCourse] | None = None) -> list[WalkStimulus]:
        """Return each course in each direction to each side."""
        target = self.target
        return [
            WalkStimulus(
                course=name,
                distance_m=target.distance_m,
                direction_deg=side * direction_deg,
                target_speed_m_s=target.speed_m_s,
                hidden_from_s=course.hidden_s[0] if course.hidden_s else None,
                hidden_until_s=course.hidden_s[1] if course.hidden_s else None,
                change_s=course.change_s,
                later_speed_m_s=target.speed_m_s * course.speed_factor if course.change_s else None,
            )
            for name, course in (courses or self.courses).items()
            for direction_deg in target.directions_deg
            for side in (-1, 1)
        ]

    def practice_stimuli(self) -> list[WalkStimulus]:
        return self.stimuli({"steady": TargetCourse()})

    def arena(self) -> Floor:
        """Return the floor that holds the start and every meeting. A target ends at its edge."""
        places = [(0.0, self.target.distance_m)]
        for stimulus in (*self.stimuli(), *self.practice_stimuli()):
            found = meeting(stimulus, self.walker_speed_m_s, self.longest_s)
            if found is None:
                raise ValueError(
                    f"on the course '{stimulus.course}' at {abs(stimulus.direction_deg or 0):g}°, "
                    f"a walker at {self.walker_speed_m_s:g} m/s cannot meet the target within "
                    f"longest_s. Slow the target down, or bring it nearer"
                )
            places.append(found)
        half_width_m, front_m = max(abs(x) for x, _ in places), max(z for _, z in places)
        return Floor(half_width_m, -self.vr.run_up_m, front_m).grown(_SPARE_M)

    def play_area(self) -> Floor:
        """Return the floor that VR needs: the arena, and room to stop in on every side."""
        stopping_m = self.walker_speed_m_s * self.vr.stopping_s
        return self.arena().grown(stopping_m + max(self.vr.clearance_m - _SPARE_M, 0))

    @model_validator(mode="after")
    def _check_courses(self) -> Self:
        if (trials := self.repeats * len(self.stimuli())) > _MOST_TRIALS:
            raise ValueError(f"there would be {trials} trials. The limit is {_MOST_TRIALS}")
        if self.contact_m >= self.reach_m:
            raise ValueError("contact_m must be under reach_m, or a walk could end before its hit")
        self.arena()
        return self
