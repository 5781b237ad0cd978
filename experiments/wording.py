"""The pages that every experiment has, in the terms of whatever the participant holds."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from belieflab.configs.devices import Device
from belieflab.configs.rig import Keys
from belieflab.experiments.scene import Scene, page
from belieflab.hardware.controllers import BUTTON_NAMES
from belieflab.hardware.trouble import Trouble

ORIGIN_MOVED = Trouble("the VR origin has moved", "The virtual room needs a new alignment.")


@dataclass(frozen=True)
class Wording:
    keys: Keys
    devices: Collection[Device] = ()

    @property
    def hands_free(self) -> bool:
        """Whether the participant has neither keys nor buttons, so the experimenter presses."""
        return "headset" in self.devices and "controller" not in self.devices

    @property
    def go_on_hint(self) -> str:
        if self.hands_free:
            return f"Say when you are ready. (Experimenter: {self.name('respond')})"
        return f"Press {self.name('respond')} to go on."

    def name(self, job: str) -> str:
        if "controller" in self.devices and job in BUTTON_NAMES:
            return BUTTON_NAMES[job]
        return str(getattr(self.keys, job)).upper()

    def fill(self, text: str) -> str:
        """Put in ``{key}`` for the response key, and ``{left}`` and the like for the others."""
        for job, _ in self.keys:
            text = text.replace(f"{{{job}}}", self.name(job))
        return text.replace("{key}", self.name("respond"))

    def pause_hint(self) -> str:
        name = self.name("pause")
        return "" if self.hands_free else f"{name[0].upper()}{name[1:]} pauses at any time."

    def pause_page(self, trouble_over: str | None) -> Scene:
        body = f"All is well again. The pause began because {trouble_over}."
        return page("Paused", body if trouble_over else "Take your time.", self.go_on_hint)

    def focus_page(self) -> Scene:
        return page("Paused", "Another program has the keyboard.", "Click on this window.")

    def quit_page(self) -> Scene:
        body = (
            f"Press {self.name('quit')} again to stop.\n\n"
            "All finished trials are saved, and the session can be resumed."
        )
        return page("Stop the session?", body, self.go_on_hint)

    def trouble_page(self, trouble: Trouble, can_go_on: bool) -> Scene:
        keys = self.keys
        footer = (
            f"{keys.respond.upper()} tries again. {keys.quit.upper()}, twice, stops the session."
        )
        return page("Paused", str(trouble), self.go_on_hint if can_go_on else footer)

    def ready_page(self, greeting: str, aside: str) -> Scene:
        hint = (
            self.go_on_hint
            if "headset" in self.devices
            else f"Tap {self.name('respond')} to begin."
        )
        return replace(page("Ready?", greeting, hint), aside=aside)
