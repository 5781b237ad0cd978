"""Joint fits, a lab's own costs, the claim from a design, and what is never pooled."""

import sys
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

from belieflab.analysis.costs import (
    analyze_costs,
    best_aim,
    build_model,
    plot_efforts,
    plot_joint_responses,
    plot_tasks,
)
from belieflab.analysis.costs.fit import variants
from belieflab.analysis.costs.joint.cells import join
from belieflab.analysis.costs.joint.claims import contrasts, judge, without_varied_effort
from belieflab.analysis.costs.report.text import costs_section
from belieflab.analysis.costs.series import split_into_series
from belieflab.analysis.libraries import pm, pytensor
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from belieflab.study.folder import Study
from benchmarks.impostors.reproducing import PEOPLE_OF_THE_DESIGN, reproductions
from tests.support.commands import succeeds

CASES = Path(__file__).parent / "cost_cases"
TRUTH = {"alpha": 1.2, "beta": 0.6, "sigma_a": 0.1, "sigma_mark": 0.08}
TRUTH |= {"prior_sigma": 0.4, "log_prior_shift": 0.1}
OWN_COST = """
from belieflab.analysis.costs import Cost
from belieflab.analysis.libraries import pm

class Own(Cost):
    def priors(self):
        return {"weight": pm.LogNormal.dist(0, 1)}

    def cost(self, target, response, effort, weight):
        return abs(response - target) + weight * effort
"""


def person(kind=TRUTH, seed=0, **options):
    return reproductions(kind, np.random.default_rng(seed), **options)[0]


def settings(*pairs):
    return load_analysis_settings(overrides=[f"costs.{pair}" for pair in pairs])


def joined(table, *pairs):
    costs = settings(*pairs).costs
    return join(split_into_series(table, 20, costs)[0], costs)


def write_cost(source, patch):
    Path("study.toml").touch()
    Path("costs").mkdir(exist_ok=True)
    Path("costs/own.py").write_text(source, encoding="utf-8")
    patch.setattr(sys, "dont_write_bytecode", True)
    for module in [name for name in sys.modules if name.startswith("belieflab_study_")]:
        del sys.modules[module]
    Study.of(None)


def text_of(result):
    with patch("belieflab.analysis.costs.report.text.draw_all"):
        section = costs_section(result, simulated=True)
    return section, " ".join(f"{one.headline} {one.text}" for one in section.findings)


@pytest.fixture(scope="module")
def fitted():
    return analyze_costs(person(trials=60), settings('functions=["thesis", "quadratic"]'))


@pytest.mark.slow
def test_the_joint_fit_recovers_a_person_and_labels_what_is_shared(fitted):
    assert not fitted.unconverged
    rows = fitted.estimates.query("model == 'cost_thesis' and participant.notna()")
    rows = rows.set_index(rows.parameter + rows.condition.fillna("").radd(" ").str.rstrip())
    truth = {name: TRUTH[name] for name in ("alpha", "beta", "sigma_a", "log_prior_shift")}
    truth |= {"sigma_p noise=sharp": 0.08, "sigma_p noise=cloud": np.hypot(0.08, 0.25)}
    for name, value in truth.items():
        spare = 0.1 * (rows.upper[name] - rows.lower[name])  # One of six may well lie at an edge.
        assert rows.lower[name] - spare < value < rows.upper[name] + spare, name
    assert rows.upper["beta"] < 0.8
    assert set(fitted.estimates.model) == {"gain", "cost_thesis", "cost_quadratic"}
    noise = fitted.posteriors["cost_thesis"]["sigma_p"].sel(condition="noise=cloud")
    assert float(noise.mean()) == pytest.approx(rows["mean"]["sigma_p noise=cloud"], abs=0.002)


@pytest.mark.slow
def test_the_report_says_which_costs_are_told_apart_and_draws_the_fits(fitted):
    assert "Clearly worse than thesis: quadratic" in text_of(fitted)[1]
    assert "90% band holds" in fitted.claims[0].check
    assert fitted.claims[0].verdict == "open"
    assert plot_efforts(fitted.joint_fits).axes[0].lines
    assert len(plot_joint_responses(fitted.joint_fits).axes[0].containers) == 4


