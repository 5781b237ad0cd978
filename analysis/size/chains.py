"""The chains of S-2AFC, their burn-in, and the thesis's estimator (Neupärtl 2022, figure 9A)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.size.person import SizeChains
from belieflab.observers.chains import burn_in


def chains_of(trials: pd.DataFrame) -> list[SizeChains]:
    """Return one object's chains, run by run, in the log's order: trial numbers may restart."""
    runs = []
    for _, run in trials.groupby("run"):
        states_m = [
            np.concatenate([chain["current_m"].to_numpy()[:1], chain["chosen_m"]])
            for _, chain in run.groupby("chain")
        ]
        runs.append(SizeChains(states_m, burn_in(states_m)))
    return runs


def settled_states(runs: Sequence[SizeChains]) -> Array:
    """Return all states after burn-in."""
    crossed = (run for run in runs if run.burn_in is not None)
    return np.concatenate([[], *(one[run.burn_in :] for run in crossed for one in run.states_m)])


def fit_samples(
    states_m: Array, shape: tuple[int, ...], random: np.random.Generator
) -> tuple[Array, Array]:
    """Draw a log-normal's median and width, taking the states as independent, which they are not.

    The prior is flat in the log median and the log width, so the posterior has a closed form.
    """
    logs, count = np.log(states_m), len(states_m)
    sigma = logs.std(ddof=1) * np.sqrt((count - 1) / random.chisquare(count - 1, shape))
    return np.exp(random.normal(logs.mean(), sigma / np.sqrt(count))), sigma
