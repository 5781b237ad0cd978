"""From a task's stimuli to pixels. The window and the video both use these, and so look alike."""

import io
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial
from math import atan2, ceil, cos, degrees, hypot, radians, sin, tau
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageOps

from belieflab.configs.errors import UserError
from belieflab.hardware.overlay import Pixels, Sprite
from belieflab.physics.luminance import Curve
from belieflab.session.frontends.canvas.geometry import Geometry
from belieflab.session.frontends.field_view import dither_thresholds, dithered_levels
from belieflab.session.frontends.lettering import paint_text
from belieflab.session.scenes import scene as page
from belieflab.session.scenes import stimuli
from belieflab.session.scenes.dot_motion import dot_positions
from belieflab.session.scenes.stimuli import Canvas, Position, ReadFile, Stimulus
from belieflab.session.scenes.world import Colour

# Defaults, in screen heights.
_TEXT, _CROSS, _THICKNESS, _DOT = 0.04, 0.03, 0.004, 0.008
_OVERSAMPLING = 4
_MAX_SIDE_PX = 8192


def sprites_of(
    canvas: Canvas, geometry: Geometry, curve: Curve | None
) -> Iterator[Sprite | stimuli.PsychoPyStimulus]:
    """Yield what draws a canvas, from the bottom up. Nothing is painted until it is needed."""
    seed = canvas.seed
    for stimulus in canvas.stimuli:
        colour = getattr(stimulus, "colour", None) or canvas.ink
        match stimulus:
            case stimuli.PsychoPyStimulus():
                yield stimulus
            case stimuli.Grating():
                assert curve
                yield _grating_sprite(stimulus, canvas.time_s, geometry, curve)
            case stimuli.Dots():
                seed += 1
                own_seed = seed if stimulus.seed is None else stimulus.seed
                places = dot_positions(stimulus, own_seed, canvas.time_s) + stimulus.at
                radius_px = geometry.length_px(_twice(stimulus.dot_radius), _DOT) / 2
                dot = partial(_paint_ring, 0.0, radius_px, colour)
                yield Sprite(dot, geometry.to_px(places), _shape(geometry.stretch(stimulus.at)))
            case stimuli.Line():
                yield _line_sprite(stimulus, colour, geometry)
            case _:
                painter = _painter(stimulus, colour, geometry, canvas.read_file)
                place_px = geometry.to_px([stimulus.at])
                if isinstance(stimulus, stimuli.Text | stimuli.Picture):
                    place_px = place_px.round()  # Whole pixels keep them sharp.
                turn_deg = getattr(stimulus, "orientation_deg", 0.0)
                yield Sprite(painter, place_px, _shape(geometry.stretch(stimulus.at), turn_deg))


def with_stand_ins(canvas: Canvas) -> Canvas:
    """Return a canvas that can be drawn without PsychoPy."""
    return replace(canvas, stimuli=tuple(getattr(one, "stand_in", one) for one in canvas.stimuli))


def paste_sprite(frame: Image.Image, sprite: Sprite) -> None:
    """Draw a sprite on a frame, as the graphics card would. Dots are moved to whole pixels."""
    source = Image.fromarray(sprite.paint())
    centres = sprite.places_px * (1, -1) + np.divide(frame.size, 2)
    shape = sprite.shape * [[1, -1], [-1, 1]]  # Rows of pixels are counted downward.
    reach = np.ceil(abs(shape) @ source.size / 2)
    centre = reach + (centres[0] % 1 if len(centres) == 1 else 0)
    inverse = np.linalg.inv(shape)
    matrix = np.column_stack([inverse, np.divide(source.size, 2) - inverse @ centre])
    size = (int(2 * reach[0]) + 1, int(2 * reach[1]) + 1)
    image = source.transform(
        size, Image.Transform.AFFINE, matrix.ravel().tolist(), Image.Resampling.BILINEAR
    )
    for left, top in np.rint(centres - centre).astype(int).tolist():
        frame.paste(image, (left, top), image)


def open_picture(name: str, read_file: ReadFile) -> Image.Image:
    """Read a picture file, the right way up."""
    try:
        image = Image.open(io.BytesIO(read_file(name)))
        if image.mode.startswith("I"):  # Pillow would turn all of 16-bit grey white.
            return Image.fromarray((np.asarray(image) >> 8).astype(np.uint8)).convert("RGBA")
        return ImageOps.exif_transpose(image).convert("RGBA")
    except (OSError, Image.DecompressionBombError) as error:
        raise UserError(f"{name} cannot be read as a picture. Save it as a PNG file.") from error


