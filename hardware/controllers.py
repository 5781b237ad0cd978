"""The VR controllers' buttons, through SteamVR's action manifest."""

from pathlib import Path
from typing import Any

from belieflab.hardware.keyboard import KeyEvent, Press, PressTracker

MANIFEST = Path(__file__).absolute().with_name("steamvr_actions.json")
JOBS = ("respond", "left", "right", "pause")
_SET = "/actions/main"


class Buttons:
    """Reports button presses under the names in ``JOBS``, as the rig's keys are named."""

    def __init__(self, openvr: Any) -> None:
        self.active = False
        """Whether a controller that has these buttons is switched on."""
        self._input = openvr.VRInput()
        self._input.setActionManifestPath(str(MANIFEST))
        # This must be a ctypes array. Given a list, the bindings silently send an empty set.
        self._sets = (openvr.VRActiveActionSet_t * 1)()
        self._sets[0].ulActionSet = self._input.getActionSetHandle(_SET)
        self._actions = {name: self._input.getActionHandle(f"{_SET}/in/{name}") for name in JOBS}
        self._tracker = PressTracker()

    def poll(self, now_s: float) -> list[Press]:
        self._input.updateActionState(self._sets)
        events, active = [], {}
        for name, action in self._actions.items():
            state = self._input.getDigitalActionData(action, 0)
            active[name], down = bool(state.bActive), bool(state.bActive and state.bState)
            if down != (name in self._tracker.held_since_s):
                # SteamVR's time of the change is valid only in the frame in which it happened.
                offset_s = min(state.fUpdateTime, 0) if state.bChanged else 0
                events.append(KeyEvent(name, down, now_s + offset_s))
        self.active = active["respond"] and active["left"] and active["right"]
        return self._tracker.feed(events)
