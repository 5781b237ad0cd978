"""Values as JSON and plain arrays, so that they can be hashed, and stored without pickle."""

import io
import json
import sys
from dataclasses import fields, is_dataclass
from functools import partial, reduce
from hashlib import sha256
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from pydantic import BaseModel

from belieflab.analysis.computing.own_code import code_digest, is_own

Arrays = list[np.typing.NDArray[Any]]


def fingerprint(value: Any) -> str:
    """Return a digest that changes with any part of a value.

    Beside what can be stored, the value may hold settings, calls, functions and classes.
    """
    arrays: Arrays = []
    digest = sha256(json.dumps(pack(value, arrays, to_hash=True)).encode("ascii"))
    for array in arrays:
        digest.update(f"{array.dtype}{array.shape}".encode("ascii") + array.tobytes())
    return digest.hexdigest()


def pack(value: Any, arrays: Arrays, to_hash: bool = False) -> Any:
    """Return a tree for JSON, and append the value's arrays to ``arrays``."""
    inner = partial(pack, arrays=arrays, to_hash=to_hash)
    kind = type(value)
    match value:
        case np.generic():
            return inner(value.item())
        case None | bool() | int() | float() | str():
            return value
        case np.ndarray() if value.dtype == object:
            return ["objects", inner(value.tolist())]
        case np.ndarray():
            arrays.append(value)
            return ["array", len(arrays) - 1]
        case bytes():
            return ["bytes", inner(np.frombuffer(value, np.uint8))]
        case tuple() if hasattr(value, "_asdict"):
            return ["record", [kind.__module__, kind.__qualname__, inner(value._asdict())]]
        case list() | tuple():
            return [kind.__name__, [inner(item) for item in value]]
        case dict():
            return ["dict", inner(list(value.items()))]
        case pd.Series():
            return ["series", inner([value.name, value.to_frame("values")])]
        case pd.DataFrame() if to_hash:
            # Named levels are data. Row numbers are not: they shift as other people's rows come.
            numbered = not any(value.index.names) and value.index.dtype.kind in "iu"
            labels = None if numbered else [list(value.index.names), repr(value.index.tolist())]
            return ["table", inner([labels, [(str(n), _column(own)) for n, own in value.items()]])]
        case pd.DataFrame():
            return ["table", inner(value.to_parquet())]
        case xr.Dataset() | xr.DataArray():
            return [kind.__name__, inner(value.to_dict(data="array"))]
        case _ if kind.__name__ == "InferenceData":
            return ["InferenceData", inner(dict(value.items()))]
        case _ if is_dataclass(kind):
            parts = {field.name: getattr(value, field.name) for field in fields(value)}
            record = [kind.__module__, kind.__qualname__, inner(parts)]
            return ["record", [*record, code_digest(kind)] if to_hash else record]
        case BaseModel() if to_hash:
            return ["settings", value.model_dump_json()]
        case partial() if to_hash:
            return ["call", inner([value.func, value.args, value.keywords])]
        case _ if to_hash and callable(value):
            return ["code", [getattr(value, "__qualname__", ""), code_digest(value)]]
    raise TypeError(
        f"A {kind.__name__} cannot be cached. Use numbers, text, lists, tuples, dicts, "
        "dataclasses, arrays, tables or InferenceData."
    )


def unpack(tree: Any, arrays: Arrays) -> Any:
    """Undo ``pack``. No class is built but our own records, and those of a lab's loaded code."""
    inner = partial(unpack, arrays=arrays)
    match tree:
        case ["array", index]:
            return arrays[index]
        case ["objects", items]:
            return np.array(inner(items), dtype=object)
        case ["bytes", array]:
            return inner(array).tobytes()
        case ["list", items]:
            return [inner(item) for item in items]
        case ["tuple", items]:
            return tuple(inner(item) for item in items)
        case ["dict", items]:
            return dict(inner(items))
        case ["series", parts]:
            name, table = inner(parts)
            return table["values"].rename(name)
        case ["table", content]:
            return pd.read_parquet(io.BytesIO(inner(content)))
        case ["Dataset", parts]:
            return xr.Dataset.from_dict(inner(parts))
        case ["DataArray", parts]:
            return xr.DataArray.from_dict(inner(parts))
        case ["InferenceData", groups]:
            from belieflab.analysis.computing.quiet_arviz import az

            return az.InferenceData(**inner(groups))
        case ["record", [str(module), str(name), parts]]:
            if kind := _record_type(module, name):
                return kind(**inner(parts))
        case None | bool() | int() | float() | str():
            return tree
    raise ValueError(f"{tree!r:.60} cannot be unpacked.")


def _record_type(module: str, name: str) -> type | None:
    kind = reduce(
        lambda home, part: getattr(home, part, None), name.split("."), sys.modules.get(module)
    )
    if not isinstance(kind, type) or not (is_dataclass(kind) or hasattr(kind, "_asdict")):
        return None
    return kind if kind.__module__.startswith("belieflab.") or is_own(kind.__module__) else None


def _column(column: pd.Series) -> Any:
    values = column.to_numpy()
    return repr(values.tolist()) if values.dtype == object else values
