"""belieflab as a SteamVR application.

An unregistered program goes by the name of its executable. Every Python program would then share
one set of controller bindings, and one world scale.
"""

import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from belieflab.hardware.faults import DeviceError

APP_KEY = "belieflab.session"
_SCALE_TOLERANCE = 0.005


@contextmanager
def registered(openvr: Any) -> Iterator[None]:
    """Register this process, and withdraw it afterwards: other programs may use the same Python."""
    entry = {
        "app_key": APP_KEY,
        "launch_type": "binary",
        # SteamVR skips an entry whose program it does not find, so the file cannot be shipped.
        "binary_path_windows": sys.executable,
        "binary_path_linux": sys.executable,
        "strings": {"en_us": {"name": "belieflab"}},
    }
    applications = openvr.VRApplications()
    with TemporaryDirectory(prefix="belieflab-", ignore_cleanup_errors=True) as folder:
        path = Path(folder, "belieflab.vrmanifest")
        path.write_text(json.dumps({"source": "builtin", "applications": [entry]}), "utf-8")
        with suppress(openvr.error_code.ApplicationError):  # The shared name still works.
            applications.addApplicationManifest(str(path), False)
            applications.identifyApplication(0, APP_KEY)
        try:
            yield
        finally:
            with suppress(openvr.error_code.ApplicationError):
                applications.removeApplicationManifest(str(path))


def check_world_scale(openvr: Any) -> None:
    """Refuse an overridden world scale, with which a metre in VR is not a metre."""
    for section in ("steamvr", APP_KEY):
        with suppress(openvr.error_code.SettingsError):  # It has never been set.
            scale = openvr.VRSettings().getFloat(section, "worldScale")
            if scale and abs(scale - 1) > _SCALE_TOLERANCE:
                raise DeviceError(
                    f"SteamVR scales the world to {scale:.0%}, which would falsify every size",
                    "Switch off Override World Scale in SteamVR's video settings. If they do not "
                    f"list belieflab, quit SteamVR, and delete worldScale under '{section}' in "
                    "steamvr.vrsettings, in Steam's config folder.",
                )


def pause_after_s(openvr: Any) -> float | None:
    """Return how long the headset may lie still before its frames stop, or None if they go on."""
    settings = openvr.VRSettings()
    with suppress(openvr.error_code.SettingsError):
        if settings.getBool("power", "pauseCompositorOnStandby"):
            return float(settings.getFloat("power", "turnOffScreensTimeout"))
    return None
