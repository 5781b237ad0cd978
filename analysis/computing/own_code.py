"""A lab's own code: telling it from a library's, noticing a change in it, and sending it away."""

import pickle
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, partial
from hashlib import sha256
from importlib.metadata import entry_points
from pathlib import Path
from site import getusersitepackages
from types import BuiltinFunctionType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
from pydantic import BaseModel

_STUDY_PACKAGE = "belieflab_study_"


def is_own(module_name: str | None) -> bool:
    """Whether a module is a lab's: a script, a notebook, a study's file or a package of plugins."""
    package = (module_name or "builtins").partition(".")[0]
    if package == "belieflab" or package in sys.stdlib_module_names:
        return False
    file = getattr(sys.modules.get(module_name or ""), "__file__", None)
    installed = file and any(map(Path(file).is_relative_to, _library_folders()))
    return package == "__main__" or not installed or package in _plugin_packages()


def code_digest(code: Any) -> str:
    """Return a digest of a lab's function or class, and of all that it can reach.

    The running code counts, since a notebook has no file, and a file may have been edited since it
    was imported. The files count too, as a function may import a helper only when it is called.
    """
    digest, seen = sha256(), dict[int, Any]()
    modules: set[str] = set()
    for part in _parts(code, seen, modules):
        digest.update(part if isinstance(part, bytes) else part.encode("utf-8", "replace"))
    for path in sorted({path for name in modules for path in _files_of(name)}):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def portable(call: Callable[[], Any]) -> Callable[[], bytes]:
    """Wrap a call for a process that cannot import the study's files. See ``returned``."""
    folders = {}
    for name, module in list(sys.modules.items()):
        if name.startswith(_STUDY_PACKAGE) and "." not in name:
            cloudpickle.register_pickle_by_value(module)
            folders[name] = list(module.__path__)
    return partial(_call_pickled, cloudpickle.dumps(call), folders)


def returned(result: bytes) -> Any:
    """Unwrap what one of our own workers gave back for a ``portable`` call."""
    return pickle.loads(result)


def _call_pickled(call: bytes, folders: dict[str, list[str]]) -> bytes:
    for name, paths in folders.items():  # For a function that imports a helper when it is called.
        package = sys.modules.setdefault(name, ModuleType(name))
        package.__path__ = paths
        cloudpickle.register_pickle_by_value(package)
    return cloudpickle.dumps(pickle.loads(call)())


def _parts(value: Any, seen: dict[int, Any], modules: set[str]) -> Iterator[str | bytes]:
    if value is None or isinstance(value, str | bytes | int | float):
        yield repr(value)
        return
    if id(value) in seen:
        return
    seen[id(value)] = value  # Holding it keeps its id from being used again.
    inner: list[Any] = []
    if isinstance(value, FunctionType | type | ModuleType | BuiltinFunctionType):
        home = value.__name__ if isinstance(value, ModuleType) else value.__module__
        yield f"{home}.{value.__name__}"
        if is_own(home):
            modules.add(home)
            inner = _members(value)
    elif isinstance(value, CodeType):
        inner = [value.co_code, value.co_names, value.co_consts]
    elif isinstance(value, MethodType):
        inner = [value.__func__, value.__self__]
    elif isinstance(value, partial):
        inner = [value.func, value.args, value.keywords]
    elif isinstance(value, property):
        inner = [value.fget]
    elif isinstance(value, BaseModel):
        inner = [type(value), value.model_dump()]
    elif isinstance(value, dict | list | tuple | set | frozenset):
        yield f"{type(value).__name__} of {len(value)}"
        items = value.items() if isinstance(value, dict) else value
        inner = sorted(items, key=repr) if isinstance(value, set | frozenset) else list(items)
    elif hasattr(value, "__wrapped__"):
        inner = [value.__wrapped__]
    elif is_own(type(value).__module__) and hasattr(value, "__dict__"):
        inner = [type(value), vars(value)]
    else:
        yield type(value).__qualname__
        with suppress(Exception):  # What cannot be pickled, such as a lock, holds no data.
            yield pickle.dumps(value)
    for one in inner:
        yield from _parts(one, seen, modules)


def _members(code: Any) -> list[Any]:
    """Return what a function uses, or what a class or a module defines."""
    if isinstance(code, FunctionType):
        names = sorted(_names_in(code.__code__) & code.__globals__.keys())
        used = {name: code.__globals__[name] for name in names}
        enclosed = [cell.cell_contents for cell in code.__closure__ or ()]
        return [code.__code__, code.__defaults__, code.__kwdefaults__, enclosed, used]
    if isinstance(code, type) and issubclass(code, BaseModel):
        defaults = {name: field.default for name, field in code.model_fields.items()}
        return [
            defaults,
            *(one for one in vars(code).values() if isinstance(one, FunctionType | property)),
        ]
    members = {
        name: member
        for name, member in vars(code).items()
        if isinstance(member, FunctionType) or not name.startswith(("__", "_abc_"))
    }
    return [members, getattr(code, "__bases__", None)]


def _names_in(code: CodeType) -> set[str]:
    nested = (_names_in(one) for one in code.co_consts if isinstance(one, CodeType))
    return set(code.co_names).union(*nested)


def _files_of(module_name: str) -> list[Path]:
    """Return a module's file, or all files of the package that it is part of."""
    top = sys.modules.get(module_name.partition(".")[0])
    if folders := getattr(top, "__path__", None):
        return [path for folder in folders for path in Path(folder).rglob("*.py")]
    file = getattr(top, "__file__", None)
    return [Path(file)] if file and Path(file).is_file() else []


@cache
def _library_folders() -> list[str]:
    return [*map(sysconfig.get_path, ("purelib", "platlib")), getusersitepackages()]


@cache
def _plugin_packages() -> set[str]:
    groups = (entry_points(group=f"belieflab.{sort}") for sort in ("analyses", "tasks"))
    return {entry.module.partition(".")[0] for group in groups for entry in group}
