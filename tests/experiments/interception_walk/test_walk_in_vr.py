"""Walks through the real openvr, in the simulated lab: above all, that nobody meets a wall."""

import re
from contextlib import closing
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.experiments.interception_walk.hall import ALARM
from belieflab.experiments.interception_walk.safety import fit_into
from belieflab.experiments.interception_walk.simulated_devices import SimulatedWalker
from belieflab.experiments.interception_walk.task import InterceptionWalk
from belieflab.hardware.play_area import PlayArea
from belieflab.physics.optics import pose, rotation
from belieflab.records import load_samples, load_trials
from belieflab.records.session import read_session
from belieflab.session.frontends.headset import HeadsetFrontend
from belieflab.session.replay import session_clips
from belieflab.session.simulated_responder import simulated_local_devices
from belieflab.study.rig.checking import check_rig
from tests.support.commands import each, succeeds
from tests.support.lab import sitting

TASK = "interception-walk"
SHORT = ["display=vr", "practice_trials=0", "repeats=1", "target.directions_deg=90"]
SHORT += ["courses={hidden = {hidden_s = [0.4, 1.2]}}"]
PROTOCOL = InterceptionWalk.load_protocol(None, SHORT)
FOLDER = Path(f"data/sub-sim01/{TASK}_run-1")
SPEED_M_S, RATE_HZ = 1.4, 20.0


@pytest.fixture
def lab():
    with SimulatedWalker(PROTOCOL).lab(PROTOCOL.devices(), 0).running() as started:
        started.vr.refresh_hz = RATE_HZ
        yield started


@pytest.fixture
def shown(monkeypatch):
    """The scenes that the headset has shown."""
    scenes, show = [], HeadsetFrontend.show
    monkeypatch.setattr(HeadsetFrontend, "show", lambda s, one: scenes.append(one) or show(s, one))
    return scenes


def play_area_finding(lab, protocol):
    with closing(
        check_rig(lab.rig(), protocol, Path("data"), simulated_local_devices(lab))
    ) as found:
        return next(one for one in found if one.check == "play area")


def is_alarm(scene):
    return scene.world is not None and scene.world.background == ALARM


def to_wall_m(lab):
    """From the stand-in's own rectangle, with none of the task's geometry."""
    area = lab.vr.play_area
    x, _, z, _ = np.linalg.inv(area.pose) @ lab.posture[:, 3]
    return min(area.size_m[0] / 2 - abs(x), area.size_m[1] / 2 - abs(z))


def until_the_line(lab, usual, past_m=0.0):
    to_world = fit_into(lab.vr.play_area, PROTOCOL.play_area())[0]
    for wait_s in usual:
        yield wait_s
        if wait_s == 0 and -(to_world @ lab.posture)[2, 3] > past_m:
            return


def stride(lab, heading_rad):
    """Walk on for one frame, at an angle to the hall's length."""
    to_vr = np.linalg.inv(fit_into(lab.vr.play_area, PROTOCOL.play_area())[0])
    step_m = to_vr[:3, :3] @ (np.sin(heading_rad), 0, -np.cos(heading_rad)) * SPEED_M_S / RATE_HZ
    lab.posture = pose(step_m, np.eye(3)) @ lab.posture


@pytest.mark.slow
def test_the_logged_walks_are_those_that_the_observer_meant(shown):
    options = ["--participants", 1, *each("--set", SHORT)]
    succeeds("simulate", TASK, *options, "--devices")
    succeeds("simulate", TASK, *options, "--data", "meant")
    succeeds("replay", FOLDER, "--verify")
    walked, meant = load_samples("data"), load_samples("meant")
    assert list(load_trials("data").ending) == ["met", "met"]
    assert not any(map(is_alarm, shown))
    for trial in (1, 2):
        own, other = walked[walked.trial == trial], meant[meant.trial == trial]
        assert np.diff(own.time_s) == pytest.approx(1 / 90, abs=1e-4)
        for name in ("x_m", "z_m"):
            wanted_m = np.interp(own.time_s, other.time_s, other[name])
            assert list(own[name]) == pytest.approx(list(wanted_m), abs=0.04)
    session = read_session(FOLDER)
    assert session.sittings[0].checks["play_area_m"] == pytest.approx(
        np.add(PROTOCOL.play_area().size_m[::-1], 0.4), abs=0.01
    )
    # The replay takes its eye from the head's own stream, which must be in the path's frame.
    head = session_clips(session)[0].scene_at(1.5).head
    first = walked[walked.trial == 1]
    at_m = [np.interp(1.5, first.time_s, first[name]) for name in ("x_m", "z_m")]
    assert [head[3], -head[11]] == pytest.approx(at_m, abs=0.02)


