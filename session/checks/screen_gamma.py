"""Measuring a screen's luminance curve in the window: by eye, or with a photometer."""

from collections.abc import Sequence
from functools import partial

import numpy as np
from PIL import Image

from belieflab.session.adjusting import Adjustment, adjust
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import (
    BLACK,
    DiscFigure,
    Drawing,
    PictureFigure,
    Scene,
    TextFigure,
    page,
)

PHOTOMETER_LEVELS = (255, 0, 128, 32, 192, 64, 224, 96, 160, 16, 240, 48, 208, 80, 176, 112, 144)
"""Out of order, so that a drifting screen shows as scatter and does not bend the curve."""
# Of every four stripes, how many are white; and the grey from which the match starts.
MATCHES = ((2, 150), (1, 180), (3, 190), (2, 225), (1, 95), (3, 250))
_STRIPE_PX = 2
_KEYS = Adjustment(step=0.004, delay_s=0.3, slow_per_s=0.04, slow_for_s=1.0, fast_per_s=0.15)
_SURROUND = (128, 128, 128)
_MARKS = {"period": ".", "comma": ".", "decimal": "."} | {str(n): str(n) for n in range(10)}
_LONGEST_READING = 8


def match_greys(loop: FrameLoop) -> tuple[list[float], list[float]]:
    """Return each pattern's share of white, and the grey that looked as bright."""
    levels = []
    keys = loop.wording.for_experimenter(
        "{farther} is brighter and {nearer} darker: tap or hold. {key} goes on."
    )
    body = (
        "You will see a grey disc on fine stripes. Step back, or take off your glasses, until the "
        "stripes blur. Then make the disc as bright as what is around it."
    )
    loop.wait_to_go_on(page("Matching greys", body, loop.wording.go_on_hint))
    for number, (white, start) in enumerate(MATCHES, 1):
        hint = f"Match {number} of {len(MATCHES)}. {keys}"
        ground = Scene(_SURROUND).plus(_stripes(white, loop.window.size_px[1]))
        ground = ground.plus(TextFigure(hint, 0.024, backing=BLACK), y=-0.44)
        levels.append(float(round(adjust(loop, start, (20, 255), _KEYS, partial(_disc, ground)))))
    return [white / 4 for white, _ in MATCHES], levels


def read_photometer(loop: FrameLoop) -> tuple[Sequence[float], list[float]]:
    """Return the grey levels that were shown, and the luminance that was typed for each."""
    typed = [""] * len(PHOTOMETER_LEVELS)
    index = 0
    while index < len(typed):
        index = max(index + loop.uninterrupted(partial(_type_reading, loop, typed, index)), 0)
    return PHOTOMETER_LEVELS, [float(text) for text in typed]


def _type_reading(loop: FrameLoop, typed: list[str], index: int) -> int:
    """Edit one reading, and return the way to go: on, or back to correct the one before."""
    level, since_s = PHOTOMETER_LEVELS[index], loop.now()
    patch = _disc(Scene(_SURROUND), level, 0.3)
    hint = (
        f"Reading {index + 1} of {len(typed)}, level {level}. Type the disc's luminance and "
        f"ENTER. {loop.wording.key_label(loop.keys.left)} goes back."
    )
    patch = patch.plus(TextFigure(hint, 0.024, backing=BLACK), y=-0.45)
    while True:
        loop.frame(
            patch.plus(TextFigure(f"{typed[index] or '_'} cd/m²", 0.04, backing=BLACK), y=-0.38)
        )
        for key in (
            p.key.removeprefix("num_") for p in loop.presses_since(since_s) if p.up_s is None
        ):
            text = typed[index]
            if key in ("return", "enter") and text.strip("."):
                return 1
            if key == loop.keys.left:
                return -1
            if key == "backspace":
                typed[index] = text[:-1]
            elif key in _MARKS and (text + _MARKS[key]).count(".") <= 1:
                typed[index] = (text + _MARKS[key])[:_LONGEST_READING]


def _stripes(white: int, height_px: int) -> PictureFigure:
    """Stripes run along the rows, since a screen's pixels are less independent along a row."""
    side_px = 2 * round(0.35 * height_px)
    lit = np.isin(np.arange(side_px) // _STRIPE_PX % 4, (0, 2, 1)[:white])
    pixels = np.repeat(lit[:, None], side_px, axis=1).astype(np.uint8) * 255
    return PictureFigure(Image.fromarray(pixels), side_px / height_px)


def _disc(ground: Scene, level: float, radius: float = 0.12) -> Scene:
    grey = round(level)
    return ground.plus(Drawing((DiscFigure(radius, (grey, grey, grey)),)))
