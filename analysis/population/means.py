"""The population's mean and spread in each cell of the design, from that cell's people alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import nan
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.population.integration import NormalMixture, integrate
from belieflab.analysis.population.measurements import (
    OUTCOME,
    TRANSFORMS,
    PopulationParameter,
    measure,
)
from belieflab.analysis.population.model import one_cell
from belieflab.analysis.results import Result, Row, estimates_table

FEWEST_PEOPLE = 3
"""With fewer, nothing is known of how much people differ, so there is no interval."""
ResultT = TypeVar("ResultT", bound=Result)


@dataclass(frozen=True)
class PopulationMean:
    """A population's mean with its 95% interval, and the SD between people."""

    mean: float
    lower: float
    upper: float
    p_positive: float
    spread: dict[str, float]
    posterior: NormalMixture
    spreads: Array
    """At each node of the posterior."""


def population_mean(values: Any, errors: Any = 0.0) -> PopulationMean | None:
    """Estimate a population's mean from one measurement of each person.

    Parameters
    ----------
    values, errors
        Each person's value and its standard error. People with NaN are left out.

    Returns
    -------
    PopulationMean or None
        With ``mean``, ``lower``, ``upper``, ``p_positive`` and ``spread``. None if there are fewer
        than three people.

    Examples
    --------
    >>> found = population_mean([0.9, 1.4, 1.1, 1.3, 0.8], 0.05)
    >>> round(found.lower, 1), round(found.upper, 1)
    (0.8, 1.4)
    """
    values, errors = np.broadcast_arrays(np.asarray(values, float), np.asarray(errors, float))
    if (known := np.isfinite(values + errors)).sum() < FEWEST_PEOPLE:
        return None
    fitted = integrate(one_cell(values[known], errors[known]))
    posterior, spreads = fitted.of(np.ones(1), values[known].mean()), fitted.spreads[:, 0]
    ends = np.quantile(spreads, [0.5, 0.025, 0.975], weights=fitted.weights, method="inverted_cdf")
    spread = dict(zip(("mean", "lower", "upper"), map(float, ends), strict=True))
    return PopulationMean(
        **posterior.summary(), spread=spread, posterior=posterior, spreads=spreads
    )


def add_population(
    result: ResultT, parameters: Sequence[PopulationParameter], rows: pd.DataFrame | None = None
) -> ResultT:
    """Add the population's rows to a result's estimates, and keep people's measurements with it.

    ``belieflab analyze`` does this for each analysis that has not done it itself.

    Parameters
    ----------
    result
        With rows about people. A parameter that has rows about a group gets no more.
    parameters
        Those whose population is wanted.
    rows
        People's estimates, if their labels should differ from those in the result.

    Returns
    -------
    Result
        A copy, with two rows for each cell: the population's mean, and its spread.

    Examples
    --------
    >>> rows = [{"participant": n, "parameter": "gain", "mean": n} for n in (1, 2, 3)]
    >>> found = add_population(Result(estimates=rows), [PopulationParameter("gain")])
    >>> found.estimates["parameter"].tolist()[3:]
    ['gain', 'gain_spread']
    """
    estimates = result.estimates
    measurements = measure(estimates if rows is None else rows, parameters)
    groups = estimates.loc[estimates["participant"].isna(), ["model", "parameter"]].fillna("")
    have = set(groups.itertuples(index=False, name=None))
    added = [r for r in population_rows(measurements) if (r["model"], r["about"]) not in have]
    if added:
        estimates = pd.concat([estimates, estimates_table(added)], ignore_index=True)
    return replace(result, estimates=estimates, measurements=measurements)


def spread_name(parameter: str, scale: str) -> str:
    return f"{parameter}_spread" if scale == "identity" else f"{scale}_{parameter}_spread"


def population_rows(measurements: pd.DataFrame) -> Iterator[Row]:
    """Yield each cell's rows of estimates. ``about`` is the parameter that a row belongs to."""
    names = ["analysis", *OUTCOME, "condition", "phase"]
    for values, own in measurements.dropna(subset="value").groupby(names, sort=False):
        labels = dict(zip(names, values, strict=True))
        labels["about"], scale = labels["parameter"], own["scale"].iloc[0]
        mean, spread = cell_estimate(own)
        if mean:
            yield labels | mean
        if spread:
            yield labels | {"parameter": spread_name(labels["parameter"], scale)} | spread


def cell_estimate(cell: pd.DataFrame) -> tuple[Row | None, Row | None]:
    """Return the mean in the parameter's unit, and the spread on its scale.

    On the log scale it is the arithmetic mean of log-normal people, and on the logit scale their
    median. If someone has only a bound, so has the mean: without them it would lack an extreme.
    """
    people = one_for_each_person(cell)
    scale, sides = cell["scale"].iloc[0], set(cell["bound"]) - {0}
    back = TRANSFORMS[scale].back
    if (found := population_mean(people["value"], people["error"])) is None:
        alone = {"mean": float(back(people["value"]).mean()), "lower": nan, "upper": nan}
        return None if sides else alone, None
    posterior = found.posterior
    if scale == "log":
        posterior = replace(posterior, means=posterior.means + found.spreads**2 / 2)
    if len(sides) > 1:
        return None, None
    ends = {"mean": 0.5, "lower": 0.025, "upper": 0.975}
    if sides:
        ends = {"lower": 0.05} if sides == {1} else {"upper": 0.95}
    with np.errstate(over="ignore"):
        mean = {name: float(back(posterior.quantile(share))) for name, share in ends.items()}
    if sides:
        return dict.fromkeys(("mean", "lower", "upper"), nan) | mean, None
    if scale == "log":
        # With few people this posterior is skewed, and its median is well over their own mean.
        weights = 1 / (found.spread["mean"] ** 2 + people["error"] ** 2)
        own = np.average(np.exp(people["value"]), weights=weights)
        mean["mean"] = float(own * np.exp(-np.average(people["error"] ** 2, weights=weights) / 2))
    return mean, found.spread


def estimate_of(people: Sequence[Row], parameter: PopulationParameter) -> Row | None:
    """Return the population's mean from people's summaries, each with its ``participant``."""
    about = {"parameter": parameter.name, "model": parameter.model}
    rows = estimates_table(about | {"experiment": parameter.experiment} | one for one in people)
    measured = measure(rows, [parameter]).dropna(subset="value")
    return cell_estimate(measured)[0] if len(measured) else None


def one_for_each_person(cell: pd.DataFrame) -> pd.DataFrame:
    """Average the measurements of anyone who has several, so that nobody counts twice."""
    if cell["participant"].is_unique:
        return cell[["value", "error"]]
    people = cell.assign(variance=cell["error"] ** 2).groupby("participant")
    error = np.sqrt(people["variance"].sum()) / people.size()
    return pd.DataFrame({"value": people["value"].mean(), "error": error})
