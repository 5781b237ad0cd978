"""The simulated SteamVR's input system, which reads an application's manifest and bindings."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

_WAND = ("trigger", "trackpad", "application_menu", "grip")
PARTS: dict[str, dict[str, tuple[str, ...]]] = {
    "vive_controller": {"left": _WAND, "right": _WAND},
    "knuckles": dict.fromkeys(
        ("left", "right"), ("trigger", "trackpad", "thumbstick", "a", "b", "grip")
    ),
    "oculus_touch": {
        "left": ("trigger", "joystick", "x", "y", "grip"),
        "right": ("trigger", "joystick", "a", "b", "grip"),
    },
    "holographic_controller": dict.fromkeys(("left", "right"), (*_WAND, "joystick")),
    "gamepad": dict.fromkeys(("left", "right"), ()),
}
"""What each type of controller has, in each hand."""
_NO_ACTIVE_SET, _NO_DATA = 8, 13


class SteamVrInput:
    def __init__(self, now: Callable[[], float], pressed: Callable[[], set[str] | None]) -> None:
        """``pressed`` gives the parts that are down, or None if the controller is off."""
        self.controller_type, self.hand = "vive_controller", "right"
        self.loading_s = 0.0
        """How long after an application has named its manifest the actions have no data."""
        self._now, self._pressed = now, pressed
        self._loaded_s = 0.0
        self._handles: list[str] = []
        self._bound: dict[tuple[str, str], dict[str, str]] = {}
        self._down: set[str] = set()
        self._changed: set[str] = set()

    def functions(self) -> dict[str, Callable[..., Any]]:
        return {
            "setActionManifestPath": self._read_manifest,
            "getActionSetHandle": self._handle,
            "getActionHandle": self._handle,
            "updateActionState": self._update,
            "getDigitalActionData": self._button,
        }

    def _read_manifest(self, path: bytes) -> None:
        manifest_path = Path(path.decode("utf-8"))
        if not manifest_path.is_absolute():
            raise ValueError("SteamVR takes no relative path to a manifest.")
        manifest = json.loads(manifest_path.read_bytes())
        declared = {action["name"] for action in manifest["actions"]}
        files = {one["controller_type"]: one["binding_url"] for one in manifest["default_bindings"]}
        self._bound, self._loaded_s = {}, self._now() + self.loading_s
        for kind, hands in PARTS.items():
            if (chosen := kind if kind in files else "generic") not in files:
                continue
            binding = json.loads(manifest_path.with_name(files[chosen]).read_bytes())
            if binding["controller_type"] != chosen:
                raise ValueError(f"{files[chosen]} is for another controller than {chosen}.")
            for source in (one for own in binding["bindings"].values() for one in own["sources"]):
                *_, hand, _, part = source["path"].split("/")
                for name, action in source["inputs"].items():
                    if part in hands[hand] and action["output"] in declared:
                        bound = self._bound.setdefault((kind, hand), {})
                        bound[f"{part}/{name}"] = action["output"]

    @property
    def _actions(self) -> dict[str, str]:
        return self._bound.get((self.controller_type, self.hand), {})

    def _handle(self, name: bytes, out: Any) -> None:
        self._handles.append(name.decode("utf-8"))
        out[0] = len(self._handles)

    def _update(self, sets: Any, _: int, count: int) -> int:
        if not (count and sets[0].ulActionSet):
            return _NO_ACTIVE_SET
        down = {self._actions[part] for part in self._pressed() or () if part in self._actions}
        self._down, self._changed = down, down ^ self._down
        return 0

    def _button(self, handle: int, state: Any, *_: int) -> int:
        if self._now() < self._loaded_s:
            return _NO_DATA
        action = self._handles[handle - 1]
        state[0].bActive = self._pressed() is not None and action in self._actions.values()
        state[0].bState, state[0].bChanged = action in self._down, action in self._changed
        return 0
