"""Simulated sessions as each format version stored them. They are never made again."""

import shutil
from pathlib import Path

import pytest

from belieflab.records import load_trials
from tests.support.commands import succeeds


@pytest.mark.parametrize(
    ("task", "trials"), [("puck-keyboard", 16), ("s2afc", 22), ("moa", 10), ("d2afc", 16)]
)
def test_format_1_opens_whole_and_verifies(task, trials):
    stored = Path(__file__).parent / "format-1" / "sub-sim01" / f"{task}_run-1"
    folder = shutil.copytree(stored, "session")
    assert load_trials(folder).valid.sum() == trials
    assert "trials.csv agrees with the log" in succeeds("replay", folder, "--verify")
