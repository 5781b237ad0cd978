"""What is known about a person once each cost is fitted to all their conditions."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.costs.fit import SeriesFit
from belieflab.analysis.costs.groups import task_labels
from belieflab.analysis.costs.joint.cells import JointSeries
from belieflab.analysis.costs.joint.functions import Cost
from belieflab.analysis.grid import Array
from belieflab.analysis.results import Progress, Row, statistic
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import naming_mistakes

LINES = "gain"
"""The rival of every cost: a line of its own through each condition's log responses."""
_Z_90 = 1.645
_LEAST_CLEAR_LEAD = 4.0  # Under this, the standard error of a lead is itself unreliable.


def model_name(cost: str) -> str:
    return LINES if cost == LINES else f"cost_{cost.replace('-', '_')}"


@dataclass(frozen=True)
class CostFit:
    """One cost, fitted to one person."""

    rows: list[Row]
    """The estimates. ``item`` numbers the levels of a parameter that a factor changes."""
    draws: dict[str, Array]
    """By chain, draw and level."""
    problem: str | None
    log_evidence: float
    elpd: Array
    """Each trial's log density, given the other trials."""
    median: Array
    noise: Array
    """For each trial, the middle and the SD of the predicted log response."""


@dataclass(frozen=True)
class JointFit:
    series: JointSeries
    costs: dict[str, CostFit]
    lines: list[SeriesFit]
    """The fit of each cell alone."""

    @property
    def converged(self) -> dict[str, CostFit]:
        return {name: fit for name, fit in self.costs.items() if fit.problem is None}

    def estimates(self, matched: bool = False) -> Iterator[Row]:
        for cost, fit in self.costs.items():
            for row in fit.rows:
                about = self._about(row["parameter"], int(row.get("item", 0)), matched)
                yield row | about | {"model": model_name(cost)}

    def posteriors(self) -> Iterator[tuple[str, Row, dict[str, Array]]]:
        for cost, fit in self.converged.items():
            for name, draws in fit.draws.items():
                for level in range(draws.shape[-1]):
                    yield model_name(cost), self._about(name, level), {name: draws[..., level]}

    def comparisons(self) -> Iterator[Row]:
        for one, other in combinations([*self.converged, LINES], 2):
            lead, error = self.lead(one, other)
            if np.isfinite(lead):
                log_bf = self._log_evidence(one) - self._log_evidence(other)
                names = {"model_a": model_name(one), "model_b": model_name(other)}
                numbers = {"log_bf": log_bf, "elpd_diff": lead, "elpd_se": error}
                yield self.series.about() | names | numbers

    def statistics(self) -> Iterator[Row]:
        for cost, fit in self.converged.items():
            about = self.series.about() | {"model": model_name(cost)}
            yield about | statistic("elpd", fit.elpd.sum(), n=len(fit.elpd))
            yield about | statistic("share_in_90_band", self.share_in_band(cost))
        if "effort" in self.series.changes:
            yield self.series.about() | statistic("effort_exponent", self.series.effort_exponent)
            for cell, weight in zip(self.series.cells, self.series.effort_weights, strict=True):
                yield cell.about | statistic("effort_weight", weight)

    def lead(self, one: str, other: str) -> tuple[float, float]:
        """How much better a cost predicts left-out trials, in log units, and the SE of that."""
        leads = self._elpd(one) - self._elpd(other)
        return float(leads.sum()), float(leads.std(ddof=1) * np.sqrt(len(leads)))

    def share_in_band(self, cost: str) -> float:
        """Return the share of the responses in the band that should hold 90%, lapses aside."""
        fit = self.costs[cost]
        return float(np.mean(abs(self.series.data()["observed"] - fit.median) < _Z_90 * fit.noise))

    def _about(self, parameter: str, level: int, matched: bool = False) -> Row:
        cell = self.series.level_numbers(parameter).index(level)
        return self.series.about(parameter, cell, matched)

    def _elpd(self, name: str) -> Array:
        if name in self.converged:
            return self.costs[name].elpd
        if name == LINES and all(LINES in fit.models for fit in self.lines):
            return np.concatenate([fit.checks(LINES).elpd for fit in self.lines])
        return np.full(len(self.series.cell_of_trial), np.nan)

    def _log_evidence(self, name: str) -> float:
        if name == LINES:
            return sum(fit.models[LINES].log_evidence for fit in self.lines)
        return self.costs[name].log_evidence


