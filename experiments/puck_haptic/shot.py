"""From a shot's track to its speed at the release line."""

from math import atan2, cos, degrees, radians
from typing import Any

import numpy as np

from belieflab.physics.optics import Matrix
from belieflab.physics.release import LOST, NOT_FREE, NoCleanSlide, estimate_release
from belieflab.physics.table import OFF_TABLE_M

_MAX_ASIDE_DEG = 35
_MIN_MOVE_M = 0.03
_FLAT_FOR_S = 0.08
_LIFTED, _SIDEWAYS = "the puck left the table", "the puck went sideways"
_SHORT = "the puck stopped before the line"
# Being told that a slide fell short would teach the friction, so that gets the general advice.
ADVICE = {
    NOT_FREE: "void_release",
    _SHORT: "void_release",
    LOST: "void_hidden",
    _LIFTED: "void_lifted",
    _SIDEWAYS: "void_sideways",
}


def measure_shot(points: Matrix, crossed: bool, deceleration_m_s2: float) -> dict[str, Any] | None:
    """Return a push's columns, or None if the puck was only put somewhere else behind the line.

    ``points`` has rows of time, right, ahead and height. The speed is the free slide's, referred
    to the line, so it does not matter where the push began or ended.
    """
    try:
        release = estimate_release(points[:, 0], points[:, 1:3], (0.0, 1.0), deceleration_m_s2)
    except NoCleanSlide as failure:
        ahead_m = points[np.isfinite(points[:, 2]), 2]
        unseen = str(failure) == LOST and len(ahead_m) and np.ptp(ahead_m) > _MIN_MOVE_M
        return {"void_reason": str(failure)} if crossed or unseen else None
    right, ahead = release.direction
    columns = {
        "direction_deg": degrees(atan2(right, ahead)),
        "let_go_m": release.position_m[1],
        "deceleration_m_s2": release.deceleration_m_s2,
    }
    sliding = (points[:, 0] >= release.time_s) & (points[:, 0] <= release.time_s + _FLAT_FOR_S)
    if np.nanmedian(np.abs(points[sliding, 3])) > OFF_TABLE_M / 2:
        return columns | {"void_reason": _LIFTED}
    if ahead < cos(radians(_MAX_ASIDE_DEG)):
        return columns | {"void_reason": _SIDEWAYS} if crossed else None
    speed_m_s = release.speed_at(-release.position_m[1] / ahead, deceleration_m_s2)
    if speed_m_s == 0:
        return columns | {"void_reason": _SHORT}
    return columns | {"release_speed_m_s": speed_m_s}
