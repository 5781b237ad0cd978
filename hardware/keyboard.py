"""Key presses with the keys' own time stamps, from PsychoPy's Psychtoolbox backend.

PsychoPy's own pairing of presses and releases goes wrong when events are cleared or arrive out of
order, and on Windows it drops keys in silence while another program has the focus. So we take the
raw events and pair them here, and nothing is ever cleared.

On Linux, Psychtoolbox stamps keys with the wall clock, which a time server or a user may set. So
each stamp is converted to the monotonic `clock`, and a jump between the two is reported.
"""

import ctypes
import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from types import MappingProxyType
from typing import Any

from belieflab.configs.errors import UserError, suggest
from belieflab.hardware.window import clock

NO_KEY_TIMES = (
    "so presses cannot be timed. On Linux install libjack-jackd2-0 and libusb-1.0-0, and use X11. "
    "On macOS allow Input Monitoring for the terminal. On Windows use the PC's own keyboard, "
    "not a remote desktop."
)
US_SIGNS = {
    **{"comma": ",", "period": ".", "slash": "/", "backslash": "\\", "minus": "-", "equal": "="},
    **{"semicolon": ";", "apostrophe": "'", "bracketleft": "[", "bracketright": "]"},
    **{"quoteleft": "`", "grave": "`", "pound": "#", "less": "<"},
}
"""The sign that each of PsychoPy's names for a punctuation key stands for."""
_WINDOWS_DECIMAL_KEY = 110
_CLOCK_JUMP_S = 0.02  # Above the coarsest tick of a Windows clock.
_CLOCK_READINGS = 3
_VIRTUAL_KEY_TO_CHARACTER = 2
_X_CORE_KEYBOARD = 0x100
_X_ACCENTS = {0xFE50: "`", 0xFE51: "\N{ACUTE ACCENT}", 0xFE52: "^", 0xFE53: "~", 0xFE57: "¨"}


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

    labels: Mapping[str, str] = MappingProxyType({})
    """The letter or sign on each key that types one, in the layout that the computer is set to."""
    clock_was_set = False
    """Whether the clock jumped before the last poll, whose presses then have no true times."""

    def __init__(self, keys_needed: Iterable[str]) -> None:
        from psychopy.clock import getTime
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
        self._key_clock = getTime
        self._ahead_s = self._key_clock_ahead_s()
        typing = {
            name: code for code, name in self._names.items() if len(name) == 1 or name in US_SIGNS
        }
        # A French keyboard's digits need Shift, but are on the keys all the same.
        self.labels = {
            name: label
            for name, label in zip(typing, _typed_by(typing.values()), strict=False)
            if label and not name.isdigit()
        }

    def poll(self) -> list[Press]:
        """Return what has happened since the last call, in order."""
        self._device.dispatchMessages()
        events, self._events = self._events, []
        before_s, self._ahead_s = self._ahead_s, self._key_clock_ahead_s()
        self.clock_was_set = abs(self._ahead_s - before_s) > _CLOCK_JUMP_S
        if self.clock_was_set:  # Which keys are down must still be followed.
            return self._tracker.feed(replace(one, time_s=clock()) for one in events)
        return self._tracker.feed(replace(one, time_s=one.time_s - self._ahead_s) for one in events)

    def held_since_s(self, key: str) -> float | None:
        """Return when a key that is down went down."""
        return self._tracker.held_since_s.get(key)

    def close(self) -> None:
        self._device.stop()

    def _key_clock_ahead_s(self) -> float:
        """Compare the two clocks. The quickest reading is one that no other thread held up."""
        readings = [(clock(), self._key_clock(), clock()) for _ in range(_CLOCK_READINGS)]
        before_s, key_s, after_s = min(readings, key=lambda times: times[2] - times[0])
        return float(key_s) - (before_s + after_s) / 2

    def _keep(self, message: dict[str, Any]) -> None:
        name = self._names.get(message["keycode"], f"code {message['keycode']}")
        self._events.append(KeyEvent(name, message["down"], float(message["time"])))


def _typed_by(codes: Iterable[int]) -> list[str]:
    """Return the character that each of Psychtoolbox's key codes types, where the system says."""
    typed = []
    if sys.platform == "win32":
        for code in codes:
            # The upper half only marks an accent key.
            number = ctypes.windll.user32.MapVirtualKeyW(code, _VIRTUAL_KEY_TO_CHARACTER) & 0xFFFF
            typed.append(chr(number) if number else "")
    elif sys.platform == "linux":
        x11, state = ctypes.CDLL("libX11.so.6"), (ctypes.c_ubyte * 32)()
        x11.XOpenDisplay.restype = ctypes.c_void_p
        display = ctypes.c_void_p(x11.XOpenDisplay(None))
        x11.XkbGetState(display, _X_CORE_KEYBOARD, state)
        layout = state[0]
        for code in codes:
            symbol = x11.XkbKeycodeToKeysym(display, code - 1, layout, 0)
            # Symbols below 256 are Latin-1. Keyboards in other scripts bear the US labels too.
            typed.append(chr(symbol) if 0 < symbol < 256 else _X_ACCENTS.get(symbol, ""))
        x11.XCloseDisplay(display)
    return typed
