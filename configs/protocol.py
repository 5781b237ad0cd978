"""What every experiment's protocol has."""

from typing import ClassVar

from pydantic import BaseModel, ConfigDict

from belieflab.configs.devices import Device
from belieflab.configs.settings import Name, Settings


class Cell(BaseModel):
    """One cell of the design: the condition and the counterbalancing that a participant gets."""

    model_config = ConfigDict(frozen=True)

    condition: str | None = None
    counterbalance: dict[str, int] = {}
    """For each counterbalanced list, by how many positions it is rotated."""


class Protocol(Settings):
    """An experiment's settings, which decide what a participant sees and does."""

    label_settings: ClassVar[tuple[str, ...]] = ()
    """The settings whose text is a label. An export leaves any other text out."""

    experiment: str
    version: Name
    display: str

    def remarks(self) -> list[str]:
        """Return warnings about settings that are allowed, but probably not intended."""
        return []

    def devices(self) -> frozenset[Device]:
        """List what the experiment needs beyond a screen and a keyboard."""
        return frozenset()

    def cells(self) -> list[Cell]:
        """List the cells of the design, over which participants are balanced."""
        return [Cell()]
