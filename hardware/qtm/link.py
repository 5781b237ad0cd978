"""Holding a connection to QTM through ``qtm-rt``, and making it again whenever it fails.

``qtm-rt`` ignores some of its timeouts and does not report a stream that stops, so every wait has a
timeout here.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any
from xml.etree.ElementTree import ParseError

from qtm_rt import QRTCommandException, QRTConnection
from qtm_rt.protocol import QTMProtocol

from belieflab.configs.devices import TrackerSettings
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.qtm.settings import BodySettings, read_body_settings

ANSWER_S = 2.0
_RECONNECT_AFTER_S = 2.0
_RETRY_S, _LOOK_S = 0.25, 0.05
_OLDEST_MINOR_VERSION = 8
_LIVE = "Start a measurement in QTM (File, New), so that its cameras run."
SILENT = DeviceFault("the tracker (QTM) sends no frames", _LIVE)
_DROPPED = DeviceFault(
    "the link to the tracker (QTM) has dropped", "Check QTM and the network cable."
)
_FROM_FILE = DeviceFault("the tracker (QTM) is playing a file", f"Close the file. {_LIVE}")
_NO_BODIES = DeviceFault(
    "the tracker (QTM) does not follow rigid bodies in real time",
    "In QTM's project options, tick Calculate 6DOF under Processing, Real-time actions.",
)

Message = tuple[Any, ...] | DeviceFault | dict[str, Any]
"""A sample's values, why a connection has ended, or what a new one says about the tracker."""


def serve_link(pipe: Any, settings: TrackerSettings, now: Callable[[], float]) -> None:
    """Send lists of messages until the pipe closes. The first, empty one says that this has begun.

    The link has a thread of its own, so that a full pipe delays no sample's time stamp.
    """
    waiting: SimpleQueue[Message] = SimpleQueue()
    link = _Link(settings, now, waiting.put)
    thread = threading.Thread(target=link.keep, name="tracker's link", daemon=True)
    thread.start()
    try:
        messages: list[Message] = []
        while thread.is_alive():
            pipe.send(messages)
            messages = []
            with suppress(Empty):
                messages.append(waiting.get(timeout=_LOOK_S))
                while True:
                    messages.append(waiting.get_nowait())
    finally:
        link.closing.set()
        thread.join(2 * _RETRY_S)


class _Link:
    def __init__(
        self, settings: TrackerSettings, now: Callable[[], float], post: Callable[[Message], None]
    ) -> None:
        self.closing = threading.Event()
        self._settings, self._now, self._post = settings, now, post
        self._body: BodySettings | None = None
        """It is None unless a connection streams."""
        self._fault: DeviceFault | None = None
        self._heard_s, self._body_seen = 0.0, False

    def keep(self) -> None:
        while not self.closing.is_set():
            self._fault, self._body_seen = None, False
            try:
                asyncio.run(self._stream())
            except DeviceError as error:
                self._fault = error.fault
            if self._fault is not None:
                self._post(self._fault)
            self.closing.wait(_RETRY_S)

    async def _stream(self) -> None:
        """Stream over one connection until it fails, or until QTM's settings may have changed."""
        loop, host, port = asyncio.get_running_loop(), self._settings.host, self._settings.port
        protocol = QTMProtocol(
            loop=loop, on_event=self._on_event, on_disconnect=lambda _: self._end(_DROPPED)
        )
        try:
            async with asyncio.timeout(ANSWER_S):
                await loop.create_connection(lambda: protocol, host, port)
                await self._begin(protocol)
            while self._body is not None and not self.closing.is_set():
                await asyncio.sleep(_LOOK_S)
                if self._now() - self._heard_s > _RECONNECT_AFTER_S:
                    self._end(SILENT)
        except (OSError, UnicodeError) as error:  # A timeout is an OSError too.
            raise DeviceError(
                f"the tracker (QTM) does not answer at {host}:{port}",
                "Start QTM, and check tracker.host, tracker.port and the firewall.",
            ) from error
        except QRTCommandException as error:
            raise DeviceError(
                f"the tracker (QTM) refuses, with the words '{_words(error)}'",
                f"Close other programs that are connected to QTM. {_LIVE}",
            ) from error
        except ParseError as error:
            raise DeviceError(f"the settings of QTM cannot be read ({error})", _LIVE) from error
        finally:
            self._body = None
            if protocol.transport is not None:  # QTM takes only a few clients.
                protocol.transport.abort()

    async def _begin(self, protocol: Any) -> None:
        version = await self._agree_on_version(protocol)
        connection = QRTConnection(protocol, ANSWER_S)
        if (await connection.get_state()).name == "EventRTfromFileStarted":
            raise DeviceError(_FROM_FILE.reason, _FROM_FILE.remedy)
        xml = await connection.get_parameters(["general", "3d", "6d"])
        body = read_body_settings(xml, self._settings.body)
        self._post({"protocol": version, "up_axis": body.up_axis, "capture_hz": body.capture_hz})
        self._body, self._heard_s = body, self._now()
        await connection.stream_frames("allframes", ["6dres"], self._on_packet)

    async def _agree_on_version(self, protocol: Any) -> str:
        """Step down from the rig's version of the protocol, as Qualisys's own client does."""
        minor = int(self._settings.protocol.removeprefix("1."))
        while True:
            try:
                await protocol.set_version(f"1.{minor}")
                return f"1.{minor}"
            except QRTCommandException as error:
                if minor == _OLDEST_MINOR_VERSION or "version" not in _words(error).lower():
                    raise
                minor -= 1

    def _end(self, fault: DeviceFault | None) -> None:
        if self._body is not None:
            self._body, self._fault = None, fault

    def _on_event(self, event: Any) -> None:
        if event.name == "EventRTfromFileStarted":
            self._end(_FROM_FILE)
        elif event.name == "EventCameraSettingsChanged":  # The bodies may be in a new order.
            self._end(None)

    def _on_packet(self, packet: Any) -> None:
        if (body := self._body) is None:
            return
        self._heard_s = self._now()
        bodies: list[Any] = (packet.get_6d_residual() or (None, []))[1]
        pose = residual_m = None
        if body.index < len(bodies):
            position, rotation, residual = bodies[body.index]
            pose = body.pose(position, rotation.matrix)
            residual_m = residual.residual / 1000 if pose else None
        self._body_seen = self._body_seen or pose is not None
        if body.tracked_live or self._body_seen:  # The stream outranks the setting.
            self._post(
                (self._heard_s, packet.timestamp / 1e6, packet.framenumber, residual_m, pose)
            )
        else:
            self._end(_NO_BODIES)


def _words(error: Any) -> str:
    text = error.value.decode("utf-8", "replace") if isinstance(error.value, bytes) else error.value
    return f"{text:.200}"
