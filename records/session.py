"""Reading sessions from disk."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.task_files import TASK_NAME
from belieflab.records import identity, names
from belieflab.records.columns import ColumnRole, SessionFactor
from belieflab.records.folder.survey import survey
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.kinds import installed_task
from belieflab.records.log import read_log
from belieflab.records.schema import (
    FORMAT_VERSION,
    CheckAnswer,
    End,
    Event,
    Header,
    Marker,
    PassiveTrial,
    Sitting,
    TaskDescription,
    Trial,
)
from belieflab.records.stored_columns import event_types, task_description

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
        return self.header.label

    @property
    def overrides(self) -> list[str]:
        """Where the experimenter departed from the study's allocation or its order of tasks."""
        allocation = self.header.allocation
        return [f"{self.label}: {what}." for what in (allocation.overrides if allocation else ())]

    @property
    def code_changes(self) -> list[str]:
        """The sittings that went on with other code than the session began with."""
        return [
            f"{self.label} went on with changed code of the task in sitting {one.sitting}. Its "
            f"folder '{names.SOURCE}' has each version."
            for one in self.sittings
            if one.changed_task
        ]

    @cached_property
    def task(self) -> TaskDescription:
        """The columns and all else that is known of the task without its code."""
        return task_description(self.header, self.folder)

    @property
    def roles(self) -> dict[ColumnRole, str]:
        """The column of the trials that plays each role, such as the target."""
        return self.task.roles

    @property
    def factors(self) -> dict[str, SessionFactor]:
        """The design's factors in their declared order. Each is a column of the trials."""
        return self.task.factors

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
    def markers(self) -> list[Marker]:
        return [event for event in self.events if isinstance(event, Marker)]

    @property
    def presented(self) -> list[Trial | PassiveTrial]:
        """All that the participant answered or watched, in order."""
        return [event for event in self.events if isinstance(event, Trial | PassiveTrial)]


def read_header(folder: Path) -> Header:
    """Read ``session.json``, with the session's key and the corrections that were made to it."""
    path = folder / names.HEADER
    try:
        values = json.loads(path.read_bytes())
        known = values["format_version"] <= FORMAT_VERSION
        header = Header.model_validate(values) if known else None
        if header and not TASK_NAME.fullmatch(header.experiment):
            raise ValueError("this is no task's name")
    except (FileNotFoundError, ValueError, LookupError, TypeError) as error:
        raise UserError(f"{path} is missing or damaged. {_RESTORE}") from error
    if header is None:
        raise UserError(f"{path} was written by a newer belieflab. Update this one to read it.")
    if not (folder / names.LOG).is_file():
        raise UserError(f"{folder / names.LOG} is missing. {_RESTORE}")
    return identity.identify(header, folder)


def readable_headers(data: Path) -> tuple[dict[Path, Header], list[str]]:
    """Return the headers in a folder, and what could not be read."""
    found = survey(data)
    headers, problems = {}, list(found.unreadable)
    for folder in found.sessions:
        try:
            headers[folder] = read_header(folder)
        except (UserError, OSError) as error:
            problems.append(str(error))
    return headers, problems


def read_session(folder: Path, skip_damaged: bool = False, misplaced: bool = False) -> Session:
    """Read a session, with the ID and the run that hold after its corrections.

    A damaged line is an error; with ``skip_damaged`` it is listed in ``damage`` instead. A session
    whose ID or folder was changed by hand is an error too, unless ``misplaced`` is true.
    """
    header = read_header(folder)
    if not misplaced and (fault := identity.changed_by_hand(header, folder)):
        raise UserError(fault)
    log = read_log(folder / names.LOG, event_types(header, folder))
    if log.damage and not skip_damaged:
        raise UserError(
            f"{log.damage[0]}. Restore the file from a backup. Failing that, "
            "'belieflab analyze --skip-damaged' uses the whole lines and reports the others."
        )
    # A line that was pasted in twice has been named as damage, and must not count twice.
    events = list({repr(e): e for e in log.events}.values()) if log.damage else log.events
    if header.corrections:
        events = relabelled(events, header.participant, header.run)
    return Session(folder, header, events, log.damage, log.cut)


def session_folders(path: Path) -> list[Path]:
    """List the sessions at a path. Raise a UserError if there are none, or if any may be missed."""
    if not path.exists():
        raise UserError(f"There is no folder {path}. Check the name.")
    found = survey(path)
    found.refuse_faults()
    if found.sessions:
        return found.sessions
    if path.is_file():
        raise UserError(f"{path} is not a session. Bring a table in with 'belieflab import' first.")
    raise UserError(f"{path} holds no sessions. Name the folder that has the sub-... folders.")


def read_sessions(path: Path, skip_damaged: bool = False) -> list[Session]:
    """Read one session or a whole folder. Refuse duplicated, replaced and withdrawn sessions."""
    sessions = [read_session(folder, skip_damaged) for folder in session_folders(path)]
    if faults := must_not_count(sessions):
        raise UserError(faults[0])
    # One person may have been P07 on one PC and p07 on another.
    spellings: dict[str, str] = {}
    return [
        respelled(one, spellings.setdefault(name.casefold(), name))
        for one, name in ((session, session.header.participant) for session in sessions)
    ]


def must_not_count(sessions: Sequence[Session]) -> list[str]:
    """Name the sessions that are there twice, were replaced, or are of someone who withdrew."""
    faults = []
    withdrawals = cache(read_withdrawals)
    successors = {
        key: session
        for session in sessions
        for key in session.header.lineage - {session.header.key}
    }
    seen: dict[object, Session] = {}
    for session in sessions:
        header, folder = session.header, session.folder
        if withdrawal := withdrawals(names.data_folder(folder)).of(header):
            faults.append(
                f"{withdrawal.participant} has withdrawn, but {folder} is there. Run "
                f"'belieflab withdraw' for {header.participant} again."
            )
        if successor := successors.get(header.key):
            faults.append(
                f"{folder} was replaced by {successor.folder}, and has been put back. Move it out "
                "of the data folder. To go back to it, import its table with --replace."
            )
        for name in (header.key, (header.label.casefold(), header.source)):
            if (first := seen.setdefault(name, session)) is not session:
                faults.append(
                    f"{first.folder} and {folder} both hold {first.label}. "
                    "Move the copy out of the data folder, or it would count twice."
                )
                break
    return faults


def passive_trials_of(session: Session) -> Sequence[PassiveTrial]:
    """Return those of the log, or for an imported table those that its protocol implies."""
    if session.header.imported and (task := installed_task(session.header.experiment)):
        return task.assumed_passive_trials(session)
    return [event for event in session.events if isinstance(event, PassiveTrial)]


def respelled(session: Session, participant: str) -> Session:
    """Return a session as read, under another spelling of its participant's ID."""
    if participant == session.header.participant:
        return session
    header = session.header.model_copy(update={"participant": participant})
    events = relabelled(session.events, participant, header.run)
    return replace(session, header=header, events=events)


def relabelled(events: Iterable[Event], participant: str, run: int) -> list[Event]:
    """Return events with another ID and run in their trials."""
    label = {"participant": participant, "run": run}
    return [e.model_copy(update=label) if isinstance(e, Trial) else e for e in events]
