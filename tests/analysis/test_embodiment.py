"""The keyboard against the haptic task, on simulated people."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from belieflab.analysis.embodiment import analyze_embodiment
from belieflab.analysis.embodiment.claims import embodiment_claim
from belieflab.analysis.embodiment.nearness import PlayerExponent, nearness_verdict
from belieflab.analysis.embodiment.report.text import embodiment_section
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.analysis.simulated_shots import assert_same_result, reordered
from tests.support.commands import phase_sizes, simulated, simulated_task, succeeds


def believed(folder):
    return json.loads((folder / "session.json").read_bytes())["observer"]


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    data = tmp_path_factory.mktemp("data")
    keyboard = simulated(data, phase_sizes(50, 12, 12), 6, model="linear", sigma_action=0.25)
    return keyboard, simulated_task("puck-haptic", data, (), 6), load_trials(data)


@pytest.fixture(scope="module")
def result(cohort):
    return analyze_embodiment(cohort[2])


def test_each_group_gets_its_own_rule_and_only_the_phase_before_feedback_counts(result):
    groups = result.comparisons.query("participant.isna() and model_b == 'linear'")
    groups = groups.set_index("experiment")
    assert groups.pooled_odds["puck-haptic"] > 100
    assert groups.pooled_odds["puck-keyboard"] < 0.1
    assert set(result.estimates.query("experiment == 'puck-keyboard'").phase) == {"prior"}
    text = " ".join(finding.headline for finding in embodiment_section(result, True).findings)
    assert "Actions scattered by 0.1" in text
    nearer, majority = result.claims
    assert (nearer.name, nearer.verdict, nearer.people) == ("nearer-to-newton", "supported", 12)
    assert (majority.verdict, majority.people) == ("open", 6)
    assert "at least 8 people" in majority.text
    [effect] = result.effects.itertuples()
    assert (effect.term, effect.contrast) == ("task", "haptic - keyboard")
    assert effect.lower < -0.5 < effect.upper < -0.3


@pytest.mark.parametrize(
    ("key", "hand", "verdict"),
    [
        ((0.9, 0.05, 2.2), (0.5, 0.05, 2.2), "supported"),
        ((0.5, 0.05, 2.2), (0.1, 0.05, 2.2), "contradicted"),
        ((0.5, 0.4, 2.2), (0.5, 0.02, 2.2), "open"),  # Only the keyboard's estimates are worse.
        ((0.75, 0.02, 3.0), (0.5, 0.02, 1.0), "open"),  # Both follow k (x + 1).
    ],
)
def test_nearness_to_newton_survives_its_rivals(key, hand, verdict):
    scores = stats.norm.ppf((np.arange(16) + 0.5) / 16)
    people = [
        PlayerExponent(task, mean + np.hypot(error, 0.03) * score, error, middle_m)
        for task, (mean, error, middle_m) in {"keyboard": key, "haptic": hand}.items()
        for score in scores
    ]
    assert nearness_verdict(people) == verdict


def test_the_claim_needs_newton_with_a_real_puck_and_not_at_the_keyboard(result):
    key, hand = (3 * players for players in result.groups.values())
    for keyboard, haptic, withheld, verdict in [
        (key, hand, 0, "supported"),
        (key, hand, 10, "open"),
        ([], hand, 0, "open"),
        (hand, hand, 0, "contradicted"),
        (key, key, 0, "contradicted"),
    ]:
        groups = {"keyboard": keyboard, "haptic": haptic}
        assert embodiment_claim(groups, {"haptic": withheld}).verdict == verdict


def test_the_order_of_rows_decides_nothing(cohort, result):
    for trials in reordered(cohort[2]):
        assert_same_result(analyze_embodiment(trials), result)


def test_without_a_clock_the_protocol_gives_the_order_or_the_table_is_refused(cohort):
    trials = cohort[2].query("participant == 'sim01'").drop(columns="onset_s").sort_values("phase")
    assert analyze_embodiment(trials).groups["keyboard"][0].fit.block.phase == "prior"
    with pytest.raises(UserError, match="Add a column phase_number"):
        analyze_embodiment(trials.replace({"phase": {"prior": "naive"}}))


def test_haptic_beliefs_are_recovered_and_the_keyboards_are_scaled_to_their_mean(cohort, result):
    masses = result.estimates.query("parameter == 'mass_kg'").dropna(subset="participant")
    haptic, keyboard = (
        masses.query("experiment == @e")["mean"] for e in ("puck-haptic", "puck-keyboard")
    )
    assert list(haptic) == pytest.approx(
        [believed(folder)["mass_kg"] for folder in cohort[1]], rel=0.05
    )
    assert keyboard.mean() == pytest.approx(haptic.mean())
    # By hand: 0.9 N times the press is the mass times √(2 μ g x), under the matched friction.
    shots = cohort[2].query("participant == 'sim01' and phase == 'prior'")
    implied_kg = (
        0.9 * shots.press_s / np.sqrt(2 * result.keyboard_friction * 9.81 * shots.distance_m)
    )
    assert keyboard.iloc[0] == pytest.approx(implied_kg.mean(), rel=0.03)


def test_errors_under_ones_own_beliefs_are_what_the_noise_alone_gives(cohort, result):
    for player, folder in zip(result.groups["haptic"], cohort[1], strict=True):
        truth = believed(folder)
        sigma = np.hypot(truth["sigma_x"], 2 * truth["sigma_action"])
        missed = np.log1p(player.errors_m["newtonian"] / player.fit.block.distance_m)
        assert missed.std() == pytest.approx(sigma, rel=0.25)
        assert abs(missed.mean()) < 0.05


def test_keyboard_data_that_began_with_feedback_are_left_out_with_the_reason(cohort):
    result = analyze_embodiment(cohort[2].query("phase != 'prior' and participant == 'sim01'"))
    assert list(result.groups) == ["haptic"]
    assert result.left_out == ["sim01: no keyboard phase is known to have come before feedback."]
    assert len(embodiment_section(result, True).plots) == 6


@pytest.mark.slow
def test_from_the_simulated_devices_to_the_believed_mass():
    settings = [
        "--set",
        "trials=20",
        "--observer",
        "mass_kg=0.21",
        "--observer",
        "sigma_action=0.03",
    ]
    succeeds("simulate", "puck-haptic", "--participants", 1, "--devices", *settings)
    succeeds("analyze", "data", "--out", "out", "--only", "embodiment")
    mass = pd.read_csv("out/estimates.csv").query("parameter == 'mass_kg'").iloc[0]
    assert mass["lower"] < 0.21 < mass["upper"] < 0.23
    assert list(pd.read_csv("out/findings.csv").people) == [1]
