"""Giving a table's cells the types of our columns."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal
from typing import Any, Literal, get_args, get_origin

from belieflab.configs.errors import UserError
from belieflab.records.columns import Column
from belieflab.records.importing.columns import PRACTICE_COLUMN, TableRow
from belieflab.records.importing.kind import ImportKind, Values
from belieflab.records.importing.request import Request
from belieflab.records.names import clean_participant_id
from belieflab.records.sheets.fields import contents, only_item
from belieflab.records.sheets.numbers import (
    NotANumberError,
    NumberStyle,
    UnclearMarkError,
    is_missing,
    number_styles,
    parse_number,
)
from belieflab.records.sheets.sheet import Sheet

TRUTH = dict.fromkeys(("true", "1", "1.0", "yes", "y", "wahr", "ja"), True) | dict.fromkeys(
    ("false", "0", "0.0", "no", "n", "falsch", "nein"), False
)
LARGEST_NUMBER = 1e15
_LARGEST_COUNT = 1e9
_SAMPLE_ROWS = 200
_NO_TEXT = ("", "na", "n/a", "nan")
_PLAIN_NUMBER = re.compile(r"[+-]?[0-9]{1,15}([.,][0-9]{1,20})?([eE][+-]?[0-9]{1,2})?")
_SPREADSHEET_ERROR = re.compile(r"#[A-Z/0]+[!?]?")


class TooLargeError(ValueError):
    """A number is beyond anything that an experiment measures."""


class CellReader:
    """Reads the cells of one table. A cell that cannot be read raises a ValueError."""

    def __init__(
        self, sheet: Sheet, rows: Sequence[TableRow], kind: ImportKind, request: Request
    ) -> None:
        self._kind, self._request = kind, request
        self.types: dict[str, Any] = {PRACTICE_COLUMN: bool, "source": str} | {
            name: _cell_type(kind.trial_type.model_fields[name].annotation, column)
            for name, column in kind.description.trial_columns.items()
            if name != "source"
        }
        self.types |= dict.fromkeys(request.factors, str)
        self.types |= dict.fromkeys(kind.description.channels, float)
        self.labels = (*kind.labels, *request.factors)
        present = rows[0].cells if rows else {}
        self.measured = [n for n in (*kind.stimulus, kind.response) if self.types.get(n) is float]
        """The columns of the stimulus and the response that hold numbers."""
        given = request.constants(sheet.path)
        numeric = [name for name in present if self.types[name] in (float, int)]
        # Only in a text file do the other columns reveal the decimal mark.
        sample = rows[:_SAMPLE_ROWS] if sheet.separator else []
        self._styles = number_styles(
            {name: [row.cells[name] for row in rows] for name in numeric if name not in given},
            sheet.expects_point,
            request.decimal,
            (cell for row in sample for cell in row.all_cells),
        )
        scalable = [name for name in numeric if self.types[name] is float]
        self._scales = {n: _scale(n, text, scalable) for n, text in request.scales.items() if rows}

    def why_no_trial(self, row: TableRow) -> str | None:
        """Return the reason why a row is not a trial, or None if it is one."""
        for name in self._kind.stimulus:
            value = self.value(name, row.cells[name])
            if value is None:
                return f"no {name}"
            if self._kind.only_positive and isinstance(value, float) and value <= 0:
                return f"{name} is zero or negative"
        return None

    def read(self, row: TableRow) -> tuple[Values, str | None]:
        """Return a trial's values, and what is wrong with its response if that cannot be read."""
        cells, response = row.cells, self._kind.response
        if not cells["participant"]:
            raise ValueError("the participant is empty. Fill it in on every row")
        values, fault = {}, None
        for name, text in cells.items():
            try:
                values[name] = self.value(name, text)
            except (NotANumberError, TooLargeError) as error:
                if name != response:
                    raise
                is_large = isinstance(error, TooLargeError)
                fault = f"{name} is impossibly large" if is_large else f"{name} is not a number"
        values["participant"] = clean_participant_id(cells["participant"])
        # Simulated and pilot trials keep that source, even after an export and an import.
        source = cells.get("source", "").lower()
        values["source"] = source if source in ("simulated", "pilot") else "imported"
        return {name: value for name, value in values.items() if value is not None}, fault

    def value(self, name: str, text: str) -> Any:
        """Read one cell. An empty one is None."""
        wanted = self.types[name]
        if name in self._request.factors:
            return _level(text)
        if wanted in (float, int):
            return self._number(name, text)
        if wanted is not bool and get_origin(wanted) is not Literal:
            return None if text.casefold() in _NO_TEXT else text
        word = only_item(text).casefold()
        if is_missing(word):
            return None
        if wanted is bool:
            meanings: dict[str, Any] = TRUTH
        else:
            # Browsers call the arrow keys ArrowLeft and ArrowRight.
            words = {one.casefold(): one for one in get_args(wanted)}
            initials = Counter(word[:1] for word in words)
            meanings = {w[:1]: one for w, one in words.items() if initials[w[:1]] == 1}
            meanings |= {f"arrow{w}": one for w, one in words.items()} | words
        if word not in meanings:
            self._refuse_several_values(name, text)
            allowed = " or ".join(get_args(wanted) or ("true", "false"))
            raise ValueError(f"{name} must be {allowed}, but is {text!r:.40}")
        return meanings[word]

    def _number(self, name: str, text: str) -> float | int | None:
        try:
            number = parse_number(text, self._styles.get(name, NumberStyle(".")))
        except NotANumberError as error:
            self._refuse_several_values(name, text)
            raise NotANumberError(f"in {name}, {error}, or choose rows with --where") from None
        except UnclearMarkError as error:
            raise ValueError(
                f"in {name}, {error}. Or name its decimal mark: --decimal point or --decimal comma"
            ) from None
        if number is None:
            return None
        if self.types[name] is int:
            if not number.is_integer() or abs(number) > _LARGEST_COUNT:
                raise ValueError(f"{name} must be a whole number, but is {text!r:.40}")
            return int(number)
        number *= self._scales.get(name, 1.0)
        if abs(number) > LARGEST_NUMBER:
            raise TooLargeError(f"{name} is impossibly large: {text:.40}. Correct it, or empty it")
        return number

    def _refuse_several_values(self, name: str, text: str) -> None:
        inner = contents(text)
        option = f"--column {name}={self._request.columns.get(name, name)}"
        if isinstance(inner, dict) and inner:
            raise ValueError(
                f"{name} is {text:.60}, which has named fields. Name the one to take, as in "
                f"{option}.{next(iter(inner))!s:.40}"
            )
        if isinstance(inner, list) and len(inner) > 1:
            raise ValueError(
                f"{name} is {text:.60}, a list of {len(inner)} values. Take the first with "
                f"{option}.0, or the last with {option}.-1"
            )


def _level(text: str) -> str | None:
    """Return a factor's level. A number has one spelling, so that 2, 2.0 and 2,0 are one level."""
    if text.casefold() in _NO_TEXT or _SPREADSHEET_ERROR.fullmatch(text):
        return None
    if _PLAIN_NUMBER.fullmatch(
        digits := unicodedata.normalize("NFKC", text).replace("\u2212", "-")
    ):
        return format(Decimal(digits.replace(",", ".")).normalize() + 0, "f")
    return text


def _cell_type(annotation: Any, column: Column) -> Any:
    """Return a number's type, or bool, or the ``Literal`` of the words allowed, or else str."""
    parts = (annotation, *get_args(annotation)) if column.type == "text" else ()
    words = next((part for part in parts if get_origin(part) is Literal), str)
    return {"float": float, "int": int, "bool": bool}.get(column.type, words)


def _scale(name: str, text: str, scalable: list[str]) -> float:
    try:
        factor = parse_number(text, NumberStyle(".,"))
    except ValueError:
        factor = None
    if name not in scalable or factor is None or factor <= 0:
        raise UserError(f"--scale {name}: give a positive factor for one of {', '.join(scalable)}.")
    return factor
