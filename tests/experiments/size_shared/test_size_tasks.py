import os
from collections import Counter
from itertools import pairwise
from pathlib import Path

import imageio_ffmpeg
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Cell
from belieflab.experiments.s2afc.records import S2afcTrial
from belieflab.experiments.size_shared.orders import order_without_repeats
from belieflab.hardware.keyboard import Press
from belieflab.records import load_trials
from belieflab.records.random_stream import RandomStream
from belieflab.session.adjusting import Adjuster
from belieflab.session.experiment import PlannedTrial
from belieflab.session.finding import experiment_of
from belieflab.study.folder import Study
from belieflab.study.headers import new_header
from tests.support.commands import refusal, simulated_task, succeeds

SEEDS = st.integers(0, 2**31)
SMALL = {
    "s2afc": ["trials_per_chain=4"],
    "moa": ["trials_per_role=3"],
    "d2afc": ["trials_per_pair=4"],
}


def protocol(task, *overrides):
    return Study(None).protocol(task, None, overrides)


def stimuli(task, seed, pick=min):
    """Walk a default schedule. In S-2AFC, ``pick`` chooses between the two sizes."""
    schedule = experiment_of(
        new_header(protocol(task), "a", 1, "simulated", seed, Cell())
    ).schedule()
    found, answer = [], None
    while True:
        try:
            step = schedule.send(answer)
        except StopIteration:
            return found
        if isinstance(step, PlannedTrial) and step.phase == "main":
            found.append(shown := step.stimulus)
            if task == "s2afc":
                answer = S2afcTrial.model_construct(
                    chosen_m=pick(shown.current_m, shown.proposal_m)
                )


@settings(max_examples=25)
@given(SEEDS, st.sampled_from([min, max, lambda current, _: current]))
def test_the_s2afc_schedule_keeps_its_rules(seed, pick):
    shown = stimuli("s2afc", seed, pick)
    assert list(Counter((s.object, s.chain) for s in shown).values()) == [150] * 9
    assert all(a.object != b.object for a, b in pairwise(shown))
    assert 0.42 < np.mean([s.proposal_side == "left" for s in shown]) < 0.58
    for name, step_m in {"tennis": 0.01, "baseball": 0.01, "soccer": 0.015}.items():
        own = [s for s in shown if s.object == name]
        assert all(a.chain != b.chain for a, b in pairwise(own))
        assert all(0.1 <= abs(s.proposal_m - s.current_m) / step_m <= 2 for s in own)
        assert all(s.proposal_m > 0 for s in own)
        for chain, low_m in enumerate((0.03, 0.11, 0.19), 1):
            steps = [s for s in own if s.chain == chain]
            assert low_m <= steps[0].current_m <= low_m + 0.04
            assert all(b.current_m == pick(a.current_m, a.proposal_m) for a, b in pairwise(steps))


@given(
    SEEDS,
    st.lists(st.integers(1, 12), min_size=2, max_size=6).filter(lambda c: 2 * max(c) <= sum(c) + 1),
)
def test_any_possible_order_without_repeats_is_found(seed, counts):
    order = order_without_repeats(dict(enumerate(counts)), RandomStream(seed))
    assert Counter(order) == dict(enumerate(counts))
    assert all(a != b for a, b in pairwise(order))


@settings(max_examples=25)
@given(SEEDS)
def test_d2afc_distances_keep_their_limits(seed):
    shown = stimuli("d2afc", seed)
    assert (
        list(Counter(frozenset((s.left_object, s.right_object)) for s in shown).values())
        == [100] * 6
    )
    sds_m = {(0.9, True): 0.15, (1.2, True): 0.2, (0.9, False): 0.24, (1.2, False): 0.35}
    for s in shown:
        (standard_m,) = {s.left_distance_m, s.right_distance_m} & {0.9, 1.2}
        limit_m = 1.8 * sds_m[standard_m, s.left_object == s.right_object]
        assert 0.01 <= abs(s.left_distance_m - s.right_distance_m) <= limit_m
    assert 0.4 < np.mean([s.left_distance_m in (0.9, 1.2) for s in shown]) < 0.6


def test_the_moa_schedule():
    shown = stimuli("moa", 0)
    assert list(Counter((s.fixed_object, s.moved_object) for s in shown).values()) == [80] * 6
    assert all(s.fixed_object != s.moved_object for s in shown)
    assert all(0.7 <= m <= 2 for s in shown for m in (s.fixed_distance_m, s.start_distance_m))


