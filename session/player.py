"""Playing clips in a window, under the keys of whoever watches."""

from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.hardware.keyboard import Keyboard
from belieflab.hardware.speaker import Speaker
from belieflab.hardware.window import Window
from belieflab.session.frontends.screen import ScreenFrontend
from belieflab.session.scenes.scene import BLACK, GREY, Clip, Scene, TextFigure
from belieflab.session.scenes.sounds import Cue
from belieflab.session.setup import UNSYNCED_FRAME_S

MIN_SPEED, MAX_SPEED = 1 / 16, 128
STEP_S = 1 / 30
KEYS_HELP = "SPACE pause · ← → trial · , . step · ↑ ↓ speed · ESC close"


@dataclass
class ReplayPlayer:
    """Where a replay stands, and what the keys do to it."""

    clips: list[Clip]
    speed: float = 1.0
    index: int = 0
    time_s: float = 0.0
    paused: bool = False
    over: bool = False

    def scene(self) -> Scene:
        state = "paused" if self.paused else f"× {self.speed:g}"
        status = TextFigure(f"{state} · {KEYS_HELP}", 0.018, GREY, backing=BLACK)
        return self.clips[self.index].scene_at(self.time_s).plus(status, y=-0.48)

    def tick(self, elapsed_s: float) -> list[Cue]:
        """Let time pass, and return the sounds that begin in it."""
        if self.paused:
            return []
        first, from_s = self.index, self.time_s
        self._move(elapsed_s * self.speed)
        return [
            cue
            for index in range(first, self.index + 1)
            for time_s, cue in self.clips[index].sounds
            if (first, from_s) <= (index, time_s) < (self.index, self.time_s)
        ]

    def press(self, key: str) -> None:
        if key == "escape":
            self.over = True
        elif key == "space":
            self.paused = not self.paused
        elif key in ("left", "right"):
            step = 1 if key == "right" else -1
            self.index, self.time_s = min(max(self.index + step, 0), len(self.clips) - 1), 0.0
        elif key in ("comma", "period"):
            self.paused = True
            self._move(STEP_S if key == "period" else -STEP_S)
        elif key in ("up", "down"):
            self.speed = min(max(self.speed * (2 if key == "up" else 0.5), MIN_SPEED), MAX_SPEED)

    def _move(self, by_s: float) -> None:
        self.time_s += by_s
        while self.time_s < 0 and self.index > 0:
            self.index -= 1
            self.time_s += self.clips[self.index].duration_s
        while self.time_s >= self.clips[self.index].duration_s and self.index + 1 < len(self.clips):
            self.time_s -= self.clips[self.index].duration_s
            self.index += 1
        end_s = self.clips[self.index].duration_s
        self.over = self.over or (self.time_s >= end_s and not self.paused)
        self.time_s = min(max(self.time_s, 0.0), end_s)


def play_in_window(clips: list[Clip], speed: float) -> None:
    """Play clips until they end or the window is closed."""
    screen = load_rig().windowed().screen
    with closing(Window(screen)) as window, closing(Keyboard(())) as keyboard, ExitStack() as stack:
        speaker = None
        if any(clip.sounds for clip in clips):
            with suppress(UserError):  # A replay is worth watching without its sounds too.
                speaker = stack.enter_context(closing(Speaker()))
        window.min_frame_s = UNSYNCED_FRAME_S
        frontend, player = ScreenFrontend(window, screen), ReplayPlayer(clips, speed)
        shown_s = frontend.show(player.scene())
        while not (player.over or window.closed):
            before_s, shown_s = shown_s, frontend.show(player.scene())
            for press in keyboard.poll():
                if press.up_s is None and window.focused:
                    player.press(press.key)
            for cue in player.tick(shown_s - before_s):
                if speaker is not None:
                    speaker.load(cue, cue.samples)
                    speaker.play(cue, 0.0)
