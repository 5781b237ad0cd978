"""The puck models in PyMC, and the quadrature against their log density."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import logit, logsumexp, softmax

from belieflab.analysis.libraries import pm, pt, pytensor
from belieflab.analysis.puck import build_model, fit_blocks, split_into_blocks
from belieflab.analysis.puck.model import describe_priors
from belieflab.analysis.puck.pointwise import Recurrence
from belieflab.analysis.puck.rules import MODELS, factor_per_action
from belieflab.analysis.puck.tasks import KEYBOARD, KEYBOARD_PHASES, KEYBOARD_PHYSICS
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError
from belieflab.study.folder import Study
from tests.analysis.simulated_shots import shots

PLAIN = pytensor.compile.Mode("py", None)
RANGES = {"offset_m": (0.1, 10), "drift_share": (0.02, 0.7), "drift_shots": (2, 100)}


@pytest.fixture(autouse=True)
def _compile_nothing():
    with pytensor.config.change_flags(cxx=""):
        yield


def at_many_points(model, output, points):
    batched = {one: pt.as_tensor(points[one.name]) for one in model.value_vars}
    return pytensor.graph.vectorize_graph(output, batched).eval(mode=PLAIN)


def unconstrained(fit, rule):
    """Turn the reported draws into the values that PyMC samples."""
    block, draws = (
        fit.block,
        {k: v.ravel().astype(float) for k, v in fit.posteriors[rule].draws.items()},
    )
    name = "mass_kg" if rule == "newtonian" else "factor"
    masses = np.column_stack([draws[name, puck] for puck in block.pucks])
    if rule != "newtonian":
        shape = draws.get(("offset_m", ""), draws.get(("exponent", ""), 1.0))
        per_action = np.reshape(factor_per_action(rule, shape, block.middle_m), (-1, 1))
        masses /= block.mean_action_per_kg * per_action
    values = {"mass_kg_log__": np.log(masses)}
    for (name, _), own in draws.items():
        if name in RANGES:
            lower, upper = np.log(RANGES[name])
            values[f"log_{name}_interval__"] = logit((np.log(own) - lower) / (upper - lower))
        elif name == "exponent":
            values[name] = own
        elif name in ("sigma_x", "sigma_action"):
            values[f"{name}_log__"] = np.log(own)
    return values


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rule", "count", "noise", "overrides"),
    [
        *((rule, 40, 0.25, []) for rule in MODELS),
        *((rule, 12, 0.5, ["puck.drift=false", "puck.loss=zero-one"]) for rule in MODELS),
        ("newtonian", 40, 0.25, ["puck.priors.mass_kg={shape=400, rate=250}"]),
        ("power", 40, 0.03, ["puck.drift=false"]),
    ],
)
def test_the_quadrature_equals_importance_sampling_of_the_models_logp(
    rule, count, noise, overrides
):
    trials = shots(count=count, exponent=0.65, noise=noise)
    trials["press_s"] *= np.exp(noise * np.sin(np.arange(count) / 5))
    settings = load_analysis_settings(overrides=overrides)
    fit = fit_blocks(split_into_blocks(trials)[0], settings).fits[0]
    values = unconstrained(fit, rule)
    ours = np.column_stack(list(values.values()))
    proposal = stats.multivariate_t(ours.mean(axis=0), np.cov(ours.T), 5, seed=0)
    points = proposal.rvs(10_000)
    model = build_model(trials, rule, settings)
    by_name = dict(zip(values, [points[:, :2], *points[:, 2:].T], strict=True))
    with np.errstate(all="ignore"):
        log_weights = at_many_points(model, model.logp(), by_name) - proposal.logpdf(points)

    # The quadrature's evidence is that of the log presses.
    expected = logsumexp(log_weights) - np.log(len(points)) + np.log(trials.press_s).sum()
    assert fit.integrals[rule, fit.loss].log_evidence == pytest.approx(expected, abs=0.06)
    weights = softmax(log_weights)
    mean = weights @ points
    sd = np.sqrt(weights @ (points - mean) ** 2)
    assert (ours.mean(axis=0) - mean) / sd == pytest.approx(0, abs=0.1)
    # Draws are even within a node's stretch, which widens the drift's on this unbounded scale.
    assert ours.std(axis=0) == pytest.approx(sd, rel=0.15 if settings.puck.drift else 0.07)
    exact_kg = fit.integrals[rule, fit.loss].mean_kg
    assert exact_kg == pytest.approx(weights @ np.exp(points[:, :2]), rel=0.015)


def test_each_shots_likelihood_is_that_given_the_earlier_ones_of_its_series():
    trials = pd.concat([shots(count=13, phase="prior"), shots(count=9)], ignore_index=True)
    model = build_model(trials.drop(columns="puck"), "newtonian")
    given = {"mass_kg": [2.0, 1.8], "sigma_x": [0.05, 0.1], "sigma_action": [0.2, 0.3]}
    given |= {"drift_share": [0.5, 0.1], "drift_shots": [20.0, 3.0]}
    point = {f"{name}_log__": np.log([given[name]]) for name in list(given)[:3]}
    for name in list(given)[3:]:
        lower, upper = np.log(RANGES[name])
        point[f"log_{name}_interval__"] = logit((np.log([given[name]]) - lower) / (upper - lower))
    found = at_many_points(model, model.logp(model.observed_RVs, sum=False)[0], point)[0]

    expected = []
    for (_, own), values in zip(
        trials.groupby("phase", sort=False), zip(*given.values(), strict=True), strict=True
    ):
        mass_kg, sigma_x, sigma_t, share, length = values
        log_press, lags = np.log(own.press_s.to_numpy()), np.arange(len(own))
        mu = np.log(mass_kg * np.sqrt(2 * 0.04 * 9.81 * own.distance_m) / 3) - sigma_t**2 / 2
        slow = (1 - 1 / length) ** abs(lags - lags[:, None])
        covariance = (sigma_x**2 / 4 + sigma_t**2) * (share * slow + (1 - share) * np.eye(len(own)))
        joint = [
            stats.multivariate_normal.logpdf(log_press[:n], mu[:n], covariance[:n, :n])
            for n in lags + 1
        ]
        expected += list(np.diff(joint, prepend=0) - log_press)
    assert found == pytest.approx(expected)


def test_the_gradient_of_the_filters_recurrence_equals_finite_differences():
    random = np.random.default_rng(0)
    pytensor.gradient.verify_grad(
        Recurrence(), list(random.normal(size=(2, 6))), rng=random, mode=PLAIN
    )


@pytest.mark.parametrize("drift", [True, False])
def test_predicted_presses_drift_as_the_model_says_and_owe_nothing_to_the_observed_ones(drift):
    settings = load_analysis_settings(overrides=[f"puck.drift={str(drift).lower()}"])
    trials = pd.DataFrame({"distance_m": [2.0] * 3, "press_s": 50.0})
    given = {"mass_kg": 2.0, "sigma_x": 1e-6, "sigma_action": 0.3}
    if drift:
        given |= {"drift_share": 0.6, "drift_shots": 4.0}
    model = pm.do(build_model(trials, "newtonian", settings), given)
    presses = pm.draw(model["press_s"], 3000, random_seed=0, mode=PLAIN)
    assert presses.mean() == pytest.approx(2 * np.sqrt(2 * 0.04 * 9.81 * 2) / 3, rel=0.02)
    expected = [0.6 * 0.75, 0.6 * 0.75**2] if drift else [0, 0]
    assert np.corrcoef(np.log(presses).T)[0, 1:] == pytest.approx(expected, abs=0.05)


@pytest.mark.parametrize("rule", MODELS)
def test_people_phases_and_pucks_get_coordinates(rule):
    parts = [shots(who, 6, phase=p) for who in "ba" for p in ("feedback", "prior")]
    trials = pd.concat(parts, ignore_index=True).drop(columns=["force_n", "friction"])
    model = build_model(trials, rule)
    prior = pm.sample_prior_predictive(3, model, random_seed=0, compile_kwargs={"mode": PLAIN})
    assert prior.prior["mass_kg"].sel(participant="b", phase="prior", puck="y").shape == (1, 3)
    assert prior.prior["drift_share"].dims[2:] == ("participant", "phase")
    assert (prior.prior_predictive["press_s"] > 0).all()
    assert list(prior.observed_data["press_s"].sel(shot=trials.index)) == list(trials.press_s)


def test_what_cannot_be_modelled_is_refused():
    with pytest.raises(UserError, match="newtonian"):
        build_model(shots(), "newtonain")
    with pytest.raises(UserError, match="no valid shot"):
        build_model(shots().assign(press_s=np.nan), "power")
    with pytest.raises(UserError, match="distance_m"):
        build_model(shots().drop(columns="distance_m"), "power")


def test_the_report_lists_the_models_priors():
    listed = {
        line.split()[0] for line in describe_priors(load_analysis_settings().puck, [KEYBOARD])
    }
    priors = (prior for rule in MODELS for prior in build_model(shots(), rule).free_RVs)
    assert listed == {prior.name.removeprefix("log_") for prior in priors}


def test_what_a_bare_table_is_taken_to_have_is_what_the_default_protocol_has(tmp_path):
    protocol = Study.of(tmp_path / "data").protocol("puck-keyboard", None, ())
    assert tuple(phase.name for phase in protocol.phases) == KEYBOARD_PHASES
    assert KEYBOARD_PHYSICS.items() <= dict(protocol.physics).items()
