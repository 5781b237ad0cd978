"""A simulated person in front of a D435: depth by ray casting, plus the camera's artefacts.

Axes are the camera's: x right, y down, z ahead.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy import ndimage

from belieflab.physics.optics import Matrix, Vector, rotation
from belieflab.physics.palms import Intrinsics

SIZE_PX = (848, 480)
LENS = Intrinsics(fx=425.0, fy=425.0, cx=421.7, cy=238.4)
BASELINE_M = 0.05
WALL_M = 1.8
_THICKNESS_M, _WIDTH_M, _LENGTH_M = 0.028, 0.09, 0.18
_DISPARITY_NOISE_PX, _NOISE_GRAIN_PX = 0.12, 5
_EDGE_M, _PHANTOM_SHARE, _HOLE_SHARE = 0.1, 0.6, 0.01


@dataclass(frozen=True)
class HandPose:
    gap_m: float
    distance_m: float = 0.55
    stagger_m: float = 0.0
    """How much farther away the hand on the picture's right is."""
    centre_m: tuple[float, float] = (0.0, 0.0)
    lean_rad: float = 0.0
    turn_rad: float = 0.0
    """Both hands' turn about the vertical, away from edge-on."""
    fingers: Literal["up", "forward"] = "up"
    sides: tuple[int, ...] = (-1, 1)
    splay_rad: float = 0.0
    """Each hand's own turn about its palm's centre. If positive, the far ends are farther apart."""
    tilt_rad: float = 0.0
    """Each hand's own lean about its palm's centre. If positive, the tops are farther apart."""
    pitch_rad: float = 0.0
    """Both hands' lean toward the camera, about the line through their palms."""
    size: float = 1.0
    """It scales the hands."""


@dataclass(frozen=True)
class _Shape:
    kind: Literal["box", "cylinder", "ball"]
    centre_m: Matrix
    axes_m: Matrix
    """Its three half axes, as columns. A cylinder runs along the second."""


def true_depth(pose: HandPose) -> Matrix:
    """Return the depth that a perfect camera would see."""
    columns, rows = np.meshgrid(*map(np.arange, SIZE_PX))
    rays = np.stack([(columns - LENS.cx) / LENS.fx, (rows - LENS.cy) / LENS.fy, 0 * rows + 1.0], -1)
    depth = np.full(rows.shape, WALL_M)
    for shape in _person(pose):
        corners = shape.centre_m + (np.indices((2, 2, 2)).reshape(3, 8).T * 2 - 1) @ shape.axes_m.T
        pixels = corners[:, 1::-1] / corners[:, 2:] * (LENS.fy, LENS.fx) + (LENS.cy, LENS.cx)
        box = tuple(slice(max(int(a.min()), 0), max(int(a.max()) + 2, 0)) for a in pixels.T)
        depth[box] = np.fmin(depth[box], _hit(shape, rays[box]))
    return depth


