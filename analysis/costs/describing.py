"""The comparisons and the descriptive figures of one series."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy import stats
from scipy.special import logit, polygamma

from belieflab.analysis.claims import LEVEL
from belieflab.analysis.costs.fit import AVERAGED, COST_MODELS, MODELS, QUANTILES, SeriesFit
from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.grid import Array
from belieflab.analysis.results import Row, statistic

_Z = float(stats.norm.ppf(0.975))
_MIN_SPREAD = 0.02  # Targets that differ by less, in log units, show no slope.
_MOST_STRETCHES, _SHORTEST_STRETCH = 8, 10
_BEYOND_THE_TARGETS = 1.1
_VAGUE_SLOPE = 0.25  # With a larger standard error, the prior would decide the shrinkage.
PINNED = 0.5
"""A parameter is pinned down if the data take at least this share off its prior's SD."""
MODEL_PAIRS = [(later, earlier) for earlier, later in combinations(MODELS, 2)]


def series_comparisons(fit: SeriesFit) -> Iterator[Row]:
    rows: list[Row] = [
        {"model_a": a, "model_b": b, "log_bf": fit.log_bf((a,), (b,))}
        | dict(zip(("elpd_diff", "elpd_se"), fit.lead(a, b), strict=True))
        for a, b in MODEL_PAIRS
    ]
    for model in COST_MODELS:
        plain = f"{model}_no_effort"
        rows.append({"model_a": model, "model_b": plain, "log_bf": fit.log_bf((model,), (plain,))})
    rows.append({"model_a": "effort", "model_b": "no_effort", "log_bf": fit.log_bf_effort})
    rows.append({"model_a": "effort", "model_b": "gain", "log_bf": fit.log_bf_effort_over_gain})
    yield from (fit.series.about | row for row in rows if np.isfinite(row["log_bf"]))


def plain_statistics(series: Series) -> Iterator[Row]:
    """Yield what the responses show without any model."""
    about, wider = series.about, widening(series)
    yield about | statistic("scale", series.scale)
    yield about | mean_with_interval("mean_error_with_wild", series.response - series.target, wider)
    yield about | mean_with_interval("mean_error", errors(series), wider)
    yield about | mean_with_interval("mean_relative_error", relative_errors(series), wider)
    slope, error = log_slope(*series.usual)
    yield about | statistic("log_slope", slope, lower=slope - _Z * error, upper=slope + _Z * error)
    factor, p = drift(series)
    if np.isfinite(p):
        yield about | statistic("drift_factor", factor, p=p)


def series_statistics(fit: SeriesFit, priors: CostPriors) -> Iterator[Row]:
    about = fit.series.about
    yield from plain_statistics(fit.series)
    for model in MODELS:
        if model in fit.models and (checks := fit.models[model].checks):
            own = about | {"model": model}
            yield own | statistic("predicted_log_slope", predicted_slope(fit, model))
            yield own | statistic("elpd", checks.elpd.sum(), n=len(checks.elpd))
            yield own | statistic("elpd_unreliable_trials", checks.shaky)
            yield own | statistic("share_in_90_band", share_in_band(fit, model))
    if fit.reported("actor"):
        outside = prior_outside_targets(fit)
        yield about | statistic("prior_outside_targets", outside, model=AVERAGED["actor"])
    for model in COST_MODELS:
        for parameter, share in narrowing(fit, model, priors).items():
            yield about | statistic(f"narrowing_{parameter}", share, model=AVERAGED[model])


def errors(series: Series) -> Array:
    target, response = series.usual
    return response - target


def relative_errors(series: Series) -> Array:
    return errors(series) / series.usual[0]


def mean_with_interval(name: str, values: Array, wider: float = 1.0) -> Row:
    """Return the mean with Student's 95% interval, so many times wider, and the p-value."""
    row = statistic(name, mean := np.mean(values), n=len(values))
    if len(values) < 2 or np.ptp(values) == 0:
        return row
    error, degrees = wider * stats.sem(values), len(values) - 1
    lower, upper = stats.t.interval(0.95, degrees, mean, error)
    return row | {"lower": lower, "upper": upper, "p": 2 * stats.t.sf(abs(mean) / error, degrees)}


