"""The comparisons and the descriptive figures of one series."""

from collections.abc import Iterator

import numpy as np
from scipy import stats
from scipy.special import logit, polygamma

from belieflab.analysis.costs.fit import AVERAGED, MODELS, QUANTILES, SeriesFit
from belieflab.analysis.costs.series import Series
from belieflab.analysis.costs.settings import CostPriors
from belieflab.analysis.grid import Array
from belieflab.analysis.results import Row, statistic

_Z = float(stats.norm.ppf(0.975))
_MIN_SPREAD = 0.02  # Targets that differ by less, in log units, show no slope.


def series_comparisons(fit: SeriesFit) -> Iterator[Row]:
    gain, error = fit.actor_gain
    pairs = [("actor", "thesis"), *((model, f"{model}_no_effort") for model in MODELS)]
    rows: list[Row] = [
        {"model_a": a, "model_b": b, "log_bf": fit.log_bf((a,), (b,))} for a, b in pairs
    ]
    rows[0] |= {"elpd_diff": gain, "elpd_se": error}
    rows.append({"model_a": "effort", "model_b": "no_effort", "log_bf": fit.log_bf_effort})
    yield from (fit.series.about | row for row in rows if np.isfinite(row["log_bf"]))


def plain_statistics(series: Series) -> Iterator[Row]:
    """Yield what the responses show without any model."""
    about = series.about
    yield about | statistic("scale", series.scale)
    yield about | mean_with_interval("mean_error_with_wild", series.response - series.target)
    yield about | mean_with_interval("mean_error", errors(series))
    yield about | mean_with_interval("mean_relative_error", relative_errors(series))
    slope, error = log_slope(*series.usual)
    yield about | statistic("log_slope", slope, lower=slope - _Z * error, upper=slope + _Z * error)


def series_statistics(fit: SeriesFit, priors: CostPriors) -> Iterator[Row]:
    about = fit.series.about
    yield from plain_statistics(fit.series)
    for model in MODELS:
        if model in fit.models and (checks := fit.models[model].checks):
            own = about | {"model": model}
            yield own | statistic("predicted_log_slope", predicted_slope(fit, model))
            yield own | statistic("elpd", checks.elpd.sum(), n=len(checks.elpd))
            yield own | statistic("elpd_unreliable_trials", checks.shaky)
        for parameter, share in narrowing(fit, model, priors).items():
            yield about | statistic(f"narrowing_{parameter}", share, model=AVERAGED[model])


def errors(series: Series) -> Array:
    target, response = series.usual
    return response - target


def relative_errors(series: Series) -> Array:
    return errors(series) / series.usual[0]


def mean_with_interval(name: str, values: Array) -> Row:
    """Return the mean with Student's 95% interval, and the p-value against zero."""
    row = statistic(name, np.mean(values), n=len(values))
    if len(values) < 2 or np.ptp(values) == 0:
        return row
    test = stats.ttest_1samp(values, 0)
    return row | dict(
        zip(("lower", "upper", "p"), (*test.confidence_interval(), test.pvalue), strict=True)
    )


def log_slope(target: Array, response: Array) -> tuple[float, float]:
    """Return the slope of log responses on log targets, and its standard error."""
    if not len(target) or np.log(target).std() < _MIN_SPREAD:
        return np.nan, np.nan
    line = stats.linregress(np.log(target), np.log(response))
    return float(line.slope), float(line.stderr)


def predicted_slope(fit: SeriesFit, model: str) -> float:
    """The same for the model's median responses to the targets that were given."""
    series, medians = fit.series, fit.predicted(model)[QUANTILES.index(0.5)]
    logs = np.interp(np.log(series.target), np.log(series.shown), np.log(medians))
    acts = np.isfinite(logs)
    return log_slope(series.target[acts], np.exp(logs[acts]))[0]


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
    for name, draws in fit.averaged(model).items():
        if name == "beta_scaled":  # The question here is how much effort, if there is any.
            shares["beta"] = float(
                1 - logit(fit.draws[model][name].clip(max=1 - 1e-7)).std() / prior_sds[name]
            )
        elif name in prior_sds:
            shares[name] = float(1 - np.log(draws).std() / prior_sds[name])
    return shares
