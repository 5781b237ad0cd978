"""The speed and the accuracy of the interception models, on simulated walks.

Name the studies to run, or none for all: grid, seeds, coverage, planner, filters, target.
"""

import sys
import time
import warnings
from dataclasses import replace

import numpy as np

from belieflab.analysis.locomotion import (
    FitWarning,
    fit_cba,
    fit_ilqg,
    load_locomotion_settings,
    simulate_walks,
    success_rates,
)
from belieflab.analysis.locomotion.comparison import mutual_fits, round_trip
from belieflab.analysis.locomotion.walks import converged_plans, hits, run_ilqg, world_of
from belieflab.observers.locomotion.ilqg import Plan, make_plans
from belieflab.observers.locomotion.loop import NoiseSamples, Policy, run_loop
from belieflab.observers.locomotion.system import Array
from belieflab.observers.locomotion.world import Interception

DEFAULTS = load_locomotion_settings()
HARSHEST = DEFAULTS.changed(noise={"delay_s": 0.2, "sigma_o": 1.0, "sigma_m": 0.5})


def grid() -> None:
    wall_s, cpu_s = time.perf_counter(), time.process_time()
    rates = success_rates(DEFAULTS)
    wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
    print(f"{len(rates)} rates in {wall_s:.1f} s, {cpu_s:.1f} CPU-seconds")
    print("lowest:", rates.groupby("agent")["success_rate"].min().to_dict())


def seeds() -> None:
    for seed in range(0, 20, 2):
        settings = DEFAULTS.changed(seed=seed)
        gaps_m = [round(fit.largest_gap_m, 4) for fit in mutual_fits(settings)]
        trips = [round_trip(settings, alpha) for alpha in settings.fits.alphas]
        error = max(abs(trip.ilqg_fit.estimates["alpha"] / trip.alpha - 1) for trip in trips)
        print(f"seed {seed}: largest gaps {gaps_m} m, largest round-trip error {error:.1%}")


def coverage(people: int = 200, trials: int = 20) -> None:
    for agent, fit in (("cba", fit_cba), ("ilqg", fit_ilqg)):
        walks = simulate_walks(agent, DEFAULTS, people * trials)
        fits = [fit(replace(walks, walker_m=own)) for own in np.split(walks.walker_m, people)]
        for name in fits[0].estimates:
            truth = getattr(getattr(DEFAULTS, agent), name)
            lower, upper = np.transpose([one.intervals[name] for one in fits])
            errors = np.array([one.estimates[name] / truth - 1 for one in fits])
            print(
                f"{name}: {np.mean((lower < truth) & (truth < upper)):.1%} of intervals cover; "
                f"median error {np.median(errors):+.1%}, median size {np.median(abs(errors)):.1%}"
            )


def planner(tasks: int = 100) -> None:
    rng, alphas, settled = np.random.default_rng(0), np.logspace(-4, -1, 7), []
    for _ in range(tasks):
        task = {
            "target_x_m": rng.uniform(-2, 2),
            "target_z_m": rng.uniform(2, 5),
            "target_speed_m_s": rng.uniform(0, 1),
            "target_direction_deg": rng.uniform(-180, 180),
            "duration_s": int(rng.integers(15, 60)) / 10,
        }
        settings = DEFAULTS.changed(task=task, noise={"sigma_m": rng.uniform(0.02, 0.5)})
        settled += [plan.converged for plan in make_plans(world_of(settings), alphas)]
    print(f"{sum(settled)} of {len(settled)} plans settle")


def stacked_filter(world: Interception, plan: Plan, delay: int, trials: int) -> Policy:
    """Act on the paper's filter, whose state is the stack of the delayed states."""
    size, steps = 6 * (delay + 1), iter(range(world.steps))
    mean = np.tile(world.start, (trials, delay + 1))
    P = np.zeros((trials, size, size))

    def act(seen: Array) -> Array:
        nonlocal mean, P
        oldest = mean[:, -6:].T
        H = np.pad(
            world.observation_jacobian(oldest).transpose(2, 0, 1), [(0, 0), (0, 0), (size - 6, 0)]
        )
        doubt, expected = H @ P @ H.mT, world.observe(oldest).T
        noise = world.observation_variance(expected**2 + np.einsum("nii->ni", doubt)) + 1e-15
        K = np.linalg.solve(doubt + noise[..., None] * np.eye(3), H @ P).mT
        mean, P = mean + np.matvec(K, seen.T - expected), P - K @ H @ P
        now = mean[:, :6].T
        command = plan.command(next(steps), now)
        A = np.tile(np.eye(size, k=-6), (trials, 1, 1))
        A[:, :6, :6] = world.step_jacobians(now, command)[0].transpose(2, 0, 1)
        shake = np.pad(world.motor_noise(command).T, [(0, 0), (0, size - 6)])
        mean = np.hstack([world.step(now, command).T, mean[:, :-6]])
        P = A @ P @ A.mT + shake[:, :, None] * shake[:, None]
        return command

    return act


def filters(trials: int = 5000) -> None:
    for reading in ("sqrt-dt", "printed"):
        world = world_of(HARSHEST.changed(noise={"motor_reading": reading}))
        (plan,) = converged_plans(world, np.array([DEFAULTS.ilqg.alpha]))
        samples, start_s = (
            NoiseSamples.draw(world, trials, np.random.default_rng(0)),
            time.process_time(),
        )
        ours, middle_s = run_ilqg(world, 0.2, samples, plan), time.process_time()
        stacked = run_loop(world, stacked_filter(world, plan, 2, trials), 2, samples)
        print(
            f"{reading}: ours {hits(world.task, ours).mean():.3f} in {middle_s - start_s:.2f} s, "
            f"stacked {hits(world.task, stacked).mean():.3f} in "
            f"{time.process_time() - middle_s:.2f} s"
        )


def target() -> None:
    for sd_m_s in (0.0, 0.1, 0.2, 0.3):
        settings = HARSHEST.changed(task={"target_velocity_sd_m_s": sd_m_s})
        mildest = settings.changed(noise={"delay_s": 0.1, "sigma_o": 0.04, "sigma_m": 0.02})
        for name, cell in (("mildest", mildest), ("harshest", settings)):
            rates = {one: simulate_walks(one, cell, 5000).success_rate for one in ("ilqg", "cba")}
            print(f"velocity SD {sd_m_s} m/s, {name} cell: {rates}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", FitWarning)
    studies = {one.__name__: one for one in (grid, seeds, coverage, planner, filters, target)}
    for name in sys.argv[1:] or studies:
        print(f"\n{name}")
        studies[name]()
