import numpy as np
import pandas as pd
import pytest
from scipy import stats

from belieflab.analysis import PopulationParameter, Result
from belieflab.analysis.population import (
    add_population,
    estimate_effects,
    plot_effects,
    plot_population,
    population_mean,
)
from belieflab.analysis.population.design import Design
from belieflab.analysis.population.effects import outcomes
from belieflab.analysis.population.formulas import read_formula
from belieflab.analysis.population.integration import MarginalDensity
from belieflab.analysis.tempering.numpy_mode import NUMPY_MODE
from belieflab.configs.errors import UserError


def study(people=8, days=2, seed=0, error=0.001, spread=(1.0, 1.0)):
    """The trained gain 0.5 on each later day. People differ in their level and in their change."""
    random, rows = np.random.default_rng(seed), []
    for number in range(2 * people):
        trained, level = number % 2, random.normal()
        for day in range(days):
            value = spread[trained] * (level + 0.3 * random.normal()) + 0.5 * trained * day
            rows.append((f"P{number}", ("control", "trained")[trained], f"d{day + 1}", value))
    table = pd.DataFrame(rows, columns=["participant", "group", "day", "value"])
    return table.assign(parameter="x", error=error)


def row_of(effects, term, contrast=None):
    own = effects[effects.term == term]
    [row] = (own[own.contrast == contrast] if contrast else own).itertuples()
    return row


def changes(table, later="d2", earlier="d1"):
    wide = table.pivot(index=["group", "participant"], columns="day", values="value")
    return wide[later] - wide[earlier]


@pytest.mark.parametrize("people", [3, 5, 40])
def test_with_small_errors_a_mean_has_the_t_interval(people):
    values = np.random.default_rng(people).normal(2, 1, people)
    found, test = population_mean(values, 0.001), stats.ttest_1samp(values, 0)
    assert (found.lower, found.upper) == pytest.approx(tuple(test.confidence_interval()), rel=0.01)
    assert found.p_positive == pytest.approx(1 - test.pvalue / 2, abs=0.002)


def test_the_spread_leaves_out_the_errors_and_precise_people_weigh_more():
    random = np.random.default_rng(0)
    errors = np.tile([0.1, 2.0], 400)
    values = random.normal(1, np.hypot(0.5, errors))
    found = population_mean(values, errors)
    assert found.spread["mean"] == pytest.approx(0.5, abs=0.05)
    precision = (1 / (0.5**2 + errors**2)).sum()
    assert found.upper - found.lower == pytest.approx(3.92 / np.sqrt(precision), rel=0.1)


@pytest.mark.parametrize("scale", ["identity", "log"])
def test_each_persons_prior_is_taken_out(scale):
    """Each posterior is halfway between the data and the prior, and so would their mean be."""
    seen = np.random.default_rng(0).normal(1, 0.6, 200)
    middle, half = seen / 2, 1.96 * 0.5 / np.sqrt(2)
    back = np.exp if scale == "log" else np.positive
    rows = {"mean": back(middle), "lower": back(middle - half), "upper": back(middle + half)}
    rows = pd.DataFrame(rows | {"participant": range(200), "parameter": "x"})
    prior = stats.lognorm(0.5) if scale == "log" else stats.norm(0, 0.5)
    found = add_population(Result(estimates=rows), [PopulationParameter("x", None, scale, prior)])
    np.testing.assert_allclose(found.measurements.value.astype(float), seen, atol=1e-3)
    np.testing.assert_allclose(found.measurements.error.astype(float), 0.5, atol=1e-3)
    spread = np.sqrt(seen.var() - 0.25)
    expected = np.exp(seen.mean() + spread**2 / 2) if scale == "log" else seen.mean()
    group = found.estimates[found.estimates.participant.isna()]
    assert list(group["mean"]) == pytest.approx([expected, spread], rel=0.03)


def test_a_posterior_that_is_its_prior_measures_nothing():
    rows = [{"participant": n, "mean": 0, "lower": -1.95, "upper": 1.95} for n in "ABCD"]
    result = Result(estimates=pd.DataFrame(rows).assign(parameter="x"))
    found = add_population(result, [PopulationParameter("x", prior=stats.norm())])
    assert found.measurements.value.isna().all()
    assert found.estimates.participant.notna().all()


