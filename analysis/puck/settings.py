"""The settings of the puck analysis. ``defaults.toml`` explains each."""

from typing import Annotated, Literal

from pydantic import Field

from belieflab.configs.analysis import Gamma, Normal
from belieflab.configs.settings import Count, Positive, Settings


class PuckPriors(Settings):
    mass_kg: Gamma
    haptic_mass_kg: Gamma
    sigma_x: Gamma
    sigma_action: Gamma
    exponent: Normal


class PuckSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    loss: Literal["quadratic", "absolute", "zero-one"]
    noise_from: str
    student_nu: Annotated[Positive, Field(ge=1, le=100)]
    priors: PuckPriors
