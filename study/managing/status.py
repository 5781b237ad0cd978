"""Where a study stands: who has done what, and what needs attention."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.task_files import task_names
from belieflab.records import identity, names
from belieflab.records.design.answers import answers_by_person
from belieflab.records.design.factors import design_conflicts
from belieflab.records.folder.survey import Survey, survey
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.kinds import protocol_difference, protocol_key, stored_values
from belieflab.records.notes import Notes, check_exclusions, read_notes
from belieflab.records.schema import Header
from belieflab.records.session import Session, must_not_count, read_session, readable_headers
from belieflab.session.finding import experiment_type
from belieflab.session.source_copies import code_checksums
from belieflab.study.design.cells import cell_of
from belieflab.study.design.visits import due_visit, has_finished
from belieflab.study.folder import Study
from belieflab.study.order import tasks_left


@dataclass(frozen=True)
class StudyStatus:
    sessions: list[Session]
    notes: Notes
    withdrawn: list[str]
    order: tuple[str, ...]
    changes: list[str]
    problems: list[str]
    survey: Survey
    unanswered: dict[str, list[str]]
    """The fields of the form that each real participant has not been asked."""

    def by_experiment(self) -> dict[str, list[Session]]:
        """Return each experiment's sessions, in the study's order."""
        own: dict[str, list[Session]] = {task: [] for task in self.order}
        for session in self.sessions:
            own.setdefault(session.header.experiment, []).append(session)
        return own

    def counts(self, session: Session) -> bool:
        return session.header.source != "pilot" and not self.notes.exclusion_of(session.header)

    def finishers(self, sessions: Sequence[Session]) -> dict[str, Counter[str]]:
        """Count, by condition and group, those who have finished all visits.

        Simulations and people are kept apart.
        """
        counted: dict[str, Counter[str]] = defaultdict(Counter)
        for own in filter(has_finished, _by_person(filter(self.counts, sessions))):
            header = next(session.header for session in own if session.finished)
            kind = "simulated" if header.source == "simulated" else "people"
            parts = header.condition, *cell_of(header).levels.values()
            counted[kind][" ".join(filter(None, parts))] += 1
        return counted

    def due_visits(self) -> list[tuple[Session, int]]:
        """Return the last session and the next visit of those who are between two visits."""
        recorded = (session for session in self.sessions if session.header.source == "human")
        return [
            (own[-1], visit)
            for own in _by_person(recorded)
            if any(map(self.counts, own)) and (visit := due_visit(own))
        ]

    def unfinished(self) -> list[Session]:
        """Return the sessions that someone should come back for."""
        recorded = (s for s in self.sessions if s.header.source == "human" and self.counts(s))
        return [session for session in recorded if not session.finished]

    def renamings(self) -> list[str]:
        """List the sessions whose ID was corrected, with each ID that they had before."""
        lines = []
        for header in (session.header for session in self.sessions):
            if earlier := [name for name in identity.ids_of(header) if name != header.participant]:
                date = max(one.time for one in header.corrections if one.participant)[:10]
                lines.append(f"{date}  {header.label} was {' and '.join(earlier)}")
        return lines

    def to_do(self) -> dict[str, list[str]]:
        """Return the tasks of the study's order that each participant has still to finish."""
        people: dict[str, list[Session]] = defaultdict(list)
        for session in self.sessions:
            if session.header.source in ("human", "imported"):
                people[session.header.participant.casefold()].append(session)
        scopes = [note.scope for note in self.notes.exclusions]
        out = {s.participant.casefold() for s in scopes if not (s.experiment or s.is_partial)}
        return {
            own[0].header.participant: left
            for person, own in people.items()
            if person not in out and (left := tasks_left(self.order, own))
        }


def read_status(study: Study, path: Path) -> StudyStatus:
    """Read all that can be read, and list the rest as problems."""
    if not path.exists():
        raise UserError(f"There is no folder {path}. Name a study folder or its data folder.")
    found = survey(path)
    sessions, problems = [], found.faults
    data = names.data_folder(found.sessions[0]) if found.sessions else path
    for folder in found.sessions:
        try:
            sessions.append(read_session(folder, skip_damaged=True))
        except (UserError, OSError) as error:
            problems.append(str(error))
    problems += [f"{damage}." for session in sessions for damage in session.damage]
    problems += must_not_count(sessions)
    notes, headers = Notes(), readable_headers(data)[0]
    try:
        notes = read_notes(data, list(headers.values()))
        check_exclusions(notes, data, headers)
    except UserError as error:
        problems.append(str(error))
    problems += design_conflicts(one for one in sessions if not notes.exclusion_of(one.header))
    changes = protocol_changes(sessions)
    changes += [line for session in _recorded(sessions) for line in session.code_changes]
    for experiment, last in {s.header.experiment: s for s in _recorded(sessions)}.items():
        try:
            changes += _unnamed_change(study, experiment, last)
        except UserError as error:
            problems.append(str(error))
    withdrawn = [mark.participant for mark in read_withdrawals(data).marks]
    settings, unanswered = study.settings(), {}
    real = [one for one in sessions if one.header.source in ("human", "imported")]
    try:
        for name, answers in answers_by_person(real).items():
            if lacking := [field for field in settings.form if field not in answers]:
                unanswered[name] = lacking
    except UserError as error:
        problems.append(str(error))
    return StudyStatus(
        sessions, notes, withdrawn, settings.order, changes, problems, found, unanswered
    )


def protocol_changes(sessions: Sequence[Session]) -> list[str]:
    """Say with whose session each new protocol came into use, and one thing that it changed."""
    seen: dict[str, dict[str, Header]] = defaultdict(dict)
    changes = []
    for session in _recorded(sessions):
        header = session.header
        earlier, key = seen[header.experiment], protocol_key(header)
        if key in earlier:
            continue
        if earlier:
            version, olds = header.protocol["version"], list(earlier.values())
            old = next((one for one in olds if one.protocol["version"] == version), olds[-1])
            how = f"from version '{old.protocol['version']}' to '{version}'"
            if old.protocol["version"] == version:
                how = f"although its version is still '{version}'"
            settings = stored_values(header.shared_protocol) | {"version": old.protocol["version"]}
            what = protocol_difference(old, settings, session.task.code) or "only the name is new"
            changes.append(
                f"The {header.experiment} protocol changed with {header.participant}'s session of "
                f"{header.created[:10]}, {how}: {what}."
            )
        earlier[key] = header
    return changes


def _unnamed_change(study: Study, experiment: str, last: Session) -> list[str]:
    file = f"protocols/{experiment}.toml"
    if not (study.file(file) or last.task.code) or experiment not in task_names():
        return []
    new = study.protocol(experiment, None, ()).model_dump(mode="json")
    change = protocol_difference(last.header, new, code_checksums(experiment_type(experiment)))
    if last.header.protocol["version"] != new["version"] or not change:
        return []
    what = f"The protocol of {experiment}" if last.task.code else file
    return [
        f"{what} differs from {last.header.participant}'s session: {change}. "
        "'run' refuses it until that is undone, or its version has a new name."
    ]


def _recorded(sessions: Sequence[Session]) -> list[Session]:
    people = (session for session in sessions if session.header.source == "human")
    return sorted(people, key=lambda session: session.header.created)


def _by_person(sessions: Iterable[Session]) -> list[list[Session]]:
    """Group sessions by their participant and task, with simulations apart."""
    groups: dict[tuple[str, str, bool], list[Session]] = defaultdict(list)
    for session in sessions:
        header = session.header
        who = header.participant.casefold(), header.experiment, header.source == "simulated"
        groups[who].append(session)
    return list(groups.values())
