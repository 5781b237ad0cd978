from pathlib import Path
from unittest.mock import patch

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from belieflab.analysis import convergence_problem, fit
from belieflab.analysis import costs as costs_analysis
from belieflab.analysis.costs import analyze_costs, build_model, optimal_aim, simulate_responses
from belieflab.analysis.costs.describing import log_slope, relative_errors, widening
from belieflab.analysis.costs.effort import effort_verdict
from belieflab.analysis.costs.likelihood import densities
from belieflab.analysis.costs.report.text import costs_section
from belieflab.analysis.costs.series import split_into_series
from belieflab.analysis.libraries import az, pm, pytensor
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.support.commands import each, refusal, succeeds

ASSUMED = load_analysis_settings(overrides=["costs.sigma_p=0.05"])
CASES = Path(__file__).parent / "cost_cases"
PUCK_COLUMNS = (
    "participant=Subject condition=Condition phase=Phase trial=Trial puck=Puck mass_kg=Mass "
    "distance_m=DistToTarget press_s=PressTime slide_m=DistMoved"
)


def trials(alpha=2.0, beta=0.6, sigma_a=0.15, count=120, seed=0, **labels):
    target = np.random.default_rng(seed + 100).uniform(0.8, 4.8, count)
    response = simulate_responses(target, alpha, beta, 0.05, sigma_a, seed)
    return pd.DataFrame({"target": target, "response": response} | labels)


def sampled(target, response):
    fitted = fit(
        build_model(pd.DataFrame({"target": target, "response": response}), "thesis", ASSUMED)
    )
    assert convergence_problem(fitted) is None
    return fitted


def described(result):
    """The report's text, without the time that its figures take."""
    with patch("belieflab.analysis.costs.report.text.draw_all"):
        section = costs_section(result, simulated=True)
    return section, " ".join(f"{one.headline} {one.text}" for one in section.findings)


