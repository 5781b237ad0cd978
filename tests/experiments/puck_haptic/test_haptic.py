"""Haptic sessions through the real openvr and qtm-rt, in the simulated lab."""

import os
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.configs.errors import UserError
from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.lab import TABLE_TO_VR, Lab
from belieflab.hardware.simulated.steamvr import TANGENTS
from belieflab.physics.optics import from_rows, pose
from belieflab.records import load_trials
from belieflab.records.session import read_session
from belieflab.session.frame_loop import Stopped
from belieflab.session.replay import session_clips
from tests.support.commands import refusal, succeeds
from tests.support.desktop import logged
from tests.support.lab import HAPTIC, PERFECT, calibrations, quitting, rig_of, sitting

FOLDER = Path("data/sub-sim01/puck-haptic_run-1")
EYE_PX = (360, 360)


@pytest.fixture
def lab():
    calibrations()
    with Lab(HAPTIC, mass_kg=0.25).running() as started:
        yield started


def session(lab, plots=None, trials=2, *settings, **options):
    sitting(lab, "puck-haptic", [f"trials={trials}", *settings], plots, **PERFECT | options)
    succeeds("replay", FOLDER, "--verify")
    return load_trials(FOLDER)


def ready(lab, behind_m=0.25):
    lab.table.put(0.0, -behind_m)
    yield 1.0


def until_it_rests(lab):
    while lab.table.moving:
        yield 0.0
    yield 5.0
    raise AssertionError("The attempt never ended.")


def test_the_simulated_calibrations_find_the_true_table():
    found = calibrations()
    assert (found.table.width_m, found.table.near_edge_m) == pytest.approx((0.8, 0.55), abs=0.003)
    assert found.friction.friction == pytest.approx(0.2, rel=0.005)
    table_to_vr = from_rows(found.alignment.tracker_to_vr) @ np.linalg.inv(
        from_rows(found.table.tracker_to_table)
    )
    assert table_to_vr == pytest.approx(TABLE_TO_VR, abs=0.005)


@pytest.mark.parametrize("push_m", [0.06, 0.2, 0.4])
def test_a_perfect_newtonian_has_an_exponent_of_one_half_whatever_the_push(lab, push_m):
    trials = session(lab, trials=12, push_m=push_m)
    assert trials.valid.all()
    slope = np.polyfit(np.log(trials.distance_m), np.log(trials.release_speed_m_s), 1)[0]
    assert slope == pytest.approx(0.5, abs=0.005)
    assert list(trials.slide_m) == pytest.approx(list(trials.distance_m), rel=0.01)


def rays_of(lab, eye):
    """Return an eye's place, and the ray through each pixel, in the true table's frame."""
    left, right, bottom, top = TANGENTS[eye]
    shares = (np.arange(EYE_PX[0]) + 0.5) / EYE_PX[0]
    x, y = np.meshgrid(left + (right - left) * shares, top + (bottom - top) * shares)
    to_table = np.linalg.inv(TABLE_TO_VR) @ lab.vr.head @ lab.vr.eye_to_head(eye)
    return to_table[:3, 3], np.stack([x, y, -np.ones_like(x)], axis=-1) @ to_table[:3, :3].T


def look(lab, eye, texture):
    """Return the masks of the puck and the target as submitted, and of the true puck."""
    pixels = lab.vr.pixels(texture, EYE_PX).astype(int)
    start, rays = rays_of(lab, eye)
    at_height = [start + rays * ((y - start[1]) / rays[..., 1:2]) for y in (0.0, 0.0125, 0.025)]
    on_table = (abs(at_height[0][..., 0]) < 0.38) & (abs(at_height[0][..., 2] + 1.2) < 1.72)
    on_table &= rays[..., 1] < 0
    centre = lab.table.puck_pose[[0, 2], 3]
    true = np.any([np.linalg.norm(p[..., [0, 2]] - centre, axis=-1) < 0.038 for p in at_height], 0)
    puck = on_table & (pixels.max(axis=-1) < 110)
    return (
        puck,
        on_table & (pixels[..., 2] > pixels[..., 0] - 25) & (pixels[..., 2] > 125),
        true & on_table,
    )


