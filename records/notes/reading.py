"""Reading a data folder's notes, and checking them against its sessions."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity, names
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.note import Notes, standing_exclusions
from belieflab.records.schema import Header
from belieflab.records.session import Session, read_session, readable_headers


def read_notes(data: Path, headers: Sequence[Header] | None = None) -> Notes:
    """Return the notes, each under the ID and the run that its sessions have now."""
    if headers is None:
        headers = list(_headers_if_noted(data).values())
    entries = tuple(NoteBook.read(data, headers).rows.values())
    try:
        exclusions = standing_exclusions(entries)
    except UserError as error:
        raise UserError(f"In {data / names.NOTES}, {error}") from None
    withdrawn = [mark.participant for mark in read_withdrawals(data).marks]
    ids = {name for header in headers for name in identity.ids_of(header)} | set(withdrawn)
    return Notes(entries, exclusions, len(withdrawn), tuple(sorted(ids)))


def check_exclusions(notes: Notes, data: Path, headers: Mapping[Path, Header]) -> None:
    """Refuse an exclusion that matches no data: after a typo, the data would silently count."""
    for scope in (note.scope for note in notes.exclusions):
        folders = [folder for folder, header in headers.items() if scope.covers_session(header)]
        sessions = (read_session(folder, skip_damaged=True, misplaced=True) for folder in folders)
        if not folders:
            missing = "session"
        elif scope.is_partial and not any(
            scope.covers_event(e) for s in sessions for e in s.events
        ):
            missing = "trial"
        else:
            continue
        raise UserError(
            f"{data / names.NOTES} excludes {scope}, but there is no such {missing}. "
            f"Correct that row, or delete it if the {missing} is gone."
        )


def notes_for(sessions: Sequence[Session]) -> Notes:
    """Return the checked notes of the data folder that some sessions lie in."""
    found = []
    for data in dict.fromkeys(names.data_folder(session.folder) for session in sessions):
        headers = _headers_if_noted(data)
        found.append(read_notes(data, list(headers.values())))
        check_exclusions(found[-1], data, headers)
    return Notes(
        tuple(note for notes in found for note in notes.entries),
        tuple(note for notes in found for note in notes.exclusions),
        sum(notes.withdrawals for notes in found),
        tuple(name for notes in found for name in notes.ids),
    )


def _headers_if_noted(data: Path) -> dict[Path, Header]:
    return readable_headers(data)[0] if (data / names.NOTES).exists() else {}
