"""Calibrating the real table from the puck's poses at six marks. The tracker's y axis is up."""

from collections.abc import Sequence
from math import acos, degrees

import numpy as np

from belieflab.configs.devices import RealPuck, TableCalibration
from belieflab.configs.errors import UserError
from belieflab.physics.optics import Matrix, from_rows, pose, to_rows

MAX_TILT_DEG = 2.0
MAX_UNEVEN_M = 0.003
MAX_ASKEW_M = 0.015
MIN_FREE_M = 0.2
OFF_TABLE_M = 0.01


class PuckFrame:
    """From the rigid body's pose in the tracker to the puck's pose on the table."""

    def __init__(self, table: TableCalibration) -> None:
        self.tracker_to_table = from_rows(table.tracker_to_table)
        self._puck_to_body = from_rows(table.puck_to_body)

    def in_tracker(self, body: Matrix) -> Matrix:
        return body @ self._puck_to_body

    def on_table(self, body: Matrix) -> Matrix:
        return self.tracker_to_table @ self.in_tracker(body)


def fit_table(marks: Sequence[Matrix], puck: RealPuck, date: str) -> TableCalibration:
    """Fit the table, or refuse marks that do not make one.

    The marks are: the near left corner, the same turned half round, the near right corner, the
    left and the right end of the release line, and the band. The turn shows where the puck's centre
    is in the rigid body. Any other point of a spinning puck would wobble, and distort its speed.
    """
    turns, origins = np.array(marks)[:, :3, :3], np.array(marks)[:, :3, 3]
    up = np.linalg.svd(origins - origins.mean(axis=0))[2][2]
    up *= np.sign(up[1])
    body_up = turns[0].T @ up
    if np.trace(turns[0].T @ turns[1]) > 0:
        raise UserError("The puck was not turned half round between the first two marks.")
    if (turns @ body_up @ up).min() < np.cos(np.radians(5)):
        raise UserError(
            "The puck did not lie flat at every mark, or the tracker mistook its markers for each "
            "other. Give the markers an uneven pattern, and define the body again."
        )
    turning = np.vstack([turns[0] - turns[1], body_up])
    centre = np.linalg.lstsq(turning, [*(origins[1] - origins[0]), 0.0], rcond=None)[0]
    underside = centre - puck.origin_height_m * body_up
    points = origins + turns @ underside
    right = points[4] - points[3] - (points[4] - points[3]) @ up * up
    if np.linalg.norm(right) < MIN_FREE_M:
        raise UserError("The two ends of the release line were marked at nearly one place.")
    right /= np.linalg.norm(right)
    axes = np.stack([right, up, np.cross(right, up)], axis=1)
    x, y, z = ((points - points[3:5].mean(axis=0)) @ axes).T
    if (tilt_deg := degrees(acos(min(up[1], 1.0)))) > MAX_TILT_DEG:
        raise UserError(
            f"The table is {tilt_deg:.1f}° off level for the tracker, and the limit is "
            f"{MAX_TILT_DEG:g}°. Level the table, or check QTM's calibration and its axis upwards."
        )
    _check_shape(x, y, z)
    return TableCalibration(
        date=date,
        tracker_to_table=to_rows(np.linalg.inv(pose(points[3:5].mean(axis=0), axes))),
        puck_to_body=to_rows(pose(underside, turns[0].T @ axes)),
        width_m=round(float(x[4] - x[3]) + puck.diameter_m, 4),
        near_edge_m=round(float(z[0] + z[2]) / 2 + puck.diameter_m / 2, 4),
        band_m=round(float(-z[5]), 4),
        residual_m=round(float(np.abs(y).max()), 5),
    )


def _check_shape(x: Matrix, y: Matrix, z: Matrix) -> None:
    if np.abs(y).max() > MAX_UNEVEN_M:
        raise UserError(
            f"One mark lies {1000 * np.abs(y).max():.0f} mm off the plane of the others, and the "
            f"limit is {1000 * MAX_UNEVEN_M:g} mm. Lay the puck flat, or calibrate QTM again."
        )
    if z[0] < 0 < z[5]:
        raise UserError("Left and right were swapped. Take them as the participant will stand.")
    if (askew_m := max(abs(x[0] - x[3]), abs(x[2] - x[4]), abs(z[0] - z[2]))) > MAX_ASKEW_M:
        raise UserError(
            f"The corners and the line's ends are {1000 * askew_m:.0f} mm from a rectangle, and "
            f"the limit is {1000 * MAX_ASKEW_M:g} mm. Keep the puck flush with the edges, and the "
            "line square to them."
        )
    if min(z[0], -z[5]) < MIN_FREE_M:
        raise UserError(
            f"The puck can move {z[0]:.2f} m before the line and {-z[5]:.2f} m after it. It needs "
            f"{MIN_FREE_M:g} m on each side: move the line or the band."
        )
