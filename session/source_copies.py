"""The source of a lab's own task: its copy beside the log, and whether it has changed since.

A copy is for people to read. It is never imported.
"""

import inspect
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from hashlib import sha256
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.kinds import TaskKind
from belieflab.records.output import write_whole
from belieflab.records.schema import Header


def source_checksums(task: type[TaskKind]) -> dict[str, str]:
    """Return each file's SHA-256. Line endings do not count, as Git and editors change them."""
    return {
        name: sha256(content.replace(b"\r\n", b"\n")).hexdigest()
        for name, content in _sources(task).items()
    }


def store_sources(task: type[TaskKind], folder: Path) -> None:
    """Copy each file that a session's folder lacks, so that it has every version that has run."""
    for name, checksum in source_checksums(task).items():
        if not (copy := names.source_copy(folder, name, checksum)).is_file():
            copy.parent.mkdir(exist_ok=True)
            write_whole(copy, _sources(task)[name])


def changed_sources(task: type[TaskKind], header: Header) -> list[str]:
    then, now = header.task.sources if header.task else {}, source_checksums(task)
    return [name for name in then if then[name] != now.get(name)]


@contextmanager
def noting_changed_source(task: type[TaskKind], header: Header) -> Iterator[None]:
    """Add to an error that the task is no longer the one that the session began with."""
    try:
        yield
    except UserError as error:
        if changed := changed_sources(task, header):
            error.args = (
                f"{error} The task's source has changed since this session began "
                f"({', '.join(changed)}). The session's folder '{names.SOURCE}' has a copy: put "
                "that back in its place to go on as before.",
            )
        raise


@cache
def _sources(task: type[TaskKind]) -> dict[str, bytes]:
    """Read a task's file and the helpers beside it. Ours are known by belieflab's version."""
    if task.__module__.startswith("belieflab."):
        return {}
    file = Path(inspect.getfile(task))
    helpers = file.parent.glob("*.py" if file.name == "task.py" else "_*.py")
    return {path.name: path.read_bytes() for path in (file, *sorted(helpers)) if path.is_file()}
