"""Declaring a task's columns: what each one means, and the role that it plays in an analysis."""

from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel, ConfigDict, Field
from pydantic.fields import FieldInfo

from belieflab.configs.factors import Varies

ColumnRole = Literal["target", "response", "level", "choice"]
Samples = tuple[tuple[float, ...], ...]
"""A row for each moment, with a value for each channel."""
ColumnType = Literal["float", "int", "bool", "text", "file", "list", "other"]

_TYPES: dict[Any, ColumnType] = {float: "float", int: "int", bool: "bool", str: "text"}
_TYPES |= {tuple: "list", list: "list"}
_UNITS = {
    **{"_m_s2": "m/s^2", "_deg_s": "deg/s", "_m_s": "m/s", "_s": "s", "_m": "m"},
    **{"_kg": "kg", "_n": "N", "_deg": "deg", "_rad": "rad"},
    **{"_ms": "ms", "_cm": "cm", "_mm": "mm", "_hz": "Hz"},
}


_HOW_IT_VARIES = {
    "between": "between people",
    "visit": "within people, from visit to visit",
    "block": "within people, from block to block",
    "trial": "within people, from trial to trial",
}


class SessionFactor(BaseModel):
    """A factor of the design, as a session stores it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    varies: Varies
    levels: tuple[str, ...]
    """All levels of the design in their declared order, and not only this session's."""

    @property
    def how_it_varies(self) -> str:
        return _HOW_IT_VARIES[self.varies]

    def column(self) -> "Column":
        meaning = f"A factor that varies {self.how_it_varies}."
        return Column(type="text", meaning=meaning, factor=self)


CORRECT = "correct"
CurveKind = Literal["forced-choice", "yes-no", "comparison"]


class DeclaredCurve(BaseModel):
    """What a task says of its psychometric function. `level` explains each part."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: CurveKind | None = None
    alternatives: Annotated[int, Field(ge=2)] | None = None
    scale: Literal["linear", "log"] | None = None
    falls: bool | None = None
    by: tuple[str, ...] | None = None
    success: str | None = None
    adaptive: bool | None = None
    """Whether the answers steered the levels."""


class Column(BaseModel):
    """All that a session stores about a column, so that it can be read without its task."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    type: ColumnType
    optional: bool = True
    meaning: str | None = None
    unit: str | None = None
    role: ColumnRole | None = None
    bulky: bool = False
    """Whether it is too large for a table, and is stored only in the log."""
    tidy: bool = True
    """Whether an export's tidy table has it."""
    channels: dict[str, str] | None = None
    """Of a column of samples: what each value of a sample means, by its name."""
    factor: SessionFactor | None = None
    curve: DeclaredCurve | None = None
    """Of the column with the role of the level."""


def column(meaning: str, **limits: Any) -> Any:
    """Declare a column of the trials that has no role in an analysis.

    Parameters
    ----------
    meaning
        One sentence, for the codebook. The unit goes at the end of the column's name.
    **limits
        Anything else that ``pydantic.Field`` takes, such as ``gt=0`` or ``default=None``.

    Returns
    -------
    The value for a field of a task's ``Columns``.

    Examples
    --------
    >>> class Columns(BaseModel):
    ...     side: str = column("Where the picture was.")
    >>> Columns.model_fields["side"].description
    'Where the picture was.'
    """
    return Field(description=meaning, **limits)


def target(meaning: str, **limits: Any) -> Any:
    """Declare the column with the magnitude that was to be produced.

    Parameters
    ----------
    meaning, **limits
        As for `column`.

    Examples
    --------
    >>> class Columns(BaseModel):
    ...     interval_s: float = target("From the first flash to the second.")
    >>> column_roles(Columns)
    {'target': 'interval_s'}
    """
    return column(meaning, json_schema_extra={"role": "target"}, **limits)


def response(meaning: str, **limits: Any) -> Any:
    """Declare the column with the magnitude that was produced, in the target's unit.

    Parameters
    ----------
    meaning, **limits
        As for `column`.

    Examples
    --------
    >>> class Columns(BaseModel):
    ...     produced_s: float = response("From the second flash to the press.")
    >>> column_roles(Columns)
    {'response': 'produced_s'}
    """
    return column(meaning, json_schema_extra={"role": "response"}, **limits)


