"""The ``beh`` files of BIDS: a session's trials, those that were only watched, and mouse paths."""

import json
from collections.abc import Iterator
from typing import Any

from belieflab.records.columns import Column
from belieflab.records.exporting import codebook
from belieflab.records.exporting.shareable import shareable_details, shareable_rows
from belieflab.records.exporting.spelling import TYPES_KEY, json_bytes, task_label, tsv_bytes
from belieflab.records.mouse_paths import PATH_COLUMNS, path_rows
from belieflab.records.output_folder import File
from belieflab.records.schema import PassiveTrial
from belieflab.records.session import Session


def paths_label(experiment: str) -> str:
    """Return the name under which a task's mouse paths are a task of their own in BIDS."""
    return f"{task_label(experiment)}paths"


def behaviour_files(session: Session, subject: str, about: dict[str, Any]) -> Iterator[File]:
    """Yield a session's TSV tables and their JSON sidecars. ``about`` is added to each sidecar."""
    header, task = session.header, session.task
    trials = shareable_rows(session, session.trials, task.trial_columns)
    tables = {
        task_label(header.experiment): (trials, task.trial_columns),
        paths_label(header.experiment): (list(path_rows(session)), PATH_COLUMNS),
    }
    if task.passive:
        watched = [event for event in session.events if isinstance(event, PassiveTrial)]
        passive_rows = shareable_rows(session, watched, task.passive_columns)
        tables[task.passive.label] = passive_rows, task.passive_columns
    for label, (rows, columns) in tables.items():
        if rows:
            stem = f"{subject}/beh/{subject}_task-{label}_run-{header.run}_beh"
            sidecar = {"TaskName": label} | about | shareable_details(session)
            sidecar |= {name: codebook.entry(name, columns[name]) for name in rows[0]}
            sidecar[TYPES_KEY] = {
                name: columns[name].model_dump(include={"type", "optional"}) for name in rows[0]
            }
            cells = ([_cell(value, columns[name]) for name, value in row.items()] for row in rows)
            yield f"{stem}.tsv", tsv_bytes([rows[0], *cells])
            yield f"{stem}.json", json_bytes(sidecar)


def _cell(value: Any, column: Column) -> Any:
    """Write a column of mixed types as JSON, to tell the text "1" from the number 1."""
    return json.dumps(value) if column.type == "other" and value is not None else value
