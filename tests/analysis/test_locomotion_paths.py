"""The likelihood of whole walks against independent answers, and the analysis from end to end."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from belieflab.analysis.locomotion import build_model, load_locomotion_settings
from belieflab.analysis.locomotion.fair_contest import run_uninformed
from belieflab.analysis.locomotion.paths import likelihood
from belieflab.analysis.locomotion.paths.checking import WalkCheck, check_walker
from belieflab.analysis.locomotion.paths.claims import model_based_claim
from belieflab.analysis.locomotion.paths.person import WalkFit, WalkingPerson
from belieflab.analysis.locomotion.paths.result import analyze_walks
from belieflab.analysis.locomotion.paths.steps import CHANNELS, WalkSteps, steps_of
from belieflab.analysis.locomotion.walks import world_of
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.experiments.interception_walk.course import is_visible, target_place
from belieflab.experiments.interception_walk.task import InterceptionWalk
from belieflab.observers.locomotion.ilqg import make_plans
from belieflab.observers.locomotion.loop import NoiseSamples
from belieflab.observers.locomotion.replanning import steering_gains
from belieflab.observers.locomotion.walkers import Walker, walk
from belieflab.observers.locomotion.world import HEADING
from belieflab.records.session import read_session
from tests.support.commands import simulated_task, succeeds
from tests.support.walkers import outsider_paths

STIMULI = InterceptionWalk.load_protocol().stimuli()
NOISE = {"delay_s": 0.23, "sigma_o": 0.25, "sigma_m": 0.1, "sigma_steer": 0.12, "jitter_rad": 0.006}
TIMES_S = 0.1 * np.arange(41)


def sampled(walker, stimuli, seed=0):
    target = np.array([[target_place(one, t) for one in stimuli] for t in TIMES_S]).swapaxes(1, 2)
    seen = np.array([[is_visible(one, t) for one in stimuli] for t in TIMES_S], float)
    speeds, random = np.full(seen[1:].shape, 1.29), np.random.default_rng(seed)
    places = walk(walker, target, seen[:-1], speeds, np.zeros(len(stimuli)), random)
    return [np.c_[TIMES_S, places[..., n], target[..., n], seen[:, n]] for n in range(len(stimuli))]


def steps(paths):
    return WalkSteps.of([steps_of(path) for path in paths])


def densities(walker, walks, **changes):
    values = walker.model_dump() | changes
    if values["agent"] == "cba":
        row = np.array([[values[name] for name in likelihood.BY_BEARING]])
        return likelihood.by_bearing(row, walks.directions, walks.steps)[0]
    if values["agent"] == "lead":
        row = np.array([[values[name] for name in likelihood.BY_LEAD]])
        return likelihood.by_lead(row, walks.directions, walks.steps)[0]
    row = np.array([[values[name] for name in likelihood.BY_BELIEF]])
    gains = steering_gains(values["alpha"], values["shortfall_m"], values["sigma_m"], 1.29, 0.1)
    return likelihood.by_belief(row, gains, walks.directions, walks.steps)[0]


def test_the_gains_give_the_first_command_of_the_full_planner():
    task = {"target_speed_m_s": 0.0, "target_z_m": 2 * 1.29 + 0.3, "duration_s": 2.0}
    settings = load_locomotion_settings().changed(task=task | {"walker_heading_deg": 0.5})
    (plan,) = make_plans(replace(world_of(settings), sigma_m=0.0), np.array([0.002]))
    stiffness = steering_gains(0.002, 0.3, 0.0, 1.29, 0.1)[0, 20, 0]
    assert plan.commands[0] == pytest.approx(-stiffness * np.radians(0.5), rel=0.002)


def test_the_uninformed_ilqg_starts_straight_ahead_and_then_follows_either_target():
    headings = []
    for direction_deg in (90.0, -90.0):
        settings = load_locomotion_settings().changed(
            task={"target_direction_deg": direction_deg}, noise={"delay_s": 0.2}
        )
        headings.append(
            run_uninformed(settings, NoiseSamples.none(world_of(settings), 1))[:, HEADING, 0]
        )
    assert headings[0] == pytest.approx(-headings[1])
    assert headings[0][20] == pytest.approx(np.arcsin(0.6 / 1.29), abs=0.25)


@pytest.mark.slow
def test_a_walker_who_sees_nothing_has_the_density_of_the_closed_form():
    """With k = 0, the directions are one multivariate normal: damped turning, sway and jitter."""
    walker = Walker(agent="cba", **NOISE | {"sigma_m": 0.0}, b=3.0, k=0.0, sway_rad=0.08)
    walks = steps(sampled(walker, STIMULI[:1]))
    count = walks.directions.shape[1]
    lags = np.subtract.outer(np.arange(count), np.arange(count))
    pushes = 0.12 * np.sqrt([0.25, *[0.1] * (count - 1)])
    headings = 0.1 * (lags > 0) @ (np.tril(0.7 ** lags.astype(float)) * pushes)
    sway = 0.08**2 * np.exp(-0.1 * abs(lags) / 3) * np.cos(2 * np.pi * 0.9 * 0.1 * lags)
    covariance = 100 + headings @ headings.T + sway + (0.006**2 + 0.004**2) * np.eye(count)
    whole = stats.multivariate_normal(cov=covariance).logpdf(walks.directions[0])
    first = stats.norm(0, covariance[0, 0] ** 0.5).logpdf(walks.directions[0, 0])
    assert densities(walker, walks)[0] == pytest.approx(whole - first, abs=1e-5)


@pytest.mark.slow
@pytest.mark.parametrize(
    "own",
    [
        {"agent": "cba", "b": 6.0, "k": 4.0, "smoothing_s": 0.15, "memory_s": 0.5, "pursuit": 1.0},
        {
            "agent": "lead",
            "b": 5.0,
            "k": 8.0,
            "lead_gain": 0.9,
            "smoothing_s": 0.2,
            "memory_s": 0.6,
        },
        {"agent": "ilqg", "alpha": 0.001, "shortfall_m": 0.3, "expected_change_m_s": 0.2},
        {"agent": "ilqg", "alpha": 0.001, "sway_rad": 0.08, "stride_hz": 0.9, "sway_s": 8.0},
    ],
)
def test_the_truth_is_where_the_likelihood_of_a_session_peaks(own):
    """The simulator shares no equation with the likelihood. Each score's mean must be near 0."""
    walker = Walker(**NOISE | own)
    walks = steps(sampled(walker, STIMULI * 20))
    for name in (NOISE | own).keys() - {"agent"}:
        up, down = (
            densities(walker, walks, **{name: getattr(walker, name) * f}) for f in (1.001, 0.999)
        )
        assert np.ptp(up - down) > 0, name
        assert abs((up - down).mean() / (up - down).std()) * np.sqrt(48) < 1.3, name


