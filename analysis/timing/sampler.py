"""The PyMC model around a likelihood in NumPy, and a step that needs no gradient.

Compiling the gradient of the observer's nested integrals takes minutes, which is far longer than
this step takes to sample without one.
"""

from collections.abc import Callable
from threading import Lock
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.libraries import ArrayStep, RaveledVars, pm, pt, pytensor

_DEGREES = 8.0
_MEMORIES = (0.0, 0.0, 0.5, 0.8)
_SAMPLING = Lock()  # PyTensor's settings are shared by all threads.


class TimingResponses(pytensor.graph.Op):  # type: ignore[misc]
    itypes, otypes = (pt.dvector,), (pt.dscalar,)

    def __init__(self, log_likelihood: Callable[[Array], float]) -> None:
        self._log_likelihood = log_likelihood

    def perform(self, node: Any, inputs: Any, outputs: Any) -> None:
        outputs[0][0] = np.asarray(self._log_likelihood(inputs[0]))


class CrankNicolson(ArrayStep):  # type: ignore[misc]
    """Metropolis-Hastings with proposals that leave a Student-t near the posterior unchanged.

    A proposal keeps a random share of the current point. Keeping none crosses the posterior in one
    move, and keeping most walks out of a tail. A poor Student-t costs time, and biases nothing.
    """

    name = "crank_nicolson"

    def __init__(self, variables: Any, logp: Any, centre: Array, axes: Array, moves: int) -> None:
        super().__init__(variables, [])
        self._logp, self._centre, self._axes, self._moves = logp, centre, axes, moves
        self._inverse, self._last = np.linalg.inv(axes), (b"", 0.0)

    def astep(self, start: RaveledVars) -> tuple[RaveledVars, list[Any]]:
        point, random = start.data, self.rng
        z, shape = self._inverse @ (point - self._centre), (len(point) + _DEGREES) / 2

        def log_ratio(z: Array, point: Array) -> float:
            return float(self._logp(point) + shape * np.log(_DEGREES + z @ z))

        current = self._last[1] if self._last[0] == point.tobytes() else log_ratio(z, point)
        for _ in range(self._moves):
            memory = _MEMORIES[random.integers(len(_MEMORIES))]
            variance = (1 - memory**2) * (_DEGREES + z @ z) / 2 / random.gamma(shape)
            new_z = memory * z + np.sqrt(variance) * random.normal(size=len(z))
            new_point = self._centre + self._axes @ new_z
            if (proposed := log_ratio(new_z, new_point)) > current - random.exponential():
                z, point, current = new_z, new_point, proposed
        self._last = point.tobytes(), current
        return RaveledVars(point, start.point_map_info), []


def run_chains(
    log_likelihood: Callable[[Array], float],
    centre: Array,
    axes: Array,
    starts: Array,
    draws: int,
    moves: int,
    random: np.random.Generator,
) -> Array:
    """Return draws by chain, of parameters with standard normal priors.

    ``centre`` and ``axes`` shape the proposals, and each draw comes after ``moves`` of them.
    """
    with _SAMPLING, pytensor.config.change_flags(cxx="", mode="FAST_COMPILE"), pm.Model() as model:
        standard = pm.Normal("standard", shape=len(centre))
        pm.Potential("responses", TimingResponses(log_likelihood)(standard))
        logp = pm.compile(model.value_vars, model.logp())
        trace = pm.sample(
            draws,
            tune=0,
            chains=len(starts),
            cores=1,
            blas_cores=None,
            step=CrankNicolson(model.value_vars, logp, centre, axes, moves),
            initvals=[{"standard": start} for start in starts],
            random_seed=random,
            quiet=True,
            compute_convergence_checks=False,
            return_inferencedata=False,
        )
    points = trace.get_values("standard", combine=False)
    if sum(map(len, points)) < draws * len(starts):  # PyMC answers Ctrl-C with what it has so far.
        raise KeyboardInterrupt
    return np.array(points)
