"""The protocol of the method of adjustment. ``protocol.toml`` explains each setting."""

from typing import Literal, Self

from pydantic import model_validator

from belieflab.configs.settings import NonNegative, Range
from belieflab.experiments.size_shared.protocol import DistanceProtocol, Trials
from belieflab.session.adjusting import Adjustment


class MoaProtocol(DistanceProtocol):
    experiment: Literal["moa"]
    trials_per_role: Trials
    start_m: Range
    range_m: Range
    min_answer_s: NonNegative
    adjustment: Adjustment

    @model_validator(mode="after")
    def _check_ranges(self) -> Self:
        if len(self.objects) < 2:
            raise ValueError("the method of adjustment needs two objects or more")
        if not self.range_m[0] < self.start_m[0] <= self.start_m[1] < self.range_m[1]:
            raise ValueError("range_m must reach past start_m at both ends")
        if self.range_m[0] <= self.largest_m:
            raise ValueError("range_m lets a ball come nearer to the eye than its own diameter")
        return self