def test_one_persons_bound_makes_the_mean_a_bound():
    rows = [{"participant": n, "mean": n, "lower": n - 0.1, "upper": n + 0.1} for n in (1, 2, 3)]
    rows = pd.DataFrame([*rows, {"participant": 4, "lower": 4}]).assign(parameter="x")
    [group] = (
        add_population(Result(estimates=rows), [PopulationParameter("x")])
        .estimates[4:]
        .itertuples()
    )
    assert np.isnan([group.mean, group.upper]).all()
    assert 0.5 < group.lower < 2.5


def test_effects_are_those_of_the_t_tests():
    table = study()
    effects, change = estimate_effects(table), changes(table)
    assert list(effects.contrast) == [
        *("trained - control", "d2 - d1", "(trained - control) x (d2 - d1)")
    ]
    levels = table.groupby(["group", "participant"]).value.mean()
    for term, own in (("group", levels), ("group:day", change)):
        expected = stats.ttest_ind(own["trained"], own["control"], equal_var=False)
        found, ends = row_of(effects, term), expected.confidence_interval()
        assert (found.lower, found.upper) == pytest.approx(tuple(ends), abs=0.06 * np.ptp(ends))
    assert row_of(effects, "day").mean == pytest.approx(change.mean(), abs=1e-3)
    assert set(effects.people) == {16}


def test_a_small_and_varied_group_is_not_judged_by_a_large_and_uniform_one():
    table = study(20, days=1, spread=(0.1, 1.0))
    table = table[(table.group == "control") | (table.index < 10)]
    groups = [table.value[table.group == name] for name in ("trained", "control")]
    found = row_of(estimate_effects(table), "group")
    pooled, welch = (
        np.ptp(stats.ttest_ind(*groups, equal_var=e).confidence_interval()) for e in (1, 0)
    )
    assert pooled < 0.5 * welch
    assert found.upper - found.lower == pytest.approx(welch, rel=0.35)


def test_a_third_level_changes_nothing_about_two_others():
    table = study(days=3)
    wild = table.assign(value=table.value * np.where(table.day == "d3", 20, 1))
    found = [row_of(estimate_effects(own), "day", "d2 - d1") for own in (table, wild)]
    assert (found[0].lower, found[0].upper) == pytest.approx((found[1].lower, found[1].upper))


def test_people_who_missed_a_visit_still_count_and_bias_nothing():
    table = study(40)
    first = table[table.day == "d1"].set_index("participant").value
    stayed = table[(table.day == "d1") | (table.participant.map(first) < 0.3)]
    found = row_of(estimate_effects(stayed), "day")
    naive = stayed.groupby("day").value.mean().diff().iloc[-1]
    assert found.people == 80
    assert found.lower < 0.25 < found.upper
    assert naive < found.lower


def test_neither_the_order_of_rows_nor_a_repeated_row_matters():
    table = study().astype({n: pd.CategoricalDtype(ordered=True) for n in ("group", "day")})
    mixed = pd.concat([table, table[:3]]).sample(frac=1, random_state=0)
    pd.testing.assert_frame_equal(estimate_effects(mixed), estimate_effects(table), atol=2e-3)


def test_a_formula_takes_covariates_and_keeps_unnamed_factors_apart():
    table = study(12)
    people = pd.DataFrame({"participant": table.participant.str.lower().unique()})
    people = people.assign(age=np.arange(20.0, 44), hand=["left", "left", "right", "right"] * 6)
    table["value"] += table.participant.str[1:].astype(int) * 2.0
    people.loc[0, "age"] = np.nan
    effects = estimate_effects(table, "x ~ group + age + hand", people)
    assert list(effects.contrast) == ["trained - control", "per unit", "right - left"]
    assert row_of(effects, "age").lower < 2 < row_of(effects, "age").upper < 2.1
    assert set(effects.people) == {23}


def test_with_too_few_people_there_is_a_reason_and_no_interval():
    table = study(2)
    found = row_of(estimate_effects(table), "group")
    assert found.mean == pytest.approx(table.groupby("group").value.mean().diff().iloc[-1])
    assert np.isnan([found.lower, found.upper, found.p_positive]).all()
    assert "needs 3 people" in found.problem
    assert population_mean([1, 2, np.nan]) is None


def test_a_covariate_that_is_the_group_gives_no_effect():
    table = study()
    people = table.drop_duplicates("participant").assign(dose=lambda t: (t.group == "trained") * 5)
    effects = estimate_effects(table, "x ~ group + dose", people[["participant", "dose"]])
    assert effects.lower.isna().all()
    assert effects.problem.str.contains("other predictors fix it").all()


