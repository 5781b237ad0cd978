"""The settings of the puck analysis. ``defaults.toml`` explains each."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.analysis import Gamma, Normal
from belieflab.configs.settings import Count, Positive, Settings


class LogUniform(Settings):
    lower: Positive
    upper: Positive

    @model_validator(mode="after")
    def _check_order(self) -> Self:
        if self.lower >= self.upper:
            raise ValueError("lower must be less than upper")
        return self

    def at(self, quantile: Any) -> Any:
        return self.lower * (self.upper / self.lower) ** quantile


class ShareRange(LogUniform):
    upper: Annotated[Positive, Field(le=0.99)]


class MemoryRange(LogUniform):
    lower: Annotated[Positive, Field(gt=1)]


class PuckPriors(Settings):
    mass_kg: Gamma
    haptic_mass_kg: Gamma
    sigma_x: Gamma
    sigma_action: Gamma
    exponent: Normal
    offset_m: LogUniform
    drift_share: ShareRange
    drift_shots: MemoryRange


class PuckSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    loss: Literal["quadratic", "absolute", "zero-one"]
    drift: bool
    noise_from: str
    student_nu: Annotated[Positive, Field(ge=1, le=100)]
    priors: PuckPriors
