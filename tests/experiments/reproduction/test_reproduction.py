"""The reproduction task: in the real window with real mouse events, replayed, and simulated."""

import re
import time
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.experiments.reproduction.task import Reproduction
from belieflab.records import load_paths, load_trials
from belieflab.records.session import read_session
from belieflab.session.replay import session_clips
from belieflab.study.headers import trial_experiment
from tests.support.commands import each, refusal, simulated_task, succeeds
from tests.support.own_tasks import RIG

START_PX, GREEN, ORANGE = (208, 360), (47, 208, 138), (255, 159, 48)
FOLDER = Path("data/sub-P1/reproduction_run-1")


def column_of(image, colour):
    columns = np.nonzero(abs(np.asarray(image)[..., :3] - np.array(colour)).max(axis=2) < 25)[1]
    return columns.mean() + 0.5 if len(columns) else None


@pytest.mark.slow
def test_a_person_reproduces_distances_with_an_unseen_mouse(desktop):
    Path("rig.toml").write_text(RIG.format(rate_hz=60) + "check_refresh = false\n", "utf-8")
    settings = ["trials=1", "practice_trials=0", "feedback_s=1.5", "timeout_s=60", "flash_s=0.5"]
    options = ["--participant", "P1", "--rig", "rig.toml", "--skip-intro", *each("--set", settings)]

    def is_waiting():
        image = desktop.screenshot()
        return image.getpixel(START_PX)[0] < 30 and image.getpixel((START_PX[0] - 10, 360))[0] > 60

    def pointer_x():
        return int(desktop.xdotool("getmouselocation").split()[0][2:])

    shown = []
    with desktop.start("run", "reproduction", *options) as sitting:
        for number in range(4):
            while True:
                sitting.wait_until(lambda: is_waiting() or desktop.looks() == "page", "a start")
                if is_waiting():
                    break
                sitting.turn_page()
            time.sleep(0.3)
            desktop.xdotool("click", 1)
            sitting.wait_until(lambda: abs(pointer_x() - START_PX[0]) < 2, "the pointer's start")
            desktop.screenshot().save(f"flash-{number}.png")
            time.sleep(0.8)
            for _ in range(3):
                desktop.xdotool("mousemove_relative", 48, 0, "sleep", 0.1)
            moving = np.asarray(desktop.screenshot())[..., :3]
            assert not moving[:, START_PX[0] + 15 :].any()
            desktop.xdotool("click", 1)
            sitting.wait_until(lambda: column_of(desktop.screenshot(), ORANGE), "the feedback")
            (image := desktop.screenshot()).save(f"feedback-{number}.png")
            shown.append([column_of(image, colour) for colour in (GREEN, ORANGE)])
        sitting.wait_until(lambda: len(read_session(FOLDER).trials) == 4, "four trials")

    trials = load_trials("data")
    assert len(trials.groupby(["effort", "noise"])) == 4
    assert list(trials.way) == pytest.approx([0.2] * 4, abs=0.003)
    gains = trials.effort.map({"light": 0.4, "heavy": 1.6}).astype(float)
    np.testing.assert_allclose(trials.reproduced, trials.way / gains)
    np.testing.assert_allclose(shown, 208 + 720 * trials[["distance", "reproduced"]], atol=1.5)
    path = load_paths("data").query("step == 3 and trial == 1")
    assert sorted(set((720 * (path.x - path.x.iloc[0])).round())) == [0, 48, 96, 144]


def test_a_replay_shows_the_movement_that_nobody_saw():
    [folder] = simulated_task("reproduction", "data", ["trials=1", "practice_trials=0"])
    session = read_session(folder)
    clip, trial = next(iter(session_clips(session))), session.trials[0]
    ends = []
    for time_s in np.linspace(0, clip.duration_s, 40):
        canvas = clip.scene_at(time_s).canvas
        ends += [
            one.end[0]
            for one in (canvas.stimuli if canvas else ())
            if type(one).__name__ == "Line" and one.start == (-0.6, 0)
        ]
    assert ends == sorted(ends)
    assert ends[-1] + 0.6 == pytest.approx(trial.reproduced, rel=0.15)


