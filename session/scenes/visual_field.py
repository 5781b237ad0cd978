"""What is to be seen in degrees of visual angle and in contrast, as plain data.

The frontend knows the screen, and turns these into pixels and grey levels. Angles run from the
screen's centre, with x to the right and y up.
"""

from dataclasses import dataclass
from typing import Literal

from belieflab.session.scenes.world import Colour


@dataclass(frozen=True)
class Mark:
    """One that would be off the screen is held at its edge."""

    shape: Literal["dot", "ring", "cross"]
    radius_deg: float
    colour: Colour
    x_deg: float = 0.0
    y_deg: float = 0.0


@dataclass(frozen=True)
class BroadbandGrating:
    """Vertical stripes in a round window on the horizontal midline.

    At an angle x from the window's centre, the luminance departs from the mean in proportion to
    the sum over k of sin(2π k (x - shift) / period + phase_k) / k.
    """

    x_deg: float
    radius_deg: float
    edge_deg: float
    period_deg: float
    phases_rad: tuple[float, ...]
    contrast: float
    """The largest departure from the mean luminance, as a share of it."""
    shift_deg: float = 0.0


@dataclass(frozen=True)
class VisualField:
    """Marks over gratings, on the grey whose luminance is halfway between black and white."""

    marks: tuple[Mark, ...] = ()
    gratings: tuple[BroadbandGrating, ...] = ()
    """Side by side: they must not overlap."""
