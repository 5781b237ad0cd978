from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.costs import optimal_aim, simulate_responses, weber_fraction
from belieflab.configs.errors import UserError
from tests.support.commands import each, refusal, succeeds
from tests.support.minimising import minimised_aim, random_case


def test_aims_are_the_reference_values():
    reference = pd.read_csv(Path(__file__).with_name("reference_aims.csv"))
    aims = optimal_aim(**reference.drop(columns="aim"))
    assert reference.aim.isna().any()
    np.testing.assert_allclose(aims, reference.aim, rtol=1e-4)


def test_aims_are_those_of_direct_minimisation_and_missing_in_the_same_places():
    random = np.random.default_rng(0)
    corners = [(1.5, a, b, s, s) for a in (0.1, 8) for b in (0.5, 1) for s in (0.01, 1)]
    cases = corners + [random_case(random) for _ in range(60)]
    direct = [minimised_aim(*case) for case in cases]
    assert 0 < np.isnan(direct).sum() < len(cases) / 2
    np.testing.assert_allclose(optimal_aim(*np.transpose(cases)), direct, rtol=1e-3)


def test_a_squared_error_has_its_closed_form():
    target, beta, sigma_p, sigma_a = np.ix_(
        [0.1, 1, 30], [0.5, 0.8, 1], [0.01, 0.3, 1], [0.01, 0.3, 1]
    )
    wanted = target * np.exp(1.5 * sigma_p**2) - (1 - beta) / (2 * beta)
    expected = np.where(wanted > 0, wanted * np.exp(-2.5 * sigma_a**2), np.nan)
    np.testing.assert_allclose(optimal_aim(target, 2, beta, sigma_p, sigma_a), expected, rtol=1e-4)


def test_simulated_responses_cost_more_when_they_are_moved_either_way():
    percepts = 3 * np.random.default_rng(1).lognormal(0.2**2, 0.2, 400_000)
    responses = simulate_responses(np.full(len(percepts), 3.0), 1.5, 0.7, 0.2, 0.3)
    low, best, high = (
        np.mean(0.7 * abs(percepts - factor * responses) ** 1.5 + 0.3 * factor * responses)
        for factor in (0.98, 1, 1.02)
    )
    assert best < min(low, high)


def test_weber_fractions_are_those_of_the_thesis():
    fractions = weber_fraction(0.2, np.array([0.6, 0.75, 0.9]))
    assert fractions == pytest.approx([0.0743, 0.2102, 0.4369], abs=5e-5)


@pytest.mark.parametrize(
    ("case", "cause"),
    [
        (([1, -1], 2, 0.9, 0.1, 0.1), "target"),
        ((1, 50, 0.9, 0.1, 0.1), "alpha"),
        ((1, 2, 90, 0.1, 0.1), "beta"),
        ((1, 2, 0.9, 0, 0), "sigma_p"),
    ],
)
def test_values_out_of_range_are_refused_by_name(case, cause):
    with pytest.raises(UserError, match=cause):
        optimal_aim(*case)


def test_design_maps_show_where_there_is_no_action():
    text = succeeds("design", "--out", "out", *each("--set", ["alpha=[0.5, 2]", "beta=0.7"]))
    assert "There is no action from" in text
    squared = pd.read_csv("out/aims.csv").query("alpha == 2")
    wanted = 3 * np.exp(1.5 * squared.sigma_p**2) - 0.3 / 1.4
    np.testing.assert_allclose(squared.aim, wanted * np.exp(-2.5 * squared.sigma_a**2), rtol=1e-4)
    trials = pd.read_csv("out/simulated.csv")
    assert set(trials.source) == {"simulated"}
    assert set(trials.loc[trials.response.isna(), "alpha"]) == {0.5}
    assert "as many values" in refusal("design", "--set", "alpha=[1, 2]")
    assert "limit of 1,000,000" in refusal("design", "--set", "trials=900000")


def test_no_command_overwrites_the_report_of_another():
    succeeds("design", "--out", "out", *each("--set", ["alpha=2", "beta=1"]))
    before = Path("out/report.html").read_bytes()
    succeeds("import", "out/simulated.csv", "--as", "production")
    assert "would be overwritten" in refusal("analyze", "--out", "out")
    assert "would be overwritten" in refusal("locomotion", "--out", "out")
    assert Path("out/report.html").read_bytes() == before
