"""What every experiment's protocol has."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from belieflab.configs.devices import Device
from belieflab.configs.settings import Name, Settings


class Cell(BaseModel):
    """The place in a design that one participant fills."""

    model_config = ConfigDict(frozen=True)

    condition: str | None = None
    counterbalance: dict[str, int] = {}
    """By how many places each counterbalanced list is rotated."""


class Protocol(Settings):
    """The settings that decide what a participant meets."""

    label_settings: ClassVar[tuple[str, ...]] = ()
    """The settings whose text is a label. An export leaves any other text out."""

    experiment: str
    version: Name
    display: str

    def remarks(self) -> list[str]:
        """Point out what is allowed, but probably not meant."""
        return []

    def devices(self) -> frozenset[Device]:
        """List what the experiment needs beyond a screen and a keyboard."""
        return frozenset()

    def cells(self) -> list[Cell]:
        """List the places that participants are spread over."""
        return [Cell()]
