"""Where a study stands: who has done what, and what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.loader import first_difference
from belieflab.configs.stored import stored_values
from belieflab.records import names
from belieflab.records.notes import Notes, check_exclusions, read_notes
from belieflab.records.session import Session, read_session
from belieflab.study.folder import Study
from belieflab.study.order import tasks_left


@dataclass(frozen=True)
class Status:
    sessions: list[Session]
    notes: Notes
    withdrawn: list[str]
    order: tuple[str, ...]
    changes: list[str]
    problems: list[str]

    def by_experiment(self) -> dict[str, list[Session]]:
        """Return each experiment's sessions, in the study's order."""
        own: dict[str, list[Session]] = {task: [] for task in self.order}
        for session in self.sessions:
            own.setdefault(session.header.experiment, []).append(session)
        return own

    def counts(self, session: Session) -> bool:
        return session.header.source != "pilot" and not self.notes.exclusion_of(session.header)

    def finishers(self, sessions: Sequence[Session]) -> dict[str, Counter[str | None]]:
        """Count, by condition, those who have finished. Simulations and people are kept apart."""
        counted: dict[str, dict[str, str | None]] = defaultdict(dict)
        for header in (s.header for s in sessions if s.finished and self.counts(s)):
            kind = "simulated" if header.source == "simulated" else "people"
            counted[kind].setdefault(header.participant.casefold(), header.condition)
        return {kind: Counter(people.values()) for kind, people in counted.items()}

    def unfinished(self) -> list[Session]:
        """Return the sessions that someone should come back for."""
        recorded = (s for s in self.sessions if s.header.source == "human" and self.counts(s))
        return [session for session in recorded if not session.finished]

    def to_do(self) -> dict[str, list[str]]:
        """Return the tasks of the study's order that each participant has still to finish."""
        people: dict[str, list[Session]] = defaultdict(list)
        for session in self.sessions:
            if session.header.source in ("human", "imported"):
                people[session.header.participant.casefold()].append(session)
        out = {note.participant.casefold() for note in self.notes.exclusions if not note.experiment}
        return {
            own[0].header.participant: left
            for person, own in people.items()
            if person not in out and (left := tasks_left(self.order, own))
        }


def read_status(study: Study, path: Path) -> Status:
    """Read all that can be read, and list the rest as problems."""
    if not path.exists():
        raise UserError(f"There is no folder {path}. Name a study folder or its data folder.")
    folders, sessions, problems = names.find_sessions(path), [], []
    data = names.data_folder(folders[0]) if folders else path
    for folder in folders:
        try:
            sessions.append(read_session(folder, skip_damaged=True))
        except UserError as error:
            problems.append(str(error))
    problems += [f"{damage}." for session in sessions for damage in session.damage]
    problems += [
        f"{session.folder} is of someone who has withdrawn. Run 'belieflab withdraw' again."
        for session in sessions
        if names.has_withdrawn(data, session.header.participant)
    ]
    notes = Notes()
    try:
        notes = read_notes(data)
        check_exclusions(notes, data)
    except UserError as error:
        problems.append(str(error))
    changes = protocol_changes(sessions)
    for experiment, last in {s.header.experiment: s for s in _recorded(sessions)}.items():
        try:
            changes += _unnamed_change(study, experiment, last)
        except UserError as error:
            problems.append(str(error))
    return Status(sessions, notes, names.withdrawn(data), study.settings().order, changes, problems)


def protocol_changes(sessions: Sequence[Session]) -> list[str]:
    """Say with whose session each new protocol came into use, and one thing that it changed."""
    seen: dict[str, list[dict[str, Any]]] = defaultdict(list)
    changes = []
    for session in _recorded(sessions):
        header = session.header
        earlier, protocol = seen[header.experiment], _values(session)
        if protocol in earlier:
            continue
        if earlier:
            version = protocol["version"]
            old = next((one for one in earlier if one["version"] == version), earlier[-1])
            how = f"from version '{old['version']}' to '{version}'"
            if old["version"] == version:
                how = f"although its version is still '{version}'"
            what = first_difference(old | {"version": version}, protocol) or "only the name is new"
            changes.append(
                f"The {header.experiment} protocol changed with {header.participant}'s session of "
                f"{header.created[:10]}, {how}: {what}."
            )
        earlier.append(protocol)
    return changes


def _unnamed_change(study: Study, experiment: str, last: Session) -> list[str]:
    if study.file(f"protocols/{experiment}.toml") is None:
        return []
    old, new = _values(last), study.protocol(experiment, None, ()).model_dump(mode="json")
    if old["version"] != new["version"] or not (change := first_difference(old, new)):
        return []
    return [
        f"protocols/{experiment}.toml differs from {last.header.participant}'s session: {change}. "
        "'run' refuses it until that is undone, or its version has a new name."
    ]


def _recorded(sessions: Sequence[Session]) -> list[Session]:
    people = (session for session in sessions if session.header.source == "human")
    return sorted(people, key=lambda session: session.header.created)


def _values(session: Session) -> dict[str, Any]:
    return stored_values(session.header.protocol)
