"""The settings of the costs analysis. ``defaults.toml`` explains each."""

from typing import Annotated

from pydantic import AfterValidator, Field

from belieflab.configs.analysis import Beta, Normal
from belieflab.configs.settings import Count, Positive, Range, Settings


def _check_alphas(ends: tuple[float, float]) -> tuple[float, float]:
    if not 0.05 <= ends[0] < ends[1] <= 10:
        raise ValueError("give two different ends, from 0.05 to 10")
    return ends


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
