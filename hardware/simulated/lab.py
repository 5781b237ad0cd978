"""Simulated devices that share one clock, and a script that moves the simulated person.

By default the clock is simulated too, and advances only from frame to frame. So a session gives the
same result on a busy PC, and the time in which the script only waits is skipped.
"""

import threading
import time
from collections.abc import Callable, Collection, Generator, Iterator
from contextlib import ExitStack, closing, contextmanager
from math import ceil, sin

import numpy as np

from belieflab.configs.devices import Device
from belieflab.configs.rig import Rig, load_rig
from belieflab.hardware.simulated import realsense, table
from belieflab.hardware.simulated.cameras import TABLE_TO_ROOM, Cameras
from belieflab.hardware.simulated.steamvr import SteamVr
from belieflab.physics.optics import Matrix, pose, rotation

Script = Generator[float, None, None]
"""A generator that acts, and yields the seconds to wait. 0 waits for the next frame."""

ROOM_TO_VR = pose((-0.5, 0.01, 1.1), rotation(1, -2.2) @ rotation(2, 0.01))
TABLE_TO_VR = ROOM_TO_VR @ TABLE_TO_ROOM
STANDING = TABLE_TO_VR @ pose((0.05, 0.8, 0.75), rotation(0, -0.5))
SEATED = pose((0.4, 1.18, -0.3), rotation(1, 0.9) @ rotation(0, -0.2))
_LONGEST_FRAME_S = 0.2
_TIMEOUT_S = 2.0


class Lab:
    """The simulated lab. Given a real clock as ``now``, it runs in real time on its own thread."""

    def __init__(
        self,
        devices: Collection[Device],
        seed: int = 0,
        mass_kg: float = 0.3,
        friction: float = 0.2,
        eye_px: tuple[int, int] = (108, 120),
        now: Callable[[], float] | None = None,
    ) -> None:
        self.devices, self.random = devices, np.random.default_rng(seed)
        self.time_s = 0.0
        self.skipping = now is None
        self.keys: set[str] = set()
        """The experimenter's keys that are down."""
        self.tracker_heard_s: Callable[[], float] | None = None
        """The time stamp of the last frame that the client has taken in. The clock waits for it."""
        self.table = table.SimulatedTable(mass_kg, friction)
        self.vr = SteamVr(eye_px, 90.0, self.next_frame, self.now)
        self.posture: Matrix = STANDING if "tracker" in devices else SEATED
        self.vr.head, self.vr.controller = (
            self.posture,
            self.posture @ pose((0.2, -0.4, -0.3), np.eye(3)),
        )
        self._real_now, self._zero_s = now, now() if now else 0.0
        self._script: Script | None = None
        self._wake_s = self._exposed_s = 0.0
        self._lock, self._closing = threading.RLock(), threading.Event()

    def now(self) -> float:
        return self._real_now() if self._real_now else self.time_s

    def rig(self) -> Rig:
        """Return the rig file that someone would write for this lab, before calibrating."""
        rig = load_rig().model_copy(update={"name": "simulated"})
        if "tracker" not in self.devices:
            return rig
        sizes = {"length_m": table.LENGTH_M, "height_m": table.HEIGHT_M}
        tracker = rig.tracker.model_copy(update={"port": self.cameras.server.port})
        return rig.model_copy(
            update={"tracker": tracker, "table": rig.table.model_copy(update=sizes)}
        )

    def act(self, script: Script | None) -> None:
        """Replace the running script."""
        with self._lock:
            if self._script is not None:
                self._script.close()
            self._script, self._wake_s = script, self.time_s

    def next_frame(self) -> None:
        frame_s = 1 / (self.vr.refresh_hz if "headset" in self.devices else realsense.RATE_HZ)
        if self._real_now is not None:
            now_s = self._real_now()
            due_s = now_s + frame_s - (now_s - self._zero_s) % frame_s
            while (left_s := due_s - self._real_now()) > 0:  # The clock may be a slowed one.
                time.sleep(max(left_s, 0.0005))
            return
        idle_s = min(self._wake_s - self.time_s, _LONGEST_FRAME_S) if self._script else 0.1
        frames = max(ceil(idle_s / frame_s - 1e-6), 1) if self.skipping else 1
        self._advance_to(self.time_s + frame_s * frames)

    def raise_failure(self) -> None:
        """Raise an error from a ctypes callback, where it would otherwise be swallowed."""
        if (failure := self.vr.failure) is not None:
            self.vr.failure = None
            raise failure

    @contextmanager
    def running(self) -> Iterator["Lab"]:
        with ExitStack() as stack:
            if "headset" in self.devices:
                stack.enter_context(self.vr.installed())
            if "tracker" in self.devices:
                self.cameras = Cameras(self.table, self.random.spawn(1)[0])
                stack.enter_context(closing(self.cameras.server))
            if "camera" in self.devices:
                self.camera = realsense.RealSense(self.random.spawn(1)[0])
                stack.enter_context(self.camera.installed())
            thread = threading.Thread(target=self._run_by_itself, name="simulated lab", daemon=True)
            thread.start()
            stack.callback(thread.join)
            stack.callback(self._closing.set)
            yield self

    def _run_by_itself(self) -> None:
        """Follow the real clock, or else only send each new camera pipeline its first frame."""
        started: object = None
        while not self._closing.wait(0.003 if self._real_now else 0.02):
            if self._real_now is not None:
                self._advance_to(self._real_now() - self._zero_s)
            elif (
                "camera" in self.devices
                and self.camera.streaming
                and self.camera.sensor is not started
            ):
                started = self.camera.sensor
                time.sleep(0.05)
                with self._lock:
                    self.camera.send(self.time_s)

    def _advance_to(self, time_s: float) -> None:
        with self._lock:
            self.time_s = time_s
            if "tracker" in self.devices and self.cameras.advance_to(time_s):
                self._wait_for_client()
            if self.vr.head is not None:
                sway = pose(
                    (0.01 * sin(1.1 * time_s), 0.003 * sin(2.3 * time_s), 0.0),
                    rotation(1, 0.02 * sin(0.7 * time_s)),
                )
                self.vr.head = self.posture @ sway
            if self._script is not None and time_s >= self._wake_s - 1e-9:
                self._wake_s = time_s + next(self._script, np.inf)
            if "camera" in self.devices and time_s - self._exposed_s >= 0.99 / realsense.RATE_HZ:
                self._exposed_s = time_s
                self.camera.send(time_s)

    def _wait_for_client(self) -> None:
        sent_s, until_s = (
            self.cameras.time_s - self.cameras.restarted_s,
            time.monotonic() + _TIMEOUT_S,
        )
        while self.tracker_heard_s and not self._real_now and time.monotonic() < until_s:
            if abs(self.tracker_heard_s() - sent_s) < 1e-5:
                return
            time.sleep(1e-5)
