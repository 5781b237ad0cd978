"""From a table's text to each participant's checked trials."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from math import isfinite
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from belieflab.configs.errors import UserError
from belieflab.records.columns import Column
from belieflab.records.importing.cells import TRUTH, CellReader
from belieflab.records.importing.columns import PRACTICE_COLUMN, TableRow, open_table
from belieflab.records.importing.equal_rows import copied_lines
from belieflab.records.importing.kind import ImportKind, Values
from belieflab.records.importing.labels import label_trials, levels_in, number_trials
from belieflab.records.importing.request import Request
from belieflab.records.importing.samples import gather_samples
from belieflab.records.importing.summaries import find_summaries, is_units_row
from belieflab.records.schema import MARKED_INVALID, Trial
from belieflab.records.sheets.numbers import is_missing
from belieflab.records.sheets.sheet import Sheet
from belieflab.records.stored_columns import record_type

_NAMED_RESPONSES = 20
_LEVEL = Column(type="text")


@dataclass
class ImportedTable:
    """What one file holds."""

    path: Path
    sessions: list[list[Trial]] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    notes: list[str] = field(default_factory=list)
    assumed: dict[str, float] = field(default_factory=dict)
    """The columns that neither the table nor the user gave, with the protocol's values."""
    levels: dict[str, list[str]] = field(default_factory=dict)
    """Each factor's levels, in the order in which they first appear."""


def read_table(path: Path, kind: ImportKind, request: Request) -> ImportedTable:
    """Read and check a file. Every row becomes a trial, or is counted with its reason."""
    table = ImportedTable(path)
    sheet, rows = open_table(path, kind, request, table.left_out, table.notes)
    # Left unread, the column of a factor that the protocol declares would pool its levels.
    declared = (name for name in kind.protocol().get("factors", ()) if name not in request.factors)
    if found := {name: name for name in declared if sheet.has_column(name)}:
        return read_table(path, kind, replace(request, factors=found | dict(request.factors)))
    reader = CellReader(sheet, rows, kind, request)
    if kind.description.samples:
        rows, samples, cut_short = gather_samples(
            sheet, rows, reader, kind, request, table.left_out
        )
    else:
        rows, samples, cut_short = _trial_rows(table, sheet, rows, reader, kind, request), {}, {}
    _ignore_other_practice_column(table, rows, request)
    trials, faults = {}, {}
    for row in rows:
        with _naming(sheet.place(row.line)):
            trials[row.line], fault = reader.read(row)
        if fault:
            faults[row.line] = fault
    for line, own_samples in samples.items():
        trials[line][str(kind.description.samples)] = own_samples
    for line, reason in cut_short.items():
        trials[line].setdefault("void_reason", reason)
    if faults:
        _name_unread_responses(table, sheet, rows, faults, kind.response)
    with _naming(str(path)):
        for line in copied_lines(rows, trials, kind.response in reader.measured, request.repeats):
            table.left_out["the same trial again"] += 1
            del trials[line]
        phase_order = label_trials(trials, kind.known_labels(), reader.labels, table.notes)
        table.levels = {name: levels_in(trials, name, table.notes) for name in request.factors}
    del rows
    sessions: dict[tuple[Any, ...], list[Values]] = defaultdict(list)
    for line, values in trials.items():
        with _naming(sheet.place(line)):
            derived = _derived(values, kind)
        table.assumed |= {name: derived[name] for name in kind.assumable if name not in values}
        values |= derived | values | _validity(values, kind, faults.get(line))
        sessions[values["participant"], values.get("run"), values["source"]].append(values)
    for (participant, *_), own in sessions.items():
        with _naming(f"{path}, participant {participant}"):
            kind.check(own)
        fixed: Values = {"experiment": kind.name, "run": 1}
        numbered = number_trials(own, phase_order, table.notes)
        with _naming(f"{path}, participant {participant}"):
            table.sessions.append([_trial(kind, row | fixed, request.factors) for row in numbered])
    return table


def _trial(kind: ImportKind, values: Values, factors: Collection[str]) -> Trial:
    """Validate a row against the task's columns, and return it as it will be read from the log."""
    levels = {name: values.pop(name, None) for name in factors}
    try:
        checked = kind.trial_type(**values)
    except ValidationError as error:
        first = error.errors()[0]
        name = first["loc"][0] if first["loc"] else "a value"
        raise ValueError(
            f"{name} of trial {values['trial']} does not fit its column. {first['msg']}"
        ) from error
    columns = dict.fromkeys(factors, _LEVEL) | kind.description.columns
    return record_type(columns).model_validate(checked.model_dump(mode="json") | levels)


