"""The floor that SteamVR's room set-up has marked as free to walk on."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from belieflab.hardware.faults import DeviceError
from belieflab.physics.optics import Matrix, pose, rotation

_REMEDY = "Do SteamVR's room set-up for room scale, and trace the free floor."


@dataclass(frozen=True, eq=False)
class PlayArea:
    """A rectangle in SteamVR's standing space. Its middle need not be the origin."""

    pose: Matrix
    size_m: tuple[float, float]
    """Along its own x and z."""

    def corners_m(self) -> Matrix:
        """Return the corners, going round."""
        x, z = np.divide(self.size_m, 2)
        own = np.array([(x, 0, -z, 1), (-x, 0, -z, 1), (-x, 0, z, 1), (x, 0, z, 1)])
        return (own @ self.pose.T)[:, :3]


def read_play_area(vr: Any) -> PlayArea:
    """Ask the chaperone of the ``openvr`` module. Refuse bounds that it does not vouch for."""
    chaperone = vr.VRChaperone()
    state = chaperone.getCalibrationState()
    harmless = (
        vr.ChaperoneCalibrationState_OK,
        vr.ChaperoneCalibrationState_Warning_SeatedBoundsInvalid,
    )
    if state not in harmless:
        raise DeviceError(
            f"SteamVR doubts its play area (state {state}), as when a base station has moved",
            _REMEDY,
        )
    known, quad = chaperone.getPlayAreaRect()
    corners_m = np.array([list(corner.v) for corner in quad.vCorners]) * (1, 0, 1)
    across, along = corners_m[0] - corners_m[1], corners_m[2] - corners_m[1]
    size_m = float(np.linalg.norm(across)), float(np.linalg.norm(along))
    if not (known and min(size_m) > 0):
        raise DeviceError("SteamVR has no play area", _REMEDY)
    turn = rotation(1, float(np.arctan2(-across[2], across[0])))
    return PlayArea(pose(corners_m.mean(axis=0), turn), size_m)
