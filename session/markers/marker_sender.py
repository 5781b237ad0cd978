"""Marking the frames and the keys of a sitting, and logging what was sent."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from belieflab.configs.rig import Keys, Rig
from belieflab.hardware.keyboard import Press
from belieflab.hardware.markers.lsl_outlet import LslOutlet
from belieflab.hardware.markers.trigger_box import Pulse, TriggerBox
from belieflab.records.schema import Marker, MarkerKind

CODES: dict[MarkerKind, range] = {
    "onset": range(1, 50),
    "lead-in": range(50, 51),
    "feedback": range(51, 60),
    "passive": range(60, 61),
    "response": range(71, 80),
    "release": range(81, 90),
    "pause": range(90, 91),
    "resume": range(91, 92),
    "start": range(100, 101),
    "end": range(101, 102),
}
"""A kind with several codes numbers its markers, and keeps its last code for all further ones."""
_KEY_ORDER = ("respond", "left", "right", "farther", "nearer")
_LAST_PULSES_S = 2.0


@dataclass(frozen=True)
class MarkerOutputs:
    lsl: LslOutlet | None = None
    box: TriggerBox | None = None


@contextmanager
def open_marker_outputs(rig: Rig, now: Callable[[], float]) -> Iterator[MarkerOutputs]:
    """Open those that the rig asks for, which by default are none."""
    settings, lsl, box = rig.markers, None, None
    with ExitStack() as stack:
        if settings.serial_port:
            box = stack.enter_context(closing(TriggerBox(settings, now)))
        if settings.lsl:
            outlet = LslOutlet(f"belieflab-{rig.name}", settings.lsl_format == "code", now)
            lsl = stack.enter_context(closing(outlet))
        yield MarkerOutputs(lsl, box)


class MarkerSender:
    """Sends a sitting's markers. Until it is given outputs, it does nothing.

    Within a trial, the first frame and every key are marked without the task's help. A procedure
    that knows better calls `take_over`, and then `expect` and `mark`.
    """

    def __init__(self, keys: Keys, zero_s: float) -> None:
        self._zero_s = zero_s
        self._key_numbers = {getattr(keys, job): n for n, job in enumerate(_KEY_ORDER, 1)}
        self._unmarked_keys = (keys.pause, keys.quit)
        self._outputs: MarkerOutputs | None = None
        self._log: Callable[[Marker], None] = lambda _: None
        self._sitting = self._sent = 0
        self._unlogged: deque[tuple[dict[str, Any], Pulse | None]] = deque()
        self._place: dict[str, Any] = {}
        self._frame_kind: MarkerKind = "onset"
        self._frames: Counter[MarkerKind] = Counter()
        self._expected: MarkerKind | None = None
        self._hears_keys = False
        self._first_frame_s: float | None = None

    @contextmanager
    def sending(
        self,
        outputs: MarkerOutputs,
        sitting: int,
        log: Callable[[Marker], None],
        now: Callable[[], float],
    ) -> Iterator[None]:
        """Send markers for the length of a sitting, however that ends."""
        if outputs.lsl or outputs.box:
            self._outputs, self._sitting, self._log = outputs, sitting, log
        self.mark("start", now())
        try:
            yield
        finally:
            self.mark("end", now())
            wait([pulse for _, pulse in self._unlogged if pulse], _LAST_PULSES_S)
            with suppress(OSError):  # It must not mask the error that ended the sitting.
                self.write_log(all_of_them=True)
            self._outputs = None

    @contextmanager
    def during(self, kind: MarkerKind, **place: Any) -> Iterator[None]:
        """Mark a trial, its feedback or a passive trial. ``place`` says which one it is."""
        self._place, self._frame_kind, self._frames = place, kind, Counter()
        self._expected, self._hears_keys, self._first_frame_s = kind, kind == "onset", None
        try:
            yield
        finally:
            self.take_over()
            self._place = {}

    def take_over(self) -> None:
        """Mark nothing more of this trial, but for what is asked for."""
        self._expected, self._hears_keys = None, False

    def expect(self, lead_in: bool = False) -> None:
        """Mark the next frame as the trial's next onset."""
        if self._place:
            self._expected = "lead-in" if lead_in else self._frame_kind

    def after_frame(self, flip_s: float, presses: Iterable[Press]) -> None:
        if (kind := self._expected) is not None:
            self._expected = None
            self._frames[kind] += 1
            self.mark(kind, flip_s, self._frames[kind])
            if self._first_frame_s is None:
                self._first_frame_s = flip_s
        if not self._hears_keys or self._first_frame_s is None:
            return
        for press in presses:
            if press.down_s >= self._first_frame_s and press.key not in self._unmarked_keys:
                number = self._key_numbers.get(press.key, len(_KEY_ORDER) + 1)
                if press.up_s is None:
                    self.mark("response", press.down_s, number, press.key)
                else:
                    self.mark("release", press.up_s, number, press.key)

    def mark(
        self, kind: MarkerKind, time_s: float, number: int = 1, key: str | None = None
    ) -> None:
        """Send a marker for a moment on the sitting's clock. This never waits."""
        if (outputs := self._outputs) is None:
            return
        codes = CODES[kind]
        code = codes[min(number, len(codes)) - 1]
        label = f"{kind}/{number}" if len(codes) > 1 else kind
        pulse = outputs.box.send(code) if outputs.box else None
        self._sent += 1
        values = self._place | {"sitting": self._sitting, "number": self._sent, "time_s": time_s}
        values |= {"label": label, "code": code, "key": key}
        if outputs.lsl:
            values["lsl_s"] = outputs.lsl.send(label, code, time_s + self._zero_s)
            values["lsl_connected"] = outputs.lsl.has_receiver
        self._unlogged.append((values, pulse))

    def write_log(self, all_of_them: bool = False) -> None:
        """Log the markers, in order, as far as their pulses have been sent or have failed."""
        while self._unlogged:
            values, pulse = self._unlogged[0]
            if pulse is not None:
                if not (pulse.done() or all_of_them):
                    return
                written_s = pulse.result() if pulse.done() else None
                values["serial_sent"] = written_s is not None
                values["serial_s"] = None if written_s is None else written_s - self._zero_s
            self._unlogged.popleft()
            self._log(Marker(**values))
