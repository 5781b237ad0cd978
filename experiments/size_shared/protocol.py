"""What the protocols of the size-belief tasks share."""

import io
from abc import abstractmethod
from base64 import b64encode
from collections.abc import Iterator
from math import ceil, degrees
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from PIL import Image
from pydantic import Field, ValidationInfo, field_validator, model_validator

from belieflab.configs.errors import suggest
from belieflab.configs.files import check_size
from belieflab.configs.loader import merge_tables
from belieflab.configs.protocol import Protocol
from belieflab.configs.settings import Count, Name, NonNegative, Positive, Range, Settings, Whole
from belieflab.physics.optics import visual_angle

OWN_TEXTURES = ("tennis", "baseball", "soccer", "plain")
TEXTURE_LIMIT_MB = 5
TEXTURE_LIMIT_PX = 8192
PRACTICE_OBJECT = "plain"
FARTHER_FACTORS = tuple(tenths / 10 for tenths in range(11, 51))
_LEAST_GAP_DEG = 1.0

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
    replaced_whole = ("objects",)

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


class SizeProtocol(ObjectsProtocol):
    """A task that shows the balls."""

    practice_trials: Annotated[int, Field(ge=0, le=100, strict=True)]
    break_every: Whole
    blank_s: NonNegative

    @abstractmethod
    def narrower_views(self) -> Iterator[dict[str, Any]]:
        """Yield changes of the settings that need less of the screen, the slightest first."""

    def with_changes(self, changes: dict[str, Any]) -> Self:
        return self.model_validate(merge_tables(self.model_dump(), changes))


class DistanceProtocol(SizeProtocol):
    """Two balls on lines from the eye, in a picture whose only cue to distance is visual angle."""

    fixed_in_sitting = ("display", "viewing")

    separation_deg: Annotated[Positive, Field(le=90)]
    practice_diameter_m: Annotated[Positive, Field(le=1)]
    viewing: Literal["monocular", "binocular"] = "binocular"

    @abstractmethod
    def nearest_pairs(self) -> Iterator[tuple[tuple[str, float], tuple[str, float]]]:
        """Yield each pair of balls, by name and distance, as near as they can come together."""

    @abstractmethod
    def farther_balls(self) -> Iterator[dict[str, Any]]:
        """Yield changes of the settings that keep the balls ever further from the eye."""

    def narrower_views(self) -> Iterator[dict[str, Any]]:
        """Bring the two lines together as far as no ball hides another, and move the balls away."""
        for changes in ({}, *self.farther_balls()):
            if changes:
                yield changes
            touching_rad = max(
                sum(visual_angle(self.diameter_m(name), away_m) / 2 for name, away_m in pair)
                for pair in self.with_changes(changes).nearest_pairs()
            )
            least_deg = ceil(degrees(touching_rad) + _LEAST_GAP_DEG)
            for separation_deg in range(ceil(self.separation_deg) - 1, least_deg - 1, -1):
                yield {"separation_deg": separation_deg} | changes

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


def check_drawable(name: str, low_sd: float, high_sd: float) -> None:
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
