"""Reading sessions from disk."""

import json
from dataclasses import dataclass, replace
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.kinds import TRIAL_TYPES, event_types
from belieflab.records.log import read_log
from belieflab.records.schema import (
    FORMAT_VERSION,
    CheckAnswer,
    End,
    Event,
    Header,
    PassiveTrial,
    Sitting,
    Trial,
)

_RESTORE = "Restore it from a backup, or move the session out of the data folder."


@dataclass(frozen=True)
class Session:
    """One participant's run of one experiment."""

    folder: Path
    header: Header
    events: list[Event]
    damage: list[str]
    cut: bytes

    @property
    def label(self) -> str:
        return f"{self.header.participant}, {self.header.experiment} run {self.header.run}"

    @property
    def overrides(self) -> list[str]:
        """Where the experimenter departed from the study's allocation or its order of tasks."""
        allocation = self.header.allocation
        return [f"{self.label}: {what}." for what in (allocation.overrides if allocation else ())]

    @property
    def finished(self) -> bool:
        return any(isinstance(event, End) for event in self.events)

    @property
    def trials(self) -> list[Trial]:
        return [event for event in self.events if isinstance(event, Trial)]

    @property
    def sittings(self) -> list[Sitting]:
        return [event for event in self.events if isinstance(event, Sitting)]

    @property
    def check_answers(self) -> list[CheckAnswer]:
        return [event for event in self.events if isinstance(event, CheckAnswer)]

    @property
    def presented(self) -> list[Trial | PassiveTrial]:
        """All that the participant answered or watched, in order."""
        return [event for event in self.events if isinstance(event, Trial | PassiveTrial)]


def read_header(folder: Path) -> Header:
    """Read ``session.json``."""
    path = folder / names.HEADER
    newer = f"{path} was written by a newer belieflab. Update this one to read it."
    try:
        values = json.loads(path.read_bytes())
        known = values["format_version"] <= FORMAT_VERSION and values["experiment"] in TRIAL_TYPES
        header = Header.model_validate(values) if known else None
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged. {_RESTORE}") from error
    if header is None:
        raise UserError(newer)
    return header


def readable_headers(data: Path) -> tuple[dict[Path, Header], list[str]]:
    """Return the headers in a folder, and what could not be read."""
    headers, problems = {}, []
    for folder in names.find_sessions(data):
        try:
            headers[folder] = read_header(folder)
        except UserError as error:
            problems.append(str(error))
    return headers, problems


def read_session(folder: Path, skip_damaged: bool = False) -> Session:
    """Read a session. A damaged line is an error, unless it is to be listed in ``damage``."""
    header = read_header(folder)
    path = folder / names.LOG
    if not path.is_file():
        raise UserError(f"{path} is missing. {_RESTORE}")
    log = read_log(path, event_types(header.experiment))
    if log.damage and not skip_damaged:
        raise UserError(
            f"{log.damage[0]}. Restore the file from a backup. Failing that, "
            "'belieflab analyze --skip-damaged' uses the whole lines and reports the others."
        )
    # A line that was pasted in twice has been named as damage, and must not count twice.
    events = list({repr(e): e for e in log.events}.values()) if log.damage else log.events
    return Session(folder, header, events, log.damage, log.cut)


def session_folders(path: Path) -> list[Path]:
    """List the sessions at a path that should have some."""
    if not path.exists():
        raise UserError(f"There is no folder {path}. Check the name.")
    if folders := names.find_sessions(path):
        return folders
    if path.is_file():
        raise UserError(f"{path} is not a session. Bring a table in with 'belieflab import' first.")
    raise UserError(f"{path} holds no sessions. Name the folder that has the sub-... folders.")


def read_sessions(path: Path, skip_damaged: bool = False) -> list[Session]:
    """Read one session or a whole folder, and refuse a session that is there twice."""
    sessions: dict[tuple[str, str], Session] = {}
    spellings: dict[str, str] = {}
    for folder in session_folders(path):
        session = read_session(folder, skip_damaged)
        name = session.header.participant
        if names.has_withdrawn(names.data_folder(folder), name):
            raise UserError(
                f"{name} has withdrawn, but {folder} is there. Run 'belieflab withdraw' for them "
                "again."
            )
        # One person may have been P07 on one PC and p07 on another.
        session = respelled(session, spellings.setdefault(name.casefold(), name))
        first = sessions.setdefault((session.label.casefold(), session.header.source), session)
        if first is not session:
            raise UserError(
                f"{first.folder} and {folder} both hold {session.label}. "
                "Move the copy out of the data folder, or it would count twice."
            )
    return list(sessions.values())


def respelled(session: Session, participant: str) -> Session:
    """Return a session as read, under another spelling of its participant's ID."""
    if participant == session.header.participant:
        return session
    name = {"participant": participant}
    events = [e.model_copy(update=name) if isinstance(e, Trial) else e for e in session.events]
    return replace(session, header=session.header.model_copy(update=name), events=events)
