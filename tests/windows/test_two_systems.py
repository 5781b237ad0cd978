"""Sessions that pass between Linux and Windows. scripts/test-windows runs these."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from belieflab.records import load_trials
from tests.support.commands import each, phase_sizes, succeeds
from tests.support.desktop import WINE, Desktop, logged

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not WINE, reason="it needs Windows under Wine: run scripts/test-windows"),
]

FOLDER = Path("data/sub-P1/puck-keyboard_run-1")
RUN = ["run", "puck-keyboard", "--participant", "P1", "--pilot", "--skip-intro"]


def on_windows(*arguments):
    """Run belieflab.exe, as a user does."""
    done = subprocess.run(
        [WINE, "belieflab", *map(str, arguments)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        check=False,
    )
    assert done.returncode == 0, done.stdout
    return done.stdout


def test_a_session_goes_from_windows_to_linux_and_back_with_real_keys(desktop):
    linux = Desktop(desktop.display)
    linux.python = [sys.executable]
    settings = each("--set", [*phase_sizes(prior=3), "timing.black_s=0.05"])
    with desktop.start(*RUN, *settings) as sitting:
        sitting.turn_page()
        sitting.shoot(0.3)
        sitting.see("rink")  # It is killed here.
    with linux.start(*RUN, "--resume") as sitting:
        sitting.turn_page()
        sitting.shoot(0.6)
        sitting.see("rink")
        desktop.tap("Escape")
        sitting.see("page")
        desktop.tap("Escape")
        assert "--resume" in sitting.finish()[1]
    with desktop.start(*RUN, "--resume") as sitting:
        sitting.turn_page()
        sitting.see("rink")
        desktop.hold(0.9)
        status, output = sitting.finish()
    assert status == 0, output

    trials = load_trials(FOLDER).query("valid")
    assert list(trials.sitting) == [1, 2, 3]
    assert list(trials.press_s) == pytest.approx([0.3, 0.6, 0.9], abs=0.1)
    systems = [str(sitting["versions"]) for sitting in logged(FOLDER, "sitting")]
    assert ["Windows" in system for system in systems] == [True, False, True]
    succeeds("replay", FOLDER, "--verify")
    on_windows("replay", FOLDER, "--verify")


def test_windows_analyses_what_linux_recorded_and_gets_the_same_numbers():
    sizes = each("--set", phase_sizes(feedback=30))
    succeeds("simulate", "puck-keyboard", "--participants", 2, *sizes)
    on_windows("analyze", "--only", "puck", "--out", "windows")
    succeeds("analyze", "--only", "puck", "--out", "linux")
    theirs, ours = (pd.read_csv(f"{system}/estimates.csv") for system in ("windows", "linux"))
    assert ours["mean"].notna().any()
    pd.testing.assert_frame_equal(theirs, ours, rtol=1e-6)
    figures = [Path(out, "report.html").read_bytes().count(b"<img") for out in ("windows", "linux")]
    assert figures[0] == figures[1] > 0
