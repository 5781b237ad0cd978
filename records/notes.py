"""What a lab says about its participants, beside their sessions: notes and exclusions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records import names
from belieflab.records.data_lock import hold_data
from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.lists import Row, read_list, whole_number, write_list
from belieflab.records.schema import Header
from belieflab.records.session import Session, readable_headers

NOTE, EXCLUDE, INCLUDE = ACTIONS = ("note", "exclude", "include")
_COLUMNS = ("time", "participant", "action", "experiment", "run", "text")


@dataclass(frozen=True)
class Note:
    """One row of the notes. Without an experiment or a run, it is about all of them."""

    time: str
    participant: str
    action: str
    experiment: str | None
    run: int | None
    text: str
    added_columns: Row = field(default_factory=dict, compare=False)

    @property
    def about(self) -> str:
        task = f", {self.experiment}" if self.experiment else ""
        return (self.participant or "The study") + task + (f" run {self.run}" if self.run else "")

    def covers(self, other: "Header | Note") -> bool:
        return (
            names.same_person(self.participant, other.participant)
            and self.experiment in (None, other.experiment)
            and self.run in (None, other.run)
        )


@dataclass(frozen=True)
class Notes:
    """A data folder's notes, with the exclusions among them that have not been taken back."""

    entries: tuple[Note, ...] = ()
    exclusions: tuple[Note, ...] = ()
    withdrawals: int = 0

    def exclusion_of(self, header: Header) -> Note | None:
        return next((note for note in self.exclusions if note.covers(header)), None)

    def wording(self, note: Note) -> str:
        """Return a note's text, led by what it does."""
        if note.action == EXCLUDE:
            return f"Excluded{' for a time' * (note not in self.exclusions)}: {note.text}"
        return "Included again: " * (note.action == INCLUDE) + note.text


def read_notes(data: Path) -> Notes:
    path = data / names.NOTES
    for copy in (path.with_suffix(suffix) for suffix in (".xlsx", ".xls", ".ods")):
        if copy.exists():
            raise UserError(
                f"{copy} is never read, so an exclusion in it would not count. Save it as CSV, "
                f"in the place of {path.name}, and delete the workbook."
            )
    rows = read_list(path, _COLUMNS)
    entries = [_parse(row, f"{path}, line {line}") for line, row in rows.items()]
    return Notes(tuple(entries), standing_exclusions(entries, path), len(names.withdrawn(data)))


@contextmanager
def editing_notes(data: Path) -> Iterator[list[Note]]:
    """Give the notes as a list, and save what has become of it."""
    path = data / names.NOTES
    with hold_data(data):
        before = read_notes(data).entries
        entries = list(before)
        yield entries
        if tuple(entries) != before:
            standing_exclusions(entries, path)
            write_list(path, _COLUMNS, [_row(note) for note in entries])


def check_exclusions(notes: Notes, data: Path) -> None:
    """Refuse an exclusion that fits no session: whoever was meant would be counted in silence."""
    headers = list(readable_headers(data)[0].values()) if notes.exclusions else []
    for note in notes.exclusions:
        if not any(map(note.covers, headers)):
            raise UserError(
                f"{data / names.NOTES} excludes {note.about}, but there is no such session. "
                "Correct that row, or delete it if the session is gone."
            )


def notes_for(sessions: Sequence[Session]) -> Notes:
    """Return the checked notes of the data folder that some sessions lie in."""
    found = []
    for data in dict.fromkeys(names.data_folder(session.folder) for session in sessions):
        found.append(read_notes(data))
        check_exclusions(found[-1], data)
    return Notes(
        tuple(note for notes in found for note in notes.entries),
        tuple(note for notes in found for note in notes.exclusions),
        sum(notes.withdrawals for notes in found),
    )


def standing_exclusions(entries: Sequence[Note], path: Path) -> tuple[Note, ...]:
    """Go by the times and not by the rows' order, which sorting or merging changes."""

    def rank(index: int) -> tuple[float, int]:
        note = entries[index]
        try:
            return datetime.fromisoformat(note.time).timestamp(), index
        except (ValueError, OSError, OverflowError):
            raise UserError(
                f"In {path}, {note.participant} is both excluded and included, and the time "
                f"{note.time!r:.40} does not say which came last. Write it as 2030-01-31T14:00, "
                "or delete the row that no longer holds."
            ) from None

    inclusions = [index for index, note in enumerate(entries) if note.action == INCLUDE]
    return tuple(
        note
        for index, note in enumerate(entries)
        if note.action == EXCLUDE
        and not any(entries[i].covers(note) and rank(i) > rank(index) for i in inclusions)
    )


def _parse(row: Row, where: str) -> Note:
    action, experiment = row["action"].casefold() or NOTE, row["experiment"].casefold()
    participant = row["participant"]
    if participant[:4].casefold() == "sub-":
        participant = participant[4:]
    if action not in ACTIONS:
        raise UserError(f"{where}: there is no action {action!r:.40}. {suggest(action, ACTIONS)}")
    if experiment and experiment not in TRIAL_TYPES:
        hint = suggest(experiment, TRIAL_TYPES)
        raise UserError(f"{where}: there is no experiment {experiment!r:.40}. {hint}")
    if action != NOTE and not (participant and row["text"]):
        raise UserError(f"{where}: '{action}' needs a participant, and a reason under 'text'.")
    if not row["text"]:  # As when a whole row was typed into one cell.
        raise UserError(f"{where} has nothing under 'text'. Give each part its own column.")
    if row["run"] and not experiment:
        raise UserError(f"{where}: a run needs its experiment. Fill that in, or leave both empty.")
    run = whole_number(row, "run", where) if row["run"] else None
    added = {name: cell for name, cell in row.items() if name not in _COLUMNS}
    return Note(row["time"], participant, action, experiment or None, run, row["text"], added)


def _row(note: Note) -> dict[str, object]:
    # With its folder's prefix an ID survives Excel, which would turn 007 into 7.
    participant = note.participant and f"sub-{note.participant}"
    own = {name: getattr(note, name) for name in _COLUMNS}
    return own | {"participant": participant} | note.added_columns