def middle(mask):
    return np.argwhere(mask).mean(axis=0)


def test_submitted_pixels_show_the_puck_in_its_place_and_nothing_after_the_line():
    frames = []

    def keep(eye, texture):
        state = (lab.table.puck_pose[2, 3], lab.table.held, lab.table.moving)
        frames.append((*state, *look(lab, eye, texture)))

    def plot(usual):
        for right_m in (-0.2, 0.15):
            lab.vr.on_submit = lambda *_: None
            lab.table.put(right_m, -0.3)
            yield 0.2
            lab.vr.on_submit = keep
            yield 1.0
        lab.table.push(1.5, 0.32)
        yield from until_it_rests(lab)

    with Lab(HAPTIC, eye_px=EYE_PX).running() as lab:
        plots = {(1, 1): plot}
        assert session(lab, plots, 1, "distance_m=[0.5, 0.5]", "blank_s=0.2").valid.all()
    pushed = next(index for index, frame in enumerate(frames) if frame[1])
    resting = [
        (left, right)
        for left, right in zip(frames[:pushed:2], frames[1:pushed:2], strict=True)
        if left[4].any()
    ]
    assert len({round(middle(left[5])[1] / 20) for left, _ in resting}) == 2
    for left, right in resting:
        errors_px = [middle(eye[3]) - middle(eye[5]) for eye in (left, right)]
        assert np.abs(errors_px).max() < 0.6
        assert abs(errors_px[0][1] - errors_px[1][1]) < 0.5  # The disparity.
        assert abs(middle(left[3])[1] - middle(right[3])[1]) > 20
    crossed = next(index for index, frame in enumerate(frames) if frame[0] < -0.006)
    assert all(puck.any() and target.any() for *_, puck, target, _ in frames[pushed : pushed + 20])
    after = [frame for frame in frames[crossed:] if frame[2]]
    assert len(after) > 30
    assert not any(puck.any() or target.any() for *_, puck, target, _ in after)


def test_a_puck_that_slides_freely_before_the_line_vanishes_at_once(lab):
    def plot(usual):
        yield from ready(lab, 0.5)
        lab.table.push(1.2, 0.1)
        yield from until_it_rests(lab)

    trial = session(lab, {(1, 1): plot}, 1).iloc[0]
    assert (trial.release_speed_m_s, trial.let_go_m) == pytest.approx((1.2, -0.4), abs=0.02)
    pushing_s = 2 * 0.1 / np.sqrt(1.2**2 + 2 * 1.962 * 0.4)
    assert trial.vanish_s - trial.rt_s < pushing_s + 0.04


def test_moving_the_puck_about_behind_the_line_is_no_attempt(lab):
    def plot(usual):
        yield from ready(lab, 0.45)
        for place in ((0.2, -0.15), (-0.2, -0.4)):
            lab.table.carry_to(*place, 0.5)
            yield from [0.0] * 50
            yield 1.0
        yield from usual

    trials = session(lab, {(1, 1): plot}, 1)
    assert list(trials.valid) == [True]
    assert trials.rt_s[0] > 4


def carried_over(lab):
    lab.table.carry_to(0, 0.3, 0.7)
    yield 0.0


def too_weak(lab):
    lab.table.put(0.0, -0.5)
    yield 1.0
    lab.table.push(0.0, 0.1)
    lab.table._hand = (lambda hand: lambda share: hand(share) * 0.6)(lab.table._hand)


def hidden_at_release(lab):
    lab.table.push(2.0, 0.22)
    while lab.table.puck_pose[2, 3] > 0.1:
        yield 0.0
    lab.cameras.blind = True
    yield 0.15
    lab.cameras.blind = False


def thrown(lab):
    lab.table.push(2.0, 0.22)
    yield 0.1
    lab.table.lifted_m = 0.02
    yield 0.3
    lab.table.lifted_m = 0.0


