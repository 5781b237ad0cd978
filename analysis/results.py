"""What every analysis returns."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from belieflab.configs.analysis import AnalysisSettings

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
WITHHELD = dict.fromkeys(("mean", "lower", "upper"), np.nan)

Row = dict[str, Any]
Progress = Callable[[Iterable[Any], str, int], Iterable[Any]]
"""Passes items on, given a label and their number."""
LabelledDraws = tuple[str, str, tuple[str, ...], Any]
"""A model, a parameter, whose it is and of what, and its values by chain and draw."""


@dataclass(frozen=True)
class Result:
    """Rows about a group have no participant, and cells that do not apply are missing."""

    estimates: pd.DataFrame
    comparisons: pd.DataFrame
    posteriors: dict[str, xr.Dataset]
    """The draws of each model, by chain and draw."""
    left_out: list[str]
    """What was not fitted, and why."""
    unconverged: list[str]
    """Fits that failed, or whose estimates are withheld, and why."""
    settings: AnalysisSettings
    statistics: pd.DataFrame = field(default_factory=lambda: statistics_table(()), kw_only=True)
    """Descriptive figures, tests and checks of the models."""

    @property
    def has_fit(self) -> bool:
        """Whether any participant has an estimate, or a Bayes factor."""
        estimated = self.estimates.dropna(subset=["participant", "mean"])
        return not estimated.empty or not self.comparisons.empty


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


def stack_draws(labelled: Iterable[LabelledDraws]) -> dict[str, xr.Dataset]:
    """Put each model's draws together, each parameter along a labelled axis of its own."""
    grouped: dict[tuple[str, str], dict[str, Any]] = defaultdict(dict)
    for model, parameter, labels, draws in labelled:
        grouped[model, parameter][" | ".join(filter(None, labels))] = draws
    models: dict[str, xr.Dataset] = defaultdict(xr.Dataset)
    for (model, parameter), own in grouped.items():
        draws = np.stack(list(own.values()), axis=-1)
        coords = {"chain": range(draws.shape[0]), "draw": range(draws.shape[1])}
        models[model][parameter] = xr.DataArray(draws, coords | {f"{parameter}_of": list(own)})
    return dict(models)


def _table(
    rows: Iterable[Mapping[str, Any]], columns: tuple[str, ...], first_number: str
) -> pd.DataFrame:
    filled = [{name: value for name, value in row.items() if value != ""} for row in rows]
    numbers = dict.fromkeys(columns[columns.index(first_number) :], float)
    return pd.DataFrame(filled, columns=list(columns), dtype=object).astype(numbers)
