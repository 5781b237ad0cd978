"""A haptic session in real time, in the simulated lab: our CPU time per frame, samples and memory.

Give the minutes as an argument; the default is ten. It needs Linux, for the threads' CPU clocks.
"""

import os
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
import pandas as pd

from belieflab.experiments.frontends.headset import HeadsetFrontend
from belieflab.experiments.frontends.stereo import Stereo
from belieflab.experiments.puppet import Puppet
from belieflab.experiments.registry import experiment_of
from belieflab.experiments.setup import Desk
from belieflab.experiments.stage import Stopped
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.simulated.steamvr import SteamVr
from belieflab.hardware.window import clock
from belieflab.records import load_trials, names
from belieflab.records.draws import Draws
from belieflab.records.writer import claim
from belieflab.study.allocation import new_header
from belieflab.study.folder import Study
from belieflab.study.running import Booking, sit
from tests.support.desktop import xvfb
from tests.support.lab import HAPTIC, calibrations

FRAME_MS = 1000 / 90
OUR_THREADS = ("MainThread", "tracker", "streams", "stage_0", "painter_0")


class Meter:
    """Takes all our threads' CPU time at each frame, and sets aside what is not ours to count."""

    def __init__(self, minutes: float) -> None:
        self.aside_s: Counter[str] = Counter()
        self.rows = np.ones((round(minutes * 60 * 100), 5))
        self.count = 0
        self._seconds = 60 * minutes

    def setting_aside(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            start_s = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                self.aside_s[name] += time.thread_time() - start_s

        return timed

    def frame(self) -> None:
        threads = [thread for thread in threading.enumerate() if thread.name in OUR_THREADS]
        if not any(thread.name == "streams" for thread in threads):
            return
        cpu_s = sum(time.clock_gettime(time.pthread_getcpuclockid(t.ident or 0)) for t in threads)
        pages = int(Path("/proc/self/statm").read_bytes().split()[1])
        ours_s = cpu_s - self.aside_s.total()
        self.rows[self.count] = clock(), ours_s, self.aside_s["eyes"], self.aside_s["mirror"], pages
        self.count += 1
        if clock() - self.rows[0, 0] > self._seconds:
            raise Stopped("the time is up")


def install(meter: Meter) -> None:
    show, wrap = HeadsetFrontend.show, SteamVr._recording_failures
    tick = meter.setting_aside("meter", meter.frame)
    Stereo.draw = meter.setting_aside("eyes", Stereo.draw)
    moderngl.Context.finish = meter.setting_aside("eyes", moderngl.Context.finish)
    HeadsetFrontend._mirror = meter.setting_aside("mirror", HeadsetFrontend._mirror)
    HeadsetFrontend.show = lambda self, scene: (show(self, scene), tick())[0]
    SteamVr._recording_failures = lambda self, call: meter.setting_aside("lab", wrap(self, call))


def main(minutes: float, data: Path) -> None:
    with ProcessPoolExecutor(1) as pool:  # Its windowless OpenGL must not meet our window's.
        calibration = pool.submit(calibrations).result()
    install(meter := Meter(minutes))
    protocol = Study(None).protocol("puck-haptic", None, ["trials=1000"])
    header = new_header(protocol, "sim01", 1, "pilot", 0, protocol.cells()[0])  # Pilots are synced.
    observer = experiment_of(header).draw_observer({}, Draws(0))
    folder = names.session_folder(data, "sim01", "puck-haptic", 1)
    with Lab(HAPTIC, now=clock).running() as lab, claim(folder), suppress(Stopped):
        lab.act(gestures.getting_ready(lab))
        sit(
            Booking(folder, header, True),
            lab.rig().model_copy(update={"calibration": calibration}),
            True,
            Desk(),
            partial(Puppet, lab, observer),
        )

    rows, trials = meter.rows[: meter.count], load_trials(folder)
    ours_ms, eyes_ms, mirror_ms = 1000 * np.diff(rows[:, 1:4], axis=0).T
    print(f"{len(rows)} frames and {len(trials)} attempts, {trials.valid.sum()} of them valid")
    for name, own_ms in (
        ("ours", ours_ms),
        ("eyes", eyes_ms),
        ("mirror", mirror_ms[mirror_ms > 0]),
    ):
        median_ms, slow_ms = np.percentile(own_ms, [50, 99])
        print(
            f"{name}: median {median_ms:.2f} ms, 99th percentile {slow_ms:.2f} ms "
            f"({slow_ms / FRAME_MS:.0%} of a frame), longest {own_ms.max():.1f} ms"
        )
    frames = pd.read_csv(names.stream_file(folder, "tracker", 1)).frame
    print(f"tracker samples: {len(frames)} logged of {np.ptp(frames) + 1} sent")
    megabytes = rows[np.linspace(len(rows) / 10, len(rows) - 1, 4, dtype=int), 4] * 4096 / 1e6
    print(f"memory at 10, 40, 70 and 100% of the time: {megabytes.round(1).tolist()} MB")


if __name__ == "__main__":
    with xvfb() as desktop, tempfile.TemporaryDirectory() as scratch:
        os.environ["DISPLAY"] = desktop.display
        main(float(sys.argv[1]) if sys.argv[1:] else 10.0, Path(scratch))
