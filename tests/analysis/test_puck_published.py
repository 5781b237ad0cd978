"""Chapter 4 of the thesis from its own trials. The tests share one run, without drift."""

import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from belieflab.analysis.puck import analyze_pucks, split_into_blocks
from belieflab.analysis.puck.evidence import integrate
from belieflab.configs.analysis import load_analysis_settings
from belieflab.records import load_trials
from tests.support.commands import each, succeeds

COLUMNS = (
    "participant=Subject condition=Condition phase=Phase trial=Trial puck=Puck mass_kg=Mass "
    "distance_m=DistToTarget press_s=PressTime slide_m=DistMoved"
)
ONLY = [*each("--only", ["puck", "collisions"]), "--set", "puck.drift=false"]
PHASES = ["prior", "feedback", "no-feedback", "collisions"]
SPANS = ["from feedback on", "all phases"]
CONDITIONS = ["light-to-heavy", "heavy-to-light"]
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def study(shared_data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("published")
    source, columns = shared_data / "pucks_neupaertl2020.csv", each("--column", COLUMNS.split())
    succeeds("import", source, "--as", "puck-keyboard", "--data", folder / "data", *columns)
    succeeds("analyze", folder / "data", "--out", folder, *ONLY)
    return folder


def table(folder, name):
    return pd.read_csv(folder / f"{name}.csv", dtype={"participant": str})


def of_groups(folder, name, cell, **where):
    rows = table(folder, name).query("participant.isna()")
    for column, value in where.items():
        rows = rows[rows[column].fillna("") == value]
    return rows.set_index("phase")[cell]


def test_mass_beliefs(study):
    expected = {
        "light-to-heavy": [1.521, 1.880, 1.867, 2.77],
        "heavy-to-light": [1.940, 2.305, 2.185, 1.40],
    }
    for condition, masses_kg in expected.items():
        where = {"model": "newtonian", "parameter": "mass_kg", "condition": condition}
        beliefs = of_groups(study, "estimates", "mean", **where)[PHASES[1:]]
        assert list(beliefs) == pytest.approx(masses_kg, abs=0.015)
        own = of_groups(study, "statistics", "value", statistic="mean_mass_kg", condition=condition)
        assert list(own[PHASES[1:]]) == pytest.approx(masses_kg, abs=0.005)


def test_bayes_factors_and_exponents(study):
    odds, log_bf = (
        of_groups(study, "comparisons", cell, model_b="linear")
        for cell in ("pooled_odds", "log_bf")
    )
    found = [odds["feedback"], 1 / odds["prior"], *odds[SPANS]]
    assert found == pytest.approx([10.1, 1.96, 14.7, 4.3], rel=0.02)
    assert list(log_bf[PHASES]) == pytest.approx([-85, 842, 174, 163], abs=1)
    t_intervals = {"lower": [0.778, 0.511, 0.594, 0.607], "upper": [1.078, 0.636, 0.746, 0.764]}
    for end, expected in (t_intervals | {"mean": [0.93, 0.57, 0.67, 0.69]}).items():
        exponents = of_groups(study, "estimates", end, parameter="exponent", condition="")
        assert list(exponents[PHASES]) == pytest.approx(expected, abs=0.012)
    linear = of_groups(study, "statistics", "value", statistic="people_favouring_linear", model="")
    assert linear["prior"] == 10
    affine = of_groups(study, "comparisons", "log_bf", model_b="affine")
    assert list(affine[PHASES]) == pytest.approx([-110, 4, -96, -66], abs=2)


def test_with_drift_the_data_do_not_single_out_the_square_root(study):
    result = analyze_pucks(load_trials(study / "data"))
    affine = result.comparisons.query("participant.isna() and model_b == 'affine'").log_bf
    assert list(affine[:4]) == pytest.approx([-117, -4, -124, -91], abs=2)
    drift = result.statistics.query("statistic == 'log_bf_drift_over_none'").value
    assert list(drift) == pytest.approx([53, 61, 72, 128], abs=6)
    assert [claim.verdict for claim in result.claims] == ["contradicted", "open"] * 2


def test_only_with_drift_do_a_persons_two_halves_agree(study):
    def rms_z(drift):
        settings, scores = load_analysis_settings(overrides=[f"puck.drift={drift}"]).puck, []
        for own in zip(*(split_into_blocks(half)[0] for half in halves), strict=True):
            first, second = (integrate(block, "newtonian", settings) for block in own)
            spread = np.sqrt(first.variance_kg2 + second.variance_kg2)
            scores.append((first.mean_kg - second.mean_kg) / spread)
        return np.sqrt(np.mean(np.square(scores)))

    trials = load_trials(study / "data").query("phase == 'collisions'")
    halves = trials[trials.trial <= 50], trials[trials.trial > 50]
    assert 0.7 < rms_z("true") < 1.4
    assert rms_z("false") > 2.5


def test_each_person_against_the_reference(study, shared_data):
    who = ["participant", "phase"]
    reference = table(shared_data, "reference_pucks").set_index(who)
    ours = (
        table(study, "comparisons").query("model_b == 'linear'").set_index(who).loc[reference.index]
    )
    assert ((ours.log_bf - reference.log_bf).abs() <= 0.5 + 0.03 * reference.log_bf.abs()).all()
    exponents = table(study, "estimates").query("parameter == 'exponent'").set_index(who)["mean"]
    assert list(exponents[reference.index]) == pytest.approx(list(reference.exponent), abs=0.04)


def test_odds_with_the_noise_fixed(study):
    settings = load_analysis_settings(overrides=["puck.noise_from=feedback", "puck.drift=false"])
    comparisons = analyze_pucks(load_trials(study / "data"), settings).comparisons
    odds = (
        comparisons.query("participant.isna() and model_b == 'linear'")
        .set_index("phase")
        .pooled_odds
    )
    assert list(odds[SPANS]) == pytest.approx([5.4, 2.7], rel=0.05)


def test_behaviour(study):
    def value(name, **where):
        return of_groups(study, "statistics", "value", statistic=name, **where)

    assert list(value("r_distance")[PHASES[:3]]) == pytest.approx([0.482, 0.644, 0.599], abs=5e-4)
    assert list(value("action_sd")["prior"]) == pytest.approx([0.297, 0.413, 0.569], abs=5e-4)
    assert list(value("mean_abs_error_m")) == pytest.approx([0.928, 2.87, 1.63], rel=0.002)
    assert value("first_trials_abs_error_m")["feedback"] == pytest.approx(1.76, abs=0.005)
    assert value("likeliest_trial")["feedback"] == 6
    for name, step, expected in [
        ("ks_d_action", "feedback against no-feedback", [0.156, 0.0538]),
        ("mann_whitney_u_action", "no-feedback against collisions", [158580, 490620]),
        ("mann_whitney_u_abs_error", "no-feedback against collisions", [339300, 441330]),
    ]:
        found = [value(name, condition=condition)[step] for condition in CONDITIONS]
        assert found == pytest.approx(expected, rel=0.002)


def test_residuals_under_each_loss(study):
    rho = table(study, "statistics").query("statistic == 'residual_rho' and phase == 'feedback'")
    assert list(rho.value) == pytest.approx(
        [0.0976, 0.124, 0.167, -0.686, -0.643, -0.55], abs=0.006
    )


def test_the_report_states_the_findings_and_that_the_collisions_are_assumed(study):
    report = (study / "report.html").read_text(encoding="utf-8")
    findings = table(study, "findings").set_index(["claim", "phase"]).verdict
    assert "supported" not in set(findings["newtonian"])
    assert findings["transfer", "collisions"] == "supported"
    assert "figure 28" in report
    assert "The collisions that people saw are not in these data" in report


def test_a_second_run_in_a_new_process_gives_the_same_files_without_loading_the_sampler(study):
    files = [*study.glob("*.csv"), *study.glob("figures/*")]
    before = [path.read_bytes() for path in files]
    command = [sys.executable, "-X", "importtime", "-m", "belieflab.cli", "analyze", study / "data"]
    env = os.environ | {"PYTHONHASHSEED": "7"}
    done = subprocess.run(
        [*command, "--out", study, *ONLY], env=env, capture_output=True, check=True
    )
    assert b"belieflab.analysis.cache" in done.stderr
    assert b" pymc" not in done.stderr  # Without the space it matches a module of ArviZ.
    assert [path.read_bytes() for path in files] == before
