"""From a CSV, TSV or xlsx file to a header and rows of text."""

import csv
import io
import re
import zipfile
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import MEGABYTE, check_size, read_text

TABLE_LIMIT_MB = 200
UNPACKED_LIMIT_MB = 1000
HEADER_WITHIN_ROWS = 50
_SEPARATORS = "\t;,|"
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")

Row = tuple[int, list[str]]
"""A line number and the trimmed cells."""


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: Iterator[Row]
    typed_numbers: bool = False
    """Whether numbers were stored as numbers, so that a point in one is surely a decimal point."""


def fold(name: str) -> str:
    """Reduce a name to what must match: not letter case, spaces or underscores."""
    return re.sub(r"[\s_]+", "", name).casefold()


def read_sheet(path: Path, wanted: Collection[str], sheet: str | None = None) -> Sheet:
    """Read a table. Its header is the first row that has the most of the wanted column names."""
    check_size(path, TABLE_LIMIT_MB)
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        return _find_header(path, [_workbook_rows(path, sheet)], wanted, typed_numbers=True)
    if sheet is not None:
        raise UserError(f"--sheet needs an .xlsx workbook, and {path} is none.")
    text = read_text(path)
    if "\0" in text:
        raise UserError(f"{path} is not a text table. Save it as CSV or as .xlsx.")
    return _find_header(path, [_text_rows(path, text, mark) for mark in _SEPARATORS], wanted)


def _find_header(
    path: Path, readings: list[Iterator[Row]], wanted: Collection[str], typed_numbers: bool = False
) -> Sheet:
    """Choose the way of splitting the file, and the row, that show the wanted names best."""
    folded = set(map(fold, wanted))
    best, best_score, failure = None, (0, 0), None
    for rows in readings:
        top: list[Row] = []
        try:
            top.extend(islice(rows, HEADER_WITHIN_ROWS))
        except UserError as error:  # With the wrong separator, quoted cells look malformed.
            failure, rows = error, _raise_later(error)
        for index, (_, cells) in enumerate(top):
            words = sum(bool(re.match(r"[^\W\d]", cell)) for cell in cells)
            score = (len(folded & set(map(fold, cells))), words)
            if score > best_score:
                best_score = score
                best = Sheet(cells, chain(top[index + 1 :], rows), typed_numbers)
    if best is None:
        raise failure or UserError(f"{path} has no header row with column names.")
    return best


def _raise_later(error: UserError) -> Iterator[Row]:
    raise error
    yield


def _text_rows(path: Path, text: str, separator: str) -> Iterator[Row]:
    lines = (found[0].rstrip(" \r\n") + "\n" for found in _LINE.finditer(text))
    # Strict, or a quote that is never closed would swallow the rows after it in silence.
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: {error}. Look for a stray quotation mark."
        ) from error


def _workbook_rows(path: Path, name: str | None) -> Iterator[Row]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_mb = sum(part.file_size for part in archive.infolist()) / MEGABYTE
        if unpacked_mb > UNPACKED_LIMIT_MB:
            raise UserError(f"{path} unpacks to over the limit of {UNPACKED_LIMIT_MB} MB.")
        content = io.BytesIO(path.read_bytes())
        workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
    except (zipfile.BadZipFile, KeyError, SyntaxError) as error:
        raise UserError(f"{path} is not a readable workbook. Save it again as .xlsx.") from error
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # Some programs store a size that would cut rows off.
    rows = _choose_sheet(path, sheets, name).iter_rows()
    return ((line, [_cell_text(cell) for cell in row]) for line, row in enumerate(rows, 1))


def _choose_sheet(path: Path, sheets: dict[str, Any], name: str | None) -> Any:
    if name is not None:
        for title, sheet in sheets.items():
            if title.casefold() == name.casefold():
                return sheet
        raise UserError(f"{path} has no sheet '{name}'. {suggest(name, sheets)}")
    filled = [title for title, sheet in sheets.items() if _has_values(sheet.values)]
    if not filled:
        raise UserError(f"{path} is empty.")
    if len(filled) > 1:
        raise UserError(
            f"{path} has several sheets with data: {', '.join(filled)}. Name one with --sheet."
        )
    return sheets[filled[0]]


def _has_values(rows: Iterable[Iterable[Any]]) -> bool:
    return any(value is not None for row in rows for value in row)


def _cell_text(cell: Any) -> str:
    """Spell a cell as it looks, but for the digits that a number format hides."""
    value = cell.value
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format or ""):
        return str(value).zfill(len(cell.number_format))
    return "" if value is None else str(value).strip()
