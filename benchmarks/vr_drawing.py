"""Whether this PC draws a headset's frames in time: whole sessions, at a headset's resolution.

Each session runs in the simulated lab, with the real window as its mirror, so no headset is needed.
A frame is timed from the arrival of its poses until the graphics card has finished with it. The
lab's clock moves by 1/90 s a frame however long that took, so a slow PC disturbs no trial.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from unittest import mock

import moderngl
import numpy as np
import openvr
import pandas as pd

from belieflab.configs.rig import Rig
from belieflab.hardware import window
from belieflab.hardware.processes import ComputingProcess
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import Lab
from belieflab.records import names
from belieflab.records.folder.locks import claim
from belieflab.records.random_stream import RandomStream
from belieflab.session.finding import experiment_of
from belieflab.session.frame_loop import FrameLoop, Stopped
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.frontends.stereo import Stereo
from belieflab.session.simulated_responder import SimulatedResponder, simulated_local_devices
from belieflab.study.booking import Booking
from belieflab.study.folder import Study
from belieflab.study.headers import new_header
from belieflab.study.running import sit
from belieflab.study.simulated_lab import calibrated_rig, lab_for

FRAME_S = 1 / 90
TASKS = {"puck-haptic": [], "interception-walk": ["display=vr"]}


class Stopwatch:
    """Times each frame of a session, and holds the frames to the headset's rate."""

    def __init__(self, lab: Lab, duration_s: float) -> None:
        self.loop: FrameLoop | None = None
        self.rows: list[dict[str, float]] = []
        self.renderer = ""
        self._lab, self._left_s = lab, duration_s
        self._parts_s: dict[str, float] = {}
        self._start_s = time.perf_counter()

    def timing(self, part: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def timed(*arguments: Any, **options: Any) -> None:
            start_s = time.perf_counter()
            function(*arguments, **options)
            moderngl.get_context().finish()
            self._parts_s[part] = time.perf_counter() - start_s

        return timed

    def pacing(self, wait_for_poses: Callable[..., Any]) -> Callable[..., Any]:
        def paced(*arguments: Any) -> Any:
            whole_s = time.perf_counter() - self._start_s
            if self.loop is not None and self.loop.streams is not None:  # The trials have begun.
                self._lab.skipping = False
                self.rows.append({"whole frame": whole_s} | self._parts_s)
                self._left_s -= max(whole_s, FRAME_S)
            if self._left_s <= 0:
                self.renderer = moderngl.get_context().info["GL_RENDERER"]
                raise Stopped("the time is up")
            poses = wait_for_poses(*arguments)
            # A card that is never idle would run at a higher clock than it does in a session.
            time.sleep(max(self._start_s + FRAME_S - time.perf_counter(), 0))
            self._parts_s, self._start_s = {}, time.perf_counter()
            return poses

        return paced


def simulated_person(task: str) -> tuple[Any, Any, Any]:
    """Return the header of a session, its experiment, and an observer who takes part."""
    protocol = Study(None).protocol(task, None, TASKS[task])
    header = new_header(protocol, "sim01", 1, "simulated", 0, protocol.cells()[0])
    experiment = experiment_of(header)
    return header, experiment, experiment.draw_observer({}, RandomStream(0))


def calibrations(task: str) -> Any:
    _, experiment, observer = simulated_person(task)
    with lab_for(experiment, observer).running() as lab:
        return calibrated_rig(lab, experiment, observer).calibration


def frame_times_ms(
    task: str, calibration: Any, eye_px: tuple[int, int], duration_s: float
) -> tuple[str, pd.DataFrame]:
    """Return the name of what drew the frames, and a row for each frame."""
    header, experiment, observer = simulated_person(task)
    lab = lab_for(experiment, observer)
    lab.vr.size_px, window.clock = eye_px, lab.now
    stopwatch, simulated = Stopwatch(lab, duration_s), simulated_local_devices(lab)
    with ExitStack() as stack, suppress(Stopped):
        for owner, name, wrap in (
            (Stereo, "draw", partial(stopwatch.timing, "both eyes")),
            (HeadsetFrontend, "_mirror", partial(stopwatch.timing, "mirror")),
            (openvr.IVRCompositor, "waitGetPoses", stopwatch.pacing),
        ):
            stack.enter_context(mock.patch.object(owner, name, wrap(getattr(owner, name))))
        data = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        stack.enter_context(claim(folder := names.session_folder(data, "sim01", task, 1)))
        stack.enter_context(lab.running())
        rig: Rig = lab.rig().model_copy(update={"calibration": calibration})
        slow_functions = experiment.rig_needs(rig).slow_functions
        computing = stack.enter_context(closing(ComputingProcess(slow_functions)))

        def on_open(loop: FrameLoop) -> None:
            simulated.on_open(loop)
            stopwatch.loop, loop.computing = loop, computing

        lab.act(gestures.getting_ready(lab))
        devices = replace(simulated, window=window.Window, on_open=on_open)
        person = partial(SimulatedResponder, lab, observer)
        sit(Booking(folder, header, True), rig, False, devices, person)
    return stopwatch.renderer, 1000 * pd.DataFrame(stopwatch.rows)


def in_own_process(function: Callable[..., Any], *arguments: Any) -> Any:
    """OpenGL without a window, as the calibration uses it, must not meet the window's."""
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--eye-px", type=int, nargs=2, default=(2016, 2240), metavar=("W", "H"))
    parser.add_argument("--seconds", type=float, default=60.0, help="how long each task is timed")
    options = parser.parse_args()
    for task in TASKS:
        calibration = in_own_process(calibrations, task)
        renderer, times_ms = in_own_process(
            frame_times_ms, task, calibration, tuple(options.eye_px), options.seconds
        )
        late = (times_ms["whole frame"] > 1000 * FRAME_S).sum()
        print(f"{task} on {renderer}: {late} of {len(times_ms)} frames took over 11.1 ms")
        for part, spent_ms in times_ms.items():
            median_ms, slow_ms = np.nanpercentile(spent_ms, [50, 99])
            print(
                f"  {part}: median {median_ms:.2f} ms ({median_ms / 1000 / FRAME_S:.0%}), "
                f"99th percentile {slow_ms:.2f} ms ({slow_ms / 1000 / FRAME_S:.0%}), "
                f"longest {spent_ms.max():.1f} ms"
            )


if __name__ == "__main__":
    main()
