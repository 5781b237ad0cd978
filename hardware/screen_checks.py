"""Checking the real screen's size and refresh rate against the rig file."""

from collections.abc import Callable
from itertools import pairwise
from statistics import fmean, median

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Screen

REFRESH_TOLERANCE = 0.03
_WARM_UP_FRAMES = 15
_MEASURED_FRAMES = 90
_JITTER = 0.15
_STEADY_SHARE = 0.8


def check_size(size_px: tuple[int, int], screen: Screen) -> None:
    """Refuse a window whose size is not the rig's."""
    if size_px != (screen.width_px, screen.height_px):
        raise UserError(
            f"The window is {size_px[0]} x {size_px[1]} pixels, but the rig says "
            f"{screen.width_px} x {screen.height_px}. In the display settings, choose the screen's "
            "native resolution, and on Linux or macOS no display scaling. See that screen.index "
            "names the right screen. Then put that resolution into screen.width_px and "
            "screen.height_px in the rig file."
        )


def measure_refresh(flip: Callable[[], float]) -> float | None:
    """Return the rate of flips in Hz, or None if they keep no steady rate."""
    times_s = [flip() for _ in range(_WARM_UP_FRAMES + _MEASURED_FRAMES)][_WARM_UP_FRAMES:]
    intervals_s = [after - before for before, after in pairwise(times_s)]
    typical_s = median(intervals_s)
    steady_s = [one for one in intervals_s if abs(one - typical_s) < _JITTER * typical_s]
    return 1 / fmean(steady_s) if len(steady_s) >= _STEADY_SHARE * len(intervals_s) else None


def refresh_matches(measured_hz: float | None, screen: Screen) -> bool:
    return measured_hz is not None and abs(measured_hz / screen.refresh_hz - 1) <= REFRESH_TOLERANCE


def check_refresh(measured_hz: float | None, screen: Screen) -> None:
    """Refuse a refresh rate that is unknown or not the rig's."""
    if not refresh_matches(measured_hz, screen):
        found = "could not be measured" if measured_hz is None else f"is {measured_hz:.1f} Hz"
        raise UserError(
            f"The refresh rate {found}, and the rig says {screen.refresh_hz:g} Hz. Switch on "
            "vertical sync in the graphics driver, close other programs, and check the display "
            "settings against screen.refresh_hz. Where there is no real screen, set "
            "screen.check_refresh = false in the rig file."
        )
