"""The protocol of haptic puck sliding. ``protocol.toml`` explains each setting."""

from typing import Annotated, Literal

from pydantic import Field

from belieflab.configs.devices import Device
from belieflab.configs.protocol import Cell, Protocol
from belieflab.configs.settings import Count, Name, NonNegative, Positive, Range, Settings, Whole


class TargetRings(Settings):
    rings: Annotated[Count, Field(le=20)]
    ring_width_m: Positive


class PuckHapticProtocol(Protocol):
    replaced_whole = ("conditions",)
    fixed_in_sitting = ("display", "conditions")  # These are the masses of real pucks.

    experiment: Literal["puck-haptic"]
    display: Literal["vr"]
    trials: Annotated[Count, Field(le=10_000)]
    practice_trials: Annotated[int, Field(ge=0, le=100, strict=True)]
    break_every: Whole
    distance_m: Range
    run_up_m: Positive
    blank_s: NonNegative
    gravity_m_s2: Positive
    target: TargetRings
    conditions: Annotated[
        dict[Name, Annotated[Positive, Field(le=20)]], Field(min_length=1, max_length=50)
    ]

    def devices(self) -> frozenset[Device]:
        return frozenset({"headset", "tracker"})

    def cells(self) -> list[Cell]:
        return [Cell(condition=name) for name in self.conditions]