def test_steps_do_not_depend_on_the_frame_of_the_room_or_on_a_run_up():
    (path,) = sampled(Walker(agent="cba", **NOISE), STIMULI[7:8])
    turn = np.array([[0.6, 0.8], [-0.8, 0.6]])
    moved = np.c_[
        path[:, 0] + 50, path[:, 1:3] @ turn + (4, -2), path[:, 3:5] @ turn + (4, -2), path[:, 5]
    ]
    run_up = moved[0] - [0.5, 0.1, 0.6, 0, 0, 1]
    assert steps_of(np.vstack([run_up, moved])) == pytest.approx(steps_of(path), abs=1e-9)


def test_a_walk_counts_from_its_first_stride_until_it_stops():
    speeds = np.r_[np.zeros(4), np.full(12, 1.0), np.zeros(3), np.ones(21)]
    path = np.tile([0.0, 0, 0, 0, 9, 1], (41, 1))
    path[:, 0], path[1:, 2] = TIMES_S, 0.1 * speeds.cumsum()
    assert len(steps_of(path)) == 16
    assert steps_of(path[:11]) is None


def test_the_check_passes_the_true_walker_and_fails_the_other_and_an_outsider():
    random, own = np.random.default_rng(0), {"b": 5.4, "k": 4.7, "alpha": 0.0007} | NOISE
    walks = steps(sampled(Walker(agent="ilqg", **own), STIMULI * 2))
    assert check_walker("ilqg", own, walks, random).passed
    assert not check_walker("cba", own, walks, random).passed
    walks = steps(outsider_paths("two turns", STIMULI * 2, 0))
    assert not check_walker("ilqg", own, walks, random).passed


def person(log_bf, fits=True, problem=None, smoothed=-5.0, lead=-5.0):
    check = WalkCheck(0.0 if fits else 9.0, 1.0, [])
    evidence = {"ilqg": log_bf, "cba": 0.0, "smoothed": smoothed, "lead": lead}
    fitted = {
        name: WalkFit([], {}, value, 6.0, problem if name == "cba" else None, check, [])
        for name, value in evidence.items()
    }
    return WalkingPerson("P", "", WalkSteps(np.ones((1, 2)), np.ones((1, 2, 14))), False, fitted)


