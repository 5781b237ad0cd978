"""A marker stream of the Lab Streaming Layer (LSL). Opening one announces it on the network."""

import platform
import time
from collections.abc import Callable

from belieflab.configs.errors import UserError

_CLOCK_READINGS = 3
_LAST_DELIVERY_S = 0.2


class LslOutlet:
    """One channel with an irregular rate. It holds labels, or else their codes."""

    def __init__(self, name: str, as_codes: bool, now: Callable[[], float]) -> None:
        self.name, self._as_codes, self._now = name, as_codes, now
        try:
            import pylsl

            kind = "int32" if as_codes else "string"
            # By this ID a recorder finds the stream again when a session is resumed.
            source = f"{name}@{platform.node()}"
            info = pylsl.StreamInfo(name, "Markers", 1, pylsl.IRREGULAR_RATE, kind, source)
            self._outlet, self._lsl_now = pylsl.StreamOutlet(info), pylsl.local_clock
        except RuntimeError as error:
            raise UserError(
                f"The LSL stream did not open: {error} Check the network and the firewall, or set "
                "markers.lsl = false in the rig file."
            ) from error

    @property
    def has_receiver(self) -> bool:
        return bool(self._outlet.have_consumers())

    def send(self, label: str, code: int, time_s: float) -> float:
        """Send a marker for a moment on our clock, and return its stamp on LSL's clock.

        This never waits for a receiver.
        """
        stamp_s = time_s + self._clock_offset_s()
        self._outlet.push_sample([code if self._as_codes else label], stamp_s)
        return stamp_s

    def close(self) -> None:
        if self.has_receiver:
            time.sleep(_LAST_DELIVERY_S)  # LSL drops what it has not sent yet.
        del self._outlet

    def _clock_offset_s(self) -> float:
        """Read LSL's clock between two readings of ours, and trust the quickest of a few tries.

        The offset is taken anew for each marker, since the two clocks may drift apart.
        """
        readings = [(self._now(), self._lsl_now(), self._now()) for _ in range(_CLOCK_READINGS)]
        before_s, lsl_s, after_s = min(readings, key=lambda one: abs(one[2] - one[0]))
        return lsl_s - (before_s + after_s) / 2
