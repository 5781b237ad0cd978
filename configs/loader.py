"""From packaged defaults, a user's TOML file and ``KEY=VALUE`` pairs to checked settings."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date, time
from importlib.resources import files
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import check_size, read_text

CONFIG_LIMIT_MB = 1
# Merging would keep default conditions and objects that a lab has deleted, and show them to people.
_REPLACED_WHOLE = {"conditions", "objects"}

ModelT = TypeVar("ModelT", bound=BaseModel)


def default_text(name: str) -> str:
    """Return the commented TOML file of defaults that ships under this name."""
    text = files("belieflab.configs").joinpath(f"{name}.toml").read_text(encoding="utf-8")
    return re.sub(r"# include (\S+)\n", lambda found: default_text(found[1]), text)


def load_settings(
    model: type[ModelT], name: str, path: Path | None = None, overrides: Sequence[str] = ()
) -> ModelT:
    """Lay a file, and then ``KEY=VALUE`` pairs, over the defaults called ``name``."""
    values = tomllib.loads(default_text(name))
    if path is not None:
        values = _merge(values, read_toml(path))
    apply_pairs(values, overrides, "--set")
    origin = [str(path)] * (path is not None) + ["--set"] * bool(overrides)
    return validate(model, values, " with ".join(origin) or name, path.parent if path else Path())


def apply_pairs(values: dict[str, Any], pairs: Sequence[str], option: str) -> dict[str, Any]:
    """Set each ``KEY=VALUE`` in a table of values, and return the table."""
    for pair in pairs:
        key, text = split_pair(pair, option)
        _assign(values, key, _parse_value(text), option)
    return values


def read_toml(path: Path) -> dict[str, Any]:
    """Read a user's TOML file."""
    check_size(path, CONFIG_LIMIT_MB)
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Write numbers with a decimal point, text in "
            "straight quotes, and true and false in lower case."
        ) from error


def split_pair(pair: str, option: str) -> tuple[str, str]:
    """Split ``KEY=VALUE`` at its first equals sign."""
    key, equals, value = pair.partition("=")
    if not equals or not key.strip():
        raise UserError(f"{option} needs the form NAME=VALUE, but got '{pair}'.")
    return key.strip(), value.strip()


def _parse_value(text: str) -> Any:
    """Read a command-line value as TOML, so that shells need no quotes around plain words."""
    try:
        value = tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        if text.startswith("[") and text.endswith("]"):
            return [_parse_value(item.strip()) for item in text[1:-1].split(",")]
        return text
    # No setting is a date, and a version's name often looks like one.
    return text if isinstance(value, date | time) else value


def validate(
    model: type[ModelT], values: Mapping[str, Any], origin: str, folder: Path | None = None
) -> ModelT:
    """Check values against their model, and name the first that is wrong.

    ``folder`` is where the files lie that the values name. Stored settings have none.
    """
    try:
        return model.model_validate(values, context=folder and {"folder": folder})
    except ValidationError as error:
        first = error.errors()[0]
        problem = first["msg"].removeprefix("Value error, ")
        if first["type"] == "missing":
            problem = "this setting is missing"
        elif first["type"] != "value_error":
            problem = f"{problem[0].lower()}{problem[1:]}, but got {first['input']!r:.80}"
        place = _name_place(values, first["loc"])
        message = ": ".join(part for part in (f"In {origin}", place, problem) if part)
        raise UserError(message if message.endswith(("?", ".")) else f"{message}.") from error


def first_difference(old: Any, new: Any, place: str = "") -> str | None:
    """Describe the first setting in which two resolved protocols differ."""
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        old, new = dict(enumerate(old, 1)), dict(enumerate(new, 1))
    if isinstance(old, dict) and isinstance(new, dict):
        inner = (first_difference(old.get(k), new.get(k), f"{place}.{k}") for k in old | new)
        return next(filter(None, inner), None)
    return None if old == new else f"{place.lstrip('.')} was {old!r:.60} and is now {new!r:.60}"


def _merge(defaults: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    merged = defaults | given
    for key in (defaults.keys() & given.keys()) - _REPLACED_WHOLE:
        if isinstance(defaults[key], dict) and isinstance(given[key], dict):
            merged[key] = _merge(defaults[key], given[key])
    return merged


def _assign(values: dict[str, Any], key: str, value: Any, option: str) -> None:
    """Set a dotted key. An entry of a list, such as a phase, goes by its name."""
    *parents, last = key.split(".")
    table: Any = values
    for part in parents:
        if isinstance(table, list):
            named = {str(entry.get("name")): entry for entry in table if isinstance(entry, dict)}
            if named and part not in named:
                raise UserError(f"In {option} {key}: there is no '{part}'. {suggest(part, named)}")
            table = named.get(part)
        elif isinstance(table, dict):
            table = table.setdefault(part, {})
    if not isinstance(table, dict):
        raise UserError(
            f"In {option} {key}: '{parents[-1]}' has no setting '{last}'. "
            "An entry of a list goes by its name, as in phases.prior.trials=10."
        )
    table[last] = value


def _name_place(values: Any, location: Sequence[str | int]) -> str:
    """Spell a place in the settings as ``--set`` would."""
    parts = []
    for step in location:
        if isinstance(values, list) and isinstance(step, int) and step < len(values):
            values = values[step]
            if isinstance(values, dict):
                parts.append(str(values.get("name", step + 1)))
        elif isinstance(step, str):
            values = values.get(step) if isinstance(values, dict) else None
            parts.append(step)
    return ".".join(parts)
