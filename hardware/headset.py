"""A SteamVR headset, through ``openvr``. Poses are in SteamVR's standing space."""

import ctypes
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from math import inf
from typing import Any

import numpy as np

from belieflab.hardware.controllers import Buttons
from belieflab.hardware.faults import DeviceError, DeviceFault
from belieflab.hardware.keyboard import Press
from belieflab.hardware.play_area import PlayArea, read_play_area
from belieflab.hardware.steamvr import application
from belieflab.physics.optics import Eye, Matrix, from_rows, frustum

_TIMEOUT_S = 0.5
_IDLE_FRAME_S = 1 / 60
_SLOW_LOOK_EVERY_S = 0.25
_RUNNING_START_S = 0.003
_ORIGIN_TOLERANCE = 0.001
_QUIT = DeviceFault("SteamVR has quit", "Start it again, and then go on.")
_NO_FOCUS = DeviceFault("another VR program has the headset", "Close that program.")
_DASHBOARD = DeviceFault(
    "SteamVR's dashboard is open", "Close it with the controller's system button."
)
_NO_POSE = DeviceFault(
    "the headset is not tracked", "Check its cable, and what hides the base stations."
)
STAY_AWAKE = (
    "In SteamVR's settings, under Startup / Shutdown and Power Management, switch off 'Pause VR "
    "when headset is idle'."
)
_STANDBY = DeviceFault("the headset is in standby", f"Move it, or put it on. {STAY_AWAKE}")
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
        self.head_s = 0.0
        """The time for which SteamVR has predicted ``head``: when its frame will be seen."""
        self.controller_type = ""
        """SteamVR's name for the controller that is on, or that was on last."""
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
        self._connection = ExitStack()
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
            self._noting_failure(self._read_state)
            self._noting_failure(self._read_frame)
        if self._failure is not None:
            self.head, self.head_s = None, self._now()
            time.sleep(_IDLE_FRAME_S)

    def controllers(self) -> list[Matrix]:
        """Return the pose of each controller that is tracked."""
        if self._failure is not None:
            return []
        tracked = (
            (i, pose) for i, own in enumerate(self._poses) if (pose := self._pose(own)) is not None
        )
        return [pose for i, pose in tracked if self._is_controller(i)]

    def play_area(self) -> PlayArea:
        """Return the floor that is free to walk on, or raise if SteamVR does not know it."""
        return read_play_area(self._vr)

    def fault(self) -> DeviceFault | None:
        """Say what is wrong. Until the first good frame, something always is."""
        if self._failure is _QUIT:
            return _QUIT
        fault = self._failure or (_DASHBOARD if self._dashboard else None)
        if fault is None and self._now() - self._tracked_s > _TIMEOUT_S:
            fault = _NO_POSE
        if self._standby and (fault is not None or self.pause_after_s() is not None):
            return _STANDBY
        return fault or (self.controller_fault() if self._controller_needed else None)

    def controller_fault(self) -> DeviceFault | None:
        if self._now() - self._controller_seen_s <= _TIMEOUT_S:
            return None
        if not self._controller_on:
            return _NO_CONTROLLER
        return DeviceFault(
            f"the VR controller ({self.controller_type}) has no bindings for belieflab",
            "While this runs, bind its four actions under SteamVR's Manage Controller Bindings.",
        )

    def pause_after_s(self) -> float | None:
        """Return how long the headset may lie still before its frames stop, if they ever do."""
        return None if self._failure is _QUIT else application.pause_after_s(self._vr)

    def retry(self) -> None:
        """Reconnect after SteamVR has quit. This is never automatic, since it restarts SteamVR."""
        if self._failure is _QUIT:
            self._connect()
            self.wait()
            self.origin_moved = True

    def close(self) -> None:
        if self._failure is not _QUIT:
            self._failure = _QUIT
            self._connection.close()

    def _connect(self) -> None:
        vr = self._vr
        if not vr.isRuntimeInstalled():
            raise DeviceError("SteamVR is not installed", "Install it from Steam, and run it once.")
        if not vr.isHmdPresent():
            raise DeviceError("SteamVR finds no headset", "Check its cables and its link box.")
        try:
            with ExitStack() as connection:
                connection.callback(vr.shutdown)
                self._system = vr.init(vr.VRApplication_Scene)
                connection.enter_context(application.registered(vr))
                application.check_world_scale(vr)
                self._compositor = vr.VRCompositor()
                self._compositor.setTrackingSpace(vr.TrackingUniverseStanding)
                self._buttons = Buttons(vr)
                self._read_display()
                self._origin = self._read_origin()
                self._connection = connection.pop_all()
        except vr.OpenVRError as error:
            raise DeviceError(
                f"SteamVR did not start ({str(error) or type(error).__name__})",
                "Start or update SteamVR, and wait until it shows the headset in colour.",
            ) from error
        self._failure = None
        self._dashboard = self._standby = self._controller_on = False
        self._repeats: int | None = None
        self._tracked_s = self._controller_seen_s = self._looked_s = -inf

    def _read_display(self) -> None:
        vr = self._vr
        self.size_px: tuple[int, int] = self._system.getRecommendedRenderTargetSize()
        self.model = self._system.getStringTrackedDeviceProperty(0, vr.Prop_ModelNumber_String)
        self.refresh_hz = self._property(vr.Prop_DisplayFrequency_Float)
        self._to_photons_s = 0.0
        with suppress(vr.error_code.TrackedPropertyError):  # Not every driver says.
            self._to_photons_s = self._property(vr.Prop_SecondsFromVsyncToPhotons_Float)
        self._read_eyes()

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
        now_s, was_active = self._now(), self._buttons.active
        self.head, self.presses = self._pose(self._poses[0]), self._buttons.poll(now_s)
        self.head_s = now_s + self._prediction_s()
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
        if now_s - self._looked_s > _SLOW_LOOK_EVERY_S or self._buttons.active != was_active:
            self._looked_s = now_s
            self._read_controller_type()
            origin = self._read_origin()  # Some runtimes move it without an event.
            if np.abs(origin - self._origin).max() > _ORIGIN_TOLERANCE:
                self._origin, self.origin_moved = origin, True

    def _prediction_s(self) -> float:
        """Return how far ahead the poses were predicted, by the formula of Valve's developers.

        The wait ends just before a refresh. The frame is drawn in the next, sent to the panel after
        it, and then lit.
        """
        frame_s = 1 / self.refresh_hz
        known, since_s, _ = self._system.getTimeSinceLastVsync()
        to_refresh_s = frame_s - since_s if known else _RUNNING_START_S
        if to_refresh_s > frame_s / 2:  # The wait ended late, and that refresh has passed.
            to_refresh_s -= frame_s
        flags = self._compositor.getFrameTiming()[1].m_nReprojectionFlags
        extra_frames = (flags & self._vr.VRCompositor_PredictionMask) >> 4
        return float(to_refresh_s + (1 + extra_frames) * frame_s + self._to_photons_s)

    def _read_state(self) -> None:
        level = self._system.getTrackedDeviceActivityLevel(0)
        self._standby = level == self._vr.k_EDeviceActivityLevel_Standby
        self._dashboard = not self._system.isInputAvailable()

    def _read_controller_type(self) -> None:
        vr, self._controller_on = self._vr, False
        for index, pose in enumerate(self._poses):
            if pose.bDeviceIsConnected and self._is_controller(index):
                self._controller_on = True
                with suppress(vr.error_code.TrackedPropertyError):  # It is still starting.
                    self.controller_type = self._system.getStringTrackedDeviceProperty(
                        index, vr.Prop_ControllerType_String
                    )
                return

    def _is_controller(self, index: int) -> bool:
        kind = self._system.getTrackedDeviceClass(index)
        return bool(kind == self._vr.TrackedDeviceClass_Controller)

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
        left, right = (eye.eye_to_world[:3, 3] for eye in self._eyes)
        self.ipd_m = float(np.linalg.norm(right - left))

    def _read_origin(self) -> Matrix:
        return from_rows(self._system.getRawZeroPoseToStandingAbsoluteTrackingPose().m)

    def _property(self, name: int) -> float:
        return float(self._system.getFloatTrackedDeviceProperty(0, name))

    def _pose(self, pose: Any) -> Matrix | None:
        tracked = pose.eTrackingResult == self._vr.TrackingResult_Running_OK
        if tracked and pose.bPoseIsValid and pose.bDeviceIsConnected:
            return from_rows(pose.mDeviceToAbsoluteTracking.m)
        return None
