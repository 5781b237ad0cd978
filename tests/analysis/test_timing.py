"""The timing analysis, on an observer simulated by other code and on two real people."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from belieflab.analysis.timing import analyze_timing, contrast_effect
from belieflab.analysis.timing.effects import CELL, MOMENTS
from belieflab.analysis.timing.predictions import pooled
from belieflab.analysis.timing.report.text import timing_section
from belieflab.configs.analysis import load_analysis_settings
from belieflab.observers.speed import USUAL_PERCEPTION
from belieflab.records import load_trials
from tests.support import speed_observer as brute
from tests.support.commands import each, simulated_task, succeeds
from tests.support.speed_observer import TRUTH

TASK = "interception-timing"


def as_trials(table, name):
    fixed = {"experiment": TASK, "valid": True, "training": False, "distance_deg": 10.4}
    return table.assign(participant=name, **fixed).reset_index(drop=True)


def test_the_contrast_effect_is_found_with_lapses_and_not_without_a_cause():
    random = np.random.default_rng(2)
    speeds, contrasts = np.tile([3.0, 6.0, 10.0], 80), np.repeat([0.1, 0.8], 120)

    def cohort(delay):
        people = []
        for name in range(60):
            log_s = random.normal(np.log(10.4 / speeds) + delay * (contrasts == 0.1), 0.2)
            log_s[random.integers(240)] = np.log(14)
            table = {"speed_deg_s": speeds, "contrast": contrasts, "response_s": np.exp(log_s)}
            people.append(as_trials(pd.DataFrame(table), str(name)))
        return contrast_effect(pd.concat(people, ignore_index=True))

    none, some = cohort(0.0), cohort(0.15)
    assert (none.p[:-1] < 0.05).sum() <= 7
    assert 53 <= ((some.lower < 0.15) & (some.upper > 0.15))[:-1].sum() < 60
    assert pd.isna(some.participant.iloc[-1])
    assert some.lower.iloc[-1] < 0.15 < some.upper.iloc[-1] < 0.17


def test_pooled_moments_are_those_of_the_presses_thrown_together():
    random, cell = np.random.default_rng(0), pd.MultiIndex.from_tuples([(0.3, 5.0)], names=CELL)
    people = [random.gamma(2, 1, 50), random.normal(5, 2, 20)]

    def moments(values):
        return values.mean(), values.var(), stats.skew(values)

    tables = [pd.DataFrame([moments(own)], cell, MOMENTS) for own in people]
    found = pooled(tables, [pd.Series(len(own), cell) for own in people])
    assert tuple(found.iloc[0]) == pytest.approx(moments(np.concatenate(people)))


@pytest.mark.slow
def test_a_simulated_person_is_recovered_and_predicted_while_others_are_left_out():
    random, name = np.random.default_rng(3), "A"
    good = brute.press_table(TRUTH, 48, random)
    tables = {
        name: good,
        "few": good[:3],
        "same": good.assign(response_s=2.0),
        "asleep": good.assign(response_s=random.uniform(1, 3, len(good))),
    }
    pd.concat(t.assign(participant=n) for n, t in tables.items()).to_csv("presses.csv")
    brute.comparison_table(TRUTH, 30, random).assign(participant=name).to_csv("choices.csv")
    for table, kind in (("presses.csv", TASK), ("choices.csv", "speed-2afc")):
        succeeds("import", table, "--as", kind, "--data", "data", "--value", "source=simulated")
    text = succeeds("analyze", "data", "--out", "out")

    assert "few, the fit to the presses: a fit needs 60 usable trials, not 3" in text
    assert "same, all presses: every response is the same" in text
    assert "asleep, all presses: the responses do not follow the speed" in text
    estimates = pd.read_csv("out/estimates.csv").query("participant == @name")
    estimates = estimates.assign(true=estimates.parameter.map(TRUTH)).dropna(subset="true")
    assert estimates.groupby("model").size().to_dict() == {"presses": 9, "comparisons": 7}
    assert estimates.true.between(estimates.lower, estimates.upper).sum() >= 14
    widths = estimates.query("parameter == 'sigma'")
    assert widths["mean"].tolist() == pytest.approx([TRUTH["sigma"]] * 2, rel=0.1)

    many = brute.press_table(TRUTH, 5000, random).groupby(CELL).response_s.mean()
    delay = np.log(many[0.1] / many[0.8]).mean()
    found = pd.read_csv("out/statistics.csv").query("participant == @name").fillna({"model": ""})
    effects = found.query("statistic == 'contrast_effect' and item == '0.1/0.8'").set_index("model")
    assert effects.value[["", "presses", "comparisons"]].tolist() == pytest.approx(
        [delay] * 3, abs=0.06
    )
    assert found.query("statistic == 'mean_rms_error' and model == 'presses'").p.item() > 0.01
    report = Path("out/report.html").read_text("utf-8")
    assert "sigma ~ " in report
    findings = pd.read_csv("out/findings.csv").query("claim == 'contrast-delay'")
    assert findings.experiment.tolist() == [TASK, "speed-2afc"]
    assert findings.verdict.tolist() == ["open"] * 2
    assert "survives its rivals in 1 of 1 participants" in findings.text.iloc[1]
    assert "follows the mean presses of 1 of 1 participants" in report
    assert len(list(Path("out/figures").glob("timing_*.svg"))) == 5


@pytest.mark.parametrize(
    "design",
    [
        ["phases.main.repeats=1"],
        ["phases.main.repeats=0"],
        [
            *("phases.training-1.repeats=0", "phases.training-2.repeats=0", "speeds_deg_s=[4,8]"),
            *("phases.main.repeats=6", "phases.main.feedback_contrasts=[]"),
        ],
        ["phases.main.repeats=6", "phases.main.contrasts=[0.3]", "speeds_deg_s=[5]"],
    ],
    ids=["a short pilot", "only training", "no feedback", "one stimulus"],
)
def test_thin_designs_still_get_a_report(design):
    simulated_task(TASK, "data", design)
    result = analyze_timing(load_trials("data"))
    assert result.estimates.empty
    assert any("a fit needs 60" in line for line in result.left_out)
    assert timing_section(result, True).findings


@pytest.mark.slow
def test_a_fit_that_has_not_converged_is_withheld():
    simulated_task(TASK, "data", ["phases.main.repeats=5", "speeds_deg_s=[4,8]"])
    overrides = [
        "sampling.chains=2",
        "sampling.draws=10",
        "timing.min_trials=20",
    ]
    result = analyze_timing(load_trials("data"), load_analysis_settings(None, overrides))
    assert len(result.unconverged) == 1
    fitted = result.estimates.query("parameter != 'contrast_delay'")
    assert fitted["mean"].isna().tolist() == [True] * 11
    assert "presses" not in set(result.statistics.model)
    [claim] = result.claims
    assert (claim.verdict, claim.people, claim.withheld) == ("open", 0, 1)


@pytest.mark.slow
def test_two_real_people_are_followed_and_predicted_to_press_later_at_low_contrast(shared_data):
    theirs = ["participant=subject", "ref_speed_deg_s=ref_speed", "test_speed_deg_s=test_speed"]
    columns = each("--column", [*theirs, "test_faster=test_seen_faster"])
    table = shared_data / "speeds_stocker2006.csv"
    succeeds("import", table, "--as", "speed-2afc", "--data", "data", *columns)
    result = analyze_timing(load_trials("data"))
    [claim] = result.claims
    assert (claim.name, claim.verdict, claim.people) == ("contrast-delay", "open", 2)
    assert "2 of 2 participants (1, 2)" in claim.text
    assert "eight or more would decide" in claim.text
    delays, scales = {}, {}
    for person in result.people:
        name, fit = person.name, person.fits["comparisons"]
        found, prediction = fit.following, fit.prediction
        predicted, observed, counts = found.bins.T
        assert np.average(abs(predicted - observed), weights=counts) < 0.025
        assert np.corrcoef(found.matches[:, 1:].T)[0, 1] > 0.85
        assert found.log_likelihoods["observer"] > found.log_likelihoods["blind"] + 300
        delays[name] = prediction.log_ratios(0.1, 0.8).mean(axis=1).to_numpy()
        scales[name] = prediction.scale.mean()
    assert min(*delays["1"][:-1], *delays["2"]) > 0.01
    # As in the paper's figure 3: the bias contracts for the first, and s is 0.9 and 0.8.
    assert delays["1"][-1] < 0.3 * delays["1"][0]
    assert delays["2"][-1] > delays["2"][0]
    assert scales == pytest.approx({"1": 0.9, "2": 0.8}, abs=0.07)
    widths = result.posteriors["comparisons"]["sigma"].sel(participant=["1", "2"])
    widths = widths.mean(["chain", "draw"])
    assert USUAL_PERCEPTION.sigma == pytest.approx(stats.gmean(widths), rel=0.05)
