"""The protocol, steering with the mouse, and paths on their way in and out."""

import json
from collections import Counter
from dataclasses import replace
from math import radians, sqrt, tan
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.configs.rig import load_rig
from belieflab.experiments.interception_walk.course import WalkLog, meeting
from belieflab.experiments.interception_walk.hall import Hall, post, seen_from
from belieflab.experiments.interception_walk.steering import check_screen, steer
from belieflab.experiments.interception_walk.task import InterceptionWalk
from belieflab.records import load_samples, load_trials
from belieflab.session.frontends.contexts import headless_context
from belieflab.session.frontends.flat_view import FlatView
from belieflab.session.frontends.paint import paint_scene
from belieflab.study.headers import trial_experiment
from tests.support.commands import each, refusal, simulated_task, succeeds

TASK = "interception-walk"
PROTOCOL = InterceptionWalk.load_protocol()
SHORT = ["practice_trials=0", "repeats=1", "target.directions_deg=90"]
STIMULI = {(one.course, one.direction_deg): one for one in PROTOCOL.stimuli()}
CHANNELS = ["time_s", "x_m", "z_m", "target_x_m", "target_z_m", "target_visible"]


def steered(stimulus, mouse_px, rate_hz=60, move_to=id):
    """Return the response of someone who holds the mouse still, and the scenes that they saw."""
    scenes = []
    mouse = SimpleNamespace(position_px=(mouse_px, 0), poll=list, move_to=move_to, hide_pointer=id)
    loop = SimpleNamespace(mouse=mouse, play=id, flips_s=[], frame_s=1 / rate_hz)
    loop.window = SimpleNamespace(size_px=(1920, 1080))
    loop.frame = lambda scene: scenes.append(scene) or 7 + len(scenes) / rate_hz
    log = WalkLog(stimulus, PROTOCOL.arena(), PROTOCOL.contact_m, PROTOCOL.longest_s)
    return steer(PROTOCOL, Hall.of(PROTOCOL), log, loop), scenes


@pytest.mark.parametrize("rate_hz", [60, 144])
def test_a_mouse_held_to_the_right_gives_a_circle_at_any_frame_rate(rate_hz):
    response, _ = steered(STIMULI["steady", 90], 135, rate_hz)
    time_s, x, z = np.array(response.path)[:, :3].T
    turning = radians(180) * 135 / 1080
    radius_m = 1.29 / turning
    assert x == pytest.approx(radius_m * (1 - np.cos(turning * time_s)), abs=1e-4)
    assert z == pytest.approx(radius_m * np.sin(turning * time_s), abs=1e-4)
    assert response.ending == "met"


def test_the_hidden_target_is_not_drawn_and_the_replay_shows_what_was_seen():
    response, scenes = steered(stimulus := STIMULI["hidden", -90], -135)
    path = np.array(response.path)
    assert [bool(scene.world.props) for scene in scenes] == list(path[:, 5] == 1)
    assert path[path[:, 5] == 0, 0][[0, -1]] == pytest.approx([0.4, 1.2 - 1 / 60], abs=1e-4)
    experiment = trial_experiment(PROTOCOL)
    trial = experiment.trial_type.model_construct(
        **dict(stimulus) | dict(response), display="screen"
    )
    for frame in (15, 40, 100):
        again, seen = experiment.trial_clip(trial).scene_at(path[frame, 0]), scenes[frame]
        assert again.head == pytest.approx(seen.head, abs=0.002)
        assert again.items[-1].x == pytest.approx(seen.items[-1].x, abs=0.002)
        assert len(again.world.props) == len(seen.world.props)


def test_the_mouse_and_its_gauge_stop_at_the_fastest_turn():
    places = []
    _, scenes = steered(STIMULI["steady", 90], 950, move_to=places.append)
    assert places[-1] == (0.6 * 1080, 0)
    at_the_limit = steered(STIMULI["steady", 90], 0.6 * 1080)[1]
    assert scenes == at_the_limit
    pixels = np.asarray(paint_scene(replace(scenes[-1], background=(99, 99, 99)), (500, 400)))
    bar, mark = (np.nonzero(pixels[368, :, 0] == level)[0] for level in (0, 235))
    assert bar.min() < 250 < mark.min() < mark.max() < bar.max() < 499


