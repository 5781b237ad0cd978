"""A trigger box on a serial port: a byte sets its eight lines, and a zero clears them.

All writing and waiting is done on a thread, so that neither a pulse nor a failing port holds up
a frame.
"""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue

from serial import Serial
from serial.tools.list_ports import comports

from belieflab.configs.devices import MarkerSettings
from belieflab.configs.errors import UserError

_CLEAR = b"\0"
_WRITE_TIMEOUT_S = 0.1
_REOPEN_EVERY_S = 0.5
_MAX_WAIT_S = 0.25
"""A pulse that has waited longer is dropped, since it would mark the wrong moment."""

Pulse = Future[float | None]
"""Gives the time at which a code was written, or None if it could not be."""


class TriggerBox:
    def __init__(self, settings: MarkerSettings, now: Callable[[], float]) -> None:
        self.name, self._pulse_s, self._now = settings.serial_port, settings.pulse_s, now
        self._port = Serial(
            baudrate=settings.baud_rate, write_timeout=_WRITE_TIMEOUT_S, exclusive=True
        )
        self._port.port = self.name
        try:
            self._open()
        except (OSError, ValueError) as error:
            ports = ", ".join(sorted(port.device for port in comports())) or "none"
            raise UserError(
                f"The trigger box on {self.name} did not open ({error}). Plug it in, close other "
                f"programs that use it, or correct markers.serial_port. This PC's ports: {ports}."
            ) from error
        self._queue: SimpleQueue[tuple[int, float, Pulse] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name="trigger box", daemon=True)
        self._thread.start()

    def send(self, code: int) -> Pulse:
        """Ask for a pulse, which follows any that are still due. This never waits."""
        pulse = Pulse()
        self._queue.put((code, time.monotonic(), pulse))
        return pulse

    def close(self) -> None:
        """Send what is due, and leave the lines cleared."""
        self._queue.put(None)
        self._thread.join(timeout=2.0)

    def _open(self) -> None:
        try:
            self._port.open()
            self._port.write(_CLEAR)
        except BaseException:
            self._port.close()
            raise

    def _serve(self) -> None:
        while True:
            try:
                request = self._queue.get(timeout=None if self._port.is_open else _REOPEN_EVERY_S)
            except Empty:
                self._reopen()
                continue
            if request is None:
                break
            code, asked_s, pulse = request
            if self._port.is_open and time.monotonic() - asked_s <= _MAX_WAIT_S:
                self._pulse(code, pulse)
            else:
                pulse.set_result(None)
                self._reopen()
        self._close_port()

    def _pulse(self, code: int, pulse: Pulse) -> None:
        try:
            written_s = self._now()
            self._port.write(bytes([code]))
            pulse.set_result(written_s)
            time.sleep(self._pulse_s)
            self._port.write(_CLEAR)
            time.sleep(self._pulse_s)  # An amplifier must see the gap between two equal codes.
        except OSError:
            self._close_port()
            if not pulse.done():
                pulse.set_result(None)

    def _reopen(self) -> None:
        if not self._port.is_open:
            with suppress(Exception):  # A half-connected port fails in many ways.
                self._open()
                time.sleep(self._pulse_s)

    def _close_port(self) -> None:
        with suppress(OSError):
            self._port.close()
