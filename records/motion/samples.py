"""A trial's own stream of samples, such as a walked path, as the rows of a table."""

from collections.abc import Iterator
from typing import Any

from belieflab.records.columns import Column
from belieflab.records.schema import SESSION_COLUMNS, TRIAL_COLUMNS, TaskDescription
from belieflab.records.session import Session

_OF_THE_TRIAL = SESSION_COLUMNS | {
    name: TRIAL_COLUMNS[name] for name in ("display", "phase", "trial", "attempt", "valid")
}


def sample_columns(task: TaskDescription) -> dict[str, Column]:
    factors = {name: task.columns[name] for name in task.factors}
    return _OF_THE_TRIAL | factors | task.channels


def sample_rows(session: Session) -> Iterator[dict[str, Any]]:
    task = session.task
    if task.samples is None:
        return
    for trial in session.trials:
        place = {name: getattr(trial, name) for name in (*_OF_THE_TRIAL, *task.factors)}
        for sample in getattr(trial, task.samples) or ():
            yield place | dict(zip(task.channels, sample, strict=True))
