"""A package's public names, imported on first use, so that listing the analyses stays quick."""

from collections.abc import Callable, Mapping, Sequence
from importlib import import_module
from typing import Any


def on_first_use(package: str, names: Mapping[str, Sequence[str]]) -> Callable[[str], Any]:
    """Return the package's ``__getattr__``, given the names that each of its modules has."""

    def find(name: str) -> Any:
        for module, own in names.items():
            if name in own:
                return getattr(import_module(f"{package}.{module}"), name)
        raise AttributeError(f"module '{package}' has no attribute '{name}'")

    return find