@pytest.mark.parametrize("task", SMALL)
def test_a_cut_session_resumes_to_the_unbroken_one_and_makes_a_video(task):
    whole, cut = (simulated_task(task, data, SMALL[task])[0] for data in ("whole", "cut"))
    os.truncate(cut / "events.jsonl", (cut / "events.jsonl").stat().st_size // 2)
    simulated_task(task, "cut", SMALL[task])
    first, second = (
        load_trials(folder).drop(columns=["sitting", "onset_s"]) for folder in (whole, cut)
    )
    assert first.equals(second)
    succeeds("replay", cut, "--verify")
    succeeds("replay", cut, "--video", "trial.mp4", "--trial", 6, "--speed", 4)
    reader = imageio_ffmpeg.read_frames("trial.mp4")
    width, height = next(reader)["size"]
    frames = [np.frombuffer(frame, np.uint8).reshape(height, width, 3)[60:] for frame in reader]
    assert frames[0].max() > 170
    if task == "moa":
        assert np.abs(frames[0].astype(int) - frames[-2]).max() > 80


def adjuster():
    return Adjuster(1.0, (0.4, 5.0), {"up": 1, "down": -1}, protocol("moa").adjustment, onset_s=10)


def hold(ball, key, down_s, up_s):
    ball.feed(Press(key, down_s))
    ball.feed(Press(key, down_s, up_s))


def test_a_tap_is_a_fine_step_and_a_hold_glides_without_jumps():
    ball = adjuster()
    hold(ball, "up", 11, 11.1)
    assert np.log(ball.value_at(12)) == pytest.approx(0.005)
    hold(ball, "down", 12, 13.7)
    assert np.log(ball.value_at(20)) == pytest.approx(-0.5 * 0.12 - 1.0 * 0.5)
    steps = np.diff(np.log([ball.value_at(t) for t in np.arange(12, 14, 1 / 144)]))
    assert -0.5 / 144 - 1e-9 <= steps.min() <= steps.max() <= 0


@given(
    st.lists(
        st.tuples(st.sampled_from(["up", "down"]), st.floats(0, 5), st.floats(0, 1)), max_size=8
    )
)
def test_the_ball_stays_in_range_and_its_path_in_order(holds):
    ball, now_s = adjuster(), 10.0
    for key, held_s, wait_s in holds:
        hold(ball, key, now_s + wait_s, now_s := now_s + wait_s + held_s)
    times_s, values = zip(*ball.path_until(now_s + 1), strict=True)
    assert list(times_s) == sorted(times_s)
    assert 0.4 <= min(values) <= max(values) <= 5


def test_a_ball_that_was_held_against_a_limit_leaves_it_at_once():
    ball = adjuster()
    hold(ball, "down", 11, 30)
    assert ball.value_at(30) == 0.4
    hold(ball, "up", 31, 31.05)
    assert ball.value_at(32) == pytest.approx(0.402, abs=1e-4)


@pytest.mark.parametrize(
    ("task", "override", "expected"),
    [
        ("moa", "display=vr", "'screen'"),
        ("d2afc", "display=vr", "'screen'"),
        ("moa", "range_m=[0.8, 5]", "reach past"),
        ("moa", "objects.soccer.diameter_m=22", "diameter_m"),
        ("s2afc", "objects.soccer.step_m=1.5", "in metres"),
        ("s2afc", "step_limits_sd=[5, 6]", "hardly any"),
        ("s2afc", "objects.soccer.texture=socer", "Did you mean 'soccer'"),
        ("s2afc", "objects.soccer.texture=lost.png", "no file lost.png"),
        ("s2afc", "objects.soccer.texture=text.png", "not a readable PNG"),
        ("s2afc", f"objects.soccer.chain_starts_m={[[0.1, 0.2]] * 7}", "twice running"),
        ("d2afc", "max_difference_sd=3", "nearer to the eye"),
    ],
)
def test_impossible_protocols_are_refused(task, override, expected):
    Path("text.png").write_bytes(b"no picture")
    with pytest.raises(UserError, match=expected):
        protocol(task, override)


def test_a_changed_texture_file_is_a_changed_protocol():
    versions = []
    for colour in ("red", "blue"):
        Image.new("RGB", (4, 2), colour).save("own.png")
        versions.append(protocol("moa", "objects.soccer.texture=own.png"))
    assert versions[0] != versions[1]


@pytest.mark.parametrize("task", SMALL)
@pytest.mark.parametrize(
    ("screen", "expected"),
    [
        ("", "calibrate screen"),
        ("width_m = 0.3\nheight_m = 0.53\neye_distance_m = 0.45", "does not have the shape"),
        ("width_m = 53\nheight_m = 30\neye_distance_m = 45", "screen.width_m"),
        ("width_m = 0.53\nheight_m = 0.3\neye_distance_m = 0.9", "cm from it"),
    ],
)
def test_a_rig_that_cannot_show_the_task_is_refused_before_the_window_opens(task, screen, expected):
    Path("rig.toml").write_text(f"[screen]\n{screen}", encoding="utf-8")
    assert expected in refusal("run", task, "--participant", "P1", "--rig", "rig.toml")
