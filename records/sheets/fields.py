"""Values inside a cell: jsPsych's ``{"Q0": "42"}`` and PsychoPy's ``[0.52, 0.81]``."""

import ast
import json
import re
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from belieflab.records.sheets.json_entries import cell_text

_LONGEST_PYTHON_CELL = 100_000
_NUMPY_SCALAR = re.compile(r"np\.\w+\(([^()]*)\)")


def contents(cell: str) -> dict[Any, Any] | list[Any] | None:
    """Return the object or list that a cell spells in JSON or in Python, if it does."""
    if cell[:1] + cell[-1:] not in ("[]", "{}"):
        return None
    value = None
    try:
        value = json.loads(cell)
    except (ValueError, RecursionError):
        if len(cell) <= _LONGEST_PYTHON_CELL:
            with (
                warnings.catch_warnings(action="ignore"),
                suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError),
            ):
                value = ast.literal_eval(_NUMPY_SCALAR.sub(r"\1", cell))
    return value if isinstance(value, dict | list) else None


def field_of(cell: str, steps: Sequence[str]) -> str:
    """Follow keys, and positions counted from 0, into a cell. What is not there is empty."""
    for step in steps:
        inner = contents(cell)
        if isinstance(inner, dict):
            cell = cell_text(inner.get(step))
        elif re.fullmatch(r"-?[0-9]{1,9}", step):
            items = [cell] if inner is None else inner  # PsychoPy may write one item bare.
            cell = cell_text(items[int(step)]) if -len(items) <= int(step) < len(items) else ""
        else:
            cell = ""
    return cell


def only_item(cell: str) -> str:
    """Return the item of a list that has just one, and any other cell as it is."""
    inner = contents(cell)
    return cell_text(inner[0]) if isinstance(inner, list) and len(inner) == 1 else cell
