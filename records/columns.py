"""Declaring a task's columns: what each one means, and the role that it plays in an analysis."""

from typing import Any, Literal

from pydantic import BaseModel, Field
from pydantic.fields import FieldInfo

ColumnRole = Literal["target", "response", "level", "choice"]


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
    """Declare the column with the magnitude that was to be produced. See `column`."""
    return column(meaning, json_schema_extra={"role": "target"}, **limits)


def response(meaning: str, **limits: Any) -> Any:
    """Declare the column with the magnitude that was produced, in the target's unit."""
    return column(meaning, json_schema_extra={"role": "response"}, **limits)


def level(meaning: str, **limits: Any) -> Any:
    """Declare the column with the strength of the stimulus that was judged. See `column`."""
    return column(meaning, json_schema_extra={"role": "level"}, **limits)


def choice(meaning: str, **limits: Any) -> Any:
    """Declare the column with the alternative that was chosen. See `column`."""
    return column(meaning, json_schema_extra={"role": "choice"}, **limits)


def column_roles(trial_type: type[BaseModel]) -> dict[ColumnRole, str]:
    """Return the name of the column that plays each role. Roles that nothing plays are left out."""
    extras = {name: _extra(field) for name, field in trial_type.model_fields.items()}
    return {extra["role"]: name for name, extra in extras.items() if "role" in extra}


def table_columns(trial_type: type[BaseModel]) -> list[str]:
    """Return the columns that belong in a table: all but those that only the log keeps."""
    fields = trial_type.model_fields
    return [name for name, field in fields.items() if not _extra(field).get("bulky")]


def _extra(field: FieldInfo) -> dict[str, Any]:
    return field.json_schema_extra if isinstance(field.json_schema_extra, dict) else {}
