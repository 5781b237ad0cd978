"""The gap between two palms in a depth image (Neupärtl 2022, section 3.4.4).

The hands are the two nearest regions that are narrow, upright and clear of the image's border. Only
the front few centimetres of each are used. That leaves out the forearms, and the flying pixels
between an edge and the background. The gap is measured across the line of sight, so the hands may
differ in depth.
"""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike, NDArray
from scipy import ndimage

from belieflab.physics.optics import Matrix

RANGE_M = (0.2, 1.0)
GAP_M = (0.015, 0.6)
_FRONT_M = 0.055
_MAX_STAGGER_M = 0.15
_SWEEP_M = 0.02
_MIN_AREA_M2 = 5e-4
_THICKNESS_M, _MIN_HEIGHT_M = (0.01, 0.065), 0.05
_LENGTH_M = 0.16  # Further down from the fingertips come the wrists.
_BAND_M = 0.02
_MIN_FACING_M = 0.035

Mask = NDArray[np.bool_]
Pixel = tuple[float, float]


class NoPalms(ValueError):
    """The image does not show two facing palms. The message says what it shows instead."""


@dataclass(frozen=True)
class Intrinsics:
    fx: float
    fy: float
    cx: float
    cy: float


@dataclass(frozen=True, eq=False)
class Palms:
    gap_m: float
    distance_m: float
    ends_px: tuple[Pixel, Pixel]
    """Where the gap was measured, as (column, row)."""
    hands: Mask


def palm_gap(depth_m: ArrayLike, fx: float, fy: float, cx: float, cy: float) -> float:
    """Measure the smallest gap between two facing palms in a depth image.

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
        If the image does not show two hands edge-on. The message says what it shows.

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
    edges = _inner_edge(depth, left, 1, lens), _inner_edge(depth, right, -1, lens)
    gap_m, *ends = _narrowest(*edges)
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


def _inner_edge(depth: Matrix, hand: Mask, inward: int, lens: Intrinsics) -> Matrix:
    """Return the innermost point of each row, as rows of x, y and z, from the top down."""
    rows = np.flatnonzero(hand.any(axis=1))
    own = np.flatnonzero(hand.any(axis=0))
    z = np.where(hand[np.ix_(rows, own)], depth[np.ix_(rows, own)], np.nan)
    x = (own - lens.cx) * z / lens.fx
    each, column = np.arange(len(rows)), np.nanargmax(inward * x, axis=1)
    edge_x, edge_z = x[each, column], z[each, column]
    # An outline lies half a pixel beyond its last pixel. A palm that is seen aslant does not.
    step = np.nan_to_num(inward * (edge_x - x[each, np.clip(column - inward, 0, len(own) - 1)]))
    edge_x = edge_x + inward * np.clip(step, 0, edge_z / lens.fx) / 2
    edge = np.stack([edge_x, (rows - lens.cy) * edge_z / lens.fy, edge_z], axis=1)
    # A median along the edge drops stray points and keeps its slope.
    band = 2 * round(_BAND_M / 2 * lens.fy / float(np.median(edge_z))) + 1
    return np.median(sliding_window_view(edge, min(band, len(edge)), axis=0), axis=2)


def _narrowest(left: Matrix, right: Matrix) -> tuple[float, Matrix, Matrix]:
    """Return the gap and its two ends, measured at right angles to the palms' mean direction."""
    slopes = [np.median(_slopes(edge)) for edge in (left, right)]
    lean = np.arctan(np.mean(slopes))
    across, along = np.array([[np.cos(lean), -np.sin(lean), 0], [np.sin(lean), np.cos(lean), 0]])
    left, right = (edge[np.argsort(edge @ along)] for edge in (left, right))
    facing = left[(left @ along >= right[0] @ along) & (left @ along <= right[-1] @ along)]
    if len(facing) < 2 or np.ptp(facing @ along) < _MIN_FACING_M - _BAND_M:
        raise NoPalms("the palms do not face each other")
    opposite = np.stack([np.interp(facing @ along, right @ along, axis) for axis in right.T], 1)
    gaps_m = (opposite - facing) @ across
    # The minimum of many noisy rows is biased low, so take the 20th percentile.
    narrow = np.argsort(gaps_m)[len(gaps_m) // 5]
    return float(gaps_m[narrow]), facing[narrow], opposite[narrow]


def _slopes(edge: Matrix) -> Matrix:
    half = max(len(edge) // 2, 1)
    rise = edge[-half:] - edge[:half]
    return rise[:, 0] / np.maximum(rise[:, 1], 1e-3)
