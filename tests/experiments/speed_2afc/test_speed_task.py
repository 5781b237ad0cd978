"""The speed comparisons: what is shown, what is logged, and who is simulated."""

from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.experiments.speed_2afc.task import Speed2afc
from belieflab.physics.luminance import Curve
from belieflab.records.session import read_session
from belieflab.session.frontends.field_view import FieldView
from belieflab.session.quality.checks import QualityChecks
from belieflab.session.replay import session_clips
from belieflab.study.headers import trial_experiment
from tests.support.commands import each, succeeds
from tests.support.own_tasks import Participant, folder_of, trials_of

VIEW = FieldView((1920, 1080), (0.265 / 0.57, 0.15 / 0.57), Curve(2.2))
RIG = """[screen]
width_px = 1920
height_px = 1080
refresh_hz = {refresh_hz}
width_m = 0.53
height_m = 0.30
eye_distance_m = {distance_m}
luminance = {{ gamma = 2.2 }}
"""


def seen(fields, centre_deg):
    """Return the speed and the contrast of the stripes around an angle, from their pixels."""
    phases = []
    for field in fields:
        patch = VIEW.patch(field)
        middle = len(patch.levels) // 2
        luminance = ((patch.levels[middle - 30 : middle + 30] / 255) ** 2.2).mean(axis=0)
        columns = patch.left + np.arange(len(luminance)) + 0.5 - 960
        x_deg = np.degrees(np.arctan(columns * 0.53 / 1920 / 0.57))
        profile = luminance / luminance[abs(x_deg) < 1].mean() - 1
        core = abs(x_deg - centre_deg) < 1.5
        phases.append(np.angle(profile[core] @ np.exp(2j * np.pi * x_deg[core] / 3)))
    speed_deg_s = np.polyfit(np.arange(len(fields)) / 60, np.unwrap(phases) * 3 / 2 / np.pi, 1)[0]
    return speed_deg_s, abs(profile[core]).max()


def test_the_pixels_have_the_logged_speeds_and_contrasts_and_the_key_names_a_side():
    films = []

    def presses_left(person):
        while True:
            while not ((field := person.frames[-1].scene.field) and field.gratings):
                yield
            films.append([])
            while (field := person.frames[-1].scene.field).gratings:
                films[-1].append(field)
                person.keys = {"right"} if len(films[-1]) == 3 else set()  # Too early to count.
                yield
            yield from person.wait(0.1)
            yield from person.tap("left")

    settings = ["trials=4", "practice_trials=0", "contrast_pairs=[[0.1, 0.8]]", "motion_s=0.4"]
    Participant(presses_left).run(Speed2afc, "--skip-intro", "--seed", 3, *each("--set", settings))
    trials = trials_of(Speed2afc)
    assert {t.test_side for t in trials} == {t.drift_direction for t in trials} == {"left", "right"}
    for trial, film in zip(trials, films, strict=True):
        assert len(film) == 24
        assert trial.test_faster == (trial.test_side == "left")
        test_deg = -5.2 if trial.test_side == "left" else 5.2
        sign = -1 if trial.drift_direction == "left" else 1
        assert seen(film, test_deg) == pytest.approx((sign * trial.test_speed_deg_s, 0.8), rel=0.03)
        assert seen(film, -test_deg) == pytest.approx((sign * trial.ref_speed_deg_s, 0.1), rel=0.03)
    succeeds("replay", folder_of(Speed2afc), "--verify")


@pytest.mark.parametrize(
    ("distance_m", "refresh_hz", "words"),
    [(0.57, 59.9, None), (2.0, 60, "at most 183 cm"), (0.57, 50, "lower fastest_deg_s")],
)
def test_an_office_screen_will_do_and_others_are_refused(distance_m, refresh_hz, words):
    Path("rig.toml").write_text(RIG.format(**locals()), encoding="utf-8")
    task = trial_experiment(Speed2afc.load_protocol(None, ["repeats=1"]))
    if words is None:
        task.check_rig(load_rig(Path("rig.toml")))
    else:
        with pytest.raises(UserError, match=words):
            task.check_rig(load_rig(Path("rig.toml")))


@pytest.mark.parametrize("method", ["staircases", "quest+"])
def test_one_id_is_one_person_in_both_tasks_and_the_levels_close_in_on_their_match(method):
    settings = [f"method={method}", "ref_speeds_deg_s=[4]", "contrast_pairs=[[0.1,0.8],[0.8,0.8]]"]
    simulate = ("--participants", 1, "--observer", "contrast_exponent=0.3")
    succeeds("simulate", "speed-2afc", *simulate, *each("--set", settings))
    succeeds("simulate", "interception-timing", *simulate, "--set", "phases.main.repeats=1")
    compared = read_session(folder_of(Speed2afc, "sim01"))
    pressed = read_session(Path("data/sub-sim01/interception-timing_run-1"))
    assert compared.header.observer.items() < pressed.header.observer.items()
    faint, strong = (
        np.median([t.test_speed_deg_s for t in compared.trials[40:] if t.ref_contrast == contrast])
        for contrast in (0.1, 0.8)
    )
    assert faint < 3.2 < strong < 5
    assert QualityChecks(compared.task).assess(compared)[0][0].grade == "fine"


def test_an_imported_table_replays():
    header = "ref_speed_deg_s,ref_contrast,test_speed_deg_s,test_contrast,test_faster\n"
    Path("t.csv").write_text(header + "4,0.5,5,0.1,1\n4,0.5,3,0.1,0\n", encoding="utf-8")
    succeeds("import", "t.csv", "--as", "speed-2afc", "--value", "participant=A")
    [folder] = Path("data").glob("*/speed-2afc*")
    scene = session_clips(read_session(folder))[0].scene_at(0.9)
    caption, gratings = scene.items[-1].figure.text, scene.field.gratings
    assert "test 5°/s at contrast 0.1 · reference 4°/s at 0.5 · chose the test" in caption
    assert [(one.contrast, one.shift_deg) for one in gratings] == [(0.5, -2), (0.1, -2.5)]
