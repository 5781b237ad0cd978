"""A scene in three dimensions, as plain data. Metres, with x right, y up and -z ahead."""

from dataclasses import dataclass

from belieflab.physics.optics import Vector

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
    props: tuple[Prop, ...] = ()
    page_m: Vector = (0.0, 1.43, -1.5)
    """The middle of a page of text in a headset, some 1.5 m from the eyes."""
