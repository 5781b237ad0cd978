"""One table of the trials that count, for R, JASP and Excel, with its codebook."""

import codecs
import io
from collections.abc import Iterator, Sequence
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from belieflab.records.exporting import codebook
from belieflab.records.output import csv_bytes
from belieflab.records.output_folder import File

TABLES = "derivatives/tables"
EXCEL_ROWS = 1_048_576
_NOT_TIDY = ("valid", "void_reason", "training", "depth_file", *codebook.LIST_COLUMNS)


def tidy_files(rows: Sequence[dict[str, Any]]) -> Iterator[File]:
    """Yield the rows as one table, which has the columns of all their experiments."""
    tasks: dict[str, dict[str, None]] = {}
    for experiment, row in {row["experiment"]: row for row in rows}.items():
        for name in row:
            tasks.setdefault(name, {})[experiment] = None
    columns = [name for name in tasks if name not in _NOT_TIDY]
    table: list[list[Any]] = [columns, *([row.get(name) for name in columns] for row in rows)]
    book: list[list[Any]] = [["column", "unit", "meaning", "experiments"]]
    for name in columns:
        entry = codebook.entry(name)
        levels = "".join(f" {level}: {text}" for level, text in entry.get("Levels", {}).items())
        book.append(
            [name, entry.get("Units"), entry["Description"] + levels, " ".join(tasks[name])]
        )

    yield f"{TABLES}/trials.csv", _csv(table)
    yield f"{TABLES}/codebook.csv", _csv(book)
    if len(table) <= EXCEL_ROWS:
        yield f"{TABLES}/trials.xlsx", _workbook({"trials": table, "codebook": book})


def _csv(table: Sequence[Sequence[Any]]) -> bytes:
    """R knows TRUE and FALSE. Excel needs a mark for UTF-8, which old R would misread."""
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
