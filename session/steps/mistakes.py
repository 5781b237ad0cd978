"""Calling a task's own code, and reporting a mistake in it by its file and line."""

import inspect
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from belieflab.configs.errors import UserError, suggest
from belieflab.configs.plugins import place_of_mistake

_MAX_LISTED_NAMES = 30


class TaskError(UserError):
    """A mistake in a task's own code."""


class Void(Exception):
    """Raise this in a trial to end the attempt as void. The trial is then repeated.

    Parameters
    ----------
    reason
        What the log keeps in ``void_reason``.
    tell
        What the participant reads, below the words that the attempt did not count.
    **columns
        Any results that are known all the same.

    Examples
    --------
    >>> Void("the press came too early", tell="Wait for the second flash.").reason
    'the press came too early'
    """

    def __init__(self, reason: str, tell: str = "", **columns: Any) -> None:
        super().__init__(reason)
        self.reason, self.tell, self.columns = reason, tell, columns


def place_of(code: Any) -> str:
    """Name the file and line of a function, or of the ``yield`` at which a generator stands."""
    if frame := getattr(code, "gi_frame", None):
        return f"{frame.f_code.co_filename}, line {frame.f_lineno}"
    compiled = getattr(code, "gi_code", None) or getattr(code, "__code__", None)
    return f"{compiled.co_filename}, line {compiled.co_firstlineno}" if compiled else repr(code)


def place_and_name(function: Callable[..., Any]) -> str:
    return f"{place_of(function)}: {function.__name__}()"


@contextmanager
def own_code(file: Path) -> Iterator[None]:
    """Turn an exception into a message with the last line of the task's file that led to it."""
    try:
        yield
    except (Void, TaskError):
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        frame = next((f for f in reversed(frames) if Path(f.filename) == file), None)
        place = place_of_mistake(error) or (f"{file}, line {frame.lineno}" if frame else str(file))
        words = _in_words(error)
        raise TaskError(f"{place}: {words}{'' if words.endswith(('.', '?')) else '.'}") from error


def call_by_name(function: Callable[..., Any], offered: Mapping[str, Any]) -> Any:
    """Call a function with those of the offered values that its parameters name."""
    given = {}
    for name, parameter in parameters_of(function).items():
        if name in offered:
            given[name] = offered[name]
        elif parameter.kind is parameter.VAR_KEYWORD:
            given |= offered
        elif parameter.default is parameter.empty:
            raise TaskError(
                f"{place_and_name(function)} asks for '{name}', which the trial's "
                f"stimulus does not have. {suggest(name, offered)}"
            )
    return function(**given)


@lru_cache(maxsize=64)
def parameters_of(function: Callable[..., Any]) -> Mapping[str, inspect.Parameter]:
    return inspect.signature(function).parameters


def _in_words(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        where = first["loc"][0] if first["loc"] else ""
        name = f"argument {where + 1}" if isinstance(where, int) else where
        return f"{error.title}, {name}: {first['msg']}, but got {first['input']!r:.60}"
    if type(error) in (ValueError, UserError):
        return str(error)
    if isinstance(error, AttributeError) and error.name and (known := _attributes_of(error.obj)):
        hint = suggest(error.name, known)
        if len(known) <= _MAX_LISTED_NAMES or hint.endswith("?"):
            return f"AttributeError: {error}. {hint}"
    return f"{type(error).__name__}: {error}"


def _attributes_of(value: Any) -> list[str]:
    if isinstance(value, BaseModel):
        return list(type(value).model_fields)
    return [name for name in dir(value) if not name.startswith("_")]
