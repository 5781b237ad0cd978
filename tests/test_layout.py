"""Rules for the source tree as a whole."""

import ast
import re
from collections import Counter, defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
SOURCES = sorted(
    path.relative_to(ROOT)
    for marker in ROOT.glob("*/py.typed")
    for path in marker.parent.rglob("*.py")
)
MOST_MODULES = 16


def parsed(path):
    return ast.parse((ROOT / path).read_bytes())


def test_no_class_name_is_used_for_two_things():
    files = defaultdict(list)
    for path in SOURCES:
        for node in parsed(path).body:
            if isinstance(node, ast.ClassDef):
                files[node.name].append(path.as_posix())
    assert "RandomStream" in files
    assert {name: paths for name, paths in files.items() if len(paths) > 1} == {}


def test_no_folder_but_cli_holds_many_modules():
    sizes = Counter(path.parent.as_posix() for path in SOURCES if path.stem != "__init__")
    assert {folder for folder, size in sizes.items() if size > MOST_MODULES} == {"cli"}


def words_in_code(tree):
    """Yield the words of a module's strings and imports, without its docstrings."""
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and node not in docstrings:
            yield from re.findall(r"[\w-]+", str(node.value))
        elif isinstance(node, ast.ImportFrom):
            yield from node.module.split(".")


def test_only_tasks_and_their_analyses_name_a_task():
    tasks = {path.parent.name for path in ROOT.glob("experiments/*/task.py")}
    names = tasks | {name.replace("_", "-") for name in tasks}
    allowed = [ROOT / "experiments", *(p.parent for p in ROOT.glob("analysis/*/analysis.py"))]
    core = [path for path in SOURCES if not any(map((ROOT / path).is_relative_to, allowed))]
    assert names
    assert Path("cli/demo.py") in core
    found = {path.as_posix(): names.intersection(words_in_code(parsed(path))) for path in core}
    assert {path: named for path, named in found.items() if named} == {}
