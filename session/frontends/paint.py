"""From figures to pixels. The screen and the video both use these, so they look the same."""

from collections.abc import Iterator
from functools import lru_cache
from math import ceil, floor
from typing import NamedTuple

from PIL import Image, ImageDraw

from belieflab.hardware.overlay import Sprite
from belieflab.session.frontends.canvas.geometry import Geometry
from belieflab.session.frontends.canvas.sprites import paste_sprite, sprites_of, with_stand_ins
from belieflab.session.frontends.field_view import USUAL_CURVE, replay_view
from belieflab.session.frontends.lettering import paint_text
from belieflab.session.scenes.scene import (
    PAGE_WIDTH,
    DiscFigure,
    Drawing,
    Figure,
    PictureFigure,
    PolygonFigure,
    Scene,
    TextFigure,
)

_OVERSAMPLING = 4


class FittedFigure(NamedTuple):
    """A figure, the pixels of its unit of length, and its place in pixels from the centre."""

    figure: Figure
    unit_px: int
    x_px: float
    y_px: float


def fit_to_screen(scene: Scene, size_px: tuple[int, int]) -> Iterator[FittedFigure]:
    """Place a scene's items. On a narrow screen pages and words shrink, and stimuli never do."""
    width_px, height_px = size_px
    page_px = min(height_px, floor(width_px / PAGE_WIDTH))
    for item in scene.items:
        figure, x_px, y_px = item.figure, item.x * height_px, item.y * height_px
        if scene.is_page:
            yield FittedFigure(figure, page_px, item.x * page_px, item.y * page_px)
        elif isinstance(figure, TextFigure) and page_px < height_px:
            room_px = max(width_px - paint(figure, page_px).width, 0) / 2
            yield FittedFigure(figure, page_px, min(max(x_px, -room_px), room_px), y_px)
        else:
            yield FittedFigure(figure, height_px, x_px, y_px)


@lru_cache(maxsize=64)
def paint(figure: Figure, height_px: int) -> Image.Image:
    """Return a figure, centred on a clear ground, for a screen of this height."""
    if isinstance(figure, TextFigure):
        return paint_text(figure, height_px)
    if isinstance(figure, PictureFigure):
        height = 2 * round(figure.height * height_px / 2)
        width = 2 * round(height * figure.image.width / figure.image.height / 2)
        return figure.image.resize((width, height), Image.Resampling.NEAREST).convert("RGBA")
    return _paint_drawing(figure, height_px)


def paint_scene(
    scene: Scene, size_px: tuple[int, int], world: Image.Image | None = None
) -> Image.Image:
    """Return a whole frame, with no need of a screen. ``world`` is the scene's rendered world."""
    width, height = size_px
    patch = None
    if scene.field is not None:
        view = replay_view(scene, size_px)
        patch, scene = view.patch(scene.field), view.flatten(scene)
    frame = world or Image.new("RGB", size_px, scene.background)
    if patch is not None:
        frame.paste(Image.fromarray(patch.levels), (patch.left, patch.top))
    if scene.canvas is not None:
        geometry = Geometry.of_replay(scene.canvas.units, size_px, scene)
        for sprite in sprites_of(with_stand_ins(scene.canvas), geometry, USUAL_CURVE):
            assert isinstance(sprite, Sprite)
            paste_sprite(frame, sprite)
    for figure, unit_px, x_px, y_px in fit_to_screen(scene, size_px):
        image = paint(figure, unit_px)
        left = round((width - image.width) / 2 + x_px)
        top = round((height - image.height) / 2 - y_px)
        frame.paste(image, (left, top), image)
    return frame


def _paint_drawing(drawing: Drawing, height_px: int) -> Image.Image:
    middle_x, middle_y = (
        (ceil(max(_reach(shape, axis) for shape in drawing.shapes) * height_px) + 2) * _OVERSAMPLING
        for axis in (0, 1)
    )
    scale = height_px * _OVERSAMPLING
    size = (2 * middle_x, 2 * middle_y)
    # Clear pixels carry the rim's colour, or blending would give the figure a dark fringe.
    colours, cover = Image.new("RGB", size, drawing.shapes[0].colour), Image.new("L", size)
    for shape in drawing.shapes:
        for pen, ink in ((ImageDraw.Draw(colours), shape.colour), (ImageDraw.Draw(cover), 255)):
            if isinstance(shape, DiscFigure):
                x, y = middle_x + shape.centre[0] * scale, middle_y - shape.centre[1] * scale
                radius = shape.radius * scale
                box = (x - radius, y - radius, x + radius - 1, y + radius - 1)
                pen.ellipse([round(edge) for edge in box], fill=ink)
            else:
                pen.polygon(
                    [(middle_x + x * scale, middle_y - y * scale) for x, y in shape.corners], ink
                )
    image = colours.reduce(_OVERSAMPLING)
    image.putalpha(cover.reduce(_OVERSAMPLING))
    return image


def _reach(shape: DiscFigure | PolygonFigure, axis: int) -> float:
    """Return how far a shape extends from its drawing's centre, along x or y."""
    if isinstance(shape, DiscFigure):
        return abs(shape.centre[axis]) + shape.radius
    return max(abs(corner[axis]) for corner in shape.corners)
