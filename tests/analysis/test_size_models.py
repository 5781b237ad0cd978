"""The size analysis's PyMC models, and the grids that stand for them in the report."""

import numpy as np
import pytest
from scipy import stats

from belieflab.analysis import fit
from belieflab.analysis.libraries import az, pm
from belieflab.analysis.psychometric.function import FunctionPriors
from belieflab.analysis.psychometric.function import log_density as psychometric_density
from belieflab.analysis.size import adjustments, analyze_sizes, build_model, choices, consistency
from belieflab.analysis.size.chains import settled_states
from belieflab.analysis.size.judgements import curves_of
from belieflab.analysis.size.lognormal import ObservedSizes
from belieflab.analysis.size.network import seen_distances
from belieflab.analysis.size.spans import spans_by_object
from belieflab.configs.errors import UserError
from belieflab.records import load_trials
from tests.support.commands import simulated_task

COLUMNS = {
    "choices": ["object", "current_m", "proposal_m", "chosen_m"],
    "samples": ["object", "chain", "current_m", "chosen_m"],
    "span": ["object", "span_m"],
    "moa": ["fixed_object", "moved_object", "fixed_distance_m", "final_distance_m"],
    "d2afc": [
        *("left_object", "right_object", "left_size_m", "right_size_m"),
        *("left_distance_m", "right_distance_m", "choice"),
    ],
}


@pytest.fixture(scope="module")
def trials(tmp_path_factory):
    data = tmp_path_factory.mktemp("sizes")
    protocols = {"moa": ["range_m=[0.69, 2.01]"], "hand-span": ["rounds=4"]}
    for task in ("s2afc", "moa", "d2afc", "hand-span"):
        simulated_task(task, data, protocols.get(task, ()))
    return load_trials(data).query("phase == 'main'")


@pytest.fixture(scope="module")
def result(trials):
    return analyze_sizes(trials)


def logp_of(model):
    """Return the model's log density as a function of its priors' own values."""
    plain = pm.model.transform.conditioning.remove_value_transforms(model)
    function = plain.compile_logp(mode="FAST_COMPILE")
    return lambda **point: float(function(point))


def same_but_for_a_constant(gap_at):
    gaps = [gap_at(np.random.default_rng(seed)) for seed in range(4)]
    assert np.isfinite(gaps).all()
    assert np.ptp(gaps) < 1e-5


@pytest.mark.parametrize("name", COLUMNS)
def test_each_model_needs_only_its_columns_and_predicts_from_its_priors(trials, name):
    model = build_model(trials[COLUMNS[name]], name)
    [observed] = model.observed_RVs
    predicted = pm.draw(observed, 3, random_seed=0, mode="FAST_COMPILE")
    assert predicted.shape == (3, len(model.coords["trial"]))
    assert np.isfinite(predicted).all()
    assert np.ptp(predicted) > 0
    labels = next(own for dim, own in model.coords.items() if dim != "trial")
    assert any("soccer" in label for label in labels)


def test_what_cannot_be_built_is_refused(trials):
    with pytest.raises(UserError, match="choices"):
        build_model(trials, "choice")
    with pytest.raises(UserError, match="needs the columns span_m"):
        build_model(trials[["object"]], "span")
    with pytest.raises(UserError, match="of one person"):
        build_model(trials.assign(participant=trials.trial % 2), "moa")
    with pytest.raises(UserError, match="valid trials of moa"):
        build_model(trials.assign(valid=False), "moa")


def test_the_grid_of_choices_has_the_models_density(trials, result):
    logp, priors = logp_of(build_model(trials, "choices")), result.settings.size.priors
    objects = choices.ObjectChoices.by_object(trials.query("experiment == 's2afc'")).values()

    def gap_at(random):
        logs = random.normal([np.log([own.expected_m for own in objects]), [-2.3] * 3], 0.1)
        lapse = random.uniform(0.001, 0.3, 1)
        ours = choices.log_lapse_prior(lapse, priors) + sum(
            choices.log_density(own, priors, *at, lapse)
            for own, at in zip(objects, logs.T, strict=True)
        )
        size_m, sigma = np.exp(logs)
        return logp(size_m=size_m, size_sigma=sigma, lapse=lapse[0]) + logs.sum() - ours[0]

    same_but_for_a_constant(gap_at)


@pytest.mark.parametrize("name", ["samples", "span"])
def test_the_grid_of_a_log_normal_has_the_models_density(trials, result, name):
    logp, priors = logp_of(build_model(trials, name)), result.settings.size.priors
    objects, width = spans_by_object(trials.dropna(subset="span_m")), priors.log_span_sigma
    if name == "samples":
        width, chains = priors.log_size_sigma, result.people[0].chains
        objects = {n: ObservedSizes(settled_states(chains[n]), result.true_m[n]) for n in chains}

    def gap_at(random):
        logs = random.normal(-2.3, 0.2, (2, 3))
        ours = sum(
            own.log_density(priors.log_bias_sd, width, *at)
            for own, at in zip(objects.values(), logs.T, strict=True)
        )
        return logp(size_m=np.exp(logs[0]), size_sigma=np.exp(logs[1])) + logs.sum() - ours

    same_but_for_a_constant(gap_at)