@pytest.mark.slow
def test_the_likelihood_is_that_of_best_aim_with_effort_on_another_column():
    table = person(trials=3).assign(way=lambda t: np.sqrt(t.response) * t.way / t.response)
    model, scale = (
        build_model(table, "cost_thesis"),
        joined(table.loc[table.index.repeat(9)])[0].first.scale,
    )
    assert model.coords["sigma_p_level"] == ("cloud", "sharp")
    values = {"alpha": 1.4, "beta": 0.6, "sigma_a": 0.1, "sigma_p": np.array([0.25, 0.08])}
    values |= {"log_prior_shift": 0.1, "prior_sigma": 0.4, "lapse": 0.02}
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        observed = model["observed"].get_value()
        given = {model[name]: value for name, value in values.items()}
        found = pm.logp(model["log_response"], observed).eval(given)
        drawn = pm.sample_prior_predictive(3, model, ["log_response"], random_seed=0)
    assert np.isfinite(drawn.prior_predictive["log_response"]).sum() == 3 * 12

    heaviest, noise = float(f"{1.6 * scale**0.5:.2g}"), np.linspace(-4, 4, 25)
    for row in table.itertuples():
        x, y = np.log([row.target / scale, row.response / scale])
        sigma_p, charge = 0.25 if row.noise == "cloud" else 0.08, row.way / row.response**0.5
        weight = 0.16 / (0.16 + sigma_p**2)
        prior = np.log(table.target / scale).mean() + 0.1
        aims = best_aim(
            lambda t, r, k=charge: (
                0.6 * abs(t - r) ** 1.4 + 0.4 * k * (scale * r) ** 0.5 / heaviest
            ),
            np.exp(weight * (x + sigma_p * noise) + (1 - weight) * prior),
            weight**0.5 * sigma_p,
            0.1,
        )
        aimed = softmax(-(noise**2) / 2) @ stats.norm.pdf(y, np.log(aims), 0.1)
        expected = np.log(0.98 * aimed + 0.02 * stats.t.pdf(y, 3))
        assert found[abs(observed - y).argmin()] == pytest.approx(expected, abs=0.03)


@pytest.mark.slow
def test_a_cost_in_the_study_folder_is_fitted_and_cached(monkeypatch):
    write_cost(OWN_COST, monkeypatch)
    table = person(
        TRUTH | {"alpha": 1.0}, cells=[("light", "sharp"), ("heavy", "sharp")], trials=50
    )
    table.drop(columns="experiment").assign(participant="P1").to_csv("table.csv", index=False)
    columns = ("--factor", "load=effort", "--column", "effort_spent=way")
    succeeds("import", "table.csv", "--as", "production", *columns)
    Path("analysis.toml").write_text(
        '[costs]\nfunctions = ["own"]\nsigma_p = 0.08\n[costs.joint.production]\n'
        'changes = { load = ["effort"] }\neffort = "effort_spent"\n',
        encoding="utf-8",
    )
    assert "Withheld" not in succeeds("analyze", "--out", "out")
    [weight] = (
        pd.read_csv("out/estimates.csv").query("parameter == 'weight' and r_hat > 0").itertuples()
    )
    assert weight.lower < 0.4 / 0.6 < weight.upper < 1
    assert "Fitting" not in succeeds("analyze", "--out", "out")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"weight":', '"wieght":', "a prior for each of these"),
        ("LogNormal.dist(0, 1)", "LogNormal('w', 0, 1)", "Mind the '.dist'"),
        ("def cost", "def costs", "needs a method cost"),
        ("weight", "lapse", "Rename yours"),
        ("class Own(Cost):", "class Own(Cost)", r"own.py, line 5"),
        ("* effort", "* efort", r"own.py, line 10: NameError: name 'efort' is not defined$"),
        ("abs(response - target)", "abs(response - target).mean()", "one cost for each pair"),
    ],
)
def test_mistakes_in_a_cost_are_named(old, new, cause, monkeypatch):
    write_cost(OWN_COST.replace(old, new), monkeypatch)
    with pytest.raises(UserError, match=cause):
        build_model(person(trials=3), "cost_own")


@pytest.mark.parametrize(
    ("pair", "cause"),
    [
        ('functions=["linx"]', "linex"),
        ('joint.reproduction.changes.noise=["sigma"]', "none of the costs has"),
        ("joint.reproduction.effort=path", "which the trials lack"),
        ("joint.reproduction.effort=target", "must grow with the response"),
        ('joint.reproduction={changes={effort=["effort"]},effort={light=1}}', "level 'heavy'"),
        ('joint.production.changes.load=["effort"]', "say by how much"),
    ],
)
def test_mistakes_in_the_settings_are_named(pair, cause):
    with pytest.raises(UserError, match=cause):
        analyze_costs(person(trials=20).assign(target=0.22), settings(pair))


def test_efforts_by_level_can_be_set_in_any_letter_case():
    [one] = joined(person(trials=20), "joint.reproduction.effort={ Light = 1, HEAVY = 5 }")
    assert set(one.effort_weights) == {0.2, 1}


def test_one_persons_effort_in_another_unit_is_refused():
    first, second = (person(seed=n, trials=20).assign(participant=f"P{n}") for n in (1, 2))
    with pytest.raises(UserError, match=r"times as much 'way' for P2.*one unit"):
        joined(pd.concat([first, second.assign(way=100 * second.way)]))


def test_someone_with_only_one_effort_is_named():
    whole, light = person(trials=20), person(trials=20).query("effort == 'light'")
    people = joined(pd.concat([whole.assign(participant="P1"), light.assign(participant="P2")]))
    [note] = without_varied_effort(people, [cell for one in people for cell in one.cells])
    assert note.startswith("P2, from the claim")


@pytest.mark.slow
def test_a_cost_without_a_minimum_is_withheld_for_that_reason(monkeypatch):
    write_cost(OWN_COST.replace("abs(response - target)", "response - target"), monkeypatch)
    result = analyze_costs(person(trials=20), settings('functions=["own"]'))
    assert "no interior minimum" in result.unconverged[0]


