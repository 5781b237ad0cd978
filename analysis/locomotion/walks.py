"""Walked paths, and simulating them."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

import numpy as np
import pandas as pd

from belieflab.configs.errors import UserError, suggest
from belieflab.observers.locomotion.ilqg import Plan, make_plans
from belieflab.observers.locomotion.loop import NoiseSamples, run_loop
from belieflab.observers.locomotion.policies import constant_bearing, model_based
from belieflab.observers.locomotion.settings import LocomotionSettings, WalkSettings
from belieflab.observers.locomotion.system import Array
from belieflab.observers.locomotion.world import HEADING, Interception, X, Z

Agent = Literal["cba", "ilqg"]
AGENTS: dict[Agent, str] = {"ilqg": "iLQG", "cba": "constant bearing"}
MOST_STEPS_AT_ONCE = 6_000_000
LEAST_ASSUMED_SIGMA_O = 0.02


class NoiseStream(IntEnum):
    """Independent random streams from one seed, so that a fit never shares its data's noise."""

    WALKS, FITS, GRID, TUNING, RECHECK = range(5)

    def sample(self, world: Interception, seed: int, trials: int) -> NoiseSamples:
        return NoiseSamples.draw(world, trials, np.random.default_rng([seed, self]))


@dataclass(frozen=True, eq=False)
class Walks:
    """The trials of one condition. Positions are (trials, steps + 1, 2), as x and z in metres."""

    settings: LocomotionSettings
    walker_m: Array
    target_m: Array
    simulated: bool

    @property
    def time_s(self) -> Array:
        return times_s(self.settings.task)

    @property
    def mean_m(self) -> Array:
        return self.walker_m.mean(axis=0)

    @property
    def speed_m_s(self) -> float:
        strides_m = np.linalg.norm(np.diff(self.walker_m, axis=1), axis=-1)
        return float(strides_m.mean() / self.settings.task.step_s)

    @property
    def miss_m(self) -> Array:
        """Return each trial's final distance from the target."""
        return np.linalg.norm(self.target_m[:, -1] - self.walker_m[:, -1], axis=-1)

    @property
    def success_rate(self) -> float:
        return float(np.mean(self.miss_m < self.settings.task.reach_m))

    def table(self) -> pd.DataFrame:
        """Return a row for each trial and moment, in the form that ``read_walks`` takes."""
        rows = pd.MultiIndex.from_product(
            [range(1, len(self.walker_m) + 1), self.time_s], names=["trial", "time_s"]
        )
        positions = np.concatenate([self.walker_m, self.target_m], axis=-1).reshape(-1, 4)
        table = pd.DataFrame(positions, rows, ["x_m", "z_m", "target_x_m", "target_z_m"])
        return table.reset_index().assign(simulated=self.simulated)


def simulate_walks(agent: Agent, settings: LocomotionSettings, trials: int = 200) -> Walks:
    """Simulate an agent that walks to the moving target.

    Parameters
    ----------
    agent
        ``"cba"`` for constant bearing, or ``"ilqg"`` for model-based control.
    settings
        The task, the noise, the agent's parameters and the seed.
    trials
        How many walks to simulate.

    Returns
    -------
    Walks
        The walker's and the target's positions in each trial.

    Examples
    --------
    >>> from belieflab.analysis.locomotion import load_locomotion_settings
    >>> walks = simulate_walks("cba", load_locomotion_settings(), trials=20)
    >>> walks.miss_m.shape, walks.simulated
    ((20,), True)
    """
    if agent not in AGENTS:
        raise UserError(f"There is no agent '{agent}'. {suggest(str(agent), AGENTS)}")
    most = MOST_STEPS_AT_ONCE // settings.task.steps
    if not isinstance(trials, int | np.integer) or not 1 <= trials <= most:
        raise UserError(f"trials is {trials!r}. Give a whole number from 1 to {most:,}.")
    world, delay_s = world_of(settings), settings.noise.delay_s
    samples = NoiseStream.WALKS.sample(world, settings.seed, trials)
    if agent == "cba":
        states = run_cba(world, delay_s, samples, **settings.cba.model_dump())
    else:
        (plan,) = converged_plans(world, np.array([settings.ilqg.alpha]))
        states = run_ilqg(world, delay_s, samples, plan)
    walker_m = walker_paths_m(settings.task, states)
    return Walks(settings, walker_m, walker_m + states[:, [X, Z]].transpose(2, 0, 1), True)


def world_of(settings: LocomotionSettings) -> Interception:
    noise = settings.noise
    return Interception(settings.task, noise.sigma_o, noise.sigma_m, noise.motor_reading)


def times_s(task: WalkSettings) -> Array:
    return (task.step_s * np.arange(task.steps + 1, dtype=np.float64)).round(9)


def run_cba(
    world: Interception,
    delay_s: float,
    samples: NoiseSamples,
    b: float | Array,
    k: float | Array,
    c_m: float,
) -> Array:
    # An unstable walker's state may overflow. Its position is then NaN, which counts as a miss.
    with np.errstate(over="ignore", invalid="ignore"):
        return run_loop(
            world, constant_bearing(b, k, c_m), world.task.delay_steps(delay_s), samples
        )


def run_ilqg(world: Interception, delay_s: float, samples: NoiseSamples, plan: Plan) -> Array:
    delay_steps, trials = world.task.delay_steps(delay_s), samples.motor.shape[-1]
    assumed = world
    if world.start_sd.any():
        # A filter that assumes no sensory noise never corrects its first linearisation error.
        assumed = replace(world, sigma_o=np.maximum(world.sigma_o, LEAST_ASSUMED_SIGMA_O))
    with np.errstate(over="ignore", invalid="ignore"):
        return run_loop(
            world, model_based(assumed, plan, delay_steps, trials), delay_steps, samples
        )


def converged_plans(world: Interception, alphas: Array) -> list[Plan]:
    """Return iLQG's plan for each α, or raise a UserError if one has not converged."""
    plans = make_plans(world, alphas)
    for alpha, plan in zip(alphas, plans, strict=True):
        if not plan.converged:
            raise UserError(
                f"iLQG found no settled plan for alpha = {alpha:g} in this task. Raise alpha, or "
                "bring task.duration_s nearer to the time that the walker needs."
            )
    return plans


def walker_paths_m(task: WalkSettings, states: Array) -> Array:
    with np.errstate(invalid="ignore"):
        heading = states[:-1, HEADING].T
        strides = np.stack([np.sin(heading), np.cos(heading)], axis=-1)
    walked = task.walker_speed_m_s * task.step_s * strides.cumsum(axis=1)
    return np.pad(walked, [(0, 0), (1, 0), (0, 0)])


def hits(task: WalkSettings, states: Array) -> Array:
    """Return 1 for each trial that ends within reach, and else 0."""
    return (np.hypot(states[-1, X], states[-1, Z]) < task.reach_m).astype(float)
