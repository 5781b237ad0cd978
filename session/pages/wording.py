"""The pages that every experiment has, in the terms of whatever the participant holds."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from belieflab.configs.devices import Device
from belieflab.configs.rig import Keys
from belieflab.configs.texts import NAMED_KEY, Texts, fill, shipped_texts
from belieflab.hardware.controllers import JOBS
from belieflab.hardware.faults import DeviceFault
from belieflab.hardware.keyboard import US_SIGNS
from belieflab.session.scenes.scene import Scene, page

ORIGIN_MOVED = DeviceFault("the VR origin has moved", "The virtual room needs a new alignment.")
_NUMBER_PAD_SIGNS = {"num_add": "+", "num_subtract": "-", "num_multiply": "*", "num_divide": "/"}


@dataclass(frozen=True)
class Wording:
    keys: Keys
    devices: Collection[Device] = ()
    texts: Texts = field(default_factory=shipped_texts)
    controller: str = ""
    """The family of the VR controller, if the texts may have other words for its buttons."""
    labels: Mapping[str, str] = field(default_factory=dict)
    """What the keyboard has on its keys, by PsychoPy's names for them."""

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
        """Put in ``{key}`` for the response key, and ``{left}`` and the like for the others.

        ``{key:z}`` is the key that PsychoPy calls z, which need not bear a Z.
        """
        return NAMED_KEY.sub(lambda named: self.key_label(named[1]), fill(text, self._names))

    def key_label(self, key: str) -> str:
        """Name a key as the keyboard labels it, unless the texts have a name for it."""
        texts, label = self.texts, self.labels.get(key) or US_SIGNS.get(key, key)
        capitals = label.upper() if len(label.upper()) == len(label) else label  # Not ß as SS.
        if key.startswith("num_"):
            label = _NUMBER_PAD_SIGNS.get(key, capitals.removeprefix("NUM_"))
            entries = [f"keys.{key}", "keys.number_pad", "keys.other"]
        elif len(label) == 1 and not label.isalnum():
            entries = [f"keys.{key}", "keys.sign", "keys.other"]
        else:
            label, entries = capitals, [f"keys.{key}", "keys.other"]
        if (entry := next(one for one in entries if one in texts.entries)) == "keys.other":
            label = capitals
        return texts(entry, name=label)

    def for_experimenter(self, text: str) -> str:
        """Put the keyboard's keys into an English text, whatever the participant reads or holds."""
        return Wording(self.keys, labels=self.labels).fill(text)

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
        footer = self.for_experimenter("{key} tries again. {quit}, twice, stops the session.")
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
            if "controller" in self.devices and job in JOBS:
                own = f"controller.{self.controller}_{job}"
                names[job] = self.texts(own if own in self.texts.entries else f"controller.{job}")
            else:
                names[job] = self.key_label(key)
        return names | {"key": names["respond"]}
