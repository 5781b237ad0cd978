"""A PyMC model's log density, compiled to take many points in one call."""

import threading
from collections.abc import Mapping
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import pm, pt, pytensor
from belieflab.analysis.sampling import COMPILING
from belieflab.analysis.tempering.numpy_mode import NUMPY_MODE

BATCH = 512
"""How many points are drawn from the prior, and then at each step of the tempering."""
_AT_ONCE = 512  # Each point holds a number for every trial, at every step of the graph.


class CompiledDensity:
    """A point is a row of all free variables, flattened, on PyMC's unconstrained scales.

    A whole number is stood for by all real numbers that round to it, which keeps the evidence.
    PyTensor vectorises the model's own ``logp``. An operation that cannot is called in a loop.
    """

    def __init__(self, model: Any, shared: Mapping[str, Any]) -> None:
        graph, free, values = pytensor.graph, model.free_RVs, model.value_vars
        self.names = [variable.name for variable in free]
        self.is_whole = [value in model.discrete_value_vars for value in values]
        self._own = threading.local()
        containers = {variable: variable.type() for variable in shared.values()}

        def batched(outputs: list[Any], inputs: list[Any]) -> Any:
            batches = {
                one: pt.tensor(dtype=one.dtype, shape=(None, *one.type.shape)) for one in inputs
            }
            return pytensor.function(
                [*batches.values(), *containers.values()],
                graph.vectorize_graph(outputs, batches),
                givens=containers,
                mode=NUMPY_MODE,
                on_unused_input="ignore",
            )

        prior, likelihood = graph.rewrite_graph(
            [model.varlogp, model.datalogp],
            include=("canonicalize", "local_check_parameter_to_ninf_switch", "stabilize"),
        )
        natural = {one: one.type() for one in free}
        unconstrained = [
            transform.forward(one, *one.owner.inputs) if transform else one
            for one in free
            for transform in [model.rvs_to_transforms[one]]
        ]
        self._functions = {
            "prior": batched([prior], values),
            "likelihood": batched([likelihood], values),
            "constrain": batched(model.replace_rvs_by_values(free), values),
            "unconstrain": batched(
                graph.clone_replace(unconstrained, natural), list(natural.values())
            ),
        }
        self._dtypes = [value.dtype for value in values]
        self._shared = shared
        # Priors that depend on no others are drawn in one call, which is far quicker.
        parents = graph.ancestors([one for own in free for one in own.owner.inputs])
        self._one_by_one = bool(set(free).intersection(parents))
        if not self._one_by_one:
            resize = pm.distributions.shape_utils.change_dist_size
            free = [resize(one, (BATCH,), expand=True) for one in free]
        self._draw = pm.compile([], free, mode="FAST_COMPILE")
        self._generators = pm.pytensorf.find_rng_nodes(free)

    def draw_prior(
        self, data: Mapping[str, Any], random: np.random.Generator
    ) -> tuple[Array, list[tuple[int, ...]]]:
        """Return points from the prior, and the shape of each variable in them."""
        with COMPILING, pytensor.config.change_flags(cxx=""):
            for name, variable in self._shared.items():
                variable.set_value(data[name])
            pm.pytensorf.reseed_rngs(self._generators, int(random.integers(2**31)))
            if self._one_by_one:
                each = zip(*(self._draw() for _ in range(BATCH)), strict=True)
                drawn = [np.stack(own) for own in each]
            else:
                drawn = self._draw()
        parts = self._call("unconstrain", drawn, data)
        columns = [
            (part + random.uniform(-0.5, 0.5, part.shape) if whole else part).reshape(BATCH, -1)
            for part, whole in zip(parts, self.is_whole, strict=True)
        ]
        return np.hstack(columns), [part.shape[1:] for part in parts]

    def evaluate(
        self, points: Array, shapes: list[tuple[int, ...]], data: Mapping[str, Any]
    ) -> tuple[Array, Array]:
        """Return each point's log prior and log likelihood, which are -inf where there is none."""
        prior, likelihood = np.full((2, len(points)), -np.inf)
        prior[:] = self._call("prior", self._split(points, shapes), data)[0]
        possible = np.flatnonzero(np.isfinite(prior))
        for first in range(0, len(possible), _AT_ONCE):
            rows = possible[first : first + _AT_ONCE]
            likelihood[rows] = self._call("likelihood", self._split(points[rows], shapes), data)[0]
        finite = np.isfinite(prior) & np.isfinite(likelihood)
        return np.where(finite, prior, -np.inf), np.where(finite, likelihood, -np.inf)

    def constrain(
        self, points: Array, shapes: list[tuple[int, ...]], data: Mapping[str, Any]
    ) -> dict[str, Array]:
        """Return the free variables by name, on their own scales."""
        values = self._call("constrain", self._split(points, shapes), data)
        return dict(zip(self.names, values, strict=True))

    def _split(self, points: Array, shapes: list[tuple[int, ...]]) -> list[Array]:
        ends = np.cumsum([np.prod(shape, dtype=int) for shape in shapes])
        parts = zip(
            np.split(points, ends[:-1], axis=1), shapes, self.is_whole, self._dtypes, strict=True
        )
        return [
            (part.round() if whole else part).astype(dtype).reshape(len(points), *shape)
            for part, shape, whole, dtype in parts
        ]

    def _call(self, name: str, values: list[Array], data: Mapping[str, Any]) -> list[Array]:
        if not hasattr(self._own, name):  # A compiled function serves one thread.
            with COMPILING, pytensor.config.change_flags(cxx=""):
                setattr(self._own, name, self._functions[name].copy())
        with np.errstate(all="ignore"):  # Proposals reach where numbers overflow.
            return getattr(self._own, name)(*values, *data.values())
