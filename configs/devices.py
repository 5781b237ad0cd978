"""The rig's devices, its real puck and table, and what ``calibrate`` saves about them."""

from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from belieflab.configs.settings import Count, Name, NonNegative, Positive, Settings

Device = Literal["headset", "controller", "tracker", "camera"]
_Row = tuple[float, float, float, float]


def _check_rigid(rows: tuple[_Row, _Row, _Row]) -> tuple[_Row, _Row, _Row]:
    turn = np.array(rows)[:, :3]
    if not np.allclose(turn @ turn.T, np.eye(3), atol=1e-3) or np.linalg.det(turn) < 0:
        raise ValueError("this is no rotation with a shift. Delete its table, and calibrate again")
    return rows


Transform = Annotated[tuple[_Row, _Row, _Row], AfterValidator(_check_rigid)]
"""A rigid transform as three rows: a 3 × 3 rotation, with the translation in metres beside it."""


class HeadsetSettings(Settings):
    max_dropped_share: Annotated[NonNegative, Field(le=1)]


class TrackerSettings(Settings):
    host: Annotated[str, Field(min_length=1, max_length=253)]
    port: Annotated[Count, Field(le=65_535)]
    protocol: Annotated[str, Field(pattern=r"^1\.([89]|[1-9]\d)$")]
    body: Name
    min_rate_hz: Annotated[Positive, Field(ge=100)]


class RealPuck(Settings):
    diameter_m: Annotated[Positive, Field(le=0.3)]
    height_m: Annotated[Positive, Field(le=0.2)]
    origin_height_m: Annotated[NonNegative, Field(le=0.3)]


class RealTable(Settings):
    length_m: Annotated[Positive, Field(ge=0.5, le=10)] | None = None
    height_m: Annotated[Positive, Field(ge=0.3, le=1.5)] | None = None


class Camera(Settings):
    serial: str
    width_px: Count
    height_px: Count
    rate_hz: Count
    recording: str


class MarkerSettings(Settings):
    lsl: bool = False
    lsl_format: Literal["text", "code"] = "text"
    serial_port: Annotated[str, Field(max_length=200)] = ""
    baud_rate: Annotated[Count, Field(ge=300)] = 115_200
    pulse_s: Annotated[Positive, Field(ge=0.001, le=0.02)] = 0.005


class TableCalibration(Settings):
    """The table's frame has its origin on the middle of the release line, y up, and -z ahead."""

    date: str
    tracker_to_table: Transform
    puck_to_body: Transform
    """From the middle of the puck's underside to the rigid body of the tracker."""
    width_m: Positive
    near_edge_m: Positive
    band_m: Positive
    residual_m: NonNegative


class AlignmentCalibration(Settings):
    date: str
    tracker_to_vr: Transform
    probe_m: tuple[float, float, float]
    """The point of the controller that touches the puck, in the controller's own frame."""
    residual_m: NonNegative


class FrictionCalibration(Settings):
    date: str
    friction: Annotated[Positive, Field(le=1)]
    sd: NonNegative
    slides: Count


class Calibrations(Settings):
    table: TableCalibration | None = None
    alignment: AlignmentCalibration | None = None
    friction: FrictionCalibration | None = None
