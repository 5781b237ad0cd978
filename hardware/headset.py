"""A SteamVR headset, through ``openvr``. Poses are in SteamVR's standing space."""

import ctypes
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from belieflab.hardware.controllers import Buttons
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.keyboard import Press
from belieflab.physics.optics import Eye, Matrix, from_rows, frustum

_TIMEOUT_S = 0.5
_IDLE_FRAME_S = 1 / 60
_ORIGIN_EVERY_S = 0.25
_ORIGIN_TOLERANCE = 0.001
_QUIT = DeviceFault("SteamVR has quit", "Start it again, and then go on.")
_NO_FOCUS = DeviceFault("another VR program has the headset", "Close that program.")
_DASHBOARD = DeviceFault(
    "SteamVR's dashboard is open", "Close it with the controller's system button."
)
_NO_POSE = DeviceFault(
    "the headset is not tracked", "Check its cable, and what hides the base stations."
)
_NO_CONTROLLER = DeviceFault("no VR controller answers", "Switch one on, or charge it.")


class Headset:
    """An open headset. For each frame: render from ``head``, then ``submit``, then ``wait``."""

    def __init__(self, now: Callable[[], float], controller_needed: bool = False) -> None:
        try:
            import openvr
        except OSError as error:
            raise DeviceError(
                f"OpenVR's library did not load ({error})",
                "SteamVR needs Windows or Linux on a PC.",
            ) from error
        self.head: Matrix | None = None
        self.presses: list[Press] = []
        """What the controllers' buttons did in the last frame."""
        self.dropped_frames = 0
        """How often the headset has had to show a frame again."""
        self.origin_moved = False
        self._vr, self._now, self._controller_needed = openvr, now, controller_needed
        self._poses = (openvr.TrackedDevicePose_t * openvr.k_unMaxTrackedDeviceCount)()
        self._event = openvr.VREvent_t()
        self._whole = openvr.VRTextureBounds_t(0, 0, 1, 1)
        self._failure: DeviceFault | None = None
        self._connect()

    def eyes(self, head: Matrix) -> list[Eye]:
        """Return the left and the right eye of a head, with the runtime's own projections."""
        return [Eye(head @ eye.eye_to_world, eye.projection) for eye in self._eyes]

    def submit(self, textures: tuple[int, int]) -> None:
        """Send the left and the right eye's RGBA textures, given by their OpenGL IDs."""
        if self._failure is not _QUIT:
            self._noting_failure(lambda: self._submit(textures))

    def wait(self) -> None:
        """Wait for the next frame, and read its poses, buttons and events."""
        self.presses = []
        if self._failure is not _QUIT:
            self._noting_failure(self._read_events)
        if self._failure is not _QUIT:
            self._failure = None
            self._noting_failure(self._read_frame)
        if self._failure is not None:
            self.head = None
            time.sleep(_IDLE_FRAME_S)

    def controllers(self) -> list[Matrix]:
        """Return the pose of each controller that is tracked."""
        if self._failure is not None:
            return []
        tracked = (
            (i, pose) for i, own in enumerate(self._poses) if (pose := self._pose(own)) is not None
        )
        wanted = self._vr.TrackedDeviceClass_Controller
        return [pose for i, pose in tracked if self._system.getTrackedDeviceClass(i) == wanted]

    def fault(self) -> DeviceFault | None:
        if self._failure or self._dashboard:
            return self._failure or _DASHBOARD
        if self._now() - self._tracked_s > _TIMEOUT_S:
            return _NO_POSE
        if self._controller_needed and self._now() - self._controller_seen_s > _TIMEOUT_S:
            return _NO_CONTROLLER
        return None

    def retry(self) -> None:
        """Reconnect after SteamVR has quit. This is never automatic, since it restarts SteamVR."""
        if self._failure is _QUIT:
            self._connect()
            self.wait()
            self.origin_moved = True

    def close(self) -> None:
        if self._failure is not _QUIT:
            self._failure = _QUIT
            self._vr.shutdown()

    def _connect(self) -> None:
        vr = self._vr
        if not vr.isRuntimeInstalled():
            raise DeviceError("SteamVR is not installed", "Install it from Steam, and run it once.")
        if not vr.isHmdPresent():
            raise DeviceError("SteamVR finds no headset", "Check its cables and its link box.")
        try:
            self._system = vr.init(vr.VRApplication_Scene)
            self._compositor = vr.VRCompositor()
            self._compositor.setTrackingSpace(vr.TrackingUniverseStanding)
            self._buttons = Buttons(vr)
            self.size_px: tuple[int, int] = self._system.getRecommendedRenderTargetSize()
            self.model = self._system.getStringTrackedDeviceProperty(0, vr.Prop_ModelNumber_String)
            self.refresh_hz = self._property(vr.Prop_DisplayFrequency_Float)
            self._read_eyes()
            self._origin, self._origin_read_s = self._read_origin(), self._now()
        except vr.OpenVRError as error:
            vr.shutdown()
            raise DeviceError(
                f"SteamVR did not start ({str(error) or type(error).__name__})",
                "Start or update SteamVR, and wait until it shows the headset in colour.",
            ) from error
        self._failure, self._dashboard = None, False
        self._repeats: int | None = None
        self._tracked_s = self._controller_seen_s = self._now()

    def _noting_failure(self, step: Callable[[], None]) -> None:
        try:
            step()
        except self._vr.error_code.CompositorError_DoNotHaveFocus:
            self._failure = _NO_FOCUS
        except self._vr.OpenVRError as error:
            self._failure = DeviceFault(
                f"SteamVR reports {type(error).__name__}", "Restart SteamVR."
            )
            raise DeviceError(self._failure.reason, self._failure.remedy) from error

    def _submit(self, textures: tuple[int, int]) -> None:
        vr = self._vr
        for eye, name in zip((vr.Eye_Left, vr.Eye_Right), textures, strict=True):
            texture = vr.Texture_t(int(name), vr.TextureType_OpenGL, vr.ColorSpace_Gamma)
            self._compositor.submit(eye, texture, self._whole)  # Its default, None, raises.

    def _read_frame(self) -> None:
        self._compositor.waitGetPoses(self._poses, None)
        now_s = self._now()
        self.head, self.presses = self._pose(self._poses[0]), self._buttons.poll(now_s)
        if self.head is not None:
            self._tracked_s = now_s
        if self._buttons.active:
            self._controller_seen_s = now_s
        stats = self._compositor.getCumulativeStats(
            ctypes.sizeof(self._vr.Compositor_CumulativeStats)
        )
        repeats = stats.m_nNumDroppedFrames + stats.m_nNumReprojectedFrames
        self.dropped_frames += max(
            repeats - (repeats if self._repeats is None else self._repeats), 0
        )
        self._repeats = repeats
        # Some runtimes move the origin without an event.
        if now_s - self._origin_read_s > _ORIGIN_EVERY_S:
            origin, self._origin_read_s = self._read_origin(), now_s
            if np.abs(origin - self._origin).max() > _ORIGIN_TOLERANCE:
                self._origin, self.origin_moved = origin, True

    def _read_events(self) -> None:
        vr = self._vr
        while self._system.pollNextEvent(self._event):
            kind = self._event.eventType
            if kind == vr.VREvent_Quit:
                self._system.acknowledgeQuit_Exiting()
                self.close()
                return
            if kind == vr.VREvent_IpdChanged:
                self._read_eyes()
            elif kind in (vr.VREvent_DashboardActivated, vr.VREvent_DashboardDeactivated):
                self._dashboard = kind == vr.VREvent_DashboardActivated
            elif kind in (
                vr.VREvent_ChaperoneUniverseHasChanged,
                vr.VREvent_SeatedZeroPoseReset,
                vr.VREvent_StandingZeroPoseReset,
            ):
                self._origin, self.origin_moved = self._read_origin(), True

    def _read_eyes(self) -> None:
        # getProjectionRaw labels the last two "top, bottom", but they are bottom and top. Its
        # matrix would map depth to 0..1, where OpenGL has -1..1.
        self._eyes = [
            Eye(
                from_rows(self._system.getEyeToHeadTransform(eye).m),
                frustum(*self._system.getProjectionRaw(eye)),
            )
            for eye in (self._vr.Eye_Left, self._vr.Eye_Right)
        ]
        self.ipd_m = self._property(self._vr.Prop_UserIpdMeters_Float)

    def _read_origin(self) -> Matrix:
        return from_rows(self._system.getRawZeroPoseToStandingAbsoluteTrackingPose().m)

    def _property(self, name: int) -> float:
        return float(self._system.getFloatTrackedDeviceProperty(0, name))

    def _pose(self, pose: Any) -> Matrix | None:
        tracked = pose.eTrackingResult == self._vr.TrackingResult_Running_OK
        if tracked and pose.bPoseIsValid and pose.bDeviceIsConnected:
            return from_rows(pose.mDeviceToAbsoluteTracking.m)
        return None
