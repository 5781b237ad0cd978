"""What every experiment's protocol has."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import BaseModel, ConfigDict, Field, field_validator

from belieflab.configs.devices import Device
from belieflab.configs.factors import Factor, Levels, check_factor_name, with_stated_order
from belieflab.configs.settings import Name, Settings


class Cell(BaseModel):
    """One cell of the design: a participant's condition, counterbalancing and groups."""

    model_config = ConfigDict(frozen=True)

    condition: str | None = None
    counterbalance: dict[str, int] = {}
    """For each counterbalanced list, by how many positions it is rotated. Under "visits" and
    "blocks", the row of their Latin square."""
    levels: Levels = {}
    """Of the factors that vary between people."""


class Protocol(Settings):
    """An experiment's settings, which decide what a participant sees and does."""

    label_settings: ClassVar[tuple[str, ...]] = ()
    """The settings whose text is a label. An export leaves any other text out."""
    fixed_in_sitting: ClassVar[tuple[str, ...]] = ("display",)
    """The settings that cannot change between blocks or trials, as they take setting up."""
    format_1_defaults: ClassVar[Mapping[str, object]] = {}
    """The defaults that have changed since format 1, as they stay for a study begun with it."""

    experiment: str
    version: Name
    display: str
    factors: Annotated[dict[str, Factor], Field(max_length=8)] = Field(default_factory=dict)
    taken_in_by_levels: dict[str, dict[str, Any]] = Field(default_factory=dict)
    """What was read from the files that levels name, for each combination of levels."""

    @field_validator("factors")
    @classmethod
    def _complete_factors(cls, factors: dict[str, Factor]) -> dict[str, Factor]:
        for name in factors:
            check_factor_name(name, factors.keys() - {name})
        return {name: with_stated_order(name, factor) for name, factor in factors.items()}

    def remarks(self) -> list[str]:
        """Return warnings about settings that are allowed, but probably not intended."""
        return []

    def devices(self) -> frozenset[Device]:
        """List what the experiment needs beyond a screen and a keyboard."""
        return frozenset()

    def cells(self) -> list[Cell]:
        """List the task's own conditions and counterbalancing, without those of the factors."""
        return [Cell()]
