"""The psychometric analysis: its numbers, how it reads a task, and what it says without one."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, ndtr

from belieflab.analysis.base import load_analyses
from belieflab.analysis.psychometric import analyze_psychometric, build_model
from belieflab.analysis.psychometric.function import log_density
from belieflab.analysis.psychometric.reading import TaskColumns
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.records.session import read_session
from tests.support.commands import each, succeeds
from tests.support.own_tasks import write_task

LEVELS = np.repeat(np.linspace(1, 7, 7), 40)
RISING = ndtr(LEVELS - 4)
DETECTION = """
class Detection(Task):
    class Settings(Protocol):
        repeats: int = 100

    class Columns(Trial):
        size: int = column("Of the patch.")
        contrast: float = level("Of the patch.")
        side: str = choice("The answer.")
        correct: bool = column("Whether it was right.")

    def conditions(self):
        return [{"size": 1}, {"size": 2}]

    def adaptive(self):
        return Staircase(start=0.3, factor=[2, 1.3], lowest=0.001, highest=1)

    def trial(self):
        answer = yield WaitForChoice(Cross())
        return {"side": answer.choice, "correct": answer.choice == "left"}

    def simulate(self, contrast, size, random, threshold=0.05):
        seen = contrast * random.lognormal(0, 0.5) > threshold / size
        correct = seen or random.uniform() < 0.5
        return {"side": random.choice(["left", "right"]), "correct": correct}
