"""Finding belieflab's columns ("ours") among a table's columns ("theirs"), and reading the rows."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.factors import check_factor_name
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.request import Request
from belieflab.records.schema import TRIAL_COLUMNS
from belieflab.records.sheets.fields import field_of, only_item
from belieflab.records.sheets.reading import read_sheet
from belieflab.records.sheets.sheet import Sheet, fold

PRACTICE_COLUMN = "practice"
"""Not stored: it says whether a row belongs to the phase of that name."""


@dataclass(frozen=True, slots=True)
class TableRow:
    line: int
    cells: dict[str, str]
    """The cells that we read, under our names."""
    whole: str
    """All cells of the row, joined by NUL characters. That takes a tenth of a list's memory."""

    @property
    def all_cells(self) -> list[str]:
        return self.whole.split("\0")


@dataclass(frozen=True)
class SourceColumn:
    """The column that holds a value, and the path to it if the cells are JSON objects or lists."""

    index: int
    field: tuple[str, ...] = ()

    def cell(self, cells: list[str]) -> str:
        return field_of(cells[self.index], self.field)


def our_columns(kind: ImportKind) -> list[str]:
    columns = kind.description.trial_columns.items()
    stored = [
        name for name, one in columns if name != "experiment" and one.type not in ("list", "file")
    ]
    return [*stored, *kind.description.channels, PRACTICE_COLUMN]


def open_table(
    path: Path, kind: ImportKind, request: Request, left_out: Counter[str], notes: list[str]
) -> tuple[Sheet, list[TableRow]]:
    """Return the rows that may be trials, and count the others by reason."""
    ours, constants = our_columns(kind), request.constants(path)
    for name in request.factors:
        try:
            check_factor_name(name, [*ours, *TRIAL_COLUMNS, *kind.description.columns])
        except ValueError as error:
            raise UserError(f"In --factor: {error}, as in --factor group={name}.") from error
    ours += request.factors
    for name in (*request.columns, *constants, *request.scales):
        if name not in ours:
            raise UserError(
                f"'{name}' is not a column of {kind.name}. {suggest(name, ours)} "
                "Our name comes first, as in --column participant=Subject."
            )
    theirs = {name: name for name in ours if name not in constants} | dict(request.columns)
    theirs |= {name: column for name, column in request.factors.items() if name not in constants}
    wanted = [part for name in (*theirs.values(), *request.where) for part, _ in _splits(name)]
    sheet = read_sheet(path, wanted, request.sheet, request.separator)
    needed = {"participant", *kind.stimulus, kind.response, *request.columns, *request.factors}
    if channels := kind.description.channels:
        needed |= {"trial", *channels}
    for name in kind.boolean_channels:
        if theirs.get(name) == name and not sheet.has_column(name):
            raise UserError(
                f"{path} has no column '{name}'. Say which it is with --column {name}=NAME. If it "
                f"holds for every sample of every trial, add --value {name}=1."
            )
    taken = set(map(fold, request.columns.values()))
    if "condition" not in kind.known_labels():  # There it is only a label, and now a factor's.
        taken |= {"condition"} & set(map(fold, request.factors.values()))
    sources = {
        name: _source(sheet, their_name, None if name in request.factors else name)
        for name, their_name in theirs.items()
        if name in needed or (sheet.has_column(name) and fold(name) not in taken)
    }
    filters = {name: _source(sheet, name) for name in request.where}
    key_column = _opensesame_key_column(sheet, theirs.get(kind.response, ""))
    rows = []
    for line, cells in sheet.data_rows(left_out):
        own = {name: source.cell(cells) for name, source in sources.items()} | constants
        if key_column is not None and cells[key_column] == "None":
            own[kind.response] = ""
        rows.append(TableRow(line, own, "\0".join(cells)))
    for name, source in sources.items():
        if source.field and rows and not any(row.cells[name] for row in rows):
            raise UserError(
                f"No cell of '{sheet.header[source.index]}' in {path} has the field "
                f"'{'.'.join(source.field)}'. Check its spelling in --column {name}=..."
            )
    rows = _without_comments(rows, left_out)
    return sheet, _selected(sheet, rows, filters, request, left_out, notes)


def _splits(name: str) -> Iterator[tuple[str, tuple[str, ...]]]:
    """Yield the ways to read a dotted name as a column and a field, the longest column first."""
    parts = name.split(".")
    for length in range(len(parts), 0, -1):
        yield ".".join(parts[:length]), tuple(parts[length:])


def _source(sheet: Sheet, name: str, ours: str | None = None) -> SourceColumn:
    for column, field in _splits(name):
        if column and sheet.has_column(column):
            return SourceColumn(sheet.column(column), field)
    remedy = f"Say which column it is: --column {ours}=NAME." if ours == name else ""
    if ours == name == "participant":
        remedy += " Or give the ID with --value participant=ID or --from-name."
    return SourceColumn(sheet.column(name, remedy))


def _opensesame_key_column(sheet: Sheet, response: str) -> int | None:
    """Return the column with the key that belongs to OpenSesame's response time, if there is one.

    Where no key was pressed, OpenSesame logs the key "None" and the timeout as the response time.
    """
    key = response.replace("response_time", "response", 1)
    is_opensesame = "subject_nr" in sheet.header and response.startswith("response_time")
    return sheet.header.index(key) if is_opensesame and key in sheet.header else None


def _without_comments(rows: list[TableRow], left_out: Counter[str]) -> list[TableRow]:
    """Drop rows that start with "# ", unless several share that first cell, as with a label."""
    starts = {row.line: row.all_cells[0] for row in rows if row.whole.startswith("# ")}
    if len(starts) == len(rows):
        return rows
    uses = Counter(starts.values())
    comments = {line for line, start in starts.items() if uses[start] == 1}
    if comments:
        left_out["a comment, starting with #"] += len(comments)
    return [row for row in rows if row.line not in comments]


def _selected(
    sheet: Sheet,
    rows: list[TableRow],
    filters: Mapping[str, SourceColumn],
    request: Request,
    left_out: Counter[str],
    notes: list[str],
) -> list[TableRow]:
    """Apply ``--where``. A row needs one of the values given for each column."""
    reasons: dict[int, str] = {}
    for name, source in filters.items():
        cells = {row.line: _comparable(source.cell(row.all_cells)) for row in rows}
        present = set(cells.values())
        values = _listed(request.where[name], present)
        wanted = set(map(_comparable, values))
        column = ".".join((sheet.header[source.index], *source.field))
        reason = f"{column} is not {' or '.join(values)}"
        reasons = {line: reason for line, cell in cells.items() if cell not in wanted} | reasons
        notes += [
            f"No row of {sheet.path.name} has {column}={value}."
            for value in values
            if _comparable(value) not in present
        ]
    left_out.update(reasons[row.line] for row in rows if row.line in reasons)
    return [row for row in rows if row.line not in reasons]


def _listed(given: str | list[str], present: Collection[str | float]) -> list[str]:
    """Split each value of --where at its commas, unless a cell has exactly that value."""
    values: list[str] = []
    for value in [given] if isinstance(given, str) else given:
        values += [value] if _comparable(value) in present else map(str.strip, value.split(","))
    return values


def _comparable(cell: str) -> str | float:
    text = unicodedata.normalize("NFC", only_item(cell)).casefold()
    try:
        # float() would also take "nan", which equals nothing, and "1_2" for 12.
        return text if "nan" in text or "_" in text else float(text.replace(",", "."))
    except ValueError:
        return text
