"""Simulation-based calibration of the puck model, and how often the right rule wins.

Shots are simulated from the model as the thesis states it, with a percept for each trial.
"""

from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.computing.parallel import in_threads
from belieflab.analysis.puck import model, split_into_blocks
from belieflab.analysis.puck.evidence import integrate
from belieflab.configs.analysis import load_analysis_settings

SETTINGS = load_analysis_settings()
RANK_DRAWS = 99
_PRESS_S_PER_KG = np.sqrt(2 * 0.04 * 9.81) / 3


def simulate_shots(name, count, masses_kg, exponent, sigma_x, sigma_action, random):
    """Return one person's shots with two pucks, and k in: intention = k · percept^exponent."""
    distance_m, puck = random.uniform(1, 5, count), np.arange(count) % 2
    factors = masses_kg * _PRESS_S_PER_KG * stats.gmean(distance_m) ** (0.5 - exponent)
    intention_s = factors[puck] * random.lognormal(np.log(distance_m), sigma_x) ** exponent
    press_s = intention_s * random.lognormal(-(sigma_action**2) / 2, sigma_action, count)
    columns = {"participant": str(name), "force_n": 3.0, "friction": 0.04}
    return pd.DataFrame(
        columns | {"puck": puck, "distance_m": distance_m, "press_s": press_s}
    ), factors


def calibration_ranks(rule, people, random, count=30):
    """Return the rank of each true value among the posterior's draws, and the unconverged count."""
    priors, tables, truths = SETTINGS.puck.priors, [], []
    for person in range(people):
        masses_kg, sigma_x, sigma_t = (
            random.gamma(prior.shape, 1 / prior.rate, size)
            for prior, size in (
                (priors.mass_kg, 2),
                (priors.sigma_x, None),
                (priors.sigma_action, None),
            )
        )
        gamma = model.EXPONENTS.get(rule) or random.normal(priors.exponent.mean, priors.exponent.sd)
        shots, factors = simulate_shots(person, count, masses_kg, gamma, sigma_x, sigma_t, random)
        tables.append(shots)
        truths.append(
            {
                **{("mass_kg", str(puck)): mass for puck, mass in enumerate(masses_kg)},
                **{("factor", str(puck)): factor for puck, factor in enumerate(factors)},
                **{
                    ("exponent", ""): gamma,
                    ("sigma_total", ""): np.hypot(gamma * sigma_x, sigma_t),
                },
                **{("sigma_x", ""): sigma_x, ("sigma_action", ""): sigma_t},
            }
        )
    blocks = split_into_blocks(pd.concat(tables))[0]
    calls = [partial(model.fit, block, rule, SETTINGS.puck, SETTINGS.sampling) for block in blocks]
    ranks, unconverged = [], 0
    for posterior, truth in zip(in_threads(calls), truths, strict=True):
        unconverged += posterior.problem is not None
        ranks.append(
            {
                " ".join(key).strip(): (
                    random.choice(draws.ravel(), RANK_DRAWS, False) < truth[key]
                ).sum()
                for key, draws in posterior.draws.items()
            }
        )
    return pd.DataFrame(ranks), unconverged


def uniformity(ranks, bins=10):
    """Return the p-value of a chi-squared test for each parameter."""
    return ranks.apply(
        lambda own: (
            stats.chisquare(np.bincount(own * bins // (RANK_DRAWS + 1), minlength=bins)).pvalue
        )
    )


def share_right(rule, count, sigma_action, people, random):
    """Return the share of people who follow a rule and whose Bayes factor favours it."""
    person = (np.array([1.5, 2.0]), model.EXPONENTS[rule], 0.05, sigma_action, random)
    trials = pd.concat([simulate_shots(name, count, *person)[0] for name in range(people)])
    winners = [
        max(model.EXPONENTS, key=lambda name: integrate(block, name, SETTINGS.puck).log_evidence)
        for block in split_into_blocks(trials)[0]
    ]
    return winners.count(rule) / people


def main():
    random = np.random.default_rng(0)
    for rule in model.MODELS:
        ranks, unconverged = calibration_ranks(rule, 1000, random)
        tests = ", ".join(f"{name} {p:.3f}" for name, p in uniformity(ranks).items())
        print(f"{rule}: {unconverged} of {len(ranks)} unconverged. Uniform ranks, p: {tests}")
    for sigma_action in (0.25, 0.5, 1.0):
        for rule in model.EXPONENTS:
            shares = {n: share_right(rule, n, sigma_action, 500, random) for n in (50, 100, 200)}
            cells = ", ".join(f"{share:.1%} at {count} trials" for count, share in shares.items())
            print(f"Motor noise {sigma_action}, truly {rule}: right for {cells}")


if __name__ == "__main__":
    main()
