"""A design's factors, as a protocol declares them."""

import re
from collections.abc import Collection
from typing import Literal

Varies = Literal["between", "visit", "block", "trial"]

MOST_LEVELS = 100
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_]{0,39}")
# Analyses and exports give columns of these names a meaning of their own.
_TAKEN = (
    *("target", "response", "level", "choice", "practice", "steps", "event", "line", "crc"),
    *("participant_id", "protocol", "number", "random", "earlier", "stimulus", "trial_number"),
    *("copy", "dict", "json", "schema", "validate", "construct"),
)


def check_factor_name(name: str, columns: Collection[str] = ()) -> None:
    """Raise a ValueError unless the name can be that of a column, and stand in a formula."""
    if not _NAME.fullmatch(name) or name.startswith("model_"):
        raise ValueError(
            f"a factor cannot be called {name!r:.50}. Begin with a letter, and use up to 40 "
            "letters, digits and underscores"
        )
    if name.casefold() in (one.casefold() for one in (*_TAKEN, *columns)):
        raise ValueError(
            f"a factor becomes a column of the trials, and '{name}' is in use there. Give the "
            "factor another name"
        )
