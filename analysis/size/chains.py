"""The chains of S-2AFC and their burn-in (Neupärtl 2022, section 3.3)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.size.person import SizeChains
from belieflab.observers.chains import burn_in


def chains_of(trials: pd.DataFrame) -> list[SizeChains]:
    """Return one object's chains, run by run, from trials that are in order."""
    runs = []
    for _, run in trials.groupby("run") if "run" in trials else [(1, trials)]:
        states_m = [_states(chain) for _, chain in run.groupby("chain")]
        runs.append(SizeChains(states_m, burn_in(states_m)))
    return runs


def settled_states(runs: Sequence[SizeChains]) -> Array:
    """Return all states after burn-in."""
    crossed = (run for run in runs if run.burn_in is not None)
    return np.concatenate([[], *(one[run.burn_in :] for run in crossed for one in run.states_m)])


def _states(chain: pd.DataFrame) -> Array:
    parts = [chain]
    if "phase" in chain and chain["phase"].nunique() > 1:
        parts = (
            _joined_end_to_start([own for _, own in chain.groupby("phase", sort=False)]) or parts
        )
    return np.concatenate(
        [parts[0]["current_m"].to_numpy()[:1], *(own["chosen_m"] for own in parts)]
    )


def _joined_end_to_start(phases: list[pd.DataFrame]) -> list[pd.DataFrame] | None:
    """Trial numbers may restart with each phase. But a chain goes on from where it stopped."""
    for first in range(len(phases)):
        joined, rest = [phases[first]], phases[:first] + phases[first + 1 :]
        while rest:
            starts_m = [own["current_m"].iloc[0] for own in rest]
            if (end_m := joined[-1]["chosen_m"].iloc[-1]) not in starts_m:
                break
            joined.append(rest.pop(starts_m.index(end_m)))
        if not rest:
            return joined
    return None