def test_a_table_from_load_trials_is_read_by_its_roles():
    succeeds("simulate", "reproduction", "--participants", "1", "--set", "trials=5")
    succeeds("simulate", "s2afc", "--participants", "1")
    trials = load_trials("data").query("valid")
    series, notes = split_into_series(trials, 3)
    counted = trials.query("experiment == 'reproduction' and phase != 'practice'")
    assert sorted(np.concatenate([one.response for one in series])) == sorted(counted.reproduced)
    assert sorted(np.concatenate([one.target for one in series])) == sorted(counted.distance)
    assert "s2afc: its trials have no target and response." in notes


def test_only_declared_factors_within_a_visit_share_a_model():
    table = pd.concat([person(trials=20).assign(hand=hand) for hand in ("left", "right")])
    table.attrs["factors"] = {"effort": "block", "noise": "trial", "hand": "block"}
    assert [(one.label, len(one.cells)) for one in joined(table)] == [
        ("all, hand=left", 4),
        ("all, hand=right", 4),
    ]
    declared = 'joint.reproduction.changes.hand=["sigma_a"]'
    [whole] = joined(table, declared)
    assert whole.about("sigma_a", 7)["condition"] == "hand=right"
    assert sorted(set(whole.effort_weights)) == pytest.approx([0.25, 1], abs=0.02)
    visits = table.assign(run=(table.hand == "right") + 1)
    assert len(joined(visits, declared)) == 2


@pytest.mark.parametrize(
    ("kind", "verdict", "reason"),
    [
        ("effort as for time", "supported", "noise widens the gap"),
        ("effort as for walking", "supported", "a fixed length"),
        ("a mouse not fully learned", "open", "not fully learned"),
        ("a pull to the hand's usual way", "open", "not fully learned"),
        ("a prior about the hand's way", "open", "not fully learned"),
        ("both priors, and a mouse", "open", "they overshoot at the least effort"),
        ("a gain of 0.85", "open", "It is not clear"),
    ],
)
def test_effort_is_supported_only_where_no_rival_explains_the_gap(kind, verdict, reason):
    [traits] = [own for name, own in PEOPLE_OF_THE_DESIGN.items() if name.startswith(kind)]
    people = pd.concat(person(traits, seed).assign(participant=seed) for seed in range(12))
    table = contrasts(joined(people))
    assert judge(table)[0] == verdict
    assert reason in judge(table)[1]
    assert judge(table, withheld=6)[0] == "open"
    assert judge(-table)[0] != "supported"


@pytest.mark.slow
def test_a_gain_that_is_learned_between_phases_is_no_noise():
    succeeds("import", CASES / "learning.csv", "--as", "production")
    only_lines = {"gain": variants(settings().costs)["gain"]}
    with (
        patch("belieflab.analysis.costs.result.variants", return_value=only_lines),
        patch("belieflab.analysis.report.style.run_jobs", return_value=[]),
    ):
        assert "phases, because they differ" in succeeds("analyze", "--out", "out")
    noise = pd.read_csv("out/estimates.csv").query("parameter == 'total_noise'")
    groups = noise.query("participant.isna()")
    assert len(groups) == 4
    assert list(groups["mean"]) == pytest.approx([0.07] * 4, abs=0.012)
    effects = pd.read_csv("out/effects.csv").query("parameter == 'gain'").set_index("term")
    assert effects["mean"]["condition:phase"] == pytest.approx(np.log(1 / 0.75), abs=0.05)


@pytest.mark.parametrize("part", ["phase", "run"])
@pytest.mark.parametrize(("gain", "noise", "parts"), [(1, 0.1, 1), (0.8, 0.1, 2), (1, 0.25, 2)])
def test_phases_and_runs_are_pooled_only_where_they_agree(part, gain, noise, parts):
    random = np.random.default_rng(0)
    target = random.uniform(1, 4, 120)
    response = target * random.lognormal(
        np.repeat([0, np.log(gain)], 60), np.repeat([0.1, noise], 60)
    )
    response[0] = 500
    table = pd.DataFrame({"target": target, "response": response, part: np.repeat([1, 2], 60)})
    assert len(split_into_series(table, 20)[0]) == parts


@pytest.mark.slow
def test_tasks_in_different_units_stand_side_by_side():
    table = person(cells=[("light", "sharp"), ("heavy", "sharp")], trials=30)
    in_ms = table.assign(**{name: 1000 * table[name] for name in ("target", "response")})
    both = pd.concat([table.assign(task="throws"), in_ms.assign(task="times")])
    result = analyze_costs(both, settings("sigma_p=0.08"))
    assert not [note for note in result.left_out if "unit" in note]
    first, second = text_of(result)[0].tables[0].rows
    assert (first[0], second[0]) == ("throws", "times")
    assert float(second[2]) == pytest.approx(1000 * float(first[2]))
    assert float(first[5].split()[0]) == pytest.approx(float(second[5].split()[0]), abs=0.02)
    assert [axes.get_title() for axes in plot_tasks(result).axes] == ["throws", "times"]
