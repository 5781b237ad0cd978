"""The puck as a rigid body in Qualisys Track Manager, through ``qtm-rt``.

A background thread holds the connection, and reconnects whenever it fails. ``qtm-rt`` ignores some
of its timeouts and does not report a stream that stops, so every wait has a timeout here.
"""

import asyncio
import threading
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any
from xml.etree.ElementTree import ParseError

from belieflab.configs.devices import TrackerSettings
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.qtm_settings import BodySettings, read_body_settings

STALE_S = 0.5
_ANSWER_S = 2.0
_RECONNECT_AFTER_S = 2.0
_RETRY_S = 0.25
_KEPT_SAMPLES = 3000
_LIVE = "Start a measurement in QTM (File, New), so that its cameras run."
_SILENT = DeviceFault("the tracker (QTM) sends no frames", _LIVE)
_DROPPED = DeviceFault(
    "the link to the tracker (QTM) has dropped", "Check QTM and the network cable."
)
_FROM_FILE = DeviceFault("the tracker (QTM) is playing a file", f"Close the file. {_LIVE}")


@dataclass(frozen=True, slots=True)
class Sample:
    received_s: float
    tracker_s: float
    """QTM's own time stamp, which starts again with each of its measurements."""
    frame: int
    residual_m: float | None
    pose: tuple[float, ...] | None
    """Three rows of a rotation and a position, body to room, with y up. None if it was lost."""


class Tracker:
    """A connection to QTM. The constructor waits for the first frame, or raises a DeviceError."""

    def __init__(self, settings: TrackerSettings, now: Callable[[], float]) -> None:
        self.on_sample: Callable[[Sample], None] = lambda _: None
        """Gets every sample, on the tracker's thread. It must be quick, and must not fail."""
        self.latest: Sample | None = None
        self.up_axis = ""
        self._settings, self._now = settings, now
        self._samples: deque[Sample] = deque(maxlen=_KEPT_SAMPLES)
        self._failure: DeviceFault | None = None
        self._answered, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._keep_link, name="tracker", daemon=True)
        self._thread.start()
        self._answered.wait(_ANSWER_S + 0.5)
        if self.latest is None:
            fault = self._failure or _SILENT
            self.close()
            raise DeviceError(fault.reason, fault.remedy)

    def take(self) -> list[Sample]:
        """Return the samples since the last call, up to about the last ten seconds."""
        return [self._samples.popleft() for _ in range(len(self._samples))]

    def fault(self) -> DeviceFault | None:
        stale = self.latest is None or self._now() - self.latest.received_s > STALE_S
        return self._failure or (_SILENT if stale else None)

    def close(self) -> None:
        self._closing.set()
        self._thread.join(0.5)

    def _keep_link(self) -> None:
        while not self._closing.is_set():
            try:
                asyncio.run(self._stream())
            except DeviceError as error:
                self._failure = error.fault
            self._answered.set()
            self._closing.wait(_RETRY_S)

    async def _stream(self) -> None:
        """Stream over one connection until it fails, or until QTM's settings may have changed."""
        import qtm_rt

        loop, transports = asyncio.get_running_loop(), []
        over = asyncio.Event()

        async def create_connection(*arguments: Any) -> Any:
            # A failed handshake leaves its socket open, and QTM takes only a few clients.
            transport, protocol = await loop.create_connection(*arguments)
            transports.append(transport)
            return transport, protocol

        def on_event(event: Any) -> None:
            if event.name == "EventRTfromFileStarted":
                self._failure = _FROM_FILE
            if event.name in ("EventRTfromFileStarted", "EventCameraSettingsChanged"):
                over.set()

        def on_packet(packet: Any) -> None:
            if not over.is_set():  # After a change of settings, the bodies may be in a new order.
                self._receive(packet, body)

        def on_disconnect(_: object) -> None:
            if not over.is_set():
                self._failure = _DROPPED
            over.set()

        settings = self._settings
        where = f"{settings.host}:{settings.port}"
        unanswered = DeviceError(
            f"the tracker (QTM) does not answer at {where}",
            "Start QTM, and check tracker.host, tracker.port and the firewall. An older QTM needs "
            "a lower tracker.protocol in the rig file.",
        )
        try:
            async with asyncio.timeout(_ANSWER_S):
                link = await qtm_rt.connect(
                    *(settings.host, settings.port, settings.protocol, on_event, on_disconnect),
                    loop=SimpleNamespace(
                        create_connection=create_connection, create_future=loop.create_future
                    ),
                )
                if link is None:
                    raise unanswered
                if (await link.get_state()).name == "EventRTfromFileStarted":
                    raise DeviceError(_FROM_FILE.reason, _FROM_FILE.remedy)
                over.clear()
                body = read_body_settings(await link.get_parameters(["3d", "6d"]), settings.body)
                self.up_axis = body.up_axis
                await link.stream_frames("allframes", ["6dres"], on_packet)
            await self._watch(over)
        except (TimeoutError, UnicodeError) as error:
            raise unanswered from error
        except (qtm_rt.QRTCommandException, ParseError) as error:
            raise DeviceError(f"the tracker (QTM) refuses its data: {error}", _LIVE) from error
        finally:
            over.set()
            for transport in transports:
                transport.abort()

    async def _watch(self, over: asyncio.Event) -> None:
        since_s = self._now()
        while not (over.is_set() or self._closing.is_set()):
            await asyncio.sleep(0.05)
            heard_s = max(since_s, self.latest.received_s if self.latest else since_s)
            if self._now() - heard_s > _RECONNECT_AFTER_S:
                raise DeviceError(_SILENT.reason, _SILENT.remedy)

    def _receive(self, packet: Any, body: BodySettings) -> None:
        bodies: list[Any] = (packet.get_6d_residual() or (None, []))[1]
        pose = residual_m = None
        if body.index < len(bodies):
            position, rotation, residual = bodies[body.index]
            pose = body.pose(position, rotation.matrix)
            residual_m = residual.residual / 1000 if pose else None
        sample = Sample(self._now(), packet.timestamp / 1e6, packet.framenumber, residual_m, pose)
        self.on_sample(sample)
        self._samples.append(sample)
        self.latest, self._failure = sample, None
        if not self._answered.is_set():
            self._answered.set()
