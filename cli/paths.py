"""Expanding ``~`` and wildcards in path arguments, since Windows shells do not."""

import glob
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any


def expanding_paths(command: Callable[..., None]) -> Callable[..., None]:
    @wraps(command)
    def with_paths(**arguments: Any) -> None:
        command(**{name: _expanded(name, value) for name, value in arguments.items()})

    return with_paths


def _expanded(name: str, value: Any) -> Any:
    if isinstance(value, Path):
        found = _matches(value)
        return found[0] if len(found) == 1 else value
    if name == "tables":  # The import takes patterns, and matches them itself.
        return [str(_at_home(Path(pattern))) for pattern in value]
    if isinstance(value, list) and all(isinstance(item, Path) for item in value):
        return [match for path in value for match in _matches(path)]
    return value


def _at_home(path: Path) -> Path:
    """Expand a leading ``~`` folder, but not a name that begins with it, such as ``~$a.xlsx``."""
    return path.expanduser() if path.parts[:1] == ("~",) else path


def _matches(path: Path) -> list[Path]:
    path = _at_home(path)
    if not {"*", "?"} & set(str(path)) or path.exists():
        return [path]
    from belieflab.records.names import natural_order  # A slow import, which --help does without.

    found = glob.glob(str(path).replace("[", "[[]"), recursive=True)  # noqa: PTH207
    return [Path(match) for match in sorted(found, key=natural_order)] or [path]
