"""The fits, the grid and the command, on simulated walks."""

import re
import tomllib
from dataclasses import replace
from html import unescape
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.integrate import solve_ivp

from belieflab.analysis.locomotion import (
    FitWarning,
    fit_cba,
    fit_ilqg,
    load_locomotion_settings,
    read_walks,
    simulate_walks,
    success_rates,
)
from belieflab.analysis.locomotion.comparison import mutual_fits, round_trip
from belieflab.analysis.report.page import command_behind
from belieflab.configs.errors import UserError
from tests.support.commands import each, refusal, succeeds

DEFAULTS = load_locomotion_settings()
QUICK = DEFAULTS.changed(fits={"trials": 200})
SMALL = [
    *("fits.trials=100", "fits.alphas=[0.001, 0.01]", "examples.trials=3", "examples.sigma_o=0.6"),
    *("grid.sigma_o=[0.04, 1.0]", "grid.sigma_m=[0.02, 0.5]", "grid.delay_s=0.2"),
]
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")


def test_each_agent_reproduces_the_others_mean_path_within_five_centimetres():
    for fit in mutual_fits(DEFAULTS):
        (walks,) = fit.walks
        again = walks.settings.changed(seed=99, **{fit.agent: fit.estimates})
        gaps_m = np.hypot(*(simulate_walks(fit.agent, again, 2000).mean_m - walks.mean_m).T)
        assert gaps_m.max() < 0.05
        assert fit.largest_gap_m == pytest.approx(gaps_m.max(), abs=0.005)


@pytest.mark.parametrize("alpha", [0.0001, 0.001, 0.01, 0.1])
def test_alpha_survives_the_round_trip(alpha):
    assert round_trip(DEFAULTS, alpha).ilqg_fit.estimates["alpha"] == pytest.approx(alpha, rel=0.2)


def test_ilqg_meets_the_papers_claim_over_the_whole_grid():
    rates = success_rates(DEFAULTS).set_index(["agent", "delay_s", "sigma_o", "sigma_m"])
    ilqg, cba = (rates.loc[agent, "success_rate"] for agent in ("ilqg", "cba"))
    assert (ilqg.index[0], ilqg.index[-1]) == ((0.1, 0.04, 0.02), (0.2, 1.0, 0.5))
    assert ilqg.min() >= 0.75
    assert cba[0.1, 0.04, 0.02] == 1
    assert cba[0.2, 1.0, 0.5] < 0.1


def test_a_cell_is_the_same_alone_and_agrees_with_single_simulations():
    levels = {"delay_s": 0.1, "sigma_m": 0.3, "sigma_o": 0.6}
    alone = DEFAULTS.changed(grid=levels | {"trials": 1000}, noise={"motor_reading": "printed"})
    among = success_rates(alone.changed(grid={"sigma_o": [0.1, 0.3, 0.6], "sigma_m": [0.1, 0.3]}))
    for row in success_rates(alone).itertuples(index=False):
        assert row in list(among.itertuples(index=False))
        walks = simulate_walks(row.agent, alone.changed(noise=levels), 2000)
        assert row.success_rate == pytest.approx(walks.success_rate, abs=0.04)


def test_exact_sight_of_an_unknown_target_is_no_worse_than_good_sight():
    unknown = QUICK.changed(task={"target_position_sd_m": 0.2, "target_velocity_sd_m_s": 0.1})
    exact, good = (
        simulate_walks("ilqg", unknown.changed(noise={"sigma_o": level, "delay_s": 0.1}), 500)
        for level in (0.0, 0.1)
    )
    assert exact.target_m[:, 0].std(axis=0) == pytest.approx([0.2, 0.2], rel=0.1)
    assert good.success_rate > 0.85
    assert exact.success_rate > good.success_rate - 0.05


def test_gains_are_recovered_from_paths_integrated_in_continuous_time():
    def slopes(t, state):
        x, z, heading, turning = state
        vx, vz = np.sin(heading), np.cos(heading)
        offset, velocity = complex(4 - z, 1 - 0.5 * t - x), complex(-vz, -0.5 - vx)
        return vx, vz, turning, -4 * turning + 1.5 * (velocity / offset).imag * (abs(offset) + 1)

    time_s = np.arange(0, 3.1, 1 / 90)
    x_m, z_m, *_ = solve_ivp(slopes, (0, 3.1), [0, 0, 0, 0], t_eval=time_s, rtol=1e-9).y
    x_m[100:110] = np.nan
    table = pd.DataFrame({"time_s": time_s, "x_m": x_m, "z_m": z_m}).sample(frac=1, random_state=0)
    target = {
        "target_x_m": 1,
        "target_z_m": 4,
        "target_speed_m_s": 0.5,
        "target_direction_deg": -90,
    }
    settings = DEFAULTS.changed(
        task=target | {"walker_speed_m_s": 1, "duration_s": 3, "step_s": 0.01, "reach_m": 1.5},
        noise={"sigma_o": 0, "sigma_m": 0},
        fits={"trials": 10},
    )
    walks = read_walks(table, settings)
    fit = fit_cba(walks)
    assert fit.estimates == pytest.approx({"b": 4, "k": 1.5}, rel=0.1)
    assert fit.largest_gap_m < 0.005
    assert np.isnan(fit.intervals["b"]).all()
    assert not walks.simulated


