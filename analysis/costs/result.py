"""From targets and responses to each person's noise and costs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import pandas as pd

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.costs.describing import (
    plain_statistics,
    series_comparisons,
    series_statistics,
)
from belieflab.analysis.costs.fit import (
    AVERAGED,
    MODELS,
    QUANTILES,
    ModelFit,
    SeriesFit,
    average,
    in_table_units,
    variants,
)
from belieflab.analysis.costs.groups import by_level, group_comparisons, group_rows, paired_rows
from belieflab.analysis.costs.series import Series, split_into_series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    comparisons_table,
    estimates_table,
    no_progress,
    statistics_table,
)
from belieflab.analysis.sampling import generator, interval
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_FEWEST_DESCRIBED = 3
_ABOUT = {"analysis": "costs"}
# A parameter that follows from others shares the diagnostics of its source.
_SOURCES = {"beta_scaled": "beta", "weber_fraction": "sigma_a"}


@dataclass(frozen=True)
class CostResult(Result):
    fits: list[SeriesFit]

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
    """Fit the ``thesis`` and ``actor`` models to each participant's conditions.

    ``trials`` is a table from ``load_trials``, or any with the columns ``target`` and ``response``,
    in one positive unit, and perhaps ``participant`` and ``condition``.
    """
    settings = settings or load_analysis_settings()
    series, left_out = split_into_series(trials, settings.costs.min_trials)
    fits, withheld, unconverged = _fit_all(series, settings, progress)
    experiments = [
        [fit for fit in fits if fit.series.experiment == name]
        for name in dict.fromkeys(one.experiment for one in series)
    ]
    estimates = [row for fit in fits for row in _estimates(fit, settings.costs)] + withheld
    comparisons = [row for fit in fits for row in series_comparisons(fit)]
    statistics = [row for fit in fits for row in series_statistics(fit, settings.costs.priors)]
    fitted = {(fit.series.experiment, fit.series.label) for fit in fits}
    for one in split_into_series(trials, _FEWEST_DESCRIBED)[0]:
        if (one.experiment, one.label) not in fitted:
            statistics += plain_statistics(one)
    for own in experiments:
        for level in by_level(own).values():
            estimates += group_rows(level)
        comparisons += group_comparisons(own)
        statistics += paired_rows(own)
    labelled = (
        (model, fit.series.about, fit.draws[model])
        for fit in fits
        for model in (*MODELS, *AVERAGED.values())
        if model in fit.draws
    )
    return CostResult(
        estimates=estimates_table(_ABOUT | row for row in estimates),
        comparisons=comparisons_table(_ABOUT | row for row in comparisons),
        statistics=statistics_table(_ABOUT | row for row in statistics),
        posteriors=stack_by_model(labelled),
        left_out=left_out,
        unconverged=unconverged,
        settings=settings,
        fits=fits,
    )


def _fit_all(
    series: Sequence[Series], settings: AnalysisSettings, progress: Progress
) -> tuple[list[SeriesFit], list[Row], list[str]]:
    """Return the fits, the rows of the estimates that are withheld, and the reasons."""
    models, jobs = variants(settings.costs), []
    for one in series:
        logs = one.logs(one.target), one.logs(one.response)
        for name, variant in models.items():
            key = ("costs", one.experiment, one.condition, one.phase, one.item, one.level, name)
            shown = one.logs(one.shown) if name in MODELS else None
            given = (variant, logs, shown, settings.costs.priors, settings.sampling)
            jobs.append(Job(one.participant, key, partial(_fit, *given, (one.participant, *key))))
    results = iter(run_jobs(jobs, progress, "Fitting the costs"))
    fits, withheld, problems = [], [], []
    for one in series:
        good = {}
        for name in models:
            if isinstance(result := next(results), Failure):
                problems.append(f"{one.label}, {name}: {result}.")
            elif result.posterior.problem is not None:
                problems.append(f"{one.label}, {name}: {result.posterior.problem}.")
                withheld += [
                    one.about | {"model": name, "parameter": parameter} | summary | WITHHELD
                    for (parameter, _), summary in result.posterior.summaries.items()
                ]
            else:
                good[name] = result
        fits.append(_together(one, good, settings))
    return fits, withheld, problems


def _together(series: Series, good: dict[str, ModelFit], settings: AnalysisSettings) -> SeriesFit:
    models = variants(settings.costs)
    draws = {n: in_table_units(own.posterior, models[n], series.scale) for n, own in good.items()}
    for model in MODELS:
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
            source = (_SOURCES.get(parameter, parameter), "")
            diagnostics = sampled.posterior.summaries[source] if sampled else {}
            yield about | {"parameter": parameter} | diagnostics | interval(draws)
        if sampled and (fixed := variants(settings)[model].sigma_p) is not None:
            yield about | {"parameter": "sigma_p"} | dict.fromkeys(WITHHELD, fixed)
