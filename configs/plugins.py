"""Finding tasks and analyses, in the study folder and in installed packages such as belieflab.

Each is one file in the study's ``tasks`` or ``analyses``, or a folder with a ``task.py`` or an
``analysis.py``. It is named after that file or folder, with hyphens for underscores, so listing the
names runs no code. Only what a command needs is imported, and never anything from a data folder.
"""

import importlib
import re
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from hashlib import sha256
from importlib.machinery import ModuleSpec
from importlib.metadata import entry_points
from importlib.util import find_spec, module_from_spec
from pathlib import Path
from typing import Generic, TypeVar

from belieflab.configs.errors import UserError, suggest

BaseT = TypeVar("BaseT")
_WHOLE_PACKAGE = "all"
"""An entry point of this name offers every task folder, or analysis folder, of its package."""
_UNTYPED = ("model-field-overridden", "model-field-missing-annotation")
"""Pydantic's codes for a setting or a column without a type."""
_study_root: Path | None = None


def use_study(root: Path | None) -> None:
    """Look for tasks and analyses in this study folder from now on, unless it is a data folder."""
    global _study_root
    _study_root = None if root is None or _is_data(root.resolve()) else root.resolve()


def _is_data(folder: Path) -> bool:
    """Tell whether a folder is a data folder, or lies inside one."""
    holders = (folder, *folder.parents[:3])
    in_session = any(one.name.startswith("sub-") and any(one.glob("*_run-*")) for one in holders)
    return in_session or "_run-" in folder.name or any(folder.glob("sub-*/*_run-*"))


def study_in_use() -> Path | None:
    return _study_root


@dataclass(frozen=True)
class Offer:
    """Where a task or an analysis is to be found."""

    module: str
    attribute: str | None = None
    folder: Path | None = None
    """The study's folder of tasks or of analyses, if it lies there."""
    path: Path | None = None
    """Its own file or folder, unless an entry point names its module."""


@dataclass(frozen=True)
class Plugins(Generic[BaseT]):
    """Lists and loads the available tasks, or the available analyses."""

    noun: str
    """Either "task" or "analysis". A folder must have a module of this name."""
    folder: str
    """Either "tasks" or "analyses": the study's folder, and the entry point group's last part."""
    base: type[BaseT]

    def offers(self) -> dict[str, list[Offer]]:
        found = {name: list(offers) for name, offers in _installed(self.folder, self.noun).items()}
        if _study_root and (folder := _study_root / self.folder).is_dir():
            package = f"belieflab_study_{sha256(bytes(folder)).hexdigest()[:8]}"
            for name, module, path in _modules_in([str(folder)], self.noun, single_files=True):
                found.setdefault(name, []).append(Offer(f"{package}.{module}", None, folder, path))
        return found

    def names(self) -> list[str]:
        return sorted(self.offers())

    def installed(self) -> dict[str, list[Offer]]:
        """Return the offers of installed packages, without those of the study folder."""
        return _installed(self.folder, self.noun)

    def load(self, name: str, installed_only: bool = False) -> type[BaseT]:
        """Import one, and return its class. A mistake in it is named by its file and line."""
        offers = self.installed() if installed_only else self.offers()
        if name not in offers:
            raise UserError(f"There is no {self.noun} '{name}'. {suggest(name, offers)}")
        offer, *others = offers[name]
        if others:
            places = " and ".join(str(one.folder or one.module) for one in offers[name])
            raise UserError(f"{places} both offer the {self.noun} '{name}'. Rename your own.")
        if offer.folder:
            _make_package(offer.module.partition(".")[0], offer.folder)
        with naming_mistakes(always=f"The {self.noun} '{name}' cannot be loaded."):
            module = importlib.import_module(offer.module)
            if offer.attribute:
                return getattr(module, offer.attribute)
        own = {
            value
            for value in vars(module).values()
            if isinstance(value, type)
            and issubclass(value, self.base)
            and value.__module__ == offer.module
        }
        last = [value for value in own if not any(value in other.__mro__[1:] for other in own)]
        if len(last) != 1:
            raise UserError(
                f"{module.__file__} must define one {self.noun}, and defines {len(last)}. Give "
                "each its own file, and begin the name of a file of helpers with an underscore."
            )
        return last[0]


@contextmanager
def naming_mistakes(always: str | None = None) -> Iterator[None]:
    """Turn an error raised through a lab's own code into a UserError with its file and line.

    Other errors pass unchanged. If ``always`` is given, they are converted too, and every message
    begins with that sentence.
    """
    try:
        yield
    except (Exception, SystemExit) as error:
        if isinstance(error, SystemExit) and always is None:
            raise
        place = place_of_mistake(error, anywhere=always is not None)
        if place is None or place in str(error):
            raise
        raise UserError(
            " ".join(filter(None, (always, f"{place}: {_describe_error(error)}")))
        ) from error


def place_of_mistake(error: BaseException, anywhere: bool = False) -> str | None:
    """Return the file and line at which an error last passed through the study's own code.

    If it never did, return None, or with ``anywhere`` the line that raised it.
    """
    lines = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        lines.append((error.filename, error.lineno))
    folders = [_study_root / name for name in ("tasks", "analyses", "costs")] if _study_root else []
    own = [line for line in lines if any(map(Path(line[0]).is_relative_to, folders))]
    chosen = own or (lines if anywhere else [])
    return f"{chosen[-1][0]}, line {chosen[-1][1]}" if chosen else None


def _describe_error(error: BaseException) -> str:
    if isinstance(error, UserError):
        return str(error)
    if getattr(error, "code", None) in _UNTYPED and (name := re.search(r"['`](\w+)", str(error))):
        return (
            f"'{name[1]}' in this class needs its type. Write it as in '{name[1]}: int = 80', with "
            "int, float, str or bool."
        )
    return f"{type(error).__name__}: {error.msg if isinstance(error, SyntaxError) else error}"


@cache
def _installed(folder: str, noun: str) -> dict[str, list[Offer]]:
    found: dict[str, list[Offer]] = {}
    for entry in entry_points(group=f"belieflab.{folder}"):
        if entry.name != _WHOLE_PACKAGE:
            found.setdefault(entry.name, []).append(Offer(entry.module, entry.attr))
            continue
        try:
            package = find_spec(entry.module)
        except ImportError:  # A broken installation must not stop what does not need it.
            continue
        locations = list(package.submodule_search_locations or ()) if package else []
        for name, module, path in _modules_in(locations, noun, single_files=False):
            found.setdefault(name, []).append(Offer(f"{entry.module}.{module}", path=path))
    return found


def _modules_in(
    folders: list[str], noun: str, single_files: bool
) -> Iterator[tuple[str, str, Path]]:
    """Yield each name with its module, as seen from the folder, and its own file or folder."""
    for path in sorted(path for folder in folders for path in Path(folder).iterdir()):
        name = path.stem.replace("_", "-").lower()
        if path.name.startswith(("_", ".")):
            continue
        if path.is_dir() and (path / f"{noun}.py").is_file():
            yield name, f"{path.name}.{noun}", path
        elif single_files and path.suffix == ".py" and "." not in path.stem:
            yield name, path.stem, path


def _make_package(name: str, folder: Path) -> None:
    """Let a study's files import each other, as in ``from ._shared import x``."""
    importlib.invalidate_caches()
    if name not in sys.modules:
        spec = ModuleSpec(name, None, is_package=True)
        spec.submodule_search_locations = [str(folder)]
        sys.modules[name] = module_from_spec(spec)
