"""From packaged defaults, a user's TOML file and ``KEY=VALUE`` pairs to checked settings."""

import tomllib
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import tomlkit
from pydantic import BaseModel, ValidationError

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.files import check_size, read_text
from belieflab.configs.settings import LARGEST, Settings

CONFIG_LIMIT_MB = 1

ModelT = TypeVar("ModelT", bound=BaseModel)
SettingsT = TypeVar("SettingsT", bound=Settings)


def default_text(name: str) -> str:
    """Return the commented TOML file of defaults that ships under this name."""
    return files("belieflab.configs").joinpath(f"{name}.toml").read_text(encoding="utf-8")


def load_settings(
    model: type[SettingsT],
    name: str,
    path: str | Path | None = None,
    overrides: Sequence[str] = (),
    defaults: str | None = None,
) -> SettingsT:
    """Load the defaults, override them with a file and then with ``KEY=VALUE`` pairs, and validate.

    The defaults are the TOML text ``defaults``, or else the packaged file called ``name``.
    """
    values, origins, folder = tomllib.loads(defaults or default_text(name)), [], Path()
    if path is not None:
        values = merge_tables(values, read_toml(Path(path)), model.replaced_whole)
        folder = Path(path).parent
        origins.append(str(path))
    if overrides:
        apply_pairs(values, overrides, "--set", model)
        origins.append("--set")
    origin = " with ".join(origins) or name
    # Check magnitudes before validating, since a validator may compute with the numbers.
    check_magnitudes(values, origin, model)
    return validate(model, values, origin, folder)


def apply_pairs(
    values: dict[str, Any], pairs: Sequence[str], option: str, model: type[Settings] = Settings
) -> dict[str, Any]:
    """Set each ``KEY=VALUE`` in nested tables. A value for a text setting is kept as typed."""
    for pair in pairs:
        key, text = split_pair(pair, option)
        value = _parse_value(text, _type_at(model, key.split(".")))
        assign(values, key, value, option)
        check_magnitudes({key: value}, option, model)
    return values


def check_magnitudes(
    values: Any, origin: str, model: type[Settings], place: tuple[str, ...] = ()
) -> None:
    """Refuse a number so large or small that arithmetic would turn it into infinity or 0.

    This applies only to what users write. Settings stored with a session are never refused.
    """
    if isinstance(values, dict):
        for key, inner in values.items():
            check_magnitudes(inner, origin, model, (*place, *key.split(".")))
    elif isinstance(values, list | tuple):
        for number, inner in enumerate(values, 1):
            # Messages call a table in a list by its name, and any other item by the list's name.
            name = (str(inner.get("name", number)),) if isinstance(inner, dict) else ()
            check_magnitudes(inner, origin, model, (*place, *name))
    elif isinstance(values, int | float) and values != 0 and place[-1] != "seed":
        is_text = str in (_type_at(model, place), _type_at(model, (*place, "any item")))
        if not is_text and not model.smallest <= abs(values) <= LARGEST:
            raise UserError(
                f"In {origin}: {'.'.join(place)}: {values!s:.30} is out of range. A number is 0, "
                f"or has a finite size from {model.smallest:g} to {LARGEST:g}. Check the unit and "
                "the exponent."
            )


class _WrittenFloat(float):
    """A float that remembers its spelling, so that a text setting of 1.10 does not become 1.1."""

    def __init__(self, text: str) -> None:
        self.text = text

    def __str__(self) -> str:
        return self.text


def read_toml(path: Path) -> dict[str, Any]:
    """Read a user's TOML file."""
    check_size(path, CONFIG_LIMIT_MB)
    try:
        return tomllib.loads(read_text(path), parse_float=_WrittenFloat)
    except (ValueError, RecursionError) as error:
        raise UserError(
            f"{path} is not valid TOML: {error}. Write numbers with a decimal point, text in "
            "straight quotes, and true and false in lower case."
        ) from error


def inline_toml(value: Any) -> Any:
    """Return a value as TOML for one line. TOML has no None, so such entries are left out."""
    if isinstance(value, dict):
        table = tomlkit.inline_table()
        table.update({key: inline_toml(one) for key, one in value.items() if one is not None})
        return table
    if isinstance(value, list):
        array = tomlkit.array()
        array.extend(map(inline_toml, value))
        return array
    return tomlkit.item(value)


def split_pair(pair: str, option: str) -> tuple[str, str]:
    """Split ``KEY=VALUE`` at its first equals sign."""
    key, equals, value = pair.partition("=")
    if not equals or not key.strip():
        raise UserError(f"{option} needs the form NAME=VALUE, but got '{pair}'.")
    return key.strip(), value.strip()


def _parse_value(text: str, wanted: Any) -> Any:
    """Read a command-line value as TOML, so that shells need no quotes around plain words."""
    try:
        value = tomllib.loads(f"value = {text}", parse_float=_WrittenFloat)["value"]
    except ValueError:
        value = None
    if wanted is str:
        # Some settings take a text or a table.
        return value if isinstance(value, str) or (isinstance(value, dict) and value) else text
    item_type = _type_at(wanted, ["any item"])
    unquoted_names = item_type is str and not {'"', "'"} & set(text) and value != []
    if text.startswith("[") and text.endswith("]") and (value is None or unquoted_names):
        return [_parse_value(item.strip(), item_type) for item in text[1:-1].split(",")]
    return text if value is None else value


def _type_at(kind: Any, place: Sequence[str]) -> Any:
    """Return the type of the setting with this path of keys, or None if the model has none."""
    while get_origin(kind) in (Annotated, Union, UnionType):
        kind = get_args(kind)[0]
    if not place:
        return kind
    if get_origin(kind) in (tuple, list, dict):
        return _type_at(get_args(kind)[1 if get_origin(kind) is dict else 0], place[1:])
    field = getattr(kind, "model_fields", {}).get(place[0])
    return _type_at(field.annotation, place[1:]) if field else None


def validate(
    model: type[ModelT], values: Mapping[str, Any], origin: str, folder: Path | None = None
) -> ModelT:
    """Validate values against their model, and raise a UserError that names the first wrong one.

    File names among the values are relative to ``folder``. It is None for stored settings.
    """
    try:
        return model.model_validate(values, context={"folder": folder} if folder else None)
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


def merge_tables(
    defaults: dict[str, Any], given: dict[str, Any], replaced_whole: Sequence[str] = ()
) -> dict[str, Any]:
    """Return the defaults with the given values in their place, table by nested table.

    The top-level tables named in ``replaced_whole`` are taken from ``given`` as they are.
    """
    merged = defaults | given
    for key in (defaults.keys() & given.keys()) - set(replaced_whole):
        if isinstance(defaults[key], dict) and isinstance(given[key], dict):
            merged[key] = merge_tables(defaults[key], given[key])
    return merged


def assign(values: dict[str, Any], key: str, value: Any, option: str) -> None:
    """Set a dotted key. An entry of a list, such as a phase, is addressed by its name."""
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
    """Turn pydantic's location of an error into the dotted key that ``--set`` takes."""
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
