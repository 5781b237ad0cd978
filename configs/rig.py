"""The lab's screen and keys. ``rig.toml`` explains each setting."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from belieflab.configs.loader import load_settings
from belieflab.configs.settings import Count, Name, Positive, Settings

KeyName = Annotated[Name, AfterValidator(str.lower)]


class Screen(Settings):
    index: Annotated[int, Field(ge=0, strict=True)]
    fullscreen: bool
    width_px: Annotated[Count, Field(ge=320, le=16_384)]
    height_px: Annotated[Count, Field(ge=240, le=16_384)]
    refresh_hz: Positive
    check_refresh: bool
    width_m: Positive | None = None
    height_m: Positive | None = None
    eye_distance_m: Positive | None = None


class Keys(Settings):
    respond: KeyName
    pause: KeyName
    quit: KeyName

    @model_validator(mode="after")
    def _check_distinct(self) -> Self:
        if len({key for _, key in self}) < len(type(self).model_fields):
            raise ValueError("one key has two jobs. Give each job its own key")
        return self


class Rig(Settings):
    name: Name
    screen: Screen
    keys: Keys

    def windowed(self) -> Self:
        """Return this rig with a window that fits a small laptop, and no claim on its refresh."""
        screen = Screen(
            index=self.screen.index,
            fullscreen=False,
            width_px=1024,
            height_px=680,
            refresh_hz=self.screen.refresh_hz,
            check_refresh=False,
        )
        return self.model_copy(update={"screen": screen})


def load_rig(path: Path | None = None) -> Rig:
    """Read a rig file over the defaults."""
    return load_settings(Rig, "rig", path)