@pytest.mark.parametrize(
    ("people", "verdict"),
    [
        ([person(50)] * 4, "supported"),
        ([person(50)] * 3, "open"),
        ([person(6)] * 20, "open"),
        ([person(-50)] * 4, "contradicted"),
        ([person(50, smoothed=90)] * 4, "contradicted"),
        ([person(50, lead=90)] * 4, "contradicted"),
        ([person(50)] * 4 + [person(-50)] * 4, "open"),
        ([person(50, fits=False)] * 9, "open"),
        ([person(50)] * 4 + [person(50, fits=False)], "open"),
        ([person(50, problem="r_hat")] * 4, "supported"),
        ([person(4, problem="r_hat")] * 9, "open"),
    ],
)
def test_the_verdict_needs_a_majority_all_rivals_and_a_winner_that_fits(people, verdict):
    assert model_based_claim(people, "", "").verdict == verdict


def test_a_models_population_is_that_of_the_people_whom_it_explains_best(monkeypatch):
    kinds = {"P1": person(50), "P2": person(50), "P3": person(-50), "P4": person(50, fits=False)}
    delays_s = {"P1": 0.2, "P2": 0.2, "P3": 0.6, "P4": 0.9}

    def fit_models(*given):
        (who,) = given[-1]
        mean = delays_s[who]
        row = {"parameter": "delay_s", "mean": mean, "lower": mean - 0.01, "upper": mean + 0.01}
        return {name: replace(fit, estimates=[row]) for name, fit in kinds[who].fits.items()}

    monkeypatch.setattr("belieflab.analysis.locomotion.paths.result.fit_models", fit_models)
    monkeypatch.setattr(
        "belieflab.analysis.locomotion.paths.result.run_jobs",
        lambda jobs, *_: [j.call() for j in jobs],
    )
    paths = sampled(Walker(agent="cba", **NOISE), STIMULI[:12])
    trials = pd.DataFrame([{"participant": who, "path": path} for who in kinds for path in paths])
    trials = trials.assign(condition="", display="screen", hit=1, walker_speed_m_s=1.29)
    result = analyze_walks(trials, load_analysis_settings())
    means = result.estimates.query("participant.isna() and parameter == 'delay_s'")
    assert dict(zip(means.model, means["mean"], strict=True)) == pytest.approx(
        {"ilqg": 0.2, "cba": 0.6}, abs=0.01
    )
    assert any(
        line.startswith("P3, P4: from the population under iLQG") for line in result.left_out
    )


@pytest.mark.slow
def test_the_pymc_model_has_the_kernels_density_for_each_walk():
    walker = Walker(agent="cba", **NOISE)
    paths = sampled(walker, STIMULI[:3])
    table = pd.concat(
        pd.DataFrame(p, columns=CHANNELS).assign(trial=n) for n, p in enumerate(paths)
    )
    model = build_model(table.assign(display="screen"), "cba")
    point = {f"{one.name}_log__": np.log(getattr(walker, one.name)) for one in model.free_RVs}
    (found,) = model.compile_logp(model.observed_RVs, sum=False, mode="FAST_COMPILE")(point)
    assert found == pytest.approx(densities(walker, steps(paths)) + np.log(0.99), abs=1e-3)


@pytest.mark.slow
def test_a_simulated_session_gets_its_model_its_delay_and_a_report():
    settings = ["repeats=1", "practice_trials=1", "target.directions_deg=[90, 120]"]
    (folder,) = simulated_task("interception-walk", "data", settings, agent="ilqg")
    succeeds("analyze", "--only", "locomotion", "--out", "out")
    rows = pd.read_csv("out/comparisons.csv").dropna(subset="participant")
    assert (set(rows.model_a), list(rows.model_b)) == ({"ilqg"}, ["cba", "smoothed", "lead"])
    assert (rows.log_bf > 5).all()
    assert (rows.query("model_b != 'lead'").log_bf > 10).all()
    estimates = pd.read_csv("out/estimates.csv").dropna(subset="participant")
    delay = estimates.query("model == 'ilqg' and parameter == 'delay_s'").iloc[0]
    assert delay["mean"] == pytest.approx(read_session(folder).header.observer["delay_s"], abs=0.03)
    (finding,) = pd.read_csv("out/findings.csv").to_dict("records")
    assert (finding["claim"], finding["verdict"], finding["people"]) == ("model-based", "open", 1)
    assert {"locomotion_walk_evidence", "locomotion_walk_fits_1"} <= {
        path.stem for path in Path("out/figures").iterdir()
    }


def test_a_model_of_walks_does_not_assume_that_the_target_was_visible():
    samples = pd.DataFrame(1.0, range(3), ["trial", *CHANNELS]).drop(columns="target_visible")
    with pytest.raises(UserError, match="needs the columns target_visible"):
        build_model(samples, "cba")