@pytest.mark.parametrize(
    ("agent", "fit", "truth"),
    [("cba", fit_cba, {"b": 5.0, "k": 3.0}), ("ilqg", fit_ilqg, {"alpha": 0.004})],
)
def test_one_fit_to_several_conditions_recovers_the_agent(agent, fit, truth):
    other = {
        "target_x_m": -1.0,
        "target_z_m": 3.2,
        "target_direction_deg": -45.0,
        "duration_s": 4.2,
    }
    conditions = [QUICK, QUICK.changed(task=other, noise={"delay_s": 0.1})]
    tables = [
        simulate_walks(agent, one.changed(seed=seed, **{agent: truth}), 200).table()
        for seed, one in enumerate(conditions, 5)
    ]
    found = fit(*map(read_walks, tables, conditions))
    assert found.estimates == pytest.approx(truth, rel=0.15)
    assert "simulated" in repr(found)


def test_intervals_are_as_wide_as_the_estimates_scatter():
    walks = simulate_walks("ilqg", QUICK.changed(seed=3), 30 * 12)
    people = [
        replace(walks, settings=QUICK, walker_m=paths_m) for paths_m in np.split(walks.walker_m, 30)
    ]
    fits = [fit_ilqg(one) for one in people]
    lower, upper = np.log([fit.intervals["alpha"] for fit in fits]).T
    assert np.mean((lower < np.log(0.001)) & (np.log(0.001) < upper)) >= 0.85
    scatter = np.std(np.log([fit.estimates["alpha"] for fit in fits]))
    assert np.mean(upper - lower) / (2 * 2.2) == pytest.approx(scatter, rel=0.3)


@pytest.fixture(scope="module")
def table():
    return simulate_walks("cba", QUICK, 6).table()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda t: t.to_numpy(), "DataFrame"),
        (lambda t: t.drop(columns="z_m"), "no column z_m"),
        (lambda t: t[:0], "no rows"),
        (lambda t: t.assign(x_m="0,5"), "decimal point"),
        (lambda t: t.assign(trial=t.trial.where(t.trial > 1)), "no trial"),
        (lambda t: t.assign(x_m=t.x_m.where(t.trial != 2)), "Trial 2 has fewer than two"),
        (lambda t: t.drop(columns="trial"), "same time twice"),
        (lambda t: t[(t.trial != 3) | (t.time_s < 2)], "Trial 3 runs from 0 to 1.9"),
        (lambda t: t.assign(time_s=t.time_s + 60), "from each trial's start"),
        (lambda t: t.assign(time_s=t.time_s * 1000), "in seconds"),
        (lambda t: t[~t.time_s.between(1, 1.5)], "no sample for 0.7 s"),
        (lambda t: t.assign(x_m=t.x_m + 2), "starts at"),
        (lambda t: t.assign(x_m=t.x_m * 100, z_m=t.z_m * 100), "metres"),
    ],
)
def test_paths_that_would_mislead_are_refused(table, spoil, message):
    with pytest.raises(UserError, match=message):
        read_walks(spoil(table), QUICK)


def cautions_of(fit, walks):
    with pytest.warns(FitWarning) as caught:
        found = fit(walks)
    assert [str(one.message) for one in caught] == list(found.cautions)
    return " ".join(found.cautions), found


def test_mirrored_paths_are_flagged(table):
    text, found = cautions_of(fit_ilqg, read_walks(table.assign(x_m=-table.x_m), QUICK))
    assert "x points right" in text
    assert "strays" in text
    assert "end of the range" in text
    assert np.isnan(found.intervals["alpha"]).all()


def test_another_walking_speed_is_flagged(table):
    slower = table.assign(x_m=0.95 * table.x_m, z_m=0.95 * table.z_m)
    assert "1.23 m/s" in cautions_of(fit_cba, read_walks(slower, QUICK))[0]


def test_a_straight_walk_does_not_determine_the_gains():
    ahead = QUICK.changed(task={"target_direction_deg": 0.0, "target_z_m": 2.0})
    assert "do not determine" in cautions_of(fit_cba, simulate_walks("cba", ahead, 10))[0]


def test_a_walker_that_spins_out_of_control_misses_and_is_not_fitted():
    wild = QUICK.changed(task={"duration_s": 30.0}, cba={"b": 1000.0})
    walks = simulate_walks("cba", wild, 3)
    assert walks.success_rate == 0
    with pytest.raises(UserError, match="spin"):
        fit_cba(walks)


