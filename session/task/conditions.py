"""Conditions from a spreadsheet, and their order."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from itertools import zip_longest
from math import ceil
from pathlib import Path
from typing import Any, get_args

from pydantic.fields import FieldInfo

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import check_size
from belieflab.records.random_stream import RandomStream
from belieflab.records.sheets.numbers import NumberStyle, number_styles, parse_number
from belieflab.records.sheets.reading import read_sheet
from belieflab.records.sheets.sheet import fold
from belieflab.session.task.settings import MAX_TRIALS

SHEET_LIMIT_MB = 5
Condition = dict[str, Any]
_SURELY_MEANT = 0.75
_POINTS = NumberStyle(".")
_SPREADSHEET_TRUTHS = {"wahr": True, "falsch": False}


def read_conditions(
    path: Path, declared: Mapping[str, FieldInfo], check: Callable[[Condition, str], Condition]
) -> tuple[list[Condition], list[str]]:
    """Return a table's rows, typed as the task's columns, and the titles of its other columns."""
    check_size(path, SHEET_LIMIT_MB)
    sheet = read_sheet(path, declared)
    names = _column_names(path, sheet.header, declared)
    rows = {
        line: list(zip_longest(names, cells, fillvalue=""))
        for line, cells in sheet.rows
        if any(cells) and cells != sheet.header
    }
    if not 0 < len(rows) <= MAX_TRIALS:
        raise UserError(f"{path} must have 1 to {MAX_TRIALS:,} conditions: it has {len(rows):,}.")
    numeric = {name for name, field in declared.items() if _holds(field, float, int)}
    numbers = {name: [dict(cells).get(name, "") for cells in rows.values()] for name in numeric}
    styles = number_styles(numbers, sheet.expects_point)
    conditions = []
    for line, cells in rows.items():
        place, condition = sheet.place(line), {}
        for name, cell in cells:
            try:
                if name in declared:
                    condition[name] = _value(cell, declared[name], styles.get(name, _POINTS))
                elif cell and not name:
                    raise ValueError(f"{cell!r:.40} is in a column without a name. Move it")
            except ValueError as error:
                where = f"{place}, {name}" if name else place
                raise UserError(f"{where}: {error}.") from error
        conditions.append(check(condition, place))
    return conditions, [name for name in names if name and name not in declared]


def ordered(
    conditions: Sequence[Condition], trials: int, order: str, random: RandomStream
) -> list[Condition]:
    """Return a condition for each trial. Their counts differ by one at the most."""
    rounds = [
        conditions if order == "sequential" else random.stream(number).shuffled(conditions)
        for number in range(ceil(trials / len(conditions)))
    ]
    chosen = [condition for one in rounds for condition in one][:trials]
    return random.stream("all").shuffled(chosen) if order == "full-random" else chosen


def _column_names(path: Path, header: list[str], declared: Mapping[str, FieldInfo]) -> list[str]:
    by_folded = {fold(name): name for name in declared}
    names = [by_folded.get(fold(title), str(title)) for title in header]
    absent = [name for name in declared if name not in names]
    for title in (name for name in names if name not in declared):
        if get_close_matches(title.casefold(), absent, cutoff=_SURELY_MEANT):
            raise UserError(
                f"{path} has a column {title!r:.40}, which the task's Columns do not declare. "
                + suggest(title, absent)
            )
    if not declared.keys() & set(names):
        raise UserError(f"{path} has no column that the task's Columns declare. Declare them.")
    if twice := [name for name in names if name and names.count(name) > 1]:
        raise UserError(f"{path} has two columns '{twice[0]}'. Delete one.")
    return names


def _value(cell: str, field: FieldInfo, style: NumberStyle) -> Any:
    value: Any = str(cell) or None
    if _holds(field, float, int):
        value = parse_number(cell, style)
    elif _holds(field, bool):
        value = _SPREADSHEET_TRUTHS.get(cell.casefold(), value)
    elif cell.startswith(("[", "(")) and not _holds(field, str):  # A position, or a colour.
        value = [parse_number(part.strip(), _POINTS) for part in cell.strip("[]()").split(",")]
    if value is None and not _holds(field, type(None)):
        raise ValueError("the cell has no value. Fill it in, or add to the column's type '| None'")
    return value


def _holds(field: FieldInfo, *types: type) -> bool:
    return any(one in types for one in (field.annotation, *get_args(field.annotation)))
