"""S-2AFC in the headset, and the hand span, through the real libraries in the simulated lab."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from belieflab.hardware.simulated import gestures
from belieflab.hardware.simulated.hands import HandPose
from belieflab.hardware.simulated.lab import SEATED, Lab
from belieflab.hardware.simulated.steamvr import TANGENTS
from belieflab.physics.optics import pose, rotation
from belieflab.records import load_trials
from belieflab.records.names import stream_file
from belieflab.records.session import read_session
from belieflab.session.frame_loop import Stopped
from belieflab.session.replay import session_clips
from tests.support.commands import each, refusal, simulated_task, succeeds
from tests.support.desktop import logged
from tests.support.lab import quitting, sitting

VR = ["display=vr", "practice_trials=0", "adaptation_s=0", "trials_per_chain=1"]
WORN = {"headset", "controller"}
S2AFC, SPANS = (Path(f"data/sub-sim01/{task}_run-1") for task in ("s2afc", "hand-span"))


def test_the_controller_gives_the_very_choices_that_the_observer_made():
    settings = [*VR, "trials_per_chain=2"]
    succeeds("simulate", "s2afc", "--participants", 1, "--devices", *each("--set", settings[1:]))
    (direct,) = simulated_task("s2afc", "direct", settings)
    through, expected = load_trials(S2AFC), load_trials(direct)
    assert list(through.chosen_m) == list(expected.chosen_m)
    assert list(through.rt_s) == pytest.approx(list(expected.rt_s), abs=0.03)
    assert set(through.display) == {"vr"}
    succeeds("replay", S2AFC, "--verify")
    assert "devices was True" in refusal(
        "simulate", "s2afc", "--participants", 1, *each("--set", settings)
    )


@pytest.mark.slow
def test_the_blank_lasts_its_time_in_frames_of_the_headset():
    with Lab(WORN).running() as lab:
        lab.skipping = False
        with pytest.raises(Stopped):
            sitting(lab, "s2afc", [*VR, "blank_s=0.3"], {(2, 1): lambda _: quitting(lab)})
    trial, flips_s = load_trials(S2AFC).iloc[0], pd.read_csv(stream_file(S2AFC, "frames", 1)).flip_s
    after_choice = flips_s > trial.onset_s + trial.rt_s - 0.001
    assert after_choice.sum() == round(0.3 * lab.vr.refresh_hz)


def test_both_eyes_see_the_balls_at_their_true_size_and_distance_and_then_black():
    Image.new("RGB", (2, 1), (255, 0, 255)).save("pink.png")
    seen, size = [], 500

    def plot(usual):
        yield 0.3
        lab.vr.on_submit = lambda eye, texture: seen.append(
            (lab.vr.head, lab.vr.pixels(texture, (size, size)))
        )
        yield from usual

    def stop(usual):
        lab.vr.on_submit = lambda *_: None
        yield from quitting(lab)

    objects = [f"objects.{name}.texture=pink.png" for name in ("tennis", "baseball", "soccer")]
    with Lab(WORN, eye_px=(size, size)).running() as lab, pytest.raises(Stopped):
        sitting(lab, "s2afc", VR + objects, {(1, 1): plot, (2, 1): stop})
    trial = load_trials(S2AFC).iloc[0]
    seat = pose((SEATED[0, 3], 0, SEATED[2, 3]), rotation(1, 0.9))
    sizes_m = (trial.proposal_m, trial.current_m)[:: 1 if trial.proposal_side == "left" else -1]
    centres = []
    for eye, (head, pixels) in enumerate(seen[:2]):
        left, right, bottom, top = TANGENTS[eye]
        ball = pixels[..., 1].astype(int) < 0.45 * pixels[..., 2]
        columns = np.flatnonzero(ball.any(axis=0))
        split = columns[np.diff(columns).argmax()] + 1
        rows, columns = np.nonzero(ball)
        to_room = np.linalg.inv(seat) @ head @ lab.vr.eye_to_head(eye)
        x, y = (
            left + (right - left) * (columns + 0.5) / size,
            top + (bottom - top) * (rows + 0.5) / size,
        )
        rays = np.stack([x, y, -np.ones_like(x)], axis=1) @ to_room[:3, :3].T
        rays /= np.linalg.norm(rays, axis=1, keepdims=True)
        solid_angles = (right - left) * (top - bottom) / size**2 / (1 + x**2 + y**2) ** 1.5
        own = (columns < split, columns >= split)
        centres.append(
            [(to_room[:3, 3], solid_angles[o] @ rays[o], solid_angles[o].sum()) for o in own]
        )
    for side, size_m in enumerate(sizes_m):
        (first, to_first, angle), (second, to_second, _) = centres[0][side], centres[1][side]
        reach = np.linalg.lstsq(np.stack([to_first, -to_second], 1), second - first, rcond=None)[0]
        centre = first + reach[0] * to_first
        expected = ((2 * side - 1) * (0.2 + size_m) / 2, 0.74 + size_m / 2, -1.0)
        assert centre == pytest.approx(expected, abs=0.035)
        diameter_m = 2 * np.linalg.norm(centre - first) * np.sin(np.arccos(1 - angle / (2 * np.pi)))
        assert diameter_m == pytest.approx(size_m, rel=0.06)
    assert any(not pixels.any() for _, pixels in seen)


def test_each_sitting_repeats_the_adaptation_and_a_moved_origin_moves_no_ball():
    def moved(usual):
        yield 0.3
        lab.vr.origin = pose((1.0, 0, 0.5), rotation(1, 1.0))
        yield from gestures.going_on(lab, 0.5)

    settings = [*VR, "adaptation_s=8"]
    with Lab(WORN).running() as lab:
        with pytest.raises(Stopped):
            sitting(lab, "s2afc", settings, {(3, 1): lambda _: quitting(lab)})
        sitting(lab, "s2afc", settings, {(5, 1): moved})
    trials = load_trials(S2AFC)
    assert list(trials.loc[~trials.valid, "void_reason"]) == ["the VR origin has moved"]
    for number, first_s in trials.groupby("sitting").onset_s.min().items():
        head = pd.read_csv(S2AFC / f"streams/head_sitting-{number}.csv")
        assert first_s - head.time_s.min() > 8
        assert head[["x_m", "y_m", "z_m"]].iloc[-1].to_numpy() == pytest.approx(
            [0, 1.18, 0], abs=0.03
        )
    succeeds("replay", S2AFC, "--verify")


def test_a_floor_in_the_wrong_place_keeps_the_session_from_starting():
    def opening():
        for _ in range(30):
            yield 0.2
            yield from gestures.tap(lab)
        yield from quitting(lab)

    with Lab(WORN).running() as lab:
        lab.vr.origin = pose((0, -1.0, 0), np.eye(3))
        with pytest.raises(Stopped):
            sitting(lab, "s2afc", VR, opening=opening())
    assert not S2AFC.exists()


@pytest.mark.parametrize("task", ["moa", "d2afc"])
def test_the_distance_tasks_refuse_a_headset_and_have_no_devices(task):
    assert "stereo would give" in refusal(
        "simulate", task, "--participants", 1, "--set", "display=vr"
    )
    assert "Leave out --devices" in refusal("simulate", task, "--participants", 1, "--devices")


def test_spans_are_the_believed_sizes_and_only_the_hands_are_stored():
    succeeds(
        "simulate", "hand-span", "--participants", 1, "--devices", "--observer", "sigma_span=0"
    )
    believed_m = json.loads((SPANS / "session.json").read_bytes())["observer"]["size_m"]
    trials = load_trials(SPANS)
    assert dict(zip(trials.object, trials.span_m, strict=True)) == pytest.approx(
        believed_m, abs=0.003
    )
    assert set(trials.frames_m.map(len)) == {40}
    assert len(list(SPANS.glob("streams/*"))) == 4
    for trial in trials.itertuples():
        stored = np.load(SPANS / "streams" / trial.depth_file)
        depth_m = stored["depth"][stored["depth"] > 0] * stored["unit_m"]
        assert 1000 < len(depth_m) < 15_000
        assert abs(depth_m - trial.hand_distance_m).max() < 0.12  # The face is 0.3 m further back.
    succeeds("replay", SPANS, "--verify")
    assert len(session_clips(read_session(SPANS))[0].scene_at(0).items) == 5
    succeeds("replay", SPANS, "--video", "spans.mp4", "--speed", 8)


def test_a_lowered_hand_moving_hands_and_a_stalled_camera_each_void_a_pose():
    def pressed():
        lab.camera.show(HandPose(0.1))
        yield 0.3
        yield from gestures.tap(lab)
        yield from [0.0] * 4

    def lowered(usual):
        yield from pressed()
        lab.camera.show(HandPose(0.1, sides=(1,)))
        yield 9.0

    def moving(usual):
        yield from pressed()
        for step in range(60):
            lab.camera.show(HandPose(0.1 + step / 200))
            yield 0.0

    def stalled(usual):
        yield from pressed()
        lab.camera.stalled, lab.camera.plugged_in = True, False
        yield 2.0
        yield from gestures.tap(lab)
        yield 1.0
        lab.camera.stalled, lab.camera.plugged_in = False, True
        yield from gestures.going_on(lab)

    with Lab({"camera"}).running() as lab:
        sitting(lab, "hand-span", ["frames=12"], {(1, 1): lowered, (2, 1): moving, (3, 1): stalled})
    trials = load_trials(SPANS)
    assert list(trials.valid) == [False, True] * 3
    reasons = list(trials.void_reason[::2])
    assert "seen in only" in reasons[0]
    assert reasons[1:] == ["the hands moved", "the depth camera sends no frames"]
    assert logged(SPANS, "pause")[0]["duration_s"] > 1.5
    succeeds("replay", SPANS, "--verify")
