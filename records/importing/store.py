"""Writing imported trials into a data folder, so that none is ever counted twice."""

import glob
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import count
from pathlib import Path
from typing import Any, Literal

from belieflab.configs.errors import UserError, suggest
from belieflab.records import names, provenance
from belieflab.records.importing.convert import Table
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.production import ProductionImport
from belieflab.records.importing.puck import PuckImport
from belieflab.records.importing.request import Request
from belieflab.records.schema import End, Header, ImportOrigin, Trial
from belieflab.records.session import Session, read_header, read_session
from belieflab.records.writer import claim, create_session, remake_table

KINDS: dict[str, type[ImportKind]] = {kind.name: kind for kind in (PuckImport, ProductionImport)}
Mode = Literal["new", "replace", "add"]
Key = tuple[Any, ...]


@dataclass(frozen=True)
class Stored:
    """What became of one participant's trials from one file."""

    participant: str
    added: list[Trial]
    already_there: int


@dataclass(frozen=True)
class _Incoming:
    origin: ImportOrigin
    trials: list[Trial]
    keys: Counter[Key]

    @property
    def person(self) -> str:
        return self.trials[0].participant.casefold()


def import_kind(name: str) -> type[ImportKind]:
    if name not in KINDS:
        raise UserError(f"Tables cannot be imported as '{name}'. {suggest(name, KINDS)}")
    return KINDS[name]


def expand(patterns: Sequence[str]) -> list[Path]:
    """Expand wildcards, as Windows shells do not, and skip the lock files of open workbooks."""
    paths: list[Path] = []
    for pattern in patterns:
        found = [pattern] if Path(pattern).exists() else glob.glob(pattern, recursive=True)  # noqa: PTH207
        if not found:
            raise UserError(f"No file matches {pattern}. Check the name and the folder.")
        paths += map(Path, sorted(found, key=names.natural_order))
    return [path for path in dict.fromkeys(paths) if not path.name.startswith("~$")]


def store(
    tables: Sequence[Table], kind: ImportKind, request: Request, data: Path, mode: Mode = "new"
) -> tuple[list[Stored], list[Path]]:
    """Write the tables' sessions. Return what was stored, and where replaced sessions went."""
    incoming = [
        _Incoming(
            ImportOrigin(file_name=table.path.name, options=asdict(request)),
            trials,
            Counter(map(_key, trials)),
        )
        for table in tables
        for trials in table.sessions
    ]
    existing = [
        read_session(folder)
        for folder in names.find_sessions(data)
        if read_header(folder).experiment == kind.name
    ]
    held: dict[str, list[Counter[Key]]] = {new.person: [] for new in incoming}
    outdated = _outdated(existing, incoming, mode)
    for session in existing:
        if not any(session is old for old in outdated):
            held.setdefault(_person(session), []).append(Counter(map(_key, session.trials)))
    moved = [_set_aside(session.folder, data) for session in outdated]
    results = []
    for new in incoming:
        fresh = _without_known(new, held[new.person])
        participant = names.known_spelling(data, new.trials[0].participant)
        if fresh:
            _write(data, participant, fresh, kind, new.origin)
            held[new.person].append(new.keys)
        results.append(Stored(participant, fresh, len(new.trials) - len(fresh)))
    return results, moved


def _outdated(existing: list[Session], incoming: list[_Incoming], mode: Mode) -> list[Session]:
    """Return the sessions that the tables replace, or refuse if the user has yet to decide."""
    if mode == "add":
        return []
    arriving: dict[str, list[_Incoming]] = {}
    for new in incoming:
        arriving.setdefault(new.person, []).append(new)
    there = {(_person(s), frozenset(Counter(map(_key, s.trials)).items())): s for s in existing}
    coming = {(new.person, frozenset(new.keys.items())) for new in incoming}
    changed = {person for person, _ in coming - there.keys()}
    differing = [session for identity, session in there.items() if identity not in coming]
    # A file is the same one if it has the name and some of the people: many labs have a data.csv.
    same_files = {
        _file(s)
        for s in existing
        for new in arriving.get(_person(s), ())
        if _name_table(new.origin) == _file(s)
    }
    outdated = [s for s in differing if _file(s) in same_files]
    explained = {_person(s) for s in existing if _file(s) in same_files}
    others = [s for s in differing if _person(s) in changed - explained]
    # With no change for anyone, the table is at most a part of what is there.
    if mode == "new" and changed and (clash := outdated + others):
        raise UserError(
            f"{clash[0].label} is there already, from {_file(clash[0]) or 'a session of its own'}, "
            "and its trials differ from these. Use --replace if this is a corrected table, "
            "or --add if these are further trials."
        )
    for session in others:
        sources = {_file(s) for s in others if _person(s) == _person(session)}
        if None in sources or len(sources) > 1:
            raise UserError(
                f"--replace cannot tell which table of {session.header.participant} this one "
                "corrects, and never replaces a recorded session. Give the file the name of the "
                "one that it corrects, or use --add."
            )
    return outdated + others if mode == "replace" else []


def _without_known(new: _Incoming, held: list[Counter[Key]]) -> list[Trial]:
    """Leave out the trials of any session that the table largely repeats.

    A few equal trials are chance, where responses are coarse. Most of them are the same data.
    """
    known: Counter[Key] = Counter()
    for keys in held:
        shared = keys & new.keys
        if 2 * shared.total() > min(keys.total(), new.keys.total()):
            known |= shared
    return [trial for trial in new.trials if not known[_key(trial)]]


def _write(
    data: Path, participant: str, trials: list[Trial], kind: ImportKind, origin: ImportOrigin
) -> None:
    run = names.next_run(data, participant, kind.name)
    conditions = {trial.condition for trial in trials}
    header = Header(
        participant=participant,
        experiment=kind.name,
        run=run,
        source=trials[0].source,
        created=provenance.now(),
        versions=provenance.software_versions(),
        condition=conditions.pop() if len(conditions) == 1 else None,
        protocol=kind.protocol(),
        imported=origin,
    )
    events = [trial.model_copy(update={"participant": participant, "run": run}) for trial in trials]
    folder = names.session_folder(data, participant, kind.name, run)
    with claim(folder):
        create_session(folder, header, [*events, End()])
        remake_table(folder)


def _set_aside(folder: Path, data: Path) -> Path:
    """Move a replaced session where no command looks. Raw data are never deleted."""
    places = (data / names.REPLACED / str(n) / folder.parent.name / folder.name for n in count(1))
    place = next(place for place in places if not place.exists())
    place.parent.mkdir(parents=True, exist_ok=True)
    return folder.rename(place)


def _key(trial: Trial) -> Key:
    """Return what makes a trial the same one, however the file that held it was saved."""
    values = trial.model_dump(exclude={"participant", "run", "source"}).values()
    return tuple(f"{round(v, 9):.9g}" if isinstance(v, float) else v for v in values)


def _person(session: Session) -> str:
    return session.header.participant.casefold()


def _file(session: Session) -> str | None:
    return _name_table(session.header.imported) if session.header.imported else None


def _name_table(origin: ImportOrigin) -> str:
    """Two sheets of a workbook are two tables, and so are two selections of a file's rows."""
    rows = [f"{column}={value}" for column, value in sorted(origin.options["where"].items())]
    return " ".join(filter(None, (origin.file_name, origin.options["sheet"], *rows)))
