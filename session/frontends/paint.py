"""From figures to pixels. The screen and the video both use these, so they look the same."""

from functools import lru_cache
from importlib.metadata import distribution
from math import ceil, hypot

from PIL import Image, ImageDraw, ImageFont

from belieflab.session.frontends.field_view import replay_view
from belieflab.session.scenes.scene import Disc, Drawing, Figure, Picture, Scene, Text

_OVERSAMPLING = 4
_PROOF_PX = 1000
_LINE_GAP = 0.35


@lru_cache(maxsize=64)
def paint(figure: Figure, height_px: int) -> Image.Image:
    """Return a figure, centred on a clear ground, for a screen of this height."""
    if isinstance(figure, Text):
        return _paint_text(figure, height_px)
    if isinstance(figure, Picture):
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
    for item in scene.items:
        image = paint(item.figure, height)
        left = round((width - image.width) / 2 + item.x * height)
        top = round((height - image.height) / 2 - item.y * height)
        frame.paste(image, (left, top), image)
    return frame


@lru_cache(maxsize=512)
def lines_of(text: Text) -> tuple[str, ...]:
    """Break a text into lines, at the same words on every screen."""
    font, width_px = _font(round(text.height * _PROOF_PX)), text.width * _PROOF_PX
    return tuple(line for part in text.text.split("\n") for line in _wrap(part, font, width_px))


def too_wide(text: Text) -> str | None:
    """Return a word that no line can hold."""
    font = _font(round(text.height * _PROOF_PX))
    return next((w for w in lines_of(text) if font.getlength(w) > text.width * _PROOF_PX), None)


def missing_letter(words: str) -> str | None:
    """Return a character for which the font has only its empty box."""
    box = _shape("\U0010ffff")
    return next((one for one in words if not one.isspace() and _shape(one) == box), None)


@lru_cache(maxsize=512)
def _shape(letter: str) -> bytes:
    return bytes(_font(24).getmask(letter))


def _paint_drawing(drawing: Drawing, height_px: int) -> Image.Image:
    reach = max(
        hypot(*shape.centre) + shape.radius
        if isinstance(shape, Disc)
        else max(hypot(*corner) for corner in shape.corners)
        for shape in drawing.shapes
    )
    middle = (ceil(reach * height_px) + 2) * _OVERSAMPLING
    scale = height_px * _OVERSAMPLING
    size = (2 * middle, 2 * middle)
    # Clear pixels carry the rim's colour, or blending would give the figure a dark fringe.
    colours, cover = Image.new("RGB", size, drawing.shapes[0].colour), Image.new("L", size)
    for shape in drawing.shapes:
        for pen, ink in ((ImageDraw.Draw(colours), shape.colour), (ImageDraw.Draw(cover), 255)):
            if isinstance(shape, Disc):
                x, y = middle + shape.centre[0] * scale, middle - shape.centre[1] * scale
                radius = shape.radius * scale
                box = (x - radius, y - radius, x + radius - 1, y + radius - 1)
                pen.ellipse([round(edge) for edge in box], fill=ink)
            else:
                pen.polygon(
                    [(middle + x * scale, middle - y * scale) for x, y in shape.corners], ink
                )
    image = colours.reduce(_OVERSAMPLING)
    image.putalpha(cover.reduce(_OVERSAMPLING))
    return image


def _paint_text(text: Text, height_px: int) -> Image.Image:
    font, lines = _font(max(6, round(text.height * height_px))), lines_of(text)
    line_px = font.size * (1 + _LINE_GAP)
    # Even sides keep the picture's pixels on the screen's.
    width = 2 * ceil((max(map(font.getlength, lines)) + font.size) / 2)
    height = 2 * ceil(line_px * len(lines) / 2)
    ground = (*text.colour, 0) if text.backing is None else (*text.backing, 255)
    image = Image.new("RGBA", (width, height), ground)
    pen = ImageDraw.Draw(image)
    for index, line in enumerate(lines):
        pen.text((width / 2, (index + 0.5) * line_px), line, text.colour, font, anchor="mm")
    return image


def _wrap(paragraph: str, font: ImageFont.FreeTypeFont, width_px: float) -> list[str]:
    lines = [""]
    for word in paragraph.split():
        longer = f"{lines[-1]} {word}".strip()
        if lines[-1] and font.getlength(longer) > width_px:
            lines.append(word)
        else:
            lines[-1] = longer
    return lines


@lru_cache
def _font(size_px: int) -> ImageFont.FreeTypeFont:
    """Return the font that ships with matplotlib, so that every lab shows the same letters."""
    path = distribution("matplotlib").locate_file("matplotlib/mpl-data/fonts/ttf/DejaVuSans.ttf")
    return ImageFont.truetype(str(path), size_px)
