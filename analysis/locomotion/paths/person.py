"""One person's walks in one condition, and the models' fits to them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.special import logsumexp

from belieflab.analysis.fitting import convergence_problem, fit_with_data
from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.paths.checking import WalkCheck, check_walker
from belieflab.analysis.locomotion.paths.steps import WalkSteps
from belieflab.analysis.locomotion.settings import MODELS, WalkPriors
from belieflab.analysis.posteriors import estimate_rows
from belieflab.analysis.results import Row
from belieflab.analysis.sampling import generator
from belieflab.configs.analysis import Sampling

_EVIDENCE_SLACK = 20.0
"""Chains that have not converged leave a log evidence in doubt by their range, and by this more."""


@dataclass(frozen=True)
class WalkFit:
    estimates: list[Row]
    draws: dict[str, Array]
    log_evidence: float
    evidence_doubt: float
    problem: str | None
    check: WalkCheck
    priors: list[str]


@dataclass
class WalkingPerson:
    participant: str
    condition: str
    walks: WalkSteps
    on_foot: bool
    fits: dict[str, WalkFit] = field(default_factory=dict)

    @property
    def label(self) -> str:
        return f"{self.participant}, {self.condition}" if self.condition else self.participant

    @property
    def best(self) -> str | None:
        """The converged model with the most evidence, unless a doubtful one of the other kind may
        beat it."""
        if not (converged := [name for name, fit in self.fits.items() if not fit.problem]):
            return None
        winner = max(converged, key=lambda name: self.fits[name].log_evidence)
        others = (fit for name, fit in self.fits.items() if (name == "ilqg") != (winner == "ilqg"))
        most = self.fits[winner].log_evidence
        rivalled = any(
            fit.problem and fit.log_evidence + fit.evidence_doubt >= most for fit in others
        )
        return None if rivalled else winner

    @property
    def is_explained(self) -> bool:
        return self.best is not None and self.fits[self.best].check.passed

    def log_bf(self, *rivals: str) -> float:
        """Return the log Bayes factor for iLQG, over rivals that share the other half's prior."""
        evidence = [self.fits[name].log_evidence for name in rivals]
        return self.fits["ilqg"].log_evidence - float(logsumexp(evidence, b=1 / len(rivals)))


def in_doubt(fits: Mapping[str, WalkFit]) -> list[str]:
    """Name the models that have not converged, and may be the best."""
    most = max(fit.log_evidence for fit in fits.values())
    return [
        name
        for name, fit in fits.items()
        if fit.problem and fit.log_evidence + fit.evidence_doubt >= most
    ]


def fit_models(
    walks: WalkSteps, on_foot: bool, priors: WalkPriors, sampling: Sampling, key: tuple[str, ...]
) -> dict[str, WalkFit]:
    """A model that fits badly has a rough posterior. So only those that may win are run longer."""
    given = (walks, on_foot, priors, sampling, key)
    fits = {model: _fit(model, *given, attempts=1) for model in MODELS}
    return fits | {model: _fit(model, *given, attempts=None) for model in in_doubt(fits)}


def _fit(
    model: str,
    walks: WalkSteps,
    on_foot: bool,
    priors: WalkPriors,
    sampling: Sampling,
    key: tuple[str, ...],
    attempts: int | None,
) -> WalkFit:
    from belieflab.analysis.locomotion.paths.model import model_of  # PyMC is slow to load.

    fitted: Any = fit_with_data(
        model_of,
        model,
        priors,
        on_foot,
        data={"steps": walks.steps, "observed": walks.directions},
        settings=sampling,
        key=(*key, model),
        pointwise=False,
        evidence=True,
        attempts=attempts,
    )
    draws = {name: own.to_numpy() for name, own in fitted.posterior.items()}
    evidence = fitted.sample_stats["log_marginal_likelihood"].to_numpy()
    medians = {name: float(np.median(own)) for name, own in draws.items()}
    return WalkFit(
        estimate_rows(fitted),
        draws,
        float(logsumexp(evidence, b=1 / len(evidence))),
        float(np.ptp(evidence)) + _EVIDENCE_SLACK,
        convergence_problem(fitted),
        check_walker(model, medians, walks, generator(sampling, *key, model, "check")),
        [
            f"{name} ~ LogNormal(log {own.median:g}, {own.sigma:g})"
            for name, own in priors
            if name in draws
        ],
    )
