"""Whole sittings in the real PsychoPy window, with real key events."""

import signal
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.records import load_collisions, load_trials
from belieflab.records.session import read_session
from tests.support.commands import each, phase_sizes, refusal, succeeds
from tests.support.desktop import SIZE_PX, logged

FOLDER = Path("data/sub-P1/puck-keyboard_run-1")
RUN = ["run", "puck-keyboard", "--participant", "P1"]
QUICK = ["timing.black_s=0.05", "timing.score_s=0.3"]
# On a busy machine the injection itself can be late. benchmarks/key_timing.py measures precisely.
NOISY_S = 0.03
SEED = 1  # It puts the wrong answer on the left, twice.


def pilot(*settings, **sizes):
    return [
        *RUN,
        "--pilot",
        "--skip-intro",
        *each("--set", [*phase_sizes(**sizes), *QUICK, *settings]),
    ]


def rig(size_px=SIZE_PX, extra="check_refresh = false"):
    text = f"[screen]\nwidth_px = {size_px[0]}\nheight_px = {size_px[1]}\n{extra}"
    Path("rig.toml").write_text(text, encoding="utf-8")
    return ["--rig", "rig.toml"]


def test_a_real_session_through_all_four_phases(desktop):
    settings = [*phase_sizes(2, 1, 1, 1, collisions_each=1), *QUICK, "break_every=1"]
    settings += ["physics.friction=0.4", "collisions.approach_s=0.3", "collisions.depart_s=0.3"]
    Path("texts").mkdir()
    Path("study.toml").touch()
    Path("none.toml").touch()
    question = '[[puck-keyboard.check]]\nquestion = "Klar?"\nright = "Ja"\nwrong = "Nein"'
    Path("texts/de.toml").write_text(question, encoding="utf-8")
    options = [
        "--language",
        "de",
        "--config",
        "none.toml",
        "--seed",
        SEED,
        *each("--set", settings),
    ]
    with desktop.start(*RUN, *rig(), *options) as sitting:
        sitting.turn_page()  # Ready?
        sitting.turn_page()  # The welcome.
        sitting.turn_page("Left")
        for _ in ("the wrong answer", "not quite", "welcome"):
            sitting.turn_page()
        sitting.turn_page("Right")
        for _ in ("the right answer", "all correct", "part 1"):
            sitting.turn_page()
        sitting.shoot(0.1)
        sitting.turn_page()  # The break.
        sitting.shoot(0.9)
        sitting.turn_page()
        sitting.see("rink")
        desktop.hold(0.8)
        sitting.turn_page()
        sitting.shoot(0.3)
        sitting.turn_page()
        sitting.see("rink")  # The collisions.
        sitting.turn_page()
        sitting.shoot(0.2)
        status, output = sitting.finish()
    assert status == 0, output
    trials = load_trials(FOLDER)
    assert list(trials.phase) == ["prior", "prior", "feedback", "no-feedback", "collisions"]
    assert list(trials.press_s) == pytest.approx([0.1, 0.9, 0.8, 0.3, 0.2], abs=NOISY_S)
    assert set(trials.source) == {"human"}
    assert [answer["chosen"] for answer in logged(FOLDER, "check")] == ["Nein", "Ja"]
    assert logged(FOLDER, "sitting")[0]["texts"]["language"] == "de"
    assert "5 of 5 trials" in output
    assert trials.condition[0] not in output
    assert "5 valid trials" in (FOLDER / "quality.html").read_text(encoding="utf-8")
    assert len(load_collisions(FOLDER)) == 2
    assert logged(FOLDER, "sitting")[0]["checks"]["refresh_waived"]
    frames = pd.read_csv(FOLDER / "streams/frames_sitting-1.csv")
    first_frames = (
        frames[frames.event == "trial"].groupby(["phase", "number"], sort=False).flip_s.min()
    )
    assert list(first_frames) == pytest.approx(list(trials.onset_s), abs=1e-5)
    assert set(frames[frames.event == "collision"].number) == {1, 2}
    succeeds("replay", FOLDER, "--verify")


