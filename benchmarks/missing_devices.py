"""How long ``belieflab run`` takes to name a missing device, beside a start that does nothing."""

import subprocess
import sys
import tempfile
import time
from contextlib import chdir, closing

from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.simulated.qtm_server import QtmServer
from tests.support.lab import HAPTIC, rig_of, write_rig


def seconds(*arguments: str) -> tuple[float, str]:
    start_s = time.perf_counter()
    command = [sys.executable, "-m", "belieflab.cli", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return time.perf_counter() - start_s, done.stderr.strip()


def main() -> None:
    with Lab(HAPTIC).running() as lab:
        rig = rig_of(lab)
    idle_s, _ = seconds("--version")
    run = ["run", "--participant", "P1", "--rig", "rig.toml"]
    with closing(QtmServer(["puck"])) as silent:
        silent.fault = "silent"
        cases = {
            "no SteamVR": (rig.tracker.port, ["s2afc", "--set", "display=vr"]),
            "no SteamVR, no QTM": (rig.tracker.port, ["puck-haptic"]),
            "no SteamVR, silent QTM": (silent.port, ["puck-haptic"]),
            "no camera": (rig.tracker.port, ["hand-span"]),
        }
        for name, (port, arguments) in cases.items():
            write_rig(
                rig.model_copy(update={"tracker": rig.tracker.model_copy(update={"port": port})})
            )
            took_s, message = seconds(*run, *arguments)
            print(f"{name}: {took_s:.1f} s, {took_s / idle_s:.0f} times --version\n    {message!r}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        main()
