"""From the tracker's space to the headset's, by touching the puck with a controller.

One point o of the controller touches the middle of the puck's top, at rest, at several places:

    R p + t = c + C o

p is that middle in the tracker, and (C, c) is the controller's pose in VR. Tilting the controller
differently each time makes o known as well, so any pointed end of any controller will do.
"""

from collections.abc import Sequence
from math import acos, degrees

import numpy as np

from belieflab.configs.devices import AlignmentCalibration
from belieflab.configs.errors import UserError
from belieflab.physics.optics import Matrix, from_rows, pose, to_rows

MAX_RESIDUAL_M = 0.006
MAX_DRIFT_M = 0.01
MAX_TILT_DEG = 3.0
MIN_SPREAD_M = 0.1
_MIN_TILTING = 0.2


def fit_alignment(
    points_m: Sequence[Matrix], controllers: Sequence[Matrix], date: str
) -> AlignmentCalibration:
    """Fit R, t and o by least squares. Refuse calibration samples that do not determine them."""
    from scipy.optimize import least_squares
    from scipy.spatial.transform import Rotation

    points, poses = np.array(points_m), np.array(controllers)
    rotations, positions = poses[:, :3, :3], poses[:, :3, 3]
    if _spreads(points - points.mean(axis=0), len(points))[1] < MIN_SPREAD_M:
        raise UserError(
            "The touches lie too close together, or on one line. Spread them across the table's "
            "width, and from its near edge to the band."
        )
    if _spreads(np.vstack(rotations - rotations.mean(axis=0)), len(points))[2] < _MIN_TILTING:
        raise UserError(
            "The controller was held in nearly one way. Lean it by 30° or more, to another side "
            "at each touch, and do not twist it."
        )

    def residuals(values: Matrix) -> Matrix:
        in_vr = Rotation.from_rotvec(values[:3]).apply(points) + values[3:6]
        return (in_vr - positions - rotations @ values[6:]).ravel()

    # Both spaces have y up, so only the rotation about y needs several starting values.
    starts = ([0, heading, 0, 0, 0, 0, 0, 0, 0] for heading in (-2.0, 0.0, 2.0))
    best = min((least_squares(residuals, start) for start in starts), key=lambda fit: fit.cost)
    residual_m = float(np.sqrt(2 * best.cost / (len(points) - 3)))
    if residual_m > MAX_RESIDUAL_M:
        raise UserError(
            f"The touches disagree by {1000 * residual_m:.0f} mm, and the limit is "
            f"{1000 * MAX_RESIDUAL_M:g} mm. Use one point of the controller, on the middle of the "
            "puck. Check that the tracker's strobes do not disturb the base stations."
        )
    turn = Rotation.from_rotvec(best.x[:3]).as_matrix()
    if (tilt_deg := degrees(acos(min(turn[1, 1], 1.0)))) > MAX_TILT_DEG:
        raise UserError(
            f"SteamVR and the tracker disagree by {tilt_deg:.1f}° about what is level, and the "
            f"limit is {MAX_TILT_DEG:g}°. Repeat SteamVR's room set-up, or QTM's calibration."
        )
    return AlignmentCalibration(
        date=date,
        tracker_to_vr=to_rows(pose(best.x[3:6], turn)),
        probe_m=tuple(best.x[6:].round(5).tolist()),
        residual_m=round(residual_m, 5),
    )


def drift_m(alignment: AlignmentCalibration, point_m: Matrix, controller: Matrix) -> float:
    """Return the distance between a new calibration sample and where the alignment predicts it."""
    expected = from_rows(alignment.tracker_to_vr) @ (*point_m, 1.0)
    return float(np.linalg.norm(expected - controller @ (*alignment.probe_m, 1.0)))


def _spreads(deviations: Matrix, count: int) -> Matrix:
    return np.linalg.svd(deviations, compute_uv=False) / np.sqrt(count)
