import numpy as np
import pytest
from scipy import stats
from scipy.special import logsumexp, softmax

from belieflab.analysis import convergence_problem, fit, fit_with_data
from belieflab.analysis.libraries import pm, pt
from belieflab.analysis.tempering.proposal import Proposal
from belieflab.configs.errors import UserError


def log_evidence(fitted):
    return float(fitted.sample_stats["log_marginal_likelihood"].mean())


def test_a_proposal_has_the_density_that_it_draws_from():
    random = np.random.default_rng(0)
    x, y, z = random.normal(size=(3, 2000))
    proposal = Proposal(np.column_stack([3 * x, x**2 + 0.3 * y, x * y + z]), np.ones(2000), random)
    drawn = proposal.draw(40_000, random)
    x, y = drawn[:, 0] / 3, (drawn[:, 1] - drawn[:, 0] ** 2 / 9) / 0.3
    true = stats.norm.logpdf([x, y, drawn[:, 2] - x * y]).sum(axis=0) - np.log(3 * 0.3)
    assert np.exp(true - proposal.log_density(drawn)).mean() == pytest.approx(1, abs=0.03)


def two_noises():
    with pm.Model() as model:
        noises = pm.LogNormal("noises", -2, 1, shape=2)
        pm.Normal("y", 0, pt.sqrt((noises**2).sum()), observed=pm.Data("seen", [0.0]))
    return model


def test_a_thin_bent_ridge_has_the_posterior_and_the_evidence_of_a_grid():
    seen = np.random.default_rng(0).normal(0, 0.2, 1500)
    fitted = fit_with_data(two_noises, data={"seen": seen}, evidence=True, pointwise=False)
    assert convergence_problem(fitted) is None
    logs, step = np.linspace(-7, 0, 1400, retstep=True)
    variance, prior = np.add.outer(*[np.exp(2 * logs)] * 2), stats.norm.logpdf(logs, -2)
    grid = np.add.outer(prior, prior) - (seen @ seen) / variance / 2
    grid -= len(seen) / 2 * np.log(2 * np.pi * variance)
    assert log_evidence(fitted) == pytest.approx(logsumexp(grid) + 2 * np.log(step), abs=0.1)
    drawn = np.log(fitted.posterior["noises"].to_numpy()[..., 0]).reshape(-1, 1)
    assert abs((drawn < logs).mean(axis=0) - softmax(grid).sum(axis=1).cumsum()).max() < 0.06


def test_a_sharp_posterior_far_from_the_prior_has_its_closed_form():
    """A cloud of points that is moved by its own shape falls behind on the way there."""
    seen, noise = np.linspace(-5, 5, 10), np.geomspace(0.01, 1, 10)
    with pm.Model() as model:
        pm.Normal("y", pm.Normal("means", shape=10), noise, observed=seen)
    fitted = fit_with_data(lambda: model, data={}, evidence=True, pointwise=False, attempts=1)
    assert convergence_problem(fitted) is None
    evidence = stats.norm.logpdf(seen, 0, np.hypot(1, noise)).sum()
    assert log_evidence(fitted) == pytest.approx(evidence, abs=0.1)
    spreads = fitted.posterior["means"].std(("chain", "draw"))
    np.testing.assert_allclose(spreads, noise / np.hypot(1, noise), rtol=0.1)


def test_data_that_few_draws_from_the_prior_allow_are_fitted():
    with pm.Model() as model:
        pm.Uniform("y", 0, pm.Uniform("most", 0, 1), observed=[0.99])
    fitted = fit_with_data(lambda: model, data={}, evidence=True, pointwise=False)
    assert convergence_problem(fitted) is None
    assert log_evidence(fitted) == pytest.approx(np.log(-np.log(0.99)), abs=0.1)


def test_whole_numbers_a_simplex_and_priors_on_priors_are_sampled():
    means = np.array([0.0, 1.0, 3.0])
    with pm.Model() as model:
        kind = pm.Categorical("kind", pm.Dirichlet("shares", [1, 2, 3]))
        pm.Normal("y", pt.as_tensor(means)[kind], 1, observed=[1.5])
    fitted, joint = fit(model), np.array([1, 2, 3]) / 6 * stats.norm.pdf(1.5, means)
    counts = np.bincount(fitted.posterior["kind"].to_numpy().ravel())
    np.testing.assert_allclose(counts / counts.sum(), joint / joint.sum(), atol=0.05)
    assert log_evidence(fitted) == pytest.approx(np.log(joint.sum()), abs=0.1)


def test_impossible_data_are_refused():
    with pm.Model() as model:
        pm.Binomial("y", pm.DiscreteUniform("tries", 1, 5), 0.5, observed=[9])
    with pytest.raises(UserError, match="impossible under every draw"):
        fit(model)
