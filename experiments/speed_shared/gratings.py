"""The gratings of both tasks: their settings, and whether a screen can show them."""

from math import atan, degrees, floor
from typing import Annotated

from pydantic import Field

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Screen
from belieflab.configs.settings import Count, NonNegative, Positive, Settings
from belieflab.session.frontends.field_view import curve_of
from belieflab.session.scenes.visual_field import BroadbandGrating
from belieflab.session.scenes.world import Colour

RED: Colour = (220, 0, 0)
WHITE: Colour = (255, 255, 255)
DOT_DEG = 0.18
_MIN_PX_PER_CYCLE = 4

Contrast = Annotated[Positive, Field(le=1)]
Speed = Annotated[Positive, Field(ge=0.5, le=50)]
Angle = Annotated[Positive, Field(le=30)]
Wait = Annotated[NonNegative, Field(le=120)]


class Pattern(Settings):
    radius_deg: Annotated[Angle, Field(ge=0.5, le=15)]
    edge_deg: NonNegative
    period_deg: Angle
    harmonics: Annotated[Count, Field(le=32)]

    @property
    def finest_cycles_deg(self) -> float:
        return self.harmonics / self.period_deg

    def at(
        self, x_deg: float, phases_rad: tuple[float, ...], contrast: float, shift_deg: float
    ) -> BroadbandGrating:
        """Return the grating in a window that stands still, with its stripes shifted."""
        window = (x_deg, self.radius_deg, self.edge_deg)
        return BroadbandGrating(*window, self.period_deg, phases_rad, contrast, shift_deg)

    def check_screen(
        self, screen: Screen, task: str, contrast: float, speed_deg_s: float, speed_setting: str
    ) -> None:
        """Refuse a screen that cannot show the stripes at their highest contrast and speed."""
        px_deg = degrees(atan(2 * screen.half_tangents()[0] / screen.width_px))
        if (px_per_cycle := 1 / px_deg / self.finest_cycles_deg) < _MIN_PX_PER_CYCLE:
            raise UserError(
                f"The finest stripes of {task} would have {px_per_cycle:.1f} pixels a cycle, "
                f"and need {_MIN_PX_PER_CYCLE}. Seat the participant further away and correct "
                "screen.eye_distance_m, or lower grating.harmonics."
            )
        if (flicker_hz := speed_deg_s * self.finest_cycles_deg) >= screen.refresh_hz / 2:
            raise UserError(
                f"The finest, fastest stripes of {task} pass at {flicker_hz:.0f} Hz, and at "
                f"{screen.refresh_hz:g} frames a second would seem to move backward. Use a faster "
                f"screen, or lower {speed_setting} or grating.harmonics."
            )
        if (most := curve_of(screen).max_contrast()) < contrast:
            raise UserError(
                f"This screen reaches a contrast of {floor(100 * most) / 100:g}, and {task} "
                f"asks for {contrast:g}. Lower that, or darken the room and run "
                "'belieflab calibrate gamma' again."
            )
