"""Our puck fits against the thesis's method in JAGS and in PyMC, on one phase of a data folder."""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from belieflab.analysis.libraries import az, nutpie
from belieflab.analysis.puck import model, split_into_blocks
from belieflab.analysis.sampling import MIN_ESS, compile_model
from belieflab.configs.analysis import load_analysis_settings
from belieflab.records import load_trials
from benchmarks.thesis_model import model_data, pymc_model, sample_jags

SEEDS = (1, 2, 3)
JAGS_CHAINS, JAGS_TUNE = 2, 500


@dataclass
class Run:
    draws: np.ndarray
    """By chain, draw and quantity: every person's masses, and then their motor noise."""
    cpu_s: float
    wall_s: float

    def ess(self, method="bulk"):
        return az.ess(az.convert_to_dataset(self.draws), method=method)["x"].to_numpy().min()


def timed(sample):
    """Count the CPU time of this process and of those that it starts, with all tuning."""
    cpu_s, wall_s = sum(os.times()[:4]), time.perf_counter()
    found = sample()
    cpu_s, wall_s = sum(os.times()[:4]) - cpu_s, time.perf_counter() - wall_s
    masses = np.reshape(found["mass"], (*found["mass"].shape[:2], -1))
    return Run(np.concatenate([masses, found["sigma_action"]], axis=-1), cpu_s, wall_s)


def sample_ours(blocks, seed):
    settings = load_analysis_settings(overrides=[f"sampling.seed={seed}"])
    fits = [model.fit(block, "newtonian", settings.puck, settings.sampling) for block in blocks]
    masses = [[f.draws["mass_kg", p] for p in b.pucks] for f, b in zip(fits, blocks, strict=True)]
    noises = [fit.draws["sigma_action", ""] for fit in fits]
    return {"mass": np.moveaxis(masses, (0, 1), (2, 3)), "sigma_action": np.moveaxis(noises, 0, 2)}


def sample_latent(compiled, seed):
    options = {"chains": 2, "tune": 400, "draws": 1000, "save_warmup": False}
    trace = nutpie.sample(compiled, seed=seed, progress_bar=False, **options)
    return {name: trace.posterior[name].to_numpy() for name in ("mass", "sigma_action")}


def time_command(trials):
    """Run the whole of ``analyze`` in a new process, with no fit cached. Return times and ESS."""
    command = [sys.executable, "-m", "belieflab.cli"]
    columns = ["participant", "condition", "phase", "trial", "puck", "mass_kg"]
    with tempfile.TemporaryDirectory() as folder:
        quietly = {"cwd": folder, "check": True, "capture_output": True}
        trials[[*columns, "distance_m", "press_s"]].to_csv(Path(folder, "shots.csv"), index=False)
        subprocess.run([*command, "import", "shots.csv", "--as", "puck-keyboard"], **quietly)
        times = []
        for seed in SEEDS:
            cpu_s, wall_s = sum(os.times()[:4]), time.perf_counter()
            options = ["--only", "puck", "--out", f"out{seed}", "--set", f"sampling.seed={seed}"]
            subprocess.run([*command, "analyze", "data", *options], **quietly)
            cpu_s, wall_s = sum(os.times()[:4]) - cpu_s, time.perf_counter() - wall_s
            ess = pd.read_csv(Path(folder, f"out{seed}", "estimates.csv"))["ess"].min()
            times.append((wall_s, cpu_s, ess))
    return np.median(times, axis=0)


def report_rates(runs):
    rates = {}
    for name, own in runs.items():
        rates[name] = np.median([run.ess() / run.cpu_s for run in own])
        tail = np.median([run.ess("tail") / run.cpu_s for run in own])
        each = ", ".join(f"{run.ess():.0f} in {run.cpu_s:.2f} s" for run in own)
        print(
            f"{name}: lowest ESS {each}; median {rates[name]:.4g} per CPU-second, "
            f"{rates[name] / rates['JAGS']:.0f} times JAGS's; in the tails {tail:.4g}"
        )


def report_agreement(runs):
    pooled = {name: np.concatenate([run.draws for run in own]) for name, own in runs.items()}
    ours = pooled.pop("ours")
    for name, other in pooled.items():
        gap = abs(other.mean(axis=(0, 1)) - ours.mean(axis=(0, 1)))
        error = np.hypot(
            *(az.mcse(az.convert_to_dataset(d))["x"].to_numpy() for d in (other, ours))
        )
        widths = other.std(axis=(0, 1)) / ours.std(axis=(0, 1))
        print(
            f"{name} against ours: means differ by at most "
            f"{(gap / ours.std(axis=(0, 1))).max():.3f} posterior SDs and "
            f"{(gap / error).max():.1f} Monte Carlo errors; SDs are {widths.min():.2f} to "
            f"{widths.max():.2f} times ours"
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--phase", default="feedback")
    parser.add_argument("--jags-draws", type=int, default=9000, help="for each of two chains")
    arguments = parser.parse_args()
    trials = load_trials(arguments.data)
    trials = trials.loc[trials["phase"] == arguments.phase]
    blocks = split_into_blocks(trials)[0]
    data = model_data(blocks, load_analysis_settings().puck.priors)

    compiled = compile_model(pymc_model(data))
    sample_ours(blocks[:1], 0)  # Compiling counts in the command's time, and not in the rates.
    samplers = {
        "JAGS": lambda seed: sample_jags(data, JAGS_CHAINS, JAGS_TUNE, arguments.jags_draws, seed),
        "PyMC with percepts": lambda seed: sample_latent(compiled, seed),
        "ours": lambda seed: sample_ours(blocks, seed),
    }
    runs = {name: [] for name in samplers}
    for seed in SEEDS:
        for name, sample in samplers.items():
            runs[name].append(timed(partial(sample, seed)))
    report_rates(runs)
    report_agreement(runs)

    wall_s, cpu_s, ess = time_command(trials)
    print(f"analyze: {wall_s:.1f} s, {cpu_s:.1f} CPU-seconds, lowest ESS {ess:.0f}")
    # JAGS's draws are scaled to the number that the target needs, and its tuning is counted once.
    tuning = JAGS_TUNE / (JAGS_TUNE + arguments.jags_draws)
    scales = [tuning + (1 - tuning) * MIN_ESS / run.ess() for run in runs["JAGS"]]
    times = np.array([(run.wall_s, run.cpu_s) for run in runs["JAGS"]])
    (ran_s, _), (needs_s, needs_cpu_s) = np.median([times, times * np.c_[scales]], axis=1)
    print(
        f"JAGS ran {ran_s:.0f} s, {ran_s / wall_s:.1f} times as long. For an ESS of {MIN_ESS} it "
        f"needs {needs_s:.0f} s, {needs_s / wall_s:.1f} times as long, and "
        f"{needs_cpu_s / cpu_s:.1f} times the CPU-seconds"
    )


if __name__ == "__main__":
    main()
