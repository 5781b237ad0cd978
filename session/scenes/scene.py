"""What is to be seen, as plain data. Lengths are screen heights, from the centre, with y up."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from PIL.Image import Image

from belieflab.session.scenes.sounds import Cue
from belieflab.session.scenes.stimuli import Canvas
from belieflab.session.scenes.visual_field import VisualField
from belieflab.session.scenes.world import Colour, World

Point = tuple[float, float]

BLACK: Colour = (0, 0, 0)
WHITE: Colour = (235, 235, 235)
GREY: Colour = (150, 150, 150)
PAGE_WIDTH = 1.25
"""A page has the shape of a 5:4 screen. On a narrower screen, it is drawn smaller."""


@dataclass(frozen=True)
class DiscFigure:
    radius: float
    colour: Colour
    centre: Point = (0.0, 0.0)


@dataclass(frozen=True)
class PolygonFigure:
    corners: tuple[Point, ...]
    colour: Colour


@dataclass(frozen=True)
class Drawing:
    """Shapes that move as one, the last on top."""

    shapes: tuple[DiscFigure | PolygonFigure, ...]


@dataclass(frozen=True)
class TextFigure:
    """Centred lines, wrapped at a width which by default fits a page."""

    text: str
    height: float = 0.032
    colour: Colour = WHITE
    backing: Colour | None = None
    width: float = 1.15


@dataclass(frozen=True, eq=False)
class PictureFigure:
    image: Image
    height: float


Figure = Drawing | TextFigure | PictureFigure


@dataclass(frozen=True)
class Placed:
    figure: Figure
    x: float = 0.0
    y: float = 0.0


@dataclass(frozen=True)
class Scene:
    background: Colour = BLACK
    items: tuple[Placed, ...] = ()
    world: World | None = None
    """A scene in three dimensions, which takes the background's place."""
    field: VisualField | None = None
    """A scene in degrees and contrast, for a screen. It takes the background's place too."""
    half_width_tan: float | None = None
    """How wide a view a replay shows, whatever the screen that it is shown on."""
    head: tuple[float, ...] | None = None
    """The logged pose from which a replay sees the world, in place of the world's seat."""
    dark: bool = False
    """Whether a headset shows nothing at all, where it would keep the room around a flat scene."""
    experimenter_note: str = ""
    """Words on the headset's mirror, which the participant does not see."""
    canvas: Canvas | None = None
    """A task's stimuli, for a screen. They lie over the background and under the items."""
    half_height_tan: float | None = None
    """How high a view a replay must hold, to show all of a canvas in degrees."""
    is_page: bool = False
    """Whether the items are there to be read, so that their true size does not matter."""

    def plus(self, figure: Figure, x: float = 0.0, y: float = 0.0) -> "Scene":
        """Return this scene with one more figure on top."""
        return replace(self, items=(*self.items, Placed(figure, x, y)))


@dataclass(frozen=True)
class Clip:
    """A scene as a function of time, so that motion never depends on the frame rate."""

    duration_s: float
    scene_at: Callable[[float], Scene]
    sounds: tuple[tuple[float, Cue], ...] = ()
    """Each with the time at which it begins."""

    @staticmethod
    def still(scene: Scene, duration_s: float) -> "Clip":
        return Clip(duration_s, lambda _: scene)

    def then(self, other: "Clip") -> "Clip":
        def scene_at(time_s: float) -> Scene:
            if time_s < self.duration_s:
                return self.scene_at(time_s)
            return other.scene_at(time_s - self.duration_s)

        later = tuple((self.duration_s + time_s, cue) for time_s, cue in other.sounds)
        return Clip(self.duration_s + other.duration_s, scene_at, self.sounds + later)


def rectangle(width: float, height: float, colour: Colour) -> Drawing:
    x, y = width / 2, height / 2
    return Drawing((PolygonFigure(((-x, -y), (x, -y), (x, y), (-x, y)), colour),))


def page(title: str, body: str, footer: str) -> Scene:
    """Lay out a screen of text."""
    heading = Scene(is_page=True).plus(TextFigure(title, 0.05), y=0.39)
    return heading.plus(TextFigure(body), y=0.02).plus(TextFigure(footer, 0.028, GREY), y=-0.42)
