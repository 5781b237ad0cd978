"""Changing a data folder atomically: all of an import, a merge or a renaming, or none of it.

New files are first written to ``.incoming``. Saving the list of moves there commits the change: if
the process then dies, the next one to read the folder completes it. All sessions are moved out
before any is moved in, so that two can swap their folders.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import identity, names
from belieflab.records.folder.locks import lock_data, refuse_if_running
from belieflab.records.output import delete_file, make_writable, write_whole
from belieflab.records.schema import Header

_LEAVING, _ARRIVING = "leaving.json", "arriving.json"
Move = tuple[Path, Path]


class Changes:
    """A list of pending changes. Nothing outside ``.incoming`` changes before the commit."""

    def __init__(self, data: Path) -> None:
        self.data = data
        self._temporary_paths = (data / names.INCOMING / str(number) for number in count(1))
        self._leaving: list[Move] = []
        self._folders: list[Move] = []
        self._files: list[Move] = []
        self._spellings: dict[str, str] = {}

    def write(self, path: Path, content: bytes) -> None:
        write_whole(self.add_file(path), content)

    def add_file(self, path: Path) -> Path:
        """Return a temporary path to write to. The commit moves that file to ``path``."""
        if path.exists():
            make_writable(path)
            path.open("ab").close()  # Fails now if a spreadsheet holds it.
        self._files.append((temporary := self._temporary_path(), path))
        return temporary

    def delete(self, path: Path) -> None:
        self._leaving.append((path, self._temporary_path()))

    def add_session(self, header: Header) -> tuple[Path, Path]:
        """Return a temporary folder in which to build a session, and its final folder."""
        temporary = self._temporary_path()
        temporary.mkdir()
        if header.corrections:
            write_whole(temporary / names.CORRECTIONS, identity.corrections_bytes(header))
        self._folders.append((temporary, place := self._place_of(header)))
        return temporary, place

    def correct_session(self, folder: Path, header: Header) -> Path:
        """Store a session's corrections, and return the folder that it will move to."""
        place = self._place_of(header)
        if str(place) != str(folder):
            self._move(folder, place)
        self.write(place / names.TABLE_PENDING, b"")
        self.write(place / names.CORRECTIONS, identity.corrections_bytes(header))
        return place

    def set_aside(self, folder: Path) -> Path:
        """Move a session into ``replaced``, which no analysis reads. Return its new folder."""
        name = Path(folder.parent.name, folder.name)
        places = (self.data / names.REPLACED / str(number) / name for number in count(1))
        self._move(folder, place := next(place for place in places if not place.exists()))
        return place

    def respell(self, participant: str) -> None:
        """Use this letter case for the participant's folder, whatever case it had before."""
        self._spellings[participant.casefold()] = participant

    def commit(self) -> None:
        arriving = self._folders + self._files
        if not arriving:
            return
        vacated = {str(folder).casefold() for folder, _ in self._leaving}
        for _, place in self._folders:
            if place.exists() and str(place).casefold() not in vacated:
                refuse_if_running(place)  # Which also removes a folder that is empty.
                if place.exists():
                    raise UserError(f"{place} is in the way. Move it out of the data folder.")
        moves = [
            [[path.relative_to(self.data).as_posix() for path in move] for move in part]
            for part in (self._leaving, arriving)
        ]
        write_whole(self.data / names.INCOMING / _LEAVING, json.dumps(moves).encode("ascii"))

    def _place_of(self, header: Header) -> Path:
        name = header.participant
        if name.casefold() not in self._spellings:
            self.respell(names.known_spelling(self.data, names.clean_participant_id(name)))
        spelling = self._spellings[name.casefold()]
        return names.session_folder(self.data, spelling, header.experiment, header.run)

    def _move(self, folder: Path, place: Path) -> None:
        refuse_if_running(folder)
        temporary = self._temporary_path()
        self._leaving.append((folder, temporary))
        self._folders.append((temporary, place))

    def _temporary_path(self) -> Path:
        (self.data / names.INCOMING).mkdir(exist_ok=True)
        return next(self._temporary_paths)


@contextmanager
def changing(data: Path) -> Iterator[Changes]:
    """Lock a data folder, collect changes, and commit them if the block raises no error."""
    with lock_data(data):
        _finish(data)
        changes = Changes(data)
        try:
            yield changes
            changes.commit()
        finally:
            _finish(data)


def is_half_changed(data: Path) -> bool:
    return any((data / names.INCOMING / name).exists() for name in (_LEAVING, _ARRIVING))


def finish_changes(data: Path) -> None:
    """Complete a committed change that a crash or a power cut interrupted."""
    if is_half_changed(data):
        with lock_data(data):
            _finish(data)


def _finish(data: Path) -> None:
    incoming = data / names.INCOMING
    if (incoming / _LEAVING).exists():
        leaving = _read_moves(incoming / _LEAVING, data)[0]
        try:
            for folder, temporary in leaving:
                if not temporary.exists() and folder.exists():
                    folder.rename(temporary)
        except OSError:  # Windows will not move a folder in which a file is open.
            for folder, temporary in leaving:
                if temporary.exists():
                    temporary.rename(folder)
            (incoming / _LEAVING).unlink()
            _delete_tree(incoming)
            raise
        (incoming / _LEAVING).rename(incoming / _ARRIVING)
    if (incoming / _ARRIVING).exists():
        leaving, arriving = _read_moves(incoming / _ARRIVING, data)
        for folder, _ in leaving:
            with suppress(OSError):
                folder.parent.rmdir()
        for temporary, place in arriving:
            if temporary.exists():
                place.parent.mkdir(parents=True, exist_ok=True)
                temporary.replace(place)
        for deleted in set(incoming.iterdir()) - {incoming / _ARRIVING}:
            delete_file(deleted)
    _delete_tree(incoming)


def _read_moves(path: Path, data: Path) -> list[list[Move]]:
    try:
        parts = [[(Path(a), Path(b)) for a, b in part] for part in json.loads(path.read_bytes())]
        paths = (one for part in parts for move in part for one in move)
        if len(parts) == 2 and not any(one.anchor or ".." in one.parts for one in paths):
            return [[(data / a, data / b) for a, b in part] for part in parts]
    except (ValueError, TypeError):
        pass
    raise UserError(
        f"{path} is damaged, and the folders beside it may be sessions. Restore {data} from a "
        "backup."
    )


def _delete_tree(folder: Path) -> None:
    if folder.exists():
        for path in sorted(folder.rglob("*"), reverse=True):
            if path.is_dir():
                path.rmdir()
            else:
                delete_file(path)
        folder.rmdir()
