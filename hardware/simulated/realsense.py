"""A simulated D435: a software device inside the real ``pyrealsense2``."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from unittest import mock

import numpy as np

from belieflab.hardware.simulated.hands import (
    BASELINE_M,
    LENS,
    SIZE_PX,
    HandPose,
    as_measured,
    true_depth,
)

RATE_HZ = 30
SERIAL = "000000000435"
UNIT_M = 0.0005
"""Deliberately not the usual millimetre, so that code which assumes that fails its tests."""
_RECONNECT_S = 15.0
_HOLES_WITHOUT_EMITTER = 0.8


class RealSense:
    def __init__(self, random: np.random.Generator) -> None:
        self.plugged_in = True
        self.stalled = False
        self.blocked_s = 0.0
        """How long the library would have held up its caller, looking for an unplugged camera."""
        self.options = {"visual_preset": 0.0, "emitter_enabled": 1.0, "enable_auto_exposure": 1.0}
        """They stay as the last program left them, until the camera is unplugged."""
        self.frames = 0
        self._random = random
        self.sensor: Any = None
        self._kept: list[Any] = []
        self.show(HandPose(0.0, sides=()))

    def show(self, hands: HandPose) -> None:
        self._depth_m = true_depth(hands)

    def send(self, time_s: float) -> None:
        """Take one frame, if a pipeline is listening."""
        if self.stalled or not self.plugged_in or not self.streaming:
            return
        frame = self._rs.software_video_frame()
        raw = np.round(as_measured(self._depth_m, self._random) / UNIT_M).astype(np.uint16)
        if not self.sensor.get_option(self._rs.option.emitter_enabled):
            raw[self._random.random(raw.shape) < _HOLES_WITHOUT_EMITTER] = 0  # Skin has no texture.
        self.frames += 1
        frame.pixels, frame.bpp, frame.stride = raw, 2, 2 * SIZE_PX[0]
        frame.timestamp, frame.frame_number, frame.depth_units = 1000 * time_s, self.frames, UNIT_M
        frame.domain = self._rs.timestamp_domain.hardware_clock
        frame.profile = self._profile.as_video_stream_profile()
        self.sensor.on_video_frame(frame)

    @property
    def streaming(self) -> bool:
        return self.sensor is not None and bool(self.sensor.get_active_streams())

    @contextmanager
    def installed(self) -> Iterator[None]:
        """Let every new context find this device, and no real one."""
        import pyrealsense2

        self._rs: Any = pyrealsense2
        real_context = self._rs.context

        def context(_: str) -> Any:
            software_only = int(self._rs.product_line.sw_only) | int(self._rs.product_line.any)
            made = real_context(f'{{"dds": false, "device-mask": {software_only}}}')
            if self.plugged_in:
                # A context holds a software device weakly, so something else must keep it.
                made.set_devices_changed_callback(
                    lambda event: self._kept.append(event.get_new_devices())
                )
                self._kept.append(self._device())
                self._kept[-1].add_to(made)
            return made

        camera = self

        class Pipeline(self._rs.pipeline):  # type: ignore[name-defined, misc]
            """A wait in vain for an unplugged camera tries three times to start it again."""

            def try_wait_for_frames(self, timeout_ms: int = 5000) -> Any:
                came, frames = super().try_wait_for_frames(timeout_ms)
                if not came and not camera.plugged_in:
                    camera.blocked_s += _RECONNECT_S
                return came, frames

        with mock.patch.multiple(pyrealsense2, context=context, pipeline=Pipeline):
            try:
                yield
            finally:
                self.sensor = None
                self._kept.clear()

    def _device(self) -> Any:
        rs = self._rs
        device, lens, stream = rs.software_device(), rs.intrinsics(), rs.video_stream()
        device.register_info(rs.camera_info.name, "Simulated D435")
        device.register_info(rs.camera_info.serial_number, SERIAL)
        lens.width, lens.height = stream.width, stream.height = SIZE_PX
        lens.fx, lens.fy, lens.ppx, lens.ppy = LENS.fx, LENS.fy, LENS.cx, LENS.cy
        stream.type, stream.fmt, stream.fps, stream.bpp = rs.stream.depth, rs.format.z16, RATE_HZ, 2
        stream.intrinsics = lens
        sensor = device.add_sensor("Depth")
        self._profile = sensor.add_video_stream(stream)
        sensor.add_read_only_option(rs.option.depth_units, UNIT_M)
        sensor.add_read_only_option(rs.option.stereo_baseline, 1000 * BASELINE_M)
        for name, value in self.options.items():
            sensor.add_option(getattr(rs.option, name), rs.option_range(0, 5, 1, 1))
            sensor.set_option(getattr(rs.option, name), value)
        self.sensor = sensor
        return device
