"""Writing imported trials into a data folder: all of them, or none."""

import glob
import hashlib
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity, names, provenance
from belieflab.records.design.answers import answers_bytes, read_answers
from belieflab.records.folder.changes import Changes, changing
from belieflab.records.folder.overlaps import MIN_TRIALS_TO_MATCH
from belieflab.records.folder.withdrawals import Withdrawals, read_withdrawals
from belieflab.records.importing.convert import ImportedTable
from belieflab.records.importing.factors import with_factors
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.repeats import IncomingTrials, Intent, decide_what_to_store, match
from belieflab.records.importing.request import Request
from belieflab.records.notes.book import NoteBook
from belieflab.records.notes.carrying import misleading_exclusion
from belieflab.records.output import write_whole
from belieflab.records.schema import End, Header, ImportOrigin, Trial
from belieflab.records.session import Session, read_session, readable_headers, relabelled
from belieflab.records.table import write_table
from belieflab.records.writer import create_session


@dataclass(frozen=True)
class Stored:
    """What became of one participant's trials from one file."""

    participant: str
    added: list[Trial]
    already_there: int
    withdrawn: bool = False
    replaced: list[tuple[Session, Path]] = field(default_factory=list)
    """Each session that was replaced, and the folder that it was moved to."""


def expand(patterns: Sequence[str]) -> list[Path]:
    """Expand wildcards, as Windows shells do not, and put P01_2.csv before P01_10.csv.

    The lock files of open workbooks and macOS's ``._`` files are no tables.
    """
    natural = partial(sorted, key=names.natural_order)
    # Alphabetical order probably comes from a shell's wildcard. Keep any other order as typed.
    if list(patterns) in (sorted(patterns), sorted(patterns, key=str.casefold)):
        patterns = natural(patterns)
    paths: dict[Path, Path] = {}
    for pattern in (str(Path(pattern).expanduser()) for pattern in patterns):
        found = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
        if not found:
            raise UserError(f"No file matches {pattern}. Check the name and the folder.")
        paths |= {Path(name).resolve(): Path(name) for name in natural(found)}
    return [path for path in paths.values() if not path.name.startswith(("~$", "._"))]


def store(
    tables: Sequence[ImportedTable],
    kind: ImportKind,
    request: Request,
    data: Path,
    intent: Intent,
    warn: Callable[[str], None],
) -> list[Stored]:
    """Write the tables' sessions. Return what became of each participant's trials."""
    incoming = [session for table in tables for session in _sessions_of(table, kind, request)]
    with changing(data) as changes:
        headers, problems = readable_headers(data)
        people = {session.header.participant.casefold() for session in incoming}
        stored = _stored_sessions(data, headers, kind.name, people)
        for problem in (*problems, *(f"{old.damage[0]}." for old in stored if old.damage)):
            warn(problem)
        incoming = with_factors(incoming, tables, stored)
        withdrawals = read_withdrawals(data)
        arrivals = match(incoming, stored, intent)
        gone = [arrival for arrival in arrivals if _has_withdrawn(arrival, withdrawals)]
        arrivals = [arrival for arrival in arrivals if arrival not in gone]
        if not intent.distinct:
            _refuse_earlier_ids(arrivals, headers.values(), withdrawals)
        decide_what_to_store(arrivals, stored, kind.stimulus, intent, warn)

        replaced = dict.fromkeys(old.folder for arrival in arrivals for old in arrival.replaces)
        moved = {folder: changes.set_aside(folder) for folder in replaced}
        staying = [header for folder, header in headers.items() if folder not in replaced]
        added = _write_all([arrival for arrival in arrivals if arrival.fresh], staying, changes)
        if replaced:
            notes = NoteBook.read(data, list(headers.values()))
            for arrival in arrivals:
                if fault := misleading_exclusion(notes, arrival.replaces, arrival.fresh):
                    raise UserError(fault)
            notes.follow([*staying, *added])
            notes.save(changes)
    results = [Stored(arrival.participant, [], 0, withdrawn=True) for arrival in gone]
    for one in arrivals:
        known = len(one.session.trials) - len(one.fresh)
        name = names.known_spelling(data, one.participant)
        replaced_ones = [(old, moved[old.folder]) for old in one.replaces]
        results.append(Stored(name, one.fresh, known, replaced=replaced_ones))
    return results


def _sessions_of(table: ImportedTable, kind: ImportKind, request: Request) -> Iterator[Session]:
    with table.path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    options = asdict(request) | {"assumed": table.assumed}
    origin = ImportOrigin(file_name=table.path.name, sha256=digest, options=options)
    for trials in table.sessions:
        header = Header(
            key=_key_of(trials),
            participant=trials[0].participant,
            experiment=kind.name,
            run=1,
            source=trials[0].source,
            created=provenance.now(),
            versions=provenance.software_versions(),
            protocol=kind.protocol(),
            task=kind.description,
            imported=origin,
        )
        yield Session(table.path, header, list(trials), [], b"")


