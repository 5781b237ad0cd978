"""A design in words, for a methods section and for the terminal."""

from collections.abc import Iterator
from typing import Any

from belieflab.configs.factors import Factor, Factors, cell_label, dotted, orders, varying
from belieflab.configs.loader import inline_toml
from belieflab.configs.words import listed
from belieflab.records.schema import Header
from belieflab.session.design.schedule import BLOCK_ORDER
from belieflab.study.design.cells import cell_of, visits_of

_HOW = {
    "between": "between participants",
    "visit": "from visit to visit",
    "block": "from block to block",
    "trial": "from trial to trial",
}
_LONGEST_LABEL = 12


def design_sentences(factors: Factors) -> Iterator[str]:
    """Say how each factor varied, and what its levels changed in the procedure."""
    for name, factor in factors.items():
        levels = listed(_level(level, changes) for level, changes in factor.levels.items())
        yield f"The factor '{name}' varied {_how(factor)}, with the levels {levels}."
    if within := varying(factors, "visit", "block", "trial"):
        each = "each combination of" if len(within) > 1 else "each level of"
        yield f"The numbers of trials above are those of {each} {listed(map(repr, within))}."
    if any(changes for factor in factors.values() for changes in factor.levels.values()):
        yield "At a level, its settings in brackets took the place of those above."


def design_lines(factors: Factors) -> list[str]:
    return [f"{name} ({', '.join(one.levels)}) varies {_how(one)}" for name, one in factors.items()]


def announcements(header: Header) -> Iterator[str]:
    """Yield the levels that the experimenter must know of before a session."""
    factors = _factors_in(header)
    blocks = orders(factors, "block")[header.counterbalance.get(BLOCK_ORDER, 0)]
    for name, factor in factors.items():
        if factor.announce and factor.varies == "block":
            yield f"{name}, block by block: {', '.join(block[name] for block in blocks)}"
        elif factor.announce:
            yield f"{name}: {header.levels[name]}"


def next_levels(header: Header, visit: int) -> str:
    """Return the levels of one of a person's visits, in brackets."""
    return f" ({cell_label(visits_of(_factors_in(header), cell_of(header))[visit - 1])})"


def _factors_in(header: Header) -> Factors:
    return {name: Factor(**one) for name, one in header.protocol.get("factors", {}).items()}


def _how(factor: Factor) -> str:
    how = _HOW[factor.varies]
    if factor.varies == "trial":
        return f"{how} in random order"
    if factor.order == "fixed":
        return f"{how} in a fixed order"
    if factor.order == "balanced":
        return f"{how} in orders from a balanced Latin square"
    return f"{how} without being assigned" if factor.observed else how


def _level(level: str, changes: dict[str, Any]) -> str:
    settings = "; ".join(_setting(key, value) for key, value in dotted(changes))
    return f"'{level}' ({settings})" if settings else f"'{level}'"


def _setting(key: str, value: Any) -> str:
    """Give a value unless it may be free text or a file's name, since an export has these words."""
    items = value if isinstance(value, list) else [value]
    is_plain = all(
        isinstance(one, int | float)
        or (isinstance(one, str) and one.isalpha() and len(one) <= _LONGEST_LABEL)
        for one in items
    )
    return f"{key} = {inline_toml(value).as_string()}" if is_plain else f"its own {key}"
