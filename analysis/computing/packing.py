"""Values as JSON and plain arrays, so that they can be hashed, and stored without pickle."""

import json
import sys
from dataclasses import fields, is_dataclass
from functools import partial
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
from pydantic import BaseModel

Arrays = list[np.typing.NDArray[Any]]


def fingerprint(value: Any) -> str:
    """Return a digest that changes with any part of a value.

    The value may hold tables, settings and calls.
    """
    arrays: Arrays = []
    digest = sha256(json.dumps(pack(value, arrays)).encode("ascii"))
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode("ascii") + array.tobytes())
    return digest.hexdigest()


def pack(value: Any, arrays: Arrays) -> Any:
    """Return a tree for JSON, and append the value's arrays to ``arrays``."""
    match value:
        case np.generic():
            return pack(value.item(), arrays)
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype != object:
            arrays.append(value)
            return ["array", len(arrays) - 1]
        case bytes():
            return ["bytes", pack(np.frombuffer(value, np.uint8), arrays)]
        case list() | tuple():
            return [type(value).__name__, [pack(item, arrays) for item in value]]
        case dict():
            return ["dict", pack(list(value.items()), arrays)]
        case partial(func=function, args=arguments, keywords=keywords):
            call = [function.__module__, function.__qualname__, arguments, keywords]
            return ["call", pack(call, arrays)]
        case BaseModel():
            return ["settings", value.model_dump_json()]
        case pd.DataFrame():
            # Named levels are data. Row numbers are not: they shift as other people's rows come.
            table = value.reset_index(drop=not any(value.index.names))
            columns = {name: _column(table[name]) for name in table}
            return ["table", pack(columns, arrays)]
        case _ if is_dataclass(value):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            return ["record", [type(value).__module__, type(value).__name__, pack(parts, arrays)]]
    raise TypeError(f"Expected plain data, arrays or dataclasses, but got a {type(value)}.")


def unpack(tree: Any, arrays: Arrays) -> Any:
    """Undo ``pack``, but for tables, settings and calls. Only our own dataclasses are built."""
    match tree:
        case ["array", index]:
            return arrays[index]
        case ["bytes", array]:
            return unpack(array, arrays).tobytes()
        case ["list", items]:
            return [unpack(item, arrays) for item in items]
        case ["tuple", items]:
            return tuple(unpack(item, arrays) for item in items)
        case ["dict", items]:
            return dict(unpack(items, arrays))
        case ["record", [str(module), str(name), parts]] if module.startswith("belieflab."):
            kind: Any = getattr(sys.modules.get(module), name, None)
            if isinstance(kind, type) and is_dataclass(kind):
                return kind(**unpack(parts, arrays))
        case None | bool() | int() | float() | str():
            return tree
    raise ValueError(f"{tree!r:.60} cannot be unpacked.")


def _column(column: pd.Series) -> Any:
    values = column.to_numpy()
    return repr(values.tolist()) if values.dtype == object else values
