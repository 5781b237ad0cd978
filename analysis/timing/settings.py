"""The settings of the timing analysis. ``defaults.toml`` explains each."""

from math import exp
from typing import Annotated

from pydantic import Field

from belieflab.configs.analysis import Normal
from belieflab.configs.settings import Count, NonNegative, Settings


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
