"""A puck that is pushed and then slides to rest under friction (Neupärtl 2022, eq. 19).

All are closed forms, so that where a puck stops never depends on the refresh rate.
"""

from dataclasses import dataclass
from math import sqrt


def release_speed(force_n: float, press_s: float, mass_kg: float) -> float:
    """Return the speed after a constant push: v = F t / m."""
    return force_n * press_s / mass_kg


def speed_to_reach(distance_m: float, friction: float, gravity_m_s2: float) -> float:
    """Return the release speed of a slide that ends after this distance: v = √(2 μ g x)."""
    return sqrt(2 * friction * gravity_m_s2 * distance_m)


@dataclass(frozen=True)
class Slide:
    """The motion from release to rest, at the constant deceleration μ g."""

    speed_m_s: float
    friction: float
    gravity_m_s2: float

    @property
    def duration_s(self) -> float:
        return self.speed_m_s / (self.friction * self.gravity_m_s2)

    @property
    def length_m(self) -> float:
        return self.speed_m_s * self.duration_s / 2

    def position_m(self, time_s: float) -> float:
        """Return the distance covered at a time after release."""
        share_left = 1 - min(max(time_s / self.duration_s, 0.0), 1.0)
        return self.length_m * (1 - share_left**2)

    def time_to_cover_s(self, distance_m: float) -> float:
        """Return when the puck passes a distance, or when it stops if it falls short."""
        return self.duration_s * (1 - sqrt(max(0.0, 1 - distance_m / self.length_m)))
