import json

import numpy as np
import pytest
from scipy import stats

from belieflab.records import load_trials
from tests.support.commands import refusal, simulated_task


def test_a_barker_observers_long_chains_have_its_belief_as_their_distribution():
    settings = [
        "objects={tennis={diameter_m=0.066, texture='tennis', step_m=0.025}}",
        "trials_per_chain=2000",
    ]
    folders = simulated_task(
        "s2afc", "data", settings, 4, size_m={"tennis": 0.08}, size_sigma=0.2, lapse=0
    )
    trials = load_trials(folders[0].parents[1]).query("phase == 'main' and trial > 300")
    states_m = trials.sort_values(["participant", "chain", "trial"]).chosen_m
    # Leaving the 1 / size out of the density would shift the median by 4%.
    assert states_m.median() == pytest.approx(0.08, rel=0.012)
    assert stats.kstest(states_m[::20], stats.lognorm(0.2, scale=0.08).cdf).pvalue > 0.01


def test_one_seed_gives_the_same_beliefs_in_all_three_tasks():
    folders = [simulated_task(task, "data", seed=3, people=2) for task in ("s2afc", "moa", "d2afc")]
    people = [
        [json.loads((f / "session.json").read_bytes())["observer"] for f in own] for own in folders
    ]
    assert people[0] == people[1] == people[2]
    assert people[0][0] != people[0][1]


def test_a_ball_believed_too_large_is_placed_too_near():
    exact = {"sigma_bias": 0, "size_sigma": 1e-9, "sigma_angle_rad": 0, "lapse": 0}
    folder = simulated_task(
        "moa", "data", ["trials_per_role=5"], size_m={"tennis": 0.066 * 1.25}, **exact
    )[0]
    trials = load_trials(folder).query("moved_object == 'tennis'")
    assert np.allclose(trials.fixed_distance_m / trials.final_distance_m, 1.25)


def test_a_belief_about_an_unknown_object_is_refused():
    assert "Did you mean 'tennis'" in refusal(
        "simulate", "moa", "--participants", 1, "--observer", "size_m.tenis=0.1"
    )
