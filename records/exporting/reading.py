"""From an exported data set back to trials."""

import csv
import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

from belieflab.configs.errors import UserError
from belieflab.records.exporting.codebook import LIST_COLUMNS
from belieflab.records.exporting.spelling import MISSING, task_label
from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.loading import typed_frame
from belieflab.records.names import natural_order
from belieflab.records.schema import Trial

if TYPE_CHECKING:
    import pandas as pd


def load_export(path: str | Path) -> "pd.DataFrame":
    """Return the trials in the ``beh`` files of an export, as ``load_trials`` gives them."""
    kinds = {f"task-{task_label(name)}": kind for name, kind in TRIAL_TYPES.items()}
    fields, rows = dict(Trial.model_fields), []
    for table in sorted(
        Path(path).glob("sub-*/beh/*_beh.tsv"), key=lambda p: natural_order(str(p))
    ):
        if kind := kinds.get(table.name.split("_")[1]):
            fields |= kind.model_fields
            rows += _read_trials(table, kind)
    if not rows:
        raise UserError(
            f"{path} holds no exported trials. Name the folder with the sub-... folders."
        )
    return typed_frame(rows, fields)


def _read_trials(table: Path, kind: type[Trial]) -> list[dict[str, Any]]:
    with table.open(encoding="utf-8-sig", newline="") as file:
        reader = csv.DictReader(file, delimiter="\t", restval="", restkey="")
        try:
            values = ({name: _value(name, str(cell)) for name, cell in r.items()} for r in reader)
            return [kind.model_validate(row).model_dump() for row in values]
        except (ValueError, csv.Error) as error:
            raise UserError(
                f"{table}, line {reader.line_num} is not as it was exported. Get the file again."
            ) from error


def _value(column: str, cell: str) -> Any:
    if cell == MISSING:
        return None
    return json.loads(cell) if column in LIST_COLUMNS else cell.removeprefix("'")
