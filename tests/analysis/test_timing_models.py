"""The timing analysis's PyMC models, against an observer simulated by other code."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr

from belieflab.analysis import convergence_problem, fit
from belieflab.analysis.libraries import az, pm, pytensor
from belieflab.analysis.timing import build_model
from belieflab.analysis.timing.choices import normal_cdf
from belieflab.analysis.timing.effects import CELL
from belieflab.analysis.timing.following import following
from belieflab.analysis.timing.predictions import predict
from belieflab.analysis.timing.presses import PressIntegrals
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.observers.speed import Stimuli
from tests.support import speed_observer as brute
from tests.support.speed_observer import TRUTH

VALUES = TRUTH | {"lapse": 1e-6, "lateness": 1.0}


@pytest.fixture(autouse=True)
def no_compiler():
    with pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"):
        yield


def table_for(model, repeats, random):
    if model.startswith("presses"):
        table = brute.press_table(TRUTH, repeats, random).assign(distance_deg=10.4)
    else:
        table = brute.comparison_table(TRUTH, repeats, random)
    return table.reset_index(drop=True)


def held_at(model, values):
    return pm.do(model, {one: np.float64(values[one.name]) for one in model.free_RVs})


def log_likelihoods(model, values):
    """Return the model's own logp of each trial, by the table's row labels."""
    held = held_at(model, values)
    [terms] = held.logp(held.observed_RVs, sum=False)
    return pd.Series(terms.eval(), model.coords["trial"]).sort_index()


def test_the_model_of_presses_gives_the_shares_of_a_brute_force_simulation():
    table = table_for("presses", 20_000, np.random.default_rng(0))
    values = VALUES | {"lateness": (table.response_s * table.speed_deg_s / 10.4).mean()}
    model, edges_s = build_model(table, "presses"), PressIntegrals(table).edges_s
    table["bin"] = np.searchsorted(edges_s, table.response_s) - 1
    table["share"] = np.exp(log_likelihoods(model, values)) * np.diff(edges_s)[table.bin]
    shares = table.groupby([*CELL, "bin"]).share
    assert shares.mean().to_numpy() == pytest.approx(shares.size() / 20_000, abs=0.012)
    assert held_at(model, values)["scale"].eval() == pytest.approx(TRUTH["scale"], rel=0.003)


def test_the_model_of_comparisons_gives_the_shares_of_a_brute_force_simulation():
    table = table_for("comparisons", 5000, np.random.default_rng(0))
    model = build_model(table.assign(test_faster=True), "comparisons")
    table["share"] = np.exp(log_likelihoods(model, VALUES))
    means = table.groupby(["ref_speed_deg_s", "test_speed_deg_s", "test_contrast"]).mean()
    assert means.share.to_numpy() == pytest.approx(means.test_faster, abs=0.025)


def test_the_reports_log_likelihood_is_the_models():
    table, values = table_for("comparisons", 2, np.random.default_rng(0)), VALUES | {"lapse": 0.1}
    expected = log_likelihoods(build_model(table, "comparisons"), values).sum()
    assert following(table, [values]).log_likelihoods["observer"] == pytest.approx(expected)


def test_the_reports_mean_presses_are_those_that_the_model_draws():
    table = table_for("presses", 4000, np.random.default_rng(0))
    model = held_at(build_model(table, "presses"), VALUES)
    drawn = pd.Series(pm.draw(model["response_s"], random_seed=0), model.coords["trial"])
    cells = table.assign(response_s=drawn).groupby(CELL).response_s.mean().reset_index()
    shown = Stimuli(cells.speed_deg_s.to_numpy(), cells.contrast.to_numpy(), np.full(21, 10.4))
    predicted = predict([VALUES | {"scale": float(model["scale"].eval())}], shown, shown).table()
    # The outer bins are wide, so the means of the cells that reach them are rough.
    inner = cells.speed_deg_s.between(4, 8).to_numpy()
    assert predicted.mean_s[inner].tolist() == pytest.approx(cells.response_s[inner], rel=0.025)


def test_the_quick_normal_distribution_is_scipys():
    z = np.linspace(-40, 40, 8001)
    assert normal_cdf(z) == pytest.approx(ndtr(z), abs=1e-4)
    assert (np.diff(normal_cdf(z)) >= -1e-7).all()


@pytest.mark.parametrize("name", ["presses", "comparisons"])
def test_the_rival_is_the_observer_with_its_contrast_terms_at_zero(name):
    table = table_for(name, 2, np.random.default_rng(0))
    full, rival = build_model(table, name), build_model(table, f"{name}-no-contrast")
    zero = {"contrast_exponent": 0.0, "contrast_curvature": 0.0}
    assert set(full.named_vars) - set(rival.named_vars) == set(zero)
    assert log_likelihoods(rival, VALUES).equals(log_likelihoods(full, VALUES | zero))
    assert log_likelihoods(rival, VALUES).sum() != log_likelihoods(full, VALUES).sum()
    shuffled = build_model(table.sample(frac=1, random_state=0), name)
    assert log_likelihoods(shuffled, VALUES).equals(log_likelihoods(full, VALUES))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Estimated shape parameter")
@pytest.mark.parametrize("name", ["presses-no-contrast", "comparisons"])
def test_each_likelihood_predicts_from_its_prior_and_is_fitted_and_scored(name):
    table = table_for(name, 3 if name.startswith("presses") else 1, np.random.default_rng(1))
    model = build_model(table, name)
    [observed] = model.observed_RVs
    prior = pm.sample_prior_predictive(20, model, random_seed=0).prior_predictive[observed.name]
    assert prior.shape == (1, 20, len(table))
    assert prior.astype(float).std("draw").mean() > 0.1
    fitted = fit(model)
    assert convergence_problem(fitted) is None
    assert fitted.observed_data[observed.name].sel(trial=5) == table[observed.name][5]
    assert 1 < az.loo(fitted).p_loo < len(model.free_RVs)
    lower, upper = fitted.posterior["sigma"].quantile([0.005, 0.995])
    assert lower < TRUTH["sigma"] < upper < 5 * lower  # The prior's ends are 22 times apart.


def test_priors_come_from_the_settings():
    settings = load_analysis_settings(None, ["timing.priors.time_cost.mean=30"])
    model = build_model(table_for("presses", 1, np.random.default_rng(0)), "presses", settings)
    assert pm.draw(model["time_cost"], 100, random_seed=0).mean() == pytest.approx(30, abs=1)


@pytest.mark.parametrize(
    ("change", "name", "words"),
    [
        (lambda table: table, "press", "presses"),
        (lambda table: table, "comparisons", "needs the columns ref_speed_deg_s"),
        (lambda table: table.assign(participant=table.contrast), "presses", "one person"),
        (lambda table: table.assign(response_s=np.nan), "presses", "valid trials"),
        (lambda table: table.assign(contrast=0), "presses", "over 0"),
    ],
)
def test_trials_that_do_not_suit_the_model_are_refused(change, name, words):
    with pytest.raises(UserError, match=words):
        build_model(change(table_for("presses", 1, np.random.default_rng(0))), name)
