"""Our psychometric fit beside psignifit's. Give a CSV file of level, correct and total trials."""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import pandas as pd
import psignifit

from belieflab.analysis.psychometric import analyze_psychometric
from belieflab.configs.analysis import load_analysis_settings

REPEATS = 5
_Z_RANGE = 3.29  # psignifit's width runs from 5% to 95% of the rise.


def ours(data: np.ndarray) -> tuple[float, ...]:
    """Run the whole analysis on single trials, with its checks."""
    rows = [(level, trial < right) for level, right, total in data for trial in range(int(total))]
    trials = pd.DataFrame(rows, columns=["level", "choice"]).assign(participant="A")
    settings = load_analysis_settings(overrides=["psychometric.kind=forced-choice"])
    found = analyze_psychometric(trials, settings).curves[0].estimates
    return *found["threshold"].values(), _Z_RANGE / found["slope"]["mean"]


def theirs(data: np.ndarray) -> tuple[float, ...]:
    result = psignifit.psignifit(data, sigmoid="norm", experiment_type="2AFC")
    found, ends = result.parameter_estimate, result.confidence_intervals["threshold"]["0.95"]
    return found["threshold"], *ends, found["width"]


def timed(fit: Callable[[np.ndarray], tuple[float, ...]], data: np.ndarray) -> float:
    times_s = []
    for _ in range(REPEATS):
        start_s = time.process_time()
        threshold, lower, upper, width = fit(data)
        times_s.append(time.process_time() - start_s)
    print(f"{fit.__name__}: {threshold:.6f} [{lower:.6f}, {upper:.6f}], width {width:.5f}")
    print(f"  in {median(times_s):.4f} CPU-seconds")
    return median(times_s)


if __name__ == "__main__":
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    print(f"psignifit's time over ours: {timed(theirs, table) / timed(ours, table):.0f}")