def test_the_grid_of_moa_has_the_models_density(trials, result):
    logp = logp_of(build_model(trials, "moa"))
    pairs = [adjustments.PairSettings.of(*one) for one in result.people[0].adjustments.items()]
    assert {-1, 0, 1} == {limit for own in pairs for limit in own.limit}

    def gap_at(random):
        bias, overshoot, log_noise = random.normal([[0], [0], [-2]], 0.1, (3, 3))
        points = np.transpose([overshoot - bias, overshoot + bias, log_noise])[..., None]
        ours = sum(
            adjustments.log_density(own, 0.7, *at) for own, at in zip(pairs, points, strict=True)
        )
        return logp(log_ratio_bias=bias, overshoot=overshoot, log_noise=log_noise) - ours[0]

    same_but_for_a_constant(gap_at)


def test_the_psychometric_fitter_has_the_models_density(trials):
    logp = logp_of(build_model(trials, "d2afc"))
    curves = curves_of(trials.query("experiment == 'd2afc'")).values()

    def gap_at(random):
        centre, log_width = random.normal([[-6, 0, 0, 0], [-1, -2, -2, -2]], 0.1)
        lapse = random.uniform(0.01, 0.3, 4)
        points = np.transpose([centre, log_width, lapse])[..., None]
        ours = sum(
            psychometric_density(
                (own.levels, own.successes, own.levels**0), own.floor, FunctionPriors(), *at
            )
            for own, at in zip(curves, points, strict=True)
        )
        return logp(centre=centre, log_width=log_width, lapse=lapse) - ours[0]

    same_but_for_a_constant(gap_at)


def test_the_grid_of_the_network_has_the_models_density(trials, result):
    logp, objects = logp_of(build_model(trials, "network")), seen_distances(result.people[0])

    def gap_at(random):
        logs = random.normal([[0.3], [-1]], 0.2, (2, 3))
        points = zip(objects.values(), logs.T[..., None], strict=True)
        ours = sum(own.log_density(*at) for own, at in points)
        return logp(log_median=logs[0], log_width=logs[1]) - ours[0]

    same_but_for_a_constant(gap_at)


@pytest.mark.slow
def test_the_grid_of_the_population_has_the_models_density_without_its_means():
    for task in ("moa", "d2afc"):
        simulated_task(task, "data", people=2)
    trials = load_trials("data")
    model, [agreement] = build_model(trials, "consistency"), analyze_sizes(trials).agreements
    logp = logp_of(model)
    assert pm.draw(model["biases"], 3, mode="FAST_COMPILE").shape == (3, 4, 2)

    def gap_at(random):
        spread, r = random.lognormal(-2, 0.3, 2), random.uniform(-0.9, 0.9)

        def at(means):
            return logp(mean_bias=means.reshape(3, 2), spread=spread, correlation=r)

        # The density is normal in the means, so its differences give their posterior exactly.
        steps, middle = np.eye(6), at(np.zeros(6))
        covariance = np.linalg.inv(
            [[at(a) + at(b) - at(a + b) - middle for a in steps] for b in steps]
        )
        mean = covariance @ [(at(a) - at(-a)) / 2 for a in steps]
        marginal = middle - stats.multivariate_normal(mean, covariance).logpdf(np.zeros(6))
        point = np.array([[np.log(spread[0])], [np.log(spread[1] / spread[0])], [np.arctanh(r)]])
        ours = consistency.log_density(agreement.contrasts, *point)[0]
        return marginal + np.log(spread.prod() * (1 - r**2)) - ours

    same_but_for_a_constant(gap_at)


@pytest.mark.slow
def test_a_model_is_fitted_and_scored_and_the_sampler_agrees_with_the_grid(trials, result):
    fitted = fit(build_model(trials, "choices"))
    assert np.isfinite(az.loo(fitted).elpd_loo)
    rows = result.estimates.query("participant == 'sim01' and model == 'choices'")
    rows = rows.query("parameter != 'log_ratio_bias'")
    assert len(rows) == 7
    for row in rows.itertuples():
        draws = fitted.posterior[row.parameter]
        draws = draws if row.parameter == "lapse" else draws.sel(object=row.item)
        ends = np.quantile(draws, [0.025, 0.975])
        assert ends == pytest.approx([row.lower, row.upper], abs=0.1 * (row.upper - row.lower))
