"""Changing a data folder as a whole."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from belieflab.configs.errors import UserError
from belieflab.records import names

_LOCK_WAIT_S = 5


@contextmanager
def hold_data(data: Path) -> Iterator[None]:
    """Keep other processes from merging or changing the notes. Sessions go on running."""
    try:
        with FileLock(data / names.LOCK, timeout=_LOCK_WAIT_S):
            yield
    except Timeout as error:
        raise UserError(f"Another belieflab is changing {data}. Wait for it to end.") from error


def set_aside(folder: Path, data: Path) -> Path:
    """Move a session that gives way to another to where no analysis looks."""
    place = names.replaced_folder(data, folder)
    place.parent.mkdir(parents=True, exist_ok=True)
    folder.rename(place)
    with suppress(OSError):
        folder.parent.rmdir()
    return place
