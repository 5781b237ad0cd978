"""The observation model, and transfer in simulated cohorts."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import softmax

from belieflab.analysis.cache import caching
from belieflab.analysis.collisions import analyze_collisions
from belieflab.analysis.collisions.model import mass_posterior
from belieflab.analysis.collisions.report.text import collisions_section
from belieflab.analysis.puck import analyze_pucks
from belieflab.configs.analysis import Gamma
from belieflab.configs.errors import UserError
from belieflab.physics.collisions import collide
from belieflab.records import load_collisions, load_trials
from tests.analysis.simulated_shots import assert_same_result, reordered
from tests.support.commands import phase_sizes, refusal, simulated


def perceived(velocity, sigma):
    """The log-normal with its mode at the true speed."""
    return stats.lognorm(sigma, scale=abs(velocity) * np.exp(sigma**2))


def brute_force(shown, known_kg, masses_kg, sigma, random):
    """Average over perceived incoming speeds and over known masses, straight from equation 26."""
    likelihood = np.ones((len(masses_kg), len(known_kg["a"])))
    for puck, (before, after) in shown:
        v_new, v_known = (np.sign(v) * perceived(v, sigma).rvs(20_000, random) for v in before)
        for index, known in enumerate(known_kg[puck]):
            new = masses_kg[:, None]
            u_new = ((new - known) * v_new + 2 * known * v_known) / (new + known)
            u_known = ((known - new) * v_known + 2 * new * v_new) / (new + known)
            densities = (
                perceived(true, sigma).pdf(np.sign(true) * u)
                for true, u in zip(after, (u_new, u_known), strict=True)
            )
            likelihood[:, index] *= np.prod(list(densities), axis=0).mean(axis=1)
    posterior = stats.gamma.pdf(masses_kg, 2) * likelihood.mean(axis=1)
    return posterior / posterior.sum()


@pytest.mark.parametrize(
    ("sigma", "meetings"),
    [
        (0.2, [("a", (1.0, -0.7))]),
        (0.2, [("a", (1.2, -0.25)), ("b", (-0.6, 1.4)), ("b", (0.8, -0.9))]),
        (0.35, [("a", (0.05, -1.5)), ("b", (1.5, -0.5))]),
    ],
)
def test_the_posterior_equals_a_brute_force_computation(sigma, meetings):
    true_kg, known_kg = {"a": 1.5, "b": 2.0}, {"a": np.array([1.3, 1.6]), "b": np.array([1.7, 2.2])}
    shown = []
    for puck, before in meetings:
        side = np.sign(before[0])
        after = side * np.array(collide((2.5, true_kg[puck]), tuple(side * np.array(before))))
        shown.append((puck, np.array([before, after])))
    velocities = {puck: np.array([v for name, v in shown if name == puck]) for puck, _ in shown}
    grid = mass_posterior(velocities, known_kg, Gamma(shape=2, rate=1), sigma)

    edges_kg = np.linspace(0.4, 7.6, 61)
    middles_kg = (edges_kg[1:] + edges_kg[:-1]) / 2
    expected = brute_force(shown, known_kg, middles_kg, sigma, np.random.default_rng(0))
    ours = np.interp(np.log(edges_kg[1:]), grid.edges[0][1:], softmax(grid.log_density).cumsum())
    assert ours == pytest.approx(expected.cumsum(), abs=0.012)


REGULAR = {"drift_share": 0, "sigma_action": 0.15, "sigma_belief": 0.02, "collision_gain": 1}


@pytest.fixture(scope="module")
def cohort(tmp_path_factory):
    data = tmp_path_factory.mktemp("cohort")
    sizes = phase_sizes(prior=30, feedback=64, no_feedback=30, collisions=30, collisions_each=12)
    simulated(data, sizes, people=8, naive_exponent=1, **REGULAR)
    return load_trials(data), load_collisions(data)


def group_values(result):
    rows = result.statistics.query("participant.isna()").fillna({"model": ""})
    return rows.set_index(["statistic", "model"]).sort_index()


@pytest.mark.slow
def test_a_simulated_cohort_shows_what_people_show(cohort):
    with caching(Path("cache")):
        pucks, watching = analyze_pucks(cohort[0]).tasks[0], analyze_collisions(*cohort)
    assert [group.pooled_odds > 1 for group in pucks.phases] == [False, True, True, True]
    change = pucks.learning["feedback"]
    assert change.log_bf > 3
    assert 2 <= change.likeliest <= 9
    assert change.summaries["error_before_m"]["lower"] > change.summaries["error_after_m"]["upper"]

    assert [prior.split()[0] for prior in watching.priors] == [
        *("mass_kg", "sigma_x", "sigma_action", "drift_share", "drift_shots")
    ]
    found = group_values(watching)
    value = found["value"]
    assert value["mass_abs_error_after_kg", ""] < value["mass_abs_error_before_kg", ""] / 3
    assert found.p["transfer_f", ""] < 0.01
    assert value["r_observation", ""] > 0.9
    shooting, seeing = (
        [value[f"mass_variance_after_{count}_kg2", model] for count in (6, 24)]
        for model in ("interaction", "observation")
    )
    assert shooting[0] > shooting[1]
    assert seeing[0] > seeing[1]
    assert "mass_variance_after_100_kg2" not in set(watching.statistics.statistic)
    ideal = watching.estimates.query("participant.isna() and parameter == 'mass_kg'").set_index(
        "condition"
    )["mean"]
    assert ideal.to_dict() == pytest.approx(
        {"light-to-heavy": 2.5, "heavy-to-light": 1.5}, rel=0.08
    )
    assert watching.left_out == []
    assert [(claim.verdict, claim.people) for claim in watching.claims] == [("supported", 8)]


@pytest.mark.slow
def test_the_order_of_rows_decides_nothing(cohort):
    trials, collisions = (t[t.participant <= "sim02"] for t in cohort)
    with caching(Path("cache")):
        pucks, watching = analyze_pucks(trials), analyze_collisions(trials, collisions)
        for tables in zip(reordered(trials), reordered(collisions), strict=True):
            assert_same_result(analyze_pucks(tables[0]), pucks)
            assert_same_result(analyze_collisions(*tables), watching)


def test_phases_of_unknown_order_are_refused(cohort):
    trials = cohort[0].drop(columns="onset_s").replace({"phase": {"prior": "naive"}})
    with pytest.raises(UserError, match="order of sim01's phases"):
        analyze_collisions(trials, cohort[1])


def test_steps_without_their_prerequisite_are_skipped_with_the_reason(cohort):
    trials, collisions = (t[t.participant <= "sim04"] for t in cohort)
    lacking = {"sim01": "feedback", "sim02": "no-feedback", "sim03": "collisions"}
    trials = trials[(trials.phase != trials.participant.map(lacking)) & (trials.phase != "prior")]
    result = analyze_collisions(
        trials[~((trials.participant == "sim04") & (trials.puck == "dots"))], collisions
    )
    assert [note.split(", collisions: ") for note in result.left_out] == [
        [
            "sim01",
            "no collision sets a new puck against one with a fit from an earlier phase with "
            "feedback.",
        ],
        ["sim03", "no fit of rings without feedback follows."],
        ["sim04", "12 collisions of rings with unknown pucks."],
    ]
    assert set(result.estimates.participant.dropna()) == {"sim02", "sim03", "sim04"}
    assert group_values(result).n["people_closer", ""] == 1
    words = " ".join(finding.headline for finding in collisions_section(result, True).findings)
    assert result.claims[0].verdict == "open"
    assert "not in these data" not in words


def test_feedback_after_the_collisions_is_not_taken_for_prior_knowledge(cohort):
    trials, collisions = (t[t.participant == "sim01"] for t in cohort)
    late = pd.concat([trials[trials.phase == phase] for phase in ("collisions", "feedback")])
    late.loc[late.phase == "feedback", "sitting"] = 2
    result = analyze_collisions(late, collisions)
    assert result.estimates.empty
    assert "from an earlier phase with feedback" in result.left_out[0]


def test_asking_for_collisions_where_there_are_none():
    simulated(Path("data"), phase_sizes(feedback=12))
    text = refusal("analyze", "data", "--out", "out", "--only", "collisions")
    assert "No session holds what the collisions analysis needs" in text