def _trial_rows(
    table: ImportedTable,
    sheet: Sheet,
    rows: list[TableRow],
    reader: CellReader,
    kind: ImportKind,
    request: Request,
) -> list[TableRow]:
    """Return the rows that are trials, and count the others by their reason."""
    if rows and is_units_row(rows, reader.measured):
        table.left_out["units or labels under the header"] += 1
        rows = rows[1:]
    summaries, doubtful = find_summaries(rows, reader, kind.response)
    if request.summaries == "drop":
        summaries |= dict.fromkeys(doubtful, "a summary row")
    unsettled = set(doubtful) if request.summaries is None else set()
    trials = []
    for row in rows:
        with _naming(sheet.place(row.line)):
            reason = summaries.get(row.line) or reader.why_no_trial(row)
        if reason:
            table.left_out[reason] += 1
        elif row.line in unsettled:
            raise UserError(
                f"{sheet.place(row.line)} may be a trial, or a total, mean or SD of other rows. "
                "Add --summaries keep if it is a trial, or --summaries drop if it is not."
            )
        else:
            trials.append(row)
    if not trials:
        counts = "; ".join(f"{count}: {reason}" for reason, count in table.left_out.items())
        raise UserError(f"{table.path} has no trials. Rows left out: {counts or 'none'}.")
    return trials


def _ignore_other_practice_column(
    table: ImportedTable, rows: list[TableRow], request: Request
) -> None:
    """Ignore a column called "practice" that holds more than yes and no, such as hours."""
    words = {row.cells.get(PRACTICE_COLUMN, "").casefold() for row in rows}
    is_asked_for = PRACTICE_COLUMN in (*request.columns, *request.values)
    if not is_asked_for and not all(word in TRUTH or is_missing(word) for word in words):
        table.notes.append("The column practice holds more than yes and no, and was not read.")
        for row in rows:
            del row.cells[PRACTICE_COLUMN]


def _name_unread_responses(
    table: ImportedTable,
    sheet: Sheet,
    rows: list[TableRow],
    faults: Mapping[int, str],
    response: str,
) -> None:
    """Note each response that cannot be read, such as "70+". Refuse the table if most cannot."""
    unread = [row for row in rows if row.line in faults]
    named = [
        f"{sheet.place(row.line)}: {faults[row.line]} ({row.cells[response]!r:.40})"
        for row in unread[:_NAMED_RESPONSES]
    ]
    answered = sum(not is_missing(row.cells[response]) for row in rows)
    if 2 * len(unread) > answered:
        raise UserError(
            f"{named[0]}, and {len(unread)} of {answered} responses cannot be read. Take any units "
            f"out of the cells, or name the right column with --column {response}=NAME."
        )
    table.notes += [f"{text}, so the trial is invalid." for text in named]
    if more := len(unread) - len(named):
        table.notes.append(f"{table.path} has {more} more responses that cannot be read.")


def _derived(values: Values, kind: ImportKind) -> Values:
    derived = kind.complete(values)
    if not all(isfinite(value) for value in derived.values() if isinstance(value, float)):
        raise OverflowError
    return derived


def _validity(values: Values, kind: ImportKind, fault: str | None) -> Values:
    response = kind.response
    reason = values.get("void_reason") or kind.impossible(values)
    if not values.get("valid", True):
        reason = reason or MARKED_INVALID
    elif response not in values:
        reason = fault or f"{response} is missing or infinite"
    elif kind.only_positive and isinstance(values[response], float) and values[response] <= 0:
        reason = f"{response} is zero or negative"
    return {"valid": reason is None, "void_reason": reason}


@contextmanager
def _naming(place: str) -> Iterator[None]:
    """Turn a ValueError or an ArithmeticError into a UserError that names the file and row."""
    try:
        yield
    except ValueError as error:
        raise UserError(f"{place}: {str(error).removesuffix('.')}.") from error
    except ArithmeticError as error:
        raise UserError(
            f"{place}: a number is too large or too small to compute with. Correct it, or empty it."
        ) from error
