"""One person's walks in one condition, and the three models' fits to them."""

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

_EVIDENCE_SLACK = 5.0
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
        """The model with the most evidence, unless a fit that went wrong could change that."""
        if len(self.fits) < len(MODELS):
            return None
        name, winner = max(self.fits.items(), key=lambda entry: entry[1].log_evidence)
        doubtful = (one for one in self.fits.values() if one.problem)
        close = any(
            one.log_evidence + one.evidence_doubt >= winner.log_evidence for one in doubtful
        )
        return None if close else name

    @property
    def is_explained(self) -> bool:
        return self.best is not None and self.fits[self.best].check.passed

    def log_bf(self, *rivals: str) -> float:
        """Return the log Bayes factor for iLQG, over rivals that share the other half's prior."""
        evidence = [self.fits[name].log_evidence for name in rivals]
        return self.fits["ilqg"].log_evidence - float(logsumexp(evidence, b=1 / len(rivals)))


def fit_walks(
    model: str,
    walks: WalkSteps,
    on_foot: bool,
    priors: WalkPriors,
    sampling: Sampling,
    key: tuple[str, ...],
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
