"""Motion-BIDS: the tracked puck and the head, in one recording for each system and sitting."""

import io
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from belieflab.physics.optics import Matrix
from belieflab.records import names
from belieflab.records.exporting import codebook
from belieflab.records.exporting.people import in_visit
from belieflab.records.exporting.shareable import shareable_rows
from belieflab.records.exporting.spelling import MISSING, json_bytes, task_label, tsv_bytes
from belieflab.records.motion.recording import PoseStream, Recording
from belieflab.records.output_folder import File
from belieflab.records.schema import TRIAL_COLUMNS, Sitting
from belieflab.records.session import Session

_CHANNEL_COLUMNS = (
    *("name", "component", "type", "tracked_point", "units", "reference_frame", "description"),
)
_COUNTED = ("POS", "ORNT", "LATENCY", "VEL", "ACCEL", "ANGACCEL", "GYRO", "JNTANG", "MAGN")
_EVENT_COLUMNS = ("phase", "trial", "attempt", "valid")
_CLOCK = "on the clock of onset_s in the beh table."
_RATE_TOLERANCE = 0.05
_FIRST_DAY = datetime(1900, 1, 1)
_ACQ_TIME = (
    "The time of a recording's first sample. The date is made up: each sitting begins at midnight "
    "of a day of its own. Only differences within a sitting have a meaning."
)


@dataclass(frozen=True)
class _System:
    label: str
    name: str
    point: str
    rate: tuple[str, str]
    """Where a sitting's checks have the sampling rate."""
    frame: str
    axes: dict[str, str]
    others: tuple[tuple[str, str | None, str], ...]
    """The stream's further columns, with their units and meanings."""


_SYSTEMS = {
    "tracker": _System(
        "qualisys",
        "Qualisys Track Manager",
        "puck",
        ("tracker", "rate_hz"),
        "room",
        {
            "Description": "The tracker's room, right-handed, turned so that y is up. In the beh "
            "sidecar, the sitting's calibration.table.tracker_to_table takes it to the table."
        },
        (
            ("time_s", "s", f"The sample's arrival, {_CLOCK}"),
            ("tracker_s", "s", "The tracker's own, even clock. Use it for speeds. It may restart."),
            ("frame", None, "The tracker's frame number."),
            ("residual_m", "m", "The residual of the rigid body's fit."),
        ),
    ),
    "head": _System(
        "headset",
        "SteamVR headset",
        "head",
        ("headset", "refresh_hz"),
        "scene",
        {
            "SpatialAxes": "RSP",
            "Description": "The virtual scene: x right, y up, z backward. The origin is the middle "
            "of a tracked table's release line, or else the floor under the seat or where a "
            "walk begins.",
        },
        (
            ("time_s", "s", f"When the frame of this pose was handed to the headset, {_CLOCK}"),
            ("dropped_frames", None, "The frames that the headset has dropped so far."),
        ),
    ),
}


class Scans:
    """When each recording began, by which BIDS aligns two tracking systems."""

    def __init__(self, has_visits: bool) -> None:
        self._has_visits = has_visits
        self._rows: dict[str, list[tuple[str, str]]] = {}
        self._days: Counter[str] = Counter()

    def add_sitting(self, subject: str, visit: int | None, starts_s: dict[str, float]) -> None:
        """Note the time of the first sample of each of a sitting's recordings, by their paths."""
        files: Iterable[File] = [(path, b"") for path in starts_s]
        if self._has_visits:
            files = in_visit(files, subject, visit)
        for (path, _), start_s in zip(files, starts_s.values(), strict=True):
            folder, kind, name = path.rsplit("/", 2)
            start = _FIRST_DAY + timedelta(self._days[subject], start_s)
            row = f"{kind}/{name}", start.isoformat(timespec="microseconds")
            self._rows.setdefault(folder, []).append(row)
        self._days[subject] += bool(starts_s)

    def files(self) -> Iterator[File]:
        for folder, rows in self._rows.items():
            stem = f"{folder}/{folder.replace('/', '_')}_scans"
            yield f"{stem}.tsv", tsv_bytes([("filename", "acq_time"), *rows])
            yield f"{stem}.json", json_bytes({"acq_time": {"Description": _ACQ_TIME}})


def motion_files(
    session: Session, subject: str, about: dict[str, Any], scans: Scans
) -> Iterator[File]:
    """Yield a session's recordings, and note when each began in ``scans``."""
    header, task = session.header, task_label(session.header.experiment)
    for sitting in session.sittings:
        recording = Recording(session.folder, sitting.sitting, sitting.rig)
        starts_s = {}
        for kind, system in _SYSTEMS.items():
            stored = names.stream_file(session.folder, kind, sitting.sitting).is_file()
            if not stored or (poses := getattr(recording, kind)) is None:
                continue
            entities = f"tracksys-{system.label}_acq-sitting{sitting.sitting}_run-{header.run}"
            stem = f"{subject}/motion/{subject}_task-{task}_{entities}"
            starts_s[f"{stem}_motion.tsv"] = float(poses.times_s[0])
            channels = _channels(system)
            sidecar = _sidecar(system, poses, sitting, Counter(row[2] for row in channels))
            if header.source == "simulated":
                sidecar["TrackingSystemName"] += " (simulated)"
            frame = system.axes | {"RotationRule": "right-hand", "RotationOrder": MISSING}
            if kind == "tracker":
                frame |= _room_axes(recording, frame["Description"])
            yield f"{stem}_motion.tsv", _samples(system, poses)
            yield f"{stem}_motion.json", json_bytes({"TaskName": task} | about | sidecar)
            yield f"{stem}_channels.tsv", tsv_bytes([_CHANNEL_COLUMNS, *channels])
            levels = {"Levels": {system.frame: frame}}
            yield f"{stem}_channels.json", json_bytes({"reference_frame": levels})
            yield from _events(session, sitting, float(poses.times_s[0]), stem)
        scans.add_sitting(subject, header.visit, starts_s)