def test_a_screen_that_would_allow_only_slower_turns_is_refused():
    check_screen(load_rig().screen.model_copy(update={"width_px": 1280, "height_px": 1024}))
    with pytest.raises(UserError, match="5:4 or wider"):
        check_screen(load_rig().screen.model_copy(update={"width_px": 1080, "height_px": 1920}))


def test_a_walk_that_ignores_the_target_ends_as_a_miss():
    assert steered(STIMULI["faster", 90], 0)[0].ending == "missed"


def test_the_meeting_place_is_the_closed_form_and_no_target_comes_near_the_edge():
    time_s = 3 / sqrt(1.29**2 - 0.6**2)
    assert meeting(STIMULI["steady", -90], 1.29, 8) == pytest.approx((-0.6 * time_s, 3), abs=0.015)
    for stimulus in STIMULI.values():
        log, frames = WalkLog(stimulus, PROTOCOL.arena(), 0.0, 15.0), iter(range(2000))
        # Someone who keeps a metre behind the target, wherever it goes.
        while not log.add(
            next(frames) / 90, np.subtract(log.samples[-1][3:5], (0, 1)) if log.samples else (0, 2)
        ):
            pass
        assert PROTOCOL.play_area().clearance_m(log.samples[-1][3:5]) > 1


def test_on_a_screen_of_53_by_30_cm_the_fastest_target_is_in_view_on_the_course_that_meets_it():
    rig, experiment = load_rig(), trial_experiment(PROTOCOL)
    measured = {"width_m": 0.53, "height_m": 0.3, "eye_distance_m": 0.57}
    screen = rig.screen.model_copy(update=measured)
    experiment.check_rig(rig.model_copy(update={"screen": screen}))
    lead = np.arcsin(0.6 * 1.35 / 1.29)
    scene = seen_from(Hall.of(PROTOCOL).scene(post((0.0, 3.0))), (0.0, 0.0), lead)
    view = FlatView(headless_context, (320, 180), screen.half_tangents)
    # A replay brings the width of the participant's screen, and must keep the task's own view.
    for shown in (scene, replace(scene, half_width_tan=0.46)):
        red, _, blue = np.array(view.picture(shown), int)[80].T
        (columns,) = np.nonzero(red > 2 * blue)
        assert columns.mean() == pytest.approx(160 * (1 - tan(lead) / tan(radians(55))), abs=2)
    view.close()


def test_every_round_has_each_course_in_each_direction():
    steps = trial_experiment(PROTOCOL).outline()
    main = [step.stimulus for step in steps if getattr(step, "phase", "") == "main"]
    assert Counter(main[:24]) == Counter(main[24:]) == Counter(STIMULI.values())
    assert main[:24] != main[24:]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("target.speed_m_s=1.3", "cannot meet the target"),
        ("courses.faster.speed_factor=1.0", "needs both"),
        ("vr.stopping_s=0.1", "stopping_s"),
        ("contact_m=0.8", "under reach_m"),
    ],
)
def test_a_protocol_that_cannot_work_is_refused(setting, message):
    assert message in refusal("simulate", TASK, "--participants", 1, "--set", setting)


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    data = tmp_path_factory.mktemp("walks") / "data"
    simulated_task(TASK, data, SHORT, agent="cba")
    return data


@pytest.fixture
def table(simulated):
    return load_samples(simulated)[["participant", "trial", *CHANNELS]]


def test_paths_are_exported_as_motion_with_an_event_for_each_walk(simulated, table):
    succeeds("export", simulated, "--out", "bids")
    (motion,) = Path("bids").rglob("*tracksys-path*_motion.tsv")
    stem = str(motion).removesuffix("_motion.tsv")
    channels, events = (pd.read_csv(f"{stem}_{n}.tsv", sep="\t") for n in ("channels", "events"))
    samples = pd.read_csv(motion, sep="\t", names=channels.name)
    pd.testing.assert_frame_equal(samples[CHANNELS], table[CHANNELS])
    assert list(events.onset) == pytest.approx(list(samples.latency[samples.time_s == 0]))
    assert (
        list(channels.tracked_point[channels.type == "POS"]) == ["participant"] * 2 + ["target"] * 2
    )
    assert json.loads(Path(f"{stem}_motion.json").read_bytes())["SamplingFrequency"] == 10


