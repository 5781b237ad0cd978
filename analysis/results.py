"""What every analysis returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from belieflab.analysis.claims import Claim
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings
from belieflab.configs.errors import UserError, suggest

if TYPE_CHECKING:
    from belieflab.analysis.report.style import ReportFigure

ESTIMATE_COLUMNS = (
    *("analysis", "experiment", "model", "participant", "condition", "phase", "item", "parameter"),
    *("mean", "lower", "upper", "r_hat", "ess"),
)
COMPARISON_COLUMNS = (
    *("analysis", "experiment", "participant", "condition", "phase", "item"),
    *("model_a", "model_b", "log_bf", "pooled_odds", "elpd_diff", "elpd_se"),
)
STATISTIC_COLUMNS = (
    *("analysis", "experiment", "model", "participant", "condition", "phase", "item", "statistic"),
    *("value", "lower", "upper", "p", "n"),
)
PRIOR_COLUMNS = ("scale", "prior_slope", "prior_curvature")
"""What `estimate_rows` adds for the population layer, and no file holds: the parameter's scale, and
on it the shape of the log prior at the posterior's mean."""
MEASUREMENT_COLUMNS = (*ESTIMATE_COLUMNS[:8], "scale", "value", "error", "bound")
EFFECT_COLUMNS = (
    *("analysis", "experiment", "model", "parameter", "item", "term", "contrast", "scale"),
    *("mean", "lower", "upper", "p_positive", "people"),
)
WITHHELD = dict.fromkeys(("mean", "lower", "upper"), np.nan)

Row = dict[str, Any]
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items on, given a label and their number."""


@dataclass(frozen=True, kw_only=True)
class Result:
    """What an analysis found. Every part is optional.

    The three tables have the columns of the files that they go to, and may be given as lists of
    rows with only some of them. Rows about a group have no participant.

    Examples
    --------
    >>> result = Result(estimates=[{"participant": "P01", "parameter": "gain", "mean": 0.9}])
    >>> result.estimates["mean"].tolist()
    [0.9]
    """

    estimates: pd.DataFrame = field(default_factory=list)
    comparisons: pd.DataFrame = field(default_factory=list)
    statistics: pd.DataFrame = field(default_factory=list)
    """Descriptive figures, tests and checks of the models."""
    claims: list[Claim] = field(default_factory=list)
    """The most important comes first."""
    figures: list["ReportFigure"] = field(default_factory=list)
    posteriors: dict[str, xr.Dataset] = field(default_factory=dict)
    """The draws of each model, from ``stack_posteriors``."""
    priors: list[str] = field(default_factory=list)
    """From ``priors_of``. Without them, the report lists the settings' table ``priors``."""
    left_out: list[str] = field(default_factory=list)
    """What was not fitted, and why."""
    unconverged: list[str] = field(default_factory=list)
    """Fits that failed, or whose estimates are withheld, and why."""
    measurements: pd.DataFrame = field(default_factory=pd.DataFrame)
    """People's estimates as the population layer takes them. It fills this in."""
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    """Rows of ``effects.csv``, beside those that the population layer adds."""
    settings: AnalysisSettings = field(default_factory=load_analysis_settings)

    def __post_init__(self) -> None:
        for name, columns, make in (
            ("estimates", ESTIMATE_COLUMNS, estimates_table),
            ("comparisons", COMPARISON_COLUMNS, comparisons_table),
            ("statistics", STATISTIC_COLUMNS, statistics_table),
        ):
            table = pd.DataFrame(getattr(self, name))
            further = [own for own in PRIOR_COLUMNS if own in table and name == "estimates"]
            if unknown := [str(own) for own in table if own not in (*columns, *further)]:
                advice = suggest(unknown[0], columns)
                raise UserError(f"The {name} have no column '{unknown[0]}'. {advice}")
            if tuple(table.columns) != (*columns, *further):
                table = make(table.to_dict("records")).join(table[further].reset_index(drop=True))
            object.__setattr__(self, name, table)

    @property
    def has_fit(self) -> bool:
        """Whether there is an estimate, a Bayes factor, or a claim that rests on someone."""
        estimated = self.estimates["mean"].notna().any() or not self.comparisons.empty
        return bool(estimated) or any(claim.people for claim in self.claims)


def no_progress(items: Iterable[Any], label: str, total: int) -> Iterable[Any]:
    return items


def estimates_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return _table(rows, ESTIMATE_COLUMNS, first_number="mean")


def comparisons_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return _table(rows, COMPARISON_COLUMNS, first_number="log_bf")


def statistic(name: str, value: Any, **cells: Any) -> Row:
    """Return a row for ``statistics_table``."""
    return {"statistic": name, "value": float(value), **cells}


def statistics_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return _table(rows, STATISTIC_COLUMNS, first_number="value")


def _table(
    rows: Iterable[Mapping[str, Any]], columns: tuple[str, ...], first_number: str
) -> pd.DataFrame:
    filled = [{name: value for name, value in row.items() if value != ""} for row in rows]
    numbers = dict.fromkeys(columns[columns.index(first_number) :], float)
    return pd.DataFrame(filled, columns=list(columns), dtype=object).astype(numbers)
