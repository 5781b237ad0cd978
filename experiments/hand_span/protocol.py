"""The protocol of the hand span. ``protocol.toml`` explains each setting."""

from typing import Annotated, Literal

from pydantic import Field

from belieflab.configs.devices import Device
from belieflab.configs.settings import Count, Positive
from belieflab.experiments.size_shared.protocol import ObjectsProtocol


class HandSpanProtocol(ObjectsProtocol):
    experiment: Literal["hand-span"]
    display: Literal["screen"]
    rounds: Annotated[Count, Field(le=100)]
    frames: Annotated[Count, Field(le=300)]
    max_capture_s: Positive
    max_spread_m: Positive

    def devices(self) -> frozenset[Device]:
        return frozenset({"camera"})
