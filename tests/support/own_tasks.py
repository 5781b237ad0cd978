"""Tasks of a lab's own, and someone who does them at a screen that only counts its frames."""

import io
import re
import sys
import textwrap
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from belieflab.hardware.mouse import ButtonEvent
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_type
from belieflab.session.scenes.scene import Scene, TextFigure
from belieflab.session.setup import LocalDevices
from belieflab.study import running
from belieflab.study.folder import Study
from belieflab.study.monitoring import terminal
from tests.support.commands import belieflab

IMPORT = "from belieflab.session.task import *\n"
RIG = """[screen]
width_px = 1280
height_px = 720
refresh_hz = {rate_hz}
width_m = 0.4
height_m = 0.225
eye_distance_m = 0.57
luminance = {{ gamma = 2.2 }}
"""


def write_file(name, source, patch):
    """Put a file into the study's tasks, to be read afresh as by the next command's process."""
    Path("study.toml").touch()
    Path("tasks").mkdir(exist_ok=True)
    Path("tasks", name).write_text(source, encoding="utf-8")
    patch.setattr(sys, "dont_write_bytecode", True)
    for module in [name for name in sys.modules if name.startswith("belieflab_study_")]:
        del sys.modules[module]


def write_task(source, patch):
    """Write a task into the study's tasks, in a file named after its class, and find it there."""
    words = re.findall(r"[A-Z][a-z]*", re.search(r"class (\w+)\(Task\)", source)[1])
    write_file(f"{'_'.join(words).lower()}.py", IMPORT + textwrap.dedent(source), patch)
    Study.of(None)
    return experiment_type("-".join(words).lower())


def folder_of(task, participant="P1"):
    return Path(f"data/sub-{participant}/{task.name}_run-1")


def trials_of(task, participant="P1"):
    return read_session(folder_of(task, participant)).trials


@dataclass
class Frame:
    time_s: float
    scene: Scene

    @property
    def stimuli(self):
        return self.scene.canvas.stimuli if self.scene.canvas else ()

    @property
    def words(self):
        return [
            item.figure.text for item in self.scene.items if isinstance(item.figure, TextFigure)
        ]


class Participant:
    """Turns every page. In trials they follow ``script``, a generator that yields once a frame.

    They are the mouse and the speaker too. ``late`` holds the frames that miss a refresh.
    """

    def __init__(self, script, rate_hz=60):
        self.rate_hz, self.refreshes, self.late = rate_hz, 0, lambda scene: False
        self.frames, self.prepared, self.sounds = [], [], []
        self.keys, self.vr = set(), SimpleNamespace(connected=False)
        self.position_px, self._buttons = (0.0, 0.0), []
        self._script, self._drawn = script(self), None

    @property
    def pages(self):
        return list(dict.fromkeys(" ".join(frame.words) for frame in self.frames))

    def wait(self, seconds):
        for _ in range(round(seconds * self.rate_hz)):
            yield

    def see(self, kind):
        """Wait for a stimulus of a class to appear."""
        while [kind in map(type, frame.stimuli) for frame in self.frames[-2:]] != [False, True]:
            yield

    def tap(self, *keys, seconds=0.05):
        for key in keys:
            self.keys = {key}
            yield from self.wait(seconds)
            self.keys = set()
            yield

    def button(self, down, x, y, name="left"):
        self.position_px = (720 * x, 720 * y)
        self._buttons.append(ButtonEvent(name, down, self.position_px))
        yield

    def run(self, task, *options):
        Path("rig.toml").write_text(RIG.format(rate_hz=self.rate_hz), encoding="utf-8")
        devices = LocalDevices(
            self.now,
            partial(UnseenWindow, self),
            partial(ScriptedKeyboard, self),
            self._watch,
            lambda window: self,
            self.open_speaker,
        )
        hold = partial(running.hold_sitting, local_devices=devices)
        with (
            mock.patch.object(running, "hold_sitting", hold),
            mock.patch.object(terminal, "own_stderr", return_value=nullcontext(io.StringIO())),
            mock.patch("belieflab.cli.run._report_quality", return_value=""),
        ):
            return belieflab("run", task.name, "--participant", "P1", "--rig", "rig.toml", *options)

    def open_speaker(self):
        return self

    def now(self):
        return self.refreshes / self.rate_hz

    def raise_failure(self):
        assert self.refreshes < 30_000, self.pages

    def next_frame(self):
        self.refreshes += 2 if self._drawn and self.late(self._drawn) else 1
        if self._drawn is None:
            return
        self.frames.append(Frame(self.now(), self._drawn))
        words = self.frames[-1].words
        if len(words) >= 3:
            key = "escape" if words[0].startswith("Stop") else "space"
            self.keys = {key} if self.refreshes % 4 == 0 else set()
        else:
            if len(self.frames[-2].words) >= 3:
                self.keys = set()
            next(self._script, None)

    def _watch(self, loop):
        loop.frontend.draw = partial(setattr, self, "_drawn")
        loop.frontend.prepare = lambda scene: self.prepared.append(Frame(self.now(), scene))

    def poll(self):
        events, self._buttons = self._buttons, []
        return events

    def move_to(self, position_px):
        self.position_px = position_px

    def play(self, cue, delay_s):
        self.sounds.append((self.now() + delay_s, cue.sound))

    def _nothing(self, *_):
        pass

    hide_pointer = load = silence = close = _nothing
