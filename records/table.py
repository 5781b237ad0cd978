"""``trials.csv``: a copy of the log's trials for spreadsheets, which can always be made again."""

import csv
import io
from collections.abc import Collection
from contextlib import suppress
from itertools import zip_longest
from math import isclose
from pathlib import Path
from typing import Any

from belieflab.configs.files import read_text
from belieflab.records import names
from belieflab.records.output import csv_bytes, csv_cell, write_whole
from belieflab.records.schema import Trial
from belieflab.records.session import Session


def write_table(session: Session) -> None:
    """Write the whole table from the log."""
    columns = session.task.trial_columns
    rows = (_row(trial, columns) for trial in session.trials)
    write_whole(session.folder / names.TABLE, csv_bytes([columns, *rows]))


def extend_table(session: Session, trials: list[Trial]) -> None:
    """Add rows during a sitting. If that fails, the table is written whole later."""
    with suppress(OSError), (session.folder / names.TABLE).open("ab") as file:
        file.write(csv_bytes(_row(trial, session.task.trial_columns) for trial in trials))


def table_is_due(folder: Path) -> bool:
    """Tell whether the table is missing or out of date, as after a crash."""
    return (folder / names.TABLE_PENDING).exists() or not (folder / names.TABLE).is_file()


def table_difference(session: Session) -> str | None:
    """Name the first cell in which the table and the log disagree."""
    path = session.folder / names.TABLE
    try:
        rows = list(csv.DictReader(io.StringIO(read_text(path), newline="")))
    except csv.Error as error:
        return f"{path} is not a table: {error}"
    columns = session.task.trial_columns
    for line, (row, trial) in enumerate(zip_longest(rows, session.trials), 2):
        if row is None or trial is None:
            return f"{path} has {len(rows)} trials, but the log has {len(session.trials)}"
        for column, logged in zip(columns, _row(trial, columns), strict=True):
            if not _agrees(row.get(column), logged):
                return (
                    f"{path}, line {line} ({trial.phase} trial {trial.trial}): "
                    f"{column} is {row.get(column)!r}, but the log has {logged!r}"
                )
    return None


def same_value(first: Any, second: Any) -> bool:
    """Compare recorded values, allowing for the last digits in which machines differ."""
    if isinstance(first, float) and isinstance(second, float):
        return isclose(first, second, rel_tol=1e-9, abs_tol=1e-12)
    return bool(first == second)


def _agrees(cell: str | None, logged: Any) -> bool:
    if isinstance(logged, float) and cell:
        with suppress(ValueError):
            return same_value(float(cell), logged)
    return (cell or "") == csv_cell(logged)  # A table need not have a column that is empty.


def _row(trial: Trial, columns: Collection[str]) -> list[Any]:
    return list(map(trial.model_dump(include=set(columns)).get, columns))
