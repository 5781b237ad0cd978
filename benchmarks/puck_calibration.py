"""Simulation-based calibration of the puck model, and how often the right rule wins.

Shots are simulated from the model as the thesis states it, with a percept for each trial, and
with a drift.
"""

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.puck import split_into_blocks
from belieflab.analysis.puck.evidence import Regression, RulePosterior
from belieflab.analysis.puck.rules import EXPONENTS, MODELS
from belieflab.configs.analysis import load_analysis_settings

SETTINGS = load_analysis_settings().puck
RANK_DRAWS = 99
_PRESS_S_PER_KG = np.sqrt(2 * 0.04 * 9.81) / 3


def draw_person(rule, random):
    """Draw a person from the priors."""
    priors = SETTINGS.priors
    person = {
        name: random.gamma(prior.shape, 1 / prior.rate, 2 if name == "mass_kg" else None)
        for name in ("mass_kg", "sigma_x", "sigma_action")
        if (prior := getattr(priors, name))
    }
    for name in ("offset_m", "drift_share", "drift_shots"):
        prior = getattr(priors, name)
        person[name] = stats.loguniform.rvs(prior.lower, prior.upper, random_state=random)
    if rule == "power":
        exponent = random.normal(priors.exponent.mean, priors.exponent.sd)
        return person | {"offset_m": 0, "exponent": exponent}
    if rule == "affine":
        return person | {"exponent": 1}
    return person | {"offset_m": 0, "exponent": EXPONENTS[rule]}


def simulate_block(person, count, random):
    """Return shots with two pucks, and k in: intention = k (percept + offset)^exponent."""
    distance_m, puck, lags = random.uniform(1, 5, count), np.arange(count) % 2, np.arange(count)
    slow = (1 - 1 / person["drift_shots"]) ** abs(lags - lags[:, None])
    covariance = person["drift_share"] * slow + (1 - person["drift_share"]) * np.eye(count)
    seeing, pressing = (np.linalg.cholesky(covariance) @ random.normal(size=(count, 2))).T
    offset_m, exponent, middle_m = person["offset_m"], person["exponent"], stats.gmean(distance_m)
    factors = (
        person["mass_kg"] * _PRESS_S_PER_KG * middle_m**0.5 / (middle_m + offset_m) ** exponent
    )
    percept_m = distance_m * np.exp(person["sigma_x"] * seeing)
    intention_s = factors[puck] * (percept_m + offset_m) ** exponent
    sigma = person["sigma_action"]
    press_s = intention_s * np.exp(sigma * pressing - sigma**2 / 2)
    columns = {"participant": "simulated", "force_n": 3.0, "friction": 0.04, "puck": puck}
    trials = pd.DataFrame(columns | {"distance_m": distance_m, "press_s": press_s})
    return split_into_blocks(trials)[0][0], factors


def calibration_ranks(rule, people, random, count=30):
    """Return the rank of each true value among the posterior's draws."""
    ranks = []
    for _ in range(people):
        person = draw_person(rule, random)
        block, person["factor"] = simulate_block(person, count, random)
        draws = RulePosterior(Regression(block, SETTINGS), rule, SETTINGS).draw(RANK_DRAWS, random)
        ranks.append(
            {
                f"{name} {puck}".strip(): (own < np.ravel(person[name])[int(puck or 0)]).sum()
                for (name, puck), own in draws.items()
                if name != "sigma_total"
            }
        )
    return pd.DataFrame(ranks)


def uniformity(ranks, bins=10):
    """Return the p-value of a chi-squared test for each parameter."""
    return ranks.apply(
        lambda own: (
            stats.chisquare(np.bincount(own * bins // (RANK_DRAWS + 1), minlength=bins)).pvalue
        )
    )


def share_right(rule, count, sigma_action, people, random):
    """Return the share of people for whom their own rule beats the thesis's other one."""
    fixed = {"mass_kg": np.array([1.5, 2.0]), "sigma_x": 0.05, "sigma_action": sigma_action}
    right = 0
    for _ in range(people):
        block = simulate_block(draw_person(rule, random) | fixed, count, random)[0]
        regression = Regression(block, SETTINGS)
        evidence = {n: RulePosterior(regression, n, SETTINGS).log_evidence for n in EXPONENTS}
        right += max(evidence, key=evidence.get) == rule
    return right / people


def main():
    random = np.random.default_rng(0)
    for rule in MODELS:
        ranks = calibration_ranks(rule, 500, random)
        tests = ", ".join(f"{name} {p:.3f}" for name, p in uniformity(ranks).items())
        print(f"{rule}, {len(ranks)} people. Uniform ranks, p: {tests}", flush=True)
    for sigma_action in (0.25, 0.5, 1.0):
        for rule in EXPONENTS:
            shares = {n: share_right(rule, n, sigma_action, 100, random) for n in (50, 100, 200)}
            cells = ", ".join(f"{share:.0%} at {count} trials" for count, share in shares.items())
            print(f"Motor noise {sigma_action}, truly {rule}: right for {cells}", flush=True)


if __name__ == "__main__":
    main()
