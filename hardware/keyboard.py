"""Key presses with the keys' own time stamps, from PsychoPy's Psychtoolbox backend.

PsychoPy's own pairing of presses and releases goes wrong when events are cleared or arrive out of
order, and on Windows it drops keys in silence while another program has the focus. So we take the
raw events and pair them here, and nothing is ever cleared.
"""

import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from belieflab.configs.errors import UserError, suggest

NO_KEY_TIMES = (
    "so presses cannot be timed. On Linux install libjack-jackd2-0 and libusb-1.0-0, and use X11. "
    "On macOS allow Input Monitoring for the terminal. On Windows use the PC's own keyboard, "
    "not a remote desktop."
)
_WINDOWS_DECIMAL_KEY = 110


@dataclass(frozen=True)
class KeyEvent:
    key: str
    down: bool
    time_s: float


@dataclass(frozen=True)
class Press:
    """A key press. ``up_s`` is None while the key is still down."""

    key: str
    down_s: float
    up_s: float | None = None

    @property
    def duration_s(self) -> float | None:
        return None if self.up_s is None else self.up_s - self.down_s


class PressTracker:
    """Pairs key events. It reports each press twice: when the key goes down, and when it is up."""

    def __init__(self) -> None:
        self.held_since_s: dict[str, float] = {}
        self._early_release_s: dict[str, float] = {}

    def feed(self, events: Iterable[KeyEvent]) -> list[Press]:
        presses = []
        for event in sorted(events, key=lambda event: event.time_s):
            key = event.key
            if event.down and key not in self.held_since_s:  # Else it is auto-repeat.
                self.held_since_s[key] = event.time_s
                presses.append(Press(key, event.time_s))
                up_s = self._early_release_s.pop(key, None)
                if up_s is not None and up_s >= event.time_s:
                    presses.append(Press(key, self.held_since_s.pop(key), up_s))
            elif not event.down and key in self.held_since_s:
                presses.append(Press(key, self.held_since_s.pop(key), event.time_s))
            # The key went down before we listened, or that event arrives late.
            elif not event.down:
                self._early_release_s[key] = event.time_s
        return presses


class Keyboard:
    """All of the computer's keyboards."""

    def __init__(self, keys_needed: Iterable[str]) -> None:
        from psychopy.hardware import keyboard

        # Without Psychtoolbox, PsychoPy still reports the backend asked for, and loses every key.
        if not keyboard.havePTB:
            raise UserError(f"Psychtoolbox did not load, {NO_KEY_TIMES}")
        self._names: dict[int, str] = dict(keyboard.keyNames)
        if sys.platform == "win32":  # PsychoPy has no name for the number pad's decimal key there.
            self._names.setdefault(_WINDOWS_DECIMAL_KEY, "num_decimal")
        for key in keys_needed:
            if key not in self._names.values():
                raise UserError(
                    f"The rig or the task names a key '{key}' that PsychoPy does not know. "
                    + suggest(key, self._names.values())
                )
        self._device = keyboard.KeyboardDevice(backend="ptb")
        if (backend := self._device.getBackend()) != "ptb":
            raise UserError(
                f"PsychoPy is using its '{backend}' keyboard backend, which gives no releases. "
                "Start the session in a new Python process."
            )
        self._device.parseMessage = self._keep
        self._events: list[KeyEvent] = []
        self._tracker = PressTracker()

    def poll(self) -> list[Press]:
        """Return what has happened since the last call, in order."""
        self._device.dispatchMessages()
        events, self._events = self._events, []
        return self._tracker.feed(events)

    def held_since_s(self, key: str) -> float | None:
        """Return when a key that is down went down."""
        return self._tracker.held_since_s.get(key)

    def close(self) -> None:
        self._device.stop()

    def _keep(self, message: dict[str, Any]) -> None:
        name = self._names.get(message["keycode"], f"code {message['keycode']}")
        self._events.append(KeyEvent(name, message["down"], float(message["time"])))