@pytest.mark.parametrize("rate_hz", [20, 144])
def test_the_puck_rests_where_the_log_says_at_any_frame_rate(desktop, rate_hz):
    pace = f"import belieflab.session.setup as s; s.UNSYNCED_FRAME_S = 1 / {rate_hz}"
    command = pilot("timing.score_s=60", "physics.friction=0.3", feedback=1)
    with desktop.start(*command, *rig(extra="refresh_hz = 999"), before=pace) as sitting:

        def puck_y_px():
            pixels = np.asarray(desktop.screenshot())[:, 610:670, :3]
            rows = np.nonzero((pixels.max(axis=2) < 40).any(axis=1))[0]
            return SIZE_PX[1] / 2 - 0.5 - (rows.min() + rows.max()) / 2

        sitting.turn_page()
        sitting.see("rink")
        start_px = puck_y_px()
        desktop.hold(1.5)
        sitting.wait_until(
            lambda: np.asarray(desktop.screenshot())[:, 760:, :3].min() < 100, "score"
        )
        end_px = puck_y_px()
    trial, px_per_m = load_trials(FOLDER).iloc[0], SIZE_PX[1] / 11.5
    assert start_px == pytest.approx(-trial.distance_m * px_per_m, abs=1)
    assert end_px == pytest.approx(trial.error_m * px_per_m, abs=1)


def test_held_keys_auto_repeat_and_single_taps(desktop):
    with desktop.start(*pilot("physics.friction=0.5", "timing.score_s=1", feedback=4)) as sitting:

        def count_is(count):
            sitting.wait_until(lambda: len(logged(FOLDER, "trial")) == count, f"trial {count}")

        sitting.turn_page()
        sitting.see("rink")
        desktop.hold(0.1)
        desktop.hold(2.5)  # Goes down under the score, and comes up in trial 2.
        time.sleep(0.3)
        assert len(logged(FOLDER, "trial")) == 1
        desktop.hold(0.2)  # With stale presses in PsychoPy's own list, this reads as far longer.
        count_is(2)
        time.sleep(2)
        assert len(logged(FOLDER, "trial")) == 2
        desktop.hold(1.5)  # Long enough for auto-repeat.
        count_is(3)
    assert list(load_trials(FOLDER).press_s) == pytest.approx([0.1, 0.2, 1.5], abs=NOISY_S)


def test_pause_a_cancelled_quit_lost_focus_and_a_long_press_void_and_repeat(desktop):
    with desktop.start(*pilot("timing.max_press_s=0.5", prior=1)) as sitting:
        sitting.turn_page()
        for key in ("p", "Escape"):
            sitting.see("rink")
            desktop.tap(key)
            sitting.turn_page()
        sitting.see("rink")
        with desktop.other_window_in_focus():
            sitting.see("page")
            desktop.hold(0.1)  # Typed into the other program: neither a shot nor the pause's end.
            time.sleep(0.3)
            assert desktop.looks() == "page"
        time.sleep(0.3)
        sitting.turn_page()
        sitting.shoot(0.7)
        sitting.turn_page()
        sitting.shoot(0.2)
        assert sitting.finish()[0] == 0
    trials = load_trials(FOLDER)
    assert list(trials.void_reason.fillna("")) == [
        *("paused", "asked to quit", "the window lost the focus", "the press was too long", "")
    ]
    assert list(trials.attempt) == [1, 2, 3, 4, 5]
    assert trials.distance_m.nunique() == 1
    assert len(logged(FOLDER, "pause")) == 3
    succeeds("replay", FOLDER, "--verify")


FAULT_IN_SECOND_TRIAL = """
from belieflab.experiments.puck_keyboard.task import PuckKeyboard
once = [PuckKeyboard.collect]
PuckKeyboard.collect = lambda *given: once.pop()(*given)
"""


