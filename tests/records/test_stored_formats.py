"""Simulated sessions as each format version stored them. They are never made again."""

import shutil
from math import log
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_trials
from belieflab.records.session import read_session
from belieflab.session.replay import session_clips
from tests.support.commands import EXPERIMENTS, each, succeeds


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


def test_format_1_analyses_to_what_the_simulated_person_believed():
    shutil.unpack_archive(Path(__file__).parent / "format-1-analysable.zip", "data")
    tasks = [task for task in EXPERIMENTS if Path("data", "sub-sim01", f"{task}_run-1").exists()]
    assert succeeds("replay", "data", "--verify").count("agrees with the log") == len(tasks) == 7
    succeeds("analyze", "--out", "out", *each("--only", ["puck", "size", "timing"]))
    truth = {
        task: read_session(Path("data", "sub-sim01", f"{task}_run-1")).header.observer
        for task in tasks
    }
    rows = pd.read_csv("out/estimates.csv").dropna(subset="participant").fillna({"item": ""})
    means = rows.set_index(["experiment", "model", "parameter", "item"])["mean"]
    size_m = truth["s2afc"]["size_m"]
    bias = log(size_m["soccer"] / 0.22) - log(size_m["baseball"] / 0.0745)
    expected = {
        ("puck-keyboard", "newtonian", "mass_kg", "dots"): truth["puck-keyboard"]["mass_kg"][
            "feedback"
        ]["dots"],
        ("puck-haptic", "newtonian", "mass_kg", "heavy"): truth["puck-haptic"]["mass_kg"],
        ("s2afc", "choices", "size_m", "baseball"): size_m["baseball"],
        ("hand-span", "span", "size_m", "soccer"): size_m["soccer"],
    }
    assert dict(means[list(expected)]) == pytest.approx(expected, rel=0.1)
    for task in ("moa", "d2afc"):
        assert means[task, task, "log_ratio_bias", "soccer/baseball"] == pytest.approx(
            bias, abs=0.08
        )
    presses = load_trials("data").query("phase == 'main' and contrast == 0.3 and speed_deg_s == 4")
    moments = pd.read_csv("out/statistics.csv").query("statistic == 'mean_s' and model.isna()")
    found = moments.query("item == '0.3 at 4 deg/s'").value
    assert list(found) == pytest.approx([presses.response_s.mean()] * 2)


def test_a_column_of_one_task_is_empty_in_the_rows_of_the_others():
    trials = load_trials(Path(__file__).parent / "format-1")
    assert trials.training.isna().equals(trials.experiment != "interception-timing")
