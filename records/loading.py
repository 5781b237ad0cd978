"""Sessions as pandas tables."""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic.fields import FieldInfo

from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.notes import Notes, notes_for
from belieflab.records.puck import Collision
from belieflab.records.schema import Trial
from belieflab.records.session import Session, read_sessions

if TYPE_CHECKING:
    import pandas as pd

_DTYPES: dict[Any, str] = {
    float: "float64",
    float | None: "float64",
    int: "int64",
    int | None: "Int64",
    bool: "bool",
    bool | None: "boolean",
}
_WITH_GAPS = {"bool": "boolean", "int64": "Int64"}
_SESSION_COLUMNS = ("participant", "experiment", "run", "condition", "source")


def load_trials(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Return every attempt at every trial of one session or a whole folder, from the logs.

    Void attempts, pilots and simulated sessions are all there: see the columns ``valid`` and
    ``source``. A damaged line raises a ValueError that names it; with ``skip_damaged`` it is left
    out with a warning. What the lab has excluded comes only with ``excluded``.
    """
    return trials_frame(_read(path, skip_damaged, excluded))


def load_collisions(
    path: str | Path, skip_damaged: bool = False, excluded: bool = False
) -> "pd.DataFrame":
    """Return the collisions that were shown, with both masses and all four velocities."""
    fields = {name: Trial.model_fields[name] for name in _SESSION_COLUMNS} | Collision.model_fields
    rows = (
        session.header.model_dump(include=set(_SESSION_COLUMNS)) | event.model_dump()
        for session in _read(path, skip_damaged, excluded)
        for event in session.events
        if isinstance(event, Collision)
    )
    return typed_frame(rows, fields)


def trials_frame(sessions: Sequence[Session]) -> "pd.DataFrame":
    """Return the sessions' trials, with all their kinds' columns even where there are none."""
    fields: dict[str, FieldInfo] = dict(Trial.model_fields)
    for session in sessions:
        fields |= TRIAL_TYPES[session.header.experiment].model_fields
    return typed_frame((trial.model_dump() for s in sessions for trial in s.trials), fields)


def _read(path: str | Path, skip_damaged: bool, excluded: bool) -> list[Session]:
    sessions = read_sessions(Path(path), skip_damaged)
    for session in sessions:
        for damage in session.damage:
            warnings.warn(damage, stacklevel=3)
    notes = Notes() if excluded else notes_for(sessions)
    counting = [session for session in sessions if not notes.exclusion_of(session.header)]
    if not counting:  # The table still gets its columns.
        return [replace(session, events=[]) for session in sessions]
    return [notes.without_excluded_trials(session) for session in counting]


def typed_frame(rows: Iterable[dict[str, Any]], fields: dict[str, FieldInfo]) -> "pd.DataFrame":
    import pandas as pd  # Running a session needs the records, but not this slow import.

    frame = pd.DataFrame(list(rows), columns=list(fields))
    dtypes = {name: _DTYPES.get(field.annotation) for name, field in fields.items()}
    for name in (name for name, dtype in dtypes.items() if dtype in _WITH_GAPS):
        if frame[name].isna().any():  # Another task's rows lack the column.
            dtypes[name] = _WITH_GAPS[str(dtypes[name])]
    return frame.astype({name: dtype for name, dtype in dtypes.items() if dtype})
