"""Motion-BIDS of the samples that trials keep themselves, such as walked paths."""

import io
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from belieflab.records.columns import Column
from belieflab.records.exporting import codebook
from belieflab.records.exporting.shareable import shareable_rows
from belieflab.records.exporting.spelling import MISSING, json_bytes, task_label, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.schema import TRIAL_COLUMNS
from belieflab.records.session import Session

_CHANNEL_COLUMNS = ("name", "component", "type", "tracked_point", "units", "description")
_EVENT_COLUMNS = ("phase", "trial", "attempt", "valid")
_POSITION = re.compile(r"(?:(\w+)_)?([xyz])_m")
_OWN_POINT = "participant"
_LATENCY = "The attempts are laid end to end. The events file says where each begins."


def sample_files(session: Session, subject: str, about: dict[str, Any]) -> Iterator[File]:
    """Yield one recording for a session. A channel called POINT_x_m is a position."""
    task, header = session.task, session.header
    trials = [one for one in session.trials if task.samples and getattr(one, task.samples)]
    tables = [np.array(getattr(one, str(task.samples))) for one in trials]
    if not any(len(own) > 1 for own in tables):
        return
    period_s = float(np.median(np.concatenate([np.diff(own[:, 0]) for own in tables])))
    durations_s = np.array([own[-1, 0] - own[0, 0] + period_s for own in tables])
    onsets_s = durations_s.cumsum() - durations_s
    latencies_s = [
        onset + own[:, 0] - own[0, 0] for onset, own in zip(onsets_s, tables, strict=True)
    ]
    table = np.column_stack([np.concatenate(latencies_s), np.vstack(tables)])
    channels = [
        ("latency", None, "LATENCY", _OWN_POINT, "s", _LATENCY),
        *(_channel(name, column) for name, column in task.channels.items()),
    ]
    types = Counter(row[2] for row in channels)
    label, column = task_label(header.experiment), task.columns[str(task.samples)]
    sidecar = (
        {"TaskName": label}
        | about
        | {
            "SamplingFrequency": round(1 / period_s, 2),
            "RecordingDuration": round(float(durations_s.sum()), 6),
            "RecordingType": "discontinuous",
            "TrackingSystemName": f"{column.meaning} ({header.source})",
            "TrackedPointsCount": len({row[3] for row in channels}),
            "MissingValues": MISSING,
            "MotionChannelCount": len(channels),
            "MiscChannelCount": types["MISC"],
            "POSChannelCount": types["POS"],
            "LATENCYChannelCount": 1,
        }
    )
    events = [
        [round(onset_s, 6), round(duration_s, 6), *(row[name] for name in _EVENT_COLUMNS)]
        for onset_s, duration_s, row in zip(
            onsets_s.tolist(),
            durations_s.tolist(),
            shareable_rows(session, trials, TRIAL_COLUMNS),
            strict=True,
        )
    ]
    system = re.sub("[^A-Za-z0-9]", "", str(task.samples))
    stem = f"{subject}/motion/{subject}_task-{label}_tracksys-{system}_run-{header.run}"
    np.savetxt(text := io.BytesIO(), table, fmt="%.6f", delimiter="\t")
    yield f"{stem}_motion.tsv", text.getvalue()
    yield f"{stem}_motion.json", json_bytes(sidecar)
    yield f"{stem}_channels.tsv", tsv_bytes([_CHANNEL_COLUMNS, *channels])
    yield f"{stem}_events.tsv", tsv_bytes([("onset", "duration", *_EVENT_COLUMNS), *events])
    entries = {name: codebook.entry(name, TRIAL_COLUMNS[name]) for name in _EVENT_COLUMNS}
    yield f"{stem}_events.json", json_bytes(entries)


def _channel(name: str, column: Column) -> tuple[str | None, ...]:
    if position := _POSITION.fullmatch(name):
        return name, position[2], "POS", position[1] or _OWN_POINT, "m", column.meaning
    return name, None, "MISC", _OWN_POINT, column.unit, column.meaning
