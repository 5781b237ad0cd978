"""The settings of the psychometric analysis. ``defaults.toml`` explains each."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from belieflab.analysis.psychometric.function import FunctionPriors
from belieflab.configs.settings import Count, Positive, Settings, as_list
from belieflab.records.columns import CurveKind, DeclaredCurve

AUTO = "auto"


def _names(given: Any) -> Any:
    return given if given == AUTO else as_list(given)


class PsychometricSettings(Settings):
    kind: Literal["auto", CurveKind]
    alternatives: Literal["auto"] | Annotated[Count, Field(ge=2, le=100)]
    scale: Literal["auto", "linear", "log"]
    falls: Literal["auto"] | bool
    by: Annotated[Literal["auto"] | tuple[str, ...], BeforeValidator(_names)]
    pool_phases: bool
    min_trials: Annotated[Count, Field(ge=10)]
    lapse_prior: Annotated[Positive, Field(ge=1, le=200)]
    log_slope_sd: Annotated[Positive, Field(ge=0.3, le=100)]

    @property
    def function_priors(self) -> FunctionPriors:
        return FunctionPriors(self.lapse_prior, self.log_slope_sd)

    def laid_over(self, declared: DeclaredCurve) -> DeclaredCurve:
        stated = self.model_dump(include=set(DeclaredCurve.model_fields))
        return declared.model_copy(update={n: one for n, one in stated.items() if one != AUTO})
