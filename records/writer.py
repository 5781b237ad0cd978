"""Writing a session. One process writes at a time, and nothing is ever overwritten."""

import os
import shutil
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.files import MEGABYTE
from belieflab.records import identity, names
from belieflab.records.folder.locks import claim
from belieflab.records.log import LogWriter, encode_line
from belieflab.records.output import write_whole
from belieflab.records.schema import Event, Header, Stop, Trial
from belieflab.records.session import Session, read_session, relabelled
from belieflab.records.table import extend_table, table_is_due, write_table

FREE_SPACE_MB = 100
TRACKED_SPACE_MB = 500  # The tracker and the headset write about 200 MB an hour.


def check_free_space(folder: Path, devices: Collection[str] = ()) -> int:
    """Refuse a disk that a session might fill, or return its free megabytes."""
    needed_mb = TRACKED_SPACE_MB if devices else FREE_SPACE_MB
    free_mb = shutil.disk_usage(folder).free / MEGABYTE
    if free_mb < needed_mb:
        raise UserError(
            f"The disk of {folder} has {free_mb:.0f} MB free, and a session needs "
            f"{needed_mb} MB. Free some space, or choose another folder with --data."
        )
    return round(free_mb)


def create_session(folder: Path, header: Header, events: Sequence[Event] = ()) -> None:
    """Start a session in a claimed folder, with the events that it has from the outset."""
    if names.holds_records(folder):
        raise UserError(f"{folder} already holds a session, which is never overwritten.")
    header = header.model_copy(update={"key": header.key or identity.new_key()})
    lines = (encode_line(number, event) for number, event in enumerate(events, 1))
    write_whole(folder / names.LOG, b"".join(lines))
    write_whole(folder / names.HEADER, header.model_dump_json(indent=2).encode("utf-8") + b"\n")


def remake_table(folder: Path) -> bool:
    """Write a claimed session's table. Return False if that failed, as when Excel has it open."""
    try:
        write_table(read_session(folder))
        (folder / names.TABLE_PENDING).unlink(missing_ok=True)
    except OSError:
        return False
    return True


def remake_table_if_due(folder: Path) -> bool:
    """Rewrite a table that is out of date, unless the session is running. Return whether it did."""
    if table_is_due(folder):
        with suppress(UserError), claim(folder):
            return remake_table(folder)
    return False


class Recorder:
    """The log of a claimed session, open for one sitting.

    ``durable`` waits for the disk after each trial. Simulations, which can be made again, do not.
    """

    def __init__(self, session: Session, durable: bool = True) -> None:
        self._session, self._folder = session, session.folder
        self._recorded_as = session.header.recorded_as
        self._durable = durable
        self._unlisted: list[Trial] = []
        _end_last_line(session)
        (self._folder / names.TABLE_PENDING).touch()
        self._log = LogWriter(self._folder / names.LOG, len(session.events))
        with suppress(OSError):
            write_table(session)

    def append(self, event: Event) -> None:
        """Hand an event to the operating system. This is quick enough for between two frames."""
        self._log.append(*relabelled([event], *self._recorded_as))
        if isinstance(event, Trial):
            self._unlisted.append(event)

    def sync(self) -> None:
        """Make what was appended durable. This is slow: call it between trials."""
        if self._durable:
            self._log.sync()
            extend_table(self._session, self._unlisted)
        self._unlisted.clear()

    def close(self, stop_reason: str | None = None) -> None:
        """End the sitting. Write errors are ignored, so as not to mask the error that ended it."""
        with suppress(OSError):
            if stop_reason is not None:
                self._log.append(Stop(reason=stop_reason))
        with suppress(OSError):
            self._log.sync()
        self._log.close()
        remake_table(self._folder)


def _end_last_line(session: Session) -> None:
    """Move an incomplete last line to a file of its own, or add a missing final line break."""
    with (session.folder / names.LOG).open("r+b") as log:
        whole = log.seek(0, os.SEEK_END) - len(session.cut)
        if session.cut:
            aside = names.cut_line_file(session.folder, whole)
            write_whole(
                aside, (aside.read_bytes() + b"\n" if aside.exists() else b"") + session.cut
            )
            log.truncate(whole)
        log.seek(max(0, whole - 1))
        if log.read(1) not in (b"", b"\n"):
            log.write(b"\n")
