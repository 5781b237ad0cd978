"""Where a flat hand's palm is, and which way it faces, from a view onto the hand's edge.

The edge gives the hand's lean, sideways and forward. Its turn about that edge shows in the palm or
the back of the hand, whichever the camera sees. It sees neither while the hand points at it, and
then only a range of turns is known. Axes are the camera's: x right, y down, z ahead.
"""

from dataclasses import dataclass
from math import atan, atan2, cos, radians, sin, tan

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from belieflab.physics.optics import Matrix

Mask = NDArray[np.bool_]

_HAND_WIDTH_M, _HAND_LENGTH_M = 0.09, 0.18
_EDGE_M = 0.02  # How deep the rounded edge of a hand is.
_RADIUS_M = 0.014
_AROUND_M = 0.1
_BAND_M = 0.06  # The height over which the palm is measured.
_SIDE_SHARE = 0.8  # Of the hand's depth. Behind that come the wrist and the phantom points.
_MIN_EDGE_PX = 30
_MIN_SIDE_PX = 0.6  # In each row.
_MIN_SIDE_DEPTH_M = 0.015
# A side that is seen at a grazing angle gives no pixel, or one column of them, and so no direction.
_NO_COLUMN_RAD, _ONE_COLUMN_RAD = radians(1.2), radians(2.5)
_PHANTOM_STEP_M = 0.012
_FLAT_CURVATURE_PER_M = 3.0
_BASELINE_M = 0.05  # A D435 has depth only where its second imager, on the right, sees too.
_FLAT_M, _STRIPS = 0.002, 5


@dataclass(frozen=True)
class Intrinsics:
    fx: float
    fy: float
    cx: float
    cy: float

    def points(self, depth_m: Matrix, rows: slice, columns: slice) -> Matrix:
        """Return x, y and z of each pixel in a part of the image."""
        z, (row, column) = depth_m[rows, columns], np.indices(depth_m.shape, sparse=True)
        x, y = (column[:, columns] - self.cx) / self.fx, (row[rows] - self.cy) / self.fy
        return np.stack([x * z, y * z, z], axis=-1)


class NoPalms(ValueError):
    """The image does not show two facing palms. The message says what it shows instead."""


@dataclass(frozen=True)
class _Side:
    """The palm or the back of a hand, as the line across = offset + slope × depth."""

    is_palm: bool
    slope: float
    offset_m: float
    curvature_per_m: float


