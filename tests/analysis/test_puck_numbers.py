"""The puck model's numbers, each against an independent computation."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from belieflab.analysis.puck import analyze_pucks, evidence, split_into_blocks
from belieflab.analysis.puck.checking.student import integrate_student
from belieflab.analysis.puck.claims import pooled_odds
from belieflab.analysis.puck.descriptive.learning import find_change_point
from belieflab.analysis.puck.evidence import integrate
from belieflab.analysis.puck.rules import MODELS, FixedNoise
from belieflab.configs.analysis import load_analysis_settings
from benchmarks.puck_calibration import calibration_ranks, share_right, uniformity
from tests.analysis.simulated_shots import shots


def log_evidence(*arguments):
    return integrate(*arguments).log_evidence


@pytest.mark.parametrize(("model", "gamma"), [("newtonian", 0.5), ("linear", 1.0)])
def test_the_evidence_equals_a_monte_carlo_of_the_model_with_its_percepts(model, gamma):
    trials, random, draws = shots(count=5), np.random.default_rng(0), 1_000_000
    sigma_x, sigma_t = random.gamma(4, 1 / 80, (draws, 1)), random.gamma(2, 1 / 8, (draws, 1))
    mass_kg = random.gamma(2, 1, (draws, 2))[:, [0, 1, 0, 1, 0]]
    percept_m = trials.distance_m.to_numpy() * np.exp(sigma_x * random.normal(size=(draws, 5)))
    middle_m = stats.gmean(trials.distance_m)
    intention_s = (
        mass_kg * np.sqrt(2 * 0.04 * 9.81 * middle_m) / 3 * (percept_m / middle_m) ** gamma
    )
    density = stats.norm.logpdf(
        np.log(trials.press_s.to_numpy()), np.log(intention_s) - sigma_t**2 / 2, sigma_t
    )
    expected = logsumexp(density.sum(axis=1)) - np.log(draws)
    block = split_into_blocks(trials)[0][0]
    independent = load_analysis_settings(overrides=["puck.drift=false"]).puck
    assert log_evidence(block, model, independent) == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize(("count", "noise"), [(10, 0.2), (200, 0.01), (2000, 0.2), (50, 1.5)])
def test_a_finer_grid_gives_the_same_evidence(count, noise, monkeypatch):
    block, settings = (
        split_into_blocks(shots(count=count, noise=noise))[0][0],
        load_analysis_settings().puck,
    )
    coarse = [log_evidence(block, rule, settings) for rule in MODELS]
    for name in ("_SHAPE_POINTS", "_NOISE_POINTS", "_SHARE_NODES", "_PERCEPT_NODES"):
        monkeypatch.setattr(evidence, name, 2 * getattr(evidence, name))
    assert coarse == pytest.approx([log_evidence(block, r, settings) for r in MODELS], abs=0.1)


def test_the_unit_of_length_decides_nothing():
    block, settings = split_into_blocks(shots())[0][0], load_analysis_settings().puck
    in_cm = replace(block, distance_m=block.distance_m * 100, middle_m=block.middle_m * 100)
    assert log_evidence(in_cm, "linear", settings) == pytest.approx(
        log_evidence(block, "linear", settings)
    )


def test_pooled_odds_by_hand():
    assert pooled_odds([np.log(3), 0.0]) == pytest.approx(0.625 / 0.375)
    assert pooled_odds([900.0, 900.0, -900.0]) == pytest.approx(2)


@pytest.mark.parametrize(("count", "gamma"), [(6, 0.5), (7, 1.0), (40, 0.5)])
def test_the_student_t_fit_equals_a_plain_grid(count, gamma):
    trials = shots(count=count)
    trials.loc[2, "press_s"] = 0.03
    block, settings = split_into_blocks(trials)[0][0], load_analysis_settings().puck
    mass_kg, scale = np.arange(0.005, 12, 0.01), np.arange(0.0025, 2, 0.005)
    stretch = (block.distance_m / block.middle_m) ** gamma
    levels = np.log(block.action / block.action_per_kg / stretch)
    given_scale = [
        stats.t.pdf(levels[puck::2], 4, np.log(mass_kg)[:, None], scale[:, None, None]).prod(
            axis=-1
        )
        * stats.gamma.pdf(mass_kg, 2)
        * 0.01
        for puck in (0, 1)
    ]
    rest = stats.gamma.pdf(scale, 2, scale=1 / 8) * 0.005 * given_scale[1].sum(axis=1)
    first_puck = rest @ given_scale[0]
    found = integrate_student(block, gamma, settings)
    assert found.log_evidence == pytest.approx(np.log(first_puck.sum()), abs=0.02)
    assert found.mean_kg[0] == pytest.approx(np.average(mass_kg, weights=first_puck), rel=0.005)


def test_fixed_noise_gives_the_closed_form_under_a_vague_prior():
    block = split_into_blocks(shots(count=60))[0][0]
    overrides = [
        "puck.drift=false",
        "puck.loss=absolute",
        "puck.priors.mass_kg={shape=1, rate=1e-4}",
    ]
    settings = load_analysis_settings(overrides=overrides).puck
    found = integrate(block, "linear", settings, FixedNoise(0.06, 0.08))
    levels = (block.y_and_z[0] - block.y_and_z[1]).reshape(-1, 2)
    # The prior is flat in the mass, so each log mass is normal, one variance above its estimate.
    means, variance = levels.mean(axis=0), 0.1**2 / 30
    assert found.mean_kg == pytest.approx(np.exp(means + 1.5 * variance), rel=1e-5)
    masses = np.log(1e-4 * np.sqrt(2 * np.pi * variance)) + means + variance / 2
    expected = stats.norm.logpdf(levels, means, 0.1).sum() + masses.sum()
    assert found.log_evidence == pytest.approx(expected, abs=0.01)


def test_the_checks_tell_a_model_that_fits_from_one_that_does_not():
    clean = shots(count=400, phase="clean")
    slips = shots(count=400, phase="slips")
    slips.loc[::20, "press_s"] = 0.05
    table = analyze_pucks(pd.concat([clean, slips])).statistics
    found = table[table.participant.isna()].set_index(["statistic", "model", "phase"]).sort_index()
    value = found["value"]
    assert (
        found.p["outliers", "newtonian", "clean"] > 0.05 > found.p["outliers", "newtonian", "slips"]
    )
    assert value["log_bf_over_normal", "student-t", "clean"] < 0
    assert value["log_bf_over_normal", "student-t", "slips"] > 50
    assert value["mass_kg", "student-t", "slips"].mean() == pytest.approx(2, rel=0.05)
    assert value["mass_kg", "newtonian, absolute", "slips"].mean() < 1.8
    assert abs(value["residual_rho", "newtonian, quadratic", "clean"]) < 0.15
    assert value["residual_rho", "linear, quadratic", "clean"] < -0.6
    for name in ("predictive_ks_d", "predictive_kl"):
        assert 2 * value[name, "newtonian", "clean"] < value[name, "linear", "clean"]


@pytest.mark.parametrize("rule", ["newtonian", "affine", "power"])
def test_true_values_have_uniform_ranks_in_their_posteriors(rule):
    ranks = calibration_ranks(rule, 50, np.random.default_rng(0))
    assert uniformity(ranks, bins=5).min() > 0.001


@pytest.mark.slow
def test_the_right_rule_wins_more_often_with_more_trials():
    random = np.random.default_rng(0)
    for rule in ("newtonian", "linear"):
        few, many = (share_right(rule, count, 0.8, 30, random) for count in (50, 200))
        assert 0.6 < few < many
        assert many > 0.85


def learning_curve(errors_m):
    curve = pd.DataFrame({"trial": np.arange(len(errors_m)) + 1.0, "error_m": errors_m})
    return find_change_point(curve.assign(participant="A"), np.random.default_rng(0))


def test_a_planted_change_point_is_found_and_none_is_invented():
    noise = np.random.default_rng(0).normal(1, 0.15, 60)
    change = learning_curve(noise + (np.arange(1, 61) < 12))
    assert change.likeliest == 12
    for name, level in {"error_before_m": 2, "error_after_m": 1}.items():
        assert change.summaries[name]["lower"] < level < change.summaries[name]["upper"]
    assert change.log_bf > 20
    assert learning_curve(noise).log_bf < 0


def test_the_change_point_posterior_equals_one_from_normal_densities():
    errors_m = np.random.default_rng(1).normal(1, 0.2, 12) + 0.3 * (np.arange(12) < 5)
    sigmas, evidence = np.geomspace(0.03, 3, 80), []
    for first in range(1, 12):
        step = (np.arange(12) < first) - first / 12
        shape = np.eye(12) + 12 * np.outer(step, step) / (step @ step)
        # A variance of 10,000 stands in for the flat prior on the mean level.
        densities = [
            stats.multivariate_normal.logpdf(errors_m, cov=s**2 * shape + 1e4) for s in sigmas
        ]
        evidence.append(logsumexp(densities))
    assert learning_curve(errors_m).probabilities == pytest.approx(softmax(evidence), abs=1e-3)
