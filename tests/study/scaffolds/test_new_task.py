"""``new task`` and ``init --task``, and the scaffolded task through every command, unedited."""

import json
import os
import tomllib
from pathlib import Path

import imageio_ffmpeg
import pandas as pd
import pytest

from belieflab.records import load_trials
from belieflab.records.exporting.reading import load_export
from belieflab.study.folder import Study
from tests.support.bids import validator_errors
from tests.support.commands import EXPERIMENTS, refusal, succeeds
from tests.support.desktop import logged
from tests.support.own_tasks import RIG

TASK = "ready-set-go"
SIMULATED = Path(f"data/sub-sim01/{TASK}_run-1")


@pytest.fixture
def study():
    succeeds("init", ".", "--task", "moa")
    return succeeds("new", "task", TASK)


def test_it_is_short_and_says_what_to_do_next(study):
    assert len(Path("tasks/ready_set_go.py").read_text(encoding="utf-8").splitlines()) <= 80
    assert f"belieflab run {TASK} --participant me --pilot" in study


@pytest.mark.parametrize(
    ("name", "why"),
    [
        *((name, "cannot name a task") for name in ("../x", "My Task", "2afc", "a.b", "x" * 41)),
        *((name, "already") for name in (TASK, "ready_set_go", "readysetgo", "production")),
        *((name, "reserved") for name in ("con", "task", "common")),
    ],
)
def test_a_bad_or_taken_name_is_refused_and_nothing_is_overwritten(study, name, why):
    Path("tasks/ready_set_go.py").write_text("mine", encoding="utf-8")
    assert why in refusal("new", "task", name)
    assert [path.read_text(encoding="utf-8") for path in Path("tasks").iterdir()] == ["mine"]


def test_it_needs_a_study_folder():
    assert "belieflab init" in refusal("new", "task", TASK)


def test_init_writes_only_the_tasks_asked_for_and_adds_others_later():
    def written():
        headings = tomllib.loads(Path("texts/de.toml").read_text(encoding="utf-8"))
        return {path.stem for path in Path("protocols").iterdir()}, headings.keys() & EXPERIMENTS

    assert "Did you mean 'moa'" in refusal("init", ".", "--task", "mao")
    assert not os.listdir()  # noqa: PTH208
    succeeds("init", ".", "--task", "moa", "--task", "puck-haptic")
    assert written() == ({"moa", "puck-haptic"},) * 2
    assert set(pd.read_csv("allocation.csv").experiment) == {"puck-haptic"}
    assert "init --task puck-keyboard" in refusal("simulate", "puck-keyboard", "--participants", 1)
    succeeds("init", ".", "--task", "puck-keyboard")
    assert written() == ({"moa", "puck-haptic", "puck-keyboard"},) * 2
    balanced = Study.of(None).protocol("puck-keyboard", None, ()).counterbalance
    assert (balanced.masses, balanced.order) == (True, True)


def test_the_help_lists_each_command_under_its_stage():
    text = succeeds("--help")
    places = [
        text.index(words) for words in ("Start:", "  new ", "Collect:", "  run ", "  export ")
    ]
    assert places == sorted(places)


@pytest.mark.slow
def test_it_runs_in_the_real_window_and_resumes(study, desktop):
    Path("rig.toml").write_text(RIG.format(rate_hz=60) + "check_refresh = false\n", "utf-8")
    folder = Path(f"data/sub-P1/{TASK}_run-1")
    command = ("run", TASK, "--participant", "P1", "--skip-intro")

    def valid():
        return sum(trial["valid"] for trial in logged(folder, "trial"))

    def disc_or_ring():
        return desktop.screenshot().convert("L").getpixel((640 + 56, 360)) > 100

    def reproduce(program):
        """Press half a second after the second flash."""
        before = len(logged(folder, "trial"))
        for lit in (True, False, True, False):
            program.wait_until(lambda: disc_or_ring() == lit, "flash")  # noqa: B023
        desktop.xdotool("sleep", 0.4)
        desktop.tap()
        program.wait_until(lambda: len(logged(folder, "trial")) > before, "trial")

    with desktop.start(*command, "--set", "trials=2", "--set", "practice_trials=0") as program:
        program.turn_page()
        reproduce(program)
    assert valid() == 1
    with desktop.start(*command, "--resume") as program:
        program.turn_page()
        reproduce(program)
        status, output = program.finish()
    assert (status, valid()) == (0, 2), output
    assert all(0.4 < trial["produced_s"] < 2 for trial in logged(folder, "trial") if trial["valid"])
    assert "agree with the protocol and the seed" in succeeds("replay", folder, "--verify")
    assert "steps" not in load_trials(folder)
    assert "steps" not in pd.read_csv(folder / "trials.csv")
    assert (folder / "quality.html").is_file()


@pytest.mark.slow
def test_it_simulates_verifies_replays_and_exports(study):
    succeeds("simulate", TASK, "--participants", 2)
    log = SIMULATED / "events.jsonl"
    whole = load_trials(SIMULATED).drop(columns=["sitting", "onset_s"])
    log.write_bytes(b"".join(log.read_bytes().splitlines(keepends=True)[:20]))
    succeeds("simulate", TASK, "--participants", 2)
    assert load_trials(SIMULATED)[list(whole)].equals(whole)
    assert succeeds("replay", "data", "--verify").count("63 trials agree") == 2

    succeeds("replay", SIMULATED, "--trial", 5, "--video", "trial.mp4")
    assert imageio_ffmpeg.count_frames_and_secs("trial.mp4")[1] > 2

    assert "Needs a look" not in succeeds("quality")
    assert "In main they do" in (SIMULATED / "quality.html").read_text(encoding="utf-8")

    succeeds("export", "--out", "bids")
    assert validator_errors("bids") == []
    pd.testing.assert_frame_equal(load_export("bids"), load_trials("data"))
    sidecar = json.loads(next(Path("bids").rglob("*_beh.json")).read_bytes())
    meaning = "From the second flash to the press."
    assert sidecar["produced_s"] == {"Description": meaning, "Units": "s"}
    assert "Two flashes marked an interval" in sidecar["TaskDescription"]


@pytest.mark.slow
def test_it_is_analysed_and_planned(study):
    succeeds("simulate", TASK, "--participants", 1)
    succeeds("analyze")
    estimates = pd.read_csv("results/estimates.csv")
    assert set(zip(estimates.analysis, estimates.experiment, strict=True)) == {("costs", TASK)}
    assert "Two flashes marked an interval" in Path("results/report.html").read_text("utf-8")
    succeeds("plan", TASK, "--participants", 2, "--repeats", 1, "--out", "plan")
    assert set(pd.read_csv("plan/precision.csv").participants) == {2}
