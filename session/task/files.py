"""A task's pictures and sounds: their checksums go in the protocol, and copies beside the log."""

import ast
from collections.abc import Iterable, Iterator, Mapping
from hashlib import file_digest, sha256
from pathlib import Path, PurePosixPath
from typing import Any

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import MEGABYTE, check_size
from belieflab.records.names import FILES
from belieflab.records.output import write_whole

FILE_LIMIT_MB, ALL_FILES_LIMIT_MB, MAX_FILES = 50, 1000, 5000
_PICTURES = (".png", ".jpg", ".jpeg", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_SOUNDS = (".wav", ".flac", ".ogg", ".mp3")


class TaskFiles:
    """Reads a file as it was when the session began: from its copy, or else from the original."""

    def __init__(self, task_folder: Path, checksums: Mapping[str, str]) -> None:
        self._task_folder, self._checksums = task_folder, checksums
        self.session_folder: Path | None = None

    def check(self, name: str) -> None:
        """Refuse a name that is not one of the session's files."""
        if (name := _spelled(name)) in self._checksums:
            return
        if (path := self._task_folder / name).is_file():
            raise UserError(
                f"{name} is not among the files that are stored with the session. List it in "
                f'the task, as in files = ["{PurePosixPath(name).with_stem("*")}"].'
            )
        beside = (one for one in path.parent.glob("*") if one.suffix.lower() in _PICTURES + _SOUNDS)
        known = {*self._checksums, *(str(PurePosixPath(name).parent / one.name) for one in beside)}
        hint = suggest(name, sorted(known)) if 0 < len(known) < 200 else ""
        raise UserError(f"There is no file {name} in {self._task_folder}. {hint}".rstrip())

    def read(self, name: str) -> bytes:
        self.check(name := _spelled(name))
        copies = [self._copy(self.session_folder, name)] if self.session_folder else []
        for path in (*copies, self._task_folder / name):
            if path.is_file() and path.stat().st_size <= FILE_LIMIT_MB * MEGABYTE:
                content = path.read_bytes()
                if sha256(content).hexdigest() == self._checksums[name]:
                    return content
        raise UserError(
            f"{self._task_folder / name} has changed or gone since the session began, and the "
            f"session's folder '{FILES}' has no whole copy. Restore either from a backup."
        )

    def store(self, session_folder: Path) -> None:
        """Copy the files that a session's folder lacks."""
        for name in self._checksums:
            if not (copy := self._copy(session_folder, name)).is_file():
                copy.parent.mkdir(exist_ok=True)
                write_whole(copy, self.read(name))

    def _copy(self, session_folder: Path, name: str) -> Path:
        short = Path(self._checksums[name][:16]).name  # Windows limits the length of a path.
        return session_folder / FILES / f"{short}{PurePosixPath(name).suffix.lower()}"


def find_files(source_file: Path, patterns: Iterable[str], values: Any) -> dict[str, str]:
    """Return the checksums of the files that the task's code, patterns or settings name."""
    folder = source_file.parent
    nodes = ast.walk(ast.parse(source_file.read_bytes()))
    words = _words([values, [node.value for node in nodes if isinstance(node, ast.Constant)]])
    named = {_spelled(word) for word in words if word.lower().endswith(_PICTURES + _SOUNDS)}
    names = {name for name in named if "\n" not in name and (folder / name).is_file()}
    for pattern in patterns:
        if not (found := [path for path in folder.glob(_spelled(pattern)) if path.is_file()]):
            raise UserError(f"No file in {folder} matches '{pattern}', which the task lists.")
        media = (path for path in found if path.suffix.lower() in _PICTURES + _SOUNDS)
        names |= {path.relative_to(folder).as_posix() for path in media}
    size_mb = sum((folder / name).stat().st_size for name in names) / MEGABYTE
    if len(names) > MAX_FILES or size_mb > ALL_FILES_LIMIT_MB:
        raise UserError(
            f"{source_file} uses {len(names):,} files of {size_mb:,.0f} MB. Each session keeps a "
            f"copy, so the limits are {MAX_FILES:,} files and {ALL_FILES_LIMIT_MB:,} MB."
        )
    return {name: _checksum(folder / name) for name in sorted(names)}


def _checksum(path: Path) -> str:
    check_size(path, FILE_LIMIT_MB)
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _spelled(name: str) -> str:
    """Spell a name alike on every system."""
    return PurePosixPath(name.replace("\\", "/")).as_posix()


def _words(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _words(inner)
