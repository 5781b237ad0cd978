"""Numbers as people write them. "1,5" is one and a half, and never 15."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from belieflab.records.sheets.fields import only_item
from belieflab.records.sheets.sheet import StoredNumber

MISSING = frozenset(
    ("", "na", "n/a", "nan", "none", "null", "-", "--", "–", "—", ".", "?", "[]", "missing", "<na>")
) | {"undefined", "#n/a", "#nv", "#div/0!", "#value!", "#num!"}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}([., '])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", re.ASCII)
_HUNDREDS = re.compile(r"[+-]?[1-9]\d\d", re.ASCII)


class NotANumberError(ValueError):
    """A cell holds other text than a number."""


class UnclearMarkError(ValueError):
    """A point or comma in a number may mark decimals or thousands."""


@dataclass(frozen=True)
class NumberStyle:
    """What is known of the points and commas in a column's numbers."""

    decimal_marks: str = ""
    thousands_mark: str = ""


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def is_number(cell: str) -> bool:
    text = _bare(cell)
    return bool(_PLAIN.fullmatch(text) or _GROUPED.fullmatch(text))


def number_styles(
    columns: Mapping[str, Sequence[str]],
    expects_point: bool,
    stated_mark: str | None = None,
    other_cells: Iterable[str] = (),
) -> dict[str, NumberStyle]:
    """Find each column's decimal mark: from --decimal, its own cells, or the rest of the table."""
    if stated_mark:
        return dict.fromkeys(columns, NumberStyle(stated_mark, "," if stated_mark == "." else "."))
    own = {name: _decimal_marks(cells) for name, cells in columns.items()}
    elsewhere = "".join(own.values()) or _decimal_marks(other_cells)
    if not elsewhere and expects_point:
        elsewhere = "."
    styles = {}
    for name, cells in columns.items():
        marks = own[name]
        # Beside 975, 1.020 looks like a thousand, whatever the other columns do.
        if not marks and not any(map(_HUNDREDS.fullmatch, cells)):
            marks = elsewhere
        styles[name] = NumberStyle(marks)
    return styles


def parse_number(cell: str, style: NumberStyle) -> float | None:
    """Read a cell. Missing and infinite values are None."""
    if isinstance(cell, StoredNumber):
        style = NumberStyle(".")
    text = _bare(cell)
    if is_missing(text) or _INFINITE.fullmatch(text):
        return None
    grouped = _GROUPED.fullmatch(text)
    if grouped and grouped[1] == style.thousands_mark:
        text = text.replace(grouped[1], "")
    elif _EITHER.fullmatch(text) and text[-4] not in style.decimal_marks:
        raise UnclearMarkError(
            f"'{cell}' may be {text.replace(',', '.')} or {text.replace(text[-4], '')}. Save the "
            "table with one decimal mark and no thousands separators, or as .xlsx"
        )
    elif not _PLAIN.fullmatch(text):
        if not grouped:
            raise NotANumberError(f"{cell!r:.40} is not a number. Correct the cell, or empty it")
        if grouped[1] == "." and not grouped[3]:
            raise UnclearMarkError(
                f"{cell!r:.40} is not a number, or else one with points between its thousands. A "
                "spreadsheet that expects decimal commas writes 1.379999 so. Use the original file"
            )
        text = text.replace(grouped[1], "")
    if style.thousands_mark and style.thousands_mark in text:
        raise ValueError(f"{cell!r:.40} has another decimal mark than the one that was given")
    number = float(text.replace(",", "."))
    return number if abs(number) != float("inf") else None


def _decimal_marks(cells: Iterable[str]) -> str:
    """Return the marks that some cell uses as a decimal mark beyond doubt."""
    marks = set()
    for text in (_bare(cell) for cell in cells if not isinstance(cell, StoredNumber)):
        if _PLAIN.fullmatch(text):
            if not _EITHER.fullmatch(text):
                marks |= {".", ","} & set(text)
        elif (grouped := _GROUPED.fullmatch(text)) and grouped[3]:
            marks.add(grouped[3][0])
    return "".join(sorted(marks))


def _bare(cell: str) -> str:
    """Remove the brackets of PsychoPy's one-item lists, and a spreadsheet's leading apostrophe."""
    if cell.startswith("[") and cell.endswith("]"):
        cell = cell[1:-1].strip() if re.fullmatch(r"\[[\d.\s]+\]", cell) else only_item(cell)
    if not cell.isascii() and not any(unicodedata.category(letter) == "No" for letter in cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")  # But 10² is not 102.
    return cell.removeprefix("'")
