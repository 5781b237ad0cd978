"""The two studies of docs/designs.md, each for one person in the real window."""

import re
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_participants, load_trials
from tests.support.commands import each, refusal, succeeds
from tests.support.desktop import SIZE_PX, logged

PAGE = (Path(__file__).parents[2] / "docs/designs.md").read_text(encoding="utf-8")
PROTOCOLS = dict(re.findall(r'```toml title="\S*protocols/(\S+)\.toml"\n(.*?)```', PAGE, re.DOTALL))
FORM = re.search(r"```toml\n(\[form.*?)```", PAGE, re.DOTALL)[1]
RIG = f"""[screen]
width_px = {SIZE_PX[0]}
height_px = {SIZE_PX[1]}
width_m = 0.6
height_m = {0.6 * SIZE_PX[1] / SIZE_PX[0]}
eye_distance_m = 0.4
check_refresh = false
"""


def study(task, form=""):
    Path("protocols").mkdir()
    Path(f"protocols/{task}.toml").write_text(PROTOCOLS[task], encoding="utf-8")
    Path("rig.toml").write_text(RIG, encoding="utf-8")
    Path("study.toml").write_text(f"seed = 1\n{form}", encoding="utf-8")
    succeeds("init", ".", "--task", task)
    return pd.read_csv("allocation.csv"), ["run", task, "--participant", "P1", "--skip-intro"]


@pytest.mark.slow
def test_one_person_comes_on_two_days(desktop):
    places, run = study("puck-keyboard", FORM)
    assert places.levels[0] == "group=control"
    run += each("--set", ["phases.test.trials=2", "timing.black_s=0.05"])
    answers = each("--answer", ["consent=yes", "age=24", "handedness=left"])
    for visit, options in ((1, answers), (2, [])):
        with desktop.start(*run, *options) as sitting:
            sitting.turn_page()
            sitting.shoot(0.3)
            sitting.see("rink")
            desktop.hold(0.4)
            status, output = sitting.finish()
        assert status == 0, output
        assert f"visit {visit} of 2" in output
        assert "control" not in output
        assert ("P1: visit 2 of puck-keyboard" in succeeds("status")) == (visit == 1)
    assert "has finished the last visit" in refusal(*run)

    succeeds("replay", "data", "--verify")
    assert load_participants("data").age.tolist() == [24]
    succeeds("export", "--out", "shared")
    tidy = pd.read_csv("shared/derivatives/tables/trials.csv")
    assert tidy.day.tolist() == ["first", "first", "second", "second"]
    assert set(zip(tidy.group, tidy.handedness, strict=True)) == {("control", "left")}


@pytest.mark.slow
def test_one_person_judges_sizes_in_two_blocks_and_stops_between_them(desktop):
    places, run = study("d2afc")
    run += each("--set", ["trials_per_pair=1", "practice_trials=0", "blank_s=0.05"])
    run += ["--set", 'objects={tennis={diameter_m=0.067, texture="tennis"}}']
    folder, pages = Path("data/sub-P1/d2afc_run-1"), []

    def block(sitting, number):
        sitting.turn_page()  # Ready?
        sitting.turn_page()  # Cover one eye.
        sitting.see("page")
        pages.append(desktop.screenshot().tobytes())
        sitting.turn_page()  # The level's instructions, which cannot be skipped.
        sitting.wait_until(
            lambda: desktop.tap("Left") or len(logged(folder, "trial")) == number, "answer"
        )

    with desktop.start(*run) as sitting:
        block(sitting, 1)
    with desktop.start(*run[:5], "--resume") as sitting:
        sitting.turn_page()
        block(sitting, 2)
        assert sitting.finish()[0] == 0
    assert pages[0] != pages[1]
    order = ["narrow", "wide"][:: 1 if places.counterbalance[0] == "blocks=0" else -1]
    trials = load_trials("data")
    assert (trials.spacing.tolist(), trials.trial.tolist()) == (order, [1, 2])
    succeeds("replay", "data", "--verify")
