"""``best_aim`` against brute force, and ``optimal_aim`` against Brent's method."""

import time
import timeit
from functools import partial

import numpy as np
from scipy.optimize import minimize_scalar

from belieflab.analysis.costs import best_aim, optimal_aim
from tests.support.minimising import (
    COSTS,
    brute_force_aim,
    expected_cost,
    minimised_aim,
    random_case,
)

CASES = 2000


def accuracy() -> None:
    random = np.random.default_rng(1)
    cases = np.array([random_case(random) for _ in range(CASES)])
    ours, direct = optimal_aim(*cases.T), np.array([minimised_aim(*case) for case in cases])
    errors = np.abs(ours / direct - 1)
    print(f"{np.isfinite(errors).sum()} of {CASES} random cases have an aim both ways.")
    print(f"median error {np.nanmedian(errors):.1e}, worst {np.nanmax(errors):.1e}")
    for target, *rest in cases[np.isnan(ours) != np.isnan(direct)]:
        near = np.isnan(optimal_aim(target * np.array([0.99, 1.01]), *rest))
        where = "within 1% of the threshold" if near[0] != near[1] else "AWAY from the threshold"
        print(f"they disagree on whether there is an aim, {where}: {np.round([target, *rest], 4)}")


def speed() -> None:
    targets, given = np.linspace(1.2, 4.8, 200), (0.5, 0.95, 0.05, 0.3)
    start_s = time.process_time()
    for target in targets:
        bracket = np.log(target) + np.array([-0.3, 0])
        minimize_scalar(expected_cost, bracket, args=(target, *given, 1.5e-8), tol=1e-5)
    direct_s = time.process_time() - start_s
    ours_s = (
        timeit.timeit(partial(optimal_aim, targets, *given), timer=time.process_time, number=1000)
        / 1000
    )
    print(f"{direct_s:.2f} s against {1e3 * ours_s:.3f} ms, {direct_s / ours_s:,.0f} times")


def any_cost() -> None:
    random = np.random.default_rng(2)
    cases = np.exp(random.uniform(np.log([0.6, 0.03, 0.03]), np.log([2, 0.25, 0.25]), (10, 3)))
    for name, cost in COSTS.items():
        start_s = time.process_time()
        ours = best_aim(cost, *cases.T)
        each_ms = 1e3 * (time.process_time() - start_s) / len(cases)
        errors = abs(ours / [brute_force_aim(cost, *case) for case in cases] - 1)
        print(f"best_aim, {name}: worst error {errors.max():.1e}, {each_ms:.1f} ms for each")


if __name__ == "__main__":
    any_cost()
    accuracy()
    speed()
