"""The manual's examples run, and its commands exist. docs/architecture.md has the conventions."""

import doctest
import inspect
import pkgutil
import re
import shlex
import sys
import textwrap
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import pandas as pd
import pytest
from PIL import Image
from typer.main import get_command

from belieflab.cli.app import app
from belieflab.configs.rig import load_rig
from belieflab.records.session import read_session
from belieflab.session import task as task_names
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.replay import session_clips
from belieflab.session.task import Line
from belieflab.study.headers import trial_experiment
from tests.support.commands import succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of, write_task

ROOT = Path(__file__).parents[1]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")))
}
COMMANDS = get_command(app).commands
MAKING_DATA = ("init", "new", "simulate", "export")
"""These need no person and no file of the reader's, so they run without being marked."""
BLOCK = re.compile(
    r"^ *<!-- set-up: (?P<hidden>.+?) -->$"
    r"|^(?: *<!-- (?P<mark>run|not run)\b[^\n]*-->\n+)?"
    r" *```(?P<language>\w*)(?: title=\"(?P<file>[^\n]+?)\")?[^\n]*\n(?P<code>.*?)^ *```$",
    re.MULTILINE | re.DOTALL,
)


@dataclass(frozen=True)
class Block:
    language: str
    code: str
    line: int
    mark: str | None
    file: str | None


def blocks_of(text):
    for found in BLOCK.finditer(text):
        if found["hidden"]:
            yield Block("sh", found["hidden"], 0, "run", None)
        else:
            line, code = text.count("\n", 0, found.start("code")), textwrap.dedent(found["code"])
            yield Block(found["language"], code, line, found["mark"], found["file"])


def shell_lines(code):
    for line in re.split(r"\n|&&", code.replace("\\\n", " ")):
        if words := shlex.split(line.strip().removeprefix("uv run "), comments=True):
            yield words


def run_page(name, text, patch):
    """Do what a reader does, from top to bottom, as if in one notebook."""
    notebook = {"__name__": "__main__"}
    for block in blocks_of(text):
        if block.file:
            Path(block.file).parent.mkdir(parents=True, exist_ok=True)
            Path(block.file).write_text(block.code, encoding="utf-8")
        if block.language == "python":
            # The empty lines make a traceback point at the page's own line.
            code = compile("\n" * block.line + block.code, ROOT / name, "exec")
            if block.mark != "not run":
                exec(code, notebook)
        elif block.language == "sh" and block.mark != "not run":
            for program, *words in shell_lines(block.code):
                if program == "cd":
                    patch.chdir(*words)
                elif block.mark == "run" or (program == "belieflab" and words[0] in MAKING_DATA):
                    assert program == "belieflab", f"{name} marks '{program}' to be run."
                    succeeds(*words)


def python_blocks(text):
    return [block for block in blocks_of(text) if block.language == "python"]


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name, text in PAGES.items() if python_blocks(text)])
def test_a_pages_examples_run(name, monkeypatch):
    run_page(name, PAGES[name], monkeypatch)


def test_a_broken_example_fails_at_its_line(monkeypatch):
    page = "Text\n\n```python\nx = 1\n```\n\n1. Then\n\n   ```python\n   assert x == 2\n   ```\n"
    with pytest.raises(AssertionError) as failure:
        run_page("page.md", page, monkeypatch)
    assert failure.traceback[-1].lineno + 1 == 10


def test_no_example_is_passed_over():
    for name, text in PAGES.items():
        assert len(python_blocks(text)) == len(re.findall(r"(?i)(?:```|~~~) *py", text)), name
    unrun = [
        name for name, text in PAGES.items() for b in python_blocks(text) if b.mark == "not run"
    ]
    assert unrun == ["docs/planning.md"]  # It needs a SLURM cluster.


REFERENCE = PAGES["docs/task-reference.md"]
TASKS = {
    found[1]: block.code
    for block in python_blocks(REFERENCE + PAGES["docs/own-task.md"])
    if (found := re.search(r"class (\w+)\(Task\)", block.code))
}


@pytest.mark.parametrize("name", TASKS)
def test_an_example_task_simulates_verifies_and_replays(name, monkeypatch):
    Path("tasks/pictures").mkdir(parents=True)
    [table] = [block for block in blocks_of(REFERENCE) if block.file]
    Path(table.file).write_text(table.code, encoding="utf-8")
    for picture in ("cat", "cup"):
        Image.new("RGB", (8, 8), "white").save(f"tasks/pictures/{picture}.png")
    task = write_task(TASKS[name], monkeypatch)
    trial_experiment(task.load_protocol()).check_rig(load_rig().windowed())
    succeeds("simulate", task.name, "--participants", 1, "--set", "trials=4")
    assert "4 trials agree" in succeeds("replay", folder_of(task, "sim01"), "--verify")
    for clip in session_clips(read_session(folder_of(task, "sim01"))):
        below_caption = paint_scene(clip.scene_at(0.1), (320, 180)).crop((0, 20, 320, 180))
        assert below_caption.getbbox()


