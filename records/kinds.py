"""What the records need to know of a task, and finding a task by its name."""

import inspect
import json
from abc import ABC
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

from belieflab.configs.errors import UserError
from belieflab.configs.loader import first_difference, validate
from belieflab.configs.plugins import Plugins
from belieflab.configs.task_files import TASK_NAME
from belieflab.records.schema import (
    PASSIVE_COLUMNS,
    TRIAL_COLUMNS,
    Header,
    PassiveTable,
    PassiveTrial,
    TaskDescription,
    Trial,
    columns_of,
)

if TYPE_CHECKING:
    from belieflab.records.importing.kind import ImportKind
    from belieflab.records.session import Session


class TaskKind(ABC):
    """The base class of all tasks. `Experiment` adds running; any other task is only imported."""

    name: ClassVar[str]
    """The name of its file, or of the folder of its ``task.py``, with hyphens for underscores."""
    trial_type: ClassVar[type[Trial]]
    passive_type: ClassVar[type[PassiveTrial] | None] = None
    protocol_type: Any = None
    import_type: ClassVar["type[ImportKind] | None"] = None
    """Without one, a table is imported by the roles of the columns."""
    practice_column: ClassVar[str | None] = None
    """A column that says which trials are practice, in place of the names of their phases."""
    training_counts: ClassVar[bool] = False
    """Whether a phase called "training" is a part of the study, and no practice."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "name" not in vars(cls):
            module = cls.__module__.removesuffix(".task").rpartition(".")[2]
            cls.name = module.strip("_").replace("_", "-").lower()

    @classmethod
    def load_protocol(cls, path: Path | None = None, overrides: Sequence[str] = ()) -> Any:
        raise UserError(f"'{cls.name}' has no protocol, so --config and --set do not apply.")

    @classmethod
    def description(cls) -> TaskDescription:
        """Return what every session stores of this task, whatever its protocol."""
        columns, passive = columns_of(cls.trial_type), None
        if record := cls.passive_type:
            shown = columns_of(record)
            passive = PassiveTable(
                event=record.event,
                label=record.export_label,
                about=inspect.cleandoc(record.__doc__ or ""),
                columns={n: one for n, one in shown.items() if one != PASSIVE_COLUMNS.get(n)},
            )
        return TaskDescription(
            columns={n: one for n, one in columns.items() if one != TRIAL_COLUMNS.get(n)},
            passive=passive,
            label_settings=cls.protocol_type.label_settings if cls.protocol_type else (),
        )

    @classmethod
    def assumed_passive_trials(cls, session: "Session") -> Sequence[PassiveTrial]:
        """Return what an imported session's protocol would have shown, since no table holds it."""
        return ()


TASKS = Plugins("task", "tasks", TaskKind)


def load_task(name: str, installed_only: bool = False) -> type[TaskKind]:
    """Import a task from the study folder or from an installed package."""
    task = TASKS.load(name, installed_only)
    if not (isinstance(task, type) and issubclass(task, TaskKind)):
        raise UserError(f"The entry point '{name}' names {task!r:.60}, which is no task.")
    if not TASK_NAME.fullmatch(name):
        raise UserError(
            f"A task cannot be called '{name}'. Name {inspect.getfile(task)} with plain letters, "
            "digits and underscores."
        )
    if task.name == name:
        return task
    if TASKS.offers()[name][0].path:
        raise UserError(
            f"{inspect.getfile(task)} calls its task '{task.name}', but a task has the name of its "
            f"file, '{name}'. Delete the line with its name, or rename the file."
        )
    return _named_as_entry_point(task, name)


def installed_task(name: str) -> type[TaskKind] | None:
    """Return a task if a package offers it and it loads. No file of the study folder is run."""
    if name in TASKS.installed():
        with suppress(UserError):
            return load_task(name, installed_only=True)
    return None


def stored_values(protocol: dict[str, Any]) -> dict[str, Any]:
    """Return a stored protocol, completed with the settings that its task has gained since.

    They get the values that reproduce the old behaviour, so that an unchanged protocol compares
    equal.
    """
    if (task := installed_task(protocol["experiment"])) and task.protocol_type:
        with suppress(UserError):
            return validate(task.protocol_type, protocol, "the protocol").model_dump(mode="json")
    return protocol


def changed_code(then: Mapping[str, str], now: Mapping[str, str]) -> list[str]:
    """List the files whose code differs. A file that has only moved is unchanged."""
    if not then or sorted(then.values()) == sorted(now.values()):
        return []
    return [name for name in {**then, **now} if then.get(name) != now.get(name)]


def protocol_difference(
    earlier: Header, protocol: dict[str, Any], code: Mapping[str, str]
) -> str | None:
    """Describe one thing in which settings and code differ from those of an earlier session."""
    if change := first_difference(stored_values(earlier.shared_protocol), protocol):
        return change
    changed = changed_code(earlier.task.code if earlier.task else {}, code)
    return f"the task's code in {', '.join(changed)} is different" if changed else None


def protocol_key(header: Header) -> str:
    """Return a text that is equal for sessions with equal settings and equal code."""
    code = sorted(header.task.code.values()) if header.task else []
    return json.dumps([stored_values(header.shared_protocol), code], sort_keys=True)


@cache
def _named_as_entry_point(task: type[TaskKind], name: str) -> type[TaskKind]:
    body = {"name": name, "__module__": task.__module__, "__doc__": task.__doc__}
    return type(task.__name__, (task,), body)
