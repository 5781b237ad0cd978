"""The people of one experiment together, and their conditions against each other."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from belieflab.analysis.costs.describing import (
    MODEL_PAIRS,
    has_pinned_costs,
    log_slope,
    mean_with_interval,
    predicted_slope,
    relative_errors,
    share_in_band,
)
from belieflab.analysis.costs.fit import AVERAGED, COST_MODELS, MODELS, SeriesFit
from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.results import Row, statistic
from belieflab.analysis.sampling import interval

COMPARED = ("alpha", "beta_scaled", "sigma_a", "total_noise", "shrinkage")
_MISSED_SLOPE, _MISSED_SHARE = 0.05, 0.05
_ALL_PAIRS_UP_TO = 4
Pair = tuple[SeriesFit, SeriesFit]


def by_level(fits: Sequence[SeriesFit]) -> dict[str, list[SeriesFit]]:
    levels = defaultdict(list)
    for fit in fits:
        levels[fit.series.level].append(fit)
    return dict(sorted(levels.items()))


def task_labels(series: Series) -> Row:
    """Return the labels of a row about a whole task."""
    task = "" if series.task == series.experiment else series.task
    return {"experiment": series.experiment, "item": task}


def summed_lead(fits: Sequence[SeriesFit], model: str, other: str) -> tuple[float, float]:
    """Sum the series' leads of one model over another, and their variances."""
    known = [lead for fit in fits if np.isfinite((lead := fit.lead(model, other))[0])]
    leads, errors = np.reshape(known or (np.nan, np.nan), (-1, 2)).T
    return float(leads.sum()), float(np.linalg.norm(errors))


def clearly_better(fits: Sequence[SeriesFit], model: str, other: str) -> bool:
    """Whether a model predicts left-out trials better by over two standard errors."""
    lead, error = summed_lead(fits, model, other)
    return lead > 2 * error


def fitted_models(fits: Sequence[SeriesFit]) -> list[str]:
    return [model for model in MODELS if any(fit.reported(model) for fit in fits)]


def best_cost_model(fits: Sequence[SeriesFit]) -> str | None:
    """The thesis's model is the simpler, so it stands unless the actor is clearly better."""
    models = [model for model in fitted_models(fits) if model in COST_MODELS]
    if len(models) == 2:
        return "actor" if clearly_better(fits, "actor", "thesis") else "thesis"
    return next(iter(models), None)


def shown_model(fits: Sequence[SeriesFit]) -> str:
    """The gain model assumes least, so it stands unless a cost model is clearly better."""
    model = best_cost_model(fits)
    if model and (clearly_better(fits, model, "gain") or "gain" not in fitted_models(fits)):
        return model
    return "gain"


def with_pinned_costs(
    fits: Sequence[SeriesFit], model: str | None, settings: CostSettings
) -> list[SeriesFit]:
    """Costs are shown only where their model predicts well, and the data decide them."""
    if model is None or clearly_better(fits, "gain", model):
        return []
    return [
        fit
        for fit in fits
        if has_pinned_costs(fit, model, settings.priors)
        and not clearly_better([fit], "gain", model)
    ]


def check_of(fits: Sequence[SeriesFit], model: str) -> str:
    """Say in words whether a model's predictions have the spread and the slope of the responses."""
    if not (fitted := [fit for fit in fits if model in fit.models]):
        return "The fits are withheld."
    share = np.mean([share_in_band(fit, model) for fit in fitted])
    share_error = np.sqrt(0.9 * 0.1 / sum(len(fit.series.target) for fit in fitted))
    misses = abs(share - 0.9) > max(3 * share_error, _MISSED_SHARE)
    text = f"its 90% band holds {share:.0%} of the responses"
    slopes = np.array([[*log_slope(*f.series.usual), predicted_slope(f, model)] for f in fitted])
    if len(slopes := slopes[np.isfinite(slopes).all(axis=1)]):
        seen, _, predicted = slopes.mean(axis=0)
        error = np.linalg.norm(slopes[:, 1]) / len(slopes)
        misses |= abs(predicted - seen) > max(3 * error, _MISSED_SLOPE)
        text += f", and its log slope is {predicted:.2f}, for {seen:.2f} ± {error:.2f} in the data"
    return f"The {model} model {'does not fit' if misses else 'fits'}: {text}."


def group_comparisons(fits: Sequence[SeriesFit]) -> Iterator[Row]:
    about = task_labels(fits[0].series)
    for one, other in MODEL_PAIRS:
        lead, error = summed_lead(fits, one, other)
        if np.isfinite(lead):
            yield about | {"model_a": one, "model_b": other, "elpd_diff": lead, "elpd_se": error}
    for rival, log_bfs in (
        ("no_effort", [fit.log_bf_effort for fit in fits]),
        ("gain", [fit.log_bf_effort_over_gain for fit in fits]),
    ):
        if np.isfinite(log_bfs).any():
            yield about | {"model_a": "effort", "model_b": rival, "log_bf": np.nansum(log_bfs)}


def pairs(fits: Sequence[SeriesFit]) -> dict[tuple[str, str], list[Pair]]:
    """Match each person's series across two levels. Of many levels, each meets only the first."""
    levels = {
        name: {fit.series.participant: fit for fit in own} for name, own in by_level(fits).items()
    }
    names, matched = list(levels), {}
    for one, other in combinations(names, 2):
        both = [
            (fit, levels[other][who]) for who, fit in levels[one].items() if who in levels[other]
        ]
        if both and (len(names) <= _ALL_PAIRS_UP_TO or one == names[0]):
            matched[one, other] = both
    return matched


def paired_rows(fits: Sequence[SeriesFit]) -> Iterator[Row]:
    """Yield each person's differences, and a paired t-test over people of their means."""
    for (one, other), people in pairs(fits).items():
        about = {"experiment": fits[0].series.experiment, "item": f"{one} - {other}"}
        errors = [[relative_errors(fit.series).mean() for fit in pair] for pair in people]
        yield about | mean_with_interval("difference_relative_error", -np.diff(errors)[:, 0])
        for model in (*MODELS, *AVERAGED.values()):
            fitted = [(a, b) for a, b in people if model in a.draws and model in b.draws]
            known = fitted[0][0].draws[model] if fitted else {}
            for parameter in (name for name in COMPARED if name in known):
                name, own, means = f"difference_{parameter}", about | {"model": model}, []
                for a, b in fitted:
                    ends = interval(a.draws[model][parameter] - b.draws[model][parameter])
                    means.append(ends.pop("mean"))
                    yield own | statistic(name, means[-1], participant=a.series.participant, **ends)
                yield own | mean_with_interval(name, np.array(means))
