"""Simulated sessions as each format version stored them. They are never made again."""

import shutil
from pathlib import Path

import pytest

from belieflab.experiments.replay import session_clips
from belieflab.records import load_trials
from belieflab.records.session import read_session
from tests.support.commands import succeeds


@pytest.mark.parametrize(
    ("task", "trials"),
    [
        ("puck-keyboard", 16),
        ("s2afc", 22),
        ("moa", 10),
        ("d2afc", 16),
        ("puck-haptic", 1),
        ("hand-span", 3),
        ("interception-timing", 16),
    ],
)
def test_format_1_opens_whole_and_verifies(task, trials):
    stored = Path(__file__).parent / "format-1" / "sub-sim01" / f"{task}_run-1"
    folder = shutil.copytree(stored, "session")
    assert load_trials(folder).valid.sum() == trials
    assert "trials.csv agrees with the log" in succeeds("replay", folder, "--verify")


@pytest.mark.parametrize("task", ["puck-haptic", "hand-span"])
def test_format_1_streams_replay(task):
    session = read_session(Path(__file__).parent / "format-1" / "sub-sim01" / f"{task}_run-1")
    scene = session_clips(session)[0].scene_at(0.0)
    if task == "puck-haptic":
        assert len(scene.world.props) == 2
        assert scene.head[7] == pytest.approx(0.8, abs=0.02)
    else:
        assert scene.items[0].figure.image.size == (848, 480)
