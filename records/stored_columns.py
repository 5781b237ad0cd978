"""The records of a session, built from the columns that it stored and not from its task's code."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, ConfigDict, create_model

from belieflab.records import names
from belieflab.records.columns import Column, ColumnType, column_of_types
from belieflab.records.kinds import TaskKind, installed_task
from belieflab.records.log import logged_events
from belieflab.records.schema import (
    PASSIVE_COLUMNS,
    TRIAL_COLUMNS,
    CheckAnswer,
    End,
    Event,
    Header,
    Marker,
    PassiveTable,
    PassiveTrial,
    Pause,
    Sitting,
    Stop,
    TaskDescription,
    Trial,
)

_COMMON_EVENTS: dict[str, type[Event]] = {
    record.event: record for record in (Sitting, CheckAnswer, Marker, Pause, Stop, End)
}


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


_PYTHON_TYPES: dict[ColumnType, Any] = {
    **{"float": float, "int": int, "bool": bool, "text": str, "file": str, "other": Any},
    "list": Annotated[tuple[Any, ...], BeforeValidator(_as_tuples)],
}


def task_description(header: Header, folder: Path) -> TaskDescription:
    """Return what a session stored. Format 1 takes it from the installed task, or from its log."""
    return _declared(header) or _described_by_log(folder / names.LOG)


def event_types(header: Header, folder: Path) -> dict[str, type[Event]]:
    """Return the record for each event name in a session's log."""
    # Two copies of a log may show different types, and their events must still compare equal.
    declared = _declared(header)
    task = declared or _described_by_log(folder / names.LOG)
    types = _COMMON_EVENTS | {Trial.event: record_type(declared.columns if declared else None)}
    if task.passive:
        columns = task.passive.columns if declared else None
        types[task.passive.event] = record_type(columns, PassiveTrial, task.passive.event)
    return types


def record_type(
    columns: Mapping[str, Column] | None, base: type[Event] = Trial, event: str = Trial.event
) -> Any:
    """Return a pydantic model with these further columns. If they are None, it accepts any."""
    if columns is None:
        return _record_type(base, event, None)
    own = ((n, one.type, one.optional) for n, one in columns.items() if n not in base.model_fields)
    return _record_type(base, event, tuple(own))


def columns_in(
    rows: Iterable[Mapping[str, Any]], common: Mapping[str, Column]
) -> dict[str, Column]:
    """Return the further columns that some rows have, typed by their values."""
    types: dict[str, set[type]] = defaultdict(set)
    for row in rows:
        for name in row:
            types[name].add(type(row[name]))
    return {name: column_of_types(name, own) for name, own in types.items() if name not in common}


def _declared(header: Header) -> TaskDescription | None:
    if header.task is None and (task := installed_task(header.experiment)):
        return _description_of(task)
    return header.task


@cache
def _description_of(task: type[TaskKind]) -> TaskDescription:
    return task.description()


def _described_by_log(log: Path) -> TaskDescription:
    rows: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for event, values in logged_events(log):
        if event not in _COMMON_EVENTS:
            rows[event].append(values)
    columns, passive = columns_in(rows.pop(Trial.event, []), TRIAL_COLUMNS), None
    if rows:
        event, shown = rows.popitem()
        about, own = "What was watched without a response.", columns_in(shown, PASSIVE_COLUMNS)
        passive = PassiveTable(event=event, label=f"{event}s", about=about, columns=own)
    return TaskDescription(columns=columns, passive=passive)


@cache
def _record_type(
    base: type[Event], event: str, columns: tuple[tuple[str, ColumnType, bool], ...] | None
) -> type[Event]:
    config = ConfigDict(extra="allow" if columns is None else "forbid")
    body = {"event": event, "model_config": config, "__module__": __name__}
    fields: dict[str, Any] = {
        name: (_PYTHON_TYPES[kind] | None, None) if optional else (_PYTHON_TYPES[kind], ...)
        for name, kind, optional in columns or ()
    }
    name = f"Stored{base.__name__}"
    return create_model(name, __base__=type(name, (base,), body), **fields)
