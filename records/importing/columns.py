"""Finding our columns in a table, and taking its rows under our names."""

from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.request import Request
from belieflab.records.importing.sheets import Sheet, fold, read_sheet
from belieflab.records.importing.summaries import is_summary_word
from belieflab.records.kinds import TRIAL_TYPES

TextRow = tuple[int, dict[str, str]]
_NOT_READ = ("experiment", "path", "frames_m", "depth_file", "phases_rad")


def our_columns(kind: ImportKind) -> list[str]:
    return [name for name in TRIAL_TYPES[kind.name].model_fields if name not in _NOT_READ]


def open_table(
    path: Path, kind: ImportKind, request: Request, left_out: Counter[str]
) -> tuple[Sheet, list[TextRow]]:
    """Return the rows that may be trials, and count the others by reason."""
    ours, constants = our_columns(kind), request.constants(path)
    for name in (*request.columns, *constants, *request.scales):
        if name not in ours:
            raise UserError(
                f"'{name}' is not a column of {kind.name}. {suggest(name, ours)} "
                "Our name comes first, as in --column participant=Subject."
            )
    theirs = {name: name for name in ours if name not in constants} | dict(request.columns)
    sheet = read_sheet(path, [*theirs.values(), *request.where], request.sheet)
    needed = {"participant", *kind.stimulus, kind.response, *request.columns}
    taken = set(map(fold, request.columns.values()))
    places = {}
    for name, their_name in theirs.items():
        if name in needed or (fold(name) in set(map(fold, sheet.header)) - taken):
            places[name] = _place(path, sheet.header, their_name, name)
    filters = {_place(path, sheet.header, name): value for name, value in request.where.items()}
    rows = [
        (line, {name: cells[place] for name, place in places.items()} | constants)
        for line, cells in _data_rows(path, sheet, filters, left_out)
    ]
    return sheet, rows


def _place(path: Path, header: list[str], name: str, ours: str | None = None) -> int:
    exact = [index for index, cell in enumerate(header) if cell == name]
    places = exact or [index for index, cell in enumerate(header) if fold(cell) == fold(name)]
    if len(places) > 1:
        raise UserError(f"{path} has {len(places)} columns called '{name}'. Rename all but one.")
    if not places:
        remedy = f" Say which column it is: --column {ours}=NAME." if ours == name else ""
        if ours == name == "participant":
            remedy += " Or give the ID with --value participant=ID or --from-name."
        raise UserError(
            f"{path} has no column '{name}'. {suggest(name, filter(None, header))}{remedy}"
        )
    return places[0]


def _data_rows(
    path: Path, sheet: Sheet, filters: Mapping[int, str], left_out: Counter[str]
) -> Iterator[tuple[int, list[str]]]:
    header = sheet.header
    width = max(index for index, cell in enumerate(header) if cell) + 1
    for line, cells in sheet.rows:
        first = next(filter(None, cells), "")
        if not first:
            left_out["blank"] += 1
        elif list(map(fold, cells[:width])) == list(map(fold, header[:width])):
            left_out["the header again"] += 1
        elif is_summary_word(first):
            left_out[f"a summary row ('{first}')"] += 1
        elif (len(cells) < width and not any(cells[1:])) or first.startswith("# "):
            left_out["a note, not a row of the table"] += 1
        elif any(cells[len(header) :]) and not sheet.typed_numbers:
            raise UserError(
                f"{path}, line {line} has {len(cells)} cells under {len(header)} column names. "
                "If commas both separate the cells and mark decimals, save the table with "
                "semicolons or as .xlsx."
            )
        else:
            cells += [""] * (width - len(cells))
            failed = [i for i, value in filters.items() if not _same_cell(cells[i], value)]
            if failed:
                left_out[f"{header[failed[0]]} is not {filters[failed[0]]}"] += 1
            else:
                yield line, cells


def _same_cell(cell: str, wanted: str) -> bool:
    try:
        return float(cell.replace(",", ".")) == float(wanted.replace(",", "."))
    except ValueError:
        return cell.casefold() == wanted.casefold()
