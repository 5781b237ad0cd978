"""What every analysis returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
import xarray as xr

from belieflab.configs.analysis import AnalysisSettings

ESTIMATE_COLUMNS = (
    *("analysis", "experiment", "model", "participant", "condition", "phase", "item", "parameter"),
    *("mean", "lower", "upper", "r_hat", "ess"),
)
COMPARISON_COLUMNS = (
    *("analysis", "experiment", "participant", "condition", "phase", "model_a", "model_b"),
    *("log_bf", "pooled_odds", "elpd_diff", "elpd_se"),
)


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
    """Fits whose estimates are withheld, and why."""
    settings: AnalysisSettings


def estimates_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return _table(rows, ESTIMATE_COLUMNS, first_number="mean")


def comparisons_table(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    return _table(rows, COMPARISON_COLUMNS, first_number="log_bf")


def _table(
    rows: Iterable[Mapping[str, Any]], columns: tuple[str, ...], first_number: str
) -> pd.DataFrame:
    filled = [{name: value for name, value in row.items() if value != ""} for row in rows]
    numbers = dict.fromkeys(columns[columns.index(first_number) :], float)
    return pd.DataFrame(filled, columns=list(columns), dtype=object).astype(numbers)
