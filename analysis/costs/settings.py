"""The settings of the costs analysis. ``defaults.toml`` explains each."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from belieflab.configs.analysis import Beta, Normal
from belieflab.configs.settings import Count, Positive, Range, Settings

_THESIS_SIGMA_P = 0.05
_SigmaP = Annotated[Positive, Field(ge=0.005, le=1)]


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
    log_gain: Normal
    slope: Normal


class CostSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    sigma_p: _SigmaP | Literal["unknown"]
    infer_sigma_p: bool | Literal["if unknown"]
    other_sigma_p: _SigmaP
    priors: CostPriors

    @property
    def assumed_sigma_p(self) -> float | None:
        """The perceptual noise that the fits take as given, or None if it is integrated out."""
        if self.sigma_p == "unknown":
            return None if self.infer_sigma_p else _THESIS_SIGMA_P
        return None if self.infer_sigma_p is True else self.sigma_p
