"""The protocol of the method of adjustment. ``protocol.toml`` explains each setting."""

from collections.abc import Iterator
from itertools import permutations
from math import floor
from typing import Any, ClassVar, Literal, Self

from pydantic import model_validator

from belieflab.configs.settings import NonNegative, Range
from belieflab.experiments.size_shared.protocol import (
    FARTHER_FACTORS,
    PRACTICE_OBJECT,
    DistanceProtocol,
    Trials,
)
from belieflab.session.adjusting import Adjustment

_LEAST_ROOM = 1.5  # By this factor, a ball must be able to come nearer than any starts.


class MoaProtocol(DistanceProtocol):
    format_1_defaults: ClassVar = {
        "separation_deg": 30.0,
        "range_m": [0.4, 5.0],
        "viewing": "binocular",
    }

    experiment: Literal["moa"]
    trials_per_role: Trials
    start_m: Range
    range_m: Range
    min_answer_s: NonNegative
    adjustment: Adjustment

    def nearest_pairs(self) -> Iterator[tuple[tuple[str, float], tuple[str, float]]]:
        for moved, fixed in (*permutations(self.objects, 2), (PRACTICE_OBJECT, PRACTICE_OBJECT)):
            yield (moved, self.range_m[0]), (fixed, self.start_m[0])

    def farther_balls(self) -> Iterator[dict[str, Any]]:
        nearest_m, farthest_m = self.range_m
        for cm in range(round(100 * nearest_m) + 1, floor(100 * self.start_m[0] / _LEAST_ROOM) + 1):
            yield {"range_m": [cm / 100, farthest_m]}
        for factor in FARTHER_FACTORS:
            ranges = {"start_m": self.start_m, "range_m": self.range_m}
            yield {name: [round(factor * m, 4) for m in ends] for name, ends in ranges.items()}

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if len(self.objects) < 2:
            raise ValueError("the method of adjustment needs two objects or more")
        if not self.range_m[0] < self.start_m[0] <= self.start_m[1] < self.range_m[1]:
            raise ValueError("range_m must reach past start_m at both ends")
        if self.range_m[0] <= self.largest_m:
            raise ValueError("range_m lets a ball come nearer to the eye than its own diameter")
        return self
