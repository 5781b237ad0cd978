"""The experimenter's view of the depth camera, with where the gap is measured."""

from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from belieflab.physics.palms import Palms
from belieflab.session.scenes.scene import GREY, PictureFigure, Scene, TextFigure

HANDS = (0.35, 0.72, 1.0)
MARK = (255, 170, 40)
_FARTHEST_M = 2.0


def depth_scene(depth_m: Any, palms: Palms | None, title: str, status: str, hint: str) -> Scene:
    """Near is bright, no depth is black, the hands are blue, and the gap is orange."""
    shade = np.clip(255 - 255 / _FARTHEST_M * depth_m, 30, 255)
    shade = np.where(depth_m > 0, shade, 0).astype(np.uint8)
    pixels = np.repeat(shade[..., None], 3, axis=2)
    if palms is not None:
        pixels[palms.hands] = pixels[palms.hands] * HANDS
    image = Image.fromarray(pixels)
    if palms is not None:
        pen = ImageDraw.Draw(image)
        pen.line(palms.ends_px, MARK, 3)
        for x, y in palms.ends_px:
            pen.line((x, y - 10, x, y + 10), MARK, 2)
    scene = Scene().plus(PictureFigure(image, 0.68), y=0.02).plus(TextFigure(title, 0.05), y=0.41)
    return scene.plus(TextFigure(status, 0.036), y=-0.37).plus(
        TextFigure(hint, 0.028, GREY), y=-0.44
    )
