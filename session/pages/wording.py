"""The pages that every experiment has, in the terms of whatever the participant holds."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property

from belieflab.configs.devices import Device
from belieflab.configs.rig import Keys
from belieflab.configs.texts import Texts, fill, shipped_texts
from belieflab.hardware.controllers import JOBS
from belieflab.hardware.faults import DeviceFault
from belieflab.session.scenes.scene import Scene, page

ORIGIN_MOVED = DeviceFault("the VR origin has moved", "The virtual room needs a new alignment.")


@dataclass(frozen=True)
class Wording:
    keys: Keys
    devices: Collection[Device] = ()
    texts: Texts = field(default_factory=shipped_texts)
    controller: str = ""
    """The family of the VR controller, if the texts may have other words for its buttons."""

    @property
    def hands_free(self) -> bool:
        """Whether the participant has neither keys nor buttons, so the experimenter presses."""
        return "headset" in self.devices and "controller" not in self.devices

    @property
    def go_on_hint(self) -> str:
        return self.say("go_on_hands_free" if self.hands_free else "go_on")

    @property
    def welcome_hint(self) -> str:
        if self.hands_free:
            return self.go_on_hint
        pause = self.say("pause_hint")
        return f"{self.go_on_hint} {pause[0].upper()}{pause[1:]}"

    @property
    def check_hint(self) -> str:
        spoken = self.devices and "controller" not in self.devices
        return self.say("check_hint_spoken" if spoken else "check_hint")

    def say(self, entry: str, /, **values: object) -> str:
        return self.fill(self.texts(entry, **values))

    def fill(self, text: str) -> str:
        """Put in ``{key}`` for the response key, and ``{left}`` and the like for the others."""
        return fill(text, self._names)

    def page(self, entry: str, footer: str | None = None) -> Scene:
        """Return the page of an entry that has a title."""
        footer = self.go_on_hint if footer is None else footer
        return page(self.say(f"{entry}_title"), self.say(entry), footer)

    def pause_page(self, fault_over: bool) -> Scene:
        body = self.say("trouble_over" if fault_over else "paused")
        return page(self.say("paused_title"), body, self.go_on_hint)

    def focus_page(self) -> Scene:
        return page(self.say("paused_title"), self.say("no_focus"), self.say("no_focus_hint"))

    def fault_page(self, fault: DeviceFault, can_go_on: bool) -> Scene:
        """The fault and its remedy are for the experimenter, and so in English."""
        keys = self.keys
        footer = (
            f"{keys.respond.upper()} tries again. {keys.quit.upper()}, twice, stops the session."
        )
        body = f"{self.say('trouble')}\n\n{fault}"
        return page(self.say("paused_title"), body, self.go_on_hint if can_go_on else footer)

    def void_page(self, advice: str | None) -> Scene:
        body = self.say("void") + (f"\n\n{self.say(advice)}" if advice else "")
        return page(self.say("void_title"), body, "" if self.hands_free else self.go_on_hint)

    def ready_page(self, greeting: str, experimenter_note: str) -> Scene:
        hint = self.go_on_hint if "headset" in self.devices else self.say("begin")
        return replace(
            page(self.say("ready_title"), self.fill(greeting), hint),
            experimenter_note=experimenter_note,
        )

    @cached_property
    def _names(self) -> dict[str, str]:
        names = {}
        for job, key in self.keys:
            entry = f"keys.{key}" if f"keys.{key}" in self.texts.entries else "keys.other"
            if "controller" in self.devices and job in JOBS:
                own = f"controller.{self.controller}_{job}"
                entry = own if own in self.texts.entries else f"controller.{job}"
            names[job] = self.texts(entry, name=key.upper())
        return names | {"key": names["respond"]}
