"""When, and with which software, something was made."""

import platform
import sys
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from functools import cache
from importlib.metadata import version

_PACKAGES = [
    *("belieflab", "psychopy-lib", "psychtoolbox", "pymunk", "numpy", "pymc", "nutpie"),
    *("moderngl", "openvr", "qtm-rt"),
]
if sys.platform != "darwin":
    _PACKAGES.append("pyrealsense2")


def now() -> str:
    """Return the local time with its offset from UTC."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


def time_after(earlier: Iterable[str], moment: datetime | None = None) -> str:
    """Return the current time, or ``moment``, as UTC text that sorts after all ``earlier`` times.

    Two PCs' clocks may differ, and a change must still sort after the changes that it builds on.
    """
    bounds = (datetime.fromisoformat(time) + timedelta(microseconds=1) for time in earlier if time)
    latest = max([moment or datetime.now(UTC), *bounds])
    return latest.astimezone(UTC).isoformat(timespec="microseconds")


@cache
def software_versions() -> dict[str, str]:
    system = {"python": platform.python_version(), "system": platform.platform()}
    return {name: version(name) for name in _PACKAGES} | system
