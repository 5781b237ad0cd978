from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from belieflab.analysis.costs import analyze_costs, optimal_aim, simulate_responses
from belieflab.analysis.costs.describing import log_slope, relative_errors
from belieflab.analysis.costs.fit import Variant
from belieflab.analysis.costs.fitting import left_one_out, sample_variant
from belieflab.analysis.costs.likelihood import densities
from belieflab.analysis.costs.model import as_data
from belieflab.analysis.costs.series import split_into_series
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.support.commands import each, refusal, succeeds

SETTINGS = load_analysis_settings()
THESIS = Variant(actor=False, effort=True, sigma_p=0.05)
PUCK_COLUMNS = (
    "participant=Subject condition=Condition phase=Phase trial=Trial puck=Puck mass_kg=Mass "
    "distance_m=DistToTarget press_s=PressTime slide_m=DistMoved"
)


def trials(alpha=2.0, beta=0.6, sigma_a=0.15, count=120, seed=0, **labels):
    target = np.random.default_rng(seed + 100).uniform(0.8, 4.8, count)
    response = simulate_responses(target, alpha, beta, 0.05, sigma_a, seed)
    return pd.DataFrame({"target": target, "response": response} | labels)


def sampled(target, response, variant=THESIS):
    given = (SETTINGS.costs.priors, SETTINGS.sampling, np.random.default_rng(0))
    fit = sample_variant(variant, np.log(target), np.log(response), *given)
    assert fit.posterior.problem is None
    return fit


def written(folder, name):
    return pd.read_csv(Path(folder, f"{name}.csv"), dtype={"participant": str})


def thesis_density(target, response, alpha, beta, sigma_p, sigma_a, lapse):
    """The density of the log response, with each aim looked up by itself."""
    centre = np.log(optimal_aim(target, alpha, beta, sigma_p, sigma_a)) + sigma_a**2
    wild = stats.t.pdf(np.log(response), 3)
    aimed = np.where(np.isnan(centre), wild, stats.norm.pdf(np.log(response), centre, sigma_a))
    return lapse * wild + (1 - lapse) * aimed


@pytest.mark.parametrize("costs", [(0.5, 0.62), (1.0, 0.9), (3.0, 0.55)])
def test_the_likelihoods_are_those_of_the_equations(costs):
    random = np.random.default_rng(0)
    target = np.exp(random.uniform(-1, 1, 200))
    response = target * random.lognormal(-0.2, 0.25, 200)
    data, row = as_data(np.log(target), np.log(response)), (*costs, 0.1, 0.2, 0.03)
    expected = thesis_density(target, response, *row)
    np.testing.assert_allclose(densities(np.array([*row, 1, 0]), *data), expected, rtol=0.02)

    # The actor's percept is log-normal too, so it aims as the thesis model would for its mode.
    noise = np.linspace(-5, 5, 401)[:, None]
    weight = 0.15**2 / (0.15**2 + 0.1**2)
    middle = weight * (np.log(target) + 0.1 * noise) + (1 - weight) * np.log(1.2)
    width = (0.15**-2 + 0.1**-2) ** -0.5
    given = thesis_density(np.exp(middle - width**2), response, *costs, width, 0.2, 0.03)
    errors = np.log(
        densities(np.array([*row, 1.2, 0.15]), *data) / (softmax(-(noise**2) / 2) * given).sum(0)
    )
    assert np.median(abs(errors)) < 0.002
    assert abs(errors).mean() < 0.01


def test_the_posterior_and_the_evidence_are_those_of_a_grid():
    levels = np.linspace(0.4, 1.6, 6)
    response = simulate_responses(np.repeat(levels, 25), 0.5, 0.85, 0.05, 0.3).reshape(6, 25)
    fit = sampled(np.repeat(levels, 25), response.ravel())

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
    assert fit.log_evidence == pytest.approx(logsumexp(log_density) + np.log(cell), abs=0.1)
    for index, (name, back) in enumerate((("alpha", np.exp), ("beta", abs), ("sigma_a", abs))):
        marginal = softmax(log_density).sum(tuple({0, 1, 2, 3} - {index}))
        tops = back(axes[index] + (axes[index][1] - axes[index][0]) / 2)
        drawn = (fit.posterior.draws[name, ""].reshape(-1, 1) < tops).mean(axis=0)
        assert abs(drawn - marginal.cumsum()).max() < 0.05, name


def test_a_left_out_score_is_the_ratio_of_two_evidences():
    table = trials(count=25) / 2.8
    table.loc[0, "response"] *= 1.35
    whole, rest = (sampled(*own.to_numpy().T) for own in (table, table[1:]))
    scores, shaky = left_one_out(whole.rows, *np.log(table).to_numpy().T)
    assert scores[0] == pytest.approx(whole.log_evidence - rest.log_evidence, abs=0.15)
    assert shaky == 0


