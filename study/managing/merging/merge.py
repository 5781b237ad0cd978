"""Carrying out a merge, as one change of the data folder."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.design.answers import FormAnswer, answers_bytes, read_answers
from belieflab.records.folder.changes import Changes, changing
from belieflab.records.notes import Note, read_notes
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.carrying import misleading_exclusion
from belieflab.records.output import write_whole
from belieflab.records.schema import Header
from belieflab.records.session import Session, must_not_count, read_header, read_session
from belieflab.study.managing.merging.folders import MergedFolder, read_folder, read_source
from belieflab.study.managing.merging.people import IsOnePerson, leave_out_withdrawn, shared_ids
from belieflab.study.managing.merging.sessions import JoinedSession, join_sessions
from belieflab.study.managing.renaming import conflicts_of, refresh_copies

ShowProgress = Callable[[Iterable[JoinedSession], str, int], Iterable[JoinedSession]]


@dataclass
class MergeReport:
    """What a merge has done, in sentences."""

    done: list[str] = field(default_factory=list)
    cautions: list[str] = field(default_factory=list)
    copied: int = 0
    already_there: int = 0


def merge(
    paths: Sequence[Path], data: Path, is_one_person: IsOnePerson, progress: ShowProgress
) -> MergeReport:
    """Bring in all that the sources know, or refuse with every conflict and change nothing."""
    sources = [read_source(path, data) for path in paths]
    report = MergeReport(cautions=[source.remark for source in sources if source.remark])
    with changing(data) as changes:
        here = read_folder(data)
        conflicts: list[str] = []
        withdrawals, left_out = leave_out_withdrawn(here, sources, is_one_person, conflicts)
        sessions = join_sessions([here, *sources], conflicts)
        conflicts = conflicts or must_not_count(here.sessions)
        conflicts += [doubt.conflict for doubt in shared_ids(sessions) if not is_one_person(doubt)]
        if conflicts:
            listed = "".join(f"\n- {conflict}" for conflict in dict.fromkeys(conflicts))
            raise UserError(f"Nothing was merged, because of conflicts:{listed}")

        report.cautions += [f"Left out: {line}" for line in left_out]
        new_folders = _bring_in(sessions, here, changes, progress, report)
        headers = [session.header for session in sessions]
        report.done += _join_notes(here.notes, [source.notes for source in sources], headers)
        _refuse_misleading_exclusions(sessions, here.notes)
        here.notes.save(changes)
        for mark in withdrawals.marks:
            if mark != (known := here.withdrawals.of_id(mark.participant)):
                changes.write(names.withdrawal_file(data, mark.participant), mark.file_bytes())
                if known is None:
                    report.done.append(f"Recorded that {mark.participant} has withdrawn.")
    refresh_copies(new_folders)
    people = dict.fromkeys(names.folder_owner(folder.parent) for folder in new_folders)
    report.cautions += conflicts_of(data, people, read_notes(data, headers))
    return report


def _refuse_misleading_exclusions(sessions: Sequence[JoinedSession], notes: NoteBook) -> None:
    """Refuse if one PC has excluded trials of a table that the other PC has since renumbered."""
    for session in sessions:
        for folder in dict.fromkeys(folder for old in session.replaced for folder in old.copies):
            olds = [old.copies[folder] for old in session.replaced if folder in old.copies]
            if fault := misleading_exclusion(notes, olds, session.fullest.trials):
                raise UserError(f"Nothing was merged. In {folder.data}, {fault}")


def _bring_in(
    sessions: Sequence[JoinedSession],
    here: MergedFolder,
    changes: Changes,
    progress: ShowProgress,
    report: MergeReport,
) -> list[Path]:
    """Copy, correct and move sessions. Return the folders whose tables may be out of date.

    The slow copying comes first, so that the check for running sessions is just before the commit.
    """
    due = [session for session in sessions if session.fullest is not session.copies.get(here)]
    new_folders = []
    for session in progress(due, "Copying sessions", len(due)) if due else ():
        new_folders.append(_copy(session.fullest, session.header, _answers(session), changes))
        state = "" if session.fullest.finished else " (unfinished)"
        how = "Updated" if here in session.copies else "Added"
        report.done.append(f"{how} {session.header.label}{state}")
    report.copied = len(due)
    for session in sessions:
        own = session.copies.get(here)
        if own and own is not session.fullest:
            changes.set_aside(own.folder)
        elif own:
            place = own.folder
            if session.header != read_header(own.folder):
                new_folders.append(place := changes.correct_session(own.folder, session.header))
            if len(answers := _answers(session)) > len(read_answers([own.folder])):
                changes.write(place / names.FORM, answers_bytes(answers))
                report.done.append(f"Updated the form's answers of {session.header.participant}")
            if len(session.copies) > 1 or session.replaced:
                report.already_there += 1
        if own and own.label != session.header.label:
            report.done.append(f"{own.label} is now {session.header.label}")
        for old in filter(None, (one.copies.get(here) for one in session.replaced)):
            place = changes.set_aside(old.folder)
            report.done.append(f"{old.label} has been corrected, and was moved to {place}")
    return new_folders


def _answers(session: JoinedSession) -> list[FormAnswer]:
    """Return all that any PC has entered into the form, with this session or one it replaces."""
    copies = (copy for one in (session, *session.replaced) for copy in one.copies.values())
    return read_answers(copy.folder for copy in copies)


def _copy(session: Session, header: Header, answers: list[FormAnswer], changes: Changes) -> Path:
    temporary, place = changes.add_session(header)
    if answers:
        write_whole(temporary / names.FORM, answers_bytes(answers))
    for path in sorted(session.folder.rglob("*")):
        is_wanted = not names.is_hidden_file(path) or path.name == names.TABLE_PENDING
        if path.is_file() and is_wanted and path.name not in (names.CORRECTIONS, names.FORM):
            copy = temporary / path.relative_to(session.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            write_whole(copy, path.read_bytes())
    if header.label != session.label:
        (temporary / names.TABLE_PENDING).touch()
    copied = read_session(temporary, skip_damaged=True, misplaced=True)
    if len(copied.events) < len(session.events) or len(copied.damage) > len(session.damage):
        raise UserError(f"The copy of {session.folder} differs. Check the disk, and merge again.")
    return place


def _join_notes(book: NoteBook, others: Sequence[NoteBook], headers: Sequence[Header]) -> list[str]:
    """Take in the notes about the sessions that will be here, and say what that has changed."""

    def is_wanted(note: Note) -> bool:
        return not note.scope.participant or any(map(note.scope.covers_session, headers))

    book.follow(headers)
    before = dict(book.rows)
    for other in others:
        other.follow(headers)
        book.take_from(other, is_wanted)
    changes = [("Deleted", note) for name, note in before.items() if name not in book.rows]
    for name, note in book.rows.items():
        if note != before.get(name):
            changes.append(("Changed" if name in before else "Added", note))
    return [f"{how} a note about {n.scope} ({n.action}): {n.text}" for how, n in changes]
