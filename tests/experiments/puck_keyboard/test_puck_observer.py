import json
from pathlib import Path

import numpy as np
import pytest

from belieflab.records import load_trials
from belieflab.study.simulation import cohort, true_traits
from tests.support.commands import each, phase_sizes, puck_protocol, refusal, simulated

EXACT = {
    "sigma_x": 0,
    "sigma_action": 0,
    "sigma_belief": 0,
    "model": "newtonian",
    "collision_gain": 1,
}


def test_a_perfect_newtonian_hits_the_bullseye_once_they_have_seen_the_puck_slide():
    folder = simulated(Path("data"), phase_sizes(feedback=12), learning_rate=1, **EXACT)[0]
    trials = load_trials(folder).query("trial not in (1, 5)")
    assert list(trials.error_m) == pytest.approx([0] * 10, abs=1e-9)
    assert set(trials.score) == {4}


def log_belief_errors(trials):
    """A slide grows with the square of the believed mass."""
    return np.log(trials.slide_m / trials.distance_m).to_numpy() / 2


def test_each_slide_closes_a_share_of_the_gap_and_a_hidden_one_closes_none():
    sizes = phase_sizes(feedback=16, no_feedback=4)
    trials = load_trials(simulated(Path("data"), sizes, learning_rate=0.25, **EXACT)[0])
    for puck, kept in {"dots": 0.75, "diamond": 0.75, "rings": 1}.items():
        errors = log_belief_errors(trials[trials.puck == puck])
        assert abs(errors[0]) > 0.01
        assert errors == pytest.approx(errors[0] * kept ** np.arange(len(errors)))


@pytest.mark.parametrize("each", [0, 1, 12])
def test_collisions_outweigh_the_earlier_guess_by_their_number(each):
    sizes = phase_sizes(feedback=8, no_feedback=1, collisions=1, collisions_each=each)
    trials = load_trials(simulated(Path("data"), sizes, sigma_speed=0, **EXACT)[0])
    before, after = log_belief_errors(trials[trials.puck == "rings"])
    assert abs(before) > 0.3
    assert after == pytest.approx(before / (1 + 2 * each), abs=1e-6)


def test_a_naive_rule_lasts_until_the_first_feedback():
    sizes = phase_sizes(prior=3, feedback=1, no_feedback=3)
    trials = load_trials(simulated(Path("data"), sizes, naive_exponent=1, **EXACT)[0])
    for phase, exponent in {"prior": 1, "no-feedback": 0.5}.items():
        own = np.log(trials.loc[trials.phase == phase, ["distance_m", "press_s"]])
        assert np.polyfit(own.distance_m, own.press_s, 1)[0] == pytest.approx(exponent)


@pytest.mark.parametrize(
    ("traits", "model", "exponent"),
    [
        ({"linear_share": 0}, "newtonian", 0.5),
        ({"model": "linear"}, "linear", 1),
        ({"exponent": 0.7}, "power", 0.7),
    ],
)
def test_presses_follow_the_recorded_parameters(traits, model, exponent):
    folder = simulated(
        Path("data"),
        phase_sizes(prior=3000),
        sigma_x=0.2,
        sigma_action=0.3,
        drift_share=0,
        **traits,
    )[0]
    truth = json.loads((folder / "session.json").read_bytes())["observer"]
    assert (truth["model"], truth["exponent"]) == (model, exponent)
    trials = load_trials(folder)
    z, y = np.log(trials.distance_m / np.sqrt(5)), np.log(trials.press_s)
    slope, intercept = np.polyfit(z, y, 1)
    middle_s = truth["mass_kg"]["prior"]["plain"] * np.sqrt(2 * 0.04 * 9.81 * np.sqrt(5)) / 3
    assert slope == pytest.approx(exponent, abs=0.04)
    assert intercept == pytest.approx(np.log(middle_s) - 0.3**2 / 2, abs=0.02)
    assert np.std(y - slope * z) == pytest.approx(np.hypot(0.2 * exponent, 0.3), rel=0.04)


@pytest.mark.parametrize(
    ("traits", "expected"),
    [
        (["sigma_acton=0.1"], "Did you mean 'sigma_action'"),
        (["model=linear", "exponent=0.5"], "Use model=power"),
        (["sigma_x=-1"], "sigma_x"),
        (["mass_kg=900"], "100 void attempts"),
    ],
)
def test_impossible_observers_are_refused(traits, expected):
    assert expected in refusal(
        "simulate", "puck-keyboard", "--participants", 1, *each("--observer", traits)
    )


def test_by_default_people_vary_as_the_published_ones_do():
    people = [true_traits(header, {}, {}) for header in cohort(puck_protocol(), 60, 0)]
    published = {"prior": (0.93, 0.28), "feedback": (0.57, 0.12), "collisions": (0.69, 0.15)}
    for phase, (mean, sd) in published.items():
        exponents = [one["exponent"] + one["exponent_shifts"][phase] for one in people]
        assert np.mean(exponents) == pytest.approx(mean, abs=0.4 * sd)
        assert np.std(exponents) == pytest.approx(sd, rel=0.35)
    errors = [
        np.log(one["mass_kg"]["collisions"]["rings"] / one["true_kg"]["rings"]) for one in people
    ]
    assert np.std(errors) == pytest.approx(0.19, abs=0.06)


def test_a_share_of_the_noise_drifts():
    traits = EXACT | {"sigma_action": 0.3, "drift_share": 0.5, "drift_shots": 10, "mass_kg": 1}
    trials = load_trials(simulated(Path("data"), phase_sizes(prior=1500), **traits)[0])
    noise = np.log(trials.press_s / np.sqrt(trials.distance_m))
    assert noise.std() == pytest.approx(0.3, rel=0.15)
    assert 0.25 < noise.autocorr(1) < 0.55
