"""Correcting the ID of a person or of one session."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity, names
from belieflab.records.design.factors import design_conflicts
from belieflab.records.folder.changes import changing
from belieflab.records.folder.survey import survey
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.notes import Notes, read_notes
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.note import Scope
from belieflab.records.provenance import time_after
from belieflab.records.schema import Correction, Header
from belieflab.records.session import read_header, read_session
from belieflab.records.writer import remake_table_if_due
from belieflab.study.managing.choosing import choose_sessions
from belieflab.study.monitoring.report import write_report


@dataclass(frozen=True)
class Renaming:
    changed: list[tuple[Header, Header]]
    """Each session before and after. Others of the new ID may have got another run number."""
    joined: list[Header]
    """The sessions that the new ID had already."""
    notes_before: Notes
    notes_after: Notes
    conflicts: list[str]
    """Where the sessions of the new ID do not fit one person in the design."""


def rename(data: Path, scope: Scope, new_id: str) -> Renaming:
    """Record another ID beside each log in the scope, and move the sessions to its folder."""
    new_id = names.clean_participant_id(new_id)
    with changing(data) as changes:
        found = survey(data)
        if found.unreadable:
            raise UserError(found.unreadable[0])
        headers = _headers(found.sessions, (scope.participant, new_id))
        scope, sessions = choose_sessions(data, headers, scope)
        if read_withdrawals(data).of_id(new_id):
            raise UserError(f"{new_id} has withdrawn, and the ID is not used again.")
        chosen = {session.folder: session.header for session in sessions}
        others = {folder: header for folder, header in headers.items() if folder not in chosen}
        joined = [h for h in others.values() if names.same_person(h.participant, new_id)]
        if joined:
            new_id = joined[0].participant
        if new_id == scope.participant and not any(
            map(identity.changed_by_hand, chosen.values(), chosen)
        ):
            raise UserError(f"{scope} has the ID {new_id} already.")
        is_whole = not any(map(Scope(scope.participant).covers_session, others.values()))

        time = time_after(one.time for header in chosen.values() for one in header.corrections)
        renamed = [_renamed(header, new_id, is_whole, time) for header in chosen.values()]
        after = identity.with_distinct_runs([*others.values(), *renamed])
        changes.respell(new_id)
        changed, new_folders = [], []
        for (folder, old), new in zip((others | chosen).items(), after, strict=True):
            if new != old:
                changed.append((old, new))
                new_folders.append(changes.correct_session(folder, new))
        notes_before = read_notes(data, list(headers.values()))
        book = NoteBook.read(data, list(headers.values()))
        book.follow(after)
        book.save(changes)
    refresh_copies(new_folders)
    notes = read_notes(data, after)
    conflicts = conflicts_of(data, [new_id], notes)
    return Renaming(changed, joined, notes_before, notes, conflicts)


def conflicts_of(data: Path, participants: Iterable[str], notes: Notes) -> list[str]:
    """Say who of some participants is now in two groups, or has one visit twice."""
    sessions = []
    for name in participants:
        for folder in survey(names.participant_folder(data, name)).sessions:
            with suppress(UserError):  # 'status' names what cannot be read.
                if read_header(folder).levels:
                    sessions.append(read_session(folder, skip_damaged=True))
    return design_conflicts(one for one in sessions if not notes.exclusion_of(one.header))


def refresh_copies(folders: Iterable[Path]) -> None:
    """Make the table and the quality report of sessions again, which may show an earlier ID."""
    for folder in folders:
        with suppress(UserError, OSError):  # Their own commands can make them later.
            is_stale = remake_table_if_due(folder)
            if is_stale and (folder / names.QUALITY).exists():
                write_report(read_session(folder))


def _headers(folders: list[Path], concerned: tuple[str, str]) -> dict[Path, Header]:
    """Read the headers. A damaged one is an error only in the folders of the two IDs concerned."""
    headers = {}
    for folder in folders:
        try:
            headers[folder] = read_header(folder)
        except UserError:
            if any(names.same_person(names.folder_owner(folder.parent), n) for n in concerned):
                raise
    seen: dict[str, Path] = {}
    for folder, header in headers.items():
        if (first := seen.setdefault(header.key, folder)) != folder:
            raise UserError(
                f"{first} and {folder} both hold {header.label}. Move the copy out of the data "
                "folder, or it would count twice."
            )
    return headers


def _renamed(header: Header, new_id: str, is_whole_person: bool, time: str) -> Header:
    """Return a header with the new ID. If it had that ID before, it gets its old run back."""
    earlier = [
        run for _, name, run in identity.id_history(header) if names.same_person(name, new_id)
    ]
    run = earlier[-1] if earlier else header.run if is_whole_person else 1
    return identity.with_corrections(header, [Correction(time=time, participant=new_id, run=run)])
