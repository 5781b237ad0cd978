"""The lab's screen, keys and devices. ``rig.toml`` explains each setting."""

from pathlib import Path
from typing import Annotated, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from belieflab.configs.devices import (
    Calibrations,
    Camera,
    HeadsetSettings,
    MarkerSettings,
    RealPuck,
    RealTable,
    TrackerSettings,
)
from belieflab.configs.errors import UserError
from belieflab.configs.loader import load_settings
from belieflab.configs.settings import Count, Name, NonNegative, Positive, Settings

KeyName = Annotated[Name, AfterValidator(str.lower)]
Length = Annotated[Positive, Field(ge=0.05, le=10)]
_MAX_PIXEL_STRETCH = 0.1
_THESIS_WIDTH_M, _THESIS_EYE_DISTANCE_M = 0.615, 0.45


class Luminance(Settings):
    """How luminance follows the grey level. ``physics/luminance.py`` has the equation."""

    gamma: Annotated[Positive, Field(ge=0.5, le=5)]
    offset: Annotated[float, Field(ge=-0.3, le=0.5, strict=True)] = 0.0
    black: Annotated[NonNegative, Field(le=0.9)] = 0.0
    white_cd_m2: Positive | None = None
    method: Literal["photometer", "visual match", "typed", "assumed"] = "typed"
    date: str = ""


USUAL_LUMINANCE = Luminance(gamma=2.2, method="assumed")


class Screen(Settings):
    index: Annotated[int, Field(ge=0, strict=True)]
    fullscreen: bool
    width_px: Annotated[Count, Field(ge=320, le=16_384)]
    height_px: Annotated[Count, Field(ge=240, le=16_384)]
    refresh_hz: Positive
    check_refresh: bool
    width_m: Length | None = None
    height_m: Length | None = None
    eye_distance_m: Length | None = None
    luminance: Luminance | None = None

    def half_tangents(self) -> tuple[float, float]:
        """Return the tangents of half the angles that the picture fills, across and up."""
        if not (self.width_m and self.height_m and self.eye_distance_m):
            raise UserError(
                "This task needs the screen's measured size and the eye's distance. Run "
                "'belieflab calibrate screen', or put screen.width_m, screen.height_m and "
                "screen.eye_distance_m into the rig file."
            )
        squareness = (self.width_m / self.width_px) / (self.height_m / self.height_px)
        if abs(squareness - 1) > _MAX_PIXEL_STRETCH:
            raise UserError(
                f"A picture of {self.width_m:g} x {self.height_m:g} m does not have the shape of "
                f"{self.width_px} x {self.height_px} pixels. Run 'belieflab calibrate screen'."
            )
        return self.width_m / 2 / self.eye_distance_m, self.height_m / 2 / self.eye_distance_m


class Keys(Settings):
    respond: KeyName
    pause: KeyName
    quit: KeyName
    left: KeyName
    right: KeyName
    farther: KeyName
    nearer: KeyName

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if len({key for _, key in self}) < len(type(self).model_fields):
            raise ValueError("one key has two jobs. Give each job its own key")
        return self


class Rig(Settings):
    smallest: ClassVar[float] = 0.0  # A calibration may hold rounding errors.

    name: Name
    private_terminal: bool = False
    screen: Screen
    keys: Keys
    headset: HeadsetSettings
    tracker: TrackerSettings
    puck: RealPuck
    table: RealTable
    camera: Camera
    markers: MarkerSettings = MarkerSettings()
    calibration: Calibrations = Calibrations()

    def check_calibrated(self, *parts: str) -> None:
        """Refuse a rig that lacks the table's tape measurements, or one of these calibrations."""
        if not (self.table.length_m and self.table.height_m):
            raise UserError(
                "The rig file does not give the table's size. Measure it, and put length_m and "
                "height_m under [table]."
            )
        if missing := [part for part in parts if getattr(self.calibration, part) is None]:
            commands = ", then ".join(f"'belieflab calibrate {part}'" for part in missing)
            raise UserError(f"The rig is not calibrated for this. Run {commands}.")

    def without_refresh_check(self) -> Self:
        screen = self.screen.model_copy(update={"check_refresh": False})
        return self.model_copy(update={"screen": screen})

    def windowed(self) -> Self:
        """Return this rig for a pilot: a 16:10 window for a small laptop, with no refresh check.

        The window is treated as if it filled the same visual angle as the screen of Neupärtl
        (2022), and had a gamma of 2.2.
        """
        screen = Screen(
            index=self.screen.index,
            fullscreen=False,
            width_px=1088,
            height_px=680,
            refresh_hz=self.screen.refresh_hz,
            check_refresh=False,
            width_m=_THESIS_WIDTH_M,
            height_m=_THESIS_WIDTH_M * 680 / 1088,
            eye_distance_m=_THESIS_EYE_DISTANCE_M,
            luminance=USUAL_LUMINANCE,
        )
        return self.model_copy(update={"screen": screen})


def load_rig(path: str | Path | None = None) -> Rig:
    """Read a rig file over the defaults."""
    rig = load_settings(Rig, "rig", path)
    if path is not None and rig.camera.recording:
        beside = str(Path(path).parent / rig.camera.recording)
        return rig.model_copy(
            update={"camera": rig.camera.model_copy(update={"recording": beside})}
        )
    return rig
