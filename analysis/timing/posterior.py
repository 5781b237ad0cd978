"""The posterior of a likelihood whose parameters have normal priors on an unbounded scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import ATTEMPTS, Posterior, diagnose, generator, summarise
from belieflab.analysis.timing.settings import TimingPriors
from belieflab.configs.analysis import Sampling
from belieflab.observers.speed import Perception

Values = dict[str, float]
PERCEPTION = (
    *("log_prior_exponent", "log_prior_flat_deg_s", "log_sigma"),
    *("contrast_exponent", "contrast_curvature", "speed_exponent"),
)
"""Parameters as the priors name them: ``log_`` or ``logit_`` gives the scale."""
_UNDO: dict[str, Callable[[float], float]] = {"log": np.exp, "logit": expit}
_STARTS, _SEARCH_SDS, _STEP_SDS = 8, 5.0, 0.02
_RIVAL_GAP = 4.0
_MOVES_PER_DRAW = 4


@dataclass(frozen=True)
class TimingPosterior:
    """A likelihood as a function of each parameter's distance from its prior's mean, in SDs."""

    parameters: tuple[str, ...]
    priors: TimingPriors
    log_likelihood: Callable[[Values], float]

    def values(self, standard: Array) -> Values:
        named: Values = {}
        for name, z in zip(self.parameters, standard.tolist(), strict=True):
            prior, (scale, _, rest) = getattr(self.priors, name), name.partition("_")
            value = prior.mean + prior.sd * z
            named |= {rest: float(_UNDO[scale](value))} if scale in _UNDO else {name: value}
        return named

    def __call__(self, standard: Array) -> float:
        with np.errstate(all="ignore"):
            value = self.log_likelihood(self.values(standard))
        return value if np.isfinite(value) else -1e12


def perception_of(values: Mapping[str, float]) -> Perception:
    return Perception(*(values[name] for name in Perception._fields))


def sample_posterior(
    target: TimingPosterior,
    sampling: Sampling,
    key: tuple[str, ...],
    derive: Callable[[Values], Values] = dict,
) -> Posterior:
    """Sample, and sample longer if need be. ``derive`` gives what is reported for one draw.

    The first proposals come from the curvature at the mode, and later ones from the run before.
    """
    from belieflab.analysis.timing.sampler import run_chains  # PyMC takes seconds to load.

    def surprise(standard: Array) -> float:
        return float(standard @ standard / 2 - target(standard))

    random, count = generator(sampling, *key), len(target.parameters)
    modes = _modes(surprise, count, random)
    centre, axes = modes[0], _axes(surprise, modes[0])
    starts = centre + random.normal(size=(sampling.chains, count)) @ axes.T
    # One chain starts at the farthest rival. If that is another mode, r_hat will tell.
    starts[-1] = max(modes, key=lambda mode: np.linalg.norm(np.linalg.solve(axes, mode - centre)))
    points = run_chains(target, centre, axes, starts, sampling.tune, 2, random)
    for length, _ in ATTEMPTS:
        seen = points[:, points.shape[1] // 5 :].reshape(-1, count)
        # A little of the old spread keeps a chain that has hardly moved from closing the proposals.
        axes = np.linalg.cholesky(np.cov(seen.T) + 0.05 * axes @ axes.T)
        moves = _MOVES_PER_DRAW * length
        points = run_chains(
            target, seen.mean(0), axes, points[:, -1], sampling.draws, moves, random
        )
        rows = [derive(target.values(point)) for point in points.reshape(-1, count)]
        draws = {(n, ""): np.reshape([row[n] for row in rows], points.shape[:2]) for n in rows[0]}
        summaries = {parameter: summarise(values) for parameter, values in draws.items()}
        if (problem := diagnose(summaries, 0)) is None:
            break
    return Posterior(draws, summaries, problem)


def _modes(
    surprise: Callable[[Array], float], count: int, random: np.random.Generator
) -> list[Array]:
    """Return the ends of the best of several descents, the best first. They may differ."""
    starts = random.normal(size=(_STARTS, count)) * (np.arange(_STARTS) > 0)[:, None]
    limits = [(-_SEARCH_SDS, _SEARCH_SDS)] * count
    found = [
        minimize(surprise, start, method="SLSQP", bounds=limits, options={"ftol": 1e-3})
        for start in starts
    ]
    found.sort(key=lambda one: one.fun)
    return [one.x for one in found if one.fun < found[0].fun + _RIVAL_GAP]


def _axes(surprise: Callable[[Array], float], mode: Array) -> Array:
    """Return the posterior's principal axes, each one SD long, and none longer than the prior's."""
    steps, middle = _STEP_SDS * np.eye(len(mode)), surprise(mode)

    def bend(step: Array) -> float:
        return (surprise(mode + step) + surprise(mode - step) - 2 * middle) / _STEP_SDS**2

    along = [bend(step) for step in steps]
    lower = np.diag(along)
    for i, j in zip(*np.tril_indices(len(mode), -1), strict=True):
        lower[i, j] = (bend(steps[i] + steps[j]) - along[i] - along[j]) / 2
    curvatures, directions = np.linalg.eigh(lower, "L")
    return directions / np.sqrt(np.maximum(curvatures, 1.0))