def drift(series: Series) -> tuple[float, float]:
    """Return how much more stretches of trials differ than their noise allows, and the p-value.

    This is an analysis of variance of the residuals about the line through the log responses, over
    up to eight stretches. The factor is √F, by which the error of a mean is understated. Both are
    NaN if the order of the trials is unknown, or they are too few.
    """
    x, y = np.log(series.usual)
    stretches = min(_MOST_STRETCHES, len(x) // _SHORTEST_STRETCH)
    if not series.in_order or stretches < 2:
        return np.nan, np.nan
    residuals = y - np.nan_to_num(log_slope(*series.usual)[0], nan=1.0) * x
    test = stats.f_oneway(*np.array_split(residuals, stretches))
    return float(np.sqrt(test.statistic)), float(test.pvalue)


def widening(series: Series) -> float:
    """Return the factor by which drift widens the interval of a mean: 1 without clear drift."""
    factor, p = drift(series)
    return factor if p < LEVEL else 1.0


def log_slope(target: Array, response: Array) -> tuple[float, float]:
    """Return the slope of log responses on log targets, and its standard error."""
    if not len(target) or np.log(target).std() < _MIN_SPREAD:
        return np.nan, np.nan
    line = stats.linregress(np.log(target), np.log(response))
    return float(line.slope), float(line.stderr)


def predicted_slope(fit: SeriesFit, model: str) -> float:
    """The same for the model's median responses to the targets that were given."""
    medians = _predicted_for_trials(fit, model, 0.5)
    acts = np.isfinite(medians)
    return log_slope(fit.series.usual[0][acts], medians[acts])[0]


def share_in_band(fit: SeriesFit, model: str) -> float:
    """Return the share of responses, wild ones aside, in the band that should hold 90%."""
    low, high = (_predicted_for_trials(fit, model, share) for share in (0.05, 0.95))
    response = fit.series.usual[1]
    return float(np.mean((low <= response) & (response <= high)))


def _predicted_for_trials(fit: SeriesFit, model: str, share: float) -> Array:
    series, predicted = fit.series, fit.predicted(model)[QUANTILES.index(share)]
    return np.exp(np.interp(np.log(series.usual[0]), np.log(series.shown), np.log(predicted)))


def identified(fit: SeriesFit, model: str) -> dict[str, Array]:
    """Return the draws of what one condition identifies, whatever the model's account of it.

    The gain's draws are spread out for drift. The shrinkage is left out where the targets vary too
    little to show a slope, and under ``thesis``, which has no parameter for it.
    """
    draws = fit.reported(model)
    middle = np.median(draws["gain"])
    found = {"gain": middle * (draws["gain"] / middle) ** widening(fit.series)}
    if model != "thesis" and log_slope(*fit.series.usual)[1] < _VAGUE_SLOPE:
        found["shrinkage"] = draws["shrinkage"]
    return found | {"total_noise": draws["total_noise"]}


def prior_outside_targets(fit: SeriesFit) -> bool:
    """Whether the actor's prior lies where nobody could have learned it from these targets."""
    median, target = np.median(fit.reported("actor")["prior_median"]), fit.series.target
    return not target.min() / _BEYOND_THE_TARGETS < median < target.max() * _BEYOND_THE_TARGETS


def has_pinned_costs(fit: SeriesFit, model: str, priors: CostPriors) -> bool:
    """Whether the data, and not the priors, decide both α and β under a model."""
    shares = narrowing(fit, model, priors)
    return bool(shares) and min(shares["alpha"], shares["beta"]) >= PINNED


def narrowing(fit: SeriesFit, model: str, priors: CostPriors) -> dict[str, float]:
    """Return the share of each prior's SD that the data took away, on log or logit scales."""
    alpha = priors.log_alpha
    ends = (np.log(priors.alpha_range) - alpha.mean) / alpha.sd
    prior_sds = {
        "alpha": alpha.sd * stats.truncnorm.std(*ends),
        "beta_scaled": np.sqrt(polygamma(1, [priors.beta.a, priors.beta.b]).sum()),
        "sigma_a": priors.log_sigma_a.sd,
        "sigma_p": priors.log_sigma_p.sd,
        "prior_median": priors.log_prior_shift.sd,
        "prior_sigma": priors.log_prior_sigma.sd,
    }
    shares = {}
    for name, draws in fit.reported(model).items():
        if name == "beta_scaled":  # The question here is how much effort, if there is any.
            shares["beta"] = float(
                1 - logit(fit.draws[model][name].clip(max=1 - 1e-7)).std() / prior_sds[name]
            )
        elif name in prior_sds:
            shares[name] = float(1 - np.log(draws).std() / prior_sds[name])
    return shares
