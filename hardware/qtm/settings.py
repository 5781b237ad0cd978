"""What QTM's settings say about the puck's rigid body and the room's axes."""

from dataclasses import dataclass
from math import isfinite
from typing import Any
from xml.etree import ElementTree

from belieflab.configs.errors import suggest
from belieflab.hardware.faults import DeviceError

# For each of QTM's possible upward axes: which of its axes, and with which sign, give our x, y and
# z.
_TO_Y_UP = {
    "+X": ((1, -1), (0, 1), (2, 1)),
    "-X": ((1, 1), (0, -1), (2, 1)),
    "+Y": ((0, 1), (1, 1), (2, 1)),
    "-Y": ((0, 1), (1, -1), (2, -1)),
    "+Z": ((0, 1), (2, 1), (1, -1)),
    "-Z": ((0, 1), (2, -1), (1, 1)),
}


@dataclass(frozen=True)
class BodySettings:
    index: int
    up_axis: str
    capture_hz: int | None
    tracked_live: bool
    """Whether 6DOF tracking is among QTM's real-time actions, as far as it says."""

    def pose(self, position_mm: Any, matrix: Any) -> tuple[float, ...] | None:
        """Return the three rows of a pose, in metres with y up, or None for a lost body."""
        # The matrix is column-major. A lost body is NaN, and in some exports all zero.
        if not isfinite(sum(position_mm) + sum(matrix)) or not any(matrix):
            return None
        return tuple(
            sign * value
            for axis, sign in _TO_Y_UP[self.up_axis]
            for value in (*matrix[axis::3], position_mm[axis] / 1000)
        )


def read_body_settings(xml: bytes, name: str) -> BodySettings:
    """Find the named rigid body. Refuse it if it is disabled, smoothed or in local coordinates."""
    root = ElementTree.fromstring(xml)
    bodies = root.findall("*/Body")
    names = [(body.findtext("Name") or "").strip() for body in bodies]
    matches = [index for index, own in enumerate(names) if own.casefold() == name.casefold()]
    if len(matches) != 1:
        hint = suggest(name, names) if names and not matches else ""
        raise DeviceError(
            f"QTM has {len(matches) or 'no'} rigid bodies called '{name}'",
            f"Define one in QTM, or correct tracker.body in the rig file. {hint}".strip(),
        )
    body = bodies[matches[0]]
    if (body.findtext("Enabled") or "").strip().lower() == "false":
        raise DeviceError(f"the body '{name}' is disabled in QTM", "Enable it under 6DOF Tracking.")
    smoothing = body.find("Filter")
    preset = "" if smoothing is None else smoothing.get("Preset", "")
    if preset.casefold() not in ("", "no filter", "none"):
        raise DeviceError(
            f"QTM smooths the body '{name}' ({preset}), which would blur the release",
            "Switch its smoothing off under 6DOF Tracking.",
        )
    if (body.findtext("Data_origin") or "0").strip() != "0":
        raise DeviceError(
            f"QTM gives the body '{name}' in coordinates of its own",
            "Let it use the global coordinate system, under 6DOF Tracking.",
        )
    up_axis = (root.findtext("The_3D/AxisUpwards") or "").strip().upper()
    if up_axis not in _TO_Y_UP:
        raise DeviceError("QTM does not say which axis is up", "Set it under 3D Tracking.")
    rate = (root.findtext("General/Frequency") or "").strip()
    live = (root.findtext("General/RealTime_Processing_Actions/Track6DOF") or "").strip().lower()
    return BodySettings(
        matches[0], up_axis, int(rate) if rate.isdecimal() else None, live != "false"
    )
