"""From people's posteriors to rows of estimates, one labelled dataset and a list of priors."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from inspect import signature
from itertools import product
from typing import Any

import numpy as np
import xarray as xr

from belieflab.analysis.fitting import SCALE, convergence_problem
from belieflab.analysis.population.measurements import prior_shape
from belieflab.analysis.results import WITHHELD, Row
from belieflab.analysis.sampling import summarise

Labelled = tuple[Mapping[str, str], Any]
"""Whose draws they are and of what, and the draws."""
_SAMPLE = ("chain", "draw")


def estimate_rows(fitted: Any, **labels: str) -> list[Row]:
    """Summarise each parameter of a fit, for ``Result.estimates``.

    Parameters
    ----------
    fitted
        What `fit` returned. If it has not converged, the means and intervals are left empty.
    **labels
        Further cells of each row, such as ``participant`` and ``model``.

    Returns
    -------
    list of dict
        One row for each parameter, or for each ``item`` of one that has dimensions. It also
        has the parameter's scale and the shape of its prior, which the population layer takes out.

    Examples
    --------
    >>> from belieflab.analysis.libraries import az
    >>> fitted = az.from_dict({"gain": np.random.default_rng(0).normal(2, 0.1, (4, 500))})
    >>> round(estimate_rows(fitted, participant="P01")[0]["mean"], 1)
    2.0
    """
    withheld = WITHHELD if convergence_problem(fitted) else {}
    rows = []
    for name, draws in fitted.posterior.items():
        dims = [dim for dim in draws.dims if dim not in _SAMPLE]
        for place in product(*(draws[dim].to_numpy() for dim in dims)):
            at = dict(zip(dims, place, strict=True))
            own = draws.sel(at).transpose(*_SAMPLE).to_numpy()
            item = {"item": ", ".join(map(str, place))} if place else {}
            prior = {SCALE: draws.attrs.get(SCALE, "identity")}
            if name in getattr(fitted, "log_prior", ()):
                log_prior = fitted.log_prior[name].sel(at).transpose(*_SAMPLE).to_numpy()
                prior = prior_shape(own, log_prior, prior[SCALE])
            rows.append(labels | {"parameter": name} | item | summarise(own) | withheld | prior)
    return rows


def stack_posteriors(labelled: Iterable[Labelled]) -> xr.Dataset:
    """Put the posteriors of one model together, with a dimension for each label.

    Parameters
    ----------
    labelled
        Pairs of labels, such as participant and phase, and draws. Draws are what `fit` returned, a
        dataset, or a dictionary of arrays by chain and draw. An empty label gives no dimension.

    Returns
    -------
    xarray.Dataset
        Cells that nobody filled are NaN. Fits that ran longer are thinned to the shortest.

    Examples
    --------
    >>> draws = stack_posteriors(
    ...     ({"participant": who, "phase": "prior"}, {"gain": np.full((4, 100), gain)})
    ...     for who, gain in [("P01", 0.5), ("P02", 2.0)]
    ... )
    >>> float(draws["gain"].sel(participant="P02", phase="prior").mean())
    2.0
    """
    pieces: dict[str, list[tuple[dict[str, list[Any]], Any]]] = defaultdict(list)
    for labels, draws in labelled:
        for name, own_coords, values in _variables(draws):
            pieces[name].append(({dim: [one] for dim, one in labels.items()} | own_coords, values))
    if not pieces:
        return xr.Dataset()
    shapes = (values.shape[:2] for own in pieces.values() for _, values in own)
    chains, length = map(min, zip(*shapes, strict=True))
    stacked = {name: _stack(name, own, chains, length) for name, own in pieces.items()}
    return xr.merge(stacked.values(), join="outer", compat="no_conflicts")


def stack_by_model(labelled: Iterable[tuple[str, Mapping[str, str], Any]]) -> dict[str, xr.Dataset]:
    """Apply `stack_posteriors` to each model's entries, for ``Result.posteriors``."""
    models: dict[str, list[Labelled]] = defaultdict(list)
    for model, labels, draws in labelled:
        models[model].append((labels, draws))
    return {model: stack_posteriors(own) for model, own in models.items()}