def level(
    meaning: str,
    *,
    kind: CurveKind | None = None,
    alternatives: int | None = None,
    scale: Literal["linear", "log"] | None = None,
    falls: bool | None = None,
    by: Sequence[str] | None = None,
    success: str | None = None,
    **limits: Any,
) -> Any:
    """Declare the column with the strength of the stimulus that was judged.

    What is left out of its psychometric function follows from the task's rules and its trials.

    Parameters
    ----------
    meaning, **limits
        As for `column`.
    kind, alternatives
        "forced-choice", between so many alternatives; or "yes-no", or "comparison".
    scale
        "linear", or "log" if ratios of levels matter.
    falls
        Whether success gets rarer as the level grows.
    by
        The columns whose values each have a function, and adaptive tracks, of their own.
    success
        The column that says whether a trial was a success.

    Examples
    --------
    >>> class Columns(BaseModel):
    ...     contrast: float = level("Of the test grating.")
    >>> column_roles(Columns)
    {'level': 'contrast'}
    """
    curve = DeclaredCurve.model_validate(
        {"kind": kind, "alternatives": alternatives, "scale": scale, "falls": falls}
        | {"by": [by] if isinstance(by, str) else by, "success": success}
    ).model_dump(exclude_none=True)
    about: dict[str, Any] = {"role": "level"} | ({"curve": curve} if curve else {})
    return column(meaning, json_schema_extra=about, **limits)


def choice(meaning: str, **limits: Any) -> Any:
    """Declare the column with the alternative that was chosen.

    Parameters
    ----------
    meaning, **limits
        As for `column`.

    Examples
    --------
    >>> class Columns(BaseModel):
    ...     said_faster: bool = choice("Whether the test seemed faster.")
    >>> column_roles(Columns)
    {'choice': 'said_faster'}
    """
    return column(meaning, json_schema_extra={"role": "choice"}, **limits)


def file_column(meaning: str) -> Any:
    """Declare a column that names a file in the session's folder, which stays in the lab."""
    return column(meaning, default=None, json_schema_extra={"type": "file", "tidy": False})


def samples_column(meaning: str, **channels: str) -> Any:
    """Declare the column with a trial's own stream of samples, and what each channel means.

    The first channel is the time. A table to import has a row for each sample.
    """
    about: dict[str, Any] = {"bulky": True, "channels": channels}
    return column(meaning, default=None, json_schema_extra=about)


def describe_column(name: str, field: FieldInfo) -> Column:
    """Return a declared column as a session stores it."""
    types = _types_in(field.annotation)
    described = column_of_types(name, types, optional=NoneType in types)
    return Column.model_validate(dict(described) | {"meaning": field.description} | _extra(field))


def column_of_types(name: str, types: set[Any], optional: bool = True) -> Column:
    """Return the column that holds values of some Python types."""
    unit = next((unit for end, unit in _UNITS.items() if name.endswith(end)), None)
    found = {_TYPES.get(one, "other") for one in types - {NoneType}}
    if found == {"int", "float"} or (unit and not found):
        found = {"float"}
    kind = found.pop() if len(found) == 1 else "other"
    is_number = kind in ("float", "int")
    return Column(type=kind, optional=optional, unit=unit if is_number else None)


def _types_in(annotation: Any) -> set[Any]:
    origin, inner = get_origin(annotation), get_args(annotation)
    if origin is Annotated:
        return _types_in(inner[0])
    if origin in (Union, UnionType):
        return {one for part in inner for one in _types_in(part)}
    return set(map(type, inner)) if origin is Literal else {origin or annotation}


def column_roles(trial_type: type[BaseModel]) -> dict[ColumnRole, str]:
    """Return the name of the column that plays each role. Roles that nothing plays are left out."""
    extras = {name: _extra(field) for name, field in trial_type.model_fields.items()}
    return {extra["role"]: name for name, extra in extras.items() if "role" in extra}


def _extra(field: FieldInfo) -> dict[str, Any]:
    extra = field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
    return {name: value for name, value in extra.items() if name in Column.model_fields}
