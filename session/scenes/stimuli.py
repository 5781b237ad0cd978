"""The stimuli of a task, as plain data.

Lengths are in the task's units, degrees of visual angle or screen heights. They run from the
screen's centre, with x to the right and y up. A colour is a name, such as "red" or "#ff8800", or
three levels from 0 to 255. Without one, a stimulus is white on a dark ground and black on a light.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from math import cos, hypot, radians, sin
from typing import Annotated, Any, Literal

from PIL import ImageColor
from pydantic import BeforeValidator, ConfigDict, Field
from pydantic.dataclasses import dataclass as checked_dataclass

from belieflab.session.scenes.world import Colour

MAX_DOTS = 10_000
Units = Literal["deg", "height"]
Position = tuple[float, float]
Size = Annotated[float, Field(ge=0)]
Share = Annotated[float, Field(ge=0, le=1)]
ReadFile = Callable[[str], bytes]


def rgb(colour: Any) -> Any:
    """Return the three levels of a colour that is given by name, and any other as it is."""
    return ImageColor.getrgb(colour)[:3] if isinstance(colour, str) else colour


_Level = Annotated[int, Field(ge=0, le=255)]
AnyColour = Annotated[tuple[_Level, _Level, _Level] | str | None, BeforeValidator(rgb)]
CHECKED = ConfigDict(allow_inf_nan=False, extra="forbid", coerce_numbers_to_str=True)


@checked_dataclass(frozen=True, kw_only=True, config=CHECKED)
class Stimulus:
    """Anything that can be seen. ``at`` is the place of its centre."""

    at: Position = (0.0, 0.0)

    def contains(self, position: Position) -> bool:
        """Tell whether a position, such as the mouse's, lies on this stimulus."""
        raise ValueError(
            f"a {type(self).__name__} has no area to click on. Put a Rectangle or a Disc there"
        )

    def _offset(self, position: Position, turn_deg: float = 0.0) -> Position:
        """Return a position from this stimulus's centre, along its own axes."""
        x, y, turn = position[0] - self.at[0], position[1] - self.at[1], radians(turn_deg)
        return x * cos(turn) - y * sin(turn), x * sin(turn) + y * cos(turn)


@checked_dataclass(frozen=True, config=CHECKED)
class Text(Stimulus):
    """Centred lines of text.

    Parameters
    ----------
    text
        Latin, Greek and Cyrillic letters can be shown.
    height
        The font's size, by default 4% of the screen's height.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Text("Too slow", colour="red", at=(0, 0.2)).colour
    (255, 0, 0)
    """

    text: str
    height: Size | None = None
    colour: AnyColour = None


@checked_dataclass(frozen=True, config=CHECKED)
class Disc(Stimulus):
    """A filled circle.

    Parameters
    ----------
    radius
        In the task's units.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Disc(0.05, "green", at=(0.3, 0)).contains((0.32, 0.0))
    True
    """

    radius: Size
    colour: AnyColour = None

    def contains(self, position: Position) -> bool:
        return hypot(*self._offset(position)) <= self.radius


@checked_dataclass(frozen=True, config=CHECKED)
class Ring(Stimulus):
    """The outline of a circle. A click anywhere inside it is on the ring.

    Parameters
    ----------
    radius
        From the centre to the middle of the line.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    thickness
        The width of the line. The default is a thin line.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Ring(0.1, thickness=0.005).contains((0.0, 0.0))
    True
    """

    radius: Size
    colour: AnyColour = None
    thickness: Size | None = None

    def contains(self, position: Position) -> bool:
        return hypot(*self._offset(position)) <= self.radius


@checked_dataclass(frozen=True, config=CHECKED)
class Rectangle(Stimulus):
    """A filled rectangle.

    Parameters
    ----------
    width, height
        In the task's units, before it is turned.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    orientation_deg
        How far it is turned clockwise.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Rectangle(0.4, 0.1, orientation_deg=90).contains((0.0, 0.15))
    True
    """

    width: Size
    height: Size
    colour: AnyColour = None
    orientation_deg: float = 0.0

    def contains(self, position: Position) -> bool:
        x, y = self._offset(position, self.orientation_deg)
        return abs(x) <= self.width / 2 and abs(y) <= self.height / 2


