"""The verdicts of the puck, collisions and embodiment analyses, and the order of rows."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from belieflab.analysis.collisions.claims import transfer_claim
from belieflab.analysis.puck import analyze_pucks, split_into_blocks
from belieflab.analysis.puck.claims import (
    RuleEvidence,
    newtonian_claim,
    newtonian_share,
    newtonian_verdict,
)
from belieflab.analysis.puck.tasks import KEYBOARD
from benchmarks.impostors import newtonian as impostors
from tests.analysis.simulated_shots import shots


def people(*counts, lead=500.0):
    """People who clearly follow each rule in turn, and whose residuals show nothing."""
    rules = np.repeat(np.arange(len(counts)), counts)
    return [
        RuleEvidence(lead * np.eye(4)[rule], np.full((4, 3), (-1.0) ** number))
        for number, rule in enumerate(rules)
    ]


def test_the_newtonian_share_of_clear_cases_is_a_beta_distribution():
    share, expected = newtonian_share(people(7, 1, 2, 1) + people(5, lead=0)), stats.beta(8, 7)
    assert list(share.values()) == pytest.approx(
        [expected.mean(), *expected.interval(0.95)], abs=1e-3
    )


@pytest.mark.parametrize(
    ("group", "withheld", "verdict", "words"),
    [
        (people(8), 0, "supported", "Newtonian: 75%"),
        (people(7), 0, "open", "at least 8 people"),
        (people(8), 1, "open", "withheld fits could overturn"),
        (people(16), 1, "supported", ""),
        (people(9, 0, 7), 0, "open", "wider range of distances"),
        (people(2, 0, 14), 0, "contradicted", "affine: -6000"),
        (people(0, 0, 6, lead=0.45), 0, "open", ""),
        ([], 3, "open", "Nobody"),
    ],
)
def test_the_verdict_is_about_a_majority_of_the_population(group, withheld, verdict, words):
    claim = newtonian_claim(group, withheld, KEYBOARD, "feedback")
    assert (claim.verdict, claim.people, claim.withheld) == (verdict, len(group), withheld)
    assert words in claim.text
    assert list(claim.rivals) == ["linear", "affine", "power"]


def test_a_saturating_curve_that_beats_the_rivals_fails_the_check():
    trials = impostors.simulate_study(impostors.saturating, np.random.default_rng(0), people=20)
    result = analyze_pucks(trials)
    found = result.statistics.set_index("statistic")["value"]
    assert found["newtonian_majority_probability"] > 0.95
    assert result.claims[0].verdict == newtonian_verdict(impostors.evidence_of(trials)) == "open"
    assert "leaves a curve" in result.claims[0].check


@pytest.mark.parametrize(
    ("curve", "supported"), [("square root", True), ("logarithmic", False), ("two levels", False)]
)
def test_only_newtonians_are_found_newtonian(curve, supported):
    trials = impostors.simulate_study(impostors.CURVES[curve], np.random.default_rng(0))
    assert (newtonian_verdict(impostors.evidence_of(trials)) == "supported") == supported


def test_two_distances_show_no_square_root():
    trials = impostors.simulate_study(impostors.square_root, np.random.default_rng(0))
    distance_m = np.where(trials.distance_m < 3, 1.0, 5.0)
    trials["press_s"] *= np.sqrt(distance_m / trials.distance_m)
    assert newtonian_verdict(impostors.evidence_of(trials.assign(distance_m=distance_m))) == "open"
    unknown = [RuleEvidence(one.log_evidence, np.full((4, 3), np.nan)) for one in people(16)]
    assert newtonian_verdict(unknown) == "open"


@pytest.mark.parametrize(
    ("true", "after", "withheld", "verdict"),
    [
        ([2.5, 1.5], [2.5, 1.5], 0, "supported"),
        ([2.5, 1.5], [2.5, 1.5], 6, "open"),
        ([2.5, 1.5], [2.0, 2.0], 0, "open"),  # Everyone returns to one guess.
        ([2.5, 3.5], [2.1, 3.5], 0, "open"),  # Everyone's belief grows by 40%.
        ([2.5, 2.5], [2.5, 2.5], 0, "open"),
        ([2.5, 1.5], [1.0, 3.0], 0, "contradicted"),
    ],
)
def test_transfer_must_follow_the_mass_that_was_shown(true, after, withheld, verdict):
    noise = np.random.default_rng(0).lognormal(0, 0.03, (2, 12))
    beliefs = pd.DataFrame({"participant": range(12), "true": true * 6})
    beliefs["before"], beliefs["after"] = noise * [[1.5, 2.5] * 6, after * 6]
    assert transfer_claim(beliefs, withheld, "", phase="", item="").verdict == verdict


@pytest.mark.parametrize(
    "columns",
    [
        {"phase_number": [1] * 12 + [2] * 12},
        {"onset_s": range(24)},
        {"sitting": [1] * 12 + [2] * 12, "onset_s": [*range(50, 62), *range(12)]},
        {"run": [1] * 12 + [2] * 12},
        {"trial": range(24)},
    ],
)
def test_phases_are_ordered_by_their_columns(columns):
    trials = pd.concat([shots(count=12, phase=name) for name in "za"], ignore_index=True)
    blocks = split_into_blocks(trials.assign(**columns).sort_values("press_s"))[0]
    assert [block.phase for block in blocks] == ["z", "a"]
    assert list(blocks[0].action) == list(trials.press_s[:12])


def test_phases_of_unknown_order_are_not_compared():
    result = analyze_pucks(pd.concat([shots(phase="z"), shots(phase="a")]))
    assert "phase_number" in result.left_out[0]
    assert not result.statistics.phase.str.contains("against").any()
