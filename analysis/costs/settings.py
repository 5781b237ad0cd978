"""The settings of the costs analysis. ``defaults.toml`` explains each."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from belieflab.configs.analysis import Beta, Normal
from belieflab.configs.settings import Count, Name, Positive, Range, Settings, as_list

_THESIS_SIGMA_P = 0.05
_Names = Annotated[tuple[Name, ...], BeforeValidator(as_list)]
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


class JointDesign(Settings):
    """Which of a task's factors one model spans, and what effort is charged on."""

    changes: dict[str, _Names] = Field(default_factory=dict)
    """For each factor, the parameters that differ between its levels."""
    effort: Name | dict[str, Positive] | None = None
    """A column, or for each level the effort of one unit of the response."""
    learned_prior: bool = True

    @model_validator(mode="after")
    def _check_effort(self) -> "JointDesign":
        if self.effort is None and self.factors_changing("effort"):
            raise ValueError(
                'a factor changes the effort, so say by how much: effort = "COLUMN", or '
                "effort = { LEVEL = 1, OTHER_LEVEL = 3 }"
            )
        if isinstance(self.effort, dict) and len(self.factors_changing("effort")) != 1:
            raise ValueError('efforts by level need one factor with changes.FACTOR = ["effort"]')
        return self

    def factors_changing(self, parameter: str) -> list[str]:
        return [factor for factor, changed in self.changes.items() if parameter in changed]


class CostSettings(Settings):
    min_trials: Annotated[Count, Field(ge=5)]
    sigma_p: _SigmaP | Literal["unknown"]
    infer_sigma_p: bool | Literal["if unknown"]
    other_sigma_p: _SigmaP
    functions: Annotated[_Names, Field(min_length=1, max_length=20)]
    fit_apart: bool
    task_factor: Name
    joint: dict[str, JointDesign]
    priors: CostPriors

    def design_of(self, experiment: str) -> JointDesign:
        return self.joint.get(experiment, JointDesign())

    @property
    def assumed_sigma_p(self) -> float | None:
        """The perceptual noise that the fits take as given, or None if it is integrated out."""
        if self.sigma_p == "unknown":
            return None if self.infer_sigma_p else _THESIS_SIGMA_P
        return None if self.infer_sigma_p is True else self.sigma_p
