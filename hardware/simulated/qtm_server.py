"""A simulated Qualisys Track Manager: its real-time protocol, on loopback only."""

import socket
import struct
import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal
from xml.sax.saxutils import escape, quoteattr

Body = Sequence[float] | None
"""A position in mm, a column-major rotation and a residual: 13 values. None if it is lost."""
Fault = Literal["silent", "hangs up", "idle", "old version", "from file", "full"]

_ERROR, _COMMAND, _XML, _DATA, _NO_MORE_DATA, _EVENT = 0, 1, 2, 3, 4, 6
_CONNECTED, _FROM_FILE, _SETTINGS_CHANGED = 1, 8, 11
_SIX_D_RESIDUAL = 11
_LOST = b"\xff" * 52


class QtmServer:
    """A QTM server whose ``fault`` a test may change at any time.

    "silent" reads and never answers. "idle" answers, but has no frames. "old version" refuses
    protocols after 1.19, and sends its settings in the older XML layout. "full" greets with an
    error.
    """

    def __init__(self, bodies: Sequence[str], up_axis: str = "+Z", port: int = 0) -> None:
        self.bodies, self.up_axis = list(bodies), up_axis
        self.smoothing = "No filter"
        self.rate_hz = 300
        self.tracks_bodies = True
        """Whether 6DOF tracking is among the real-time actions. If not, every body is lost."""
        self.fault: Fault | None = None
        self._last = _packet(_NO_MORE_DATA, b"")
        self._clients: dict[socket.socket, bool] = {}
        """Whether each is streaming."""
        self._lock = threading.RLock()
        self._listener = socket.create_server(("127.0.0.1", port))
        self._listener.settimeout(0.05)
        self.port: int = self._listener.getsockname()[1]
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._accept, name="simulated QTM", daemon=True)
        self._thread.start()

    @property
    def clients(self) -> int:
        return len(self._clients)

    def send(self, frames: Sequence[tuple[float, int, Sequence[Body]]]) -> bool:
        """Stream frames, each a time, a number and its bodies. Return whether anyone gets them."""
        packets = [
            _frame(time_s, number, bodies if self.tracks_bodies else [None] * len(bodies))
            for time_s, number, bodies in frames
        ]
        with self._lock:
            self._last = packets[-1] if packets else self._last
            listening = [c for c, streams in self._clients.items() if streams and self._live]
            for client in listening:
                with suppress(OSError):
                    client.sendall(b"".join(packets))
        return bool(listening and packets)

    def change_bodies(self, bodies: Sequence[str]) -> None:
        with self._lock:
            self.bodies = list(bodies)
            for client in self._clients:
                client.sendall(_packet(_EVENT, bytes([_SETTINGS_CHANGED])))

    def drop_links(self) -> None:
        with self._lock:
            for client in list(self._clients):
                self._clients[client] = False
                with suppress(OSError):
                    client.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._closing.set()
        self._thread.join()
        self._listener.close()
        self.drop_links()

    @property
    def _live(self) -> bool:
        return self.fault in (None, "old version", "from file")

    def _accept(self) -> None:
        while not self._closing.is_set():
            with suppress(TimeoutError):
                client, _ = self._listener.accept()
                client.settimeout(None)
                client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                threading.Thread(
                    target=self._serve, args=(client,), name="simulated QTM", daemon=True
                ).start()

    def _serve(self, client: socket.socket) -> None:
        with self._lock:
            self._clients[client] = False
        with client, client.makefile("rb") as reader:
            with suppress(OSError):
                if self.fault == "full":
                    client.sendall(
                        _text(_ERROR, "Connection refused. Max number of clients reached.")
                    )
                    reader.read(8)
                elif self.fault != "silent":
                    client.sendall(_text(_COMMAND, "QTM RT Interface connected"))
                while self.fault not in ("hangs up", "full") and len(head := reader.read(8)) == 8:
                    words = reader.read(struct.unpack("<II", head)[0] - 8)[:-1].decode().split()
                    with self._lock:
                        if self.fault != "silent":
                            client.sendall(self._answer(client, [word.lower() for word in words]))
            with self._lock:
                del self._clients[client]

    def _answer(self, client: socket.socket, words: list[str]) -> bytes:
        match words:
            case ["version", number] if self.fault == "old version" and int(number[2:]) > 19:
                return _text(_ERROR, "Version NOT supported")
            case ["version", number]:
                return _text(_COMMAND, f"Version set to {number}")
            case ["getstate"]:
                return _packet(
                    _EVENT, bytes([_FROM_FILE if self.fault == "from file" else _CONNECTED])
                )
            case ["getparameters", *parts]:
                return _text(_XML, self._settings("general" in parts))
            case ["streamframes", "allframes", "6dres"]:
                self._clients[client] = True
                return self._last if self._live else _packet(_NO_MORE_DATA, b"")
        return _text(_ERROR, "Parse Error")

    def _settings(self, with_general: bool) -> str:
        if self.fault == "old version":
            count, options = f"<Bodies>{len(self.bodies)}</Bodies>", ""
        else:
            count = ""
            options = f"<Enabled>true</Enabled><Filter Preset={quoteattr(self.smoothing)}/>"
        bodies = [f"<Body><Name>{escape(name)}</Name>{options}</Body>" for name in self.bodies]
        general = (
            f"<General><Frequency>{self.rate_hz}</Frequency>"
            "<Processing_Actions><Track6DOF>true</Track6DOF></Processing_Actions>"
            f"<RealTime_Processing_Actions><Track6DOF>{str(self.tracks_bodies).lower()}</Track6DOF>"
            "</RealTime_Processing_Actions></General>"
        )
        return (
            f"<QTM_Parameters>{general if with_general else ''}"
            f"<The_3D><AxisUpwards>{self.up_axis}</AxisUpwards></The_3D>"
            f"<The_6D>{count}{''.join(bodies)}</The_6D></QTM_Parameters>"
        )


def _frame(time_s: float, number: int, bodies: Sequence[Body]) -> bytes:
    rows = b"".join(_LOST if body is None else struct.pack("<13f", *body) for body in bodies)
    component = struct.pack("<IIihh", 16 + len(rows), _SIX_D_RESIDUAL, len(bodies), 0, 0) + rows
    return _packet(_DATA, struct.pack("<qII", round(time_s * 1e6), number, 1) + component)


def _text(kind: int, text: str) -> bytes:
    return _packet(kind, text.encode("utf-8") + b"\0")


def _packet(kind: int, body: bytes) -> bytes:
    return struct.pack("<II", 8 + len(body), kind) + body
