"""The screens of a trial, after figure 1A of Tank and Stocker (2014)."""

from belieflab.experiments.interception_timing.protocol import TimingProtocol
from belieflab.experiments.interception_timing.records import TimingStimulus
from belieflab.experiments.speed_shared.gratings import DOT_DEG, RED, WHITE
from belieflab.session.scenes.scene import Scene
from belieflab.session.scenes.visual_field import Mark, VisualField
from belieflab.session.scenes.world import Colour

_GREEN: Colour = (0, 135, 40)
_INK: Colour = (40, 40, 40)
_CROSS_DEG = 0.35


class Screens:
    def __init__(self, protocol: TimingProtocol, stimulus: TimingStimulus) -> None:
        self._pattern, self._stimulus = protocol.grating, stimulus
        layout, self._start_deg = protocol.layout, stimulus.distance_deg / 2
        self._target = (
            Mark("ring", layout.ring_radius_deg, _INK, -self._start_deg),
            Mark("cross", _CROSS_DEG, _INK, -self._start_deg),
        )
        self._ready, self._released = (
            (*self._target, Mark("dot", DOT_DEG, colour, 0.0, -layout.fixation_below_deg))
            for colour in (RED, WHITE)
        )
        self.blank = Scene(field=VisualField(self._target))
        self.fixation = Scene(field=VisualField(self._ready))
        self.waiting = Scene(field=VisualField(self._released))

    def drifting(self, time_s: float) -> Scene:
        """Return the grating, whose stripes move left while its window stands still."""
        pattern, stimulus = self._pattern, self._stimulus
        phases_rad = stimulus.phases_rad or (0.0,) * pattern.harmonics  # A table has none.
        shift_deg = -stimulus.speed_deg_s * time_s
        grating = pattern.at(self._start_deg, phases_rad, stimulus.contrast, shift_deg)
        return Scene(field=VisualField(self._ready, (grating,)))

    def feedback(self, error_deg: float, hit: bool) -> Scene:
        """Return the grating's outline, where it was at the press."""
        colour, x_deg = _GREEN if hit else RED, -self._start_deg - error_deg
        outline = Mark("ring", self._pattern.radius_deg, colour, x_deg)
        centre = Mark("dot", DOT_DEG, colour, x_deg)
        return Scene(field=VisualField((*self._released, outline, centre)))
