"""The ``beh`` files of BIDS: a session's trials, and the collisions that it showed."""

from collections.abc import Iterator, Sequence
from typing import Any

from belieflab.records.exporting import codebook
from belieflab.records.exporting.shareable import shareable_details, shareable_row
from belieflab.records.exporting.spelling import COLLISIONS_TASK, json_bytes, task_label, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.puck import Collision
from belieflab.records.schema import Event
from belieflab.records.session import Session


def behaviour_files(session: Session, subject: str, about: dict[str, Any]) -> Iterator[File]:
    """Yield tables with their sidecars. ``about`` adds to what those say of the session."""
    header = session.header
    collisions = [event for event in session.events if isinstance(event, Collision)]
    tables: dict[str, Sequence[Event]] = {
        task_label(header.experiment): session.trials,
        COLLISIONS_TASK: collisions,
    }
    for task, events in tables.items():
        if rows := [shareable_row(session, event) for event in events]:
            stem = f"{subject}/beh/{subject}_task-{task}_run-{header.run}_beh"
            columns = {name: codebook.entry(name) for name in rows[0]}
            sidecar = {"TaskName": task} | about | shareable_details(session) | columns
            yield f"{stem}.tsv", tsv_bytes([columns, *(row.values() for row in rows)])
            yield f"{stem}.json", json_bytes(sidecar)
