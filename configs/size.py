"""The protocols of the size-belief tasks. Their TOML files explain each setting."""

import io
from base64 import b64encode
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from PIL import Image
from pydantic import Field, ValidationInfo, field_validator, model_validator

from belieflab.configs.devices import Device
from belieflab.configs.errors import suggest
from belieflab.configs.files import check_size
from belieflab.configs.protocol import Protocol
from belieflab.configs.settings import Count, Name, NonNegative, Positive, Range, Settings, Whole

OWN_TEXTURES = ("tennis", "baseball", "soccer", "plain")
TEXTURE_LIMIT_MB = 5
TEXTURE_LIMIT_PX = 8192
PRACTICE_OBJECT = "plain"

Trials = Annotated[Count, Field(le=2000)]


class Object(Settings):
    diameter_m: Annotated[Positive, Field(le=1)]
    texture: Annotated[str, Field(min_length=1)]
    chain_starts_m: Annotated[tuple[Range, ...], Field(min_length=2, max_length=10)] = (
        (0.03, 0.07),
        (0.11, 0.15),
        (0.19, 0.23),
    )
    step_m: Positive = 0.01


class ObjectsProtocol(Protocol):
    objects: Annotated[dict[Name, Object], Field(min_length=1, max_length=12)]
    texture_files: dict[str, str] = Field(default_factory=dict)
    """The contents of each texture file, in base64, so that a session never needs the file."""

    @property
    def largest_m(self) -> float:
        return max(entry.diameter_m for entry in self.objects.values())

    @model_validator(mode="before")
    @classmethod
    def _take_in_texture_files(cls, given: Any, info: ValidationInfo) -> Any:
        if not info.context or not isinstance(given.get("objects"), dict):
            return given
        named = (o.get("texture") for o in given["objects"].values() if isinstance(o, dict))
        files = [name for name in named if isinstance(name, str) and name not in OWN_TEXTURES]
        folder = info.context["folder"]
        return given | {"texture_files": {n.strip(): _read_texture(folder, n) for n in files}}

    @model_validator(mode="after")
    def _check_names(self) -> Self:
        for name in self.objects:
            if name == PRACTICE_OBJECT or "/" in name:
                raise ValueError(f"an object cannot be called '{name}'. Choose another name")
        return self


class HandSpanProtocol(ObjectsProtocol):
    experiment: Literal["hand-span"]
    display: Literal["screen"]
    rounds: Annotated[Count, Field(le=100)]
    frames: Annotated[Count, Field(le=300)]
    max_capture_s: Positive
    max_spread_m: Positive

    def devices(self) -> frozenset[Device]:
        return frozenset({"camera"})


class SizeProtocol(ObjectsProtocol):
    """A task that shows the balls."""

    practice_trials: Annotated[int, Field(ge=0, le=100, strict=True)]
    break_every: Whole
    blank_s: NonNegative


class Table(Settings):
    distance_m: Annotated[Positive, Field(ge=0.85, le=1.2)]  # The table's clear middle.
    gap_m: Positive
    eye_above_m: Annotated[Positive, Field(le=1)]


class S2afcProtocol(SizeProtocol):
    experiment: Literal["s2afc"]
    display: Literal["screen", "vr"]
    adaptation_s: Annotated[NonNegative, Field(le=3600)] = 60.0
    trials_per_chain: Trials
    step_limits_sd: Range
    size_m: Range
    table: Table

    def devices(self) -> frozenset[Device]:
        return frozenset({"headset", "controller"} if self.display == "vr" else ())

    @model_validator(mode="after")
    def _check_chains(self) -> Self:
        _check_drawable("step_limits_sd", *self.step_limits_sd)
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


class DistanceProtocol(SizeProtocol):
    """Two balls on lines from the eye, with their visual angles as the only cue to distance."""

    separation_deg: Annotated[Positive, Field(le=90)]
    practice_diameter_m: Annotated[Positive, Field(le=1)]

    @field_validator("display")
    @classmethod
    def _refuse_a_headset(cls, display: str) -> str:
        if display != "screen":
            raise ValueError(
                "this task needs 'screen'. In a headset, stereo would give the distances away"
            )
        return display

    @property
    def largest_m(self) -> float:
        return max(super().largest_m, self.practice_diameter_m)

    def diameter_m(self, name: str) -> float:
        return (
            self.practice_diameter_m if name == PRACTICE_OBJECT else self.objects[name].diameter_m
        )


class Adjustment(Settings):
    step: Positive
    delay_s: Positive
    slow_per_s: Positive
    slow_for_s: NonNegative
    fast_per_s: Positive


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
                _check_drawable("min_difference_m and max_difference_sd", *limits)
        if self.nearest_m <= self.largest_m:
            raise ValueError("standards let a ball come nearer to the eye than its own diameter")
        return self


def _check_drawable(name: str, low_sd: float, high_sd: float) -> None:
    if low_sd > 2 or high_sd < low_sd + 0.1:
        raise ValueError(f"{name}: hardly any Gaussian draw lies within these limits. Widen them")


def _read_texture(folder: Path, name: str) -> str:
    path = folder / name
    if not path.suffix:
        raise ValueError(
            f"there is no texture '{name}'. {suggest(name, OWN_TEXTURES)} Or name a file"
        )
    check_size(path, TEXTURE_LIMIT_MB)
    content = path.read_bytes()
    try:
        image = Image.open(io.BytesIO(content), formats=("PNG", "JPEG"))
        if max(image.size) > TEXTURE_LIMIT_PX:
            raise ValueError(f"{path} is over the limit of {TEXTURE_LIMIT_PX} pixels a side")
        image.load()
    except (OSError, SyntaxError, Image.DecompressionBombError) as error:
        raise ValueError(f"{path} is not a readable PNG or JPEG picture") from error
    return b64encode(content).decode("ascii")
