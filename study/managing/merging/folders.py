"""What each data folder brings to a merge."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.folder.changes import is_half_changed
from belieflab.records.folder.overlaps import with_unrecorded_replacements
from belieflab.records.folder.survey import replaced_sessions, survey
from belieflab.records.folder.withdrawals import Withdrawals, read_withdrawals
from belieflab.records.notes.book import NoteBook
from belieflab.records.session import Session, read_session, readable_headers


@dataclass(eq=False)
class MergedFolder:
    """The data folder that is merged into, or one that is merged from."""

    data: Path
    sessions: list[Session]
    notes: NoteBook
    withdrawals: Withdrawals
    remark: str | None
    """What lies there and is not ours."""

    def people(self) -> list[list[Session]]:
        """Group the sessions by the ID that they have in this folder."""
        by_id: dict[str, list[Session]] = defaultdict(list)
        for session in self.sessions:
            by_id[session.header.participant.casefold()].append(session)
        return list(by_id.values())


def read_source(source: Path, target: Path) -> MergedFolder:
    """Read another PC's data folder, or a part of one."""
    if not source.is_dir():
        raise UserError(f"There is no folder {source}. Check the name, and that the disk is there.")
    if is_half_changed(source):
        raise UserError(
            f"{source} is in the middle of a change. 'belieflab status' on it finishes that."
        )
    folder = read_folder(source)
    if folder.data.resolve() == target.resolve():
        raise UserError(
            f"{source} is the folder to merge into. Name the other PC's folder as the source."
        )
    if not folder.sessions and not folder.withdrawals.marks:
        raise UserError(f"{source} holds no sessions. Name the other PC's study or data folder.")
    return folder


def read_folder(path: Path) -> MergedFolder:
    found = survey(path)
    found.refuse_faults()
    sessions = [read_session(folder, skip_damaged=True) for folder in found.sessions]
    data = names.data_folder(found.sessions[0]) if found.sessions else path
    replaced = []
    for folder in replaced_sessions(data):
        with suppress(UserError):  # It counts for nothing, so its damage holds nothing up.
            replaced.append(read_session(folder, skip_damaged=True, misplaced=True))
    notes = NoteBook.read(data, list(readable_headers(data)[0].values()))
    sessions = with_unrecorded_replacements(sessions, replaced)
    return MergedFolder(data, sessions, notes, read_withdrawals(data), found.remark)
