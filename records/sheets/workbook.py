"""Tables in xlsx workbooks."""

import io
import re
import zipfile
import zlib
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import MEGABYTE
from belieflab.records.sheets.sheet import (
    HEADER_WITHIN_ROWS,
    NumberedRow,
    Sheet,
    StoredNumber,
    header_index,
)

UNPACKED_LIMIT_MB = 1000
_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    LookupError,
    SyntaxError,
    TypeError,
    ValueError,
)


def workbook_sheet(path: Path, wanted: Collection[str], name: str | None) -> Sheet:
    """Read the sheet of this name, or else the only one with data."""
    rows = _rows(path, name)
    top = list(islice(rows, HEADER_WITHIN_ROWS))
    above = header_index(path, [cells for _, cells in top], wanted)
    return Sheet(path, top[above][1], chain(top[above + 1 :], rows), above)


def _rows(path: Path, name: str | None) -> Iterator[NumberedRow]:
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            unpacked_mb = sum(part.file_size for part in archive.infolist()) / MEGABYTE
        if unpacked_mb > UNPACKED_LIMIT_MB:
            raise UserError(f"{path} unpacks to over the limit of {UNPACKED_LIMIT_MB} MB.")
        content = io.BytesIO(path.read_bytes())
        workbook = openpyxl.load_workbook(content, read_only=True, data_only=True)
        sheets = {sheet.title: sheet for sheet in workbook.worksheets}
        for sheet in sheets.values():
            sheet.reset_dimensions()  # Some programs store a size that would cut rows off.
        for line, row in enumerate(_choose_sheet(path, sheets, name).iter_rows(), 1):
            yield line, [_cell_text(cell) for cell in row]
    except UserError:
        raise
    except _DAMAGE as error:
        raise UserError(f"{path} is not a readable workbook. Save it again as .xlsx.") from error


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
    if isinstance(value, float):
        return StoredNumber(value)
    return "" if value is None else str(value).strip()
