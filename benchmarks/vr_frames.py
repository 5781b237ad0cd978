"""A haptic session in real time, in the simulated lab: our CPU time per frame, samples and memory.

Give the minutes as an argument; the default is ten. It needs Linux, for the threads' CPU clocks.
Every Python thread counts but the stand-ins'. The experimenter's view runs, in a pseudo-terminal.

A machine that cannot draw 90 frames a second puts several frames' samples and shots into each one.
A second argument slows every clock of the session by that factor, so that each gets its own share.
"""

import os
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from functools import partial
from multiprocessing import Process, active_children
from pathlib import Path
from typing import Any

import moderngl
import numpy as np
import openvr
import pandas as pd

from belieflab.hardware import window
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.simulated.steamvr import SteamVr
from belieflab.records import load_trials, names
from belieflab.records.folder.locks import claim
from belieflab.records.motion import streams
from belieflab.records.random_stream import RandomStream
from belieflab.session.finding import experiment_of
from belieflab.session.frame_loop import Stopped
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.frontends.stereo import Stereo
from belieflab.session.setup import LocalDevices
from belieflab.session.simulated_responder import SimulatedResponder
from belieflab.study.booking import Booking
from belieflab.study.folder import Study
from belieflab.study.headers import new_header
from belieflab.study.monitoring.terminal import Terminal
from belieflab.study.running import sit, watching
from tests.support.desktop import xvfb
from tests.support.lab import HAPTIC, calibrations

FRAME_MS = 1000 / 90


def slowed_clock(slowdown: float) -> float:
    return time.perf_counter() / slowdown


