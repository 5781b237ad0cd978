"""The claim `contrast-delay`: its rivals, its guards and its words."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.timing import analyze_timing
from belieflab.analysis.timing.claims import ContrastEvidence, judge
from belieflab.analysis.timing.following import press_misfit
from belieflab.analysis.timing.people import read_people
from belieflab.analysis.timing.predictions import predict
from belieflab.analysis.timing.report.text import timing_section
from belieflab.analysis.timing.rivals import Effect, comparison_effects, drift
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.impostors.contrast_delay import KINDS, verdict_before_fitting
from tests.support.commands import succeeds
from tests.support.speed_observer import TRUTH

SETTINGS = load_analysis_settings()
NO_FITS = load_analysis_settings(None, ["timing.min_trials=5000"])


def study(words, people=8):
    [kind] = [kind for kind in KINDS if words in kind.name]
    trials = kind.simulate_study(np.random.default_rng(0))
    return trials[trials.participant < f"sim{people}"]


def evidence(count, delay=0.2, proportional=0.2, widening=0.3, fits_well=True):
    def around(value, person):
        value += 0.02 * (-1) ** person
        return Effect(value, value - 0.05, value + 0.05)

    return [
        ContrastEvidence(
            {"delay": around(delay, n), "proportional_delay": around(proportional, n)},
            None if widening is None else around(widening, n),
            fits_well and widening is not None,
        )
        for n in range(count)
    ]


@pytest.mark.parametrize(
    ("people", "verdict"),
    [
        (evidence(4), "supported"),
        (evidence(2), "open"),
        (evidence(8, delay=-0.2), "contradicted"),
        (evidence(8, proportional=0), "open"),
        (evidence(8, widening=0), "open"),
        (evidence(4) + evidence(4, fits_well=False), "open"),
        (evidence(4) + evidence(1, widening=None), "open"),
        (evidence(12) + evidence(1, widening=None), "supported"),
    ],
    ids=[
        *("four people", "two people", "sooner", "a constant delay", "no contrast terms"),
        *("half are misfitted", "one withheld of five", "one withheld of many"),
    ],
)
def test_the_verdict(people, verdict):
    assert judge(people) == verdict


@pytest.mark.parametrize("kind", KINDS, ids=lambda kind: kind.name)
def test_only_a_true_effect_survives_the_regressions(kind):
    assert (verdict_before_fitting(study(kind.name)) == "supported") == kind.claim_is_true


def test_a_slower_reaction_is_a_delay_with_no_proportional_part():
    people = read_people(study("reacts"), SETTINGS)[0]
    means = pd.DataFrame(
        {name: effect.value for name, effect in person.effects["presses"].items()}
        for person in people
    ).mean()
    assert means.to_dict() == pytest.approx({"delay": 0.14, "proportional_delay": 0}, abs=0.04)


def test_a_design_that_confounds_a_rival_gives_no_effect():
    pairs = study("comparisons: true", people=1)
    assert comparison_effects(pairs)["slowing"].lower > 0
    assert comparison_effects(pairs.query("test_contrast == 0.1")) == {}
    one_speed = study("presses: true", people=4).query("speed_deg_s == 3")
    assert set(read_people(one_speed, SETTINGS)[0][0].effects["presses"]) == {"delay"}
    assert verdict_before_fitting(one_speed) == "open"


def test_the_check_fails_for_an_observer_that_misses_the_mean_presses():
    [person] = read_people(study("presses: true", people=1), SETTINGS)[0]
    prediction = predict([TRUTH], person.shown, person.trained)
    cells = prediction.table().assign(n=48)
    assert press_misfit(cells, prediction).is_small
    assert not press_misfit(cells.assign(mean_s=1.1 * cells.mean_s), prediction).is_small


def test_drift_is_found_and_said():
    steady = study("presses: true", people=2)
    wave = np.where(steady.participant == "sim1", np.exp(0.15 * np.sin(steady.trial / 50)), 1)
    result = analyze_timing(steady.assign(response_s=steady.response_s * wave), NO_FITS)
    assert [drift(person.presses)[1] < 0.001 for person in result.people] == [False, True]
    assert "1 of 2 participants drift" in timing_section(result, True).findings[0].headline


def test_trials_that_were_numbered_after_sorting_by_response_are_no_trend():
    trials = study("presses: true", people=1)
    [in_time], _ = read_people(trials, SETTINGS)
    [by_response], notes = read_people(trials.assign(trial=trials.response_s.rank()), SETTINGS)
    expected = in_time.effects["presses"]["delay"]
    assert by_response.effects["presses"]["delay"] == pytest.approx(expected, abs=0.005)
    assert drift(by_response.presses) is None
    assert any("drift is not checked" in note for note in notes)


def test_nothing_depends_on_the_order_of_rows():
    trials = pd.concat([study(f"{kind}: true", 2) for kind in ("presses", "comparisons")])

    def outcome(table):
        people, notes = read_people(table, SETTINGS)
        # Two fits have one key only if all their inputs are the same.
        fits = [one.job(model, SETTINGS).key() for one in people for model in one.fittable]
        statistics = analyze_timing(table, NO_FITS).statistics.to_csv()
        return fits, notes, [one.effects for one in people], statistics

    first = outcome(trials)
    assert len(first[0]) == 4
    assert outcome(trials.sample(frac=1, random_state=0)) == first
    assert outcome(trials.sort_values(["response_s", "test_faster"], ignore_index=True)) == first


@pytest.mark.slow
def test_there_is_no_claim_where_contrast_did_not_vary():
    succeeds("import", Path(__file__).parent / "one_contrast.csv", "--as", "speed-2afc")
    assert "contrast did not vary, so no claim" in succeeds("analyze")
    assert pd.read_csv("results/findings.csv").query("claim == 'contrast-delay'").empty
    parameters = set(pd.read_csv("results/estimates.csv").dropna(subset="mean").parameter)
    assert "sigma" in parameters
    assert "contrast_exponent" not in parameters
    assert "contrast_effect" not in set(pd.read_csv("results/statistics.csv").statistic)
