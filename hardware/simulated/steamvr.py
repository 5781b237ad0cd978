"""A simulated SteamVR. It takes the native loader's place, behind the real ``openvr`` bindings.

The bindings call it through their own function tables, as they would call Valve's runtime.
"""

import ctypes
import json
import platform
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any
from unittest import mock

import numpy as np

from belieflab.configs.errors import UserError
from belieflab.physics.optics import Matrix, pose, rotation

TANGENTS = ((-1.39, 1.05, -1.32, 1.1), (-1.08, 1.41, -1.3, 1.12))
"""Left, right, bottom and top of each eye. Both are off centre, in both directions."""
_CANT_RAD = 0.02
_HMD, _CONTROLLER = 0, 3
_NO_FOCUS, _ALREADY_SUBMITTED, _NO_ACTIVE_SET = 101, 108, 8
_RUNNING, _ROTATION_ONLY = 200, 300


class SteamVr:
    """The simulated runtime. Scripts and tests set its attributes to change the room's state."""

    def __init__(
        self, size_px: tuple[int, int], refresh_hz: float, next_frame: Callable[[], None]
    ) -> None:
        self.size_px, self.refresh_hz, self.ipd_m = size_px, refresh_hz, 0.064
        self.head: Matrix | None = np.eye(4)
        self.controller: Matrix | None = None
        self.origin: Matrix = np.eye(4)
        """From the space of ``head`` and ``controller`` to the standing space."""
        self.pressed: set[str] = set()
        """Such as "trigger/click" and "trackpad/west"."""
        self.events: deque[int] = deque()
        self.present = self.focused = True
        self.connected = self.quit_acknowledged = False
        self.frames = self.repeated_frames = 0
        self.on_submit: Callable[[int, int], None] = lambda *_: None
        """Gets each eye and its texture's name in OpenGL."""
        self.failure: BaseException | None = None
        """What went wrong in a callback, where ctypes would swallow it."""
        self._next_frame = next_frame
        self._token, self._standing = 0, False
        self._submitted: set[int] = set()
        self._handles: list[str] = []
        self._bound: dict[str, str] = {}
        self._down: set[str] = set()
        self._changed: set[str] = set()
        self._callbacks: list[Any] = []

    def eye_to_head(self, eye: int) -> Matrix:
        side = 2 * eye - 1
        return pose((side * self.ipd_m / 2, 0.0, 0.015), rotation(1, -side * _CANT_RAD))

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
            VR_ShutdownInternal=lambda: setattr(self, "connected", False),
            VR_GetInitToken=lambda: self._token,
            VR_IsInterfaceVersionValid=lambda version: b"FnTable:" + version in tables,
            VR_GetGenericInterface=lambda name, _: ctypes.addressof(tables[name]),
        )
        with mock.patch.object(openvr, "_openvr", loader):
            yield

    def _init(self, *_: object) -> None:
        self.connected, self._standing, self._bound = True, False, {}
        self._token = object()  # type: ignore[assignment]  # Any new value makes the bindings ask again.

    def _interfaces(self) -> dict[str, dict[str, Callable[..., Any]]]:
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
                "getStringTrackedDeviceProperty": self._model,
                "pollNextEvent": self._poll,
                "acknowledgeQuit_Exiting": lambda: setattr(self, "quit_acknowledged", True),
            },
            "IVRCompositor": {
                "setTrackingSpace": lambda space: setattr(self, "_standing", space == 1),
                "waitGetPoses": self._wait,
                "submit": self._submit,
                "getCumulativeStats": self._stats,
            },
            "IVRInput": {
                "setActionManifestPath": self._read_manifest,
                "getActionSetHandle": self._handle,
                "getActionHandle": self._handle,
                "updateActionState": self._update,
                "getDigitalActionData": self._button,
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
        }
        error[0] = 0 if name in known else self._vr.TrackedProp_UnknownProperty
        return known.get(name, 0.0)

    def _model(self, _: int, __: int, buffer: int | None, size: int, error: Any) -> int:
        text = b"Simulated headset\0"
        error[0] = self._vr.TrackedProp_BufferTooSmall if size < len(text) else 0
        if buffer and not error[0]:
            ctypes.memmove(buffer, text, len(text))
        return len(text)

    def _poll(self, event: Any, _: int) -> bool:
        if waiting := bool(self.events):
            event[0].eventType = self.events.popleft()
        return waiting

    def _wait(self, poses: Any, count: int, *_: object) -> int:
        self._next_frame()
        self._submitted.clear()
        seated = np.eye(4) if self._standing else pose((0.0, -1.2, 0.0), np.eye(3))
        for index, own in ((_HMD, self.head), (_CONTROLLER, self.controller)):
            if index < count:
                # A device that is out of sight keeps a valid pose, which has only its rotation.
                poses[index].bPoseIsValid = poses[index].bDeviceIsConnected = True
                poses[index].eTrackingResult = _ROTATION_ONLY if own is None else _RUNNING
                if own is not None:
                    _put_matrix(
                        [poses[index].mDeviceToAbsoluteTracking], seated @ self.origin @ own
                    )
        return 0 if self.focused else _NO_FOCUS

    def _submit(self, eye: int, texture: Any, bounds: Any, _: int) -> int:
        if not self.focused or eye in self._submitted:
            return _ALREADY_SUBMITTED if self.focused else _NO_FOCUS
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

    def _read_manifest(self, path: bytes) -> None:
        manifest_path = Path(path.decode("utf-8"))
        if not manifest_path.is_absolute():
            raise ValueError("SteamVR takes no relative path to a manifest.")
        manifest = json.loads(manifest_path.read_bytes())
        declared = {action["name"] for action in manifest["actions"]}
        (binding,) = (
            b for b in manifest["default_bindings"] if b["controller_type"] == "vive_controller"
        )
        sets = json.loads(manifest_path.with_name(binding["binding_url"]).read_bytes())["bindings"]
        self._bound = {
            f"{source['path'].rpartition('/')[2]}/{part}": action["output"]
            for own in sets.values()
            for source in own["sources"]
            for part, action in source["inputs"].items()
            if action["output"] in declared
        }

    def _handle(self, name: bytes, out: Any) -> None:
        self._handles.append(name.decode("utf-8"))
        out[0] = len(self._handles)

    def _update(self, sets: Any, _: int, count: int) -> int:
        if not (count and sets[0].ulActionSet):
            return _NO_ACTIVE_SET
        down = {self._bound[part] for part in self.pressed.copy() if part in self._bound}
        self._down, self._changed = down, down ^ self._down
        return 0

    def _button(self, handle: int, state: Any, *_: int) -> None:
        action = self._handles[handle - 1]
        state[0].bActive = self.controller is not None and action in self._bound.values()
        state[0].bState, state[0].bChanged = action in self._down, action in self._changed


def _put(pointers: Any, values: Any) -> None:
    for pointer, value in zip(pointers, values, strict=True):
        pointer[0] = value


def _put_matrix(out: Any, matrix: Matrix) -> int:
    np.asarray(out[0].m)[:] = matrix[:3]
    return ctypes.addressof(out[0])
