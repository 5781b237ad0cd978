"""Tasks of a lab's own, and someone who does them at a screen that only counts its frames."""

import io
import sys
import textwrap
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from belieflab.configs.stored import PROTOCOL_TYPES
from belieflab.experiments.registry import EXPERIMENTS, experiment_type
from belieflab.hardware.mouse import ButtonEvent
from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.session import read_session
from belieflab.session.scenes.scene import Scene, Text
from belieflab.session.setup import LocalDevices
from belieflab.session.task import Task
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


def register(path, patch):
    """Load the task in a file, and make it known to the commands."""
    spec = spec_from_file_location("own_task", Path(path).resolve())
    module = module_from_spec(spec)
    patch.setitem(sys.modules, "own_task", module)
    exec(compile(Path(path).read_bytes(), spec.origin, "exec"), vars(module))
    (task,) = (
        one for one in vars(module).values() if isinstance(one, type) and Task in one.__mro__[1:]
    )
    patch.setitem(TRIAL_TYPES, task.name, task.trial_type)
    patch.setitem(EXPERIMENTS, task.name, task)
    patch.setitem(PROTOCOL_TYPES, task.name, task.protocol_type)
    patch.setattr(
        Study, "protocol", lambda _, name, *how: experiment_type(name).load_protocol(*how)
    )
    return task


def write_task(source, patch):
    Path("task.py").write_text(IMPORT + textwrap.dedent(source), encoding="utf-8")
    return register("task.py", patch)


def registering(path):
    """Return Python that does the same in another process."""
    return (
        f"import sys, pytest; sys.path.append({str(Path(__file__).parents[2])!r})\n"
        f"from tests.support.own_tasks import register; register({path!r}, pytest.MonkeyPatch())\n"
    )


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
        return [item.figure.text for item in self.scene.items if isinstance(item.figure, Text)]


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
            lambda: self,
        )
        hold = partial(running.hold_sitting, local_devices=devices)
        with (
            mock.patch.object(running, "hold_sitting", hold),
            mock.patch.object(terminal, "own_stderr", return_value=nullcontext(io.StringIO())),
            mock.patch("belieflab.cli.run._report_quality", return_value=""),
        ):
            return belieflab("run", task.name, "--participant", "P1", "--rig", "rig.toml", *options)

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
