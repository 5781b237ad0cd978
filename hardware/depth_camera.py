"""A RealSense depth camera, or a recording of one, through ``pyrealsense2``. Colour stays off."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from belieflab.configs.devices import Camera
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.physics.palms import Intrinsics

STALE_S = 1.0
_FIRST_FRAME_MS = 3000
_POLL_S = 0.002
# A camera keeps what the last program set, such as the Viewer. Preset 1 is "Default".
_OPTIONS = {"visual_preset": 1, "emitter_enabled": 1, "enable_auto_exposure": 1}
_PLUG = "Plug it into a USB 3 port, and close other programs that use it."
_STALLED = DeviceFault("the depth camera sends no frames", f"{_PLUG} Then go on.")
_ENDED = DeviceFault("the depth camera's recording has ended", "Go on to play it again.")


@dataclass(frozen=True, eq=False)
class DepthFrame:
    depth_m: NDArray[np.float32]
    """Indexed by row and column. It is 0 where no depth was measured."""
    lens: Intrinsics


class DepthCamera:
    """An open depth camera. The constructor waits for the first frame, or raises a DeviceError."""

    def __init__(self, settings: Camera, now: Callable[[], float]) -> None:
        try:
            import pyrealsense2
        except ImportError as error:
            raise DeviceError(
                f"the depth camera's library did not load ({error})",
                "It needs Windows, or Linux with libusb-1.0-0.",
            ) from error
        self._rs: Any = pyrealsense2
        self._settings, self._now = settings, now
        self._pipeline: Any = None
        self._waiting: DepthFrame | None = None
        self._scale_m = 0.0
        self.options: dict[str, float] = {}
        """The preset, the emitter and the exposure, as read back from a live camera."""
        self._start()

    def read(self, wait_ms: int = 50) -> DepthFrame | None:
        """Return the newest frame that has not been read, if one comes in time."""
        if self._waiting is not None:
            frame, self._waiting = self._waiting, None
            self._last_frame_s = self._now()
            return frame
        if self._pipeline is None:
            return None
        # The library's own waits look for an unplugged camera for 15 s, whatever their timeout.
        until_s = time.monotonic() + wait_ms / 1000
        try:
            while not (frames := self._pipeline.poll_for_frames()):
                if time.monotonic() >= until_s:
                    return None
                time.sleep(_POLL_S)
        except RuntimeError:  # fault() reports the missing frames.
            return None
        depth = frames.get_depth_frame()
        lens = depth.profile.as_video_stream_profile().intrinsics
        self._last_frame_s = self._now()
        # Copy the data: the camera stalls if we keep more than a few of its buffers.
        depth_m = np.multiply(np.asarray(depth.get_data()), self._scale_m, dtype=np.float32)
        return DepthFrame(depth_m, Intrinsics(lens.fx, lens.fy, lens.ppx, lens.ppy))

    def fault(self) -> DeviceFault | None:
        # No frames are read while instructions are shown, so try one before reporting a fault.
        if self._waiting is None and self._now() - self._last_frame_s > STALE_S:
            self._waiting = self.read()
            if self._waiting is None:
                return _ENDED if self._settings.recording else _STALLED
        return None

    def retry(self) -> None:
        if self.fault():
            self.close()
            self._start()

    def close(self) -> None:
        if self._pipeline is not None:
            with suppress(RuntimeError):
                self._pipeline.stop()
            self._pipeline = None

    def _start(self) -> None:
        rs, settings = self._rs, self._settings
        self._waiting, self._last_frame_s = None, self._now() - STALE_S
        context, config = rs.context('{"dds": false}'), rs.config()
        try:
            if settings.recording:
                if not Path(settings.recording).is_file():
                    reason = f"there is no depth recording {settings.recording}"
                    raise DeviceError(reason, "Correct camera.recording in the rig file.")
                config.enable_device_from_file(settings.recording, repeat_playback=False)
                config.enable_stream(rs.stream.depth)
            else:
                camera = self._find(context)
                self._set_options(camera.first_depth_sensor())
                config.enable_device(camera.get_info(rs.camera_info.serial_number))
                size_px = (settings.width_px, settings.height_px)
                config.enable_stream(rs.stream.depth, *size_px, rs.format.z16, settings.rate_hz)
            pipeline = rs.pipeline(context)
            if settings.recording:  # Else a slow reader would miss frames.
                config.resolve(
                    rs.pipeline_wrapper(pipeline)
                ).get_device().as_playback().set_real_time(False)
            device = pipeline.start(config).get_device()
            self._pipeline = pipeline
            self._scale_m = device.first_depth_sensor().get_depth_scale()
            self.name = Path(settings.recording).name or device.get_info(rs.camera_info.name)
        except RuntimeError as error:
            self.close()
            remedy = "Check that it is a RealSense recording with depth."
            if not settings.recording:
                remedy = f"{_PLUG} Check the size and the rate under [camera] in the rig file."
            raise DeviceError(f"the depth camera did not start ({error})", remedy) from error
        self._waiting = self.read(_FIRST_FRAME_MS)
        if self._waiting is None:
            self.close()
            raise DeviceError(_STALLED.reason, _PLUG)

    def _set_options(self, sensor: Any) -> None:
        self.options = {}
        for name, value in _OPTIONS.items():
            if sensor.supports(option := getattr(self._rs.option, name)):
                with suppress(RuntimeError):  # Some models lack the preset. The log shows that.
                    sensor.set_option(option, value)
                self.options[name] = sensor.get_option(option)

    def _find(self, context: Any) -> Any:
        """Return the camera. Without one, a pipeline would block 15 s."""
        serial_number = self._rs.camera_info.serial_number
        serials = {one.get_info(serial_number): one for one in context.query_devices()}
        wanted = [serial for serial in serials if self._settings.serial in ("", serial)]
        if not serials:
            raise DeviceError("no depth camera (RealSense) was found", _PLUG)
        if len(wanted) != 1:
            raise DeviceError(
                "it is unclear which depth camera to use",
                f"Set camera.serial in the rig file to one of: {', '.join(serials)}.",
            )
        return serials[wanted[0]]
