"""From targets and responses to each person's noise and costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.claims import Claim
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.costs.describing import (
    identified,
    plain_statistics,
    series_comparisons,
    series_statistics,
)
from belieflab.analysis.costs.effort import effort_claims
from belieflab.analysis.costs.fit import (
    AVERAGED,
    COST_MODELS,
    MODELS,
    QUANTILES,
    ModelFit,
    SeriesFit,
    Variant,
    average,
    variants,
)
from belieflab.analysis.costs.groups import group_comparisons, paired_rows
from belieflab.analysis.costs.joint.cells import (
    check_changes,
    join,
    unjoined_factors,
    wants_joint_fit,
)
from belieflab.analysis.costs.joint.claims import (
    contrast_rows,
    varied_effort_claims,
    without_varied_effort,
)
from belieflab.analysis.costs.joint.fit import JointFit, cost_comparisons, fit_jointly, model_name
from belieflab.analysis.costs.joint.functions import find_cost
from belieflab.analysis.costs.series import Series, by_task, split_into_series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    comparisons_table,
    no_progress,
    statistics_table,
)
from belieflab.analysis.sampling import generator, interval
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_FEWEST_DESCRIBED = 3
_ABOUT = {"analysis": "costs"}


@dataclass(frozen=True)
class CostResult(Result):
    fits: list[SeriesFit]
    """One for each series with enough trials. The functions that draw figures take these."""
    too_short: list[Series]
    """Series that have only plain statistics."""
    joint_fits: list[JointFit]
    """One for each person's conditions that share a model, with each cost that was asked for."""

    @property
    def predictions(self) -> pd.DataFrame:
        """Quantiles of each model's responses, lapses aside, over each series' range of targets."""
        names = ("target", *(f"q{100 * share:02.0f}" for share in QUANTILES))
        return pd.DataFrame(
            fit.series.about | {"model": model} | dict(zip(names, values, strict=True))
            for fit in self.fits
            for model in MODELS
            if model in fit.models
            for values in zip(fit.series.shown, *fit.predicted(model), strict=True)
        )


def analyze_costs(
    trials: pd.DataFrame, settings: AnalysisSettings | None = None, progress: Progress = no_progress
) -> CostResult:
    """Fit each participant's conditions: together where the settings say how they differ.

    Parameters
    ----------
    trials
        A table from ``load_trials``, or any with the columns ``target`` and ``response``, in one
        positive unit, and perhaps ``participant``, ``condition``, ``phase``, ``trial``, and the
        factors that the settings name.
    settings
        From ``load_analysis_settings``.
    progress
        Passes the fits on as they finish, to show how far they are.

    Returns
    -------
    CostResult
        A `Result`, which also has ``predictions``, ``fits`` and ``joint_fits``.

    Examples
    --------
    >>> result = analyze_costs(pd.DataFrame({"target": [1, 2, 4], "response": [0.9, 1.7, 3.8]}))
    >>> result.left_out
    ['all: only 3 valid trials, of the 20 needed.']
    """
    settings = settings or load_analysis_settings()
    costs = settings.costs
    functions = {name: find_cost(name) for name in costs.functions}
    series, left_out = split_into_series(trials, costs.min_trials, costs)
    joined = []
    for of_task in by_task(series).values():
        left_out += unjoined_factors(of_task, costs)
        people = join(of_task, costs)
        left_out += without_varied_effort(people, of_task)
        joined += [one for one in people if wants_joint_fit(one, costs)]
    check_changes(joined, functions)
    spanned = {id(cell) for one in joined if one.spanned for cell in one.cells}
    fits, withheld, unconverged = _fit_all(series, spanned, settings, progress)
    joint_fits, problems = fit_jointly(joined, fits, functions, settings, progress)

    estimates = [row for fit in fits for row in _estimates(fit, costs)] + withheld
    comparisons = [row for fit in fits for row in series_comparisons(fit)]
    statistics = [row for fit in fits for row in series_statistics(fit, costs.priors)]
    fitted = {(one.task_key, one.label) for one in series}
    described = split_into_series(trials, _FEWEST_DESCRIBED, costs)[0]
    too_short = [one for one in described if (one.task_key, one.label) not in fitted]
    statistics += [row for one in too_short for row in plain_statistics(one)]
    for joint in joint_fits:
        estimates += joint.estimates()
        comparisons += joint.comparisons()
        statistics += [*joint.statistics(), *contrast_rows(joint.series)]
    claims: list[Claim] = []
    for task in by_task(series):
        own = [fit for fit in fits if fit.series.task_key == task]
        together = [fit for fit in joint_fits if fit.series.first.task_key == task]
        short = [one for one in too_short if one.task_key == task]
        everyone = [*(fit.series for fit in own), *short]
        claims += list(varied_effort_claims(together, everyone)) or effort_claims(own, short)
        comparisons += [*group_comparisons(own), *cost_comparisons(together)]
        statistics += paired_rows(own)
    labelled = [
        (model, fit.series.about, fit.draws[model])
        for fit in fits
        for model in (*MODELS, *AVERAGED.values())
        if model in fit.draws
    ]
    labelled += [one for joint in joint_fits for one in joint.posteriors()]
    result = CostResult(
        estimates=pd.DataFrame(_ABOUT | row for row in estimates),
        comparisons=comparisons_table(_ABOUT | row for row in comparisons),
        statistics=statistics_table(_ABOUT | row for row in statistics),
        posteriors=stack_by_model(labelled),
        left_out=left_out,
        unconverged=unconverged + problems,
        settings=settings,
        claims=claims,
        fits=fits,
        too_short=too_short,
        joint_fits=joint_fits,
    )
    rows = _measured(fits, joint_fits)
    return add_population(result, population_parameters(costs), rows)


