"""Each person's estimate as a measurement: a value and its error, without the person's prior.

A prior that is the same for everyone would count once for each person, and pull the population's
mean toward itself however many people there are. So it is taken out. On a parameter's scale the
posterior is taken for normal, and the log prior for a parabola around it.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import pandas as pd
from scipy.special import expit, log_expit, logit, ndtri

from belieflab.analysis.grid import Array
from belieflab.analysis.results import MEASUREMENT_COLUMNS, PRIOR_COLUMNS
from belieflab.configs.errors import UserError

Scale = Literal["identity", "log", "logit"]
OUTCOME = ("experiment", "model", "parameter", "item")
"""The labels of what is measured. Whatever else differs between rows is a factor."""
_LEAST_INFORMATION = 1 / 3
"""If the data gave less of a posterior's precision than this, it is no measurement."""


class Transform(NamedTuple):
    forward: Callable[[Any], Any]
    back: Callable[[Any], Any]
    log_jacobian: Callable[[Any], Any]


TRANSFORMS: dict[str, Transform] = {
    "identity": Transform(np.positive, np.positive, np.zeros_like),
    "log": Transform(np.log, np.exp, np.positive),
    "logit": Transform(logit, expit, lambda value: log_expit(value) + log_expit(-value)),
}


@dataclass(frozen=True)
class PopulationParameter:
    """A parameter of each person's fit for which the population is estimated.

    Parameters
    ----------
    name
        As in the column ``parameter`` of the estimates.
    model
        As in the column ``model``. By default, each model that has the parameter.
    scale
        On which people are normally distributed: "identity", "log" for a positive parameter, or
        "logit" for a share. By default that of the fitted PyMC variable, or else "identity".
    prior
        Each person's prior, as a SciPy distribution. Rows from `estimate_rows` need none, unless
        the parameter is derived from others.
    experiment, item
        Only in this task, or for this item.
    effects
        Whether the factors' effects on it are given without being asked for.

    Examples
    --------
    >>> from scipy import stats
    >>> PopulationParameter("mass_kg", scale="log", prior=stats.gamma(2)).name
    'mass_kg'
    """

    name: str
    model: str | None = None
    scale: Scale | None = None
    prior: Any = None
    experiment: str | None = None
    item: str | None = None
    effects: bool = True

    def __post_init__(self) -> None:
        if self.scale not in (None, *get_args(Scale)):
            raise UserError(
                f"The scale of '{self.name}' is {self.scale!r}. "
                f"Give one of: {', '.join(get_args(Scale))}."
            )

    def selects(self, table: pd.DataFrame) -> pd.Series:
        chosen = table["parameter"] == self.name
        for column in ("model", "experiment", "item"):
            if (wanted := getattr(self, column)) is not None:
                chosen &= table[column] == wanted
        return chosen


def every_parameter(estimates: pd.DataFrame) -> list[PopulationParameter]:
    """Return what an analysis that names none is taken to mean."""
    names = estimates.dropna(subset=["participant", "parameter"])["parameter"].unique()
    return [PopulationParameter(name) for name in names]


def measure(estimates: pd.DataFrame, parameters: Sequence[PopulationParameter]) -> pd.DataFrame:
    """Turn the rows about people into measurements.

    Someone with only a bound counts at that bound, and ``bound`` is 1 if the truth lies above it
    and -1 if below. A withheld fit keeps its row, without a value.
    """
    people = estimates.dropna(subset="participant")
    parts = []
    for parameter in parameters:
        rows = people.loc[parameter.selects(people)]
        for _, own in rows.groupby(["experiment", "model"], sort=False, dropna=False):
            parts.append(
                _measured(own.reindex(columns=own.columns.union(PRIOR_COLUMNS)), parameter)
            )
    if not parts:
        return pd.DataFrame(columns=list(MEASUREMENT_COLUMNS))
    table = pd.concat(parts, ignore_index=True)[list(MEASUREMENT_COLUMNS)]
    labels = list(MEASUREMENT_COLUMNS[: MEASUREMENT_COLUMNS.index("value")])
    table[labels] = table[labels].astype(object).fillna("").astype(str).astype(object)
    return table


def prior_shape(values: Array, log_prior: Array, scale: str) -> dict[str, Any]:
    """Describe a prior amid a posterior, from its log density at the draws: see `PRIOR_COLUMNS`."""
    transform = TRANSFORMS[scale]
    draws = transform.forward(values.ravel())
    if not (np.isfinite(draws).all() and np.isfinite(log_prior).all() and len(set(draws)) > 2):
        return {"scale": scale}
    middle = draws.mean()
    half, slope, _ = np.polyfit(
        draws - middle, log_prior.ravel() + transform.log_jacobian(draws), 2
    )
    return {"scale": scale, "prior_slope": float(slope), "prior_curvature": float(2 * half)}


def _measured(rows: pd.DataFrame, parameter: PopulationParameter) -> pd.DataFrame:
    fitted_scale = next(iter(rows["scale"].dropna()), "identity")
    scale = parameter.scale or fitted_scale
    transform = TRANSFORMS[scale]
    with np.errstate(invalid="ignore", divide="ignore"):
        mean, lower, upper = (
            transform.forward(rows[name].to_numpy(float)) for name in ("mean", "lower", "upper")
        )
        has_interval = np.isfinite(upper - lower)
        sd = np.where(has_interval, (upper - lower) / (2 * ndtri(0.975)), 0.0)
        value = np.where(has_interval, _centre(transform, mean, (lower + upper) / 2, sd), mean)
        slope, curvature = rows[["prior_slope", "prior_curvature"]].to_numpy(float).T
        if parameter.prior is not None:
            slope, curvature = _parabola(parameter.prior, transform, value, sd)
        elif scale != fitted_scale:
            slope = curvature = np.zeros(len(rows))
        slope, curvature = (np.where(np.isfinite(own), own, 0) for own in (slope, curvature))
        from_data = 1 + curvature * sd**2  # The data's share of the posterior's precision.
        variance = sd**2 / np.where(from_data < _LEAST_INFORMATION, np.nan, from_data)
    bound = np.where(rows["mean"].isna() & ~has_interval, 1 * np.isfinite(lower), 0)
    bound -= np.where(rows["mean"].isna() & ~has_interval, 1 * np.isfinite(upper), 0)
    value = np.where(bound, np.fmax(lower, upper), value - slope * variance)
    value[~np.isfinite(value)] = np.nan
    error = np.where(np.isnan(value), np.nan, np.sqrt(variance))
    if bound.any() and has_interval.any():
        error[bound != 0] = np.median(sd[has_interval])
    return rows.assign(scale=scale, value=value, error=error, bound=bound)


def _centre(transform: Transform, mean: Array, middle: Array, sd: Array) -> Array:
    """Return the posterior's mean on the scale. Its interval's middle will not do if it is skewed.

    A row's mean may have been taken on the scale or off it, and the answer lies between those two.
    """
    bend = transform.log_jacobian(mean + 0.5) - transform.log_jacobian(mean - 0.5)
    ends = np.sort([mean, mean - bend * sd**2 / 2], axis=0)
    return np.where(np.isfinite(mean), np.clip(middle, *ends), middle)


def _parabola(prior: Any, transform: Transform, middle: Array, sd: Array) -> tuple[Array, Array]:
    """Return the log prior's slope and curvature, at the three Gauss-Hermite nodes."""
    step = np.sqrt(3) * sd
    nodes = np.array([middle - step, middle, middle + step])
    below, at, above = prior.logpdf(transform.back(nodes)) + transform.log_jacobian(nodes)
    return (above - below) / (2 * step), (above - 2 * at + below) / step**2