def test_the_tutorials_task_measures_the_line_that_was_drawn(monkeypatch):
    def click_left_and_then_right(person):
        for x in (-0.5, 0.1):
            yield from person.see(Line)  # The flash.
            yield
            yield from person.see(Line)
            yield from person.button(True, x, 0)
            yield from person.button(False, x, 0)

    task = write_task(TASKS["LineLength"], monkeypatch)
    outcome = Participant(click_left_and_then_right).run(task, "--set", "trials=1")
    assert not outcome.failed, outcome.text
    void, valid = trials_of(task)
    assert (void.void_reason, valid.drawn) == ("the line had no length", pytest.approx(0.5))


def test_the_task_reference_names_all_that_is_public():
    assert [name for name in task_names.__all__ if name not in REFERENCE] == []


@pytest.mark.slow
def test_the_example_analysis_finds_the_undershoot_in_the_tutorials_task(monkeypatch):
    write_task(TASKS["LineLength"], monkeypatch)
    succeeds("simulate", "line-length", "--participants", 4, "--observer", "gain=0.8")
    model, _simulated_people, figure, claim, *_ = python_blocks(PAGES["docs/own-analysis.md"])
    Path("analyses").mkdir()
    Path("analyses/undershoot.py").write_text(model.code + figure.code + claim.code, "utf-8")
    succeeds("analyze", "--only", "undershoot")
    findings = pd.read_csv("results/findings.csv")
    assert findings[["claim", "verdict"]].to_numpy().tolist() == [["undershoot", "supported"]]
    assert Path("results/posteriors/undershoot_gain.nc").is_file()


def commands_shown(text):
    """Yield the words after each ``belieflab``, in blocks and in running text."""
    inline = re.findall(r"`((?:uv run )?belieflab [^`]+)`", BLOCK.sub("", text))
    blocks = [block.code for block in blocks_of(text) if block.language == "sh"]
    for code in (*blocks, *(one.replace("\n", " ") for one in inline)):
        yield from (words for program, *words in shell_lines(code) if program == "belieflab")


def options_of(*commands):
    parameters = [parameter for command in commands for parameter in command.params]
    return {"--help", *(name for one in parameters for name in (*one.opts, *one.secondary_opts))}


def unknown_words(text):
    """Return the commands and options that a page shows and belieflab lacks."""
    unknown = []
    for name, *words in commands_shown(text):
        if name in COMMANDS:
            shown = {word.partition("=")[0] for word in words if word.startswith("--")}
            unknown += [f"{name} {one}" for one in sorted(shown - options_of(COMMANDS[name]))]
        elif name not in options_of(get_command(app)):
            unknown.append(name)
    for span in re.findall(r"`([^`]+)`", BLOCK.sub("", text)):
        first, *words = span.split()
        if first in COMMANDS:
            known = options_of(COMMANDS[first])
            unknown += [f"{first} {one}" for one in words if one[:2] == "--" and one not in known]
        elif re.fullmatch(r"--[a-z-]+", first) and first not in options_of(*COMMANDS.values()):
            unknown.append(first)
    return unknown


@pytest.mark.parametrize("name", PAGES)
def test_a_pages_commands_and_options_exist(name):
    assert unknown_words(PAGES[name]) == []


def test_a_wrong_command_or_option_is_found():
    page = (
        "```sh\nbelieflab run moa \\\n  --quick\n```\n`belieflab analyse`, `export --only`, `--no`"
    )
    assert unknown_words(page) == ["run --quick", "analyse", "export --only", "--no"]


def public_names():
    """Return the API reference's objects by their names. A package stands for its ``__all__``."""
    found = {}
    for name in re.findall(r"(?m)^::: (\S+)", "\n".join(PAGES.values())):
        value = pkgutil.resolve_name(name)
        if isinstance(value, ModuleType):
            found |= {f"{name}.{member}": getattr(value, member) for member in value.__all__}
        else:
            found[name] = value
    return found


@pytest.mark.slow
def test_the_api_reference_has_every_name_that_an_example_imports():
    code = "\n".join(block.code for text in PAGES.values() for block in python_blocks(text))
    imported = {
        f"{module}.{name}"
        for module, names in re.findall(r"from (belieflab\S*) import (\([^)]*|[^#\n]*)", code)
        for name in re.findall(r"\w+", re.sub(r" as \w+", "", names))
    }
    imported |= {f"belieflab.analysis.{name}" for name in re.findall(r"\blab\.(\w+)", code)}
    ours = {name for name in imported if not inspect.ismodule(pkgutil.resolve_name(name))}
    assert ours
    assert sorted(ours - public_names().keys()) == []


@pytest.mark.slow
def test_the_examples_in_the_public_docstrings_run(tmp_path, monkeypatch):
    finder, runner, report = doctest.DocTestFinder(), doctest.DocTestRunner(verbose=False), []
    for name, value in public_names().items():
        if callable(value):
            for example in finder.find(value, name, sys.modules[value.__module__]):
                (tmp_path / example.name).mkdir()
                monkeypatch.chdir(tmp_path / example.name)
                runner.run(example, out=report.append)
    assert runner.tries > 10
    assert not runner.failures, "".join(report)