@pytest.mark.parametrize(
    ("mishap", "reason"),
    [
        (carried_over, "the puck did not slide freely"),
        (too_weak, "the puck stopped before the line"),
        (hidden_at_release, "the tracker lost the puck at its release"),
        (thrown, "the puck left the table"),
    ],
)
def test_a_shot_without_a_clean_slide_is_void_and_comes_again(lab, mishap, reason):
    def plot(usual):
        yield from ready(lab)
        yield from mishap(lab)
        yield from until_it_rests(lab)

    trials = session(lab, {(1, 1): plot}, 1)
    assert list(trials.valid) == [False, True]
    assert trials.void_reason[0] == reason
    assert trials.distance_m.nunique() == 1
    assert np.isnan(trials.release_speed_m_s[0])


def test_every_sample_is_kept_and_a_gap_at_rest_is_logged_as_a_gap(lab):
    def plot(usual):
        yield from ready(lab)
        lab.cameras.blind = True
        yield 1.0
        lab.cameras.blind = False
        yield from usual

    trials = session(lab, {(1, 1): plot}, 1)
    assert trials.valid.all()
    assert trials.lost_frames[0] > 300
    samples = pd.read_csv(FOLDER / "streams/tracker_sitting-1.csv")
    assert set(samples.frame.diff().dropna()) == {1}
    assert samples.x_m.isna().sum() >= trials.lost_frames[0]
    assert samples.y_m.min() > 0.7


def test_a_new_measurement_in_qtm_does_not_spoil_the_next_shot(lab):
    def plot(usual):
        yield from ready(lab)
        lab.cameras.restarted_s = lab.cameras.time_s
        yield from usual

    assert abs(session(lab, {(1, 1): plot}, 1).error_m[0]) < 0.02


@pytest.mark.parametrize("fault", ["silent", "hangs up", "steamvr"])
def test_a_failing_device_pauses_by_name_and_the_session_goes_on(lab, fault):
    def plot(usual):
        yield from ready(lab)
        if fault == "steamvr":
            lab.vr.events.append(700)
            lab.vr.present = False
        else:
            lab.cameras.server.fault = fault
            if fault == "hangs up":
                lab.cameras.server.drop_links()
        for _ in range(4):  # Going on is refused while the device is away.
            yield 0.6
            lab.keys.add("space")
            yield 0.1
            lab.keys.clear()
        lab.cameras.server.fault, lab.vr.present = None, True
        while True:
            time.sleep(0.02)
            lab.keys ^= {"space"}
            lab.table.put(0.0, -0.25)
            if lab.keys and not lab.vr.connected:
                gestures.touch(lab)
            yield 0.3

    trials = session(lab, {(2, 1): plot})
    (pause,) = logged(FOLDER, "pause")
    assert ("SteamVR" if fault == "steamvr" else "QTM") in pause["reason"]
    assert pause["duration_s"] > 2
    assert list(trials.valid) == [True, False, True]
    assert trials.void_reason[1] == pause["reason"]
    assert lab.vr.quit_acknowledged == (fault == "steamvr")


def test_a_moved_origin_pauses_and_asks_for_a_new_alignment(lab):
    def plot(usual):
        yield from ready(lab)
        lab.vr.origin = pose((0.02, 0, 0), np.eye(3))
        lab.vr.events.append(808)
        yield from gestures.getting_ready(lab)

    with pytest.raises(Stopped, match=r"disagree by \d\d mm.*calibrate alignment"):
        session(lab, {(2, 1): plot})
    assert [pause["reason"] for pause in logged(FOLDER, "pause")] == ["the VR origin has moved"]
    with pytest.raises(Stopped, match="calibrate alignment"):
        session(lab)
    assert len(logged(FOLDER, "sitting")) == 1

    rig = rig_of(lab)
    moved = (lab.vr.origin @ from_rows(rig.calibration.alignment.tracker_to_vr))[:3].tolist()
    alignment = rig.calibration.alignment.model_copy(
        update={"tracker_to_vr": tuple(map(tuple, moved))}
    )
    calibration = rig.calibration.model_copy(update={"alignment": alignment})
    trials = session(lab, rig=rig.model_copy(update={"calibration": calibration}))
    assert list(zip(trials.trial, trials.sitting, strict=True)) == [(1, 1), (2, 2)]


