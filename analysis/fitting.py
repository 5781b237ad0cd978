"""Fitting any PyMC model: with nutpie, or without a gradient by tempering and Metropolis chains.

The libraries take seconds to load, so that waits until a fit is needed.
"""

import logging
import warnings
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import islice
from typing import Any

import numpy as np
import xarray as xr

from belieflab.analysis.sampling import ATTEMPTS, COMPILING, diagnose, summarise
from belieflab.configs.analysis import AnalysisSettings, Sampling, load_analysis_settings
from belieflab.configs.errors import UserError, suggest
from belieflab.records.random_stream import RandomStream

SCALE = "scale"
_SCALES = {"log": "log", "logodds": "logit"}
"""The scale of a parameter, by the name of PyMC's transform."""
_PROBLEM = "convergence_problem"
_THINNINGS = (1, 1, 2, 3, 5, 8, 16)  # Metropolis steps for each draw, in each attempt.
_Runs = Iterator[tuple[xr.Dataset, xr.Dataset]]
"""The draws and the sampler's statistics of ever longer attempts."""


def fit(model: Any, settings: AnalysisSettings | Sampling | None = None) -> Any:
    """Sample a model's posterior, and sample again for longer if it has not converged.

    A model with a gradient is sampled by nutpie. Any other is sampled by tempered importance
    sampling and then Metropolis chains, which suits up to some 15 parameters with proper priors.
    Each chain's estimate of the evidence is then in ``sample_stats["log_marginal_likelihood"]``.

    Parameters
    ----------
    model
        A ``pymc.Model``.
    settings
        The analysis settings, or their ``sampling``. One seed always gives the same draws.

    Returns
    -------
    arviz.InferenceData
        With the observed data and the pointwise log likelihood, as ``arviz.loo`` needs. If even the
        longest run has not converged, there is a warning, and `convergence_problem` says why.

    Examples
    --------
    >>> from belieflab.analysis.libraries import pm
    >>> with pm.Model() as model:
    ...     mean = pm.Normal("mean", 0, 10)
    ...     _ = pm.Normal("y", mean, 0.1, observed=[2.9, 3.0, 3.1])
    >>> round(float(fit(model).posterior["mean"].mean()), 1)
    3.0
    """
    fitted = _CompiledModel(model).fit({}, {}, _sampling(settings), (), pointwise=True)
    if problem := convergence_problem(fitted):
        warnings.warn(f"This fit has not converged: {problem}.", stacklevel=2)
    return fitted


def fit_with_data(
    build: Callable[..., Any],
    *arguments: Hashable,
    data: Mapping[str, Any],
    settings: AnalysisSettings | Sampling | None = None,
    key: Sequence[str] = (),
    coords: Mapping[str, Sequence[Any]] | None = None,
    pointwise: bool = True,
    evidence: bool = False,
    attempts: int | None = None,
) -> Any:
    """Fit one model to one of many people. It is compiled once, which is most of a small fit.

    Parameters
    ----------
    build, *arguments
        ``build(*arguments)`` returns the model, with a placeholder in each ``pymc.Data``. The
        arguments are hashable, as settings are, and decide the shapes of the free variables.
    data
        This person's values of every ``pymc.Data``, by name. The number of trials may differ.
    settings
        As for `fit`.
    key
        Whose fit it is, such as ``("P01", "prior")``, so that each has random numbers of its own.
    coords
        This person's labels along the model's dimensions, such as the names of their pucks.
    pointwise
        Whether to include the pointwise log likelihood, which is most of a fit's size.
    evidence
        Whether to sample as if there were no gradient, which gives the marginal likelihood.
    attempts
        How many ever longer runs to allow for convergence. By default, all that there are.

    Returns
    -------
    arviz.InferenceData
        As from `fit`, but with no warning: ask `convergence_problem`.

    Examples
    --------
    >>> from belieflab.analysis.libraries import pm
    >>> def build():
    ...     with pm.Model() as model:
    ...         pm.Normal("y", pm.Normal("mean", 0, 10), 0.1, observed=pm.Data("seen", [0.0]))
    ...     return model
    >>> fits = [fit_with_data(build, data={"seen": seen}) for seen in ([1, 1], [2, 2, 2])]
    >>> [round(float(one.posterior["mean"].mean()), 1) for one in fits]
    [1.0, 2.0]
    """
    with COMPILING:
        compiled = _compiled(build, evidence, *arguments)
    names = [variable.name for variable in compiled.model.data_vars]
    if unknown := [name for name in data if name not in names]:
        raise UserError(f"The model has no data '{unknown[0]}'. {suggest(unknown[0], names)}")
    if missing := [name for name in names if name not in data]:
        raise UserError(f"Give the values of {', '.join(missing)}, or a placeholder is fitted.")
    return compiled.fit(data, coords or {}, _sampling(settings), key, pointwise, attempts)