@checked_dataclass(frozen=True, config=CHECKED)
class Line(Stimulus):
    """A straight line between two positions.

    Parameters
    ----------
    start, end
        Its two ends, counted from ``at``.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    thickness
        The width of the line. The default is a thin line.
    at
        By default the screen's centre.

    Examples
    --------
    >>> Line((0, 0), (0.3, 0.1), "yellow").end
    (0.3, 0.1)
    """

    start: Position
    end: Position
    colour: AnyColour = None
    thickness: Size | None = None


@checked_dataclass(frozen=True, config=CHECKED)
class Polygon(Stimulus):
    """A filled shape with straight sides.

    Parameters
    ----------
    corners
        Three or more positions, counted from ``at``.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    orientation_deg
        How far it is turned clockwise.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> arrowhead = Polygon([(-0.05, -0.05), (0.05, 0), (-0.05, 0.05)])
    >>> arrowhead.contains((0.0, 0.0))
    True
    """

    corners: Annotated[tuple[Position, ...], Field(min_length=3)]
    colour: AnyColour = None
    orientation_deg: float = 0.0

    def contains(self, position: Position) -> bool:
        from matplotlib.path import Path

        return Path(self.corners).contains_point(self._offset(position, self.orientation_deg))


@checked_dataclass(frozen=True, config=CHECKED)
class Cross(Stimulus):
    """A fixation cross.

    Parameters
    ----------
    size
        From tip to tip, by default 3% of the screen's height.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    thickness
        The width of the line. The default is a thin line.
    orientation_deg
        How far it is turned clockwise.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Cross(0.05, orientation_deg=45).at
    (0.0, 0.0)
    """

    size: Size | None = None
    colour: AnyColour = None
    thickness: Size | None = None
    orientation_deg: float = 0.0


@checked_dataclass(frozen=True, config=CHECKED)
class Picture(Stimulus):
    """A picture file, as large as fits into a box without being distorted.

    A click anywhere in the box is on the picture.

    Parameters
    ----------
    file
        A PNG, JPEG, BMP, GIF, TIFF or WebP file, named from the folder of the task's own file.
    height, width
        The size of the box, which is a square unless ``width`` is given.
    orientation_deg
        How far it is turned clockwise.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Picture("pictures/cat.png", 0.4, at=(-0.3, 0)).contains((-0.2, 0.1))
    True
    """

    file: str
    height: Size
    width: Size | None = None
    orientation_deg: float = 0.0

    def contains(self, position: Position) -> bool:
        x, y = self._offset(position, self.orientation_deg)
        return abs(x) <= (self.width or self.height) / 2 and abs(y) <= self.height / 2


@checked_dataclass(frozen=True, config=CHECKED)
class Grating(Stimulus):
    """A sine grating in a round window. Its task needs ``background = MEAN_GREY``.

    At a distance u from the centre, across the stripes, the luminance is
    mean × (1 + contrast × window × cos(2π frequency (u − speed t) + phase)).

    Parameters
    ----------
    radius
        Of the window, in the task's units.
    frequency
        In cycles per unit.
    contrast
        The Michelson contrast, from 0 to 1.
    orientation_deg
        Turns the stripes clockwise from vertical. At 0, u runs to the right.
    speed
        Of the stripes, in units per second. The window stands still.
    phase_deg
        At 0, a light stripe lies on the centre when the step begins.
    sd
        If it is given, the window is a Gaussian with this standard deviation.
    edge
        The outer part of the radius over which the window fades, in the task's units.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> gabor = Grating(radius=3, frequency=2, sd=0.8, orientation_deg=45)
    >>> gabor.contrast
    0.5
    """

    radius: Size
    frequency: Size
    contrast: Share = 0.5
    orientation_deg: float = 0.0
    speed: float = 0.0
    phase_deg: float = 0.0
    sd: Annotated[float, Field(gt=0)] | None = None
    edge: Size = 0.0

    def contains(self, position: Position) -> bool:
        return hypot(*self._offset(position)) <= self.radius


