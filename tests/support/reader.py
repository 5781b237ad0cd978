"""Someone at a screen that only counts its frames, who reads each page and shoots pucks."""

import io
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

from belieflab.hardware.simulated.local_devices import ScriptedKeyboard, UnseenWindow
from belieflab.session.pages.layout import CHOSEN_CARD
from belieflab.session.scenes.scene import Drawing, TextFigure
from belieflab.session.setup import LocalDevices
from belieflab.study import running
from belieflab.study.monitoring import terminal
from tests.support.commands import belieflab, each, phase_sizes

FOLDER = Path("data/sub-P1/puck-keyboard_run-1")
QUICK = ["timing.black_s=0.05", "timing.score_s=0.05", "physics.friction=2"]


def words_in(scene):
    return [item.figure.text for item in scene.items if isinstance(item.figure, TextFigure)]


def cards_in(scene):
    """Return a question's answers, and which is marked. Any other scene has none."""
    pairs = zip(scene.items, scene.items[1:], strict=False)
    cards = [
        (text.figure.text, card.figure.shapes[0].colour == CHOSEN_CARD)
        for card, text in pairs
        if isinstance(card.figure, Drawing) and (card.x, card.y) == (text.x, text.y)
        if isinstance(text.figure, TextFigure)
    ]
    return [text for text, _ in cards], next((i for i, c in enumerate(cards) if c[1]), None)


def key_toward(scene, wanted):
    """Return the job of the next key on the way to one of the wanted answers."""
    answers, marked = cards_in(scene)
    goal = next(index for index, answer in enumerate(answers) if answer in wanted)
    return "respond" if marked == goal else "right" if goal > (marked or 0) else "left"


class Reader:
    """``answers`` holds the wanted answers for each question that comes. After that, they quit.

    ``trials`` is how many shots they make before they quit.
    """

    def __init__(self, answers=(), trials=None, press_frames=10):
        self.answers, self.trials, self.press_frames = list(answers), trials, press_frames
        self.frames, self.keys, self.vr = 0, set(), SimpleNamespace(connected=False)
        self.scenes, self.terminal, self.on_frame = [], io.StringIO(), lambda: None
        self._script = self._act()

    @property
    def pages(self):
        return [words for scene in self.scenes if (words := words_in(scene))]

    def now(self):
        return self.frames / 60

    def raise_failure(self):
        assert self.frames < 50_000, self.pages[-1]

    def next_frame(self):
        self.frames += 1
        self.on_frame()
        self.keys = next(self._script) if self.scenes else set()

    def _act(self):
        while True:
            yield set()
            yield set()
            scene, key, frames = self.scenes[-1], "space", 1
            if cards_in(scene)[0]:
                key = key_toward(scene, self.answers[0]) if self.answers else "escape"
                if key == "respond":
                    key, _ = "space", self.answers.pop(0)
            elif scene.items and not words_in(scene):
                frames = self.press_frames
                if self.trials is not None:
                    key, self.trials = "space" if self.trials else "escape", self.trials - 1
            yield from [{key}] * (frames if key == "space" else 1)
            if key == "escape":
                yield from (set(), set(), {key})

    def _watch(self, loop):
        def draw(scene):
            if self.scenes[-1:] != [scene]:
                self.scenes.append(scene)

        loop.frontend.draw = draw

    def run(self, *options, participant="P1", **sizes):
        """Give the real command, with this screen and these keys."""
        local_devices = LocalDevices(
            self.now, partial(UnseenWindow, self), partial(ScriptedKeyboard, self), self._watch
        )
        hold = partial(running.hold_sitting, local_devices=local_devices)
        if not Path("rig.toml").exists():
            Path("rig.toml").touch()
        settings = each("--set", [*phase_sizes(**sizes or {"prior": 1}), *QUICK])
        with (
            mock.patch.object(running, "hold_sitting", hold),
            mock.patch.object(terminal, "own_stderr", return_value=nullcontext(self.terminal)),
        ):
            command = ["run", "puck-keyboard", "--participant", participant, "--rig", "rig.toml"]
            return belieflab(*command, *settings, *options)
