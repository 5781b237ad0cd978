import json
from pathlib import Path

import numpy as np
import pytest

from belieflab.records import load_trials
from tests.support.commands import each, phase_sizes, refusal, simulated


def test_a_perfect_newtonian_hits_every_bullseye():
    folder = simulated(
        Path("data"), phase_sizes(feedback=12), sigma_x=0, sigma_action=0, sigma_belief=0
    )[0]
    trials = load_trials(folder)
    assert list(trials.error_m) == pytest.approx([0] * 12, abs=1e-9)
    assert set(trials.score) == {4}


@pytest.mark.parametrize(
    ("traits", "model", "exponent"),
    [({}, "newtonian", 0.5), ({"model": "linear"}, "linear", 1), ({"exponent": 0.7}, "power", 0.7)],
)
def test_presses_follow_the_recorded_parameters(traits, model, exponent):
    folder = simulated(
        Path("data"), phase_sizes(prior=3000), sigma_x=0.2, sigma_action=0.3, **traits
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
