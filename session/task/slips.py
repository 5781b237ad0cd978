"""Slips that Python would let pass in silence: a forgotten ``yield``, and a misspelt name."""

import ast
import inspect
import sys
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from functools import cache
from typing import Any

from belieflab.records.kinds import TaskKind
from belieflab.session.source_copies import source_files
from belieflab.session.steps.key_steps import TrialStep
from belieflab.session.steps.mistakes import TaskError
from belieflab.session.task.settings import TaskProtocol

_MEMBERS = (
    *("Settings", "Columns", "units", "background", "title", "instructions", "questions", "words"),
    *("files", "stimulus", "trial", "feedback", "simulate", "conditions", "check_rig"),
    "adaptive",
)
_SURELY_MEANT = 0.8


def check_member_names(task: type, place: str) -> None:
    """Refuse a member that nothing uses, if it is nearly one that belieflab would have used."""
    own, by_folded = vars(task), {name.casefold(): name for name in _MEMBERS}
    used = {name for value in own.values() for name in _names_in(getattr(value, "__code__", None))}
    for name in own:
        inherited = any(hasattr(base, name) for base in task.__bases__)
        is_helper = inherited or name in used or name.startswith("_")
        if name in _MEMBERS or (is_helper and name.casefold() not in by_folded):
            continue
        if name in TaskProtocol.model_fields:
            raise TaskError(f"{place}, '{name}' is a setting. Move it into 'class Settings'.")
        for near in get_close_matches(name.casefold(), by_folded, 1, _SURELY_MEANT):
            if by_folded[near] not in own:
                raise TaskError(
                    f"{place}, '{name}' would be ignored. Did you mean '{by_folded[near]}'? If it "
                    "is a name of your own, begin it with an underscore."
                )


@cache
def check_yields(task: type[TaskKind]) -> None:
    """Refuse a step that is made and never yielded, even in a branch that is seldom taken."""
    for file in source_files(task).values():
        tree = ast.parse(file.content)
        module = sys.modules.get(file.module)
        known = (vars(module) if module else {}) | {"self": task}
        functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        makers = {
            function.name
            for function in functions
            for node in ast.walk(function)
            if isinstance(node, ast.Return) and _is_step(_called(node.value, known))
        }
        for call in (call for function in functions for call in _unused_calls(function)):
            called, name = _called(call, known), ast.unparse(call.func)
            if _is_step(called) or getattr(called, "__name__", None) in makers:
                word = "yield"
            elif inspect.isgeneratorfunction(called):
                word = "yield from"
            else:
                continue
            raise TaskError(
                f"{file.path}, line {call.lineno}: {name}(...) is never yielded, so nobody would "
                f"see it, and it has no result. Write '{word}' before it."
            )


def _unused_calls(function: ast.FunctionDef) -> Iterator[ast.Call]:
    """Yield the calls whose value is dropped, or is only looked at as a step's result would be."""
    nodes = list(ast.walk(function))
    looked_at: set[ast.AST] = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            looked_at.add(node.value)
        elif isinstance(node, ast.If | ast.IfExp | ast.While):
            looked_at.add(node.test)
        elif isinstance(node, ast.UnaryOp):
            looked_at.add(node.operand)
        elif isinstance(node, ast.Call) and ast.unparse(node.func) == "bool":
            looked_at.update(node.args)
    passed_on = {
        node.id
        for node in nodes
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node not in looked_at
    }
    for node in nodes:
        if isinstance(node, ast.Expr | ast.Assign) and isinstance(node.value, ast.Call):
            targets = node.targets if isinstance(node, ast.Assign) else []
            if all(isinstance(one, ast.Name) and one.id not in passed_on for one in targets):
                yield node.value


def _called(node: ast.expr | None, known: Mapping[str, Any]) -> Any:
    """Return what a call calls, if that is a name of the module or a method of the task."""
    if not isinstance(node, ast.Call):
        return None
    first, *attributes = ast.unparse(node.func).split(".")
    found = known.get(first)
    for attribute in attributes:
        found = inspect.getattr_static(found, attribute, None)
    return found


def _is_step(value: Any) -> bool:
    return isinstance(value, type) and issubclass(value, TrialStep)


def _names_in(code: Any) -> Iterator[str]:
    if inspect.iscode(code):
        yield from code.co_names
        for inner in code.co_consts:
            yield from _names_in(inner)
