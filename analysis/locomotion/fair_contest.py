"""The paper's contest again, without iLQG's two advantages.

Constant bearing gets the best gains for each cell. iLQG does not know the target's course: it
learns it on the way, and plans anew at every step. All else is the paper's.
"""

from dataclasses import replace
from itertools import product

import numpy as np
import pandas as pd

from belieflab.analysis.locomotion.success import CELL, best_gains
from belieflab.analysis.locomotion.walks import (
    LEAST_ASSUMED_SIGMA_O,
    NoiseStream,
    converged_plans,
    hits,
    run_cba,
    run_ilqg,
    world_of,
)
from belieflab.analysis.results import Progress, no_progress
from belieflab.observers.locomotion.loop import NoiseSamples, run_loop
from belieflab.observers.locomotion.policies import replanning
from belieflab.observers.locomotion.settings import LocomotionSettings
from belieflab.observers.locomotion.system import Array

FAIR_TRIALS = 2000
FAIR_COLUMNS = (*CELL, "ilqg_paper", "cba_paper", "ilqg_fair", "cba_fair", "b", "k")


def fair_contest(settings: LocomotionSettings, progress: Progress = no_progress) -> pd.DataFrame:
    """Return both contests' success rates at the grid's ends and middle, from the same trials."""
    grid = settings.grid
    levels = (sorted({own[0], own[len(own) // 2], own[-1]}) for own in (grid.sigma_o, grid.sigma_m))
    cells = list(product(grid.delay_s, *levels))
    rows = [
        (*cell, *_both_contests(settings.changed(noise=dict(zip(CELL, cell, strict=True)))))
        for cell in progress(cells, "Simulating the fair contest", len(cells))
    ]
    return pd.DataFrame(rows, columns=list(FAIR_COLUMNS))


def _both_contests(settings: LocomotionSettings) -> list[float]:
    world, delay_s, cba = world_of(settings), settings.noise.delay_s, settings.cba
    samples = NoiseStream.RECHECK.sample(world, settings.seed, FAIR_TRIALS)
    (plan,), gains = converged_plans(world, np.array([settings.ilqg.alpha])), best_gains(settings)
    runs = (
        run_ilqg(world, delay_s, samples, plan),
        run_cba(world, delay_s, samples, cba.b, cba.k, cba.c_m),
        run_uninformed(settings, samples),
        run_cba(world, delay_s, samples, *gains, cba.c_m),
    )
    return [*(float(hits(world.task, states).mean()) for states in runs), *gains]


def run_uninformed(settings: LocomotionSettings, samples: NoiseSamples) -> Array:
    """Run an iLQG whose first belief is that the target may move in any direction."""
    world, fair = world_of(settings), settings.fair
    unknown = {"target_speed_m_s": 0.0, "target_velocity_sd_m_s": fair.velocity_sd_m_s}
    assumed = replace(
        world,
        task=world.task.model_copy(update=unknown),
        sigma_o=max(settings.noise.sigma_o, LEAST_ASSUMED_SIGMA_O),
    )
    delay_steps, trials = world.task.delay_steps(settings.noise.delay_s), samples.motor.shape[-1]
    policy = replanning(assumed, settings.ilqg.alpha, fair.shortfall_m, delay_steps, trials)
    with np.errstate(over="ignore", invalid="ignore"):
        return run_loop(world, policy, delay_steps, samples)
