"""The files of an analysis."""

from collections.abc import Iterable
from pathlib import Path
from typing import NoReturn

import pandas as pd

from belieflab.analysis.report.page import Chapter, command_behind, render_report
from belieflab.analysis.report.section import Plot
from belieflab.configs.errors import UserError
from belieflab.records.output import csv_bytes, write_whole

REPORT = "report.html"
CACHE = "cached-fits"
TABLES = ("estimates.csv", "comparisons.csv", "statistics.csv")


def check_writable(out: Path) -> None:
    """Find a folder that cannot be written, or a table that Excel holds, before the long fits."""
    if (out / REPORT).exists() and command_behind(out / REPORT) not in ("analyze", None):
        refuse_foreign(out / REPORT, "analyze")
    for folder in ("posteriors", "figures"):
        (out / folder).mkdir(parents=True, exist_ok=True)
    for name in (REPORT, *TABLES):
        if (out / name).exists():
            (out / name).open("ab").close()


def refuse_foreign(path: Path, command: str) -> NoReturn:
    raise UserError(
        f"{path} was not written by 'belieflab {command}', or was changed since, and would be "
        "overwritten. Name another folder with --out, or move that file."
    )


def write_table(path: Path, table: pd.DataFrame) -> None:
    write_whole(path, csv_bytes([table.columns, *table.itertuples(index=False)]))


def write_figures(out: Path, prefix: str, plots: Iterable[Plot]) -> None:
    for plot in plots:
        write_whole(out / "figures" / f"{prefix}_{plot.name}.svg", plot.svg)


def write_outputs(
    out: Path, chapters: list[Chapter], skipped: list[str], known_analyses: Iterable[str]
) -> Path:
    """Write tables, posteriors, figures and the report, in place of those of an earlier run."""
    # First away and last back, so that a report never stands beside another run's tables.
    (out / REPORT).unlink(missing_ok=True)
    results = {chapter.analysis: chapter.result for chapter in chapters}
    parts = ((one.estimates, one.comparisons, one.statistics) for one in results.values())
    for name, table in zip(TABLES, map(pd.concat, zip(*parts, strict=True)), strict=True):
        write_table(out / name, table)
    for analysis in known_analyses:
        for old in (
            *out.glob(f"posteriors/{analysis}_*.nc"),
            *out.glob(f"figures/{analysis}_*.svg"),
        ):
            old.unlink()
    for analysis, result in results.items():
        for model, draws in result.posteriors.items():
            path = out / "posteriors" / f"{analysis}_{model}.nc"
            draws.to_netcdf(path, group="posterior", engine="h5netcdf")
    for chapter in chapters:
        write_figures(out, chapter.analysis, chapter.section.plots)
    write_whole(out / REPORT, render_report(chapters, skipped).encode("utf-8"))
    return out / REPORT
