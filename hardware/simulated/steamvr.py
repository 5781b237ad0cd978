"""A simulated SteamVR. It takes the native loader's place, behind the real ``openvr`` bindings.

The bindings call it through their own function tables, as they would call Valve's runtime.
"""

import ctypes
import json
import platform
import sys
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.hardware.play_area import PlayArea
from belieflab.hardware.simulated.steamvr_input import SteamVrInput
from belieflab.physics.optics import Matrix, pose, rotation

TANGENTS = ((-1.39, 1.05, -1.32, 1.1), (-1.08, 1.41, -1.3, 1.12))
"""Left, right, bottom and top of each eye. Both are off centre, in both directions."""
_CANT_RAD = 0.02
_HMD, _CONTROLLER = 0, 3
_NO_FOCUS, _ALREADY_SUBMITTED = 101, 108
_RUNNING_START_S, _VSYNC_TO_PHOTONS_S = 0.003, 0.011
_SHARED_KEY = "system.generated.python.exe"
_RUNNING, _ROTATION_ONLY = 200, 300


class SteamVr:
    """The simulated runtime. Scripts and tests set its attributes to change the room's state."""

    def __init__(
        self,
        size_px: tuple[int, int],
        refresh_hz: float,
        next_frame: Callable[[], None],
        now: Callable[[], float],
    ) -> None:
        self.size_px, self.refresh_hz, self.ipd_m = size_px, refresh_hz, 0.064
        self.head: Matrix | None = np.eye(4)
        self.head_velocity_m_s = np.zeros(3)
        """Render poses are predicted with it, to the time at which their frame will be seen."""
        self.extra_predicted_frames = 0
        """SteamVR predicts further ahead for an application that is slow."""
        self.controller: Matrix | None = None
        self.origin: Matrix = np.eye(4)
        """From the space of ``head`` and ``controller`` to the standing space."""
        self.play_area: PlayArea | None = None
        self.chaperone_state = 1
        self.pressed: set[str] = set()
        """Such as "trigger/click" and "trackpad/west"."""
        self.input = SteamVrInput(
            now, lambda: None if self.controller is None else self.pressed.copy()
        )
        self.events: deque[int] = deque()
        self.handover_s = 0.0
        """How long SteamVR Home keeps the focus, from an application's first frame."""
        self.dashboard_open = False
        self.put_down_s: float | None = None
        """Since when nobody has worn or moved the headset."""
        self.settings: dict[tuple[str, str], float] = {
            ("power", "turnOffScreensTimeout"): 5.0,
            ("power", "pauseCompositorOnStandby"): False,  # As the manual asks. It comes as True.
        }
        self.app_key = _SHARED_KEY
        """Bindings and settings are kept under it."""
        self.manifests: dict[Path, list[str]] = {}
        """The applications that are registered."""
        self.present = self.focused = True
        self.connected = self.quit_acknowledged = False
        self.frames = self.repeated_frames = 0
        self.on_submit: Callable[[int, int], None] = lambda *_: None
        """Gets each eye and its texture's name in OpenGL."""
        self.on_shutdown: Callable[[], None] = lambda: None
        """Stands for the runtime's deleting its objects in the current OpenGL context."""
        self.failure: BaseException | None = None
        """What went wrong in a callback, where ctypes would swallow it."""
        self._next_frame, self._now = next_frame, now
        self._first_frame_s: float | None = None
        self._token, self._standing = 0, False
        self._submitted: set[int] = set()
        self._callbacks: list[Any] = []

    def eye_to_head(self, eye: int) -> Matrix:
        side = 2 * eye - 1
        apart_m = self.ipd_m / self.settings.get((self.app_key, "worldScale"), 1.0)
        return pose((side * apart_m / 2, 0.0, 0.015), rotation(1, -side * _CANT_RAD))

    @staticmethod
    def pixels(texture: int, size_px: tuple[int, int]) -> Any:
        """Read a submitted texture as RGB by row and column, with the top row first."""
        import moderngl

        content = moderngl.get_context().external_texture(texture, size_px, 4, 0, "f1").read()
        return np.frombuffer(content, np.uint8).reshape(*size_px[::-1], 4)[::-1, :, :3]

    @contextmanager
    def installed(self) -> Iterator[None]:
        if platform.machine().lower() not in ("x86_64", "amd64"):
            raise UserError(
                "The simulated SteamVR needs an x86-64 processor, as the real one does."
            )
        import openvr

        self._vr = openvr
        tables = {
            f"FnTable:{getattr(openvr, f'{name}_Version')}".encode(): self._table(name, functions)
            for name, functions in self._interfaces().items()
        }
        loader = SimpleNamespace(
            VR_IsRuntimeInstalled=lambda: True,
            VR_IsHmdPresent=lambda: self.present,
            VR_InitInternal2=self._init,
            VR_ShutdownInternal=self._shut_down,
            VR_GetInitToken=lambda: self._token,
            VR_IsInterfaceVersionValid=lambda version: b"FnTable:" + version in tables,
            VR_GetGenericInterface=lambda name, _: ctypes.addressof(tables[name]),
        )
        with mock.patch.object(openvr, "_openvr", loader):
            yield

    def _init(self, *_: object) -> None:
        self.connected, self._standing = True, False
        self.app_key, self._first_frame_s = _SHARED_KEY, None
        self._token = object()  # type: ignore[assignment]  # Any new value makes the bindings ask again.

    def _shut_down(self) -> None:
        self.connected = False
        self.on_shutdown()

    @property
    def _standby(self) -> bool:
        idle_s = 0.0 if self.put_down_s is None else self._now() - self.put_down_s
        return idle_s > self.settings["power", "turnOffScreensTimeout"]

    @property
    def _has_focus(self) -> bool:
        waited_s = 0.0 if self._first_frame_s is None else self._now() - self._first_frame_s
        return self.focused and waited_s >= self.handover_s

    def _interfaces(self) -> dict[str, dict[str, Callable[..., Any]]]:
        settings: dict[str, Any] = {"getFloat": self._setting, "getBool": self._setting}
        return {
            "IVRSystem": {
                "getRecommendedRenderTargetSize": lambda *out: _put(out, self.size_px),
                "getProjectionRaw": lambda eye, *out: _put(out, TANGENTS[eye]),
                "getEyeToHeadTransform": lambda out, eye: _put_matrix(out, self.eye_to_head(eye)),
                "getRawZeroPoseToStandingAbsoluteTrackingPose": lambda out: _put_matrix(
                    out, self.origin
                ),
                "getTrackedDeviceClass": lambda index: {_HMD: 1, _CONTROLLER: 2}.get(index, 4),
                "getFloatTrackedDeviceProperty": self._number,
                "getStringTrackedDeviceProperty": self._text,
                "getTrackedDeviceActivityLevel": lambda _: 3 if self._standby else 1,
                "getTimeSinceLastVsync": self._since_vsync,
                "isInputAvailable": lambda: not self.dashboard_open,
                "pollNextEvent": self._poll,
                "acknowledgeQuit_Exiting": lambda: setattr(self, "quit_acknowledged", True),
            },
            "IVRChaperone": {
                "getCalibrationState": lambda: self.chaperone_state,
                "getPlayAreaRect": self._play_area,
            },
            "IVRCompositor": {
                "setTrackingSpace": lambda space: setattr(self, "_standing", space == 1),
                "waitGetPoses": self._wait,
                "submit": self._submit,
                "getCumulativeStats": self._stats,
                "getFrameTiming": self._timing,
            },
            "IVRInput": self.input.functions(),
            "IVRSettings": settings,
            "IVRApplications": {
                "addApplicationManifest": self._add_application,
                "removeApplicationManifest": self._remove_application,
                "identifyApplication": self._identify,
            },
        }

    def _table(self, name: str, functions: dict[str, Callable[..., Any]]) -> Any:
        table = getattr(self._vr, f"{name}_FnTable")()
        for field, declared in table._fields_:
            if field in functions:
                kind = declared
                if declared._restype_ is self._vr.HmdMatrix34_t:
                    # A callback cannot return a struct. On x86-64 that is a hidden first pointer.
                    out = ctypes.POINTER(declared._restype_)
                    kind = ctypes.CFUNCTYPE(ctypes.c_void_p, out, *declared._argtypes_)
                elif field == "getStringTrackedDeviceProperty":  # To write into its buffer.
                    types = [
                        ctypes.c_void_p if t is ctypes.c_char_p else t for t in declared._argtypes_
                    ]
                    kind = ctypes.CFUNCTYPE(declared._restype_, *types)
                self._callbacks.append(kind(self._recording_failures(functions[field])))
                setattr(table, field, ctypes.cast(self._callbacks[-1], declared))
        return table

    def _recording_failures(self, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            try:
                if not self.connected:
                    raise RuntimeError("OpenVR was called after its shutdown.")
                return function(*arguments) or 0
            except BaseException as error:
                self.failure = self.failure or error
                return 0

        return call

    def _number(self, _: int, name: int, error: Any) -> float:
        known = {
            self._vr.Prop_UserIpdMeters_Float: self.ipd_m,
            self._vr.Prop_DisplayFrequency_Float: self.refresh_hz,
            self._vr.Prop_SecondsFromVsyncToPhotons_Float: _VSYNC_TO_PHOTONS_S,
        }
        error[0] = 0 if name in known else self._vr.TrackedProp_UnknownProperty
        return known.get(name, 0.0)

    def _text(self, _: int, name: int, buffer: int | None, size: int, error: Any) -> int:
        text = {
            self._vr.Prop_ModelNumber_String: "Simulated headset",
            self._vr.Prop_ControllerType_String: self.input.controller_type,
        }[name].encode() + b"\0"
        error[0] = self._vr.TrackedProp_BufferTooSmall if size < len(text) else 0
        if buffer and not error[0]:
            ctypes.memmove(buffer, text, len(text))
        return len(text)

    def _play_area(self, quad: Any) -> bool:
        if self.play_area is not None:
            corners_m = self.play_area.corners_m() @ self.origin[:3, :3].T + self.origin[:3, 3]
            for corner, own in zip(quad[0].vCorners, corners_m, strict=True):
                corner.v[:] = own.tolist()
        return self.play_area is not None

    def _poll(self, event: Any, _: int) -> bool:
        if waiting := bool(self.events):
            event[0].eventType = self.events.popleft()
        return waiting

    def _wait(self, poses: Any, count: int, *_: object) -> int:
        if self._first_frame_s is None:
            self._first_frame_s = self._now()
        self._next_frame()
        self._submitted.clear()
        if self._standby and self.settings["power", "pauseCompositorOnStandby"]:
            self.repeated_frames += 8  # A paused compositor lets few frames through.
        frames_ahead = 1 + self.extra_predicted_frames
        ahead_s = _RUNNING_START_S + frames_ahead / self.refresh_hz + _VSYNC_TO_PHOTONS_S
        predicted = pose(self.head_velocity_m_s * ahead_s, np.eye(3))
        head = None if self.head is None else predicted @ self.head
        seated = np.eye(4) if self._standing else pose((0.0, -1.2, 0.0), np.eye(3))
        for index, own in ((_HMD, head), (_CONTROLLER, self.controller)):
            if index < count:
                # A headset that is out of sight keeps a valid pose, which has only its rotation.
                on = index == _HMD or own is not None
                poses[index].bPoseIsValid = poses[index].bDeviceIsConnected = on
                poses[index].eTrackingResult = _ROTATION_ONLY if own is None else _RUNNING
                if own is not None:
                    _put_matrix(
                        [poses[index].mDeviceToAbsoluteTracking], seated @ self.origin @ own
                    )
        return 0 if self._has_focus else _NO_FOCUS

    def _submit(self, eye: int, texture: Any, bounds: Any, _: int) -> int:
        if not self._has_focus or eye in self._submitted:
            return _ALREADY_SUBMITTED if self._has_focus else _NO_FOCUS
        if texture[0].eType != self._vr.TextureType_OpenGL or bounds[0].uMax != 1:
            raise ValueError("Expected the whole of an OpenGL texture.")
        self._submitted.add(eye)
        if eye == self._vr.Eye_Right:
            self.frames += 1
        self.on_submit(eye, texture[0].handle)
        return 0

    def _stats(self, stats: Any, size: int) -> None:
        if size == ctypes.sizeof(stats[0]):
            stats[0].m_nNumReprojectedFrames = self.repeated_frames

    def _timing(self, timing: Any, _: int) -> bool:
        timing[0].m_nReprojectionFlags = self.extra_predicted_frames << 4
        return True

    def _since_vsync(self, seconds: Any, _: Any) -> bool:
        seconds[0] = 1 / self.refresh_hz - _RUNNING_START_S
        return True

    def _setting(self, section: bytes, name: bytes, error: Any) -> float:
        key = section.decode(), name.decode()
        error[0] = 0 if key in self.settings else self._vr.VRSettingsError_UnsetSettingHasNoDefault
        return self.settings.get(key, 0)

    def _add_application(self, path: bytes, temporary: bool) -> None:
        """An entry whose program does not exist is skipped, and no error says so."""
        file = Path(path.decode("utf-8"))
        program = "binary_path_windows" if sys.platform == "win32" else "binary_path_linux"
        self.manifests[file] = [
            entry["app_key"]
            for entry in json.loads(file.read_bytes())["applications"]
            if (file.parent / entry[program]).is_file() and not temporary
        ]

    def _remove_application(self, path: bytes) -> None:
        del self.manifests[Path(path.decode("utf-8"))]

    def _identify(self, _: int, key: bytes) -> int:
        if not any(key.decode() in keys for keys in self.manifests.values()):
            return int(self._vr.VRApplicationError_UnknownApplication)
        self.app_key = key.decode()
        return 0


def _put(pointers: Any, values: Any) -> None:
    for pointer, value in zip(pointers, values, strict=True):
        pointer[0] = value


def _put_matrix(out: Any, matrix: Matrix) -> int:
    np.asarray(out[0].m)[:] = matrix[:3]
    return ctypes.addressof(out[0])