def test_five_percent_of_wild_responses_hardly_move_the_motor_noise():
    target, response = (trials(0.5, 0.95, 0.3, count=400) / 2.8).to_numpy().T
    wild = response.copy()
    wild[:20] = np.exp(np.random.default_rng(0).uniform(np.log(0.02), np.log(20), 20))
    clean, spoilt = (sampled(target, own).posterior.summaries for own in (response, wild))
    assert np.log(wild / target).std() > 1.5 * np.log(response / target).std()
    assert spoilt["sigma_a", ""]["mean"] == pytest.approx(clean["sigma_a", ""]["mean"], rel=0.1)


def test_seconds_and_milliseconds_give_one_answer_and_beta_is_in_the_tables_unit():
    seconds, milliseconds = (analyze_costs(trials() * factor) for factor in (1, 1000))
    free = "parameter not in ('beta', 'prior_median')"
    pd.testing.assert_frame_equal(seconds.estimates.query(free), milliseconds.estimates.query(free))
    np.testing.assert_allclose(1000 * seconds.predictions.q50, milliseconds.predictions.q50)

    thesis = seconds.estimates.query("model == 'thesis'").set_index("parameter")
    for name, truth in {"alpha": 2, "beta": 0.6, "sigma_a": 0.15}.items():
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


def test_a_steep_cost_of_errors_is_not_passed_off_as_effort():
    alpha = analyze_costs(trials(7.0, 1.0, 0.3)).estimates.query("parameter == 'alpha'")
    alpha = alpha.set_index("model")
    assert alpha.upper["thesis"] < 3
    assert alpha.lower["thesis_averaged"] < 7 < alpha.upper["thesis_averaged"]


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
    assert "2 of 2 people fall short of the target on average (heavy)" in text
    assert "Effort clearly matters in 2 of 4" in text
    assert "few, heavy: only 3 valid trials" in text
    assert "same, heavy: nearly all responses are the same" in text
    assert "ms, heavy: the typical target is" in text
    effort = written("out", "comparisons").query("model_a == 'effort' and participant.notna()")
    assert list(effort.log_bf > 0) == list(effort.condition == "heavy")
    paired = written("out", "statistics").query("statistic == 'difference_sigma_a'")
    paired = paired.query("model == 'thesis' and participant.notna()")
    assert list(paired["item"]) == [f"'{label} - heavy"] * 2
    spread = [
        np.log(own.response / optimal_aim(own.target, 2, beta, 0.05, 0.15)).std()
        for own, beta in zip(parts, (0.55, 0.55, 1, 1), strict=False)
    ]
    assert list(paired.value) == pytest.approx(np.subtract(spread[2:], spread[:2]), abs=0.01)
    assert "<script" not in Path("out/report.html").read_text(encoding="utf-8")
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


def test_a_fit_that_does_not_converge_is_withheld():
    settings = load_analysis_settings(overrides=["sampling.draws=10", "sampling.chains=2"])
    result = analyze_costs(trials(count=20), settings)
    assert len(result.unconverged) == 5
    assert result.estimates["mean"].isna().all()
    assert result.comparisons.empty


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


def test_the_actor_captures_the_central_tendency_of_real_intervals(shared_data):
    columns = ["participant=subject", "target=interval_s", "response=response_s"]
    source = shared_data / "intervals_acerbi2012.csv"
    succeeds(
        "import", source, "--as", "production", *each("--column", columns), "--where", "subject=13"
    )
    text = succeeds("analyze", "--out", "out")
    assert "The actor model predicts better" in text
    assert "Withheld" not in text
    slopes = written("out", "statistics").query("statistic.str.endswith('log_slope')")
    slopes = slopes.set_index(slopes.model.fillna("data")).value
    assert slopes["actor"] == pytest.approx(slopes["data"], abs=0.04)
    assert slopes["thesis"] > slopes["data"] + 0.2


def test_the_tutorial_leads_from_a_raw_psychopy_file_to_a_converged_report(shared_data):
    options = [*each("--column", ["target=duration", "response=rpr_duration"])]
    options += ["--where", "cue=reproduction", "--value", "participant=P01"]
    succeeds("import", shared_data / "psychopy_raw_wu2025.csv", "--as", "production", *options)
    assert "Withheld" not in succeeds("analyze", "--out", "out")
    estimates = written("out", "estimates").dropna(subset="r_hat")
    assert {"thesis", "actor"} < set(estimates.model)
    assert estimates.r_hat.max() <= 1.01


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
