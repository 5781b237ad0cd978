"""From a file of any kind that we read to its sheet."""

import re
from collections.abc import Collection
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.files import check_size, read_text
from belieflab.records.sheets.delimited import delimited_sheet
from belieflab.records.sheets.json_entries import json_sheet
from belieflab.records.sheets.sheet import Sheet
from belieflab.records.sheets.workbook import workbook_sheet

TABLE_LIMIT_MB = 200


def read_sheet(
    path: Path, wanted: Collection[str], sheet: str | None = None, separator: str | None = None
) -> Sheet:
    """Read a table. Its header is the first row that has the most of the wanted column names."""
    check_size(path, TABLE_LIMIT_MB)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return workbook_sheet(path, wanted, sheet)
    if sheet is not None:
        raise UserError(f"--sheet needs an .xlsx workbook, and {path} is none.")
    text = read_text(path)
    if "\0" in text:
        raise UserError(f"{path} is not a text table. Save it as CSV or as .xlsx.")
    if path.suffix.lower() in (".json", ".jsonl") or re.match(r'\s*(\[\s*)?\{\s*"', text):
        return json_sheet(path, text)
    return delimited_sheet(path, text, wanted, separator)
