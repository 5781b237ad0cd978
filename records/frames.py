"""The time of every frame that a trial showed."""

from collections.abc import Iterable
from pathlib import Path

from belieflab.records import names
from belieflab.records.output import csv_bytes


class FrameLog:
    """One file a sitting, so that a line cut by a crash is always a file's last."""

    def __init__(self, folder: Path, sitting: int) -> None:
        path = names.frames_file(folder, sitting)
        path.parent.mkdir(exist_ok=True)
        # It stays open, or a spreadsheet could lock it in the middle of a sitting.
        self._file = path.open("ab", buffering=0)
        self._file.write(csv_bytes([("event", "phase", "number", "attempt", "flip_s")]))

    def add(
        self, event: str, phase: str | None, number: int, attempt: int, flips_s: Iterable[float]
    ) -> None:
        rows = ((event, phase, number, attempt, round(flip_s, 6)) for flip_s in flips_s)
        self._file.write(csv_bytes(rows))

    def close(self) -> None:
        self._file.close()