def _painter(
    stimulus: Stimulus, colour: Colour, geometry: Geometry, read_file: ReadFile | None
) -> partial[Pixels]:
    """Return what paints a stimulus upright, at the size that it has at the screen's centre."""
    px = geometry.length_px
    match stimulus:
        case stimuli.Text(text=text, height=height):
            return partial(_paint_text, text, px(height, _TEXT), colour, geometry.size_px)
        case stimuli.Disc(radius=radius):
            return partial(_paint_ring, 0.0, px(2 * radius) / 2, colour)
        case stimuli.Ring(radius=radius, thickness=thickness):
            middle, half = px(2 * radius) / 2, px(thickness, _THICKNESS) / 2
            return partial(_paint_ring, max(middle - half, 0.0), middle + half, colour)
        case stimuli.Rectangle(width=width, height=height):
            return partial(_paint_bars, ((px(width), px(height)),), colour)
        case stimuli.Cross(size=size, thickness=thickness):
            bar = (px(size, _CROSS), px(thickness, _THICKNESS))
            return partial(_paint_bars, (bar, bar[::-1]), colour)
        case stimuli.Polygon(corners=corners):
            return partial(_paint_polygon, tuple(map(tuple, geometry.to_px(corners))), colour)
        case stimuli.Picture(file=file, height=height, width=width):
            return partial(_paint_picture, file, read_file, px(width or height), px(height))
    raise TypeError(f"A {type(stimulus).__name__} cannot be drawn.")


def _twice(radius: float | None) -> float | None:
    return None if radius is None else 2 * radius


def _shape(stretch: Position = (1.0, 1.0), turn_deg: float = 0.0) -> Any:
    """Return the matrix that turns a sprite clockwise, and then stretches it."""
    turn = radians(turn_deg)
    return np.diag(stretch) @ np.array([[cos(turn), sin(turn)], [-sin(turn), cos(turn)]])


def _line_sprite(line: stimuli.Line, colour: Colour, geometry: Geometry) -> Sprite:
    start, end = geometry.to_px(np.add([line.start, line.end], line.at))
    across, up = end - start
    bar = (hypot(across, up), geometry.length_px(line.thickness, _THICKNESS))
    turned = _shape(turn_deg=-degrees(atan2(up, across)))
    return Sprite(partial(_paint_bars, (bar,), colour), (start + end)[None] / 2, turned)


def _grating_sprite(
    grating: stimuli.Grating, time_s: float, geometry: Geometry, curve: Curve
) -> Sprite:
    """A grating is painted where it stands, pixel for pixel, so that its dither is kept."""
    half_px = np.divide(geometry.size_px, 2)
    low, high = (
        np.rint(np.clip(geometry.to_px(np.add(grating.at, reach)), -half_px, half_px) + half_px)
        - half_px
        for reach in (-grating.radius, grating.radius)
    )
    box_px = (*(low - 1).tolist(), *(high + 1).tolist())
    painter = partial(_paint_grating, grating, grating.speed * time_s, box_px, geometry, curve)
    return Sprite(painter, (low + high)[None] / 2, _shape())


def _paint_grating(
    grating: stimuli.Grating,
    shift: float,
    box_px: tuple[float, ...],
    geometry: Geometry,
    curve: Curve,
) -> Pixels:
    window = stimuli.Grating(grating.radius, 0, sd=grating.sd, edge=grating.edge, at=grating.at)
    x, y, envelope, thresholds, alpha = _grating_window(window, box_px, geometry)
    turn, waves = radians(grating.orientation_deg), tau * grating.frequency
    # cos(a + b) from one row and one column costs far less than a cosine for each pixel.
    across = waves * (x * cos(turn) - shift) + radians(grating.phase_deg)
    down = -waves * y * sin(turn)
    rows = grating.contrast * np.column_stack([np.cos(down), -np.sin(down)])
    wave = np.einsum(
        "rk,kc->rc", rows, [np.cos(across), np.sin(across)], dtype="f4", casting="unsafe"
    )
    levels = dithered_levels(envelope * wave, thresholds, curve)
    pixels = levels.astype("<u4") * np.uint32(0x010101) | alpha
    return pixels.view(np.uint8).reshape(*levels.shape, 4)


