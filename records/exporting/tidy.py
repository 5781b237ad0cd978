"""One table of the trials that count, for R, JASP and Excel, with its codebook."""

import codecs
import io
import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from belieflab.records.columns import Column
from belieflab.records.exporting import codebook
from belieflab.records.output import csv_bytes
from belieflab.records.output_folder import File

TABLES = "derivatives/tables"
EXCEL_ROWS = 1_048_576
_NOT_TIDY = ("valid", "void_reason")


def tidy_files(
    rows: Sequence[dict[str, Any]], tasks: Iterable[tuple[str, Mapping[str, Column]]]
) -> Iterator[File]:
    """Yield the rows as one table. ``tasks`` has each session's experiment and columns."""
    in_rows = dict.fromkeys(name for row in rows for name in row)
    described: dict[str, dict[str, Column]] = {name: {} for name in in_rows}
    for experiment, own in tasks:
        for name in own.keys() & described.keys() - set(_NOT_TIDY):
            if own[name].tidy and own[name].type != "list":
                described[name][experiment] = own[name]
    columns = [name for name in described if described[name]]
    table: list[list[Any]] = [columns, *([_cell(row.get(n)) for n in columns] for row in rows)]
    book: list[list[Any]] = [["column", "unit", "meaning", "experiments"]]
    book += [_codebook_row(name, described[name]) for name in columns]

    yield f"{TABLES}/trials.csv", _csv(table)
    yield f"{TABLES}/codebook.csv", _csv(book)
    if len(table) <= EXCEL_ROWS:
        yield f"{TABLES}/trials.xlsx", _workbook({"trials": table, "codebook": book})


def _codebook_row(name: str, by_task: Mapping[str, Column]) -> list[Any]:
    """Where tasks mean different things by one name, say which means what."""
    entries = {task: codebook.entry(name, column) for task, column in by_task.items()}
    first = next(iter(entries.values()))
    meaning = first["Description"]
    if any(entry["Description"] != meaning for entry in entries.values()):
        meaning = " ".join(f"In {task}: {entry['Description']}" for task, entry in entries.items())
    meaning += "".join(f" {level}: {text}" for level, text in first.get("Levels", {}).items())
    return [name, first.get("Units"), meaning, " ".join(by_task)]


def _cell(value: Any) -> Any:
    return json.dumps(value) if isinstance(value, dict | list | tuple) else value


def _csv(table: Sequence[Sequence[Any]]) -> bytes:
    """Write TRUE and FALSE as R reads them.

    Excel needs a byte order mark to read UTF-8 and old R misreads one, so it is added only if the
    table has characters beyond ASCII.
    """
    content = csv_bytes([str(v).upper() if isinstance(v, bool) else v for v in r] for r in table)
    return content if content.isascii() else codecs.BOM_UTF8 + content


def _workbook(sheets: dict[str, Sequence[Sequence[Any]]]) -> bytes:
    """In a workbook, numbers are numbers in any locale, and the ID 007 stays text."""
    workbook = Workbook(write_only=True)
    workbook.properties.creator = None
    for title, table in sheets.items():
        sheet = workbook.create_sheet(title)
        sheet.freeze_panes = "A2"
        for row in table:
            sheet.append([_text(sheet, v) if isinstance(v, str) else v for v in row])
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _text(sheet: Any, text: str) -> Any:
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # Or text that begins with = would be stored as a formula.
    return cell
