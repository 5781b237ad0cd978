"""The gap between two palms in a depth image (Neupärtl 2022, section 3.4.4).

The hands are the two nearest regions that are narrow, upright and clear of the image's border. They
are found by their front few centimetres, which leaves out the forearms. The gap runs between the
palms' centres, at right angles to the palms. So the hands may be turned, and may differ in depth.
"""

from dataclasses import dataclass
from math import acos, degrees, hypot, radians

import numpy as np
from numpy.typing import ArrayLike
from scipy import ndimage

from belieflab.physics.optics import Matrix
from belieflab.physics.palm_pose import Intrinsics, Mask, NoPalms, SeenHand

__all__ = ["Intrinsics", "NoPalms", "Palms", "find_palms", "palm_gap"]

RANGE_M = (0.2, 1.0)
GAP_M = (0.015, 0.6)
_FRONT_M = 0.055
_MAX_STAGGER_M = 0.15
_SWEEP_M = 0.02
_MIN_AREA_M2 = 5e-4
_THICKNESS_M, _MIN_HEIGHT_M = (0.01, 0.065), 0.05
_LENGTH_M = 0.16  # Further down from the fingertips come the wrists.
_MIN_FACING_M = 0.035
_MAX_TURN_DEG = 25
# Between palms that are not parallel, the gap depends on where a hand's middle is taken to be.
# Hands differ in size by this share, and the doubt that follows must stay within the limit.
_SIZE_SHARE, _MAX_DOUBT_M = 0.1, 0.002
_STRAIGHT_RAD, _TURN_ERROR_RAD = radians(1.5), radians(0.7)

Pixel = tuple[float, float]


@dataclass(frozen=True, eq=False)
class Palms:
    gap_m: float
    distance_m: float
    ends_px: tuple[Pixel, Pixel]
    """Where the gap was measured, as (column, row)."""
    hands: Mask


def palm_gap(depth_m: ArrayLike, fx: float, fy: float, cx: float, cy: float) -> float:
    """Measure the gap between the centres of two facing palms in a depth image.

    Parameters
    ----------
    depth_m
        The depth in metres by row and column, with 0 where none was measured.
    fx, fy, cx, cy
        The camera's focal lengths and principal point, in pixels.

    Returns
    -------
    float
        The gap in metres.

    Raises
    ------
    ValueError
        If the image does not show two hands edge-on, or their palms are far from parallel. The
        message says what it shows.

    Examples
    --------
    Two upright strips, 200 pixels apart and 0.5 m from the camera, stand in for the hands:

    >>> depth_m = np.full((480, 640), 2.0)
    >>> depth_m[160:320, 190:220] = depth_m[160:320, 420:450] = 0.5
    >>> round(palm_gap(depth_m, fx=500, fy=500, cx=320, cy=240), 3)
    0.2
    """
    return find_palms(depth_m, Intrinsics(fx, fy, cx, cy)).gap_m


def find_palms(depth_m: ArrayLike, lens: Intrinsics) -> Palms:
    """Return the gap, with the pixels between which it was measured and a mask of the hands."""
    depth = np.nan_to_num(np.asarray(depth_m, dtype=np.float32), posinf=0.0)
    if depth.ndim != 2:
        raise ValueError(f"Expected depth by row and column, but got the shape {depth.shape}.")
    hands = _find_hands(depth, lens)
    if len(hands) < 2:
        seen = "only one hand is" if hands else "no hands are"
        raise NoPalms(f"{seen} seen edge-on, between {RANGE_M[0]:g} and {RANGE_M[1]:g} m")
    left, right = sorted(hands, key=lambda hand: hand.any(axis=0).argmax())
    gap_m, *ends = _between(
        SeenHand(depth, left, right, 1, lens), SeenHand(depth, right, left, -1, lens)
    )
    if not GAP_M[0] <= gap_m <= GAP_M[1]:
        raise NoPalms("the hands touch, or are too far apart")
    first, second = ((x / z * lens.fx + lens.cx, y / z * lens.fy + lens.cy) for x, y, z in ends)
    return Palms(gap_m, float(ends[0][2] + ends[1][2]) / 2, (first, second), left | right)


