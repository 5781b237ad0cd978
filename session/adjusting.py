"""A value that two keys move: a fine step for a tap, and a smooth glide for a held key.

The motion follows from the keys' time stamps alone, so it is the same at any frame rate.
"""

from bisect import bisect_right
from collections.abc import Callable, Mapping
from math import exp, log

from belieflab.configs.settings import NonNegative, Positive, Settings
from belieflab.hardware.keyboard import Press
from belieflab.session.frame_loop import FrameLoop, Interrupted
from belieflab.session.scenes.scene import Scene

_FOR_EVER_S = 1e6


class Adjustment(Settings):
    step: Positive
    delay_s: Positive
    slow_per_s: Positive
    slow_for_s: NonNegative
    fast_per_s: Positive


AdjustmentPath = tuple[tuple[float, float], ...]
"""(seconds from onset, value) at each change of motion. Between them the log value is linear."""


class Adjuster:
    """``directions`` gives 1 or -1 for each key. Of two held keys, the later one counts."""

    def __init__(
        self,
        start: float,
        limits: tuple[float, float],
        directions: Mapping[str, int],
        settings: Adjustment,
        onset_s: float = 0.0,
    ) -> None:
        self._limits = limits
        self._directions = directions
        self._settings = settings
        self._onset_s = onset_s
        self._knots = [(0.0, start)]
        """What has happened, and then what will happen if no key changes."""
        self._held: str | None = None

    def feed(self, press: Press) -> None:
        if press.key in self._directions and press.up_s is None:
            self._knots = list(self.path_until(press.down_s))
            self._held = press.key
            self._plan(self._directions[press.key])
        elif press.key == self._held and press.up_s is not None:
            self._knots = list(self.path_until(press.up_s))
            self._held = None

    def value_at(self, time_s: float) -> float:
        return value_on(self._knots, time_s - self._onset_s)

    def path_until(self, time_s: float) -> AdjustmentPath:
        since_s = time_s - self._onset_s
        return (
            *(knot for knot in self._knots if knot[0] <= since_s),
            (since_s, self.value_at(time_s)),
        )

    def _plan(self, direction: int) -> None:
        settings, (time_s, value) = self._settings, self._knots[-1]
        end = self._limits[direction > 0]
        stretches = (
            (0.0, settings.step),
            (settings.delay_s, 0.0),
            (settings.slow_for_s, settings.slow_for_s * settings.slow_per_s),
            (_FOR_EVER_S, _FOR_EVER_S * settings.fast_per_s),
        )
        for duration_s, travel in stretches:
            if travel > (room := abs(log(end / value))):
                self._knots.append((time_s + duration_s * room / travel, end))
                return
            time_s, value = time_s + duration_s, value * exp(direction * travel)
            self._knots.append((time_s, value))


def adjust(
    loop: FrameLoop,
    value: float,
    limits: tuple[float, float],
    settings: Adjustment,
    scene_of: Callable[[float], Scene],
) -> float:
    """Let the experimenter set a value, whatever pauses come between."""
    keys = loop.keys
    while True:
        since_s = loop.now()
        adjuster = Adjuster(value, limits, {keys.farther: 1, keys.nearer: -1}, settings)
        try:
            while not loop.released(keys.respond, since_s):
                value = adjuster.value_at(loop.now())
                loop.frame(scene_of(value))
                for press in loop.presses_since(since_s):
                    adjuster.feed(press)
        except Interrupted:
            continue
        return adjuster.value_at(loop.now())


def value_on(path: AdjustmentPath | list[tuple[float, float]], time_s: float) -> float:
    """Return a path's value at a time."""
    after = bisect_right(path, time_s, key=lambda knot: knot[0])
    if after in (0, len(path)):
        return path[min(after, len(path) - 1)][1]
    (from_s, start), (to_s, end) = path[after - 1], path[after]
    return start * (end / start) ** ((time_s - from_s) / (to_s - from_s))
