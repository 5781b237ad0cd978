"""The settings of the collisions analysis. ``defaults.toml`` explains each."""

from typing import Annotated

from pydantic import Field

from belieflab.configs.settings import Positive, Settings


class CollisionSettings(Settings):
    sigma_speed: Annotated[Positive, Field(ge=0.01, le=1)]
