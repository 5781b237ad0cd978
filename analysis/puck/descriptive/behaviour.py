"""What the shots show without any model (Neupärtl 2022, section 4.3.1).

As in the thesis, trials are pooled over people, so p-values take them for independent and are too
small. The signed-rank test is the exception: it has one value for each person.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.results import Row, statistic

THIRDS = ("near", "middle", "far")
EDGE_TRIALS = 8
_FEWEST = 3


def describe_shots(shots: pd.DataFrame, phases: Sequence[str]) -> Iterator[Row]:
    """Yield statistics of each phase, and of each step from one phase to the next."""
    shots = shots.assign(abs_error_m=shots["error_m"].abs())
    by_phase = {phase: shots.loc[shots["phase"] == phase] for phase in phases}
    for phase, own in by_phase.items():
        for row in (*_correlations(own), *_errors(own.dropna(subset="error_m"))):
            yield row | {"phase": phase}
    steps = pairwise(by_phase.items()) if shots["order_known"].all() else ()
    for (first, before), (second, after) in steps:
        about = {"phase": f"{first} against {second}"}
        for condition, earlier in before.groupby("condition", sort=True):
            for row in _shifts(earlier, after.loc[after["condition"] == condition]):
                yield row | about | {"condition": condition}
        for row in _paired_errors(before, after):
            yield row | about


def _correlations(shots: pd.DataFrame) -> Iterator[Row]:
    action, distance_m = shots["action"], shots["distance_m"].astype(float)
    if len(shots) < _FEWEST or action.nunique() < 2 or distance_m.nunique() < 2:
        return
    for name, values in {"r_distance": distance_m, "r_root_distance": distance_m**0.5}.items():
        test = stats.pearsonr(action, values)
        yield statistic(name, test.statistic, p=test.pvalue, n=len(shots))
    for third, own in action.groupby(pd.cut(distance_m, 3, labels=THIRDS), observed=True):
        yield statistic("action_sd", own.std(), item=third, n=len(own))


def _errors(shots: pd.DataFrame) -> Iterator[Row]:
    if shots.empty:
        return
    errors_m, trial = shots["abs_error_m"], shots["trial"]
    yield statistic("mean_abs_error_m", errors_m.mean(), n=len(shots))
    yield statistic("abs_error_sem_m", errors_m.sem(), n=len(shots))
    ends = {"first": trial < trial.min() + EDGE_TRIALS, "last": trial > trial.max() - EDGE_TRIALS}
    for name, chosen in ends.items():
        yield statistic(f"{name}_trials_abs_error_m", errors_m[chosen].mean(), n=chosen.sum())


def _shifts(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Row]:
    tests = {
        "ks_d_action": ("action", stats.ks_2samp),
        "mann_whitney_u_action": ("action", stats.mannwhitneyu),
        "mann_whitney_u_abs_error": ("abs_error_m", stats.mannwhitneyu),
    }
    for name, (column, run) in tests.items():
        first, second = before[column].dropna(), after[column].dropna()
        if min(len(first), len(second)) >= _FEWEST:
            test = run(first, second)
            yield statistic(name, test.statistic, p=test.pvalue, n=len(first) + len(second))


def _paired_errors(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Row]:
    first, second = (own.groupby("participant")["abs_error_m"].mean() for own in (before, after))
    changes = (second - first).dropna()
    if np.count_nonzero(changes) >= _FEWEST:
        test = stats.wilcoxon(changes)
        yield statistic("signed_rank_abs_error", test.statistic, p=test.pvalue, n=len(changes))
