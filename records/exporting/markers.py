"""BIDS events: the markers that went to other recording systems, in a file for each sitting."""

from collections.abc import Iterator

from belieflab.records.exporting import codebook
from belieflab.records.exporting.spelling import json_bytes, task_label, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.schema import TRIAL_COLUMNS, Marker, columns_of
from belieflab.records.session import Session

_BIDS_NAMES = {"time_s": "onset", "label": "trial_type", "code": "value"}


def marker_files(session: Session, subject: str) -> Iterator[File]:
    header, task = session.header, task_label(session.header.experiment)
    columns = columns_of(Marker)
    others = [name for name in columns if name not in (*_BIDS_NAMES, "sitting")]
    names = ["onset", "duration", "trial_type", "value", *others, "valid"]
    entries = {
        _BIDS_NAMES.get(name, name): codebook.entry(name, columns[name])
        for name in (*_BIDS_NAMES, *others)
    }
    entries["valid"] = codebook.entry("valid", TRIAL_COLUMNS["valid"])
    # An attempt that was cut off has no row of its own, and the next sitting repeats its number.
    valid: dict[object, bool] = {
        (t.sitting, t.phase, t.trial, t.attempt): t.valid for t in session.trials
    }
    for sitting in dict.fromkeys(marker.sitting for marker in session.markers):
        own = sorted((m for m in session.markers if m.sitting == sitting), key=lambda m: m.time_s)
        rows = (
            [
                *(m.time_s, 0, m.label, m.code),
                *(getattr(m, name) for name in others),
                valid.get((sitting, m.phase, m.trial, m.attempt), False) if m.trial else None,
            ]
            for m in own
        )
        stem = f"{subject}/beh/{subject}_task-{task}_acq-sitting{sitting}_run-{header.run}_events"
        yield f"{stem}.tsv", tsv_bytes([names, *rows])
        yield f"{stem}.json", json_bytes({"TaskName": task} | entries)
