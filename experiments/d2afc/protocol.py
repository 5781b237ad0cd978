"""The protocol of D-2AFC. ``protocol.toml`` explains each setting."""

from collections.abc import Iterator
from itertools import product
from math import ceil
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.settings import Positive, Settings
from belieflab.experiments.size_shared.protocol import (
    FARTHER_FACTORS,
    DistanceProtocol,
    Trials,
    check_drawable,
)

_LEAST_DIFFERENCE_SD = 1.5


class Standard(Settings):
    distance_m: Positive
    sd_same_m: Positive
    sd_different_m: Positive


class D2afcProtocol(DistanceProtocol):
    format_1_defaults: ClassVar = {
        "separation_deg": 30.0,
        "max_difference_sd": 2.0,
        "viewing": "binocular",
    }

    experiment: Literal["d2afc"]
    trials_per_pair: Trials
    min_difference_m: Positive
    max_difference_sd: Positive
    standards: Annotated[tuple[Standard, ...], Field(min_length=1, max_length=10)]

    @property
    def nearest_m(self) -> float:
        return min(
            one.distance_m - self.max_difference_sd * max(one.sd_same_m, one.sd_different_m)
            for one in self.standards
        )

    def nearest_pairs(self) -> Iterator[tuple[tuple[str, float], tuple[str, float]]]:
        for one, first, second in product(self.standards, self.objects, self.objects):
            sd_m = one.sd_same_m if first == second else one.sd_different_m
            yield (first, one.distance_m), (second, one.distance_m - self.max_difference_sd * sd_m)

    def farther_balls(self) -> Iterator[dict[str, Any]]:
        least_sd_m = min(min(one.sd_same_m, one.sd_different_m) for one in self.standards)
        for tenths in range(ceil(10 * self.max_difference_sd) - 1, 0, -1):
            if tenths / 10 >= max(_LEAST_DIFFERENCE_SD, 2 * self.min_difference_m / least_sd_m):
                yield {"max_difference_sd": tenths / 10}
        for factor in FARTHER_FACTORS:
            scaled = [{name: round(factor * m, 4) for name, m in one} for one in self.standards]
            yield {"standards": scaled}

    @model_validator(mode="after")
    def _check_distances(self) -> Self:
        for one in self.standards:
            for sd_m in (one.sd_same_m, one.sd_different_m):
                limits = (self.min_difference_m / sd_m, self.max_difference_sd)
                check_drawable("min_difference_m and max_difference_sd", *limits)
        if self.nearest_m <= self.largest_m:
            raise ValueError("standards let a ball come nearer to the eye than its own diameter")
        return self
