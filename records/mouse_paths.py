"""The mouse's samples in a session's log, as the rows of a table."""

from collections.abc import Iterator
from typing import Any

from belieflab.records.columns import Column
from belieflab.records.schema import SESSION_COLUMNS, TRIAL_COLUMNS
from belieflab.records.session import Session

_OF_THE_TRIAL = SESSION_COLUMNS | {
    name: TRIAL_COLUMNS[name] for name in ("sitting", "phase", "trial", "attempt", "valid")
}
PATH_COLUMNS = _OF_THE_TRIAL | {
    "step": Column(type="int", optional=False, meaning="Counts the attempt's steps, from 1."),
    "step_onset_s": Column(
        type="float", unit="s", meaning="The step's first frame, from the start of the sitting."
    ),
    "time_s": Column(type="float", unit="s", meaning="From the step's onset to the sample."),
    "x": Column(type="float", meaning="To the right of the screen's centre, in position_unit."),
    "y": Column(type="float", meaning="Above the screen's centre, in position_unit."),
    "position_unit": Column(
        type="text", meaning="'deg' for degrees of visual angle, or 'height' for screen heights."
    ),
}


def path_rows(session: Session) -> Iterator[dict[str, Any]]:
    """Yield a row for each sample. Simulated and imported trials have none."""
    for trial in session.trials:
        for number, step in enumerate(getattr(trial, "steps", None) or (), 1):
            if not (isinstance(step, dict) and "path" in step):
                continue
            place = {name: getattr(trial, name) for name in _OF_THE_TRIAL}
            place |= {"step": number, "step_onset_s": step["onset_s"]}
            unit = {"position_unit": session.task.position_unit}
            for time_s, x, y in step["path"]:
                yield place | {"time_s": time_s, "x": x, "y": y} | unit


def has_paths(session: Session) -> bool:
    return next(path_rows(session), None) is not None
