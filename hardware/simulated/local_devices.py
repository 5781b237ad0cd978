"""The experimenter's window and keys in a simulated lab, which needs no display."""

from collections.abc import Iterator
from contextlib import contextmanager

from belieflab.configs.rig import Screen
from belieflab.hardware.keyboard import Keyboard, KeyEvent, Press, PressTracker
from belieflab.hardware.simulated.lab import Lab
from belieflab.hardware.window import Window


class UnseenWindow(Window):
    headless = True

    def __init__(self, lab: Lab, screen: Screen, paced: bool) -> None:
        self.now, self._lab, self._screen = lab.now, lab, screen
        self.closed, self.focused, self.key_seen = False, True, False

    @property
    def size_px(self) -> tuple[int, int]:
        return self._screen.width_px, self._screen.height_px

    def flip(self) -> float:
        if not self._lab.vr.connected:  # Else the headset moves the clock.
            self._lab.next_frame()
        return self.now()

    @contextmanager
    def foreign_gl(self) -> Iterator[None]:
        yield

    def _nothing(self, *_: object) -> None:
        """Do nothing, since this window is never shown."""

    load = fill = draw = copy_from = close = _nothing  # type: ignore[assignment]


class ScriptedKeyboard(Keyboard):
    def __init__(self, lab: Lab, _: object) -> None:
        self._lab, self._tracker = lab, PressTracker()

    def poll(self) -> list[Press]:
        self._lab.raise_failure()
        down = self._lab.keys.copy()
        changed = down ^ set(self._tracker.held_since_s)
        return self._tracker.feed(KeyEvent(key, key in down, self._lab.now()) for key in changed)

    def close(self) -> None:
        """There is nothing to release."""
