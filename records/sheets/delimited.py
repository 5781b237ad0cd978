"""Tables in text files, with a separator between the cells."""

import csv
import re
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records.sheets.sheet import (
    HEADER_WITHIN_ROWS,
    NumberedRow,
    Sheet,
    fold,
    header_index,
)

_SEPARATORS = "\t;,|"
# Detection is slow, so it sees only the start of a table.
_SAMPLE_LINES, _SAMPLE_CHARACTERS = 20, 20_000
_LONGEST_CELL = 2**30
_LINE = re.compile(r"[^\r\n]+(?:\r\n?|\n)?|\r\n?|\n")


def delimited_sheet(path: Path, text: str, wanted: Collection[str], separator: str | None) -> Sheet:
    """Split a text into cells. Without a ``separator``, clevercsv finds it."""
    top = list(islice(_LINE.finditer(text), HEADER_WITHIN_ROWS + _SAMPLE_LINES))
    lines = [found[0].strip(" \r\n") for found in top]
    above = _header_line(path, lines[:HEADER_WITHIN_ROWS], wanted, separator or _SEPARATORS)
    separator = separator or _separator(path, lines[above : above + _SAMPLE_LINES])
    rows = _rows(path, text, top[above].start(), above + 1, separator)
    header = [name.strip() for name in next(rows)[1]]
    if not any(header):
        raise UserError(f"{path} has no header row with column names.")
    return Sheet(path, header, rows, above, separator, expects_point=separator == ",")


def _header_line(path: Path, lines: list[str], wanted: Collection[str], separators: str) -> int:
    """Return the index of the header among the first lines.

    Spaces are tried as separators last, since a title's words could be mistaken for column names.
    """
    top = [re.split(f'[{re.escape(separators)}"]', line) for line in lines]
    names = set(map(fold, wanted))
    if not any(fold(cell) in names for cells in top for cell in cells):
        spaced = [[word for word in line.split() if fold(word) in names] for line in lines]
        top = spaced if any(len(words) > 1 for words in spaced) else top
    return header_index(path, top, wanted)


def _separator(path: Path, lines: list[str]) -> str:
    """Detect the separator, among those that occur in the header. The header is the first line."""
    candidates = [mark for mark in _SEPARATORS if mark in lines[0]] or [" "]
    if len(candidates) == 1:
        return candidates[0]
    import clevercsv

    sample = "\n".join(line[:_SAMPLE_CHARACTERS] for line in lines)[:_SAMPLE_CHARACTERS]
    try:
        dialect = clevercsv.Detector().detect(sample, delimiters=candidates)
    except clevercsv.Error:
        dialect = None
    if dialect is None or not dialect.delimiter:
        raise UserError(
            f"The cells of {path} may be separated by {' or '.join(map(repr, candidates))}. Take "
            "the other out of the column names, or give import the option --separator."
        )
    return dialect.delimiter


def _rows(path: Path, text: str, start: int, line: int, separator: str) -> Iterator[NumberedRow]:
    """Yield the rows from the character ``start`` on, which is in the given line."""
    csv.field_size_limit(_LONGEST_CELL)  # jsPsych keeps whole mouse paths and pictures in a cell.
    taken: list[str] = []

    def lines() -> Iterator[str]:
        for found in _LINE.finditer(text, start):
            taken.append(found[0].rstrip(" \r\n"))
            yield taken[-1] + "\n"

    # Strict, or a quote that is never closed would swallow the rows after it in silence.
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True, strict=True)
    width = 0
    while True:
        try:
            cells = next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            cells = _cells_with_inner_quotes(taken[0], separator)
            if len(taken) > 1 or taken[0].count('"') % 2 or len(cells) != width:
                raise UserError(
                    f"{path}, line {line}: {error}. Look for a stray quotation mark."
                ) from error
        yield line, [cell if "\n" in cell else cell.strip() for cell in cells]
        width = width or len(cells)
        line += len(taken)
        taken.clear()


def _cells_with_inner_quotes(line: str, separator: str) -> list[str]:
    """Split a line as PsychoPy writes it, which does not double the quotation marks in a cell.

    A quoted cell ends at the first quotation mark before a separator that is not one of a pair.
    """
    groups: list[list[str]] = []
    is_open = False
    for piece in line.split(separator):
        if not is_open:
            groups.append([])
        groups[-1].append(piece)
        if groups[-1][0].startswith('"') and piece.count('"') % 2:
            is_open = not is_open
    cells = map(separator.join, groups)
    return [cell[1:-1] if cell.startswith('"') and cell.endswith('"') else cell for cell in cells]
