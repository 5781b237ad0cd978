"""A whole study as format 1 stored it. It is never made again.

All of its data are simulated, although its sessions are stored as people's are: a model pressed the
keys, and P03's were injected into the real window. ``expected-trials.csv`` is what ``load_trials``
gave when it was stored.
"""

import os
import shutil
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_trials
from belieflab.records.exporting.reading import load_export
from tests.support.commands import refusal, succeeds
from tests.support.desktop import logged
from tests.support.people import enrol, sit

UNFINISHED = Path("data/sub-P03/puck-keyboard_run-1")


@pytest.fixture(autouse=True)
def _in_the_stored_study(_work_in_a_scratch_folder):
    shutil.unpack_archive(Path(__file__).parent / "format-1-study.tar.xz", ".", filter="data")
    os.chdir("my-study")


def test_it_opens_with_the_trials_that_counted_then():
    expected = pd.read_csv("../expected-trials.csv")
    load_trials(".").to_csv("../found.csv", index=False)
    pd.testing.assert_frame_equal(pd.read_csv("../found.csv")[expected.columns], expected)
    assert succeeds("replay", "data", "--verify").count("agrees with the log") == 12


def test_its_notes_exclusions_and_withdrawal_hold():
    text = succeeds("status")
    for line in ("P01: wore glasses", "P04: Excluded: seemed to guess", "Withdrawn:\n  P05"):
        assert line in text
    assert "Problems" not in text
    assert "has withdrawn" in refusal("run", "puck-keyboard", "--participant", "P05")


def test_its_allocation_goes_on_as_the_release_would_have():
    before = Path("allocation.csv").read_bytes()
    headers = [enrol(f"N{number}").header for number in range(4)]
    assert [(h.allocation.list, h.allocation.place, h.condition[:5]) for h in headers] == [
        *((1, 3, "light"), (1, 4, "heavy"), (1, 6, "heavy"), (1, 7, "heavy"))
    ]
    assert Path("allocation.csv").read_bytes() == before


def test_its_unfinished_session_goes_on_to_its_end():
    sit(UNFINISHED)
    verified = succeeds("replay", UNFINISHED, "--verify")
    assert "68 trials agree" in verified
    assert "unfinished" not in verified


def test_its_unfinished_session_resumes_in_the_window_with_its_own_texts(desktop):
    command = ["run", "puck-keyboard", "--participant", "P03", "--resume", "--skip-intro"]
    with desktop.start(*command) as sitting:
        sitting.turn_page()
        sitting.shoot(0.3)
    last = logged(UNFINISHED, "trial")[-1]
    assert (last["trial"], last["sitting"], last["valid"]) == (4, 2, True)
    texts = logged(UNFINISHED, "sitting")[-1]["texts"]
    assert texts["entries"]["ready_title"] == "Sitting comfortably?"


def test_it_analyses_with_its_own_settings_over_its_old_results():
    def masses():
        rows = pd.read_csv("results/estimates.csv").dropna(subset="participant")
        own = rows.query("model == 'newtonian' and parameter == 'mass_kg' and phase == 'feedback'")
        return dict(own.set_index(["participant", "item"])["mean"])

    before = masses()
    succeeds("analyze", "--only", "puck", "--set", "puck.drift=false")  # As it was fitted then.
    assert len(before) == 4
    assert masses() == pytest.approx(before, rel=0.05)


def test_it_exports_over_its_old_export():
    before = load_export("shared-data")
    succeeds("export", "--out", "shared-data")
    pd.testing.assert_frame_equal(load_export("shared-data")[before.columns], before)
