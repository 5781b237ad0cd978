"""How often each agent reaches the target, over delays and levels of noise."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from belieflab.analysis.locomotion.walks import (
    NoiseStream,
    converged_plans,
    hits,
    run_cba,
    run_ilqg,
    world_of,
)
from belieflab.analysis.results import Progress, no_progress
from belieflab.observers.locomotion.ilqg import Plan
from belieflab.observers.locomotion.loop import NoiseSamples
from belieflab.observers.locomotion.settings import LocomotionSettings

CELL = ["delay_s", "sigma_o", "sigma_m"]
RECHECK_TRIALS = 5000
_TRIALS_AT_ONCE = 2500  # More no longer fit the processor's cache.
_TUNING_TRIALS = 200
_TUNED_GAINS = np.geomspace(0.1, 20, 16)


def success_rates(settings: LocomotionSettings, progress: Progress = no_progress) -> pd.DataFrame:
    """Simulate how often each agent reaches the target, over a grid of delays and noise.

    All cells and both agents use the same noise samples (common random numbers). That makes their
    differences more precise, and no cell depends on which others are in the grid.

    Parameters
    ----------
    settings
        Their ``grid`` has the delays, the levels of noise and the number of trials.
    progress
        Wraps the slow loops to show their progress. By default nothing is shown.

    Returns
    -------
    pandas.DataFrame
        One row for each agent and cell, as in ``success.csv``.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings
    >>> grid = {"delay_s": 0.0, "sigma_o": 0.0, "sigma_m": 0.0}
    >>> rates = success_rates(load_locomotion_settings().changed(grid=grid))
    >>> rates[["agent", "success_rate"]].values.tolist()
    [['cba', 1.0], ['ilqg', 1.0]]
    """
    grid, world = settings.grid, world_of(settings)
    samples = NoiseStream.GRID.sample(world, settings.seed, grid.trials)
    sigmas = np.array(grid.sigma_m)
    alphas = np.full_like(sigmas, settings.ilqg.alpha)
    plans = zip(grid.sigma_m, converged_plans(replace(world, sigma_m=sigmas), alphas), strict=True)
    label = f"Simulating the grid, motor noise {world.motor_reading}"
    rows = [
        row
        for sigma_m, plan in progress(plans, label, len(sigmas))
        for row in _cells(settings, sigma_m, plan, samples)
    ]
    table = pd.DataFrame(rows, columns=["agent", *CELL, "success_rate"])
    return table.sort_values(["agent", *CELL], ignore_index=True)


def _cells(
    settings: LocomotionSettings, sigma_m: float, plan: Plan, samples: NoiseSamples
) -> Iterator[tuple[str, float, float, float, float]]:
    grid = settings.grid
    together = max(_TRIALS_AT_ONCE // grid.trials, 1)
    for delay_s, first in product(grid.delay_s, range(0, len(grid.sigma_o), together)):
        levels = grid.sigma_o[first : first + together]
        world = replace(world_of(settings), sigma_o=np.repeat(levels, grid.trials), sigma_m=sigma_m)
        repeated = samples.repeated(len(levels))
        for agent, states in (
            ("cba", run_cba(world, delay_s, repeated, **settings.cba.model_dump())),
            ("ilqg", run_ilqg(world, delay_s, repeated, plan)),
        ):
            rates = hits(world.task, states).reshape(len(levels), -1).mean(axis=1)
            for sigma_o, rate in zip(levels, rates, strict=True):
                yield agent, delay_s, sigma_o, sigma_m, rate


@dataclass(frozen=True)
class Recheck:
    """Success rates in one cell from new trials, with control conditions that explain them."""

    cell: dict[str, float]
    ilqg: float
    perfect_sight: float
    """iLQG with no sensory noise and no delay."""
    open_loop: float
    """iLQG's planned commands, with no feedback."""
    cba: float
    tuned_cba: float
    """Constant bearing with the gains that did best in this cell, on other trials."""
    tuned_gains: tuple[float, float]


def recheck_worst_cell(settings: LocomotionSettings, rates: pd.DataFrame) -> Recheck:
    """Simulate iLQG's worst cell again, since the lowest of many noisy rates is biased low."""
    own = rates[rates["agent"] == "ilqg"].iloc[::-1]  # In a tie, the harshest cell.
    cell = own.loc[own["success_rate"].idxmin(), CELL].to_dict()
    settings = settings.changed(noise=cell)
    task, world, delay_s, cba = settings.task, world_of(settings), cell["delay_s"], settings.cba
    samples = NoiseStream.RECHECK.sample(world, settings.seed, RECHECK_TRIALS)
    (plan,) = converged_plans(world, np.array([settings.ilqg.alpha]))
    gains = best_gains(settings)
    runs = (
        lambda: run_ilqg(world, delay_s, samples, plan),
        lambda: run_ilqg(replace(world, sigma_o=0.0), 0.0, samples, plan),
        lambda: run_ilqg(world, delay_s, samples, replace(plan, gains=0 * plan.gains)),
        lambda: run_cba(world, delay_s, samples, cba.b, cba.k, cba.c_m),
        lambda: run_cba(world, delay_s, samples, *gains, cba.c_m),
    )
    ilqg, seeing, blind, given, tuned = (float(hits(task, run()).mean()) for run in runs)
    return Recheck(cell, ilqg, seeing, blind, given, tuned, gains)


def best_gains(settings: LocomotionSettings) -> tuple[float, float]:
    """Return the b and k that succeed most often at the settings' noise, on trials of their own."""
    world, delay_s, count = world_of(settings), settings.noise.delay_s, len(_TUNED_GAINS)
    samples = NoiseStream.TUNING.sample(world, settings.seed, _TUNING_TRIALS).repeated(count)
    k = np.repeat(_TUNED_GAINS, _TUNING_TRIALS)
    runs = (run_cba(world, delay_s, samples, b, k, settings.cba.c_m) for b in _TUNED_GAINS)
    rates = np.array([hits(world.task, run).reshape(count, -1).mean(axis=1) for run in runs])
    best_b, best_k = np.unravel_index(rates.argmax(), rates.shape)
    return float(_TUNED_GAINS[best_b]), float(_TUNED_GAINS[best_k])