def _find_hands(depth: Matrix, lens: Intrinsics) -> list[Mask]:
    """Raise a depth threshold step by step, and test each region that appears for being a hand."""
    coarse = depth[::2, ::2]
    usable = coarse > RANGE_M[0]
    hands: list[Mask] = []
    visited = np.zeros_like(usable)
    limit_m, last_m = float(coarse.min(initial=np.inf, where=usable)), RANGE_M[1]
    while len(hands) < 2 and (limit_m := limit_m + _SWEEP_M) <= last_m + _SWEEP_M:
        labels, _ = ndimage.label(usable & (coarse < limit_m))
        large = np.bincount(labels.ravel()) * 4 * limit_m**2 / (lens.fx * lens.fy) > _MIN_AREA_M2
        large[[0, *np.unique(labels[visited])]] = False
        for label in np.flatnonzero(large):
            tip = labels == label
            front_m = float(np.quantile(coarse[tip], 0.1))
            region = _front_of(depth, tip, front_m)
            new = not (visited & region[::2, ::2]).any()
            visited |= tip | region[::2, ::2]
            region[region.any(axis=1).argmax() + round(_LENGTH_M * lens.fy / front_m) :] = False
            if new and _is_hand(depth, region, lens):
                hands.append(region)
                last_m = min(last_m, front_m + _MAX_STAGGER_M)
    if len(hands) > 2:
        raise NoPalms("there is something else beside the hands")
    return hands


def _front_of(depth: Matrix, tip: Mask, front_m: float) -> Mask:
    labels, _ = ndimage.label((depth > RANGE_M[0]) & (depth < front_m + _FRONT_M))
    return labels == np.bincount(labels[::2, ::2][tip]).argmax()


def _is_hand(depth: Matrix, region: Mask, lens: Intrinsics) -> bool:
    rows, columns = np.nonzero(region)
    if region[[0, -1]].any() or region[:, [0, -1]].any():
        return False  # It goes on beyond the picture, as furniture does.
    metres_per_px = float(np.median(depth[rows, columns])) / lens.fx
    x = (columns - lens.cx) * depth[rows, columns] / lens.fx
    starts = np.flatnonzero(np.diff(rows, prepend=-1))
    thickness_m = np.median(np.maximum.reduceat(x, starts) - np.minimum.reduceat(x, starts))
    height_m = len(starts) * metres_per_px
    return bool(
        _THICKNESS_M[0] < thickness_m < _THICKNESS_M[1]
        and height_m > max(_MIN_HEIGHT_M, 1.3 * thickness_m)
    )


def _between(left: SeenHand, right: SeenHand) -> tuple[float, Matrix, Matrix]:
    """Return the gap and the palms' centres."""
    if (left.shows_its_back or right.shows_its_back) and (left.is_rounded or right.is_rounded):
        # Only a flat hand's outline tells where its hidden palm is.
        raise NoPalms("a palm is hidden behind its hand: face the camera squarely")
    left_rad, right_rad = _turns(left, right)
    if degrees(max(abs(left_rad), abs(right_rad))) > _MAX_TURN_DEG:
        raise NoPalms(f"the hands are turned by over {_MAX_TURN_DEG}° from the camera")
    normals = left.normal(left_rad), right.normal(right_rad)
    doubt_m = (_SIZE_SHARE / 4) * hypot(
        (left.deep_m + right.deep_m) * (left_rad - right_rad),
        (left.height_m + right.height_m) * (left.lean_rad - right.lean_rad),
    )
    if doubt_m > _MAX_DOUBT_M:
        splay_deg = degrees(acos(min(float(normals[0] @ normals[1]), 1.0)))
        raise NoPalms(f"the palms are {splay_deg:.0f}° from parallel")
    across = np.sum(normals, axis=0) / np.linalg.norm(np.sum(normals, axis=0))
    first, second = left.palm_centre(left_rad), right.palm_centre(right_rad)
    apart_m = abs((second - first) @ np.cross((0, 0, 1), across))
    if (left.height_m + right.height_m) / 2 - apart_m < _MIN_FACING_M:
        raise NoPalms("the palms do not face each other")
    return float((second - first) @ across), first, second


def _turns(left: SeenHand, right: SeenHand) -> tuple[float, float]:
    """Return both hands' turns. One that is not seen is taken as parallel to the other.

    That is refused where the picture rules it out, or allows a mirrored pose as well.
    """
    seen = [hand.turn_rad for hand in (left, right) if hand.turn_rad is not None]
    if len(seen) == 2:
        return seen[0], seen[1]
    if not seen and left.has_square_front and right.has_square_front:
        return 0.0, 0.0
    ranges = [hand.hidden_turns_rad for hand in (left, right) if hand.turn_rad is None]
    low, high = max(low for low, _ in ranges), min(high for _, high in ranges)
    turn_rad = seen[0] if seen else (low + high) / 2
    could_be_mirrored = not seen or low <= -turn_rad <= high
    slack_rad = _TURN_ERROR_RAD if seen else 0.0
    could_be_parallel = low - slack_rad <= turn_rad <= high + slack_rad
    if not could_be_parallel or (could_be_mirrored and abs(turn_rad) > _STRAIGHT_RAD):
        raise NoPalms("the palms are not parallel, or not straight before the camera")
    return turn_rad, turn_rad
