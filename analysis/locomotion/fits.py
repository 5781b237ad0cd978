"""Fitting either agent to mean paths by nonlinear least squares."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import OptimizeResult, least_squares
from scipy.special import stdtrit

from belieflab.analysis.locomotion.mean_paths import mean_paths
from belieflab.analysis.locomotion.walks import AGENTS, Agent, Walks
from belieflab.configs.errors import UserError
from belieflab.observers.locomotion.system import Array

_LOG_GAINS = np.log([0.02, 100.0])
_FEWEST_TRIALS_FOR_INTERVALS = 5
_POOR_FIT_M = 0.1
_SPEED_TOLERANCE = 0.03
_LEAST_SHIFT_M = 0.001
_DIVERGED_ERROR_M = 1e3  # The error that is used where an unstable walker's path has overflowed.

Predict = Callable[[Array], Sequence[Array]]
"""A function from the log parameters to each condition's mean path."""


class FitWarning(UserWarning):
    """A fit ran, but its estimates may mislead."""


@dataclass(frozen=True, eq=False)
class AgentFit:
    """One agent's parameters, fitted to the mean paths of one or more conditions."""

    agent: Agent
    estimates: dict[str, float]
    intervals: dict[str, tuple[float, float]]
    """95% intervals, from the spread between trials.

    They are NaN with fewer than five trials, or if there is a warning about the search.
    """
    walks: tuple[Walks, ...]
    paths_m: tuple[Array, ...]
    """The fitted agent's mean path in each condition."""
    cautions: tuple[str, ...]

    @property
    def gaps_m(self) -> Array:
        """Return the distance between the given and the fitted mean path, at every moment."""
        return _gaps_m(self.walks, self.paths_m)

    @property
    def rms_gap_m(self) -> float:
        return float(np.sqrt(np.mean(self.gaps_m**2)))

    @property
    def largest_gap_m(self) -> float:
        return float(self.gaps_m.max())

    def __repr__(self) -> str:
        values = [
            "{} = {:.3g} [{:.3g}, {:.3g}]".format(name, value, *self.intervals[name])
            for name, value in self.estimates.items()
        ]
        whose = "simulated paths" if any(one.simulated for one in self.walks) else "paths"
        head = f"{AGENTS[self.agent]} fitted to {whose}: {', '.join(values)}"
        return "\n".join([f"{head}; largest gap {self.largest_gap_m:.3f} m", *self.cautions])


def fit_cba(*walks: Walks) -> AgentFit:
    """Fit constant bearing's two gains to mean paths, by least squares.

    Parameters
    ----------
    *walks
        One argument for each condition, from `read_walks` or `simulate_walks`.

    Returns
    -------
    AgentFit
        The ``estimates`` of ``b`` and ``k``, with 95% ``intervals``, and the fitted ``paths_m``.
        Each of its ``cautions`` is also issued as a `FitWarning`.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings, simulate_walks
    >>> settings = load_locomotion_settings().changed(cba={"b": 3.0, "k": 2.0})
    >>> fit = fit_cba(simulate_walks("cba", settings))
    >>> round(fit.estimates["b"]), round(fit.estimates["k"])
    (3, 2)
    """
    models = [mean_paths(one.settings) for one in _checked(walks)]
    tried = np.array(list(product(_interior_points(_LOG_GAINS, 39), repeat=2)))
    start = _best_start(tried, [model.noiseless_cba(tried) for model in models], walks)

    def predict(log_b_k: Array) -> list[Array]:
        return [model.cba(log_b_k) for model in models]

    return _fit("cba", ("b", "k"), walks, predict, predict, start, _LOG_GAINS)


def fit_ilqg(*walks: Walks) -> AgentFit:
    """Fit iLQG's cost of effort to mean paths, by least squares.

    Parameters
    ----------
    *walks
        One argument for each condition, from `read_walks` or `simulate_walks`.

    Returns
    -------
    AgentFit
        The ``estimates`` of ``alpha``, with 95% ``intervals``, and the fitted ``paths_m``.
        Each of its ``cautions`` is also issued as a `FitWarning`.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings, simulate_walks
    >>> settings = load_locomotion_settings().changed(ilqg={"alpha": 0.01})
    >>> round(fit_ilqg(simulate_walks("ilqg", settings)).estimates["alpha"], 2)
    0.01
    """
    models = [mean_paths(one.settings) for one in _checked(walks)]
    curves = [model.ilqg_curve for model in models]
    bounds = np.array([max(curve.x[0] for curve in curves), curves[0].x[-1]])
    tried = _interior_points(bounds, 399)
    return _fit(
        "ilqg",
        ("alpha",),
        walks,
        lambda log_alpha: [curve(log_alpha[0]) for curve in curves],
        lambda log_alpha: [model.ilqg(log_alpha) for model in models],
        _best_start(tried[:, None], [curve(tried) for curve in curves], walks),
        bounds,
    )


def _checked(walks: tuple[Walks, ...]) -> tuple[Walks, ...]:
    if not walks or not all(isinstance(one, Walks) for one in walks):
        raise UserError(
            "Give each condition as an argument of its own, from read_walks or simulate_walks."
        )
    if not all(np.isfinite(one.walker_m).all() for one in walks):
        raise UserError(
            "Some of the walks to fit spin out of control, so they have no mean path. "
            "Lower cba.b and cba.k, or the delay."
        )
    return walks


