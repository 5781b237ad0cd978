"""Finding the sessions in a folder, and all else that is there."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.folder.changes import finish_changes

_IN_DATA = {names.NOTES, names.REPLACED, names.WITHDRAWN, names.CHECKS, "README.md"}
_IN_SESSION = {names.HEADER, names.LOG, names.CORRECTIONS, names.FORM, names.TABLE, names.QUALITY}
_RECORDS = (names.HEADER, names.LOG, names.CORRECTIONS, names.FORM)
_CUT_LINE = re.compile(r"events\.cut-at-\d+\.txt")
_IN_FOLDERS = {
    names.STREAMS: re.compile(r"[\w-]+_sitting-\d+(_\d+)?\.[a-z0-9]+"),
    names.FILES: re.compile(r"[0-9a-f]{16}\.[a-z0-9]+"),
    names.SOURCE: re.compile(r".+\.[0-9a-f]{8}\.py\.txt"),
}
_MOST_NAMED = 10


@dataclass
class Survey:
    """The sessions in a folder, and the other things that were found there."""

    sessions: list[Path] = field(default_factory=list)
    unreadable: list[str] = field(default_factory=list)
    """The folders that could not be looked into, each with its remedy."""
    conflict_copies: list[Path] = field(default_factory=list)
    """Second copies of a session's file, as sync tools leave. Either may be the complete one."""
    unexpected: list[Path] = field(default_factory=list)

    @property
    def faults(self) -> list[str]:
        """The reasons why the sessions that were found may be incomplete."""
        return self.unreadable + list(map(describe_conflict_copy, self.conflict_copies))

    @property
    def remark(self) -> str | None:
        """List the files that belieflab did not write, in case the user expects them to be read."""
        if not self.unexpected:
            return None
        named = ", ".join(map(str, self.unexpected[:_MOST_NAMED]))
        if (more := len(self.unexpected) - _MOST_NAMED) > 0:
            named += f" and {more} more"
        return f"Not read, since belieflab did not put it there: {named}"

    def refuse_faults(self) -> None:
        if self.faults:
            raise UserError("\n".join(self.faults))


def survey(path: Path) -> Survey:
    """Look through one session, a participant's folder, a data folder or a study folder."""
    if path.name in _IN_SESSION:
        path = path.parent
    found = Survey()
    if not path.is_dir():
        return found
    for data in (path, path / "data", path.parent, path.parent.parent):
        finish_changes(data)
    if names.holds_records(path):
        _look_into_session(path, found)
    else:
        _look_into(path, found)
        if (path / "data").is_dir():
            found.unexpected.clear()  # A lab may keep any file in its study folder.
            _look_into(path / "data", found)
    found.sessions.sort(key=lambda folder: names.natural_order(str(folder)))
    return found


def find_sessions(path: Path) -> list[Path]:
    """List the sessions that can be found, ignoring unreadable folders and conflict copies."""
    return survey(path).sessions


def replaced_sessions(data: Path) -> list[Path]:
    return [f for root in sorted(data.glob(f"{names.REPLACED}/*")) for f in find_sessions(root)]


def is_copy_of(path: Path, name: str) -> bool:
    """Tell whether a file is a copy of ``name``, as "events-LAB2.jsonl" is of "events.jsonl"."""
    stem, ending = name.split(".")
    is_variant = stem in path.name.lower() and f".{ending}" in path.name.lower()
    return is_variant and path.name.lower() != name and not names.is_hidden_file(path)


def is_session_file(path: Path) -> bool:
    """Tell whether a file in a session's folder has a name that belieflab gives."""
    if pattern := _IN_FOLDERS.get(path.parent.name):
        return bool(pattern.fullmatch(path.name))
    return path.name in _IN_SESSION or bool(_CUT_LINE.fullmatch(path.name))


def is_conflict_copy(path: Path) -> bool:
    if path.parent.name == names.STREAMS:
        return "_sitting-" in path.name and not (
            is_session_file(path) or names.is_hidden_file(path)
        )
    return any(is_copy_of(path, name) for name in _RECORDS)


def describe_conflict_copy(path: Path) -> str:
    return (
        f"{path} looks like a second version of a file beside it, as a sync tool leaves. Either "
        "may hold what the other lacks. Keep the whole one under the usual name, and move the "
        "other out of the data folder."
    )


def _look_into(folder: Path, found: Survey) -> None:
    of_participant = bool(names.folder_owner(folder))
    for path in _entries(folder, found):
        try:
            if not of_participant and names.folder_owner(path) and not path.is_file():
                _look_into(path, found)
            elif (of_participant or "_run-" in path.name) and names.holds_records(path):
                _look_into_session(path, found)
            elif names.run_of(path) and not path.is_file():
                entries = _entries(path, found)  # A failed start leaves an empty log.
                found.unexpected += [entry for entry in entries if entry.name != names.LOG]
            elif of_participant or path.name not in _IN_DATA:
                found.unexpected.append(path)
        except OSError as error:
            found.unreadable.append(_cannot_read(path, error))


def _look_into_session(folder: Path, found: Survey) -> None:
    found.sessions.append(folder)
    entries = _entries(folder, found)
    for inner in (folder / name for name in names.SESSION_FOLDERS):
        if inner in entries and not inner.is_file():
            entries.remove(inner)
            entries += _entries(inner, found)
    for path in entries:
        if is_conflict_copy(path):
            found.conflict_copies.append(path)
        elif not is_session_file(path):
            found.unexpected.append(path)


def _entries(folder: Path, found: Survey) -> list[Path]:
    """List a folder. ``Path.glob`` would pass over one that it may not read."""
    try:
        return sorted(path for path in folder.iterdir() if not names.is_hidden_file(path))
    except OSError as error:
        found.unreadable.append(_cannot_read(folder, error))
        return []


def _cannot_read(folder: Path, error: OSError) -> str:
    return (
        f"{folder} cannot be read ({error.strerror}), and may hold sessions. Get access to it, or "
        "move it out of the data folder."
    )
