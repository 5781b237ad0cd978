"""The examples of the task reference and of the docstrings run."""

import doctest
import re
import sys
from pathlib import Path

import pytest
from PIL import Image

from belieflab.configs.rig import load_rig
from belieflab.records.session import read_session
from belieflab.session import task as public
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.replay import session_clips
from belieflab.study.headers import trial_experiment
from tests.support.commands import succeeds
from tests.support.own_tasks import folder_of, write_task

PAGE = (Path(__file__).parents[2] / "docs" / "task-reference.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
TASKS = {found[1]: one for one in EXAMPLES if (found := re.search(r"class (\w+)\(Task\)", one))}


@pytest.mark.parametrize("name", TASKS)
def test_an_example_simulates_verifies_and_replays(name, monkeypatch):
    Path("tasks/pictures").mkdir(parents=True)
    Path("tasks/conditions.csv").write_text(
        re.findall(r"```text\n(.*?)```", PAGE, re.DOTALL)[0], encoding="utf-8"
    )
    for picture in ("cat", "cup"):
        Image.new("RGB", (8, 8), "white").save(f"tasks/pictures/{picture}.png")
    task = write_task(TASKS[name], monkeypatch)
    trial_experiment(task.load_protocol()).check_rig(load_rig().windowed())
    succeeds("simulate", task.name, "--participants", 1, "--set", "trials=4")
    assert "4 trials agree" in succeeds("replay", folder_of(task, "sim01"), "--verify")
    for clip in session_clips(read_session(folder_of(task, "sim01"))):
        below_caption = paint_scene(clip.scene_at(0.1), (320, 180)).crop((0, 20, 320, 180))
        assert below_caption.getbbox()


def test_the_page_names_all_that_is_public():
    assert [name for name in public.__all__ if name not in PAGE] == []


def test_the_docstrings_run():
    modules = {sys.modules[one.__module__] for one in vars(public).values() if callable(one)}
    results = [doctest.testmod(module) for module in modules]
    assert sum(result.attempted for result in results) > 10
    assert not any(result.failed for result in results)