@pytest.mark.parametrize(
    ("area", "state", "message"),
    [
        ((4.0, 3.0), 1, r"play area is [34] by [34] m, and this protocol needs 5\.9 by 6\.7 m"),
        (None, 1, "has no play area"),
        ((12.0, 12.0), 101, "doubts its play area"),
    ],
)
def test_a_play_area_that_is_small_or_in_doubt_is_refused_before_any_record(
    lab, area, state, message
):
    lab.vr.play_area, lab.vr.chaperone_state = area and PlayArea(np.eye(4), area), state
    with pytest.raises(UserError, match=message):
        sitting(lab, TASK, SHORT)
    assert not list(Path("data").rglob("events.jsonl"))
    finding = play_area_finding(lab, PROTOCOL)
    assert not finding.passed
    assert re.search(message, finding.text)


def test_check_holds_the_play_area_against_every_level(lab):
    assert play_area_finding(lab, PROTOCOL).passed
    levels = "levels={near = {target = {distance_m = 3.0}}, far = {target = {distance_m = 4.0}}}"
    protocol = InterceptionWalk.load_protocol(
        None, [*SHORT, "factors.range.varies=block", f"factors.range.{levels}"]
    )
    assert "this protocol needs" in play_area_finding(lab, protocol).text


def test_someone_who_walks_past_the_start_on_the_way_back_is_stopped_in_time(lab, shown):
    left_m = []

    def until_the_alarm(heading_rad):
        while not is_alarm(shown[-1]):
            assert to_wall_m(lab) > 0
            stride(lab, heading_rad)
            yield 0.0
        for _ in range(13):  # They take 0.65 s to stand, at full speed.
            stride(lab, heading_rad)
            yield 0.0
        left_m.append(to_wall_m(lab))

    def past_the_start(usual):
        yield from until_the_alarm(np.pi)
        yield from usual

    sitting(lab, TASK, SHORT, {(1, 1): past_the_start})
    assert left_m[0] > 0.3
    assert load_trials("data").valid.all()


def test_a_run_toward_the_edge_ends_the_trial_and_keeps_the_alarm_up(lab, shown):
    left_m = []

    def running(usual):
        yield from until_the_line(lab, usual)
        while True:
            for _ in range(2):  # At 2.8 m/s.
                stride(lab, 0.0)
            left_m.append(to_wall_m(lab))
            yield 0.0

    sitting(lab, TASK, SHORT, {(1, 1): running})
    assert list(load_trials("data").ending) == ["edge", "met"]
    assert left_m[-1] > 0.7 * 2 * SPEED_M_S
    assert sum(map(is_alarm, shown)) > 3


def test_lost_tracking_voids_the_walk_and_raises_the_alarm(lab, shown):
    def losing(usual):
        yield from until_the_line(lab, usual, 0.5)
        lab.vr.head = None
        yield from [0.0] * 6
        lab.vr.head = lab.posture
        yield from [0.2] * 50

    def blinking(usual):
        yield from until_the_line(lab, usual, 0.5)
        lab.vr.head = None
        yield from islice(usual, 1)
        lab.vr.head = lab.posture
        yield from usual

    sitting(lab, TASK, SHORT, {(1, 1): losing, (2, 1): blinking})
    trials = load_trials("data")
    assert list(trials.valid) == [False, True, True]
    assert "tracking was lost" in trials.void_reason[0]
    assert any(map(is_alarm, shown))
    succeeds("replay", FOLDER, "--verify")


def test_the_hall_lies_inside_a_play_area_that_is_turned_and_off_centre():
    needed = PROTOCOL.play_area()
    area = PlayArea(
        pose((2.0, 0.0, -1.0), rotation(1, 2.3)), tuple(np.add(needed.size_m[::-1], 0.01))
    )
    to_world, _ = fit_into(area, needed)
    corners = np.array(
        [
            (x * needed.half_width_m, 0, -z, 1)
            for x in (-1, 1)
            for z in (needed.back_m, needed.front_m)
        ]
    )
    own = corners @ np.linalg.inv(to_world @ area.pose).T
    assert (np.abs(own[:, [0, 2]]) <= np.divide(area.size_m, 2)).all()
