"""The source of a lab's own task: its copy beside the log, and whether it has changed since.

A copy is for people to read. It is never imported.
"""

import ast
import inspect
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.util import resolve_name
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.words import listed
from belieflab.records import names
from belieflab.records.kinds import TaskKind, changed_code
from belieflab.records.output import write_whole
from belieflab.records.schema import Header
from belieflab.records.session import Session


@dataclass(frozen=True)
class SourceFile:
    module: str
    path: Path
    content: bytes


@cache
def source_files(task: type[TaskKind]) -> dict[str, SourceFile]:
    """Read a task's file and the helpers that it imports. Ours are known by belieflab's version."""
    if task.__module__.startswith("belieflab."):
        return {}
    own = Path(inspect.getfile(task))
    files = [SourceFile(task.__module__, own, own.read_bytes())]
    for file in files:
        for module, path in _imported_helpers(file):
            if all(path != known.path for known in files):
                files.append(SourceFile(module, path, path.read_bytes()))
    return {Path(os.path.relpath(file.path, own.parent)).as_posix(): file for file in files}


def source_checksums(task: type[TaskKind]) -> dict[str, str]:
    """Return each file's SHA-256. Line endings do not count, as Git and editors change them."""
    return {
        name: sha256(file.content.replace(b"\r\n", b"\n")).hexdigest()
        for name, file in source_files(task).items()
    }


@cache
def code_checksums(task: type[TaskKind]) -> dict[str, str]:
    """Return each file's SHA-256 without comments, docstrings, layout and ``simulate``."""
    return {
        name: sha256(_bare_code(file.content, task.__name__).encode("utf-8")).hexdigest()
        for name, file in source_files(task).items()
    }


def store_sources(task: type[TaskKind], folder: Path) -> None:
    """Copy each file that a session's folder lacks, so that it has every version that has run."""
    for name, checksum in source_checksums(task).items():
        if not (copy := names.source_copy(folder, name, checksum)).is_file():
            copy.parent.mkdir(exist_ok=True)
            write_whole(copy, source_files(task)[name].content)


def changed_sources(task: type[TaskKind], header: Header) -> list[str]:
    then, now = header.task.sources if header.task else {}, source_checksums(task)
    return [name for name in then if then[name] != now.get(name)]


def code_changed_since(task: type[TaskKind], header: Header) -> list[str]:
    """List the files whose code is not what a session began with."""
    return changed_code(header.task.code if header.task else {}, code_checksums(task))


def copies_of_other_code(task: type[TaskKind], session: Session, sitting: int | None) -> list[Path]:
    """Return the stored copies of the files that ran in a sitting, and have changed since."""
    code, sources = session.task.code, session.task.sources
    for one in session.sittings:
        if one.sitting == sitting and one.changed_task:
            code, sources = one.changed_task["code"], one.changed_task["sources"]
    changed = changed_code(code, code_checksums(task))
    return [names.source_copy(session.folder, n, sources[n]) for n in changed if n in sources]


def changed_code_remark(task: type[TaskKind], session: Session) -> str | None:
    """Say so if a session, or a sitting of it, ran with other code than the task has now."""
    copies = dict.fromkeys(
        str(copy)
        for sitting in session.sittings
        for copy in copies_of_other_code(task, session, sitting.sitting)
    )
    if not copies:
        return None
    return (
        "The task's code has changed since this session, so a replay may show what the participant "
        f"never saw. The code that ran is in {listed(copies)}."
    )


@contextmanager
def noting_changed_source(task: type[TaskKind], header: Header) -> Iterator[None]:
    """Add to an error that the task is no longer the one that the session began with."""
    try:
        yield
    except UserError as error:
        if changed := code_changed_since(task, header):
            error.args = (
                f"{error} The task's source has changed since this session began "
                f"({', '.join(changed)}). The session's folder '{names.SOURCE}' has a copy: put "
                "that back in its place to go on as before.",
            )
        raise


def _imported_helpers(file: SourceFile) -> Iterator[tuple[str, Path]]:
    """Yield the modules that a file imports from its own package, or from the study's tasks."""
    package = file.module if file.path.name == "__init__.py" else file.module.rpartition(".")[0]
    if not package:
        return
    top, root = package.partition(".")[0], file.path.parents[package.count(".")]
    modules = []
    for node in ast.walk(ast.parse(file.content)):
        if isinstance(node, ast.Import):
            modules += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            with suppress(ImportError):  # It is reported by its line when it is run.
                base = resolve_name("." * node.level + (node.module or ""), package)
                modules += [base, *(f"{base}.{alias.name}" for alias in node.names)]
    for module in modules:
        first, *inner = module.split(".")
        place = root.joinpath(*inner)
        for path in (place / "__init__.py", *([place.with_suffix(".py")] if inner else [])):
            # The folder is listed because Windows would take the name Shapes for shapes.py.
            if first == top and path.is_file() and path.name in os.listdir(path.parent):  # noqa: PTH208
                yield module, path


def _bare_code(content: bytes, task_class: str) -> str:
    tree = ast.parse(content)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            is_task = isinstance(node, ast.ClassDef) and node.name == task_class
            body[:] = [
                one
                for one in body
                if not (isinstance(one, ast.Expr) and isinstance(one.value, ast.Constant))
                and not (is_task and isinstance(one, ast.FunctionDef) and one.name == "simulate")
            ]
    return ast.unparse(tree)
