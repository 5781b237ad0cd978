"""The settings at each combination of levels, and checking them all as a protocol is loaded."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from copy import deepcopy
from functools import cache
from itertools import combinations
from math import prod
from typing import Any, TypeVar

from pydantic import BaseModel, create_model

from belieflab.configs.errors import UserError
from belieflab.configs.factors import (
    Factors,
    Levels,
    cell_label,
    check_factor_name,
    crossed,
    dotted,
    orders,
    varying,
)
from belieflab.configs.loader import assign, inline_toml
from belieflab.configs.protocol import Protocol

MOST_COMBINATIONS, MOST_VISITS_OR_BLOCKS, MOST_CELLS = 256, 32, 1024
_OF_THE_STUDY = ("experiment", "version", "factors", "taken_in_by_levels")
SomeProtocol = TypeVar("SomeProtocol", bound=Protocol)
Reader = Callable[[Sequence[str]], SomeProtocol]
"""Reads the protocol with some further ``KEY=VALUE`` pairs."""


def settings_at(protocol: Mapping[str, Any], levels: Levels) -> dict[str, Any]:
    """Return a stored protocol with the changes that some levels make. No file is read."""
    values, changing = deepcopy(dict(protocol)), {}
    for name, factor in protocol.get("factors", {}).items():
        if name in levels and (changes := factor["levels"][levels[name]]):
            changing[name] = levels[name]
            for key, value in dotted(changes):
                assign(values, key, deepcopy(value), "the session's protocol")
    return values | values.get("taken_in_by_levels", {}).get(cell_label(changing), {})


def distinct_levels(factors: Factors) -> list[Levels]:
    """List the combinations of levels, without the levels that change no setting."""
    changing = (
        {name: level for name, level in levels.items() if factors[name].levels[level]}
        for levels in crossed(factors)
    )
    return list({cell_label(levels): levels for levels in changing}.values())


def with_checked_levels(
    read: Reader[SomeProtocol], columns: Collection[str], origin: str
) -> SomeProtocol:
    """Read a protocol, and again at each combination of levels. Keep what their files hold."""
    protocol = read(())
    if not (factors := protocol.factors):
        return protocol
    try:
        for name in factors:
            check_factor_name(name, columns)
        _check_size(protocol)
        _check_changes(protocol)
    except ValueError as error:
        raise UserError(f"In {origin}: factors: {error}.") from error
    shared, taken_in = protocol.model_dump(mode="json"), {}
    # A session's own protocol has only the levels that hold throughout it.
    in_use = [*distinct_levels(factors), *distinct_levels(varying(factors, "between", "visit"))]
    for levels in sorted(filter(None, in_use), key=len):
        own = _read_at(read, protocol, levels).model_dump(mode="json")
        expected = settings_at(shared, levels)
        if from_files := {name: one for name, one in own.items() if one != expected.get(name)}:
            taken_in[cell_label(levels)] = from_files
    return protocol.model_copy(update={"taken_in_by_levels": taken_in})


@cache
def with_level_columns(
    record: type[BaseModel], levels: tuple[tuple[str, str | None], ...]
) -> type[BaseModel]:
    """Return a record with a column for each factor, which has one level as its default."""
    columns: dict[str, Any] = {name: (str | None, level) for name, level in levels}
    return create_model(record.__name__, __base__=record, __module__=record.__module__, **columns)


def _read_at(read: Reader[SomeProtocol], protocol: SomeProtocol, levels: Levels) -> SomeProtocol:
    changes = [
        change
        for name, level in levels.items()
        for change in dotted(protocol.factors[name].levels[level])
    ]
    where = f"Where {cell_label(levels)}"
    try:
        own = read([f"{key}={inline_toml(value).as_string()}" for key, value in changes])
    except UserError as error:
        problem = str(error).replace(" with --set", "").replace("In --set: ", "")
        problem = problem.replace("In --set ", "").removeprefix("In ")
        raise UserError(f"{where}: {problem}") from error
    if own.cells() != protocol.cells():
        raise UserError(
            f"{where}: {', '.join(key for key, _ in changes)} would change which conditions and "
            "counterbalancing there are. Those are crossed with the factors, so set them for all."
        )
    return own


def _check_size(protocol: Protocol) -> None:
    def count(factors: Factors) -> int:
        return prod(len(factor.levels) for factor in factors.values())

    factors = protocol.factors
    for number, most, what in (
        (count(factors), MOST_COMBINATIONS, "combinations of levels"),
        (count(varying(factors, "visit")), MOST_VISITS_OR_BLOCKS, "visits"),
        (count(varying(factors, "block")), MOST_VISITS_OR_BLOCKS, "blocks"),
    ):
        if number > most:
            raise ValueError(f"there are {number:,} {what}, and can be {most}. Take some out")
    cells = len(protocol.cells()) * count(varying(factors, "between"))
    cells *= len(orders(factors, "visit")) * len(orders(factors, "block"))
    if cells > MOST_CELLS:
        raise ValueError(
            f"it would take {cells:,} people to balance the groups and orders once, and the limit "
            f"is {MOST_CELLS:,}. Take out some levels, or give a factor order = 'fixed'"
        )


def _check_changes(protocol: Protocol) -> None:
    changes = list(_changed_settings(protocol.factors))
    for name, level, key, _ in changes:
        varies, start = protocol.factors[name].varies, f"{name}={level} changes {key}"
        if any(_overlap(key, fixed) for fixed in _OF_THE_STUDY):
            raise ValueError(f"{start}, which holds for the whole study. Take it out of the level")
        if varies in ("block", "trial") and any(
            _overlap(key, fixed) for fixed in protocol.fixed_in_sitting
        ):
            raise ValueError(
                f"{start}, which cannot change within a sitting. Let {name} vary by visit, or "
                "between people"
            )
        if varies == "trial" and key == "break_every":
            raise ValueError(f"{start}, but mixed trials have their rests together. Set it for all")
    for first, second in combinations(changes, 2):
        (name, level, key, value), (other, other_level, other_key, other_value) = first, second
        # They may agree, as when neither the control group nor the second day has any training.
        if name != other and _overlap(key, other_key) and (key, value) != (other_key, other_value):
            raise ValueError(
                f"{name}={level} and {other}={other_level} both change "
                f"{max(key, other_key, key=len)}, so one would undo the other. Leave each setting "
                "to one factor"
            )


def _changed_settings(factors: Factors) -> Iterator[tuple[str, str, str, Any]]:
    for name, factor in factors.items():
        for level, changes in factor.levels.items():
            yield from ((name, level, *change) for change in dotted(changes))


def _overlap(key: str, other: str) -> bool:
    """Tell whether two dotted keys are the same setting, or one is a part of the other."""
    return f"{key}.".startswith(f"{other}.") or f"{other}.".startswith(f"{key}.")
