"""LSL announces its streams by multicast, so its tests run in a network that has only loopback."""

import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="a network namespace needs Linux")
def test_lsl_in_a_network_of_its_own():
    Path("lsl_api.cfg").write_text("[multicast]\nResolveScope = machine\n", encoding="utf-8")
    isolated = "bwrap --dev-bind / / --unshare-net --unshare-pid --proc /proc --die-with-parent"
    tests = Path(__file__).with_name("lsl_in_namespace.py")
    done = subprocess.run(
        [
            *isolated.split(),
            *("--tmpfs", "/tmp/.X11-unix"),  # Its display must not take the name of another's.
            *(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--basetemp", "tmp", tests),
        ],
        env=os.environ | {"LSLAPICFG": str(Path("lsl_api.cfg").resolve())},
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "skipped" not in done.stdout
