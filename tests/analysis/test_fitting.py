"""Fitting any PyMC model, held against closed forms."""

from functools import partial

import numpy as np
import pytest
from scipy import stats

from belieflab.analysis import (
    Result,
    convergence_problem,
    estimate_rows,
    fit,
    fit_with_data,
    priors_of,
    stack_posteriors,
)
from belieflab.analysis.cache import Job, caching, run_job
from belieflab.analysis.libraries import az, pm, pt, pytensor
from belieflab.analysis.population import add_population
from belieflab.analysis.population.measurements import every_parameter
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError

pytestmark = pytest.mark.slow
SEEN = np.array([0.3, 1.9, 1.1, 0.7])


def normal_means():
    with pm.Model(coords={"puck": ["a", "b"], "trial": [0]}) as model:
        seen, puck = pm.Data("seen", [0.0], dims="trial"), pm.Data("which", [0], dims="trial")
        mean = pm.Normal("mean", 0, 1, dims="puck")
        pm.Deterministic("twice", 2 * mean, dims="puck")
        expected = pm.Deterministic("expected", mean[puck], dims="trial")
        pm.Normal("y", expected, 1, observed=seen, dims="trial")
    return model


def test_a_fit_has_the_conjugate_posterior_and_pymcs_own_log_likelihood():
    with pm.Model() as model:
        pm.Poisson("y", pm.Gamma("rate", alpha=2, beta=4), observed=[3, 5, 4])
    fitted = fit(model)
    [row], exact = estimate_rows(fitted), stats.gamma(14, scale=1 / 7)
    assert [row["lower"], row["upper"]] == pytest.approx(exact.ppf([0.025, 0.975]), rel=0.06)
    expected = stats.poisson.logpmf([3, 5, 4], fitted.posterior["rate"].to_numpy()[..., None])
    np.testing.assert_allclose(fitted.log_likelihood["y"], expected)
    assert az.loo(fitted).n_data_points == 3
    assert priors_of(model) == ["rate ~ Gamma(shape=2, scale=0.25)"]


def test_one_compiled_model_fits_people_with_other_trials_repeatably():
    def fitted(count, who):
        data = {"seen": SEEN[:count], "which": [0, 0, 1, 1][:count]}
        return fit_with_data(normal_means, data=data, key=[who], coords={"puck": ["x", "y"]})

    fits = {"P01": fitted(4, "P01"), "P02": fitted(2, "P02")}
    assert fits["P01"].posterior.equals(fitted(4, "P01").posterior)
    assert not fits["P01"].posterior.equals(fitted(4, "P03").posterior)
    assert [one.log_likelihood["y"].shape for one in fits.values()] == [(4, 750, 4), (4, 750, 2)]
    assert fits["P02"].observed_data["y"].to_numpy().tolist() == [0.3, 1.9]
    draws = stack_posteriors(({"participant": who}, one) for who, one in fits.items())
    means = draws["twice"].mean(["chain", "draw"]).sel(participant=["P01", "P02"], puck=["x", "y"])
    np.testing.assert_allclose(means / 2, [[2.2 / 3, 1.8 / 3], [2.2 / 3, 0]], atol=0.07)
    with pytest.raises(UserError, match="Give the values of which"):
        fit_with_data(normal_means, data={"seen": SEEN})
    with pytest.raises(UserError, match="fractions"):
        fit_with_data(normal_means, data={"seen": [1.0], "which": [0.5]})


def test_a_fit_is_cached_whole():
    call = partial(fit_with_data, normal_means, data={"seen": SEEN, "which": [0, 0, 1, 1]})
    with caching("cache"):
        first, second = (run_job(Job("P01", ("means",), call)) for _ in range(2))
    assert second.posterior["mean"].data is not first.posterior["mean"].data
    assert first.groups() == second.groups()
    assert all(first[group].identical(second[group]) for group in first.groups())


def test_a_fit_that_does_not_converge_is_run_longer_and_then_withheld():
    settings = load_analysis_settings(overrides=["sampling.draws=10", "sampling.chains=2"])
    data = {"seen": SEEN, "which": [0, 0, 1, 1]}
    fitted = fit_with_data(normal_means, data=data, settings=settings)
    assert fitted.posterior.sizes["draw"] == 80
    assert convergence_problem(fitted)
    assert np.isnan([row["mean"] for row in estimate_rows(fitted)]).all()


def test_a_model_without_a_gradient_gets_its_posterior_and_its_evidence():
    opaque = pytensor.compile.ops.wrap_py([pt.dscalar], [pt.dscalar])(lambda value: np.array(value))
    with pm.Model() as model:
        pm.Normal("y", opaque(pm.Normal("mean", 0, 1)), 1, observed=SEEN)
    fitted = fit(
        model, load_analysis_settings(overrides=["sampling.chains=2", "sampling.draws=400"])
    )
    assert float(fitted.posterior["mean"].mean()) == pytest.approx(0.8, abs=0.07)
    exact = stats.multivariate_normal(np.zeros(4), np.eye(4) + 1).logpdf(SEEN)
    np.testing.assert_allclose(fitted.sample_stats["log_marginal_likelihood"], exact, atol=0.2)
    assert fitted.log_likelihood["y"].shape[2] == 4


@pytest.mark.slow
def test_a_fits_rows_let_the_population_layer_take_its_prior_out():
    """The data say 2 ± 1, and the prior 0 ± 1."""
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("level", 0, 1), 1, observed=[2.0])
        pm.Normal("z", pm.math.log(pm.LogNormal("size", 0, 1)), 1, observed=[2.0])
    rows = Result(estimates=estimate_rows(fit(model), participant="A"))
    found = add_population(rows, every_parameter(rows.estimates)).measurements
    assert rows.estimates["mean"][0] == pytest.approx(1, abs=0.1)
    assert list(found.scale) == ["identity", "log"]
    assert list(found.value) == pytest.approx([2, 2], abs=0.3)
    assert list(found.error) == pytest.approx([1, 1], abs=0.15)