def test_a_plan_that_has_not_settled_is_never_used(monkeypatch):
    monkeypatch.setattr("belieflab.observers.locomotion.ilqg._MOST_ITERATIONS", 1)
    fresh = QUICK.changed(seed=77)
    with pytest.raises(UserError, match="no settled plan"):
        simulate_walks("ilqg", fresh)
    with pytest.raises(UserError, match="no settled path"):
        fit_ilqg(simulate_walks("cba", fresh))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: simulate_walks("ilq", QUICK), "Did you mean 'ilqg'"),
        (lambda: simulate_walks("cba", QUICK, 10**9), "whole number from 1"),
        (lambda: fit_cba([simulate_walks("cba", QUICK, 1)]), "argument of its own"),
        (lambda: QUICK.changed(task={"speed": 1.0}), "no setting 'speed'"),
    ],
)
def test_a_wrong_call_names_the_remedy(call, message):
    with pytest.raises(UserError, match=message):
        call()


def test_the_command_writes_a_report_that_follows_its_tables():
    text = succeeds("locomotion", "--out", "out", *each("--set", SMALL))
    success, other, recovery = (
        pd.read_csv(f"out/{name}.csv") for name in ("success", "success_other_reading", "recovery")
    )
    assert list(success) == ["agent", "delay_s", "sigma_o", "sigma_m", "success_rate"]
    assert list(recovery) == ["alpha", "b", "k", "alpha_recovered"]
    settings = load_locomotion_settings(overrides=SMALL)
    pd.testing.assert_frame_equal(success, success_rates(settings))
    assert set(other.motor_reading) == {"printed"}
    assert other.query("agent == 'ilqg' and success_rate < 0.75").sigma_m.tolist() == [0.5, 0.5]

    page = unescape(Path("out/report.html").read_text(encoding="utf-8"))
    for sentence in (
        "× √dt, iLQG succeeds in at least 75% of trials in all 4 cells",
        "as printed, iLQG misses the paper's claim of 75% success in 2 of 4 cells",
        "at 200 ms, 2 with σm = 0.5 and σo = 0.04 to 1",
        "These settings differ",
    ):
        assert sentence in page
        assert sentence in text
    assert re.findall(r'(?:src|href)="(.{5})', page) == ["data:"] * 5
    figures = [path.read_text(encoding="utf-8") for path in Path("out/figures").iterdir()]
    assert ["Simulated data" in figure for figure in figures] == [True] * 5

    fair = pd.read_csv("out/fair_contest.csv")
    assert (fair.cba_fair >= fair.cba_paper - 0.02).all()
    assert fair.cba_fair.min() > fair.cba_paper.min() + 0.3
    assert f"iLQG succeeds in {round(100 * fair.ilqg_fair.mean(), 1):g}% of trials and" in text

    # The settings in the report make it again, here for a task in which the fits fail.
    Path("again.toml").write_text(re.search(r"<pre>(.*)</pre>", page, re.S)[1], encoding="utf-8")
    assert load_locomotion_settings("again.toml") == settings
    changes = each("--set", ["task.duration_s=2.0", "noise.motor_reading=printed"])
    text = succeeds("locomotion", "--out", "out", "--config", "again.toml", *changes)
    assert "mean paths part by over 5 cm" in text
    assert "Some fits may mislead" in Path("out/report.html").read_text(encoding="utf-8")
    assert set(pd.read_csv("out/success_other_reading.csv").motor_reading) == {"sqrt-dt"}


@pytest.mark.parametrize("name", ["report.html", "success.csv"])
def test_the_command_leaves_anothers_files_alone(name):
    content = '<meta name="generator" content="belieflab analyze">'
    Path(name).write_text(content, encoding="utf-8")
    assert command_behind(Path(name)) == "analyze"
    assert "Name another folder" in refusal("locomotion", "--out", ".")
    assert Path(name).read_text(encoding="utf-8") == content


@pytest.mark.parametrize(
    ("pair", "message"),
    [
        ("grid.delay_s=[0.1, 0.15]", "no whole number of steps"),
        ("noise.delay_s=100", "in seconds"),
        ("task.duration_s=2.75", "no whole number of steps"),
        ("task.step_s=0.001", "2700 steps"),
        ("task.target_z_m=0.5", "within reach_m"),
        ("grid.trials=20000", "limit"),
        ("grid.sigma_o=[]", "empty"),
        ("alpha=0.1", "ilqg.alpha"),
    ],
)
def test_wrong_settings_are_refused_before_any_work(pair, message):
    assert message in refusal("locomotion", "--set", pair)
    assert not Path("locomotion").exists()


def test_the_printed_defaults_are_the_defaults():
    assert tomllib.loads(succeeds("locomotion", "--defaults")) == DEFAULTS.model_dump(mode="json")
