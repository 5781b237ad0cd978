"""The notes with their history, which lets them follow a renamed session and be merged.

A row of the notes names a participant and a run, and both can change. So a hidden file stores, for
each row, the keys of its sessions, a checksum, and when it last changed. A row that no longer has
its checksum was edited by hand.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from pydantic import TypeAdapter

from belieflab.configs.errors import UserError
from belieflab.records import identity, names
from belieflab.records.folder.changes import Changes
from belieflab.records.notes.note import Note, Scope, standing_exclusions
from belieflab.records.notes.sheet import digest_of, read_sheet_of_notes, write_sheet_of_notes
from belieflab.records.provenance import time_after
from belieflab.records.schema import Header, Record


class RowHistory(Record):
    changed: str = ""
    """When the row last changed. Empty if it was typed by hand and has not changed since."""
    digest: str = ""
    """The checksum of the row as belieflab last wrote it. Empty once the row is deleted."""
    cells: tuple[str, str | None, int | None] | None = None
    """The ID, the experiment and the run in that row."""
    first_id: str = ""
    """The ID under which the note was made."""
    sessions: tuple[str, ...] = ()
    """The keys of the sessions that the note covered when it was made."""


_HISTORY = TypeAdapter(dict[str, RowHistory])


@dataclass
class NoteBook:
    """The present rows and the history of all rows, deleted ones too, each by its id."""

    rows: dict[str, Note]
    history: dict[str, RowHistory]

    @staticmethod
    def read(data: Path, headers: Sequence[Header]) -> "NoteBook":
        """Read a data folder's notes, and update the history of rows that were edited by hand."""
        rows = {note.id: note for note in read_sheet_of_notes(data)}
        book = NoteBook(rows, _read_history(data))
        if not (data / names.NOTES).exists() and any(row.digest for row in book.history.values()):
            raise UserError(
                f"{data / names.NOTES} is missing, and its exclusions with it. Restore it from a "
                f"backup. To go on without it, delete the hidden file {names.NOTES_HISTORY} beside "
                "it; a merge then brings in the other PC's notes."
            )
        for name in rows.keys() | book.history.keys():
            note, old = rows.get(name), book.history.get(name)
            if old and old.digest == (digest_of(note) if note else ""):
                continue
            changed = time_after([old.changed], _saved_at(data)) if old else ""
            if note is None:
                book.history[name] = RowHistory(changed=changed)
            elif old and old.cells == _names(note.scope):
                book.history[name] = old.model_copy(update={"changed": changed})
            else:
                book.history[name] = _first_history(note, headers, changed)
        book.follow(headers)
        return book

    def add(self, note: Note, headers: Sequence[Header]) -> None:
        note = replace(note, id=f"n{identity.new_key()[:12]}")
        self.rows[note.id] = note
        self.history[note.id] = _first_history(note, headers, time_after(()))

    def delete(self, unwanted: Callable[[Note], bool]) -> None:
        for note in filter(unwanted, list(self.rows.values())):
            del self.rows[note.id]
            self.history[note.id] = RowHistory(changed=time_after([self.history[note.id].changed]))

    def take_from(self, other: "NoteBook", is_wanted: Callable[[Note], bool]) -> None:
        """Merge another PC's notes. For each row, the later change or deletion wins."""
        for name in dict.fromkeys([*other.rows, *other.history]):
            theirs, own = other.history[name], self.history.get(name)
            if name in other.rows and not is_wanted(other.rows[name]):
                continue
            if own is None or theirs.changed > own.changed:
                self.history[name] = theirs
                if name in other.rows:
                    self.rows[name] = other.rows[name]
                else:
                    self.rows.pop(name, None)

    def follow(self, headers: Iterable[Header]) -> None:
        """Give each row the ID and the run that its sessions have now."""
        successors: dict[str, list[Header]] = {}
        for header in headers:
            for key in header.lineage:
                successors.setdefault(key, []).append(header)
        for name, note in self.rows.items():
            if (history := self.history[name]).sessions:
                own = [header for key in history.sessions for header in successors.get(key, ())]
                self.rows[name] = _followed(note, history.first_id, own)

    def save(self, changes: Changes) -> None:
        """Add the notes and their history to the pending changes, if either has changed."""
        standing_exclusions(list(self.rows.values()))  # Refuses what could not be read again.
        for name, note in self.rows.items():
            written = {"digest": digest_of(note), "cells": _names(note.scope)}
            self.history[name] = self.history[name].model_copy(update=written)
        if self.history != _read_history(changes.data):
            write_sheet_of_notes(
                changes.add_file(changes.data / names.NOTES), [*self.rows.values()]
            )
            history = _HISTORY.dump_json(self.history, indent=1, exclude_defaults=True)
            changes.write(changes.data / names.NOTES_HISTORY, history)


def _followed(note: Note, first_id: str, own: Sequence[Header]) -> Note:
    scope, keys = note.scope, frozenset(header.key for header in own)
    if scope.run is not None:
        scope = replace(scope, keys=keys, run=own[0].run if own else scope.run)
    elif own:
        own = _staying_with_the_person(own, first_id)
    if own:
        scope = replace(scope, participant=own[0].participant)
    return replace(note, scope=scope, made_on=keys, rests_on=frozenset(h.key for h in own))


def _staying_with_the_person(own: Sequence[Header], participant: str) -> Sequence[Header]:
    """Return the sessions that still belong to the person who once had this ID.

    If all of them were renamed, the person is taken to have gone with the last renaming. A session
    that was renamed earlier was someone else's.
    """
    since = ""
    while not (same := [h for h in own if names.same_person(h.participant, participant)]):
        departures = [
            (time, new_id, header)
            for header in own
            for (_, old_id, _), (time, new_id, _) in pairwise(identity.id_history(header))
            if time > since and names.same_person(old_id, participant)
        ]
        if not departures:  # Its import was corrected on two PCs, and the other one counts.
            return [header for header in own if header.participant == own[0].participant]
        since, participant = max(departure[:2] for departure in departures)
        own = [header for time, _, header in departures if time == since]
    return same


def _first_history(note: Note, headers: Sequence[Header], changed: str) -> RowHistory:
    keys = tuple(sorted(header.key for header in headers if note.scope.covers_session(header)))
    return RowHistory(changed=changed, first_id=note.scope.participant, sessions=keys)


def _names(scope: Scope) -> tuple[str, str | None, int | None]:
    return scope.participant, scope.experiment, scope.run


def _saved_at(data: Path) -> datetime:
    sheet = data / names.NOTES
    return datetime.fromtimestamp((sheet if sheet.exists() else data).stat().st_mtime, UTC)


def _read_history(data: Path) -> dict[str, RowHistory]:
    path = data / names.NOTES_HISTORY
    if not path.exists():
        return {}
    try:
        history = _HISTORY.validate_json(path.read_bytes())
        time_after(row.changed for row in history.values())
    except (ValueError, TypeError) as error:
        raise UserError(
            f"{path} is damaged. Delete it: the notes then count as {names.NOTES} has them."
        ) from error
    return history