def as_measured(depth_m: Matrix, random: np.random.Generator) -> Matrix:
    """Add flying pixels at edges, stereo shadows, holes, and spatially correlated noise."""
    disparity = (LENS.fx * BASELINE_M / depth_m).astype(np.float32)
    # Where the second imager sees each point. A point is hidden if one to its right lands left.
    landing = np.arange(SIZE_PX[0], dtype=np.float32) - disparity
    blocked = landing > np.minimum.accumulate(landing[:, ::-1], axis=1)[:, ::-1] + 0.5
    nearest = ndimage.maximum_filter1d(disparity, 5, axis=1)
    edge = LENS.fx * BASELINE_M / nearest < depth_m - _EDGE_M
    phantom = np.nonzero(edge & (random.random(edge.shape, dtype=np.float32) < _PHANTOM_SHARE))
    disparity[phantom] += random.random(len(phantom[0])) * (nearest - disparity)[phantom]
    blocked[phantom] = False
    coarse = random.standard_normal([n // _NOISE_GRAIN_PX + 1 for n in edge.shape], np.float32)
    patches = coarse.repeat(_NOISE_GRAIN_PX, 0).repeat(_NOISE_GRAIN_PX, 1)
    disparity += _DISPARITY_NOISE_PX * patches[: SIZE_PX[1], : SIZE_PX[0]]
    blocked |= (landing < 0) | (random.random(edge.shape, dtype=np.float32) < _HOLE_SHARE)
    return np.where(blocked, 0.0, LENS.fx * BASELINE_M / disparity)


def _person(pose: HandPose) -> Iterator[_Shape]:
    x, y = pose.centre_m
    body_m = pose.distance_m + max(pose.stagger_m, 0) + 0.42
    yield _Shape("cylinder", np.array([x, y + 0.25, body_m]), np.diag([0.21, 0.4, 0.12]))
    yield _Shape("ball", np.array([x, y - 0.29, body_m]), np.diag([0.08, 0.115, 0.1]))
    turn = rotation(1, pose.turn_rad) @ rotation(2, pose.lean_rad)
    tall_m, deep_m = (_LENGTH_M, _WIDTH_M) if pose.fingers == "up" else (_WIDTH_M, _LENGTH_M)
    tall_m, deep_m, radius_m = pose.size * np.array([tall_m, deep_m, _THICKNESS_M / 2])
    for side in pose.sides:
        behind_m = deep_m / 2 + (pose.stagger_m if side > 0 else 0)
        palm = np.array([x, y, pose.distance_m]) + turn @ (side * pose.gap_m / 2, 0, behind_m)
        own = (
            turn
            @ rotation(1, side * pose.splay_rad)
            @ rotation(2, side * pose.tilt_rad)
            @ rotation(0, pose.pitch_rad)
        )
        front = palm + own @ (side * radius_m, 0, radius_m - deep_m / 2)
        half_m = (deep_m - radius_m) / 2
        yield _Shape("cylinder", front, own * (radius_m, tall_m / 2, radius_m))
        yield _Shape("box", front + own[:, 2] * half_m, own * (radius_m, tall_m / 2, half_m))
        wrist: Vector = (0, tall_m / 2 + 0.02, 0.04) if pose.fingers == "up" else (0, 0.01, deep_m)
        elbow = np.array([x + side * 0.2, y + 0.26, body_m - 0.16])
        yield _forearm(front + own @ wrist, elbow)


def _forearm(wrist: Matrix, elbow: Matrix) -> _Shape:
    along = (elbow - wrist) / 2
    across = np.cross(along, (1, 0, 0))
    sideways = np.cross(along, across)
    first, second = (0.03 * axis / np.linalg.norm(axis) for axis in (across, sideways))
    return _Shape("cylinder", wrist + along, np.stack([first, along, second], axis=1))


def _hit(shape: _Shape, rays: Matrix) -> Matrix:
    """Return the depth at which each ray enters a shape, or NaN."""
    inverse = np.linalg.inv(shape.axes_m)
    start, rays = -inverse @ shape.centre_m, rays @ inverse.T
    rounded = {"box": [], "cylinder": [0, 2], "ball": [0, 1, 2]}[shape.kind]
    spans = []
    with np.errstate(divide="ignore", invalid="ignore"):
        for axis in {0, 1, 2} - set(rounded):
            ends = [(wall - start[axis]) / rays[..., axis] for wall in (-1, 1)]
            spans.append((np.minimum(*ends), np.maximum(*ends)))
        if rounded:
            a, b = (rays[..., rounded] ** 2).sum(-1), rays[..., rounded] @ start[rounded]
            root = np.sqrt(b**2 - a * (start[rounded] @ start[rounded] - 1))
            spans.append(((-b - root) / a, (-b + root) / a))
    enters, leaves = np.max([s[0] for s in spans], axis=0), np.min([s[1] for s in spans], axis=0)
    return np.where(enters < leaves, enters, np.nan)