class SeenHand:
    """One hand. Its own coordinates run across its edge, along it, and away from the camera.

    ``mask`` has its front few centimetres. ``inward`` is 1 if its palm faces right, or else -1.
    A positive turn takes the hand's far end to the right.
    """

    def __init__(
        self, depth_m: Matrix, mask: Mask, other: Mask, inward: int, lens: Intrinsics
    ) -> None:
        self._inward, self._pixel_m = inward, float(np.median(depth_m[mask])) / lens.fx
        margin = round(_AROUND_M / self._pixel_m)
        (box,) = ndimage.find_objects(mask.astype(np.uint8))
        part = tuple(slice(max(own.start - margin, 0), own.stop + margin) for own in box)
        points, mask, other = lens.points(depth_m, *part), mask[part], other[part]
        self._axes = _edge_axes(points, mask)
        self.lean_rad = atan2(*self._axes[1, :2])
        points = points @ self._axes.T
        self._front_m = float(np.quantile(points[mask, 2], 0.05))

        def reaching_back(deep_m: float) -> Mask:
            behind_m = points[..., 2] - self._front_m
            labels, _ = ndimage.label((behind_m > -_EDGE_M) & (behind_m < deep_m) & ~other)
            return labels == np.bincount(labels[mask], minlength=2)[1:].argmax() + 1

        top_m, bottom_m = np.quantile(points[reaching_back(_HAND_WIDTH_M / 2), 1], [0.005, 0.995])
        fingers_up = bottom_m - top_m > (_HAND_WIDTH_M + _HAND_LENGTH_M) / 2
        self.deep_m = _HAND_WIDTH_M if fingers_up else _HAND_LENGTH_M
        # An upright hand goes on into the wrist, so its length cannot be measured.
        self.height_m = float(_HAND_LENGTH_M if fingers_up else bottom_m - top_m)
        self._along_m = top_m + self.height_m / 2
        # A phantom point has a depth unlike those above and below it.
        step_m = np.abs(np.diff(points[..., 2], axis=0, prepend=0, append=0))
        smooth = np.maximum(step_m[:-1], step_m[1:]) < _PHANTOM_STEP_M
        band = points[reaching_back(_SIDE_SHARE * self.deep_m) & smooth]
        band = band[np.abs(band[:, 1] - self._along_m) < min(_BAND_M, 0.7 * self.height_m) / 2]
        if len(band):  # The edge is not quite straight.
            self._front_m = float(np.quantile(band[:, 2], 0.05))
        on_edge = band[:, 2] < self._front_m + _EDGE_M
        if on_edge.sum() < _MIN_EDGE_PX:
            raise NoPalms("too little of a hand is seen")
        self._edge = band[on_edge]
        self._front_half = band[band[:, 2] < self._front_m + _HAND_WIDTH_M / 2]
        rows = max(np.ptp(self._edge[:, 1]) / self._pixel_m, 10)
        glimpsed = (~on_edge).sum() > _MIN_SIDE_PX * rows / 2
        self._grazing_rad = _ONE_COLUMN_RAD if glimpsed else _NO_COLUMN_RAD
        self._side = self._seen_side(band[~on_edge], rows)
        self.turn_rad = None if self._side is None else atan(self._side.slope)
        """None if the camera sees neither side."""

    @property
    def hidden_turns_rad(self) -> tuple[float, float]:
        """The range of turns in which neither side of the hand is seen."""
        left_m, right_m = np.quantile(self._edge[:, 0], [0.02, 0.98])
        depth_m = self._front_m + _EDGE_M / 2
        return (
            atan2(left_m - _BASELINE_M * self._axes[0, 0], depth_m) - self._grazing_rad,
            atan2(right_m, depth_m) + self._grazing_rad,
        )

    @property
    def shows_its_back(self) -> bool:
        return self._side is not None and not self._side.is_palm

    @property
    def is_rounded(self) -> bool:
        """Whether the side that is seen bulges."""
        return self._side is not None and self._side.curvature_per_m > _FLAT_CURVATURE_PER_M

    @property
    def has_square_front(self) -> bool:
        """Whether its front is flat and faces the camera, like the spine of a book."""
        edge = self._edge
        strips = np.array_split(edge[np.argsort(edge[:, 0] / edge[:, 2])], _STRIPS)
        return bool(np.ptp([np.median(strip[:, 2]) for strip in strips]) < _FLAT_M)

    def normal(self, turn_rad: float) -> Matrix:
        """Return the direction at right angles to the palm, toward the right."""
        return np.array([cos(turn_rad), 0, -sin(turn_rad)]) @ self._axes

    def palm_centre(self, turn_rad: float) -> Matrix:
        """Return the point of the palm in the middle of a hand of the usual size."""
        slope = tan(turn_rad)
        if self._side is not None and self._side.is_palm:
            offset_m = self._side.offset_m
        else:  # The palm is hidden, and lies in line with the hand's inner outline.
            seen = self._front_half if self._side is None else self._edge
            inward_m = self._inward * (seen[:, 0] - slope * seen[:, 2])
            rows = np.round(seen[:, 1] / self._pixel_m).astype(int)
            outline_m = ndimage.maximum(inward_m, rows - rows.min(), np.unique(rows - rows.min()))
            # Seen aslant, a rounded edge hides its widest part.
            aslant_rad = turn_rad - self.hidden_turns_rad[(1 + self._inward) // 2]
            hidden_m = 0.0 if self._side is None else _RADIUS_M * (1 - cos(aslant_rad))
            offset_m = self._inward * (np.median(outline_m) + self._pixel_m / 2 + hidden_m)
        # The front of a turned hand's palm is nearer or farther than the middle of its edge.
        depth_m = self._front_m + self.deep_m / 2 * cos(turn_rad)
        depth_m -= self._inward * sin(turn_rad) * _RADIUS_M
        return np.array([offset_m + slope * depth_m, self._along_m, depth_m]) @ self._axes

    def _seen_side(self, behind: Matrix, rows: float) -> _Side | None:
        """Fit a line to the side that has more of the points behind the edge, if it has enough."""
        on_right = behind[:, 0] / behind[:, 2] > np.median(self._edge[:, 0] / self._edge[:, 2])
        side = 1 if 2 * on_right.sum() > len(behind) else -1
        across_m, _, depth_m = behind[on_right == (side == 1)].T
        if len(across_m) < _MIN_SIDE_PX * rows:
            return None
        if np.ptp(np.quantile(depth_m, [0.1, 0.9])) < _MIN_SIDE_DEPTH_M:
            return None
        kept = np.ones(len(across_m), dtype=bool)
        for _ in range(3):  # Each round leaves out what lies far off the last line.
            slope, offset_m = np.polyfit(depth_m[kept], across_m[kept], 1)
            off_m = np.abs(across_m - offset_m - slope * depth_m)
            kept = off_m <= max(3 * np.median(off_m), self._pixel_m / 2)
        middle_m = self._front_m + self.deep_m / 2
        bend, tangent, at_middle_m = np.polyfit(depth_m[kept] - middle_m, across_m[kept], 2)
        if (curvature := -2 * side * bend) > _FLAT_CURVATURE_PER_M:  # Then take its tangent.
            slope, offset_m = tangent, at_middle_m - tangent * middle_m
        return _Side(side == self._inward, float(slope), float(offset_m), float(curvature))


def _edge_axes(points: Matrix, mask: Mask) -> Matrix:
    """Return a hand's axes as rows, from the middles of an upper and a lower part of its edge."""
    depth_m = np.where(mask, points[..., 2], np.inf)
    on_edge = mask & (depth_m < depth_m.min(axis=1, keepdims=True) + _EDGE_M)
    rows = on_edge.any(axis=1)
    middles = (points * on_edge[..., None])[rows].sum(axis=1) / on_edge[rows].sum(axis=1)[:, None]
    tenths = np.array_split(middles, 10)
    upper, lower = (np.median(np.vstack(part), axis=0) for part in (tenths[1:4], tenths[6:9]))
    along = (lower - upper) / np.linalg.norm(lower - upper)
    across = np.cross(along, (0, 0, 1)) / np.hypot(*along[:2])
    return np.array([across, along, np.cross(across, along)])
