"""Sampling a PyMC model with nutpie until it has converged.

The libraries take seconds to load, so that waits until a fit is needed.
"""

import warnings
from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from threading import RLock
from typing import Any
from unittest.mock import patch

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


@dataclass(frozen=True)
class Posterior:
    draws: dict[Parameter, Array]
    """Thinned to the chains and draws of the settings, however long the fit had to run."""
    summaries: dict[Parameter, dict[str, float]]
    problem: str | None
    """Why the fit has not converged."""


def compile_model(model: Any) -> Any:
    """Compile a model once, for any values of its data containers."""
    from belieflab.analysis.libraries import nutpie, pytensor

    # Lab PCs have no C++ compiler, and where there is one it only makes this slower.
    # Without one, PyTensor fuses no loop of over 32 operands, which is NumPy's limit and not
    # numba's. Lifting it cuts the time of compiling and of sampling to under half.
    # Fast math rounds in one way when just compiled, and in another when read from PyTensor's
    # cache. Chains magnify that, so a PC's first analysis would differ from its later ones.
    fusion_limit = "pytensor.tensor.rewriting.elemwise.elemwise_max_operands_fct"
    with (
        pytensor.config.change_flags(cxx="", numba__fastmath=False),
        patch(fusion_limit, lambda node: 1024, create=True),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", message=".*BLAS")
        return nutpie.compile_pymc_model(model)


def compile_once(build: Callable[..., Any], *arguments: Hashable) -> Any:
    """Return the compiled ``build(*arguments)``. Other threads that need it wait for the first."""
    with COMPILING:
        return _compiled(build, *arguments)


def generator(settings: Sampling, *key: str) -> np.random.Generator:
    """Return a generator that does not depend on which other fits there are."""
    return np.random.default_rng(int(RandomStream(settings.seed, *key).uniform(0, 2**52)))


def sample(
    compiled: Any,
    report: Callable[[Mapping[str, Array]], dict[Parameter, Array]],
    settings: Sampling,
    key: tuple[str, ...],
    in_one_batch: bool = False,
) -> Posterior:
    """Sample, and sample longer if need be.

    ``report`` turns the model's variables into the parameters that are summarised and checked.
    ``key`` seeds the fit, so that it does not depend on which other fits there are.

    ``in_one_batch`` is for a model whose variables all have a first axis of independent copies,
    one for each chain. These then advance together in one run of nutpie. In a small model most of
    the time is nutpie's own for each draw, which the batch pays only once.
    """
    from belieflab.analysis.libraries import nutpie

    seeds = RandomStream(settings.seed, *key)
    for length, target_accept in ATTEMPTS:
        # Left to block, nutpie answers Ctrl-C with half a trace, which must not pass for a fit.
        trace = nutpie.sample(
            compiled,
            chains=1 if in_one_batch else settings.chains,
            tune=settings.tune * length,
            draws=settings.draws * length,
            target_accept=target_accept,
            seed=int(seeds.uniform(0, 2**31)),
            progress_bar=False,
            return_raw_trace=True,
            blocking=False,
        ).wait()
        values, statistics = trace.get_arrow_trace()
        kept = settings.draws * length
        variables = {n: _last(values, n, kept, shape) for n, shape in compiled.shapes.items()}
        if in_one_batch:
            variables = {name: own[0].swapaxes(0, 1) for name, own in variables.items()}
        draws = report(variables)
        summaries = {parameter: summarise(values) for parameter, values in draws.items()}
        problem = diagnose(summaries, int(_last(statistics, "diverging", kept).sum()))
        if problem is None:
            break
    # Seven digits are more than sampling resolves, and draws fill most of a large study's memory.
    thinned: dict[Parameter, Any] = {
        parameter: values[:, ::length].astype(np.float32) for parameter, values in draws.items()
    }
    return Posterior(thinned, summaries, problem)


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


@lru_cache(maxsize=8)
def _compiled(build: Callable[..., Any], *arguments: Hashable) -> Any:
    return compile_model(build(*arguments))


def _last(chains: list[Any], name: str, draws: int, shape: tuple[int, ...] = ()) -> Array:
    """Read the draws after tuning from nutpie's own tables, which is far quicker than by ArviZ."""
    from belieflab.analysis.libraries import pyarrow

    columns = (pyarrow.array(chain.column(name)) for chain in chains)
    flat = ((column.flatten() if shape else column).to_numpy(False) for column in columns)
    return np.stack([values.reshape(-1, *shape)[-draws:] for values in flat])
