"""The settings of the analyses. ``analysis.toml`` explains each."""

from collections.abc import Sequence
from math import exp
from pathlib import Path
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from belieflab.configs.loader import load_settings
from belieflab.configs.settings import Count, NonNegative, Positive, Range, Settings


def _check_alphas(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0.05 <= ends[0] < ends[1] <= 10:
        raise ValueError("give two different ends, from 0.05 to 10")
    return ends


class Sampling(Settings):
    chains: Annotated[Count, Field(ge=2, le=16)]
    tune: Annotated[Count, Field(le=20_000)]
    draws: Annotated[Count, Field(ge=10, le=20_000)]
    seed: Annotated[int, Field(ge=0, strict=True)]


class Gamma(Settings):
    shape: Annotated[Positive, Field(ge=1)]
    rate: Positive


class Normal(Settings):
    # Most are priors on a logarithm, whose exponential must stay a number.
    mean: Annotated[float, Field(ge=-100, le=100)]
    sd: Annotated[Positive, Field(le=100)]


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


class CollisionSettings(Settings):
    sigma_speed: Annotated[Positive, Field(ge=0.01, le=1)]


class SizePriors(Settings):
    log_bias_sd: Positive
    log_size_sigma: Normal
    lapse: Annotated[Positive, Field(ge=1)]


class SizeSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    sigma_angle_rad: Positive
    priors: SizePriors


class Beta(Settings):
    a: Annotated[Positive, Field(ge=1)]
    b: Annotated[Positive, Field(ge=1)]


class CostPriors(Settings):
    log_alpha: Normal
    alpha_range: Annotated[Range, AfterValidator(_check_alphas)]
    beta: Beta
    log_sigma_a: Normal
    log_sigma_p: Normal
    lapse: Annotated[Positive, Field(ge=1)]
    log_prior_shift: Normal
    log_prior_sigma: Normal


class CostSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    sigma_p: Annotated[Positive, Field(ge=0.005, le=1)]
    infer_sigma_p: bool
    other_sigma_p: Annotated[Positive, Field(ge=0.005, le=1)]
    priors: CostPriors


class TimingPriors(Settings):
    log_prior_exponent: Normal
    log_prior_knee_deg_s: Normal
    log_prior_flat_deg_s: Normal
    log_sigma: Normal
    contrast_exponent: Normal
    contrast_curvature: Normal
    speed_exponent: Normal
    log_lateness: Normal
    time_cost: Normal
    log_motor_weber: Normal
    logit_lapse: Normal

    @property
    def usual_knee_deg_s(self) -> float:
        return exp(self.log_prior_knee_deg_s.mean)


class TimingSettings(Settings):
    min_trials: Annotated[Count, Field(ge=20)]
    time_cost: Annotated[NonNegative, Field(le=100)]
    motor_weber: Annotated[NonNegative, Field(le=0.5)]
    priors: TimingPriors


class AnalysisSettings(Settings):
    sampling: Sampling
    puck: PuckSettings
    collisions: CollisionSettings
    size: SizeSettings
    costs: CostSettings
    timing: TimingSettings


def load_analysis_settings(
    path: str | Path | None = None, overrides: Sequence[str] = ()
) -> AnalysisSettings:
    """Read analysis settings: the defaults, then a file, then ``KEY=VALUE`` pairs."""
    return load_settings(AnalysisSettings, "analysis", path, overrides)