def quiet_person(**traits):
    quiet = {"sigma_a": 0.01, "sigma_mark": 0.01, "lapse": 0, "prior_sigma": 100, "beta": 1}
    settings = ["trials=12", "practice_trials=0", "dot_spread=0"]
    simulated_task("reproduction", "data", settings, **quiet | traits)
    trials = load_trials("data")
    return trials.assign(error=np.log(trials.reproduced / trials.distance))


def test_simulated_people_give_up_the_length_that_a_quadratic_cost_implies():
    trials = quiet_person(alpha=2, beta=0.75)
    lost = (trials.distance - trials.reproduced).groupby(trials.effort).mean() / 0.22
    assert dict(lost) == pytest.approx({"heavy": 1 / 6, "light": 1 / 24}, abs=0.01)


def test_simulated_people_can_be_off_in_other_ways():
    trials = quiet_person(gain=0.8, exponent=0.7, adaptation=0.5)
    unlearned = np.log(trials.way / trials.reproduced / 0.8) * -0.5
    expected = np.log(0.8) - 0.3 * np.log(trials.distance / 0.22) + unlearned
    np.testing.assert_allclose(trials.error, expected, atol=0.05)


def test_distances_that_leave_no_room_to_overshoot_are_refused():
    text = refusal("simulate", "reproduction", "--participants", 1, "--set", "distances=[0.2, 0.6]")
    assert "effort=heavy" in text
    assert "no room to overshoot" in text


@pytest.mark.parametrize("size_px", [(1280, 1024), (1080, 1920)])
def test_a_narrow_screen_is_refused_with_the_settings_that_fit_it(size_px):
    screen = load_rig().screen.model_copy(update={"width_px": size_px[0], "height_px": size_px[1]})
    rig, short = load_rig().model_copy(update={"screen": screen}), ["trials=1", "practice_trials=1"]
    with pytest.raises(UserError) as refused:
        trial_experiment(Reproduction.load_protocol(None, short)).check_rig(rig)
    remedy = re.search(r"(screen_aspect = \S+) and (distances = \[.*\])", str(refused.value))
    settings = [*short, *(one.replace(" ", "") for one in remedy.groups())]
    protocol = Reproduction.load_protocol(None, settings)
    trial_experiment(protocol).check_rig(rig)
    [folder] = simulated_task("reproduction", "data", settings)
    start = session_clips(read_session(folder))[0].scene_at(0.0).canvas.stimuli[0]
    half_width = size_px[0] / size_px[1] / 2
    assert -half_width < start.at[0] - start.radius
    assert start.at[0] + 1.9 * 1.6 * protocol.distances[1] < half_width


GROUP = '[factors.group]\nvaries = "between"\nlevels = ["a", "b"]\n'
OTHER_MICE = '[factors.effort]\nvaries = "block"\nlevels.x = {}\nlevels.y = {}\n'


@pytest.mark.parametrize(
    ("text", "factors", "ways"),
    [
        (GROUP, ["effort", "noise", "group"], [0.4, 1.6]),
        (OTHER_MICE, ["effort", "noise"], [1]),
        ("factors.effort.levels.heavy.way_per_distance = 1.2", ["effort", "noise"], [0.4, 1.2]),
        ("factors.noise = false\n" + GROUP, ["effort", "group"], [0.4, 1.6]),
    ],
)
def test_a_protocol_file_changes_only_the_factors_that_it_names(text, factors, ways):
    Path("mine.toml").write_text(text, encoding="utf-8")
    protocol = Reproduction.load_protocol(Path("mine.toml"), [])
    assert (list(protocol.factors), protocol.ways_per_distance) == (factors, ways)


def test_a_new_studys_protocol_shows_the_factors_ready_to_edit():
    succeeds("init", ".", "--task", "reproduction")
    path = Path("protocols/reproduction.toml")
    settings, start, factors = path.read_text(encoding="utf-8").partition("# [factors.")
    edited = re.sub("(?m)^# ", "", start + factors).replace("1.6", "1.3")
    path.write_text(settings + edited, encoding="utf-8")
    expected = Reproduction.load_protocol(
        None, ["factors.effort.levels.heavy.way_per_distance=1.3"]
    )
    assert Reproduction.load_protocol(path, []) == expected