def test_every_way_of_stopping_keeps_the_trials_and_resumes(desktop):
    def escape(sitting):
        desktop.tap("Escape")
        sitting.see("page")
        desktop.tap("Escape")

    stops = {
        "quit key": escape,
        "Ctrl-C": lambda sitting: sitting.process.send_signal(signal.SIGINT),
        "window was closed": lambda _: desktop.close_window(),
        "": lambda sitting: sitting.process.kill(),
    }
    command = [*pilot(prior=14), "--seed", 5]
    for done, (reason, stop) in enumerate(stops.items(), 1):
        with desktop.start(*command) as sitting:
            sitting.turn_page()
            for _ in range(3):
                sitting.shoot(0.05)
            sitting.see("rink")
            if done == 1:
                assert "open in another belieflab" in refusal(*RUN, "--pilot", "--resume")
            stop(sitting)
            status, output = sitting.finish()
        assert status != 0
        assert reason in output
        assert "Traceback" not in output
        assert len(load_trials(FOLDER)) == len(pd.read_csv(FOLDER / "trials.csv")) == 3 * done
        assert not read_session(FOLDER).finished
        # The session must go on with its own protocol and seed.
        command = [*pilot("distance_m=[1, 1]", prior=1), "--seed", 6, "--resume"]

    with desktop.start(*command, before=FAULT_IN_SECOND_TRIAL) as sitting:
        sitting.turn_page()
        sitting.shoot(0.05)
        assert "13 trials are saved" in sitting.finish()[1]
    with desktop.start(*command) as sitting:
        sitting.turn_page()
        sitting.shoot(0.05)
        assert sitting.finish()[0] == 0
    trials = load_trials(FOLDER)
    assert list(trials.trial) == list(range(1, 15))
    assert trials.sitting.max() == 6
    assert trials.distance_m.nunique() == 14
    assert read_session(FOLDER).header.seed == 5
    succeeds("replay", FOLDER, "--verify")


def psychtoolbox_hears(kept):
    """Plant a fault beneath PsychoPy: Psychtoolbox's queue loses some events."""
    return f"""
from psychtoolbox import hid
from belieflab.session.checks import quick_checks
quick_checks.KEY_TEST_S = 0.5
flush, get, queue = hid.Keyboard.flush, hid.Keyboard.queue_get_event, []
def lossy_flush(self, flush_type=0):
    while flush(self, flush_type):
        event = get(self)[0]
        queue.extend([event] if {kept} else [])
    return len(queue)
hid.Keyboard.flush = lossy_flush
hid.Keyboard.queue_get_event = lambda self: (queue.pop(0), len(queue))
"""


@pytest.mark.parametrize(
    ("kept", "expected"),
    [("event['Pressed']", "no release came"), ("False", "Psychtoolbox missed it")],
    ids=["no releases", "dead keyboard"],
)
def test_a_keyboard_that_fails_the_test_press_is_refused(desktop, kept, expected):
    with desktop.start(*pilot(prior=1), before=psychtoolbox_hears(kept)) as sitting:
        sitting.see("page")
        desktop.xdotool("windowfocus", desktop.window_id())
        desktop.tap()
        status, output = sitting.finish()
    assert status != 0
    assert expected in output
    assert not FOLDER.parent.exists()


REFUSED_AT_ONCE = {
    "scaling": ({"size_px": (1920, 1080)}, "", "display scaling"),
    "refresh": ({"extra": "refresh_hz = 23"}, "", "screen.refresh_hz"),
    "key name": ({"extra": '[keys]\nrespond = "spacebar"'}, "", "Did you mean 'space'"),
    "fallback": (
        {},
        "from psychopy.hardware import keyboard; keyboard.KeyboardDevice.setBackend('event')",
        "gives no releases",
    ),
    "no libjack": (
        {},
        "import sys; sys.modules['psychtoolbox'] = None",
        "Psychtoolbox did not load",
    ),
}


@pytest.mark.parametrize("fault", REFUSED_AT_ONCE)
def test_a_bad_set_up_is_refused_before_anything_is_recorded(desktop, fault):
    rig_values, before, expected = REFUSED_AT_ONCE[fault]
    with desktop.start(*RUN, *rig(**rig_values), before=before) as sitting:
        status, output = sitting.finish()
    assert status != 0
    assert expected in output
    assert "Traceback" not in output
    assert not FOLDER.parent.exists()


def test_without_a_display_there_is_one_message(desktop):
    with desktop.start(*pilot(prior=1), env={"DISPLAY": ""}) as sitting:
        status, output = sitting.finish()
    assert status != 0
    assert "No window can be opened" in output
    assert "Traceback" not in output
