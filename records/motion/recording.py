"""Reading a sitting's streams again."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.configs.loader import validate
from belieflab.configs.rig import Rig
from belieflab.physics.optics import Matrix
from belieflab.records import names
from belieflab.records.motion.streams import COLUMNS, POSE_COLUMNS

_ROUNDING_S = 1e-6  # Streams hold whole microseconds, and the log holds more.


@dataclass(frozen=True)
class PoseStream:
    """A stream's columns, with each pose as twelve values that are NaN where it was lost."""

    columns: dict[str, Matrix]
    poses: Matrix

    @property
    def times_s(self) -> Matrix:
        """The time of each pose: the one for which it was predicted, or else its arrival."""
        return self.columns.get("pose_s", self.columns["time_s"])

    def last_before(self, time_s: float) -> int:
        return max(
            int(np.searchsorted(self.columns["time_s"], time_s + _ROUNDING_S, side="right")) - 1, 0
        )


@dataclass(frozen=True)
class Recording:
    """What one sitting stored beside its events. A simulation without devices stores nothing."""

    folder: Path
    sitting: int | None
    rig_values: dict[str, Any] | None

    @cached_property
    def rig(self) -> Rig | None:
        return validate(Rig, self.rig_values, "the sitting's rig") if self.rig_values else None

    @cached_property
    def head(self) -> PoseStream | None:
        return self._poses("head")

    @cached_property
    def tracker(self) -> PoseStream | None:
        return self._poses("tracker")

    def depth(self, name: str) -> dict[str, Any]:
        path = self.folder / names.STREAMS / Path(name).name
        try:
            with np.load(path) as arrays:
                return dict(arrays)
        except (ValueError, BadZipFile, EOFError) as error:
            raise UserError(f"{path} is damaged. Restore it from a backup.") from error

    def _poses(self, kind: str) -> PoseStream | None:
        import pandas as pd  # Running a session needs this module, but not that slow import.

        if self.sitting is None or self.rig_values is None:
            return None
        path = names.stream_file(self.folder, kind, self.sitting)
        whole_lines = path.read_bytes().rpartition(b"\n")[0]
        if b"\n" not in whole_lines:
            return None
        try:
            table = pd.read_csv(io.BytesIO(whole_lines), dtype=float)
            # The first release did not log the time for which a head's pose was predicted.
            table = table[[name for name in COLUMNS[kind] if name != "pose_s" or name in table]]
        except (ValueError, KeyError) as error:
            raise UserError(f"{path} is damaged. Restore it from a backup.") from error
        leading = {name: table[name].to_numpy() for name in table if name not in POSE_COLUMNS}
        return PoseStream(leading, table[list(POSE_COLUMNS)].to_numpy())
