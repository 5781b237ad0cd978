"""When, and with which software, something was made."""

import platform
import sys
from datetime import datetime
from functools import cache
from importlib.metadata import version

_PACKAGES = (
    *("belieflab", "psychopy-lib", "psychtoolbox", "pymunk", "numpy", "pymc", "nutpie"),
    *("moderngl", "openvr", "qtm-rt", *["pyrealsense2"] * (sys.platform != "darwin")),
)


def now() -> str:
    """Return the local time with its offset from UTC."""
    return datetime.now().astimezone().isoformat(timespec="seconds")


@cache
def software_versions() -> dict[str, str]:
    system = {"python": platform.python_version(), "system": platform.platform()}
    return {name: version(name) for name in _PACKAGES} | system
