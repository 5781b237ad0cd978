"""Numbers as people write them. "1,5" is one and a half, and never 15."""

import re
from collections.abc import Iterable

MISSING = frozenset(
    ("", "na", "n/a", "nan", "none", "null", "-", "--", "–", "—", ".", "?", "[]", "missing", "<na>")
) | {"#n/a", "#nv", "#div/0!", "#value!", "#num!"}
_INFINITE = re.compile(r"[+-]?(inf|infinity|∞)", re.IGNORECASE)
_PLAIN = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}", re.ASCII)
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}([., '\xa0\u202f])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?", re.ASCII
)


def is_missing(text: str) -> bool:
    return text.casefold() in MISSING


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """Return the marks that some cell uses as a decimal mark beyond doubt."""
    marks = set()
    for text in map(_bare, cells):
        if _PLAIN.fullmatch(text):
            marks |= set() if _EITHER.fullmatch(text) else {".", ","} & set(text)
        elif (grouped := _GROUPED.fullmatch(text)) and grouped[3]:
            marks.add(grouped[3][0])
    return marks


def parse_number(cell: str, marks: set[str]) -> float | None:
    """Read a cell, given the decimal marks of its neighbours. Missing and infinite are None."""
    text = _bare(cell)
    if is_missing(text) or _INFINITE.fullmatch(text):
        return None
    if _EITHER.fullmatch(text) and text[-4] not in (marks or {"."}):
        raise ValueError(
            f"'{cell}' may be {text.replace(',', '.')} or {text.replace(text[-4], '')}. Save the "
            "table with one decimal mark and no thousands separators, or as .xlsx"
        )
    if not _PLAIN.fullmatch(text):
        grouped = _GROUPED.fullmatch(text)
        # 1.379.999 is what a spreadsheet makes of 1.379999 when it expects decimal commas.
        if not grouped or (grouped[1] == "." and not grouped[3]):
            raise ValueError(f"{cell!r:.40} is not a number. Correct the cell, or empty it")
        text = text.replace(grouped[1], "")
    number = float(text.replace(",", "."))
    return number if abs(number) != float("inf") else None


def _bare(cell: str) -> str:
    """Drop the brackets of PsychoPy's one-item lists, and what spreadsheets add to keep text."""
    if len(cell) > 2 and cell[0] + cell[-1] == "[]" and ", " not in cell:
        cell = cell[1:-1]
    return cell.removeprefix("'").replace("−", "-")