def convergence_problem(fitted: Any) -> str | None:
    """Say why the draws of a fit cannot be trusted.

    Parameters
    ----------
    fitted
        What `fit` or `fit_with_data` returned.

    Returns
    -------
    str or None
        None if there was no divergence, no r_hat over 1.01 and no effective sample size under 400.

    Examples
    --------
    >>> from belieflab.analysis.libraries import az
    >>> convergence_problem(az.from_dict({"gain": np.ones((4, 500))}))
    'r_hat of gain is nan'
    """
    if _PROBLEM in fitted.posterior.attrs:
        return fitted.posterior.attrs[_PROBLEM] or None
    return _diagnose(fitted.posterior, getattr(fitted, "sample_stats", {}))


class _CompiledModel:
    """A model with its sampler. Threads share it, each with data of its own."""

    def __init__(self, model: Any, evidence: bool = False) -> None:
        from belieflab.analysis.libraries import nutpie
        from belieflab.analysis.tempering.density import CompiledDensity

        self.model, self.free = model, [variable.name for variable in model.free_RVs]
        self.lengths = {
            dim: own for dim, own in model.dim_lengths.items() if hasattr(own, "get_value")
        }
        self.shared = {variable.name: variable for variable in model.data_vars} | self.lengths
        transforms = {one.name: model.rvs_to_transforms.get(one) for one in model.free_RVs}
        self.scales = {
            name: _SCALES.get(getattr(own, "name", ""), "identity")
            for name, own in transforms.items()
        }
        self.functions: dict[bool, Any] = {}
        with _compiling():
            self.nuts = None
            if evidence or not _has_gradient(model):
                self.density = CompiledDensity(model, self.shared)
            else:
                self.nuts = nutpie.compile_pymc_model(model, var_names=self.free)

    def fit(
        self,
        data: Mapping[str, Any],
        coords: Mapping[str, Sequence[Any]],
        settings: Sampling,
        key: Sequence[str],
        pointwise: bool,
        attempts: int | None = None,
    ) -> Any:
        from belieflab.analysis.libraries import az

        values, seeds = self._values(data), RandomStream(settings.seed, *key)
        runs = self._nuts_runs if self.nuts else self._tempered_runs
        for posterior, statistics in islice(runs(values, settings, seeds), attempts):
            if (problem := _diagnose(posterior, statistics)) is None:
                break
        draws = {name: posterior[name].to_numpy() for name in self.free}
        derived, observed, log_likelihood, log_prior = self._evaluate(draws, values, pointwise)
        labels = {
            dim: list(own)
            for dim, own in self.model.coords.items()
            if own is not None and len(own) == values.get(dim, len(own))
        }
        dims = {name: list(own) for name, own in self.model.named_vars_to_dims.items() if all(own)}
        fitted = az.from_dict(
            draws | derived,
            log_likelihood=log_likelihood or None,
            observed_data=observed or None,
            constant_data={one.name: values[one.name] for one in self.model.data_vars} or None,
            coords=labels | {dim: list(own) for dim, own in coords.items()},
            dims=dims,
        )
        fitted.add_groups(sample_stats=statistics)
        if log_prior:
            alike = fitted.posterior[list(log_prior)]
            fitted.add_groups(log_prior=alike.copy(data=log_prior))
        for group in fitted.groups():
            fitted[group].attrs.clear()  # They hold the time of day.
        fitted.posterior.attrs[_PROBLEM] = problem or ""
        for name, scale in self.scales.items():
            fitted.posterior[name].attrs[SCALE] = scale
        return fitted

    def _values(self, data: Mapping[str, Any]) -> dict[str, Any]:
        """Return the value of each data container, and the length of each dimension."""
        with COMPILING:
            values = {name: variable.get_value() for name, variable in self.shared.items()}
        for name, given in data.items():
            values[name] = np.asarray(given, dtype=values[name].dtype)
            if not np.array_equal(values[name], np.asarray(given, dtype=float)):
                raise UserError(
                    f"The data '{name}' have gaps, or fractions where the placeholder is whole. "
                    "Leave out the trials with gaps, and write a placeholder such as [1.0]."
                )
            dims = self.model.named_vars_to_dims.get(name, ())
            for dim, length in zip(dims, values[name].shape, strict=False):
                if dim in self.lengths:
                    values[dim] = np.asarray(length, dtype=values[dim].dtype)
        return values

    def _nuts_runs(self, values: dict[str, Any], settings: Sampling, seeds: RandomStream) -> _Runs:
        from belieflab.analysis.libraries import nutpie

        assert self.nuts
        used = {name: own for name, own in values.items() if name in self.nuts.shared_data}
        for length, target_accept in ATTEMPTS:
            # Left to block, nutpie answers Ctrl-C with half a trace, which must not pass for a fit.
            trace = nutpie.sample(
                self.nuts.with_data(**used) if used else self.nuts,
                chains=settings.chains,
                tune=settings.tune * length,
                draws=settings.draws * length,
                target_accept=target_accept,
                seed=int(seeds.uniform(0, 2**31)),
                save_warmup=False,
                progress_bar=False,
                blocking=False,
            ).wait()
            yield trace.posterior[self.free], trace.sample_stats

    def _tempered_runs(
        self, values: dict[str, Any], settings: Sampling, seeds: RandomStream
    ) -> _Runs:
        from belieflab.analysis.tempering.sampler import TemperedSampler

        random = np.random.default_rng(int(seeds.uniform(0, 2**31)))
        sampler = TemperedSampler(self.density, values, random)
        for thin in _THINNINGS:
            draws, evidence = sampler.run_chains(settings.chains, settings.draws, thin)
            yield _dataset(draws), xr.Dataset({"log_marginal_likelihood": ("chain", evidence)})

    def _evaluate(
        self, draws: dict[str, Any], values: dict[str, Any], pointwise: bool
    ) -> list[dict[str, Any]]:
        """Return the deterministic variables, the observations, their log likelihood, and the log
        prior of each parameter whose prior depends on no other."""
        with _compiling():
            if pointwise not in self.functions:
                self.functions[pointwise] = self._compile_outputs(pointwise)
            groups, function = self.functions[pointwise]
            flat = [own.reshape(-1, *own.shape[2:]) for own in draws.values()]
            outputs = iter(function(*flat, *values.values()))
        sample = next(iter(draws.values())).shape[:2]
        derived, observed, log_likelihood, log_prior = (
            {name: next(outputs) for name in own} for own in groups
        )
        for group in (derived, log_likelihood, log_prior):
            group |= {name: own.reshape(*sample, *own.shape[1:]) for name, own in group.items()}
        return [derived, observed, log_likelihood, log_prior]

    def _compile_outputs(self, pointwise: bool) -> tuple[list[list[str]], Any]:
        """One call serves all draws. PyMC's own function makes a call for each, and is compiled
        anew for each person, which takes longer than the sampling."""
        from belieflab.analysis.libraries import pm, pt, pytensor
        from belieflab.analysis.tempering.numpy_mode import NUMPY_MODE

        model, graph = self.model, pytensor.graph
        scored = model.observed_RVs if pointwise else []
        observed = [model.rvs_to_values[one] for one in model.observed_RVs]
        values = {one: one.type() for one in model.free_RVs}
        values |= {one: model.rvs_to_values[one] for one in model.observed_RVs}
        terms = pm.logprob.conditional_logp(values, warn_rvs=False)
        # PyMC wraps each in a view, which would be vectorised by a loop over the draws.
        view = pytensor.compile.ops.ViewOp
        bare = [
            one.owner.inputs[0] if one.owner and isinstance(one.owner.op, view) else one
            for one in model.deterministics
        ]
        derived = graph.clone_replace(bare, values, rebuild_strict=False)
        roots = [
            one
            for one in model.free_RVs
            if terms[values[one]].ndim == one.ndim
            and not set(graph.ancestors(one.owner.inputs)) & set(model.free_RVs)
        ]
        per_draw = [*derived, *(terms[values[one]] for one in (*scored, *roots))]
        draws = {
            values[one]: pt.tensor(dtype=one.dtype, shape=(None, *one.type.shape))
            for one in model.free_RVs
        }
        count = next(iter(draws.values())).shape[0]
        batched = [
            own if own.ndim > one.ndim else pt.repeat(own[None], count, axis=0)
            for one, own in zip(per_draw, graph.vectorize_graph(per_draw, draws), strict=True)
        ]
        containers = {variable: variable.type() for variable in self.shared.values()}
        function = pytensor.function(
            [*draws.values(), *containers.values()],
            [*batched[: len(derived)], *observed, *batched[len(derived) :]],
            givens=containers,
            mode=NUMPY_MODE,
            on_unused_input="ignore",
        )
        groups = (model.deterministics, model.observed_RVs, scored, roots)
        return [[one.name for one in group] for group in groups], function


