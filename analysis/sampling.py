"""What all samplers share: their seeds, their summaries, and when they have converged."""

from collections.abc import Mapping
from threading import RLock

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.configs.analysis import Sampling
from belieflab.records.random_stream import RandomStream

Parameter = tuple[str, str]
"""A parameter's name, and the item that it is about or ""."""

MAX_R_HAT = 1.01
MIN_ESS = 400
# How many times longer each attempt runs, and the acceptance rate that sets its step size.
ATTEMPTS = ((1, 0.85), (3, 0.97), (8, 0.995))
COMPILING = RLock()
"""PyTensor's flags are global, so one thread compiles at a time."""


def generator(settings: Sampling, *key: str) -> np.random.Generator:
    """Return a generator that does not depend on which other fits there are."""
    return np.random.default_rng(int(RandomStream(settings.seed, *key).uniform(0, 2**52)))


def summarise(draws: Array) -> dict[str, float]:
    """Return the mean, the central 95% interval and the diagnostics of (chain, draw) values."""
    from belieflab.analysis.computing.quiet_arviz import az

    if not np.ptp(draws) > 0:  # ArviZ would count every draw of chains that never moved.
        return interval(draws) | {"r_hat": np.nan, "ess": np.nan}
    with np.errstate(invalid="ignore", divide="ignore"):
        return interval(draws) | {"r_hat": float(az.rhat(draws)), "ess": float(az.ess(draws))}


def interval(draws: Array) -> dict[str, float]:
    """Return the mean and the central 95% interval."""
    lower, upper = np.quantile(draws, [0.025, 0.975])
    return {"mean": float(draws.mean()), "lower": float(lower), "upper": float(upper)}


def diagnose(summaries: Mapping[Parameter, Mapping[str, float]], divergences: int) -> str | None:
    """Say why draws cannot be trusted, if they cannot."""
    if divergences:
        return f"{divergences} divergent transitions"
    for (name, _), summary in summaries.items():
        if not summary["r_hat"] <= MAX_R_HAT:
            return f"r_hat of {name} is {summary['r_hat']:.3f}"
        if not summary["ess"] >= MIN_ESS:
            return f"the effective sample size of {name} is {summary['ess']:.0f}"
    return None
