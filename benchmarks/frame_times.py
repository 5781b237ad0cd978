"""What a frame of each task costs in the real window, on this PC's screen, beside an empty frame.

Give the number of trials as an argument; the default is 20.
"""

import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from belieflab.configs.rig import load_rig
from belieflab.hardware.window import Window
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_of
from belieflab.session.frontends.screen import ScreenFrontend
from belieflab.session.scenes.scene import Clip, Scene
from belieflab.study.folder import Study
from belieflab.study.simulation import simulate

TASKS = ("puck-keyboard", "s2afc", "moa", "d2afc")
FIRST_TRIAL, FRAMES = 60, 30


def clips_of(task: str, trials: int) -> list[Clip]:
    """Return the moving part of simulated trials, where the task has one."""
    with tempfile.TemporaryDirectory() as data:
        session = read_session(*simulate(Study(None).protocol(task, None, ()), [{}], Path(data)))
    experiment = experiment_of(session.header)
    clip = experiment.outcome_clip if task == "puck-keyboard" else experiment.trial_clip
    return [clip(trial) for trial in session.trials[FIRST_TRIAL : FIRST_TRIAL + trials]]


def frame_times_ms(frontend: ScreenFrontend, clips: list[Clip]) -> np.ndarray:
    """Return a row for each trial. Its first frame is drawn before the trial's onset."""
    from pyglet import gl  # PsychoPy must set pyglet up first.

    times_ms = np.zeros((len(clips), FRAMES))
    for row, clip in zip(times_ms, clips, strict=True):
        for frame, time_s in enumerate(np.linspace(0.4, 0.6, FRAMES) * clip.duration_s):
            start_s = time.perf_counter()
            frontend.show(clip.scene_at(time_s))
            gl.glFinish()
            row[frame] = 1000 * (time.perf_counter() - start_s)
    return times_ms


def main(trials: int) -> None:
    tasks = {"empty": [Clip.still(Scene(), 1.0)] * trials} | {t: clips_of(t, trials) for t in TASKS}
    lengths = {"width_m": 0.615, "height_m": 0.346, "eye_distance_m": 0.45}
    screen = load_rig().screen.model_copy(update=lengths)
    with closing(Window(screen, paced=False)) as window:
        from pyglet.gl import gl_info

        print(f"{gl_info.get_renderer()}, {window.size_px[0]} x {window.size_px[1]} pixels")
        frontend, empty_ms = ScreenFrontend(window, screen), None
        for task, clips in tasks.items():
            frame_times_ms(frontend, clips)  # Textures load before a session's first trial.
            times_ms = frame_times_ms(frontend, clips)
            typical_ms, slow_ms = np.percentile(times_ms[:, 1:], [50, 99])
            empty_ms = empty_ms or typical_ms
            print(
                f"{task}: median {typical_ms:.1f} ms ({typical_ms / empty_ms:.1f} x empty), "
                f"99th percentile {slow_ms:.1f} ms, first frame {np.median(times_ms[:, 0]):.1f} ms"
            )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 20)
