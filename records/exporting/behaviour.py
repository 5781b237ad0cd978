"""The ``beh`` files of BIDS: a session's trials, and those that were only watched."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from belieflab.records.columns import Column
from belieflab.records.exporting import codebook
from belieflab.records.exporting.shareable import shareable_details, shareable_rows
from belieflab.records.exporting.spelling import TYPES_KEY, json_bytes, task_label, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.schema import Event, PassiveTrial
from belieflab.records.session import Session


def behaviour_files(session: Session, subject: str, about: dict[str, Any]) -> Iterator[File]:
    """Yield a session's TSV tables and their JSON sidecars. ``about`` is added to each sidecar."""
    header, task = session.header, session.task
    tables: dict[str, tuple[Sequence[Event], Mapping[str, Column]]] = {
        task_label(header.experiment): (session.trials, task.trial_columns)
    }
    if task.passive:
        watched = [event for event in session.events if isinstance(event, PassiveTrial)]
        tables[task.passive.label] = watched, task.passive_columns
    for label, (events, columns) in tables.items():
        if rows := shareable_rows(session, events, columns):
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