def _interior_points(bounds: Array, count: int) -> Array:
    return np.linspace(bounds[0], bounds[1], count + 2)[1:-1]


def _best_start(tried: Array, paths_m: Sequence[Array], walks: Sequence[Walks]) -> Array:
    """Return the best of the parameters tried. Starting there avoids local minima."""
    pairs = zip(paths_m, walks, strict=True)
    errors = np.sum([((paths - one.mean_m) ** 2).sum(axis=(1, 2)) for paths, one in pairs], axis=0)
    return tried[np.nan_to_num(errors, nan=np.inf).argmin()]


def _fit(
    agent: Agent,
    names: Sequence[str],
    walks: tuple[Walks, ...],
    approximate: Predict,
    simulate: Predict,
    start: Array,
    bounds: Array,
) -> AgentFit:
    """Minimise the squared error of the fast ``approximate`` paths, then ``simulate`` the fit."""
    given_m = np.concatenate([one.mean_m for one in walks])

    def errors_m(logs: Array) -> Array:
        return np.nan_to_num(
            np.concatenate(approximate(logs)) - given_m, nan=_DIVERGED_ERROR_M
        ).ravel()

    found = least_squares(errors_m, start, bounds=tuple(bounds), ftol=1e-10, gtol=1e-12)
    paths_m = tuple(simulate(found.x))
    search_warnings = list(_search_warnings(names, found, bounds))
    half_widths = np.full(len(names), np.nan) if search_warnings else _half_widths(found.jac, walks)
    cautions = [*_walk_warnings(walks), *search_warnings]
    if not (gap_m := _gaps_m(walks, paths_m).max()) <= _POOR_FIT_M:
        cautions.append(
            f"The best fit of {AGENTS[agent]} strays {gap_m:.2f} m from the mean path, so its "
            "estimates describe these walks poorly. Check the task's geometry and duration."
        )
    for caution in cautions:
        warnings.warn(caution, FitWarning, stacklevel=3)
    with np.errstate(over="ignore"):
        lower, upper = np.exp([found.x - half_widths, found.x + half_widths]).tolist()
    estimates = dict(zip(names, np.exp(found.x).tolist(), strict=True))
    intervals = dict(zip(names, zip(lower, upper, strict=True), strict=True))
    return AgentFit(agent, estimates, intervals, walks, paths_m, tuple(cautions))


def _gaps_m(walks: Sequence[Walks], paths_m: Sequence[Array]) -> Array:
    given_m = np.concatenate([one.mean_m for one in walks])
    return np.linalg.norm(np.concatenate(paths_m) - given_m, axis=-1)


def _half_widths(jacobian: Array, walks: Sequence[Walks]) -> Array:
    """Return 95% half-widths of the log parameters, by the delta method.

    Positions within a walk are strongly correlated, so only whole trials count as independent. A
    trial's influence on the estimate is the pseudo-inverse of the Jacobian times its path.
    """
    counts = np.array([len(one.walker_m) for one in walks])
    if counts.min() < _FEWEST_TRIALS_FOR_INTERVALS:
        return np.full(jacobian.shape[1], np.nan)
    edges = np.cumsum([one.mean_m.size for one in walks])[:-1]
    influences = np.split(np.linalg.pinv(jacobian).T, edges)
    variances = np.array(
        [
            (one.walker_m.reshape(count, -1) @ influence).var(axis=0, ddof=1) / count
            for one, influence, count in zip(walks, influences, counts, strict=True)
        ]
    )
    total = variances.sum(axis=0) + 1e-30
    # Welch and Satterthwaite's degrees of freedom.
    degrees_of_freedom = total**2 / ((variances**2 / (counts[:, None] - 1)).sum(axis=0) + 1e-70)
    return stdtrit(degrees_of_freedom, 0.975) * np.sqrt(total)


def _walk_warnings(walks: Sequence[Walks]) -> Iterator[str]:
    for number, one in enumerate(walks, 1):
        task = one.settings.task
        where = f" of condition {number}" if len(walks) > 1 else ""
        if abs(one.speed_m_s / task.walker_speed_m_s - 1) > _SPEED_TOLERANCE:
            yield (
                f"The walks{where} move at {one.speed_m_s:.2f} m/s and the agents at "
                f"{task.walker_speed_m_s:g} m/s, which biases the fit. Set task.walker_speed_m_s."
            )
        miss_m = np.linalg.norm(one.target_m[:, -1].mean(axis=0) - one.mean_m[-1])
        if miss_m > task.reach_m:
            yield (
                f"The mean path{where} ends {miss_m:.2f} m from the target. Check that x points "
                "right and z ahead, and the target's start and direction."
            )


def _search_warnings(names: Sequence[str], found: OptimizeResult, bounds: Array) -> Iterator[str]:
    if not found.success:
        yield "The search had not settled when it was stopped. Check the task and the delay."
    for name, log in zip(names, found.x, strict=True):
        if np.isclose(log, bounds, rtol=0, atol=0.01).any():
            yield f"{name} = {np.exp(log):.3g} is an end of the range searched, not an estimate."
    least_shift_m = np.linalg.svd(found.jac, compute_uv=False)[-1] / np.sqrt(len(found.jac) / 2)
    if least_shift_m * np.log(2) < _LEAST_SHIFT_M:
        yield (
            f"These paths do not determine {' and '.join(names)}: values twice as large or small "
            "give the same path, to a millimetre. Add a condition with another turn."
        )
