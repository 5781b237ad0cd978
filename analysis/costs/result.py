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
    average,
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


@dataclass(frozen=True)
class CostResult(Result):
    fits: list[SeriesFit]
    """One for each series with enough trials. The functions that draw figures take these."""
    too_short: list[Series]
    """Series that have only plain statistics."""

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
    """Fit the ``thesis``, ``actor`` and ``gain`` models to each participant's conditions.

    Parameters
    ----------
    trials
        A table from ``load_trials``, or any with the columns ``target`` and ``response``, in one
        positive unit, and perhaps ``participant``, ``condition`` and ``trial``.
    settings
        From ``load_analysis_settings``.
    progress
        Passes the fits on as they finish, to show how far they are.

    Returns
    -------
    CostResult
        A `Result`, which also has ``predictions`` and ``fits``.

    Examples
    --------
    >>> result = analyze_costs(pd.DataFrame({"target": [1, 2, 4], "response": [0.9, 1.7, 3.8]}))
    >>> result.left_out
    ['all: only 3 valid trials, of the 20 needed.']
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
    described = split_into_series(trials, _FEWEST_DESCRIBED)[0]
    too_short = [one for one in described if (one.experiment, one.label) not in fitted]
    statistics += [row for one in too_short for row in plain_statistics(one)]
    claims: list[Claim] = []
    for own in experiments:
        name = own[0].series.experiment
        claims += effort_claims(own, [one for one in too_short if one.experiment == name])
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
        claims=claims,
        fits=fits,
        too_short=too_short,
    )


def _fit_all(
    series: Sequence[Series], settings: AnalysisSettings, progress: Progress
) -> tuple[list[SeriesFit], list[Row], list[str]]:
    """Return the fits, the rows of the estimates that are withheld, and the reasons."""
    models, jobs = variants(settings.costs), []
    for one in series:
        data = {
            "scale": one.scale,
            "log_target": one.logs(one.target),
            "observed": one.logs(one.response),
        }
        for name, variant in models.items():
            key = ("costs", one.experiment, one.condition, one.phase, one.item, one.level, name)
            given = (variant, data, name in MODELS, settings.costs.priors, settings.sampling)
            jobs.append(Job(one.participant, key, partial(_fit, *given, (one.participant, *key))))
    results = iter(run_jobs(jobs, progress, "Fitting the costs"))
    fits, withheld, problems = [], [], []
    for one in series:
        good = {}
        for name in models:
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
