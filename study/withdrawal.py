"""Removing everything about a participant who withdraws."""

import re
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from html import unescape
from pathlib import Path

from belieflab.analysis.cache import forget
from belieflab.analysis.output import CACHE, REPORT, TABLES
from belieflab.analysis.report.page import command_behind
from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.exporting import folder as exports
from belieflab.records.notes import Note, editing_notes, read_notes
from belieflab.records.output import write_whole
from belieflab.records.session import read_header
from belieflab.records.writer import claim
from belieflab.study.analysing import ANALYSES
from belieflab.study.folder import Study
from belieflab.study.noting import spelled_as_known
from belieflab.study.outputs import remembered_outputs

_MARK = b"This participant withdrew. This file keeps merge, import and run from using the ID.\n"


@dataclass(frozen=True)
class Traces:
    """All that a withdrawal would delete, and what it cannot."""

    data: Path
    participant: str
    sessions: list[Path]
    notes: list[Note]
    caches: list[Path]
    results: list[Path]
    exports: list[Path]
    mentions: list[Note]
    """Notes about others that name this person. Only a reader can say what may stay of them."""
    imported_from: list[str]
    unreachable: list[Path]


def find_traces(data: Path, participant: str, also: Sequence[Path] = ()) -> Traces:
    """Look in the data folder, the study folder, and wherever results or exports were written."""
    for folder in also:
        if not folder.is_dir():
            raise UserError(f"There is no folder {folder}. Check the name after --also.")
    roots = [data, data / names.INCOMING, *sorted(data.glob(f"{names.REPLACED}/*"))]
    folders = {
        f for root in roots for f in (*names.find_sessions(root), *root.glob("sub-*/*_run-*"))
    }
    owners = {folder: _owner(folder) for folder in sorted(folders) if folder.is_dir()}
    entries = read_notes(data).entries
    known = [*(name for name, _ in owners.values()), *(note.participant for note in entries)]
    known = list(filter(None, [*known, *names.withdrawn(data)]))
    participant = spelled_as_known(names.clean_participant_id(participant), known, data)
    own = {f: table for f, (name, table) in owners.items() if names.same_person(name, participant)}
    notes = [note for note in entries if names.same_person(note.participant, participant)]
    named = re.compile(rf"(?<![^\W_]){re.escape(participant)}(?![^\W_])", re.IGNORECASE)

    study, remembered = Study.of(data), remembered_outputs(data)
    outputs = {data.parent, data.parent / "results", *remembered}
    for root in filter(None, (study.root, *also)):
        outputs |= {
            f.parent for name in (CACHE, REPORT, exports.MANIFEST) for f in root.rglob(name)
        }
    places = sorted({folder.resolve() for folder in outputs})
    analysed = list(filter(_holds_results, places))
    return Traces(
        data,
        participant,
        sessions=list(own),
        notes=notes,
        caches=[folder / CACHE for folder in analysed if (folder / CACHE).is_dir()],
        results=[folder for folder in analysed if _may_name(folder, named)],
        exports=[folder for folder in places if exports.holds(folder, participant)],
        mentions=[note for note in entries if note not in notes and named.search(note.text)],
        imported_from=sorted(set(filter(None, own.values()))),
        unreachable=[folder for folder in remembered if not folder.is_dir()],
    )


def withdraw(traces: Traces) -> None:
    """Delete the traces. If that is broken off, the same call finishes it."""
    data, participant = traces.data, traces.participant
    for folder in traces.sessions:
        with claim(folder):  # Refuses a session that is running.
            pass
    # The mark comes first: from here on nothing reads what is left, or brings it back.
    if not names.has_withdrawn(data, participant):
        (data / names.WITHDRAWN).mkdir(exist_ok=True)
        write_whole(names.withdrawal_file(data, participant), _MARK)
    with editing_notes(data) as entries:
        entries[:] = [n for n in entries if not names.same_person(n.participant, participant)]
    for cache in traces.caches:
        forget(cache, participant)
    for folder in traces.results:
        _delete_results(folder)
    for folder in traces.exports:
        exports.delete_data(folder, participant)
    for folder in filter(Path.exists, traces.sessions):
        shutil.rmtree(folder)
    for home in {names.participant_folder(data, participant), *(f.parent for f in traces.sessions)}:
        # It may hold files that the lab has added, or someone else's session that was moved in.
        theirs = names.same_person(home.name, f"sub-{participant}")
        if theirs and home.is_dir() and not names.find_sessions(home):
            shutil.rmtree(home)
        elif home != data:
            with suppress(OSError):
                home.rmdir()


def _owner(folder: Path) -> tuple[str, str | None]:
    """Return whose a session is, and the table that it came from. Renaming changes no ID."""
    try:
        header = read_header(folder)
    except UserError:
        return folder.parent.name.removeprefix("sub-"), None
    return header.participant, header.imported.file_name if header.imported else None


def _holds_results(folder: Path) -> bool:
    report = folder / REPORT
    return (folder / CACHE).is_dir() or (report.is_file() and command_behind(report) == "analyze")


def _may_name(results: Path, named: re.Pattern[str]) -> bool:
    """A report lists everyone whom it used or left out. Without one, nobody can tell."""
    if not (results / REPORT).is_file():
        return bool(_result_files(results))
    page = (results / REPORT).read_text(encoding="utf-8", errors="replace")
    return bool(named.search(unescape(re.sub(r"<[^>]*>", " ", page))))


def _result_files(results: Path) -> list[Path]:
    drawn = [f"{kind}/{name}_*" for kind in ("posteriors", "figures") for name in ANALYSES]
    return [path for pattern in (*drawn, *TABLES, REPORT) for path in results.glob(pattern)]


def _delete_results(results: Path) -> None:
    for path in _result_files(results):  # The report last, as it tells that the rest must go.
        path.unlink()
