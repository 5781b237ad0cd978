"""People in the default design of ``reproduction``, simulated with no code of belieflab's.

A trait is a number, or a function that draws one for a person.
"""

from itertools import product

import numpy as np
import pandas as pd
from scipy.special import ndtri

TRIALS, WAYS, CLOUDS = 100, {"light": 0.4, "heavy": 1.6}, {"sharp": 0.0, "cloud": 0.25}
TYPICAL, HALF_RANGE = 0.22, np.log(2)
_QUANTILES = ndtri((np.arange(40) + 0.5) / 40)


def around(middle, spread):
    return lambda random: middle * random.lognormal(0, spread)


def between(low, high):
    return lambda random: random.uniform(low, high)


USUAL = {"sigma_a": around(0.12, 0.25), "sigma_mark": around(0.07, 0.3)}
PRIOR = {"prior_sigma": around(0.4, 0.3), "log_prior_shift": lambda random: random.normal(0, 0.1)}
LOW_PRIOR = PRIOR | {"log_prior_shift": between(-0.5, -0.1)}
UNLEARNED = {"unlearned": between(0.05, 0.3)}
HAND_PRIOR = {"hand_prior": around(0.8, 0.3)}
GAIN = {"gain": around(0.85, 0.1)}
CLUSTERS = {"time": (0.83, 0.54), "beanbags": (1.04, 0.6), "walking": (1.5, 0.6)}
"""α and β where Neupärtl (2022, section 6.3) finds that effort weighs."""
PEOPLE_OF_THE_DESIGN = {
    "a gain of 0.85": GAIN,
    "a power law of 0.8": GAIN | {"exponent": around(0.8, 0.1)},
    "a power law of 1.2": GAIN | {"exponent": around(1.2, 0.1)},
    "a prior below the targets": LOW_PRIOR,
    "a mouse not fully learned": UNLEARNED,
    "that, with a low prior and a gain": UNLEARNED | LOW_PRIOR | GAIN,
    "that, with a fixed loss of length": UNLEARNED | {"loss": between(0.05, 0.15)},
    "a pull to the hand's usual way": GAIN | {"pull": between(0.05, 0.2)},
    "a prior about the hand's way": GAIN | HAND_PRIOR,
    "that, with a low prior about the target": LOW_PRIOR | HAND_PRIOR,
    "that, with a mouse not fully learned": GAIN | UNLEARNED | HAND_PRIOR,
    "both priors, and a mouse not fully learned": LOW_PRIOR | UNLEARNED | HAND_PRIOR,
    "those three, and a gain of 0.85": LOW_PRIOR | UNLEARNED | HAND_PRIOR | GAIN,
    "overshoots cost triple, and a noisier heavy mouse": PRIOR | {"ratio": 3.0, "heavy_noise": 1.4},
    **{
        f"effort as for {name}, α = {alpha}, β = {beta}": PRIOR
        | {"alpha": around(alpha, 0.1), "beta": between(beta - 0.01, beta + 0.05)}
        for name, (alpha, beta) in CLUSTERS.items()
    },
    "effort, α from 0.8 to 1.6": PRIOR | {"alpha": between(0.8, 1.6), "beta": between(0.55, 0.65)},
    "the same effort, and a mouse not fully learned": PRIOR
    | UNLEARNED
    | {"alpha": between(0.8, 1.6), "beta": between(0.55, 0.65)},
    "the same effort, and a mouse nearly learned": PRIOR
    | {"alpha": between(0.8, 1.6), "beta": between(0.55, 0.65), "unlearned": between(0, 0.1)},
    "effort, α = 2, β = 0.75": PRIOR | {"alpha": 2.0, "beta": between(0.7, 0.8)},
    "slight effort, as for forces, α = 0.95, β = 0.94": PRIOR | {"alpha": 0.95, "beta": 0.94},
}


def reproductions(kind, random, cells=None, trials=TRIALS):
    """Return one person's trials, and their traits."""
    traits = {n: one(random) if callable(one) else one for n, one in (USUAL | kind).items()}
    parts = []
    for effort, noise in cells or product(WAYS, CLOUDS):
        x = random.uniform(-HALF_RANGE, HALF_RANGE, trials)
        response = TYPICAL * _responses(traits, x, effort, noise, random)
        columns = {"target": TYPICAL * np.exp(x), "response": response}
        columns |= {"way": WAYS[effort] * response, "effort": effort, "noise": noise}
        parts.append(pd.DataFrame(columns))
    return pd.concat(parts, ignore_index=True).assign(experiment="reproduction"), traits


def _responses(traits, x, effort, noise, random):
    trait, way = traits.get, WAYS[effort] / np.sqrt(WAYS["light"] * WAYS["heavy"])
    sigma_p = np.hypot(traits["sigma_mark"], CLOUDS[noise])
    sigma_a = traits["sigma_a"] * (trait("heavy_noise", 1) if effort == "heavy" else 1)
    belief, width = random.normal(x, sigma_p), sigma_p
    for sd, mean in (
        (trait("prior_sigma"), trait("log_prior_shift")),
        (trait("hand_prior"), -np.log(way)),
    ):
        if sd:
            weight = sd**2 / (sd**2 + width**2)
            belief, width = weight * belief + (1 - weight) * mean, weight**0.5 * width
    if "beta" in traits:
        charge = WAYS[effort] / WAYS["heavy"]
        belief = _by_brute_force(belief, width, sigma_a, traits["alpha"], traits["beta"], charge)
    if "ratio" in traits:  # Absolute errors: the aim is a quantile.
        belief = belief + np.hypot(width, sigma_a) * ndtri(1 / (1 + traits["ratio"]))
    aim = np.exp(trait("exponent", 1) * belief) - trait("loss", 0)
    aim = (1 - trait("pull", 0)) * aim + trait("pull", 0) / way
    aim *= trait("gain", 1) * way ** -trait("unlearned", 0)
    aim = np.where(
        np.isnan(aim) | (random.random(len(x)) < 0.005), random.lognormal(0, 0.5, len(x)), aim
    )
    return aim.clip(0.05) * random.lognormal(0, sigma_a, len(x))


def _by_brute_force(beliefs, width, sigma_a, alpha, beta, charge):
    """Try many aims for a few beliefs, and take the last minimum before the cost rises for good."""
    knots, shifts = np.linspace(beliefs.min(), beliefs.max(), 7), np.linspace(-1.5, 0.3, 61)
    percepts = np.exp(width * _QUANTILES)[:, None]
    actions = np.exp(shifts[:, None, None] + sigma_a * _QUANTILES)
    errors, efforts = (
        (abs(percepts - actions) ** alpha).mean(axis=(1, 2)),
        actions.mean(axis=(1, 2)),
    )
    best = []
    for size in np.exp(knots):
        slopes = np.diff(beta * size**alpha * errors + (1 - beta) * charge * size * efforts)
        if not len(falling := np.flatnonzero(slopes < 0)):
            best.append(np.nan)
            continue
        last = min(falling[-1], len(slopes) - 2)
        step = 0.5 + slopes[last] / (slopes[last] - slopes[last + 1])
        best.append(shifts[last] + step * (shifts[1] - shifts[0]))
    return beliefs + np.interp(beliefs, knots, best)
