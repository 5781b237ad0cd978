"""The puck as a rigid body in Qualisys Track Manager.

A worker holds the connection and stamps each sample's arrival. The frames collect the samples.
"""

import time
from collections import deque
from collections.abc import Callable
from typing import Any, NamedTuple

from belieflab.configs.devices import TrackerSettings
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.processes import PIPE_CLOSED, Worker

STALE_S = 0.5
_START_S = 60.0
_KEPT_SAMPLES = 3000
_ENDED = DeviceFault("the process that reads the tracker (QTM) has ended", "Go on, to restart it.")


class Sample(NamedTuple):
    received_s: float
    tracker_s: float
    """QTM's own time stamp, which starts again with each of its measurements."""
    frame: int
    residual_m: float | None
    pose: tuple[float, ...] | None
    """Three rows of a rotation and a position, body to room, with y up. None if it was lost."""


class Tracker:
    """A connection to QTM. The constructor waits for the first frame, or raises a DeviceError.

    Use it from one thread. With ``own_process``, ``now`` must be a clock that all processes share.
    """

    def __init__(
        self, settings: TrackerSettings, now: Callable[[], float], own_process: bool = False
    ) -> None:
        from belieflab.hardware.qtm import link  # Few tasks need qtm-rt.

        self.on_sample: Callable[[Sample], None] = lambda _: None
        """Gets every sample, as it is collected. It must be quick, and must not fail."""
        self.about: dict[str, Any] = {}
        """The protocol that was agreed on, QTM's upward axis, and the rate of its cameras."""
        self._link, self._settings, self._now, self._own_process = link, settings, now, own_process
        self._heard_s = now()  # Before the wait, which a clock that is slow to start would use up.
        self._samples: deque[Sample] = deque(maxlen=_KEPT_SAMPLES)
        self._latest: Sample | None = None
        self._failure: DeviceFault | None = None
        self._worker = self._start()
        self._collect(_START_S)
        until_s = time.monotonic() + link.ANSWER_S + 0.5
        while not (self._latest or self._failure) and (left_s := until_s - time.monotonic()) > 0:
            self._collect(left_s)
        if self._latest is None:
            fault = self._failure or link.SILENT
            self.close()
            raise DeviceError(fault.reason, fault.remedy)

    @property
    def latest(self) -> Sample | None:
        self.collect()
        return self._latest

    def collect(self) -> None:
        """Take in what has arrived, without waiting."""
        self._collect(0.0)

    def take(self) -> list[Sample]:
        """Return the samples since the last call, up to about the last ten seconds."""
        self.collect()
        samples = list(self._samples)
        self._samples.clear()
        return samples

    def fault(self) -> DeviceFault | None:
        self.collect()
        stale = self._now() - self._heard_s > STALE_S
        return self._failure or (self._link.SILENT if stale else None)

    def retry(self) -> None:
        """Start a worker that has crashed again. The fault lasts until its first sample."""
        if self._worker.pipe.closed:
            self._worker, self._failure = self._start(), self._link.SILENT

    def close(self) -> None:
        self._worker.close()

    def _start(self) -> Worker:
        return Worker(
            "tracker",
            self._link.serve_link,
            self._settings,
            self._now,
            own_process=self._own_process,
        )

    def _collect(self, wait_s: float) -> None:
        pipe, messages = self._worker.pipe, list[Any]()
        try:
            while not pipe.closed and self._worker.has_message(wait_s):
                messages += pipe.recv()
                wait_s = 0.0
        except PIPE_CLOSED:
            self._worker.close()
            messages.append(_ENDED)
        for message in messages:
            if isinstance(message, tuple):
                self._latest = sample = Sample(*message)
                self._heard_s, self._failure = self._now(), None
                self._samples.append(sample)
                self.on_sample(sample)
            elif isinstance(message, DeviceFault):
                self._failure = message
            else:
                self.about = message