def test_a_table_in_another_layout_gives_the_same_walks(simulated, table):
    theirs = table.assign(time_s=1000 * (table.time_s + 20 * table.trial), x_m=100 * table.x_m)
    theirs = theirs.assign(target_visible=theirs.target_visible == 1).iloc[::-1]
    theirs.rename(columns={"time_s": "ms"}).to_csv("walks.csv", sep=";", decimal=",", index=False)
    options = ["import", "walks.csv", "--as", TASK, "--column", "time_s=ms"]
    assert "--scale time_s=0.001" in refusal(*options)
    options += each("--scale", ["time_s=0.001", "x_m=0.01"])
    succeeds(*options)
    pd.testing.assert_frame_equal(load_samples("data")[list(table)], table)
    assert list(load_trials("data").closest_m) == pytest.approx(
        list(load_trials(simulated).closest_m)
    )
    assert "8 were there already" in succeeds(*options)


def test_gaps_and_jumps_make_a_walk_invalid_and_a_short_gap_does_not(table):
    table.loc[(table.trial == 1) & table.time_s.between(0.5, 0.65), "x_m"] = np.nan
    table.loc[(table.trial == 2) & table.time_s.between(0.5, 0.95), "x_m"] = np.nan
    table.loc[(table.trial == 3) & (table.time_s == 2.0), ["x_m", "z_m"]] = 0.0
    table.drop(columns="target_visible").to_csv("walks.csv", index=False)
    options = ("import", "walks.csv", "--as", TASK, "--value", "target_visible=1")
    assert "7 rows left out: no x_m" in succeeds(*options)
    reasons = list(load_trials("data").void_reason.fillna("")[:4])
    assert reasons == ["", "the path has a gap of over 0.3 s", "the path jumps", ""]


def test_a_lost_start_or_end_makes_a_walk_invalid_but_padding_and_a_run_up_do_not(table):
    table.loc[(table.trial == 1) & (table.time_s < 0.8), ["x_m", "z_m"]] = np.nan
    table.loc[(table.trial == 2) & (table.time_s > 1.2), ["x_m", "z_m"]] = np.nan
    table.loc[(table.trial == 3) & (table.time_s > 1.2), CHANNELS[1:5]] = np.nan
    table.loc[(table.trial == 4) & (table.time_s < 0.95), "target_visible"] = 0
    table.loc[(table.trial == 4) & (table.time_s < 0.5), "x_m"] = np.nan
    table.to_csv("walks.csv", index=False)
    succeeds("import", "walks.csv", "--as", TASK)
    trials = load_trials("data")
    assert list(trials.valid[:4]) == [False, False, True, True]
    assert [reason.split()[-1] for reason in trials.void_reason[:2]] == ["start", "end"]
    shown_s = table.query("trial == 4 and target_visible == 1").time_s
    assert trials.duration_s[3] == pytest.approx(shown_s.max() - shown_s.min())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(trial=t.trial % 4), "has time_s = 0.1 twice"),
        (lambda t: t.assign(trial=range(len(t))), "no trial has two samples"),
        (lambda t: t.drop(columns="target_x_m"), "--column target_x_m=NAME"),
        (lambda t: t.assign(x_m=100 * t.x_m, z_m=100 * t.z_m), "fits no walk in metres"),
        (lambda t: t.drop(columns="target_visible"), "--value target_visible=1"),
        (lambda t: t.assign(z_m=1.7, target_z_m=1.0), "looks like the height"),
        (lambda t: t.assign(target_visible=255), "must be 1 or 0"),
    ],
)
def test_a_table_that_cannot_be_walks_is_refused_with_its_cause(table, change, message):
    change(table).to_csv("walks.csv", index=False)
    assert message in refusal("import", "walks.csv", "--as", TASK)
