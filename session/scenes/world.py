"""A scene in three dimensions, as plain data. Metres, with x right, y up and -z ahead."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from belieflab.physics.optics import Vector, rotation

Colour = tuple[int, int, int]


@dataclass(frozen=True)
class Surface:
    """One of our textures by its name, or the contents of a picture file."""

    name: str
    picture: bytes | None = None


@dataclass(frozen=True)
class Ball:
    centre_m: Vector
    diameter_m: float
    surface: Surface
    spin_rad: float = 0.0
    heading_rad: float = 0.0
    """A turn about the vertical, with which a ball off to one side shows the eye the same face."""


@dataclass(frozen=True)
class Solid:
    """A box, or an upright cylinder that fills the box."""

    base_m: Vector
    """The middle of the underside."""
    size_m: Vector
    colour: Colour
    heading_rad: float = 0.0
    round: bool = False
    wooden: bool = False

    def corners_m(self) -> list[Vector]:
        offsets = np.array(list(product((-0.5, 0.5), (0, 1), (-0.5, 0.5)))) * self.size_m
        return [(x, y, z) for x, y, z in offsets @ rotation(1, self.heading_rad).T + self.base_m]


@dataclass(frozen=True, eq=False)
class Furnishing:
    """What never changes. It is told apart by identity, and goes to the graphics card once."""

    solids: tuple[Solid, ...]


@dataclass(frozen=True)
class Prop:
    """Solids that move as one."""

    shape: Furnishing
    pose: tuple[float, ...]
    """The three rows of its rotation and position."""


@dataclass(frozen=True)
class World:
    background: Colour
    balls: tuple[Ball, ...] = ()
    furnishing: Furnishing | None = None
    seat_m: Vector = (0.0, 0.0, 0.0)
    """Where the eye of someone at a screen is. A headset knows that for itself."""
    gaze_down_rad: float = 0.0
    """On an upright screen, any tilt makes the world's verticals converge."""
    props: tuple[Prop, ...] = ()
    page_m: Vector = (0.0, 1.43, -1.5)
    """The middle of a page of text in a headset, some 1.5 m from the eyes."""
    pages_follow: bool = False
    """For people who walk: a page stands before the head, and moves there again when it is left."""
    half_width_tan: float | None = None
    """How wide a view a screen shows, where that is not the screen's own true perspective."""

    def seen_from_seat(self, point_m: Vector) -> Vector:
        """Return a point in the frame of the eye at a screen."""
        x, y, z = rotation(0, self.gaze_down_rad) @ np.subtract(point_m, self.seat_m)
        return x, y, z
