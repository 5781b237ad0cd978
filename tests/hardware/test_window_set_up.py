"""What the desktop and the computer's clock may do to the real window and keyboard."""

import ctypes
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.hardware.window import Window
from belieflab.records import load_trials
from tests.support.commands import each, phase_sizes
from tests.support.desktop import SIZE_PX, logged

RUN = ["run", "puck-keyboard", "--participant", "P1", "--skip-intro"]
FOLDER = Path("data/sub-P1/puck-keyboard_run-1")


def test_windows_is_told_not_to_stretch_the_window_before_psychopy_is_imported(monkeypatch):
    asked = []
    windll = SimpleNamespace(shcore=SimpleNamespace(SetProcessDpiAwareness=asked.append))
    with monkeypatch.context() as patch:
        screen = load_rig().screen
        patch.setattr(ctypes, "windll", windll, raising=False)
        patch.setattr(sys, "platform", "win32")
        patch.setitem(sys.modules, "psychopy", None)
        with pytest.raises(UserError, match="No window can be opened"):
            Window(screen)
    assert asked == [2]


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows stretches windows")
def test_a_process_with_a_window_is_aware_of_each_screens_dpi():
    program = """
import ctypes
from belieflab.configs.rig import load_rig
from belieflab.hardware.window import Window
Window(load_rig().windowed().screen).close()
ctypes.windll.shcore.GetProcessDpiAwareness(None, ctypes.byref(awareness := ctypes.c_int()))
print("awareness", awareness.value)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, check=True)
    assert b"awareness 2" in done.stdout


@pytest.mark.slow
def test_a_screen_that_is_not_there_is_refused(desktop):
    rig = "[screen]\nindex = 1\nwidth_px = {}\nheight_px = {}\nrefresh_hz = 23".format(*SIZE_PX)
    Path("rig.toml").write_text(rig, encoding="utf-8")
    with desktop.start(*RUN, "--rig", "rig.toml") as sitting:
        status, output = sitting.finish()
    assert status != 0
    assert "screen.index is 1, but this PC has only one screen" in output
    assert not FOLDER.parent.exists()


# On Linux, Psychtoolbox takes its own time and that of each key from the wall clock.
SETTABLE_CLOCK = """
import pathlib, psychtoolbox
from psychtoolbox import hid
secs, get = psychtoolbox.GetSecs, hid.Keyboard.queue_get_event
def step_s():
    return sum(float(path.name[5:]) for path in pathlib.Path().glob("step *"))
def stamped(self):
    event, left = get(self)
    return event | {"Time": event["Time"] + step_s()}, left
psychtoolbox.GetSecs, hid.Keyboard.queue_get_event = lambda: secs() + step_s(), stamped
"""


@pytest.mark.slow
def test_setting_the_clock_voids_the_trial_and_the_keys_go_on_working(desktop):
    settings = each("--set", [*phase_sizes(prior=1), "timing.black_s=0.05"])
    with desktop.start(*RUN, "--pilot", *settings, before=SETTABLE_CLOCK) as sitting:
        sitting.turn_page()
        for step_s in (2, -3600):
            sitting.see("rink")
            desktop.xdotool("keydown", "space", "sleep", 0.3)
            Path(f"step {step_s}").touch()
            desktop.xdotool("keyup", "space")
            sitting.see("page", "prompt")
            assert not any(trial["valid"] for trial in logged(FOLDER, "trial"))
            sitting.turn_page()
        sitting.see("rink")
        desktop.hold(0.4)
        assert sitting.finish()[0] == 0
    trials = load_trials("data")
    assert list(trials.void_reason[:2]) == ["the computer's clock was set"] * 2
    assert trials.press_s[2] == pytest.approx(0.4, abs=0.1)
    assert trials.onset_s.diff()[1:].between(0, 60).all()