def priors_of(model: Any) -> list[str]:
    """List a PyMC model's priors, for ``Result.priors``.

    Parameters
    ----------
    model
        A ``pymc.Model``.

    Returns
    -------
    list of str
        One line for each free variable. Parameters are named as PyMC's distribution holds them.

    Examples
    --------
    >>> from belieflab.analysis.libraries import pm
    >>> with pm.Model() as model:
    ...     _ = pm.Gamma("mass_kg", alpha=2, beta=4)
    >>> priors_of(model)
    ['mass_kg ~ Gamma(shape=2, scale=0.25)']
    """
    return [f"{prior.name} ~ {_spell_distribution(prior, model)}" for prior in model.free_RVs]


def _spell_distribution(variable: Any, model: Any) -> str:
    """PyMC's own printing hides each number that it has converted, such as a gamma's rate."""
    from belieflab.analysis.libraries import pm, pytensor

    kind = variable.owner.op
    if not isinstance(kind, pytensor.tensor.random.op.RandomVariable):
        return pm.printing.str_for_dist(variable).partition(" ~ ")[2]
    values = []
    for value in kind.dist_params(variable.owner):
        ancestors = set(pytensor.graph.ancestors([value], blockers=model.free_RVs))
        if parents := [prior.name for prior in model.free_RVs if prior in ancestors]:
            values.append(value.name or f"f({', '.join(parents)})")
        else:
            numbers = np.ravel(value.eval(mode=pytensor.compile.Mode("py", None)))
            text = ", ".join(f"{number:.4g}" for number in numbers)
            values.append(f"[{text}]" if numbers.size > 1 else text)
    # These are NumPy's parameters. A scale is named, as PyMC's users may have given a rate.
    names = list(signature(kind.__call__).parameters)
    if "scale" in names or kind.name == "gamma":
        names = ["shape", "scale"] if kind.name == "gamma" else names
        values = [f"{name}={value}" for name, value in zip(names, values, strict=False)]
    return f"{kind._print_name[0]}({', '.join(values)})"


def _variables(draws: Any) -> Iterator[tuple[str, dict[str, list[Any]], Any]]:
    for name, values in getattr(draws, "posterior", draws).items():
        if isinstance(values, xr.DataArray):
            values = values.transpose(*_SAMPLE, ...)
            coords = {str(dim): values[dim].to_numpy().tolist() for dim in values.dims[2:]}
            yield name, coords, values.to_numpy()
        else:
            yield name, {}, values


def _stack(
    name: str, pieces: list[tuple[dict[str, list[Any]], Any]], chains: int, length: int
) -> xr.DataArray:
    places: dict[str, dict[Any, int]] = defaultdict(dict)
    for dim in dict.fromkeys(dim for coords, _ in pieces for dim in coords):
        for coords, _ in pieces:
            for label in coords.get(dim, [""]):
                places[dim].setdefault(label, len(places[dim]))
    places = {dim: own for dim, own in places.items() if list(own) != [""]}
    # Seven digits are more than sampling resolves, and draws fill most of a large study's memory.
    stacked = np.full((*map(len, places.values()), chains, length), np.nan, np.float32)
    for coords, values in pieces:
        thinned = values[:chains, :: values.shape[1] // length][:, :length]
        own = [dim for dim in coords if dim in places]
        sizes = [len(coords[dim]) for dim in own]
        block = xr.Variable((*_SAMPLE, *own), thinned.reshape(chains, length, *sizes))
        index = np.ix_(*([places[d][label] for label in coords.get(d, [""])] for d in places))
        stacked[index] = block.set_dims((*places, *_SAMPLE)).to_numpy()
    labels = {dim: list(own) for dim, own in places.items()}
    labels |= {"chain": list(range(chains)), "draw": list(range(length))}
    return xr.DataArray(stacked, labels, tuple(labels), name).transpose(*_SAMPLE, ...)