@pytest.mark.parametrize(
    ("formula", "expected"),
    [
        ("group * day", "must begin with a parameter"),
        ("x ~ grup", "Did you mean 'group'"),
        ("y ~ group", "No measurement is of 'y'"),
        ("x ~ group + (1 | participant)", "needs no random effects"),
        ("x ~ __import__('os').getpid()", "cannot be read"),
        ("x ~ group *", "cannot be read"),
    ],
)
def test_a_wrong_formula_is_refused_with_its_cause(formula, expected):
    with pytest.raises(UserError, match=expected):
        estimate_effects(study(), formula)


def test_a_cells_label_gives_its_levels_back():
    design = Design({"group": ("a", "a b"), "day": ("1", "11")})
    for cell in ({"condition": "x, day=1", "group": "a b", "day": "11"}, {"day": "1"}):
        empty = {"condition": "", "group": "", "day": ""}
        assert design.levels_of(design.label(cell)) == empty | cell


def test_the_figures_show_each_effect_and_each_group():
    table = study()
    assert len(plot_effects(estimate_effects(table)).axes[0].get_yticks()) == 3
    legend = plot_population(table).legends[0]
    assert [text.get_text() for text in legend.texts] == ["control", "trained"]


@pytest.mark.slow
def test_the_quadrature_integrates_the_pymc_models_own_density():
    """All but the spreads are jointly normal, so their integral follows from a quadratic form."""
    table = study(3, days=3, error=0.2).drop(index=[4, 11])
    table["error"] *= np.linspace(0.5, 2, len(table))
    [(_, _, predictors, _)] = outcomes(table, read_formula("x ~ group * day"), None)
    mixed = predictors.compare(next(predictors.contrasts(("group",)))).model
    model = mixed.build()
    logp = model.compile_logp(jacobian=False, mode=NUMPY_MODE)
    start = model.initial_point()
    normal = [name for name in start if name == "effects" or name.startswith("own")]
    ends = np.cumsum([start[name].size for name in normal])

    def integral(point):
        log_spread, log_ratio = point[:-1], point[-1:]
        log_total = np.log(np.hypot(np.exp(log_spread), mixed.typical_errors))
        above, below = log_total - np.log(mixed.typical_errors), np.log(mixed.widest) - log_total
        given = {"log_total_interval__": np.log(above / below), "log_ratio": log_ratio}

        def at(values):
            parts = zip(normal, np.split(values, ends[:-1]), strict=True)
            return logp(given | {name: own.reshape(start[name].shape) for name, own in parts})

        steps = np.eye(ends[-1])
        zero, up = at(0 * steps[0]), np.array([at(step) for step in steps])
        slope = (up - [at(-step) for step in steps]) / 2
        precision = up + up[:, None] - zero - [[at(a + b) for a in steps] for b in steps]
        volume = slope @ np.linalg.solve(precision, slope) - np.linalg.slogdet(precision)[1]
        return zero + volume / 2 + (2 * (log_spread - log_total)).sum()

    points = np.array([[0.0, -1.0, 0.3], [-2.0, 0.5, -0.8]])
    expected = integral(points[0]) - integral(points[1])
    assert -np.diff(MarginalDensity(mixed)(points)) == pytest.approx(expected, abs=1e-4)


def test_a_phase_that_one_group_lacks_does_not_count_the_other_twice():
    table = study().assign(phase="test")
    training = table[table.group == "trained"].assign(phase="training")
    for formula in (None, "x ~ group * day"):
        found = row_of(estimate_effects(pd.concat([training, table]), formula), "day")
        assert found.mean == pytest.approx(changes(table).mean(), abs=0.01)
        assert found.only == "phase=test"


def test_a_group_of_one_does_not_weigh_as_much_as_the_others():
    table = study()
    alone = table[:2].assign(participant="Z", group="odd", value=[0, -5])
    found = row_of(estimate_effects(pd.concat([table, alone])), "day")
    assert found.mean == pytest.approx(changes(table).mean(), abs=0.01)
    assert (found.only, found.people) == ("group=control or trained", 16)


@pytest.mark.parametrize("scale", ["identity", "log"])
def test_a_skewed_interval_does_not_move_a_measurement(scale):
    rows = [{"participant": "A", "parameter": "x", "mean": 0.049, "lower": 0.03, "upper": 0.055}]
    found = add_population(Result(estimates=rows), [PopulationParameter("x", scale=scale)])
    back = np.exp if scale == "log" else np.positive
    assert back(found.measurements.value[0]) == pytest.approx(0.049, rel=0.02)
