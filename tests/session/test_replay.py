import json
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest

from belieflab.records import load_trials
from belieflab.records.log import encode_line
from belieflab.records.session import read_session
from belieflab.session.player import ReplayPlayer
from belieflab.session.scenes.scene import Clip, Scene
from tests.support.commands import refusal, simulated, succeeds


@pytest.fixture
def folder():
    return simulated(Path("data"))[0]


def rewrite_log(folder, change):
    """Change a log as a faulty program would: every line is well formed."""
    events = read_session(folder).events
    change(events)
    lines = (encode_line(number, event) for number, event in enumerate(events, 1))
    (folder / "events.jsonl").write_bytes(b"".join(lines))


def test_a_whole_session_verifies(folder):
    assert "(simulated): 16 trials agree" in succeeds("replay", folder, "--verify")


@pytest.mark.parametrize(
    ("line", "update", "expected"),
    [
        (5, {"distance_m": 2.0}, "feedback trial 2, the log has distance_m = 2.0"),
        (5, {"press_s": 0.5}, "feedback trial 2, the log has release_speed_m_s"),
        (5, {"attempt": 2}, "attempt = 2"),
        (16, {"left_after_m_s": 9.0}, "collisions collision 2, the log has left_after_m_s"),
    ],
)
def test_verify_names_the_first_difference(folder, line, update, expected):
    rewrite_log(
        folder, lambda events: events.__setitem__(line, events[line].model_copy(update=update))
    )
    assert expected in refusal("replay", folder, "--verify")


def test_verify_finds_a_missing_last_trial(folder):
    rewrite_log(folder, lambda events: events.pop(-2))
    assert "finished before collisions trial 2" in refusal("replay", folder, "--verify")


def test_verify_finds_a_changed_seed(folder):
    header = json.loads((folder / "session.json").read_bytes())
    (folder / "session.json").write_text(json.dumps(header | {"seed": 1}), encoding="utf-8")
    assert "prior trial 1" in refusal("replay", folder, "--verify")


def test_verify_finds_an_edited_table_which_can_be_made_again(folder):
    table = folder / "trials.csv"
    whole = table.read_bytes()
    table.write_bytes(whole.replace(repr(float(load_trials(folder).press_s[4])).encode(), b"0.5"))
    assert "line 6 (feedback trial 2): press_s is '0.5'" in refusal("replay", folder, "--verify")
    table.write_bytes(b"".join(whole.splitlines(keepends=True)[:-1]))
    assert "has 15 trials, but the log has 16" in refusal("replay", folder, "--verify")
    succeeds("tables", folder)
    assert table.read_bytes() == whole


def test_the_video_shows_the_puck_where_the_log_has_it(folder):
    trial = load_trials(folder).iloc[4]
    succeeds("replay", folder, "--video", "shot.mp4", "--trial", 5, "--speed", 2)
    reader = imageio_ffmpeg.read_frames("shot.mp4")
    width, height = next(reader)["size"]
    frames = [np.frombuffer(frame, np.uint8).reshape(height, width, 3) for frame in reader]

    def puck_y_m(frame):
        rows = np.nonzero(
            (frame[40:, width // 2 - 20 : width // 2 + 20].max(axis=2) < 45).any(axis=1)
        )[0]
        return (height / 2 - 40.5 - (rows.min() + rows.max()) / 2) * 11.5 / height

    assert puck_y_m(frames[0]) == pytest.approx(-trial.distance_m, abs=0.03)
    assert puck_y_m(frames[-1]) == pytest.approx(trial.error_m, abs=0.03)
    length_s = trial.rt_s + trial.press_s + trial.release_speed_m_s / (0.04 * 9.81) + 1
    assert len(frames) == pytest.approx(length_s * 30 / 2, abs=1)
    assert "exists already" in refusal("replay", folder, "--video", "shot.mp4")


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--trial", 17], "from 1 to 16"),
        (["--phase", "prior", "--trial", 4], "from 1 to 3"),
        (["--phase", "feedbak"], "Did you mean 'feedback'"),
        (["--speed", 0], "--speed must be"),
        (["--video", "film.txt"], ".mp4"),
    ],
)
def test_bad_options(folder, options, expected):
    assert expected in refusal("replay", folder, *options)


def test_pause_step_and_speed():
    player = ReplayPlayer([Clip.still(Scene(), 2.0)] * 3)
    player.press("up")
    player.tick(1.25)
    assert (player.index, player.time_s) == (1, 0.5)
    player.press("space")
    player.tick(9)
    player.press("period")
    assert (player.index, player.time_s) == (1, pytest.approx(0.5 + 1 / 30))
    player.press("right")
    player.press("comma")
    assert (player.index, player.time_s, player.over) == (1, pytest.approx(2 - 1 / 30), False)
    player.press("space")
    player.tick(9)
    assert player.over


def test_the_window_pauses_steps_and_plays_to_the_end(desktop, folder):
    with desktop.start("replay", folder, "--phase", "feedback", "--speed", 0.5) as replay:
        replay.see("rink")
        desktop.tap()
        replay.see("rink")
        paused = desktop.screenshot().tobytes()
        desktop.tap("Right")
        replay.wait_until(lambda: desktop.screenshot().tobytes() != paused, "next trial")
        desktop.tap("Left")
        replay.wait_until(lambda: desktop.screenshot().tobytes() == paused, "first trial again")
        for key in ["Up"] * 7 + ["space"]:
            desktop.tap(key)
        assert replay.finish() == (0, "")