@checked_dataclass(frozen=True, config=CHECKED)
class Dots(Stimulus):
    """A cloud of dots, spread evenly over a circle.

    A dot that leaves the circle comes back at the far side.

    Parameters
    ----------
    count
        How many dots there are, at most 10,000.
    radius, dot_radius
        Of the cloud, and of one dot.
    colour
        A name such as "red", a code such as "#ff8800", or three levels from 0 to 255. The default
        is white on a dark background and black on a light one.
    speed
        In units per second.
    direction_deg
        Of the coherent dots: 0 is right, and 90 is up.
    coherence
        The share of dots that move that way. Each other dot has a direction of its own.
    lifetime_s
        After this time a dot starts anew elsewhere. Without it, dots stay.
    seed
        Fixes the dots' positions. Without it, each trial has its own dots.
    at
        The position of its centre, from the screen's centre, in the task's units.

    Examples
    --------
    >>> Dots(200, radius=5, speed=4, direction_deg=180, coherence=0.3).count
    200
    """

    count: Annotated[int, Field(ge=0, le=MAX_DOTS)]
    radius: Size
    dot_radius: Size | None = None
    colour: AnyColour = None
    speed: float = 0.0
    direction_deg: float = 0.0
    coherence: Share = 1.0
    lifetime_s: Annotated[float, Field(gt=0)] | None = None
    seed: Annotated[int, Field(ge=0, lt=2**63)] | None = None

    def contains(self, position: Position) -> bool:
        return hypot(*self._offset(position)) <= self.radius


class PsychoPyStimulus(Stimulus):
    """Any stimulus of PsychoPy's. A replay and a video show ``stand_in``, or else its name.

    Parameters
    ----------
    make
        The name of a class in ``psychopy.visual``, or a function of the window and the options
        that returns something with a ``draw`` method. It is called before the trial's first frame.
    update
        Is called before each frame, with what was made and the time since the step's onset.
    stand_in
        A stimulus of ours that replays show in its place.
    **options
        Go to ``make``. A class that is given by name gets the task's ``units`` too.

    Examples
    --------
    >>> board = PsychoPyStimulus("GratingStim", tex="sqrXsqr", size=0.4, sf=10)
    """

    make: str | Callable[..., Any]
    update: Callable[[Any, float], object] | None
    stand_in: Stimulus
    options: Mapping[str, Any]

    def __init__(
        self,
        make: str | Callable[..., Any],
        update: Callable[[Any, float], object] | None = None,
        stand_in: Stimulus | None = None,
        **options: Any,
    ) -> None:
        name = make if isinstance(make, str) else make.__name__
        if getattr(make, "__closure__", None):
            raise ValueError(
                f"{name} uses variables of the function around it. Give them as options instead, "
                "so that it is made again when they change"
            )
        stand_in = stand_in or Text(f"[PsychoPy: {name}]")
        vars(self).update(make=make, update=update, stand_in=stand_in, options=options)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PsychoPyStimulus) and self.stand_in == other.stand_in

    def __hash__(self) -> int:
        return hash(self.stand_in)


@dataclass(frozen=True)
class Canvas:
    """The stimuli of one frame, the last on top, with all else that decides how they look."""

    stimuli: tuple[Stimulus, ...]
    units: Units
    ink: Colour
    """The colour of a stimulus that has none."""
    time_s: float = 0.0
    """Since the onset of the step, if anything moves by itself."""
    seed: int = 0
    """Of the dot clouds that have none."""
    read_file: ReadFile | None = field(default=None, compare=False)


def moves_by_itself(stimulus: Stimulus) -> bool:
    """Tell whether a stimulus looks different from one frame to the next."""
    if isinstance(stimulus, Dots):
        return bool(stimulus.speed or stimulus.lifetime_s)
    if isinstance(stimulus, Grating):
        return bool(stimulus.speed)
    return isinstance(stimulus, PsychoPyStimulus)
