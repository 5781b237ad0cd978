"""A task's records, as they follow from its ``Columns``."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import ConfigDict, Field, ValidationError, create_model
from pydantic.fields import FieldInfo

from belieflab.configs.errors import suggest
from belieflab.records.columns import column_roles, describe_column
from belieflab.records.schema import Record, Response, Trial
from belieflab.session.steps.mistakes import TaskError

RETURNABLE = ("onset_s", "rt_s")
"""The columns of every trial that a task may give a value of its own."""
_RESERVED = (*Trial.model_fields, "event", "steps", "random", "earlier", "stimulus", "trial_number")
_STEPS = Field(
    None,
    description="What happened in each step of the trial.",
    json_schema_extra={"bulky": True},
)


class TaskStimulus(Record):
    """A trial's place in the session, and the columns that are known before it is shown."""

    model_config = ConfigDict(extra="allow")

    phase: str
    trial: int


class TaskResponse(Response):
    """The results of the steps, and the columns that the trial returned."""

    model_config = ConfigDict(extra="allow")

    steps: tuple[dict[str, Any], ...] | None = None


def own_columns(columns: type[Trial]) -> dict[str, FieldInfo]:
    """Return the columns that a task has declared."""
    declared = {
        name
        for base in columns.__mro__
        if issubclass(base, Trial) and base is not Trial
        for name in vars(base).get("__annotations__", ())
    }
    return {name: field for name, field in columns.model_fields.items() if name in declared}


def trial_type_of(columns: type[Trial], place: str) -> type[Trial]:
    """Return the record of an attempt. Each column may be empty in it, as it is in a void one."""
    fields: dict[str, Any] = {}
    for name, field in own_columns(columns).items():
        if name in _RESERVED and name not in RETURNABLE:
            raise TaskError(f"{place}: belieflab uses the name '{name}' itself. Rename the column.")
        optional: Any = field.annotation | None  # type: ignore[operator]
        if field.metadata:
            optional = Annotated[optional, *field.metadata]
        about = {"description": field.description, "json_schema_extra": field.json_schema_extra}
        fields[name] = (optional, Field(None, **about))  # type: ignore[call-overload]
        for role, player in column_roles(columns).items():
            if player != name and describe_column(name, field).role == role:
                raise TaskError(
                    f"{place}: '{name}' and '{player}' are both the {role}. Declare one of them "
                    "with column(...)."
                )
    fields["steps"] = (tuple[dict[str, Any], ...] | None, _STEPS)
    return create_model("Columns", __base__=columns, __module__=columns.__module__, **fields)


def checked_columns(
    trial_type: type[Trial], declared: Mapping[str, FieldInfo], values: Any, place: str
) -> dict[str, Any]:
    """Return values as the log will hold them, or say which does not fit its column."""
    if not isinstance(values, Mapping):
        raise TaskError(f"{place} must give columns by their names, but gave {values!r:.60}.")
    for name in values:
        if name not in declared and name not in RETURNABLE:
            raise TaskError(
                f"{place} gives '{name}', which the task's Columns do not declare. "
                f"Declare it there. {suggest(str(name), declared) if declared else ''}".rstrip()
            )
    plain = {name: _without_numpy(value) for name, value in values.items()}
    try:
        trial = trial_type(**_NOBODY, **plain)
    except ValidationError as error:
        first = error.errors()[0]
        raise TaskError(
            f"{place} gives {'.'.join(map(str, first['loc'][:1]))} = {first['input']!r:.60}, which "
            f"does not fit the column. {first['msg']}."
        ) from error
    return {name: getattr(trial, name) for name in values}


def _without_numpy(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


_NOBODY: dict[str, Any] = {
    "participant": "",
    "experiment": "",
    "run": 1,
    "trial": 1,
    "valid": True,
    "source": "simulated",
}