@lru_cache(maxsize=16)
def _grating_window(
    grating: stimuli.Grating, box_px: tuple[float, ...], geometry: Geometry
) -> tuple[Any, ...]:
    left, bottom, right, top = box_px
    x = geometry.from_px(np.arange(left, right) + 0.5) - grating.at[0]
    y = geometry.from_px(np.arange(top, bottom, -1) - 0.5) - grating.at[1]
    distance = np.hypot(x, y[:, None])
    inside = np.clip((grating.radius - distance) / max(grating.edge, 1e-9), 0, 1)
    envelope = np.sin(np.pi / 2 * inside) ** 2
    if grating.sd:
        envelope *= np.exp(-((distance / grating.sd) ** 2) / 2)
    thresholds = dither_thresholds(np.arange(len(y))[:, None], np.arange(len(x)))
    alpha = np.where(inside > 0, 0xFF000000, 0).astype("<u4")
    return x, y, envelope.astype(np.float32), thresholds, alpha


def _paint_ring(inner_px: float, outer_px: float, colour: Colour) -> Pixels:
    axis = _axis(2 * outer_px)
    distance = np.sqrt(axis**2 + axis[:, None] ** 2)
    cover = np.clip(outer_px + 0.5 - distance, 0, min(2 * outer_px, 1))
    if inner_px:
        cover -= np.clip(inner_px + 0.5 - distance, 0, cover)
    return _coloured(cover, colour)


def _paint_bars(sizes_px: tuple[Position, ...], colour: Colour) -> Pixels:
    x, y = (abs(_axis(longest)) for longest in np.max(sizes_px, axis=0))
    covers = [
        np.outer(np.clip(height / 2 + 0.5 - y, 0, 1), np.clip(width / 2 + 0.5 - x, 0, 1))
        for width, height in sizes_px
    ]
    return _coloured(np.max(covers, axis=0), colour)


def _paint_polygon(corners_px: tuple[Position, ...], colour: Colour) -> Pixels:
    width, height = (len(_axis(2 * reach)) for reach in np.abs(corners_px).max(axis=0))
    mask = Image.new("L", (width * _OVERSAMPLING, height * _OVERSAMPLING))
    corners = (np.multiply(corners_px, (1, -1)) + np.array([width, height]) / 2) * _OVERSAMPLING
    ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 255)
    return _coloured(np.asarray(mask.reduce(_OVERSAMPLING)) / 255, colour)


@lru_cache(maxsize=16)
def _paint_text(text: str, height_px: float, colour: Colour, screen_px: tuple[int, int]) -> Pixels:
    """On a narrow screen the letters keep their size, and the lines are shorter."""
    _check_size(4 * height_px)
    across_px, up_px = screen_px
    width = page.TextFigure.width * min(across_px / up_px / page.PAGE_WIDTH, 1)
    figure = page.TextFigure(text, height_px / up_px, colour, width=width)
    return np.asarray(paint_text(figure, up_px))


@lru_cache(maxsize=8)
def _paint_picture(name: str, read_file: ReadFile, width_px: float, height_px: float) -> Pixels:
    _check_size(max(width_px, height_px))
    image = open_picture(name, read_file)
    scale = min(width_px / image.width, height_px / image.height)
    width, height = (2 * max(round(side * scale / 2), 1) for side in image.size)
    return np.asarray(image.resize((width, height), Image.Resampling.LANCZOS))


def _axis(length_px: float) -> Any:
    """Return the centres of an even number of pixels that cover a length, with a clear margin."""
    _check_size(length_px)
    half = ceil(length_px / 2) + 1
    return np.arange(-half, half, dtype=np.float32) + 0.5


def _check_size(length_px: float) -> None:
    if length_px > _MAX_SIDE_PX:
        raise UserError(
            f"A stimulus would be {length_px:.0f} pixels across, far larger than the screen. Sizes "
            'are in screen heights, unless the task says units = "deg".'
        )


def _coloured(cover: Any, colour: Colour) -> Pixels:
    """Clear pixels have the colour too, or blending would give the shape a dark fringe."""
    red, green, blue = colour
    pixels = (cover * 255 + 0.5).astype("<u4") << 24 | np.uint32(red | green << 8 | blue << 16)
    return pixels.view(np.uint8).reshape(*cover.shape, 4)
