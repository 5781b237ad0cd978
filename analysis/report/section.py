"""What an analysis contributes to the report."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from math import isnan

import pandas as pd

_LONG_TABLE = 30


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: bytes
    detail: bool = False
    """Whether it goes with the details, at the report's end."""
    pdf: bytes | None = None


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: list[str]
    rows: list[list[str]]
    note: str = ""
    detail: bool = False


@dataclass(frozen=True)
class Headline:
    """A plain finding, which has no rivals and no verdict. Claims come before these."""

    headline: str
    text: str = ""


@dataclass(frozen=True)
class Section:
    title: str
    findings: list[Headline]
    plots: list[Plot] = field(default_factory=list)
    tables: list[ReportTable] = field(default_factory=list)
    method: list[str] = field(default_factory=list)


def estimates_overview(estimates: pd.DataFrame) -> list[ReportTable]:
    """Return a table of any estimates, without the labels that tell none of them apart."""
    if estimates.empty:
        return []
    labels = estimates.loc[:, "experiment":"parameter"].fillna("").astype(str)
    labels = labels.loc[:, (labels.nunique() > 1) | (labels.columns == "parameter")]
    numbers = estimates[["mean", "lower", "upper"]].map(spelled, spec="z.3g")
    table = pd.concat([labels, numbers], axis=1)
    header = [name.capitalize() for name in table]
    note = "Lower and upper are the ends of the 95% interval. Withheld estimates are empty."
    return [
        ReportTable("Estimates", header, table.to_numpy().tolist(), note, len(table) > _LONG_TABLE)
    ]


def with_interval(summary: Mapping[str, float] | None, scale: float = 1.0) -> str:
    """Spell a mean with its interval, or nothing."""
    if summary is None:
        return ""
    mean, lower, upper = (scale * summary[part] for part in ("mean", "lower", "upper"))
    return spelled(mean, "z.2f") if isnan(lower) else f"{mean:z.2f} [{lower:z.2f}, {upper:z.2f}]"


class Statistics:
    """Looks up the rows about groups in a table of statistics. What is absent is NaN."""

    _LABELS = ("statistic", "phase", "model", "condition", "item")

    def __init__(self, table: pd.DataFrame) -> None:
        own = table.loc[table["participant"].isna()].fillna(dict.fromkeys(self._LABELS, ""))
        self.rows = {
            tuple(row[name] for name in self._LABELS): row for row in own.to_dict("records")
        }

    def __call__(
        self,
        name: str,
        phase: str,
        model: str = "",
        condition: str = "",
        item: str = "",
        cell: str = "value",
    ) -> float:
        return self.rows.get((name, phase, model, condition, item), {}).get(cell, float("nan"))


def spelled(value: float, spec: str) -> str:
    """Spell a number, or nothing."""
    return "" if isnan(value) else format(value, spec)


def p_text(p: float) -> str:
    return "" if isnan(p) else "p < 0.001" if p < 0.001 else f"p = {p:.3f}"