@lru_cache(maxsize=32)
def _compiled(build: Callable[..., Any], evidence: bool, *arguments: Hashable) -> _CompiledModel:
    return _CompiledModel(build(*arguments), evidence)


@contextmanager
def _compiling() -> Iterator[None]:
    """Lab PCs have no C++ compiler, and where there is one it only makes this slower.

    Fast math rounds in one way when just compiled, and in another when read from PyTensor's cache.
    Chains magnify that, so a PC's first analysis would differ from its later ones.
    """
    from belieflab.analysis.libraries import pytensor

    log = logging.getLogger("pymc")
    with (
        COMPILING,
        pytensor.config.change_flags(cxx="", numba__fastmath=False),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", message=".*BLAS")
        level = log.level
        log.setLevel(logging.WARNING)
        try:
            yield
        finally:
            log.setLevel(level)


def _has_gradient(model: Any) -> bool:
    from belieflab.analysis.libraries import pytensor

    if model.discrete_value_vars:
        return False
    try:
        model.dlogp()
    except (NotImplementedError, pytensor.gradient.NullTypeGradError):
        return False
    return True


def _dataset(draws: dict[str, Any]) -> xr.Dataset:
    return xr.Dataset(
        {
            name: (("chain", "draw", *(f"{name}_{n}" for n in range(own.ndim - 2))), own)
            for name, own in draws.items()
        }
    )


def _diagnose(posterior: xr.Dataset, statistics: Any) -> str | None:
    summaries = {}
    for name, draws in posterior.items():
        columns = draws.to_numpy().reshape(*draws.shape[:2], -1).astype(float)
        for index in range(columns.shape[2]):
            summaries[str(name), str(index)] = summarise(columns[..., index])
    return diagnose(summaries, int(np.sum(statistics.get("diverging", 0))))


def _sampling(settings: AnalysisSettings | Sampling | None) -> Sampling:
    settings = settings or load_analysis_settings()
    return settings if isinstance(settings, Sampling) else settings.sampling