"""


def answers(chances, levels=LEVELS, seed=0, **columns):
    random = np.random.default_rng(seed)
    table = {"participant": "A", "level": levels, "choice": random.random(len(levels)) < chances}
    return pd.DataFrame(table | columns).sample(frac=1, random_state=seed, ignore_index=True)


def stating(*pairs):
    return load_analysis_settings(overrides=[f"psychometric.{pair}" for pair in pairs])


def analysed(trials, *pairs, **options):
    return analyze_psychometric(trials, stating(*pairs), **options)


def people(estimates):
    return estimates.dropna(subset="participant")


def row(result, parameter):
    [own] = people(result.estimates).query("parameter == @parameter").to_dict("records")
    return own["mean"], own["lower"], own["upper"]


def test_it_agrees_with_psignifit(shared_data):
    counts = pd.read_csv(shared_data / "psychometric_psignifit.csv").itertuples(index=False)
    rows = [(level, trial < right) for level, right, total in counts for trial in range(total)]
    result = analysed(pd.DataFrame(rows, columns=["level", "choice"]).assign(participant="A"))
    assert result.readings[0].model == "forced-choice"
    assert row(result, "threshold") == pytest.approx((0.004646, 0.004251, 0.004932), rel=0.025)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "floor", "falls"),
    [("forced-choice", 0.25, False), ("log-yes-no", None, False), ("log-comparison", 0.0, True)],
)
def test_the_grid_has_the_models_density(model, floor, falls):
    trials = answers(0.5, np.array([0, 0.5, 1, 1, 2, 4, 9.0]))
    settings = stating("alternatives=4", f"falls={str(falls).lower()}")
    built = build_model(trials, model, settings)
    logp = built.compile_logp(jacobian=False, mode="FAST_COMPILE")
    with np.errstate(divide="ignore"):
        x = np.log(trials.level.to_numpy()) if "log" in model else trials.level.to_numpy()
    counts = (-x if falls else x, trials.choice.to_numpy(float), np.ones(7))
    for point in np.random.default_rng(0).uniform(0.02, 0.35, (3, len(built.free_RVs))):
        values = {
            built.rvs_to_values[one].name: (
                built.rvs_to_transforms[one]
                .forward(np.array(value), *one.owner.inputs)
                .eval(mode="FAST_COMPILE")
            )
            for one, value in zip(built.free_RVs, point, strict=True)
        }
        priors = settings.psychometric.function_priors
        ours = log_density(counts, floor, priors, *map(np.asarray, point))
        assert ours == pytest.approx(logp(values), abs=1e-5)


def test_the_grid_has_the_posterior_that_weighted_random_points_have():
    trials = answers(0.15 + 0.8 * RISING).head(120)
    result, random = analysed(trials, "kind=yes-no"), np.random.default_rng(0)
    points = random.uniform([2, -2.5, 0, 0], [6.5, 1.5, 0.4, 0.6], (300_000, 4)).T
    counts = trials.groupby("level").choice.agg(["sum", "size"]).reset_index().to_numpy(float).T
    weights = np.exp(log_density(counts, None, stating().psychometric.function_priors, *points))
    points[1] = np.exp(-points[1])
    for name, values in zip(("threshold", "slope", "lapse", "false_alarm"), points, strict=True):
        ends = np.quantile(values, [0.025, 0.975], weights=weights, method="inverted_cdf")
        assert row(result, name)[1:] == pytest.approx(ends, abs=0.08 * np.ptp(ends))


def sides(trials, names=("left", "right")):
    return trials.assign(choice=np.where(trials.choice, names[1], names[0]))


def with_correct(trials, options, wanted):
    """Turn successes into choices of the wanted option, or of the next one."""
    place = (wanted + ~trials.choice) % len(options)
    return trials.assign(choice=np.array(options)[place], correct=trials.choice)


@pytest.mark.parametrize(
    ("trials", "model", "success", "threshold"),
    [
        (answers(0.1 + 0.88 * RISING), "yes-no", "choice", 4),
        (sides(answers(RISING), ("0", "1.0")), "yes-no", "choice", 4),
        (answers(0.5 + 0.49 * RISING), "forced-choice", "choice", 4),
        (answers(1 - 0.5 * RISING), "forced-choice", "choice", 4),
        (answers(RISING, LEVELS - 3), "comparison", "choice", 1),
        (answers(0.05 + 0.95 * RISING, 2**LEVELS), "log-yes-no", "choice", 16),
        (
            sides(answers(expit(1.7 * (LEVELS - 4))), ("Short", "long")),
            "comparison",
            "choice = long",
            4,
        ),
        (
            with_correct(answers(0.25 + 0.75 * RISING), list("abcd"), np.arange(280)),
            *("forced-choice", "correct", 4),
        ),
        (
            sides(answers(RISING)).eval("correct = (choice == 'right') == (level > 4.5)"),
            *("comparison", "choice = right", 4),
        ),
    ],
)
def test_a_task_that_declares_nothing_is_read_by_its_trials(trials, model, success, threshold):
    result = analysed(trials)
    assert (result.readings[0].model, result.readings[0].success) == (model, success)
    assert row(result, "threshold")[0] == pytest.approx(threshold, rel=0.2)
    assert result.cautions == []


@pytest.mark.parametrize(
    ("trials", "stated", "words", "bound"),
    [
        (answers(1.0), ["kind=forced-choice"], "threshold is under 1:", (np.nan, 1)),
        (answers(1.0), ["kind=forced-choice", "falls=true"], "is over 7:", (7, np.nan)),
        (answers(ndtr((LEVELS - 8) / 2)), ["kind=comparison"], "is over 7:", (7, np.nan)),
        (answers(0.5), ["kind=forced-choice"], "not clearly better than guesses", None),
        (answers(0.7), ["kind=comparison"], "do not clearly follow the level", None),
        (answers(1.0), ["kind=yes-no"], "100% of the answers were the same", None),
        (answers(0.5 - RISING / 2), ["kind=forced-choice"], "keys were reversed", None),
        (answers(1 - RISING), ["falls=false"], "got rarer as the level grew", None),
        (answers(0.7, LEVELS * 0 + 2), [], "the level did not vary", None),
        (answers(RISING).head(19), [], "needs 20 valid trials, not 19", None),
        (answers(1).assign(choice=LEVELS), [], "must have two values, and has 7", None),
        (answers(RISING, LEVELS - 3), ["scale=log"], "negative levels", None),
        (answers(RISING), ["by=sise"], "no column 'sise'", None),
    ],
)
def test_without_an_estimate_there_is_a_bound_or_a_true_reason(trials, stated, words, bound):
    result = analysed(trials, *stated)
    [reason] = result.left_out
    assert words in reason
    assert result.estimates["mean"].isna().all()
    expected = np.reshape([bound] if bound else [], (-1, 2))
    np.testing.assert_array_equal(people(result.estimates)[["lower", "upper"]], expected)


def test_a_step_has_a_threshold_and_only_a_bound_on_its_slope():
    result = analysed(answers(1.0 * (LEVELS > 4.5)), "kind=comparison")
    assert 4 < row(result, "threshold")[0] < 5
    mean, lower, upper = row(result, "slope")
    assert np.isnan([mean, upper]).all()
    assert lower > 2


def test_the_checks_find_a_wrong_shape_a_drift_and_a_column_that_was_pooled():
    dip = answers(np.where(LEVELS == 6, 0.4, RISING))
    assert "does not fit" in " ".join(analysed(dip, "kind=comparison").cautions)
    size = np.arange(280) % 2
    shifted = answers(ndtr(LEVELS - 3.25 - 1.5 * size), size=size, hand=np.arange(280) // 2 % 2)
    tasks = {"": TaskColumns(others=("size", "hand"))}
    [caution] = analysed(shifted, "kind=comparison", tasks=tasks).cautions
    assert "differs with 'size'" in caution
    apart = analysed(shifted, "kind=comparison", "by=size", tasks=tasks)
    thresholds = people(apart.estimates).query("parameter == 'threshold'").set_index("item")["mean"]
    assert thresholds.to_dict() == pytest.approx({"size=0": 3.25, "size=1": 4.75}, abs=0.5)
    [caution] = analysed(shifted.sort_values("size"), "kind=comparison").cautions
    assert "changed from the first half" in caution


@pytest.mark.parametrize(
    ("trials", "model", "words"),
    [
        (answers(0.5), "yesno", "Did you mean 'yes-no'"),
        (sides(answers(0.5)), "comparison", "true or false"),
        (answers(0.5, LEVELS - 2), "log-comparison", "negative"),
        (answers(0.5, LEVELS * 0), "comparison", "two or more levels"),
    ],
)
def test_a_model_refuses_trials_that_it_cannot_take(trials, model, words):
    with pytest.raises(UserError, match=words):
        build_model(trials, model)


@pytest.mark.slow
def test_a_labs_adaptive_task_is_analysed_and_planned_with_no_settings(monkeypatch):
    task = write_task(DETECTION, monkeypatch)
    succeeds("simulate", task.name, "--participants", 1)
    succeeds("analyze", "--out", "out")
    rows = (
        people(pd.read_csv("out/estimates.csv")).query("parameter == 'threshold'").set_index("item")
    )
    assert set(rows.model) == {"log-forced-choice"}
    assert rows["mean"].to_dict() == pytest.approx({"size=1": 0.05, "size=2": 0.025}, rel=0.4)
    assert "The adaptive levels in detection" in Path("out/report.html").read_text("utf-8")
    succeeds("plan", task.name, "--participants", 2, "--repeats", 1, "--out", "plan")
    precision = pd.read_csv("plan/precision.csv").query("parameter == 'threshold'")
    assert len(precision) == 2


@pytest.mark.slow
def test_any_table_is_imported_and_speed_comparisons_are_fitted_only_on_request():
    table = sides(answers(RISING, LEVELS - 4)).rename(columns={"level": "tilt", "choice": "key"})
    table.to_csv("tilts.csv", index=False, sep=";", decimal=",")
    columns = each("--column", ["level=tilt", "choice=key"])
    succeeds("import", "tilts.csv", "--as", "psychometric", *columns)
    succeeds("analyze", "--out", "out")
    found = people(pd.read_csv("out/estimates.csv")).set_index("parameter")["mean"]
    assert found[["threshold", "slope"]].tolist() == pytest.approx([0, 1], abs=0.3)

    settings = each("--set", ["ref_speeds_deg_s=[4]", "contrast_pairs=[[0.8,0.8]]", "repeats=50"])
    succeeds("simulate", "speed-2afc", "--participants", 1, "--data", "speeds", *settings)
    succeeds("analyze", "speeds", "--out", "named", "--only", "psychometric")
    [match] = (
        people(pd.read_csv("named/estimates.csv")).query("parameter == 'threshold'").itertuples()
    )
    assert match.lower < 4 < match.upper
    [folder] = Path("speeds").glob("*/speed-2afc*")
    analyses, _ = load_analyses(load_analysis_settings())
    assert [one.name for one in analyses if one.reads(read_session(folder))] == ["timing"]


@pytest.mark.slow
def test_an_effect_of_a_factor_is_found_in_the_threshold_and_not_in_the_slope():
    own = np.random.default_rng(0).normal(3.5, 0.3, 6)
    tables = [
        answers(ndtr(LEVELS - own[n] - shift), seed=2 * n + shift, participant=f"P{n}", day=day)
        for n in range(6)
        for shift, day in enumerate(["first", "second"])
    ]
    sides(pd.concat(tables)).to_csv("t.csv", index=False)
    succeeds("import", "t.csv", "--as", "psychometric", "--factor", "day=day")
    succeeds("analyze", "--out", "out")
    effects = pd.read_csv("out/effects.csv").set_index("parameter")
    assert 0.5 < effects.lower["threshold"] < 1 < effects.upper["threshold"] < 1.5
    assert effects.lower["slope"] < 0 < effects.upper["slope"]
