"""A table as a header and rows of text, whatever file it came from."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError, suggest

HEADER_WITHIN_ROWS = 50

NumberedRow = tuple[int, list[str]]
"""A line number and the cells, trimmed unless they run over several lines."""


class StoredNumber(str):
    """The text of a number that the file stores as a number, so that its point is beyond doubt."""

    __slots__ = ()


@dataclass(frozen=True)
class Sheet:
    path: Path
    header: list[str]
    rows: Iterator[NumberedRow]
    rows_above: int = 0
    """How many rows, such as a title, stand above the header."""
    separator: str | None = None
    """None in workbooks and JSON."""
    expects_point: bool = False
    """Whether the format suggests decimal points, as JSON and comma-separated files do."""
    row_word: str = "line"

    def place(self, line: int) -> str:
        """Name a row for a message."""
        return f"{self.path}, {self.row_word} {line}"

    def has_column(self, name: str) -> bool:
        return fold(name) in map(fold, self.header)

    def column(self, name: str, remedy: str = "") -> int:
        """Return the index of the one column of this name."""
        exact = [index for index, cell in enumerate(self.header) if cell == name]
        found = exact or [i for i, cell in enumerate(self.header) if fold(cell) == fold(name)]
        if len(found) > 1:
            raise UserError(
                f"{self.path} has {len(found)} columns called '{name}'. Rename all but one."
            )
        if not found:
            nearest = suggest(name, (cell[:60] for cell in self.header if cell))
            raise UserError(f"{self.path} has no column '{name}'. {nearest} {remedy}".strip())
        return found[0]

    def data_rows(self, left_out: Counter[str]) -> Iterator[NumberedRow]:
        """Yield the rows with one cell for each column, and count the others by their reason."""
        width = max(index for index, cell in enumerate(self.header) if cell) + 1
        names = list(map(fold, self.header[:width]))
        if self.rows_above:
            left_out["above the header"] += self.rows_above
        for line, cells in self.rows:
            if not any(cells):
                left_out["blank"] += 1
            elif fold(cells[0]) == names[0] and list(map(fold, cells[:width])) == names:
                left_out["the header again"] += 1
            elif _is_note(cells, width):
                left_out["a note, not a row of the table"] += 1
            else:
                self._check_cells(line, cells, width)
                cells = [cell.strip() if "\n" in cell else cell for cell in cells[:width]]
                yield line, cells + [""] * (width - len(cells))

    def _check_cells(self, line: int, cells: list[str], width: int) -> None:
        """Refuse a row whose cells may stand under the wrong names, or hide other rows."""
        if self.separator is None:
            return
        counts = f"{self.place(line)} has {len(cells)} cells under {width} column names."
        if len(cells) > len(self.header) and any(cells[width:]):
            raise UserError(
                f"{counts} If commas both separate the cells and mark decimals, save the table "
                "with semicolons or as .xlsx."
            )
        if self.separator == " " and len(cells) < width:
            raise UserError(f"{counts} Between spaces an empty cell cannot be seen: write NA.")
        long_cells = [cell for cell in cells if "\n" in cell]
        holds_rows = any(_holds_rows(cell, self.separator, width) for cell in long_cells)
        if holds_rows or (long_cells and not width <= len(cells) <= len(self.header)):
            raise UserError(
                f"{self.place(line)}: a quoted cell takes in the rows after it. Look for a stray "
                "quotation mark."
            )


def fold(name: str) -> str:
    """Normalise a column name for comparison, ignoring letter case, spaces and underscores."""
    return re.sub(r"[\s_]+", "", unicodedata.normalize("NFC", name)).casefold()


def header_index(path: Path, top: Sequence[list[str]], wanted: Collection[str]) -> int:
    """Return the first row with the most of the wanted names, or else with the most words."""
    names = set(map(fold, wanted))
    counts = [
        (len(names & set(map(fold, cells))), sum(cell[:1].isalpha() for cell in cells))
        for cells in top
    ]
    if max(counts, default=(0, 0)) == (0, 0):
        raise UserError(f"{path} has no header row with column names.")
    return counts.index(max(counts))


def _is_note(cells: list[str], width: int) -> bool:
    """Tell whether a row is a remark that someone typed into the table."""
    if "\n" in cells[0] and len(cells) < width:
        return False  # Stray quotation marks may have made one cell of several rows.
    if cells[0].startswith("# "):
        return len(cells) < width or (len(cells) > width and bool(cells[-1]))
    is_number = re.fullmatch(r"[\d.,+-]+", cells[0])
    return len(cells) < width and not any(cells[1:]) and not is_number


def _holds_rows(cell: str, separator: str, width: int) -> bool:
    """Tell whether a cell has swallowed rows, as happens between two stray quotation marks."""
    breaks = len(re.findall("\n+", cell))
    pieces = re.split(f"[\n{separator}]", cell)
    has_number = any(re.fullmatch(r"[\d.,]+", piece) for piece in pieces)
    return has_number and cell.count(separator) == breaks * (width - 1)
