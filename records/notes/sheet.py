"""``notes-and-exclusions.csv``: the notes as people read and edit them."""

import json
from dataclasses import replace
from hashlib import sha256
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records import names
from belieflab.records.folder.survey import describe_conflict_copy, is_copy_of
from belieflab.records.notes.note import ACTIONS, NOTE, Note, Scope
from belieflab.records.sheets.lists import Row, read_list, whole_number, write_list

_NEEDED = ("time", "participant", "action", "experiment", "run", "text")
# Two columns for the trials, since a spreadsheet would turn 3-7 into a date.
_COLUMNS = (*_NEEDED, "phase", "first_trial", "last_trial", "id")


def read_sheet_of_notes(data: Path) -> list[Note]:
    """Return the notes. A row without a unique id gets one that is a hash of its content."""
    path = data / names.NOTES
    _refuse_other_versions(data)
    notes: dict[str, Note] = {}
    for line, row in read_list(path, _NEEDED).items():
        note = _parse(row, f"{path}, line {line}")
        name = note.id
        while not name or name in notes:  # A row may have been copied, with its id.
            name = f"n{digest_of(replace(note, id=name, added_columns={}))}"
        notes[name] = replace(note, id=name)
    return list(notes.values())


def write_sheet_of_notes(path: Path, notes: list[Note]) -> None:
    write_list(path, _NEEDED, [_row(note) for note in notes])


def digest_of(note: Note) -> str:
    cells = sorted((name, str(cell)) for name, cell in _row(note).items() if cell)
    return sha256(json.dumps(cells).encode("ascii")).hexdigest()[:12]


def _refuse_other_versions(data: Path) -> None:
    for path in sorted(data.glob("*")):
        if path.stem == Path(names.NOTES).stem and path.suffix in (".xlsx", ".xls", ".ods"):
            raise UserError(
                f"{path} is never read, so an exclusion in it would not count. Save it as CSV, "
                f"in the place of {names.NOTES}, and delete the workbook."
            )
        if is_copy_of(path, names.NOTES):
            raise UserError(describe_conflict_copy(path))


def _parse(given: Row, where: str) -> Note:
    row = dict.fromkeys(_COLUMNS, "") | {name.casefold(): cell for name, cell in given.items()}
    action, experiment = row["action"].casefold() or NOTE, row["experiment"].casefold()
    participant = row["participant"]
    if participant[:4].casefold() == "sub-":
        participant = participant[4:]
    if action not in ACTIONS:
        raise UserError(f"{where}: there is no action {action!r:.40}. {suggest(action, ACTIONS)}")
    if action != NOTE and not (participant and row["text"]):
        raise UserError(f"{where}: '{action}' needs a participant, and a reason under 'text'.")
    if not row["text"]:  # As when a whole row was typed into one cell.
        raise UserError(f"{where} has nothing under 'text'. Give each part its own column.")
    if row["run"] and not experiment:
        raise UserError(f"{where}: a run needs its experiment. Fill that in, or leave both empty.")
    run = whole_number(row, "run", where) if row["run"] else None
    trials = None
    if row["first_trial"] or row["last_trial"]:
        trials = whole_number(row, "first_trial", where), whole_number(row, "last_trial", where)
        if trials[0] > trials[1] or not run:
            raise UserError(
                f"{where}: trials need their run, and the first must not be the higher."
            )
    scope = Scope(participant, experiment or None, run, row["phase"] or None, trials)
    added = {name: cell for name, cell in given.items() if name.casefold() not in _COLUMNS}
    return Note(row["time"], scope, action, row["text"], row["id"], added)


def _row(note: Note) -> dict[str, object]:
    scope = note.scope
    first_trial, last_trial = scope.trials or (None, None)
    return {
        "time": note.time,
        # With its folder's prefix an ID survives Excel, which would turn 007 into 7.
        "participant": f"sub-{scope.participant}" if scope.participant else "",
        "action": note.action,
        "experiment": scope.experiment,
        "run": scope.run,
        "text": note.text,
        **note.added_columns,
        "phase": scope.phase,
        "first_trial": first_trial,
        "last_trial": last_trial,
        "id": note.id,
    }
