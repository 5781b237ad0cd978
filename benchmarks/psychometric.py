"""Our psychometric fit beside psignifit's. Give a CSV file of level, correct and total trials."""

import sys
import time
from collections.abc import Callable
from statistics import median

import numpy as np
import psignifit

from belieflab.analysis.psychometric import fit_psychometric

REPEATS = 5


def ours(data: np.ndarray) -> tuple[float, ...]:
    threshold = fit_psychometric(*data.T, 0.5, np.random.default_rng(0)).centre
    return threshold.mean(), *np.quantile(threshold, [0.025, 0.975])


def theirs(data: np.ndarray) -> tuple[float, ...]:
    result = psignifit.psignifit(data, sigmoid="norm", experiment_type="2AFC")
    return result.parameter_estimate["threshold"], *result.confidence_intervals["threshold"]["0.95"]


def timed(fit: Callable[[np.ndarray], tuple[float, ...]], data: np.ndarray) -> float:
    times_s = []
    for _ in range(REPEATS):
        start_s = time.perf_counter()
        threshold, lower, upper = fit(data)
        times_s.append(time.perf_counter() - start_s)
    print(f"{fit.__name__}: {threshold:.6f} [{lower:.6f}, {upper:.6f}] in {median(times_s):.4f} s")
    return median(times_s)


if __name__ == "__main__":
    table = np.loadtxt(sys.argv[1], delimiter=",", skiprows=1)
    print(f"psignifit's time over ours: {timed(theirs, table) / timed(ours, table):.0f}")