def _key_of(trials: Sequence[Trial]) -> str:
    return identity.imported_key(trials[0].participant, (trial.model_dump() for trial in trials))


def _stored_sessions(
    data: Path, headers: dict[Path, Header], experiment: str, people: Collection[str]
) -> list[Session]:
    """Read the experiment's sessions. An unreadable one is an error only for these people."""
    for folder in data.glob(f"sub-*/{glob.escape(experiment)}_run-*"):
        if names.folder_owner(folder.parent).casefold() in people and names.holds_records(folder):
            read_session(folder, skip_damaged=True)  # Refuses one whose trials cannot be known.
    return [
        read_session(folder, skip_damaged=True, misplaced=True)
        for folder, header in headers.items()
        if header.experiment == experiment
    ]


def _has_withdrawn(arrival: IncomingTrials, withdrawals: Withdrawals) -> bool:
    """Tell whether these are a withdrawn person's trials, by their ID or else by their content."""
    key = arrival.session.header.key
    if withdrawals.of_id(arrival.participant) or withdrawals.of_keys([key]):
        return True
    contents = (identity.content_part(key) for mark in withdrawals.marks for key in mark.keys)
    has_enough_trials = (
        len(arrival.session.trials) >= MIN_TRIALS_TO_MATCH and arrival.stored_as is None
    )
    return has_enough_trials and identity.content_part(key) in contents


def _refuse_earlier_ids(
    arrivals: Sequence[IncomingTrials], headers: Iterable[Header], withdrawals: Withdrawals
) -> None:
    """Refuse an ID that was corrected, before its participant withdrew, to another one."""
    earlier = {identity.id_part(key) for mark in withdrawals.marks for key in mark.keys}
    in_use = {header.participant.casefold() for header in headers}
    for arrival in arrivals:
        is_new = arrival.participant.casefold() not in in_use
        if is_new and identity.id_part(arrival.session.header.key) in earlier:
            raise UserError(
                f"{arrival} has an ID under which someone was imported who has since withdrawn. "
                "Delete their rows from the table. If this is another person, add --distinct."
            )


def _write_all(
    arrivals: Sequence[IncomingTrials], staying: Sequence[Header], changes: Changes
) -> list[Header]:
    """Write the new sessions. A correction keeps the run that it replaces; others get the next."""
    keys = {key for header in staying for key in header.lineage}
    keys |= {old.header.key for arrival in arrivals for old in arrival.replaces}
    taken: dict[str, set[int]] = {}
    for header in staying:
        if arrivals and header.experiment == arrivals[0].session.header.experiment:
            taken.setdefault(header.participant.casefold(), set()).add(header.run)
    added = []
    for arrival in sorted(arrivals, key=lambda one: not any(map(one.owns, one.replaces))):
        runs = taken.setdefault(arrival.participant.casefold(), set())
        freed = {old.header.run for old in arrival.replaces if arrival.owns(old)} - runs
        runs.add(run := min(freed, default=max(runs, default=0) + 1))
        key = _key_of(arrival.fresh)
        while key in keys:  # The same trials may come again, as with another protocol.
            key += "0"
        keys.add(key)
        added.append(_write(arrival, key, run, changes))
    return added


def _write(arrival: IncomingTrials, key: str, run: int, changes: Changes) -> Header:
    conditions = {trial.condition for trial in arrival.fresh}
    name = names.known_spelling(changes.data, arrival.session.header.participant)
    condition = conditions.pop() if len(conditions) == 1 else None
    recorded = arrival.session.header.model_copy(
        update={"key": key, "participant": name, "run": run, "condition": condition}
    )
    header = recorded
    if replaced_ones := [old.header for old in arrival.replaces]:
        header = identity.with_corrections(
            header, (c for old in replaced_ones for c in old.corrections)
        )
        header = identity.corrected(header, replaces=tuple(old.key for old in replaced_ones))
    for old in replaced_ones:  # Record the earlier IDs, which a withdrawal must search for too.
        if not names.same_person(old.participant, arrival.participant):
            header = identity.corrected(header, participant=old.participant)
    if not names.same_person(header.participant, arrival.participant):
        header = identity.corrected(header, participant=arrival.participant)
    if header.run != run:
        header = identity.corrected(header, run=run)
    temporary, _ = changes.add_session(header)
    create_session(temporary, recorded, [*relabelled(arrival.fresh, name, run), End()])
    if answers := read_answers(old.folder for old in arrival.replaces if arrival.owns(old)):
        write_whole(temporary / names.FORM, answers_bytes(answers))
    write_table(
        Session(temporary, header, relabelled(arrival.fresh, header.participant, run), [], b"")
    )
    return header
