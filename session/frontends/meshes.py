"""Solids as triangles."""

from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from belieflab.physics.optics import rotation
from belieflab.session.scenes.world import Solid

_ROUND_SIDES = 32


def triangles(solids: Iterable[Solid]) -> NDArray[np.float32]:
    """Return a row for each corner: position, normal, colour, and whether it is wood."""
    rows = []
    for solid in solids:
        corners, normals = _prism(solid.round)
        turn = rotation(1, solid.heading_rad).T
        paint = np.tile([*np.divide(solid.colour, 255), solid.wooden], (len(corners), 1))
        rows.append(
            np.hstack([corners * solid.size_m @ turn + solid.base_m, normals @ turn, paint])
        )
    return np.vstack(rows).astype(np.float32)


@cache
def _prism(rounded: bool) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return a cube or a cylinder of size 1 on the origin, wound anticlockwise from outside."""
    sides = _ROUND_SIDES if rounded else 4
    angles = (np.arange(sides + 1) + 0.5) * 2 * np.pi / sides
    outward = np.stack([np.sin(angles), 0 * angles, np.cos(angles)], axis=1)
    rim, up = outward * (0.5 if rounded else 0.5**0.5), np.array([0.0, 1.0, 0.0])
    corners, normals = [], []
    for side in range(sides):
        a, b = rim[side : side + 2]
        facing_a, facing_b = outward[side : side + 2] if rounded else (a + b, a + b)
        corners += [a, b, b + up, a, b + up, a + up, up, a + up, b + up, 0 * up, b, a]
        normals += [
            facing_a,
            facing_b,
            facing_b,
            facing_a,
            facing_b,
            facing_a,
            *[up] * 3,
            *[-up] * 3,
        ]
    return np.array(corners), np.array(normals)
