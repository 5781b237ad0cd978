from pathlib import Path

import numpy as np
import pytest

from belieflab.configs.errors import UserError
from belieflab.experiments.puck_keyboard.records import PuckResponse
from belieflab.records import load_collisions, load_trials
from belieflab.records.session import read_session
from belieflab.session.experiment import Instructions
from belieflab.session.finding import experiment_of
from belieflab.session.frontends.paint import paint_scene
from belieflab.session.scenes.scene import Scene
from tests.support.commands import SHORT, phase_sizes, simulated


@pytest.fixture(scope="module")
def thesis(tmp_path_factory):
    return simulated(tmp_path_factory.mktemp("thesis"), (), people=2)


def test_the_default_session_is_the_thesis(thesis):
    trials = load_trials(thesis[0].parents[1])
    assert set(trials.condition) == {"light-to-heavy", "heavy-to-light"}
    own = trials[trials.condition == "heavy-to-light"]
    assert (
        list(own.puck) == ["plain"] * 50 + (["dots"] * 4 + ["diamond"] * 4) * 25 + ["rings"] * 200
    )
    assert own.dropna(subset="mass_kg").groupby("puck").mass_kg.agg(set).to_dict() == {
        "dots": {2.0},
        "diamond": {2.5},
        "rings": {1.5},
    }
    assert np.quantile(trials.distance_m, [0, 0.5, 1]) == pytest.approx([1, 3, 5], abs=0.15)
    assert trials.distance_m.between(1, 5).all()


def test_the_collisions(thesis):
    shown = load_collisions(thesis[0])
    partners = shown.left_puck.where(shown.left_puck != "rings", shown.right_puck)
    assert partners.value_counts().to_dict() == {"dots": 12, "diamond": 12}
    assert list(partners) != sorted(partners)
    assert 0 < (shown.left_puck == "rings").sum() < 24
    assert shown.left_before_m_s.between(0.5, 1.5).all()
    assert shown.right_before_m_s.between(-1.5, -0.5).all()
    assert shown[["left_after_m_s", "right_after_m_s"]].abs().min(axis=None) >= 0.1
    gained = shown.left_mass_kg * (shown.left_after_m_s - shown.left_before_m_s)
    lost = shown.right_mass_kg * (shown.right_before_m_s - shown.right_after_m_s)
    assert list(gained) == pytest.approx(list(lost))


def test_impossible_collisions_are_refused_before_anything_is_written():
    with pytest.raises(UserError, match="min_exit_speed_m_s"):
        simulated(Path("data"), [*SHORT, "collisions.min_exit_speed_m_s=9"])
    assert not Path("data").exists()


def test_counterbalancing_fills_every_cell():
    both = [*SHORT, "counterbalance.masses=true", "counterbalance.order=true"]
    simulated(Path("data"), both, people=8)
    first = load_trials("data").query("phase == 'feedback' and trial == 1")
    assert len(set(zip(first.condition, first.puck, first.mass_kg, strict=True))) == 8


def test_a_hidden_outcome_changes_nothing_that_is_shown(thesis):
    session = read_session(thesis[0])
    experiment = experiment_of(session.header)
    clips = [experiment.outcome_clip(trial) for trial in session.trials if not trial.feedback]
    assert {(clip.duration_s, clip.scene_at(0), clip.scene_at(0.4)) for clip in clips} == {
        (0.5, Scene(), Scene())
    }


def test_breaks_and_instructions_say_nothing_of_mass(thesis):
    all_instructions = [
        s
        for s in experiment_of(read_session(thesis[0]).header).schedule()
        if isinstance(s, Instructions)
    ]
    assert [n.role for n in all_instructions] == [
        "welcome",
        "phase",
        "phase",
        "break",
        "phase",
        "phase",
        "phase",
    ]
    assert not [
        n for n in all_instructions for word in ("mass", "heav", "kg", "weigh") if word in n.body
    ]


@pytest.mark.parametrize(
    ("error_m", "score"), [(0, 4), (-0.24, 4), (0.26, 3), (-0.74, 2), (0.99, 1), (1.01, 0)]
)
def test_the_score_is_the_ring_that_the_puck_stops_in(thesis, error_m, score):
    session = read_session(thesis[0])
    trial = session.trials[60]
    press_s = trial.mass_kg * np.sqrt(2 * 0.04 * 9.81 * (trial.distance_m + error_m)) / 3
    assert (
        experiment_of(session.header).judge(trial, PuckResponse(press_s=press_s))["score"] == score
    )


def test_a_wild_shot_ends_when_the_puck_leaves_the_screen(thesis):
    session = read_session(thesis[0])
    clip = experiment_of(session.header).outcome_clip(
        session.trials[60].model_copy(update={"press_s": 8.0})
    )
    assert clip.duration_s < 2.5
    assert np.asarray(paint_scene(clip.scene_at(clip.duration_s), (400, 400)))[:100].min() > 200


def test_void_attempts_are_kept_and_repeated():
    folder = simulated(Path("data"), [*phase_sizes(feedback=30), "timing.max_press_s=1.4"])[0]
    trials = load_trials(folder)
    assert list(trials[trials.valid].trial) == list(range(1, 31))
    assert set(trials[~trials.valid].void_reason) == {"the press was too long"}
    assert trials[~trials.valid].slide_m.isna().all()
    for _, attempts in trials.groupby("trial"):
        assert list(attempts.attempt) == list(range(1, len(attempts) + 1))
        assert attempts.distance_m.nunique() == 1