class Meter:
    """Takes all our threads' CPU time at each frame, and sets aside what is not ours to count."""

    def __init__(self, minutes: float) -> None:
        self.aside_s: Counter[str] = Counter()
        self.rows = np.ones((round(minutes * 60 * 100), 7))
        self.count, self.while_idle_s = 0, 0.0
        self.threads_s: dict[threading.Thread, float] = {}
        self.processes: list[str] = []
        self._seconds = 60 * minutes

    def other_threads_s(self) -> float:
        """Sum the CPU time of all threads but this one and the stand-ins', ended ones too."""
        for thread in threading.enumerate():
            if thread is not threading.current_thread() and "simulated" not in thread.name:
                with suppress(OSError, TypeError):  # It has just ended, or not yet begun.
                    # Linux's clock of a thread. Unlike pthread_getcpuclockid, this is safe then.
                    self.threads_s[thread] = time.clock_gettime(~thread.native_id << 3 | 6)
        return sum(self.threads_s.values())

    def setting_aside(self, name: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> Any:
            start_s = time.thread_time()
            try:
                return function(*arguments, **options)
            finally:
                self.aside_s[name] += time.thread_time() - start_s

        return timed

    def idling(self, wait: Callable[..., Any]) -> Callable[..., Any]:
        """What other threads do while a finished frame waits for the headset delays nothing."""
        others_s = self.setting_aside("meter", self.other_threads_s)

        def timed(*arguments: Any) -> Any:
            start_s, result = others_s(), wait(*arguments)
            self.while_idle_s += others_s() - start_s
            return result

        return timed

    def frame(self) -> None:
        if not any(thread.name == "streams" for thread in threading.enumerate()):
            return
        own_s, others_s = time.thread_time() - self.aside_s.total(), self.other_threads_s()
        ours_s = own_s + others_s - self.while_idle_s, own_s, own_s + others_s
        pages = int(Path("/proc/self/statm").read_bytes().split()[1])
        drawing_s = self.aside_s["eyes"], self.aside_s["mirror"]
        self.rows[self.count] = window.clock(), *ours_s, *drawing_s, pages
        self.count += 1
        if window.clock() - self.rows[0, 0] > self._seconds:
            self.processes = sorted(child.name for child in active_children())
            raise Stopped("the time is up")


def install(meter: Meter) -> None:
    show, wrap = HeadsetFrontend.show, SteamVr._recording_failures
    tick = meter.setting_aside("meter", meter.frame)
    Stereo.draw = meter.setting_aside("eyes", Stereo.draw)
    moderngl.Context.finish = meter.setting_aside("eyes", moderngl.Context.finish)
    HeadsetFrontend._mirror = meter.setting_aside("mirror", HeadsetFrontend._mirror)
    HeadsetFrontend.show = lambda self, scene: (show(self, scene), tick())[0]
    openvr.IVRCompositor.waitGetPoses = meter.idling(openvr.IVRCompositor.waitGetPoses)
    SteamVr._recording_failures = lambda self, call: meter.setting_aside("lab", wrap(self, call))


def main(data: Path, terminal_fd: int, minutes: float = 10.0, slowdown: float = 1.0) -> None:
    with ProcessPoolExecutor(1) as pool:  # Its windowless OpenGL must not meet our window's.
        calibration = pool.submit(calibrations).result()
    os.dup2(terminal_fd, sys.stderr.fileno())
    window.clock = clock = partial(slowed_clock, slowdown)
    streams._WRITE_EVERY_S *= slowdown
    install(meter := Meter(minutes))
    protocol = Study(None).protocol("puck-haptic", None, ["trials=1000"])
    header = new_header(protocol, "sim01", 1, "pilot", 0, protocol.cells()[0])  # Pilots are synced.
    observer = experiment_of(header).draw_observer({}, RandomStream(0))
    folder = names.session_folder(data, "sim01", "puck-haptic", 1)
    with (
        Lab(HAPTIC, now=clock).running() as lab,
        claim(folder),
        closing(Terminal()) as terminal,
        suppress(Stopped),
    ):
        lab.act(gestures.getting_ready(lab))
        # A private terminal's view does the most work.
        rig = lab.rig().model_copy(update={"calibration": calibration, "private_terminal": True})
        sit(
            Booking(folder, header, True),
            rig,
            True,
            LocalDevices(clock),
            partial(SimulatedResponder, lab, observer),
            watching(experiment_of(header).outline(), rig, terminal),
        )

    rows, trials = meter.rows[: meter.count], load_trials(folder)
    added_ms, own_ms, all_ms, eyes_ms, mirror_ms = 1000 * np.diff(rows[:, 1:6], axis=0).T
    print(f"{len(rows)} frames and {len(trials)} attempts, {trials.valid.sum()} of them valid")
    print(f"{len(rows) / np.ptp(rows[:, 0]):.0f} frames a second; processes: {meter.processes}")
    print("threads, in CPU-seconds:", {t.name: round(s, 2) for t, s in meter.threads_s.items()})
    for name, spent_ms in (
        ("the frame's own thread", own_ms),
        ("with other threads, while the frame is made", added_ms),
        ("all our threads, while waiting too", all_ms),
        ("the same, with the drawing", all_ms + eyes_ms + mirror_ms),
        ("drawing the eyes", eyes_ms),
        ("drawing the mirror", mirror_ms[mirror_ms > 0]),
    ):
        median_ms, slow_ms = np.percentile(spent_ms, [50, 99])
        print(
            f"{name}: median {median_ms:.2f} ms, 99th percentile {slow_ms:.2f} ms "
            f"({slow_ms / FRAME_MS:.0%} of a frame), "
            f"99.9th {np.percentile(spent_ms, 99.9):.1f} ms, longest {spent_ms.max():.1f} ms"
        )
    frames = pd.read_csv(names.stream_file(folder, "tracker", 1)).frame
    print(f"tracker samples: {len(frames)} logged of {np.ptp(frames) + 1} sent")
    megabytes = rows[np.linspace(len(rows) / 10, len(rows) - 1, 4, dtype=int), 6] * 4096 / 1e6
    print(f"memory at 10, 40, 70 and 100% of the time: {megabytes.round(1).tolist()} MB")


if __name__ == "__main__":
    with xvfb() as desktop, tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"DISPLAY": desktop.display, "TERM": "xterm"}
        screen, terminal_fd = os.openpty()
        # PsychoPy holds the display until its process ends, which must be before Xvfb does.
        session = Process(
            target=main,
            args=(Path(scratch), terminal_fd, *map(float, sys.argv[1:])),
        )
        session.start()
        os.close(terminal_fd)
        drawn = b""
        with suppress(OSError):  # The terminal has closed.
            while True:
                drawn += os.read(screen, 65536)
        session.join()
    print(f"the view was drawn {drawn.count(b'Progress')} times")
    if session.exitcode:
        print(drawn[-3000:].decode(errors="replace"))
    sys.exit(session.exitcode)
