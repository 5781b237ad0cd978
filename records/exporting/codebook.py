"""What each exported column means."""

from typing import Any

from belieflab.records.columns import Column

_SOURCES = {
    "human": "Recorded from a person by belieflab.",
    "pilot": "A pilot session.",
    "simulated": "Simulated: made by a model, not by a person.",
    "imported": "Imported from another program's table.",
}


def entry(name: str, column: Column) -> dict[str, Any]:
    """Return a column's description as BIDS has it."""
    found: dict[str, Any] = {"Description": column.meaning or "The task does not describe it."}
    if column.unit:
        found["Units"] = column.unit
    if column.factor:
        levels = column.factor.levels
        found["Levels"] = {one: f"Level {n} of {len(levels)}." for n, one in enumerate(levels, 1)}
    return found | ({"Levels": _SOURCES} if name == "source" else {})
