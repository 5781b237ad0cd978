"""What is known about one series once its models are fitted."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from belieflab.analysis.costs.aims import weber_fraction
from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import Posterior

MODELS = ("thesis", "actor")
AVERAGED = {model: f"{model}_averaged" for model in MODELS}
OTHER_SIGMA_P = "thesis_other_sigma_p"
QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)


@dataclass(frozen=True)
class Variant:
    actor: bool
    effort: bool
    sigma_p: float | None
    """None if it is inferred."""


def variants(settings: CostSettings) -> dict[str, Variant]:
    """Return the two models, each without effort too, and the check on the perceptual noise."""
    sigma_p = None if settings.infer_sigma_p else settings.sigma_p
    found = {OTHER_SIGMA_P: Variant(False, True, settings.other_sigma_p)}
    for model in MODELS:
        found[model] = Variant(model == "actor", True, sigma_p)
        found[f"{model}_no_effort"] = Variant(model == "actor", False, sigma_p)
    return found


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
    posterior: Posterior
    """On the study's scale."""
    log_evidence: float
    checks: FitChecks | None


@dataclass(frozen=True)
class SeriesFit:
    series: Series
    models: dict[str, ModelFit]
    """Only those that converged."""
    draws: dict[str, dict[str, Array]]
    """By model and parameter, in the table's unit."""

    def averaged(self, model: str) -> dict[str, Array]:
        """Return a model's draws with the question of effort left open, if both fits converged."""
        return self.draws.get(AVERAGED[model], {})

    def predicted(self, model: str) -> Array:
        checks = self.models[model].checks
        assert checks
        return self.series.scale * np.exp(checks.predicted)

    def log_bf(self, these: tuple[str, ...], those: tuple[str, ...]) -> float:
        """Weigh one set of models against another of the same size. NaN if a fit is missing."""
        if not self.models.keys() >= {*these, *those}:
            return np.nan
        one, other = ([self.models[name].log_evidence for name in own] for own in (these, those))
        return float(np.logaddexp.reduce(one) - np.logaddexp.reduce(other))

    @property
    def log_bf_effort(self) -> float:
        """Either model may be the true one: else a pull to the middle would pass for effort."""
        return self.log_bf(MODELS, tuple(f"{model}_no_effort" for model in MODELS))

    @property
    def actor_gain(self) -> tuple[float, float]:
        """How much better the actor predicts left-out trials, in log units, and the SE of that."""
        thesis, actor = (self.models[m].checks if m in self.models else None for m in MODELS)
        if thesis is None or actor is None:
            return np.nan, np.nan
        gains = actor.elpd - thesis.elpd
        return float(gains.sum()), float(gains.std(ddof=1) * np.sqrt(len(gains)))


def in_table_units(posterior: Posterior, variant: Variant, scale: float) -> dict[str, Array]:
    """Errors grow as the unit to the power α, and effort as the unit, so β depends on it."""
    draws = {name: values for (name, _), values in posterior.draws.items()}
    if variant.effort:
        draws["beta_scaled"] = draws["beta"]
        draws["beta"] = expit(
            logit(draws["beta"], dtype=float) + (1 - draws["alpha"]) * np.log(scale)
        )
    if variant.actor:
        draws["prior_median"] = scale * draws["prior_median"]
    return draws | {"weber_fraction": weber_fraction(draws["sigma_a"])}


def average(
    effort: dict[str, Array], without: dict[str, Array], log_bf: float, random: np.random.Generator
) -> dict[str, Array]:
    """Mix a model's draws with and without effort, which are equally likely beforehand.

    A steep cost of errors leads to much the same undershoot as effort does. The prior of β leaves
    next to no room for that explanation, so by itself the model with effort would be too sure.
    """
    chosen = random.random(effort["alpha"].shape) < expit(log_bf)
    return {name: np.where(chosen, draws, without.get(name, 1.0)) for name, draws in effort.items()}
