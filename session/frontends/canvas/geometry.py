"""Between a task's units and the pixels of a screen or a video."""

from dataclasses import dataclass
from math import radians, tan
from typing import Any

import numpy as np

from belieflab.configs.rig import Screen
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.stimuli import Units

_MAX_ANGLE_DEG = 80.0


@dataclass(frozen=True)
class Geometry:
    """Positions in pixels run from the centre, with y up.

    In degrees the eye faces the screen's centre, and x and y are each a true angle: on a flat
    screen a degree takes more pixels the further out it is.
    """

    size_px: tuple[int, int]
    px_per_tan: float | None = None
    """The eye's distance in pixels. Without one, the units are screen heights."""

    @staticmethod
    def of_screen(units: Units, size_px: tuple[int, int], screen: Screen) -> "Geometry":
        if units == "height":
            return Geometry(size_px)
        return Geometry(size_px, size_px[0] / 2 / screen.half_tangents()[0])

    @staticmethod
    def of_replay(units: Units, size_px: tuple[int, int], scene: Scene) -> "Geometry":
        """Return a view that holds all that the participant's screen did."""
        if units == "height":
            return Geometry(size_px)
        assert scene.half_width_tan and scene.half_height_tan
        across, up = size_px[0] / scene.half_width_tan, size_px[1] / scene.half_height_tan
        return Geometry(size_px, min(across, up) / 2)

    def to_px(self, position: Any) -> Any:
        """Convert a coordinate, or an array of them."""
        if self.px_per_tan is None:
            return np.multiply(position, self.size_px[1])
        angle_deg = np.clip(position, -_MAX_ANGLE_DEG, _MAX_ANGLE_DEG)
        return self.px_per_tan * np.tan(np.radians(angle_deg))

    def from_px(self, position_px: Any) -> Any:
        if self.px_per_tan is None:
            return np.divide(position_px, self.size_px[1])
        return np.degrees(np.arctan(np.divide(position_px, self.px_per_tan)))

    def length_px(self, length: float | None, default_heights: float = 0.0) -> float:
        """Convert a length at the screen's centre. The default is in screen heights."""
        if length is None:
            return default_heights * self.size_px[1]
        if self.px_per_tan is None:
            return length * self.size_px[1]
        return 2 * self.px_per_tan * tan(radians(min(length / 2, _MAX_ANGLE_DEG)))

    def stretch(self, position: tuple[float, float]) -> tuple[float, float]:
        """Return how many times larger a length is drawn here than at the centre, across and up."""
        if self.px_per_tan is None:
            return 1.0, 1.0
        across, up = 1 + (self.to_px(position) / self.px_per_tan) ** 2
        return float(across), float(up)
