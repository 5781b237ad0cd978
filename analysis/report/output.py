"""The files of an analysis."""

import csv
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from belieflab.analysis.claims import FINDING_COLUMNS
from belieflab.analysis.report.page import Chapter, command_behind, render_report
from belieflab.analysis.report.section import Plot
from belieflab.analysis.results import (
    COMPARISON_COLUMNS,
    EFFECT_COLUMNS,
    ESTIMATE_COLUMNS,
    MEASUREMENT_COLUMNS,
    STATISTIC_COLUMNS,
)
from belieflab.records.output import csv_bytes
from belieflab.records.output_folder import File, Manifest, OutputFolder, checksum

REPORT = "report.html"
CACHE = "cached-fits"
MEASUREMENTS = "measurements.csv"
TABLES = {
    "estimates.csv": ESTIMATE_COLUMNS,
    "comparisons.csv": COMPARISON_COLUMNS,
    "statistics.csv": STATISTIC_COLUMNS,
    "findings.csv": FINDING_COLUMNS,
    "effects.csv": EFFECT_COLUMNS,
    MEASUREMENTS: MEASUREMENT_COLUMNS,
}


def table_bytes(table: pd.DataFrame) -> bytes:
    return csv_bytes([table.columns, *table.itertuples(index=False)])


def figure_files(prefix: str, plots: Iterable[Plot]) -> list[File]:
    return [
        (f"figures/{prefix}_{plot.name}.{suffix}", content)
        for plot in plots
        for suffix, content in (("svg", plot.svg), ("pdf", plot.pdf))
        if content
    ]


def analysis_files(
    chapters: list[Chapter], skipped: list[str], mistakes: list[str], methods: list[tuple[str, str]]
) -> Iterator[File]:
    """Yield the tables, the posteriors, the figures and, last, the report."""
    parts = map(_tables_of, chapters)
    for name, table in zip(TABLES, map(pd.concat, zip(*parts, strict=True)), strict=True):
        yield name, table_bytes(table)
    for chapter in chapters:
        for model, draws in chapter.result.posteriors.items():
            content = draws.to_netcdf(group="posterior", engine="h5netcdf")
            yield f"posteriors/{chapter.analysis}_{model}.nc", bytes(content)
        yield from figure_files(chapter.analysis, chapter.section.plots)
    yield REPORT, render_report(chapters, skipped, mistakes, methods).encode("utf-8")


def _tables_of(chapter: Chapter) -> list[pd.DataFrame]:
    """Return the files' tables. Those about people and cells end with a column for each factor."""
    result, design, population = chapter.result, chapter.design, chapter.population
    rows = [asdict(claim) | {"claim": claim.name} for claim in result.claims]
    findings = pd.DataFrame(rows, columns=list(FINDING_COLUMNS), dtype=object)
    tables = [
        table.assign(**design.with_levels(table).drop(columns="condition"))
        for table in (
            result.estimates[list(ESTIMATE_COLUMNS)],
            result.comparisons,
            result.statistics,
        )
    ]
    measurements = population.measurements.astype(object)
    tables += [findings, population.effects[list(EFFECT_COLUMNS)], measurements]
    return [table.assign(analysis=chapter.analysis) for table in tables]


def results_folder(
    out: Path, command: str = "analyze", tables: Mapping[str, Sequence[str]] = TABLES
) -> OutputFolder:
    """Read a folder of results. Those of format 1 have no manifest, and are known by content."""
    folder = OutputFolder.read(out, command)
    if not folder.manifest_file.exists() and (names := list(_recognised(out, command, tables))):
        folder.manifest = Manifest(
            files={name: str(checksum(out / name)) for name in names},
            subjects_known=False,
            partial_data=len(list(out.glob(f"{CACHE}/sub-*"))) == 1,
        )
    return folder


def _recognised(out: Path, command: str, tables: Mapping[str, Sequence[str]]) -> Iterator[str]:
    """A report names its command and holds its figures, and a table names its posteriors."""
    has_report = (out / REPORT).is_file() and command_behind(out / REPORT) == command
    if not has_report and not (command == "analyze" and (out / CACHE).is_dir()):
        return
    models: set[str] = set()
    for name, columns in tables.items():
        content = (out / name).read_bytes() if (out / name).is_file() else b""
        if content.startswith(csv_bytes([columns])):
            yield name
            rows = csv.DictReader(content.decode("utf-8", "replace").splitlines())
            models |= {f"{row.get('analysis')}_{row.get('model')}" for row in rows}
    yield from (f"posteriors/{p.name}" for p in out.glob("posteriors/*.nc") if p.stem in models)
    if has_report:
        shown = set(re.findall(rb'base64,([^"]*)"', (out / REPORT).read_bytes()))
        for path in out.glob("figures/*_*.svg"):
            if b64encode(path.read_bytes()) in shown:
                yield f"figures/{path.name}"
        yield REPORT
