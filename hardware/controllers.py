"""The VR controllers' buttons, through SteamVR's action manifest."""

from pathlib import Path
from typing import Any

from belieflab.hardware.keyboard import KeyEvent, Press, PressTracker

MANIFEST = Path(__file__).absolute().parent / "steamvr" / "actions.json"
JOBS = ("respond", "left", "right", "pause")
FAMILIES = {"knuckles": "index", "oculus_touch": "quest"}
"""SteamVR's types of controller whose buttons have other names than the Vive wand's."""
_SET = "/actions/main"


class Buttons:
    """Reports button presses under the names in ``JOBS``, as the rig's keys are named."""

    def __init__(self, openvr: Any) -> None:
        self.active = False
        """Whether a controller that has these buttons is switched on."""
        self._input, self._input_error = openvr.VRInput(), openvr.error_code.InputError
        self._input.setActionManifestPath(str(MANIFEST))
        # This must be a ctypes array. Given a list, the bindings silently send an empty set.
        self._sets = (openvr.VRActiveActionSet_t * 1)()
        self._sets[0].ulActionSet = self._input.getActionSetHandle(_SET)
        self._actions = {name: self._input.getActionHandle(f"{_SET}/in/{name}") for name in JOBS}
        self._tracker = PressTracker()

    def poll(self, now_s: float) -> list[Press]:
        try:
            self._input.updateActionState(self._sets)
            states = [self._input.getDigitalActionData(one, 0) for one in self._actions.values()]
        except self._input_error:  # There are no data until SteamVR has loaded the bindings.
            self.active = False
            return []
        events, active = [], {}
        for name, state in zip(self._actions, states, strict=True):
            active[name], down = bool(state.bActive), bool(state.bActive and state.bState)
            if down != (name in self._tracker.held_since_s):
                # SteamVR's time of the change is valid only in the frame in which it happened.
                offset_s = min(state.fUpdateTime, 0) if state.bChanged else 0
                events.append(KeyEvent(name, down, now_s + offset_s))
        self.active = active["respond"] and active["left"] and active["right"]
        return self._tracker.feed(events)