def test_frames_go_on_while_the_disk_is_slow_and_during_a_pause(lab, monkeypatch):
    during_syncs, during_pause, real = [], [], os.fsync

    def slow(file):
        before, deadline = lab.vr.frames, time.monotonic() + 1
        while "trial" in plots and lab.vr.frames < before + 3 and time.monotonic() < deadline:
            time.sleep(0.005)
        if "trial" in plots:
            during_syncs.append(lab.vr.frames - before)
        real(file)

    def first(usual):
        plots["trial"] = None
        yield from usual

    def second(usual):
        del plots["trial"]
        yield from ready(lab)
        yield from gestures.tap(lab, "application_menu/click")
        before = lab.vr.frames
        yield from [0.0] * 30
        during_pause.append(lab.vr.frames - before)
        yield from gestures.going_on(lab)

    plots = {(1, 1): first, (2, 1): second}
    monkeypatch.setattr(os, "fsync", slow)
    assert list(session(lab, plots).void_reason.fillna("")) == ["", "paused", ""]
    assert min(during_syncs) >= 3
    assert during_pause == [30]


def test_dropped_frames_are_counted_in_their_trial(lab):
    def plot(usual):
        yield from ready(lab)
        lab.vr.repeated_frames += 4
        yield from usual

    assert list(session(lab, {(2, 1): plot}, 3).dropped_frames) == [0, 4, 0]


def test_a_slow_tracker_or_a_stuttering_headset_is_refused_before_any_record(lab):
    def stuttering():
        while True:
            lab.vr.repeated_frames += 1
            yield 0.0

    with pytest.raises(UserError, match="had to repeat"):
        session(lab, opening=stuttering())
    lab.cameras.rate_hz = 120
    with pytest.raises(UserError, match="streams 120 frames a second"):
        session(lab)
    assert not Path("data/sub-sim01").exists()


def test_a_table_too_short_for_the_targets_is_refused(lab):
    with pytest.raises(UserError, match="Shorten distance_m"):
        session(lab, None, 1, "distance_m=[1, 4]")


def test_an_uncalibrated_rig_is_told_what_to_do():
    Path("rig.toml").write_text("[table]\nlength_m = 3.5\nheight_m = 0.75", "utf-8")
    text = refusal("run", "puck-haptic", "--participant", "P1", "--rig", "rig.toml")
    assert "'belieflab calibrate table', then 'belieflab calibrate alignment'" in text


def test_a_replay_shows_what_was_seen_from_where_the_head_was(lab):
    heads = {}

    def plot(usual):
        lab.posture = lab.posture @ pose((0.2, 0, 0), np.eye(3))
        lab.table.put(0.1, -0.3)
        yield 1.5
        heads["true"] = np.linalg.inv(TABLE_TO_VR) @ lab.vr.head
        lab.table.push(2.0, 0.3)
        yield from until_it_rests(lab)

    with pytest.raises(Stopped):
        session(lab, {(1, 1): plot, (2, 1): lambda _: quitting(lab)})
    with (FOLDER / "streams/head_sitting-1.csv").open("ab") as file:
        file.write(b"99.0,0,0.06")  # As a crash leaves it.
    trial, (clip,) = load_trials(FOLDER).iloc[0], session_clips(read_session(FOLDER))
    before = clip.scene_at(trial.rt_s - 0.04)
    assert from_rows(before.head) == pytest.approx(heads["true"], abs=0.01)
    target, puck = (np.array(prop.pose[3::4]) for prop in before.world.props)
    assert (*target, *puck) == pytest.approx([0, 0, -trial.distance_m, 0.1, 0, 0.3], abs=0.004)
    assert 0 < clip.scene_at(trial.vanish_s - 0.02).world.props[1].pose[11] < 0.1
    assert clip.scene_at(trial.vanish_s + 0.01).world.props == ()
    succeeds("replay", FOLDER, "--video", "shot.mp4", "--speed", 8)
    assert Path("shot.mp4").stat().st_size > 10_000
