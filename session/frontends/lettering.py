"""Breaking text into lines, and painting it."""

from functools import lru_cache
from importlib.metadata import distribution
from math import ceil

from PIL import Image, ImageDraw, ImageFont

from belieflab.session.scenes.scene import TextFigure

_LAYOUT_PX = 1000
_LINE_GAP = 0.35


@lru_cache(maxsize=512)
def lines_of(text: TextFigure) -> tuple[str, ...]:
    """Break a text into lines, at the same words on every screen."""
    font, width_px = _font(round(text.height * _LAYOUT_PX)), text.width * _LAYOUT_PX
    return tuple(line for part in text.text.split("\n") for line in _wrap(part, font, width_px))


def height_of(text: TextFigure) -> float:
    """Return the height of all its lines, in screen heights."""
    return len(lines_of(text)) * text.height * (1 + _LINE_GAP)


def too_wide(text: TextFigure) -> str | None:
    """Return a word that no line can hold."""
    font = _font(round(text.height * _LAYOUT_PX))
    return next((w for w in lines_of(text) if font.getlength(w) > text.width * _LAYOUT_PX), None)


def missing_letter(words: str) -> str | None:
    """Return a character for which the font has only its empty box."""
    box = _shape("\U0010ffff")
    return next((one for one in words if not one.isspace() and _shape(one) == box), None)


@lru_cache(maxsize=512)
def _shape(letter: str) -> bytes:
    return bytes(_font(24).getmask(letter))


def paint_text(text: TextFigure, height_px: int) -> Image.Image:
    """Return a text on a clear ground, for a screen of this height."""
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
