"""File locks that keep two processes from writing at once. A lock ends with its process."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from belieflab.configs.errors import UserError
from belieflab.records import names

_WAIT_S = 5


@contextmanager
def claim(folder: Path) -> Iterator[None]:
    """Lock a session's folder against other processes. Remove it afterwards if it is empty."""
    lock = FileLock(folder / names.LOCK, blocking=False)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        lock.acquire()
    except Timeout as error:
        raise UserError(f"{folder} is open in another belieflab. Close that one first.") from error
    except OSError as error:
        raise UserError(
            f"Cannot write to {folder}: {error.strerror}. Choose another folder with --data."
        ) from error
    try:
        yield
    finally:
        lock.release()
        if not names.holds_records(folder):
            with suppress(OSError):
                (folder / names.LOCK).unlink(missing_ok=True)
                (folder / names.LOG).unlink(missing_ok=True)
                folder.rmdir()
                folder.parent.rmdir()


def refuse_if_running(folder: Path) -> None:
    with claim(folder):
        pass


@contextmanager
def lock_data(data: Path) -> Iterator[None]:
    """Keep other processes from changing the data folder as a whole. Sessions go on running."""
    is_new = not data.exists()
    data.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(data / names.LOCK, timeout=_WAIT_S):
            yield
    except Timeout as error:
        raise UserError(f"Another belieflab is changing {data}. Wait for it to end.") from error
    finally:
        if is_new and {path.name for path in data.iterdir()} <= {names.LOCK}:
            with suppress(OSError):
                (data / names.LOCK).unlink(missing_ok=True)
                data.rmdir()
