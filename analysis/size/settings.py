"""The settings of the size analysis. ``defaults.toml`` explains each."""

from typing import Annotated

from pydantic import Field

from belieflab.configs.analysis import Normal
from belieflab.configs.settings import Count, Positive, Settings


class SizePriors(Settings):
    log_bias_sd: Positive
    log_size_sigma: Normal
    log_span_sigma: Normal
    lapse: Annotated[Positive, Field(ge=1)]


class SizeSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    sigma_angle_rad: Positive
    priors: SizePriors
