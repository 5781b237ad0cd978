"""Tables in JSON: a list with one object for each row, as jsPsych writes it."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.records.sheets.sheet import Sheet, StoredNumber

CELL_LIMIT = 200_000_000
_NOT_SPACE = re.compile(r"\S")


def json_sheet(path: Path, text: str) -> Sheet:
    """Take each object as a row, and every key that any of them has as a column."""
    try:
        entries = [entry for document in _documents(text) for entry in _entries(document)]
    except (ValueError, RecursionError) as error:
        raise UserError(f"{path} is not valid JSON: {error}. Export it again.") from error
    for number, entry in enumerate(entries, 1):
        if not isinstance(entry, dict):
            raise UserError(
                f"{path}, entry {number} is not an object with named values. Give a list with one "
                "such object for each trial."
            )
    keys = list(dict.fromkeys(key for entry in entries for key in entry))
    header = list(map(cell_text, keys))
    if not any(header):
        raise UserError(f"{path} has no entries with named values.")
    if len(keys) * len(entries) > CELL_LIMIT:
        raise UserError(f"{path} would make a table over the limit of {CELL_LIMIT:,} cells.")
    rows = ([cell_text(entry.get(key)) for key in keys] for entry in entries)
    return Sheet(path, header, enumerate(rows, 1), expects_point=True, row_word="entry")


def cell_text(value: Any) -> str:
    """Spell a JSON value as a cell of jsPsych's CSV."""
    if value is None:
        return ""
    if isinstance(value, float):
        return StoredNumber(value)
    if isinstance(value, str):
        # JSON can escape characters that no text file may hold.
        return value.encode(errors="replace").decode().replace("\0", "").strip()
    return json.dumps(value, default=str, skipkeys=True)


def _documents(text: str) -> Iterator[Any]:
    """Servers append one document for each participant, or for each trial."""
    decoder, end = json.JSONDecoder(), 0
    while start := _NOT_SPACE.search(text, end):
        document, end = decoder.raw_decode(text, start.start())
        yield document


def _entries(document: Any) -> list[Any]:
    if isinstance(document, dict) and len(document) == 1:
        (inner,) = document.values()  # jsPsych's data collection is {"trials": [...]}.
        if isinstance(inner, list):
            return inner
    return document if isinstance(document, list) else [document]
