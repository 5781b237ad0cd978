"""The protocol of S-2AFC. ``protocol.toml`` explains each setting."""

from collections.abc import Iterator
from math import floor
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.devices import Device
from belieflab.configs.settings import NonNegative, Positive, Range, Settings
from belieflab.experiments.size_shared.protocol import SizeProtocol, Trials, check_drawable

_MOST_SEAT_BACK_M = 1.5  # The room's back wall.


class TableLayout(Settings):
    distance_m: Annotated[Positive, Field(ge=0.85, le=1.2)]  # The table's clear middle.
    gap_m: Positive
    eye_above_m: Annotated[Positive, Field(le=1)]
    seat_back_m: Annotated[NonNegative, Field(le=_MOST_SEAT_BACK_M)] = 0.0


class S2afcProtocol(SizeProtocol):
    format_1_defaults: ClassVar = {
        "view": "tilted",
        "table.eye_above_m": 0.42,
        "table.seat_back_m": 0.0,
    }

    experiment: Literal["s2afc"]
    display: Literal["screen", "vr"]
    view: Literal["level", "tilted"] = "tilted"
    adaptation_s: Annotated[NonNegative, Field(le=3600)] = 60.0
    trials_per_chain: Trials
    step_limits_sd: Range
    size_m: Range
    table: TableLayout

    @property
    def seat_back_m(self) -> float:
        """How far behind the room's origin the eye is. In VR the origin is put under the head."""
        return self.table.seat_back_m if self.display == "screen" else 0.0

    def narrower_views(self) -> Iterator[dict[str, Any]]:
        for dm in range(floor(10 * self.seat_back_m) + 1, floor(10 * _MOST_SEAT_BACK_M) + 1):
            yield {"table": {"seat_back_m": dm / 10}}

    def devices(self) -> frozenset[Device]:
        return frozenset({"headset", "controller"} if self.display == "vr" else ())

    @model_validator(mode="after")
    def _check_chains(self) -> Self:
        check_drawable("step_limits_sd", *self.step_limits_sd)
        low_m, high_m = self.size_m
        for name, entry in self.objects.items():
            if not all(low_m <= end <= high_m for start in entry.chain_starts_m for end in start):
                raise ValueError(f"objects.{name}.chain_starts_m must lie within size_m")
            if 2 * entry.step_m * self.step_limits_sd[1] > high_m - low_m:
                raise ValueError(f"objects.{name}.step_m is too long for size_m. It is in metres")
        chains = [len(entry.chain_starts_m) for entry in self.objects.values()]
        if len(chains) > 1 and 2 * max(chains) > sum(chains):
            raise ValueError(
                "one object has over half of all chains, so it would have to come twice running. "
                "Give the objects equally many chain_starts_m"
            )
        return self
