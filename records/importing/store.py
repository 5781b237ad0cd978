"""Writing imported trials into a data folder."""

import glob
import hashlib
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records import names, provenance
from belieflab.records.data_lock import set_aside
from belieflab.records.importing.convert import Table
from belieflab.records.importing.haptic import HapticImport
from belieflab.records.importing.kind import ImportKind
from belieflab.records.importing.production import ProductionImport
from belieflab.records.importing.puck import PuckImport
from belieflab.records.importing.repeats import (
    Batch,
    Mode,
    check_comparable,
    fresh_trials,
    outdated,
)
from belieflab.records.importing.request import Request
from belieflab.records.importing.size import D2afcImport, HandSpanImport, MoaImport, S2afcImport
from belieflab.records.importing.timing import SpeedComparisonImport, TimingImport
from belieflab.records.schema import End, Header, ImportOrigin, Trial
from belieflab.records.session import read_header, read_session
from belieflab.records.writer import claim, create_session, remake_table

_ALL: tuple[type[ImportKind], ...] = (
    PuckImport,
    HapticImport,
    HandSpanImport,
    S2afcImport,
    MoaImport,
    D2afcImport,
    TimingImport,
    ProductionImport,
    SpeedComparisonImport,
)
KINDS: dict[str, type[ImportKind]] = {kind.name: kind for kind in _ALL}


@dataclass(frozen=True)
class Stored:
    """What became of one participant's trials from one file."""

    participant: str
    added: list[Trial]
    already_there: int
    withdrawn: bool = False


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
    tables: Sequence[Table],
    kind: ImportKind,
    request: Request,
    data: Path,
    mode: Mode,
    warn: Callable[[str], None],
) -> tuple[list[Stored], list[Path]]:
    """Write the tables' sessions. Return what was stored, and where replaced sessions went."""
    incoming = [
        Batch(trials[0].participant, trials, origin)
        for table, origin in ((table, _origin(table.path, request)) for table in tables)
        for trials in table.sessions
    ]
    gone = [new for new in incoming if names.has_withdrawn(data, new.participant)]
    incoming = [new for new in incoming if new not in gone]
    stored = list(_stored_batches(data, kind, {new.person for new in incoming}, warn))
    check_comparable(stored, incoming)
    replaced = outdated(stored, incoming, mode)
    held: dict[str, list[Batch]] = defaultdict(list)
    for old in stored:
        held[old.person] += [] if old in replaced else [old]
    additions = []
    for new in incoming:
        additions.append(fresh_trials(new, held[new.person], kind.chance_share))
        held[new.person].append(new)

    moved = [set_aside(old.folder, data) for old in replaced if old.folder]
    results = [Stored(new.participant, [], 0, withdrawn=True) for new in gone]
    for new, fresh in zip(incoming, additions, strict=True):
        participant = names.known_spelling(data, new.participant)
        if fresh and new.origin:
            _write(data, participant, fresh, kind, new.origin)
        results.append(Stored(participant, fresh, len(new.trials) - len(fresh)))
    return results, moved


def _stored_batches(
    data: Path, kind: ImportKind, people: Collection[str], warn: Callable[[str], None]
) -> Iterator[Batch]:
    """Yield what can be read of this kind. Other people's damage does not hold up an import."""
    for folder in names.find_sessions(data):
        try:
            if read_header(folder).experiment != kind.name:
                continue
            session = read_session(folder, skip_damaged=True)
        except UserError as error:
            theirs = folder.parent.name.removeprefix("sub-").casefold() in people
            if theirs and folder.name.startswith(f"{kind.name}_run-"):
                raise
            warn(str(error))
            continue
        header, damage = session.header, next(iter(session.damage), None)
        if damage:
            warn(f"{damage}.")
        yield Batch(header.participant, session.trials, header.imported, folder, damage)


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


def _origin(path: Path, request: Request) -> ImportOrigin:
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    return ImportOrigin(file_name=path.name, sha256=digest, options=asdict(request))
