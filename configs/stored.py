"""Protocols as sessions store them."""

from typing import Any

from belieflab.configs.loader import validate
from belieflab.configs.protocol import Protocol
from belieflab.configs.puck_haptic import PuckHapticProtocol
from belieflab.configs.puck_keyboard import PuckKeyboardProtocol
from belieflab.configs.size import D2afcProtocol, HandSpanProtocol, MoaProtocol, S2afcProtocol
from belieflab.configs.timing import TimingProtocol

PROTOCOL_TYPES: dict[str, type[Protocol]] = {
    "puck-keyboard": PuckKeyboardProtocol,
    "puck-haptic": PuckHapticProtocol,
    "s2afc": S2afcProtocol,
    "moa": MoaProtocol,
    "d2afc": D2afcProtocol,
    "hand-span": HandSpanProtocol,
    "interception-timing": TimingProtocol,
}


def stored_protocol(values: dict[str, Any]) -> Protocol:
    """Read a session's protocol. A setting that it lacks gets the value that means what it did."""
    return validate(PROTOCOL_TYPES[values["experiment"]], values, "the session's protocol")


def stored_values(values: dict[str, Any]) -> dict[str, Any]:
    """Return the same as plain values, so that an older session compares equal to a newer one."""
    return stored_protocol(values).model_dump(mode="json")
