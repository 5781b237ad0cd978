"""Spheres as an eye sees them. Axes are those of OpenGL and OpenVR: x right, y up, -z ahead."""

from dataclasses import dataclass
from functools import cached_property
from math import cos, inf, sin, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

Vector = tuple[float, float, float]
Matrix = NDArray[np.floating[Any]]
_NEAR_M, _FAR_M = 0.02, 200.0


def visual_angle(diameter_m: Any, distance_m: Any) -> Any:
    """Return the angle that a sphere fills, in radians: 2 arcsin(S / 2D).

    Neupärtl (2022, eq. 17) prints 2 tan(S / 2D), which is a misprint.
    """
    return 2 * np.arcsin(diameter_m / (2 * distance_m))


def outline_reach(centre_m: Vector, diameter_m: float) -> tuple[float, float]:
    """Return how far a sphere's outline reaches from straight ahead, as tangents across and up."""
    x, y, depth, radius = abs(centre_m[0]), abs(centre_m[1]), -centre_m[2], diameter_m / 2
    if depth <= radius:
        return inf, inf
    across, up = (
        (offset * depth + radius * sqrt(offset**2 + depth**2 - radius**2)) / (depth**2 - radius**2)
        for offset in (x, y)
    )
    return across, up


def rotation(axis: int, angle_rad: float) -> Matrix:
    """Return the 3 × 3 right-handed rotation about axis 0, 1 or 2."""
    first, second = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[first, first] = matrix[second, second] = cos(angle_rad)
    matrix[second, first], matrix[first, second] = sin(angle_rad), -sin(angle_rad)
    return matrix


def pose(position_m: Vector | Matrix, turn: Matrix) -> Matrix:
    """Return the 4 × 4 matrix from a body's frame to the world's."""
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = turn, position_m
    return matrix


def from_rows(rows: Any) -> Matrix:
    """Return the 4 × 4 matrix that has these twelve values in its first three rows."""
    matrix = np.eye(4)
    matrix[:3] = np.asarray(rows).reshape(3, 4)
    return matrix


def to_rows(matrix: Matrix) -> Any:
    """Return a pose's first three rows, as a settings file keeps them."""
    return matrix[:3].round(7).tolist()


def frustum(left: float, right: float, bottom: float, top: float) -> Matrix:
    """Return OpenGL's projection for a view with these tangents at its edges."""
    depth_m = _FAR_M - _NEAR_M
    return np.array(
        [
            [2 / (right - left), 0, (right + left) / (right - left), 0],
            [0, 2 / (top - bottom), (top + bottom) / (top - bottom), 0],
            [0, 0, -(_FAR_M + _NEAR_M) / depth_m, -2 * _FAR_M * _NEAR_M / depth_m],
            [0, 0, -1, 0],
        ]
    )


@dataclass(frozen=True, eq=False)
class Eye:
    """A viewpoint's pose and projection: the viewer of a screen, or one eye in a headset."""

    eye_to_world: Matrix
    projection: Matrix

    @cached_property
    def world_to_clip(self) -> Matrix:
        return self.projection @ np.linalg.inv(self.eye_to_world)
