"""From an exported data set back to trials."""

import csv
import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from belieflab.configs.errors import UserError
from belieflab.records.columns import Column
from belieflab.records.exporting.spelling import MISSING, TYPES_KEY, task_label
from belieflab.records.kinds import installed_task
from belieflab.records.loading import typed_frame
from belieflab.records.names import natural_order
from belieflab.records.schema import TRIAL_COLUMNS
from belieflab.records.stored_columns import columns_in, record_type

if TYPE_CHECKING:
    import pandas as pd


def load_export(path: str | Path) -> "pd.DataFrame":
    """Read the trials back from a data set that ``belieflab export`` wrote.

    Parameters
    ----------
    path
        The export's folder, which has the ``sub-...`` folders.

    Returns
    -------
    pandas.DataFrame
        The trials of all ``beh`` files, as ``load_trials`` gives them.

    Examples
    --------
    >>> from belieflab.cli.export import export
    >>> from belieflab.study.folder import Study
    >>> from belieflab.study.simulation import simulate
    >>> protocol = Study(None).protocol("puck-keyboard", None, [])
    >>> folders = list(simulate(protocol, [{}], Path("data")))  # One simulated person.
    >>> export(Path("shared"), Path("data"), simulated=True)  # doctest: +ELLIPSIS
    Exported 1 session of 1 simulated participant ...
    >>> load_export("shared")["participant"].unique().tolist()
    ['sim01']
    """
    tables: list[Mapping[str, Column]] = [TRIAL_COLUMNS]
    rows = []
    for table in sorted(
        Path(path).glob("sub-*/**/beh/*_beh.tsv"), key=lambda p: natural_order(str(p))
    ):
        cells = _read_cells(table)
        experiment = next(iter(cells.values()), {}).get("experiment", "")
        if experiment and f"_task-{task_label(experiment)}_" not in table.name:
            continue  # These are passive trials, or mouse paths.
        tables.append(columns := _columns_of(table, experiment, list(cells.values())))
        record = record_type(columns)
        for line, row in cells.items():
            try:
                values = {name: _value(cell, columns.get(name)) for name, cell in row.items()}
                rows.append(record.model_validate(values).model_dump())
            except ValueError as error:
                raise _changed(table, line) from error
    if not rows:
        raise UserError(
            f"{path} holds no exported trials. Name the folder with the sub-... folders."
        )
    return typed_frame(rows, tables)


def _read_cells(table: Path) -> dict[int, dict[str, str]]:
    rows = {}
    with table.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t", restval="", restkey="")
        try:
            for row in reader:
                rows[reader.line_num] = {name: str(cell) for name, cell in row.items()}
        except (ValueError, csv.Error) as error:
            raise _changed(table, reader.line_num) from error
    return rows


def _columns_of(table: Path, experiment: str, rows: list[dict[str, str]]) -> Mapping[str, Column]:
    """Return a table's column types from its sidecar.

    Exports of the first release have none. Then they come from the installed task, or are guessed
    from the cells.
    """
    with suppress(OSError, ValueError, LookupError):
        stored = json.loads(table.with_suffix(".json").read_bytes())[TYPES_KEY]
        return TRIAL_COLUMNS | {name: Column(**column) for name, column in stored.items()}
    if task := installed_task(experiment):
        return task.description().trial_columns
    guessed = ({name: _guess(cell) for name, cell in row.items() if name} for row in rows)
    return TRIAL_COLUMNS | columns_in(guessed, TRIAL_COLUMNS)


def _guess(cell: str) -> Any:
    try:
        return None if cell == MISSING else json.loads(cell)
    except ValueError:
        return cell


def _value(cell: str, column: Column | None) -> Any:
    if cell == MISSING:
        return None
    text = cell.removeprefix("'")
    return json.loads(text) if column and column.type in ("list", "other") else text


def _changed(table: Path, line: int) -> UserError:
    return UserError(f"{table}, line {line} is not as it was exported. Get the file again.")