def population_parameters(settings: CostSettings) -> list[PopulationParameter]:
    """Name what one condition identifies, and the joint models' parameters."""
    parameters = [
        PopulationParameter("gain", "gain", "log"),
        PopulationParameter("shrinkage", "gain"),
        PopulationParameter("total_noise", "gain", "log"),
    ]
    # Without both factors, a cost's parameters lie on a ridge, where no prior can be taken out.
    identifying = [
        name
        for name, design in settings.joint.items()
        if design.factors_changing("effort") and design.factors_changing("sigma_p")
    ]
    for cost in settings.functions:
        model, names = (
            model_name(cost),
            (*find_cost(cost).parameters(), "sigma_a", "sigma_p", "gain"),
        )
        parameters += [
            PopulationParameter(name, model, experiment=experiment)
            for experiment in identifying
            for name in names
        ]
    return parameters


def _measured(fits: Sequence[SeriesFit], joint_fits: Sequence[JointFit]) -> pd.DataFrame:
    """Return the rows that the population rests on, in labels that all people share.

    A gain's interval is widened for drift, and a shrinkage that no targets show is left out.
    """
    rows = [row for joint in joint_fits for row in joint.estimates(matched=True)]
    for fit in fits:
        about = fit.series.about | fit.series.labels(matched=True) | {"model": "gain"}
        if fit.reported("gain"):
            found = identified(fit, "gain").items()
            rows += [about | {"parameter": name} | interval(draws) for name, draws in found]
        else:
            rows += [about | {"parameter": name} | WITHHELD for name in ("gain", "total_noise")]
    return Result(estimates=[_ABOUT | row for row in rows]).estimates


def _fit_all(
    series: Sequence[Series], spanned: set[int], settings: AnalysisSettings, progress: Progress
) -> tuple[list[SeriesFit], list[Row], list[str]]:
    """Return the fits, the rows of the estimates that are withheld, and the reasons."""
    every, jobs = variants(settings.costs), []

    def models(one: Series) -> dict[str, Variant]:
        """A joint model says more about the costs than any one of its conditions could."""
        is_alone = settings.costs.fit_apart or id(one) not in spanned
        return every if is_alone else {"gain": every["gain"]}

    for one in series:
        data = {
            "scale": one.scale,
            "log_target": one.logs(one.target),
            "observed": one.logs(one.response),
        }
        for name, variant in models(one).items():
            key = ("costs", one.experiment, one.condition, one.phase, one.item, one.level, name)
            given = (variant, data, name in MODELS, settings.costs.priors, settings.sampling)
            jobs.append(Job(one.participant, key, partial(_fit, *given, (one.participant, *key))))
    results = iter(run_jobs(jobs, progress, "Fitting the costs"))
    fits, withheld, problems = [], [], []
    for one in series:
        good = {}
        for name in models(one):
            if isinstance(result := next(results), Failure):
                problems.append(f"{one.label}, {name}: {result}.")
            elif result.problem is not None:
                problems.append(f"{one.label}, {name}: {result.problem}.")
                withheld += [
                    one.about | {"model": name, "parameter": parameter} | summary | WITHHELD
                    for parameter, summary in result.summaries.items()
                ]
            else:
                good[name] = result
        fits.append(_together(one, good, settings))
    return fits, withheld, problems


def _together(series: Series, good: dict[str, ModelFit], settings: AnalysisSettings) -> SeriesFit:
    draws = {name: own.draws for name, own in good.items()}
    for model in COST_MODELS:
        if {model, plain := f"{model}_no_effort"} <= good.keys():
            log_bf = good[model].log_evidence - good[plain].log_evidence
            random = generator(settings.sampling, series.label, AVERAGED[model])
            draws[AVERAGED[model]] = average(draws[model], draws[plain], log_bf, random)
    return SeriesFit(series, good, draws)


def _fit(*given: Any) -> ModelFit:
    from belieflab.analysis.costs.fitting import fit_model  # PyMC is slow to load.

    return fit_model(*given)


def _estimates(fit: SeriesFit, settings: CostSettings) -> Iterator[Row]:
    for model, own in fit.draws.items():
        about, sampled = fit.series.about | {"model": model}, fit.models.get(model)
        for parameter, draws in own.items():
            summary = sampled.summaries[parameter] if sampled else interval(draws)
            yield about | {"parameter": parameter} | summary
        if sampled and (fixed := variants(settings)[model].sigma_p) is not None:
            yield about | {"parameter": "sigma_p"} | dict.fromkeys(WITHHELD, fixed)
