"""The protocol of D-2AFC. ``protocol.toml`` explains each setting."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.settings import Positive, Settings
from belieflab.experiments.size_shared.protocol import DistanceProtocol, Trials, check_drawable


class Standard(Settings):
    distance_m: Positive
    sd_same_m: Positive
    sd_different_m: Positive


class D2afcProtocol(DistanceProtocol):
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

    @model_validator(mode="after")
    def _check_distances(self) -> Self:
        for one in self.standards:
            for sd_m in (one.sd_same_m, one.sd_different_m):
                limits = (self.min_difference_m / sd_m, self.max_difference_sd)
                check_drawable("min_difference_m and max_difference_sd", *limits)
        if self.nearest_m <= self.largest_m:
            raise ValueError("standards let a ball come nearer to the eye than its own diameter")
        return self
