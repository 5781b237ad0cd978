"""A design's factors, as a protocol declares them."""

import re
from collections.abc import Collection, Iterator, Mapping
from itertools import product
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from belieflab.configs.errors import suggest
from belieflab.configs.settings import Name, Settings

Varies = Literal["between", "visit", "block", "trial"]
Levels = dict[str, str]
"""A level for each of some factors, by the factor's name."""

MOST_LEVELS = 100
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
# Analyses and exports give columns of these names a meaning of their own.
_TAKEN = (
    *("target", "response", "level", "choice", "practice", "steps", "event", "line", "crc"),
    *("participant_id", "protocol", "number", "random", "earlier", "stimulus", "trial_number"),
    *("copy", "dict", "json", "schema", "validate", "construct"),
)
_TIME = r"(day|week|month|visit|session|time|tag|woche|sitzung)"
_POINT_IN_TIME = re.compile(
    r"first|second|third|fourth|fifth|last|early|late|before|after|baseline|follow.?up|retention"
    rf"|(pre|mid|post)(.?test)?|({_TIME}|block|t).?[0-9]+",
    re.IGNORECASE,
)


class Factor(Settings):
    """One factor of a design. See docs/designs.md."""

    varies: Varies
    levels: Annotated[dict[Name, dict[str, Any]], Field(min_length=2, max_length=MOST_LEVELS)]
    """The settings that each level changes. A list of names changes none."""
    order: Literal["balanced", "fixed"] | None = None
    """Of visits or blocks. Without it, it is fixed if the factor names times, and else balanced."""
    instructions: dict[Name, Annotated[str, Field(min_length=1, max_length=2000)]] = Field(
        default_factory=dict
    )
    """What the participant reads as a level begins."""
    observed: bool = False
    """Whether people bring their level along, as patients and controls do."""
    announce: bool = False
    """Whether the terminal tells the experimenter the level before a session."""

    @model_validator(mode="before")
    @classmethod
    def _take_a_list_of_names(cls, given: Any) -> Any:
        if isinstance(given, dict) and isinstance(levels := given.get("levels"), list | tuple):
            if not all(isinstance(one, str | int | float) for one in levels):
                raise ValueError(
                    "a list of levels has only names. For settings, write levels.NAME = { ... }"
                )
            _check_level_names([str(one).strip() for one in levels])
            return given | {"levels": {str(one): {} for one in levels}}
        return given

    @model_validator(mode="after")
    def _check_options(self) -> Self:
        _check_level_names(list(self.levels))
        for option, given, kinds in (
            ("order", self.order, ("visit", "block")),
            ("instructions", self.instructions, ("between", "visit", "block")),
            ("observed", self.observed, ("between",)),
            ("announce", self.announce, ("between", "visit", "block")),
        ):
            if given and self.varies not in kinds:
                raise ValueError(f"'{option}' does not apply where varies = '{self.varies}'")
        for level in self.instructions.keys() - self.levels.keys():
            raise ValueError(
                f"instructions: there is no level '{level}'. {suggest(level, self.levels)}"
            )
        if self.instructions and (
            lacking := [n for n in self.levels if n not in self.instructions]
        ):
            raise ValueError(f"instructions: '{lacking[0]}' has none. Give each level its own")
        return self


Factors = Mapping[str, Factor]


def with_stated_order(name: str, factor: Factor) -> Factor:
    """Fill in the order of visits or blocks. Nobody can have their second day first."""
    if factor.order or factor.varies not in ("visit", "block"):
        return factor
    names_times = all(map(_POINT_IN_TIME.fullmatch, factor.levels))
    is_fixed = names_times or re.fullmatch(_TIME, name, re.IGNORECASE)
    return factor.model_copy(update={"order": "fixed" if is_fixed else "balanced"})


def varying(factors: Factors, *kinds: Varies) -> dict[str, Factor]:
    return {name: factor for name, factor in factors.items() if factor.varies in kinds}


def crossed(factors: Factors) -> list[Levels]:
    """List every combination of levels. The first factor changes most slowly."""
    combinations = product(*(factor.levels for factor in factors.values()))
    return [dict(zip(factors, levels, strict=True)) for levels in combinations]


def orders(factors: Factors, kind: Literal["visit", "block"]) -> list[list[Levels]]:
    """List the orders in which participants go through the visits, or through the blocks.

    Factors with a fixed order change most slowly. The crossed levels of the others follow a row
    of a balanced Latin square.
    """
    own = varying(factors, kind)
    fixed = crossed({name: one for name, one in own.items() if one.order == "fixed"})
    balanced = crossed({name: one for name, one in own.items() if one.order != "fixed"})
    return [
        [outer | balanced[index] for outer in fixed for index in row]
        for row in balanced_latin_square(len(balanced))
    ]


def balanced_latin_square(size: int) -> list[list[int]]:
    """Return rows in which each item is in each place, and follows each other, equally often.

    This is the design of Williams (1949). An odd size needs each row backward as well.
    """
    first = [(place + 1) // 2 if place % 2 else -(place // 2) for place in range(size)]
    rows = [[(item + row) % size for item in first] for row in range(size)]
    return rows + [row[::-1] for row in rows] if size % 2 and size > 1 else rows


def cell_label(levels: Mapping[str, str]) -> str:
    """Put levels into words such as "group=trained, day=second"."""
    return ", ".join(f"{name}={level}" for name, level in levels.items())


def dotted(table: Mapping[str, Any], start: str = "") -> Iterator[tuple[str, Any]]:
    """Yield each value in nested tables, with the key that ``--set`` would give it."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{start}{key}.")
        else:
            yield f"{start}{key}", value


def _check_level_names(names: list[str]) -> None:
    folded = [name.casefold() for name in names]
    for name in names:
        if folded.count(name.casefold()) > 1:
            raise ValueError(f"two levels are called '{name}'. Give each its own name")
        if re.search(r"[=,\x00-\x1f]", name) or name.casefold() in ("na", "n/a", "nan"):
            raise ValueError(
                f"a level cannot be called {name!r:.70}. Leave out commas and equals signs, and "
                "names that tables use for a missing value"
            )


def check_factor_name(name: str, columns: Collection[str] = (), what: str = "factor") -> None:
    """Raise a ValueError unless the name can be that of a column, and stand in a formula."""
    if not _NAME.fullmatch(name) or name.startswith("model_"):
        raise ValueError(
            f"a {what} cannot be called {name!r:.50}. Begin with a letter, and use up to 40 "
            "letters, digits and underscores"
        )
    if name.casefold() in (one.casefold() for one in (*_TAKEN, *columns)):
        raise ValueError(
            f"a {what} becomes a column of the tables, and '{name}' is in use there. Give the "
            f"{what} another name"
        )
