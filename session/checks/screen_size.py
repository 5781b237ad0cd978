"""Measuring a screen against a bank card or a ruler, and taking the eye's distance."""

from collections.abc import Callable

from belieflab.configs.rig import Screen
from belieflab.session.adjusting import Adjustment, adjust
from belieflab.session.frame_loop import FrameLoop
from belieflab.session.scenes.scene import GREY, WHITE, Scene, TextFigure, rectangle
from belieflab.session.scenes.world import Colour

CARD_M = (0.0856, 0.05398)  # ISO/IEC 7810 ID-1
RULER_CM = 20
_CARD_COLOUR: Colour = (46, 110, 170)
_KEYS = Adjustment(step=0.001, delay_s=0.25, slow_per_s=0.02, slow_for_s=1.0, fast_per_s=0.15)
_FIRST_WIDTH_M, _FIRST_EYE_DISTANCE_M = 0.53, 0.57


def measure_screen(loop: FrameLoop, screen: Screen) -> dict[str, float]:
    """Return the rig's three lengths, starting from those that it has. Pixels are square."""
    aspect = screen.height_px / screen.width_px
    first_height_m = (screen.width_m or _FIRST_WIDTH_M) * aspect
    # What the keys grow is the card, so the value that they move is 1 / the screen's height.
    height_m = 1 / _adjust(loop, 1 / first_height_m, (0.5, 10.0), _size_page)
    eye_m = _adjust(loop, screen.eye_distance_m or _FIRST_EYE_DISTANCE_M, (0.1, 5.0), _eye_page)
    lengths = {"width_m": height_m / aspect, "height_m": height_m}
    return {name: round(m, 4) for name, m in lengths.items()} | {"eye_distance_m": round(eye_m, 3)}


def _adjust(
    loop: FrameLoop, value: float, limits: tuple[float, float], page: Callable[[float], Scene]
) -> float:
    hint = "{farther} makes it larger and {nearer} smaller: tap or hold. {key} goes on."
    note = TextFigure(loop.wording.for_experimenter(hint), 0.024, GREY)
    return adjust(loop, value, limits, _KEYS, lambda now: page(now).plus(note, y=-0.44))


def _size_page(per_m: float) -> Scene:
    text = (
        "Hold a bank card against the blue shape, and make the shape as wide as the card. "
        "A ruler is more exact: make the scale match it."
    )
    card = rectangle(CARD_M[0] * per_m, CARD_M[1] * per_m, _CARD_COLOUR)
    scene = Scene().plus(TextFigure(text, 0.028), y=0.41).plus(card, y=0.1)
    for cm in range(RULER_CM + 1):
        x = (cm - RULER_CM / 2) / 100 * per_m
        scene = scene.plus(rectangle(0.0015, 0.025 if cm % 5 else 0.05, WHITE), x, -0.25)
        if cm % 5 == 0:
            scene = scene.plus(TextFigure(f"{cm} cm", 0.022), x, -0.3)
    return scene


def _eye_page(distance_m: float) -> Scene:
    text = (
        "Seat someone as a participant will sit, with the eyes straight in front of the screen's "
        "centre. Measure from the eyes to the screen, and set that distance."
    )
    return (
        Scene()
        .plus(TextFigure(text, 0.028), y=0.41)
        .plus(TextFigure(f"{100 * distance_m:.1f} cm", 0.08))
    )