def missing_streams(session: Session) -> list[str]:
    """Name the streams that a sitting's devices wrote, and that are no longer there."""
    return [
        f"{path} is missing, so that motion is not in the export."
        for sitting in session.sittings
        for kind, system in _SYSTEMS.items()
        if system.rate[0] in sitting.checks
        and not (path := names.stream_file(session.folder, kind, sitting.sitting)).is_file()
    ]


def _room_axes(recording: Recording, description: str) -> dict[str, str]:
    """Name the room's axes by the nearest directions of someone who stands at the table."""
    if recording.rig is None or (table := recording.rig.calibration.table) is None:
        return {}
    right, _, backward = (row[0] for row in table.tracker_to_table)  # The room's x, on the table.
    turn_deg = np.degrees(np.arctan2(backward, right))
    quarters = round(turn_deg / 90)
    return {
        "SpatialAxes": ("RSP", "PSL", "LSA", "ASR")[quarters % 4],
        "Description": f"{description} SpatialAxes gives the nearest directions of someone who "
        f"stands at the table; x and z are {abs(turn_deg - 90 * quarters):.0f}° from them.",
    }


def _nominal_hz(checks: dict[str, Any], measured: str) -> float:
    """Return the rate that the device was set to, unless it streamed at another."""
    set_hz, rate_hz = checks.get("capture_hz"), checks[measured]
    return float(
        set_hz if set_hz and abs(rate_hz / set_hz - 1) < _RATE_TOLERANCE else round(rate_hz)
    )


def _channels(system: _System) -> list[tuple[str | None, ...]]:
    point, frame = system.point, system.frame
    components = [f"quat_{axis}" for axis in "xyzw"]
    return [
        ("latency", None, "LATENCY", point, "s", None, "The pose's time, from the first's."),
        *((f"{point}_{axis}", axis, "POS", point, "m", frame, "Position.") for axis in "xyz"),
        *(
            (f"{point}_{q}", q, "ORNT", point, None, frame, f"From {point} to {frame}.")
            for q in components
        ),
        *(
            (name, None, "MISC", point, unit, None, meaning)
            for name, unit, meaning in system.others
        ),
    ]


def _samples(system: _System, poses: PoseStream) -> bytes:
    """One row for each sample and one column for each channel, without a header."""
    rows, times_s = poses.poses.reshape(-1, 3, 4), poses.times_s
    others = [poses.columns[name] for name, *_ in system.others]
    table = np.column_stack(
        [times_s - times_s[0], rows[..., 3], _quaternions(rows[..., :3]), *others]
    )
    formats = ["%.6f"] * 8 + ["%.6f" if unit else "%.0f" for _, unit, _ in system.others]
    np.savetxt(text := io.BytesIO(), table, fmt=formats, delimiter="\t")
    return text.getvalue().replace(b"nan", MISSING.encode())


def _quaternions(matrices: Matrix) -> Matrix:
    """Return quaternions as x, y, z, w, which are NaN where the pose was lost."""
    seen = np.linalg.det(np.nan_to_num(matrices)) > 0.5
    quaternions = np.full((len(matrices), 4), np.nan)
    if seen.any():
        found = Rotation.from_matrix(matrices[seen]).as_quat()
        # q and -q are the same rotation. Avoid jumps between them, so that the channels can be
        # filtered.
        flipped = np.sum(found[1:] * found[:-1], axis=1) < 0
        found[1:] *= np.cumprod(np.where(flipped, -1, 1))[:, None]
        quaternions[seen] = found
    return quaternions


def _sidecar(
    system: _System, poses: PoseStream, sitting: Sitting, types: Counter[Any]
) -> dict[str, Any]:
    times_s = poses.times_s
    span_s = float(times_s[-1] - times_s[0])
    effective = {"SamplingFrequencyEffective": (len(times_s) - 1) / span_s} if span_s > 0 else {}
    return effective | {
        "SamplingFrequency": _nominal_hz(sitting.checks[system.rate[0]], system.rate[1]),
        "RecordingDuration": round(span_s, 6),
        "TrackingSystemName": system.name,
        "TrackedPointsCount": 1,
        "MissingValues": MISSING,
        "MotionChannelCount": types.total(),
        "MiscChannelCount": types["MISC"],
        **{f"{kind}ChannelCount": types[kind] for kind in _COUNTED},
    }


def _events(session: Session, sitting: Sitting, start_s: float, stem: str) -> Iterator[File]:
    shared = shareable_rows(session, session.trials, TRIAL_COLUMNS)
    rows = [
        [round(trial.onset_s - start_s, 6), None] + [row[name] for name in _EVENT_COLUMNS]
        for trial, row in zip(session.trials, shared, strict=True)
        if trial.sitting == sitting.sitting and trial.onset_s is not None
    ]
    if rows:
        yield f"{stem}_events.tsv", tsv_bytes([("onset", "duration", *_EVENT_COLUMNS), *rows])
        entries = {name: codebook.entry(name, TRIAL_COLUMNS[name]) for name in _EVENT_COLUMNS}
        yield f"{stem}_events.json", json_bytes(entries)
