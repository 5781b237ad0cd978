"""What is known about one series once its models are fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.grid import Array

COST_MODELS = ("thesis", "actor")
MODELS = (*COST_MODELS, "gain")
AVERAGED = {model: f"{model}_averaged" for model in COST_MODELS}
REPORTED = AVERAGED | {"gain": "gain"}
"""The rows of ``estimates.csv`` from which the report shows each model."""
OTHER_SIGMA_P = "thesis_other_sigma_p"
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Variant:
    model: str
    effort: bool = False
    sigma_p: float | None = None
    """None if it is integrated out."""


def variants(settings: CostSettings) -> dict[str, Variant]:
    """Return the models by name. An assumed perceptual noise is checked against another value."""
    sigma_p, found = settings.assumed_sigma_p, {}
    for model in COST_MODELS:
        found[model] = Variant(model, True, sigma_p)
        found[f"{model}_no_effort"] = Variant(model, False, sigma_p)
    if sigma_p is not None:
        found[OTHER_SIGMA_P] = Variant("thesis", True, settings.other_sigma_p)
    return found | {"gain": Variant("gain")}


@dataclass(frozen=True)
class FitChecks:
    elpd: Array
    """Each trial's log density, given the other trials."""
    shaky: int
    """For how many trials that estimate is unreliable."""
    predicted: Array
    """``QUANTILES`` of the log response, on the study's scale, for each target that is shown."""


@dataclass(frozen=True)
class ModelFit:
    draws: dict[str, Array]
    """By parameter, in the table's unit."""
    summaries: dict[str, dict[str, float]]
    problem: str | None
    """Why the fit has not converged."""
    log_evidence: float
    checks: FitChecks | None


@dataclass(frozen=True)
class SeriesFit:
    series: Series
    models: dict[str, ModelFit]
    """Only those that converged."""
    draws: dict[str, dict[str, Array]]
    """By model and parameter, with the averages over effort and no effort."""

    def reported(self, model: str) -> dict[str, Array]:
        """Return a model's draws with the question of effort left open, if its fits converged."""
        return self.draws.get(REPORTED[model], {})

    def checks(self, model: str) -> FitChecks:
        checks = self.models[model].checks
        assert checks
        return checks

    def predicted(self, model: str) -> Array:
        return self.series.scale * np.exp(self.checks(model).predicted)

    def log_bf(self, these: tuple[str, ...], those: tuple[str, ...]) -> float:
        """Weigh one set of models against another, at even odds. NaN if a fit is missing."""
        if not self.models.keys() >= {*these, *those}:
            return np.nan
        one, other = (
            np.logaddexp.reduce([self.models[name].log_evidence for name in own]) - np.log(len(own))
            for own in (these, those)
        )
        return float(one - other)

    @property
    def log_bf_effort(self) -> float:
        """Either model may be the true one: else a pull to the middle would pass for effort."""
        return self.log_bf(COST_MODELS, tuple(f"{model}_no_effort" for model in COST_MODELS))

    @property
    def log_bf_effort_over_gain(self) -> float:
        return self.log_bf(COST_MODELS, ("gain",))

    def lead(self, model: str, other: str) -> tuple[float, float]:
        """How much better a model predicts left-out trials, in log units, and the SE of that."""
        if not self.models.keys() >= {model, other}:
            return np.nan, np.nan
        leads = self.checks(model).elpd - self.checks(other).elpd
        return float(leads.sum()), float(leads.std(ddof=1) * np.sqrt(len(leads)))


def average(
    effort: dict[str, Array], without: dict[str, Array], log_bf: float, random: np.random.Generator
) -> dict[str, Array]:
    """Mix a model's draws with and without effort, which are equally likely beforehand.

    A steep cost of errors leads to much the same undershoot as effort does. The prior of β leaves
    next to no room for that explanation, so by itself the model with effort would be too sure.
    """
    chosen = random.random(effort["alpha"].shape) < expit(log_bf)
    return {name: np.where(chosen, draws, without.get(name, 1.0)) for name, draws in effort.items()}