def fit_jointly(
    joined: Sequence[JointSeries],
    alone: Sequence[SeriesFit],
    costs: Mapping[str, type[Cost]],
    settings: AnalysisSettings,
    progress: Progress,
) -> tuple[list[JointFit], list[str]]:
    """Return each person's fits, and why any are withheld."""
    jobs = []
    for one in joined:
        levels = {name: one.level_numbers(name) for name in one.changes}
        learned_prior = settings.costs.design_of(one.first.experiment).learned_prior
        for name, cost in costs.items():
            key = ("costs", *map(str, one.about().values()), model_name(name))
            given = (
                cost,
                one.data(),
                levels,
                settings.costs.priors,
                settings.costs.assumed_sigma_p,
            )
            call = partial(_fit, *given, settings.sampling, key, learned_prior)
            jobs.append(Job(one.first.participant, key, call))
    results = iter(run_jobs(jobs, progress, "Fitting the costs to all conditions"))
    lines, fits, problems = {id(fit.series): fit for fit in alone}, [], []
    for one in joined:
        own = {}
        for name in costs:
            result = next(results)
            if isinstance(result, Failure):
                if isinstance(result.error, UserError):
                    raise result.error
                problems.append(f"{one.label}, {model_name(name)}: {result}.")
                continue
            if result.problem:
                problems.append(f"{one.label}, {model_name(name)}: {result.problem}.")
            own[name] = result
        fits.append(JointFit(one, own, [lines[id(cell)] for cell in one.cells]))
    return fits, problems


def _fit(*given: Any) -> CostFit:
    from belieflab.analysis.costs.joint.fitting import fit_cost  # PyMC is slow to load.

    with naming_mistakes():
        return fit_cost(*given)


def fitted_costs(fits: Sequence[JointFit]) -> list[str]:
    """Return the costs that have a fit, from the one that predicts best."""
    names = list(dict.fromkeys(name for fit in fits for name in fit.converged))
    return sorted(names, key=lambda name: -np.nan_to_num(lead_over_people(fits, name, names[0])[0]))


def lead_over_people(fits: Sequence[JointFit], one: str, other: str) -> tuple[float, float]:
    """Sum the leads. The error is that over trials, or that over people if they differ more."""
    leads = np.reshape([fit.lead(one, other) for fit in fits], (-1, 2))
    if not len(leads := leads[np.isfinite(leads[:, 0])]):
        return np.nan, np.nan
    over_people = leads[:, 0].std(ddof=1) * np.sqrt(len(leads)) if len(leads) > 1 else 0.0
    return float(leads[:, 0].sum()), float(max(np.linalg.norm(leads[:, 1]), over_people))


def clearly_ahead(fits: Sequence[JointFit], one: str, other: str) -> bool:
    lead, error = lead_over_people(fits, one, other)
    return lead > max(2 * error, _LEAST_CLEAR_LEAD)


def cost_comparisons(fits: Sequence[JointFit]) -> Iterator[Row]:
    names = dict.fromkeys(name for fit in fits for name in fit.converged)
    for one, other in combinations([*names, LINES], 2):
        lead, error = lead_over_people(fits, one, other)
        if np.isfinite(lead):
            names_of = {"model_a": model_name(one), "model_b": model_name(other)}
            yield (
                task_labels(fits[0].series.first) | names_of | {"elpd_diff": lead, "elpd_se": error}
            )


def joint_check(fits: Sequence[JointFit]) -> tuple[bool, str]:
    """Say whether the best cost gives the spread of the responses, and how well it predicts."""
    if not (names := fitted_costs(fits)):
        return False, "The joint fits are withheld."
    share = np.mean([fit.share_in_band(names[0]) for fit in fits if names[0] in fit.converged])
    text = f"With the cost {names[0]}, the model's 90% band holds {share:.0%} of the responses."
    lead, error = lead_over_people(fits, names[0], LINES)
    if np.isfinite(lead):
        how = "as well as"
        if clearly_ahead(fits, LINES, names[0]):
            how = "clearly worse than"
        elif clearly_ahead(fits, names[0], LINES):
            how = "clearly better than"
        text += (
            f" It predicts left-out trials {how} a line of its own for each condition "
            f"({lead:+z.1f} ± {error:.1f} log units)."
        )
    return bool(0.8 < share < 0.97), text
