"""Writing what a sitting measures continuously: frame times, poses and depth."""

import io
import os
import threading
from collections import deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from belieflab.records import names
from belieflab.records.output import csv_bytes, write_whole

POSE_COLUMNS = tuple(
    name
    for row, axis in enumerate("xyz", 1)
    for name in (*(f"r{row}{c}" for c in "123"), f"{axis}_m")
)
COLUMNS = {
    "frames": ("event", "phase", "number", "attempt", "flip_s"),
    "tracker": ("time_s", "tracker_s", "frame", "residual_m", *POSE_COLUMNS),
    "head": ("time_s", "dropped_frames", "ipd_m", "pose_s", *POSE_COLUMNS),
}
_POSE_FORMAT = ",".join(["%.5f"] * len(POSE_COLUMNS))
_WRITE_EVERY_S = 0.25


class Streams:
    """Writes one CSV file for each stream and sitting, so that a crash can cut only its last line.

    The ``add_`` methods are quick, thread-safe and never fail. A background thread does the
    writing.
    """

    def __init__(self, folder: Path, sitting: int, kinds: Iterable[str]) -> None:
        self._folder, self._sitting = folder, sitting
        (folder / names.STREAMS).mkdir(exist_ok=True)
        # They stay open, or a spreadsheet could lock one in the middle of a sitting.
        self._files = {kind: names.stream_file(folder, kind, sitting).open("ab") for kind in kinds}
        self._waiting = {kind: deque([csv_bytes([COLUMNS[kind]])]) for kind in self._files}
        self._pictures = count(1)
        self._failure: OSError | None = None
        self._lock, self._closing = threading.Lock(), threading.Event()
        self._writer = threading.Thread(target=self._keep_writing, name="streams", daemon=True)
        self._writer.start()

    def add_flips(self, place: tuple[str, str | None, int, int], flips_s: Iterable[float]) -> None:
        """Add one trial's flip times. ``place`` is its event, phase, number and attempt."""
        start = csv_bytes([place]).rstrip(b"\r\n")
        self._waiting["frames"].append(b"".join(b"%s,%.6f\r\n" % (start, s) for s in flips_s))

    def add_pose(self, kind: str, lead: str, pose: Sequence[float] | None) -> None:
        """Add a row: its leading cells, and the three rows of a pose, or nothing if it was lost."""
        cells = "," * (len(POSE_COLUMNS) - 1) if pose is None else _POSE_FORMAT % tuple(pose)
        self._waiting[kind].append(f"{lead},{cells}\r\n".encode("ascii"))

    def save_depth(self, **arrays: Any) -> str:
        """Write arrays into a new file, and return its name. This is slow."""
        path = names.depth_file(self._folder, self._sitting, next(self._pictures))
        content = io.BytesIO()
        np.savez_compressed(content, **arrays)
        write_whole(path, content.getvalue())
        return path.name

    def sync(self) -> None:
        """Write everything to the disk now, or raise the error of an earlier write that failed."""
        self._write()
        if self._failure is not None:
            raise self._failure
        for file in self._files.values():
            os.fsync(file.fileno())

    def close(self) -> None:
        self._closing.set()
        self._writer.join()
        with suppress(OSError):  # A full disk must not mask an error that is being raised.
            self.sync()
        for file in self._files.values():
            with suppress(OSError):
                file.close()

    def _keep_writing(self) -> None:
        while not self._closing.wait(_WRITE_EVERY_S):
            self._write()

    def _write(self) -> None:
        with self._lock:
            for kind, waiting in self._waiting.items():
                content = b"".join([waiting.popleft() for _ in range(len(waiting))])
                if content and self._failure is None:
                    try:
                        self._files[kind].write(content)
                        self._files[kind].flush()
                    except OSError as error:
                        self._failure = error
