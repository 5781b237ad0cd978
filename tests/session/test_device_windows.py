"""Real commands in the real PsychoPy window, with the simulated lab beneath them in real time."""

import json
import time
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.devices import RealTable
from belieflab.configs.rig import load_rig
from belieflab.records import load_trials
from tests.support.commands import succeeds
from tests.support.desktop import logged
from tests.support.lab import HAPTIC, calibrations, in_real_time, write_rig

RIG = ["--rig", "rig.toml"]
SHOOT = """
def script():
    import os
    gestures.touch(lab)
    while not os.path.exists("shoot"):
        yield 0.1
    yield from gestures.shooting(lab, 2.0, 0.2, 0.3)
lab.act(script())
"""
REPORT_VSYNC = """
from belieflab.hardware.window import Window
close = Window.close
def report(self):
    print("waits:", self._window.waitBlanking or self._window.winHandle.vsync)
    close(self)
Window.close = report
"""


def haptic_rig():
    table = RealTable(length_m=3.5, height_m=0.76)
    write_rig(load_rig().model_copy(update={"calibration": calibrations(), "table": table}))


def shows(desktop, colour):
    pixels = np.asarray(desktop.screenshot())[..., :3].astype(int)
    return (abs(pixels - colour).max(axis=2) < 25).sum() > 20


def tap_until(program, condition, what):
    def tapped():
        if not (done := condition()):
            program.desktop.tap()
            time.sleep(0.3)
        return done

    program.wait_until(tapped, what)


def test_a_check_and_then_a_haptic_session_with_its_mirror(desktop):
    haptic_rig()
    lab = in_real_time(HAPTIC, "lab.act(gestures.going_on(lab))")
    with desktop.start("check", "puck-haptic", *RIG, before=lab) as check:
        tap_until(check, lambda: check.process.poll() is not None, "the end")
        status, output = check.finish()
    assert status == 0, output
    assert "300 Hz, with 0.2" in output

    haptic_rig()
    run = ["run", "puck-haptic", "--participant", "P1", *RIG, "--set", "trials=1", "--skip-intro"]
    run += ["--set", "distance_m=[0.7, 0.8]"]  # In eyes this small, a far target is a few pixels.
    with desktop.start(
        *run, before=in_real_time(HAPTIC, SHOOT + REPORT_VSYNC, (300, 330))
    ) as sitting:
        sitting.wait_until(lambda: shows(desktop, (255, 214, 102)), "the puck's name")
        tap_until(
            sitting,
            lambda: shows(desktop, (46, 110, 170)) and desktop.looks() == "rink",
            "the target",
        )
        with desktop.other_window_in_focus():  # As when the experimenter looks at QTM.
            time.sleep(0.5)
        Path("shoot").touch()
        status, output = sitting.finish()
    assert status == 0, output
    assert "waits: False" in output
    folder = Path("data/sub-P1/puck-haptic_run-1")
    trials = load_trials(folder)
    assert list(trials[trials.valid].release_speed_m_s) == pytest.approx([2.0], rel=0.01)
    assert "the window lost the focus" not in [pause["reason"] for pause in logged(folder, "pause")]
    checks = logged(folder, "sitting")[0]["checks"]
    assert checks["alignment_drift_m"] < 0.01
    names = [finding["check"] for finding in checks["full_check"]["findings"]]
    assert names == [
        *("folder", "disk", "rig", "texts"),
        *("headset", "standby", "controller", "tracker", "key timing"),
    ]
    succeeds("replay", folder, "--verify")


def test_the_live_view_marks_the_gap_and_a_press_measures_it(desktop):
    Path("one.toml").write_text(
        'frames = 5\n[objects.tennis]\ndiameter_m = 0.066\ntexture = "tennis"', "utf-8"
    )
    run = [
        "run",
        "hand-span",
        "--participant",
        "P1",
        "--pilot",
        "--config",
        "one.toml",
        "--skip-intro",
    ]
    lab = in_real_time({"camera"}, "lab.camera.show(HandPose(0.12, 0.5))")
    with desktop.start(*run, before=lab) as sitting:
        tap_until(sitting, lambda: shows(desktop, (255, 170, 40)), "the mark")
        pixels = np.asarray(desktop.screenshot())[..., :3].astype(int)
        mark_px = np.ptp(np.nonzero(abs(pixels - (255, 170, 40)).max(axis=2) < 25)[1])
        tap_until(sitting, lambda: sitting.process.poll() is not None, "the end")
        status, output = sitting.finish()
    assert status == 0, output
    trial = load_trials("data").query("valid").iloc[0]
    assert trial.span_m == pytest.approx(0.12, abs=0.003)
    assert mark_px == pytest.approx(0.12 / trial.hand_distance_m * 425 * 0.68 * 680 / 480, abs=6)


def test_the_general_check_names_each_failure_and_saves_them(desktop):
    with desktop.start("check") as check:
        tap_until(check, lambda: check.process.poll() is not None, "the end")
        status, output = check.finish()
    assert status != 0
    assert "native resolution" in output
    assert "vertical sync" in output
    saved = json.loads(Path("data/checks/screen.json").read_bytes())["findings"]
    assert [one["check"] for one in saved if not one["passed"]] == ["scaling", "refresh rate"]
    assert saved[-1]["check"] == "key timing"
