"""Rules for the source tree as a whole."""

import ast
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