def written(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"), dtype={"participant": str})


def thesis_density(target, response, alpha, beta, sigma_p, sigma_a, lapse):
    """The density of the log response, with each aim looked up by itself."""
    centre = np.log(optimal_aim(target, alpha, beta, sigma_p, sigma_a)) + sigma_a**2
    wild = stats.t.pdf(np.log(response), 3)
    aimed = np.where(np.isnan(centre), wild, stats.norm.pdf(np.log(response), centre, sigma_a))
    return lapse * wild + (1 - lapse) * aimed


@pytest.fixture(scope="module")
def one_person():
    return trials(), analyze_costs(trials())


@pytest.mark.parametrize("costs", [(0.5, 0.62), (1.0, 0.9), (3.0, 0.55)])
def test_the_likelihoods_are_those_of_the_equations(costs):
    random = np.random.default_rng(0)
    target = np.exp(random.uniform(-1, 1, 200))
    response = target * random.lognormal(-0.2, 0.25, 200)
    logs = np.log(response)[None]
    expected = thesis_density(target, response, *costs, 0.1, 0.2, 0.03)
    found = densities(np.array([[*costs, 0.2, 0.1, 0, 0.03]]), np.log(target)[None] + 0.1**2, logs)
    np.testing.assert_allclose(found[0], expected, rtol=0.02)

    # The actor's percept is log-normal too, so it aims as the thesis model would for its mode.
    noise = np.linspace(-5, 5, 401)[:, None]
    weight = 0.15**2 / (0.15**2 + 0.1**2)
    middle = weight * (np.log(target) + 0.1 * noise) + (1 - weight) * np.log(1.2)
    width = (0.15**-2 + 0.1**-2) ** -0.5
    given = thesis_density(np.exp(middle - width**2), response, *costs, width, 0.2, 0.03)
    row = np.array([[*costs, 0.2, width, weight * 0.1, 0.03]])
    found = densities(row, middle[200][None], logs)[0]
    errors = np.log(found / (softmax(-(noise**2) / 2) * given).sum(0))
    assert np.median(abs(errors)) < 0.002
    assert abs(errors).mean() < 0.01


@pytest.mark.slow
def test_the_posterior_and_the_evidence_are_those_of_a_grid():
    levels = np.linspace(0.4, 1.9, 6)
    response = simulate_responses(np.repeat(levels, 25), 0.5, 0.85, 0.05, 0.3).reshape(6, 25)
    fitted = sampled(np.repeat(levels, 25), response.ravel())

    def cells(low, high, count):
        return low + (np.arange(count) + 0.5) * (high - low) / count

    axes = cells(np.log(0.1), np.log(8), 40), cells(0.45, 1, 70), cells(0.22, 0.4, 15)
    log_alpha, beta, sigma = (own[..., None] for own in np.ix_(*axes))
    shares = cells(0, 1, 10)
    lapse = stats.beta.ppf(shares**2, 1, 30)  # Crowded where the posterior lies.
    log_density = (
        stats.truncnorm.logpdf(log_alpha, np.log(0.1), np.log(8))
        + stats.beta.logpdf(beta, 10, 2)
        + stats.lognorm.logpdf(sigma, 1, scale=np.exp(-1.6))
        + np.log(2 * shares / 10)
    )
    for target, own in zip(levels, response, strict=True):
        centre = np.log(optimal_aim(target, np.exp(log_alpha), beta, 0.05, sigma)) + sigma**2
        for y, wild in zip(np.log(own), stats.t.pdf(np.log(own), 3), strict=True):
            aimed = np.nan_to_num(stats.norm.pdf(y, centre, sigma), nan=wild)
            log_density = log_density + np.log(lapse * wild + (1 - lapse) * aimed)
    cell = np.prod([own[1] - own[0] for own in axes])
    assert float(fitted.sample_stats["log_marginal_likelihood"].mean()) == pytest.approx(
        logsumexp(log_density) + np.log(cell), abs=0.1
    )
    for index, (name, back) in enumerate(
        (("alpha", np.exp), ("beta_scaled", abs), ("sigma_a", abs))
    ):
        marginal = softmax(log_density).sum(tuple({0, 1, 2, 3} - {index}))
        tops = back(axes[index] + (axes[index][1] - axes[index][0]) / 2)
        drawn = (fitted.posterior[name].to_numpy().reshape(-1, 1) < tops).mean(axis=0)
        assert abs(drawn - marginal.cumsum()).max() < 0.05, name


@pytest.mark.slow
@pytest.mark.parametrize("name", ["thesis", "actor", "gain"])
def test_a_model_predicts_before_and_after_its_fit_and_gives_what_is_reported(name, one_person):
    table, result = one_person
    model = build_model(table, name)
    with model, pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        before = pm.sample_prior_predictive(20, var_names=["log_response"], random_seed=0)
        fitted = fit(model)
        few = fitted.sel(draw=slice(None, None, 30))
        after = pm.sample_posterior_predictive(few, progressbar=False, random_seed=0)
        own = pm.compute_log_likelihood(few, extend_inferencedata=False, progressbar=False)
    assert np.isfinite(before.prior_predictive["log_response"]).all()
    np.testing.assert_allclose(own["log_response"], few.log_likelihood["log_response"], atol=1e-6)
    predicted = after.posterior_predictive["log_response"]
    assert float((predicted < fitted.observed_data["log_response"]).mean()) == pytest.approx(
        0.5, abs=0.05
    )
    checks = result.fits[0].checks(name)
    assert az.loo(fitted).elpd_loo == pytest.approx(checks.elpd.sum(), abs=0.7)
    shortest = np.quantile(predicted.isel(trial=0), [0.25, 0.75])
    np.testing.assert_allclose(checks.predicted[[1, 3], 0], shortest, atol=0.08)


@pytest.mark.slow
def test_five_percent_of_wild_responses_hardly_move_the_motor_noise():
    target, response = (trials(0.5, 0.95, 0.3, count=400) / 2.8).to_numpy().T
    wild = response.copy()
    wild[:20] = np.exp(np.random.default_rng(0).uniform(np.log(0.02), np.log(20), 20))
    clean, spoilt = (
        float(sampled(target, own).posterior["sigma_a"].mean()) for own in (response, wild)
    )
    assert np.log(wild / target).std() > 1.5 * np.log(response / target).std()
    assert spoilt == pytest.approx(clean, rel=0.1)


@pytest.mark.slow
def test_neither_the_unit_nor_the_order_of_rows_matters_and_beta_is_in_the_tables_unit(one_person):
    table, seconds = one_person
    milliseconds = analyze_costs(1000 * table.sample(frac=1, random_state=0))
    free = "parameter not in ('beta', 'prior_median')"
    pd.testing.assert_frame_equal(seconds.estimates.query(free), milliseconds.estimates.query(free))
    np.testing.assert_allclose(1000 * seconds.predictions.q50, milliseconds.predictions.q50)

    thesis = seconds.estimates.query("model == 'thesis'").set_index("parameter")
    for name, truth in {"alpha": 2, "beta": 0.6, "total_noise": 0.15}.items():
        assert thesis.lower[name] < truth < thesis.upper[name]
    aims = [
        optimal_aim(2.0 * factor, own["alpha"][0, :50], own["beta"][0, :50], 0.05, 0.15) / factor
        for factor, result in ((1, seconds), (1000, milliseconds))
        for own in [result.fits[0].draws["thesis"]]
    ]
    np.testing.assert_allclose(*aims, rtol=1e-4)
    predicted = seconds.predictions.query("model == 'thesis'")
    true_median = optimal_aim(predicted.target, 2, 0.6, 0.05, 0.15) * np.exp(0.15**2)
    np.testing.assert_allclose(predicted.q50, true_median, rtol=0.08)
    assert seconds.claims[0].verdict == "open"


@pytest.mark.slow
def test_each_figure_is_a_function_of_the_fits(one_person):
    for name in (
        "conditions",
        "cost_curves",
        "cost_map",
        "evidence",
        "responses",
        "weber_fractions",
    ):
        assert getattr(costs_analysis, f"plot_{name}")(one_person[1].fits).axes[0].lines


@pytest.mark.slow
def test_a_steep_cost_of_errors_is_not_passed_off_as_effort():
    alpha = analyze_costs(trials(7.0, 1.0, 0.3), ASSUMED).estimates.query("parameter == 'alpha'")
    alpha = alpha.set_index("model")
    assert alpha.upper["thesis"] < 3
    assert alpha.lower["thesis_averaged"] < 7 < alpha.upper["thesis_averaged"]


@pytest.mark.slow
@pytest.mark.parametrize(("name", "gain"), [("gain07", 0.7), ("gain14", 1.4)])
def test_a_constant_gain_is_not_passed_off_as_effort(name, gain):
    result = analyze_costs(pd.read_csv(CASES / f"{name}.csv"))
    [claim] = result.claims
    assert (claim.name, claim.verdict, claim.people) == ("effort", "open", 1)
    assert "To decide, vary" in claim.text
    assert "The gain model fits" in claim.check
    found = result.estimates.dropna(subset="participant").query(
        "model == 'gain' and parameter == 'gain'"
    )
    assert found["mean"].item() == pytest.approx(gain, rel=0.05)


@pytest.mark.slow
def test_of_a_bayesian_observer_only_the_total_noise_and_the_shrinkage_are_shown():
    random = np.random.default_rng(0)
    target = random.lognormal(0, 0.3, 200)
    response = (target * random.lognormal(0, 0.15, 200)) ** 0.8 * random.lognormal(0, 0.07, 200)
    result = analyze_costs(pd.DataFrame({"target": target, "response": response}))
    section, text = described(result)
    shown, *details = section.tables
    assert shown.header == ["Series", "Gain", "Shrinkage", "Total noise"]
    assert [one.title for one in details] == ["Evidence", "Plain statistics"]
    for cell, truth in zip(shown.rows[0][1:], (1, 0.2, np.hypot(0.12, 0.07)), strict=True):
        lower, upper = map(float, cell.strip("]").partition("[")[2].split(","))
        assert lower - 0.005 <= truth <= upper + 0.005
    assert "outside the targets" not in text
    sigma_a = result.estimates.query("model == 'actor_averaged' and parameter == 'sigma_a'")
    assert sigma_a.lower.item() < 0.07 < sigma_a.upper.item()


def test_effort_is_contradicted_only_by_enough_people_who_overshoot():
    def people(gains):
        parts = [
            trials(2, 1, seed=n, participant=n).eval(f"response = {gain} * response")
            for n, gain in enumerate(gains)
        ]
        return split_into_series(pd.concat(parts), 20)[0]

    over = people([1.3, 1.4, 1.5, 1.4])
    assert effort_verdict(over) == "contradicted"
    assert effort_verdict(over, withheld=2) == "open"
    assert effort_verdict(people([0.7, 0.6, 0.7, 0.8])) == "open"


def test_drift_widens_intervals_where_the_trials_are_numbered():
    steady = trials(2, 1, trial=np.arange(120))
    drifting = steady.assign(response=steady.response * np.linspace(0.8, 1.2, 120))
    tables = (
        steady,
        drifting,
        drifting.sample(frac=1, random_state=0),
        drifting.drop(columns="trial"),
    )
    none, wider, shuffled, unknown = (widening(split_into_series(own, 20)[0][0]) for own in tables)
    assert none == unknown == 1
    assert wider == shuffled > 2


def test_a_series_too_short_to_fit_has_its_plain_statistics_in_the_report():
    table = pd.DataFrame({"target": [1.0, 2.0, 4.0], "response": [0.9, 1.8, 3.6]})
    [plain] = described(analyze_costs(table))[0].tables
    assert plain.rows[0][:3] == ["all", "3", "-10.0%"]


@pytest.mark.parametrize(
    ("pairs", "assumed"),
    [
        ([], None),
        (["sigma_p=0.1"], 0.1),
        (["infer_sigma_p=false"], 0.05),
        (["sigma_p=0.05", "infer_sigma_p=true"], None),
    ],
)
def test_the_perceptual_noise_is_assumed_only_on_request(pairs, assumed):
    settings = load_analysis_settings(overrides=[f"costs.{pair}" for pair in pairs])
    assert settings.costs.assumed_sigma_p == assumed


@pytest.mark.slow
def test_a_study_with_two_conditions_and_some_odd_participants():
    label = "=<script>"
    parts = [
        trials(2, *own, seed=seed, participant=f"p{seed % 2}", condition=condition)
        for seed, (condition, *own) in enumerate(
            [("heavy", 0.55, 0.2)] * 2 + [(label, 1.0, 0.1)] * 2
        )
    ]
    parts += [trials(count=3, participant="few"), trials(participant="same").assign(response=2.0)]
    parts += [(trials() * 1000).assign(participant="ms")]
    table = pd.concat(parts).fillna({"condition": "heavy"}).assign(source="simulated")
    table.to_csv("table.csv", index=False)
    succeeds("import", "table.csv", "--as", "production")
    text = succeeds("analyze", "--out", "out")
    assert "(simulated data)" in text
    report = Path("out/report.html").read_text(encoding="utf-8")
    assert "2 of 2 people fall short of the target on average (heavy)" in report
    assert list(written("out", "findings").verdict) == ["open", "open"]
    assert "few, heavy: only 3 valid trials" in text
    assert "same, heavy: nearly all responses are the same" in text
    assert "ms, heavy: the typical target is" in text
    effort = written("out", "comparisons").query("model_b == 'no_effort' and participant.notna()")
    assert list(effort.log_bf > 0) == list(effort.condition == "heavy")
    paired = written("out", "statistics").query("statistic == 'difference_sigma_a'")
    paired = paired.query("model == 'thesis' and participant.notna()")
    assert list(paired["item"]) == [f"'{label} - heavy"] * 2
    spread = [
        np.log(own.response / optimal_aim(own.target, 2, beta, 0.05, 0.15)).std()
        for own, beta in zip(parts, (0.55, 0.55, 1, 1), strict=False)
    ]
    assert list(paired.value) == pytest.approx(np.subtract(spread[2:], spread[:2]), abs=0.01)
    assert "<script" not in report
    assert "Fitting" not in succeeds("analyze", "--out", "out")
    assert "would be overwritten" in refusal("design", "--out", "out")


def test_one_wild_response_is_named_and_moves_no_mean_or_slope():
    clean = trials(count=30)
    spoilt = pd.concat([clean, pd.DataFrame({"target": [1.0], "response": [9999.0]})])
    ([one], none), ([other], [note]) = (split_into_series(own, 20) for own in (clean, spoilt))
    assert not none
    assert "lapses: 1 of 31" in note
    assert relative_errors(other).mean() == pytest.approx(
        (clean.response / clean.target).mean() - 1
    )
    assert log_slope(*other.usual) == log_slope(one.target, one.response)


@pytest.mark.slow
def test_a_fit_that_does_not_converge_is_withheld():
    settings = load_analysis_settings(overrides=["sampling.draws=10", "sampling.chains=2"])
    result = analyze_costs(trials(count=20), settings)
    assert len(result.unconverged) == 5
    assert result.estimates["mean"].isna().all()
    assert result.comparisons.empty
    assert "withheld" in result.claims[0].text


def test_tables_that_would_mislead_are_named():
    with pytest.raises(UserError, match="needs the columns response"):
        analyze_costs(trials().drop(columns="response"))
    for table, cause in (
        (trials().eval("response = 100 * response"), "Give both in one unit"),
        (trials().eval("response = target"), "repeat the targets"),
        (trials(phase="Warm-up"), "120 practice trials"),
    ):
        series, notes = split_into_series(table, 20)
        assert not series
        assert cause in notes[0]


@pytest.mark.slow
def test_the_actor_captures_the_central_tendency_of_real_intervals(shared_data):
    table = pd.read_csv(shared_data / "intervals_acerbi2012.csv").query("subject == 13")
    table.iloc[::4].drop(columns=["run", "trial"]).to_csv("intervals.csv", index=False)
    columns = ["participant=subject", "target=interval_s", "response=response_s"]
    succeeds("import", "intervals.csv", "--as", "production", *each("--column", columns))
    text = succeeds("analyze", "--out", "out", "--set", "costs.sigma_p=0.05")
    assert written("out", "comparisons").query("model_a == 'actor'").elpd_diff.min() > 10
    assert "Withheld" not in text
    slopes = written("out", "statistics").query("statistic.str.endswith('log_slope')")
    slopes = slopes.set_index(slopes.model.fillna("data")).value
    assert slopes["actor"] == pytest.approx(slopes["data"], abs=0.04)
    assert slopes["thesis"] > slopes["data"] + 0.2


@pytest.mark.slow
def test_the_tutorial_leads_from_a_raw_psychopy_file_to_a_converged_report(shared_data):
    options = [*each("--column", ["target=duration", "response=rpr_duration"])]
    options += ["--where", "cue=reproduction", "--value", "participant=P01"]
    succeeds("import", shared_data / "psychopy_raw_wu2025.csv", "--as", "production", *options)
    assert "Withheld" not in succeeds("analyze", "--out", "out", "--set", "costs.sigma_p=0.05")
    estimates = written("out", "estimates").dropna(subset="r_hat")
    assert {"thesis", "actor"} < set(estimates.model)
    assert estimates.query("parameter == 'sigma_a'").r_hat.max() <= 1.01
    assert "learned prior lies outside the targets" in Path("out/report.html").read_text("utf-8")


def test_fourteen_of_sixteen_people_undershoot_with_the_heavier_puck(shared_data):
    source, columns = (
        shared_data / "pucks_neupaertl2020.csv",
        each("--column", PUCK_COLUMNS.split()),
    )
    succeeds("import", source, "--as", "puck-keyboard", *columns, "--where", "Phase=2")
    series, _ = split_into_series(load_trials("data"), 20)
    short_m = [np.mean(s.target - s.response) for s in series if s.level == "heavier puck"]
    under_m = [m for m in short_m if m > 0]
    assert (len(short_m), len(under_m)) == (16, 14)
    assert (min(under_m), max(under_m)) == pytest.approx((0.02, 0.78), abs=0.005)
