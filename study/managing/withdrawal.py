"""Removing everything about a participant who withdraws."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity, names
from belieflab.records.folder.changes import changing
from belieflab.records.folder.locks import refuse_if_running
from belieflab.records.folder.overlaps import with_unrecorded_replacements
from belieflab.records.folder.survey import is_conflict_copy, is_session_file, survey
from belieflab.records.folder.withdrawals import Withdrawal, read_withdrawals
from belieflab.records.notes import Note
from belieflab.records.notes.book import NoteBook
from belieflab.records.schema import Header
from belieflab.records.session import Session, read_session
from belieflab.study.folder import Study
from belieflab.study.managing.choosing import spelled_as_known
from belieflab.study.managing.leftovers import files_that_name
from belieflab.study.outputs import PersonalOutputs, outputs_about, using_outputs


@dataclass(frozen=True)
class ParticipantData:
    """All that a withdrawal would delete."""

    data: Path
    participant: str
    ids: list[str]
    """Every ID that a session of theirs has had."""
    sessions: dict[Path, Header | None]
    """A damaged session has no header."""
    notes: NoteBook
    outputs: PersonalOutputs
    others: dict[Path, Header | None]

    def is_about_them(self, note: Note) -> bool:
        return names.same_person(note.scope.participant, self.participant)


def find_participant_data(
    data: Path, participant: str, also: Sequence[Path] = ()
) -> ParticipantData:
    """Look in the data folder, the study folder, and wherever results or exports were written."""
    counting, damaged = _read_all([data])
    replaced, also_damaged = _read_all(sorted(data.glob(f"{names.REPLACED}/*")))
    notes = NoteBook.read(data, [session.header for session in counting])
    counting = with_unrecorded_replacements(counting, replaced)
    headers: dict[Path, Header | None] = dict.fromkeys(damaged + also_damaged)
    headers |= {session.folder: session.header for session in counting + replaced}

    successors = {key: s.header.participant for s in counting for key in s.header.lineage}
    owners = {folder: names.folder_owner(folder.parent) for folder in headers}
    owners |= {s.folder: successors.get(s.header.key, s.header.participant) for s in replaced}
    owners |= {session.folder: session.header.participant for session in counting}
    withdrawals = read_withdrawals(data)
    known = [*owners.values(), *(mark.participant for mark in withdrawals.marks)]
    known += [note.scope.participant for note in notes.rows.values()]
    participant = names.clean_participant_id(participant)
    participant = spelled_as_known(
        participant, list(filter(None, known)), data, [session.header for session in counting]
    )
    own = {f: headers[f] for f, name in owners.items() if names.same_person(name, participant)}
    ids = [participant, *(n for h in own.values() if h for n in identity.ids_of(h))]
    ids = list({name.casefold(): name for name in ids}.values())
    others = {folder: header for folder, header in headers.items() if folder not in own}
    return ParticipantData(
        data, participant, ids, own, notes, outputs_about(data, ids, also), others
    )


def withdraw(
    data: Path, participant: str, also: Sequence[Path], tell: Callable[[str], None]
) -> list[str]:
    """Delete a participant's data, and return what the user must still check by hand.

    If this is interrupted, the same call finishes it. Results are deleted before the sessions,
    since only the sessions record the earlier IDs under which results may hold the person.
    """
    with using_outputs(data, tell):
        with changing(data) as changes:
            traces = find_participant_data(data, participant, also)
            for folder in traces.sessions:
                refuse_if_running(folder)
            traces.outputs.delete()
            for folder in traces.sessions:
                for path in _our_files(folder):
                    changes.delete(path)
            traces.notes.delete(traces.is_about_them)
            traces.notes.save(changes)
            mark = _mark(traces)
            changes.write(names.withdrawal_file(data, mark.participant), mark.file_bytes())
        for folder in traces.sessions:
            inner = (folder / name for name in names.SESSION_FOLDERS)
            for emptied in (*inner, folder, *folder.parents[:3]):
                if emptied.is_relative_to(data) and emptied != data:
                    with suppress(OSError):
                        emptied.rmdir()
        return _left_for_the_user(traces, also)


def _read_all(roots: Sequence[Path]) -> tuple[list[Session], list[Path]]:
    """Return the sessions, and those too damaged to say whose they are."""
    sessions, damaged = [], []
    for found in map(survey, roots):
        if found.unreadable:
            raise UserError(found.unreadable[0])
        for folder in found.sessions:
            try:
                sessions.append(read_session(folder, skip_damaged=True, misplaced=True))
            except UserError:
                damaged.append(folder)
    return sessions, damaged


def _our_files(folder: Path) -> list[Path]:
    paths = [path for name in ("", *names.SESSION_FOLDERS) for path in (folder / name).glob("*")]
    return [
        path
        for path in paths
        if path.is_file()
        and (is_session_file(path) or is_conflict_copy(path) or names.is_hidden_file(path))
    ]


def _mark(traces: ParticipantData) -> Withdrawal:
    """Return the withdrawal's record, without the keys of a table that another person shares."""
    theirs, others = (
        frozenset(key for header in headers.values() if header for key in header.lineage)
        for headers in (traces.sessions, traces.others)
    )
    old = read_withdrawals(traces.data).of_id(traces.participant)
    old = old or Withdrawal(traces.participant, frozenset())
    return Withdrawal(old.participant, old.keys | (theirs - others))


def _left_for_the_user(traces: ParticipantData, also: Sequence[Path]) -> list[str]:
    data, mention = traces.data, names.mention_of(traces.ids)
    origins = (header.imported for header in traces.sessions.values() if header)
    tables = sorted({origin.file_name for origin in origins if origin})
    left = ["other PCs (give this command there too), backups, videos, and copies that were shared"]
    left += [f"the table {table}, which was imported" for table in tables]
    left += traces.outputs.left
    for note in traces.notes.rows.values():
        if mention.search(note.text):
            left.append(f"a note about {note.scope} that names them")
    ours = {path.resolve() for folder in traces.others for path in _our_files(folder)}
    ours |= {(data / name).resolve() for name in (names.NOTES, names.WITHDRAWN, names.CHECKS)}
    roots = [Study.around(data).root or data, data, *also]
    for folder, header in traces.others.items():
        if header is None:
            left.append(f"{folder}, which is damaged, and may be theirs")
        elif names.same_person(names.folder_owner(folder.parent), traces.participant):
            left.append(f"{folder}, which lies in their folder but was recorded as {header.label}")
    return left + files_that_name(mention, roots, ours | traces.outputs.own_files)
