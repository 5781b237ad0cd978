"""CSV files that belieflab writes and users may edit: the notes and the allocation list."""

import codecs
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.files import check_size
from belieflab.records.output import csv_bytes, write_whole
from belieflab.records.sheets.numbers import NumberStyle, parse_number
from belieflab.records.sheets.reading import read_sheet
from belieflab.records.sheets.sheet import fold

LIST_LIMIT_MB = 5
Row = dict[str, str]


def read_list(path: Path, columns: Sequence[str]) -> dict[int, Row]:
    """Return the rows by their line, with any columns that were added. No file means no rows."""
    if not path.exists():
        return {}
    check_size(path, LIST_LIMIT_MB)
    sheet = read_sheet(path, columns)
    ours = {fold(name): name for name in columns}
    header = [ours.get(fold(name), name) for name in sheet.header]
    for name in (*columns, *filter(None, header)):
        if header.count(name) != 1:
            raise UserError(
                f"{path} needs one column '{name}', and has {header.count(name)}. Its first row "
                f"should be: {', '.join(columns)}."
            )
    rows = {}
    for line, cells in sheet.rows:
        pairs = list(zip_longest(header, map(str.strip, cells), fillvalue=""))
        if stray := [cell for name, cell in pairs if cell and not name]:
            raise UserError(
                f"{path}, line {line}: {stray[0]!r:.40} is in a column without a name. Move it, "
                "or put quotation marks around text that has a comma."
            )
        if any(cells) and cells != sheet.header:
            rows[line] = {name: re.sub("^'(?=[=+@-])", "", cell) for name, cell in pairs if name}
    return rows


def write_list(path: Path, columns: Sequence[str], rows: Sequence[Mapping[str, object]]) -> None:
    """Write the rows, with the byte order mark that Excel needs to read UTF-8."""
    header = list(dict.fromkeys([*columns, *(name for row in rows for name in row)]))
    cells = ([row.get(name) for name in header] for row in rows)
    write_whole(path, codecs.BOM_UTF8 + csv_bytes([header]) + csv_bytes(cells))


def whole_number(row: Row, column: str, where: str) -> int:
    """Read a count from 1, which a spreadsheet may have given decimals."""
    with suppress(ValueError):
        number = parse_number(row[column], NumberStyle("."))
        if number is not None and number.is_integer() and 1 <= number < 1e9:
            return int(number)
    raise UserError(f"{where}: {column} must be a whole number, but is {row[column]!r:.40}.")
