"""The trial at which the error settles (Neupärtl 2022, figure 21).

The mean absolute error of trial i is normal around one level before trial τ, and around another
from then on. τ is uniform. The step between the levels has Zellner's prior, worth one trial, and
the mean level and the noise have the usual flat ones. All but τ then integrates out:

    p(errors | τ) / p(errors | no change) = (1 + n)^((n - 2) / 2) (1 + n (1 - R²))^(-(n - 1) / 2)
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from belieflab.analysis.grid import Array
from belieflab.analysis.sampling import interval

_FEWEST_TRIALS = 10
_DRAWS = 20_000


@dataclass(frozen=True)
class ChangePoint:
    trials: Array
    errors_m: Array
    """The mean over people at each trial."""
    probabilities: Array
    """That a trial is the first at the new level, from the second trial on."""
    log_bf: float
    """For a change, over none."""
    summaries: dict[str, dict[str, float]]

    @property
    def likeliest(self) -> int:
        return int(self.trials[1 + self.probabilities.argmax()])


def find_change_point(shots: pd.DataFrame, random: np.random.Generator) -> ChangePoint | None:
    """Fit one phase's learning curve. A trial weighs as much as it has people."""
    curve = shots["error_m"].abs().groupby(shots["trial"]).agg(["mean", "count"]).dropna()
    trials, (errors_m, weights) = curve.index.to_numpy(float), curve.to_numpy(float).T
    count = len(trials)
    if count < _FEWEST_TRIALS or np.ptp(errors_m) < 1e-9:
        return None
    level = np.average(errors_m, weights=weights)
    squares = weights @ (errors_m - level) ** 2
    share = weights.cumsum()[:-1] / weights.sum()
    information = weights.sum() * share * (1 - share)
    step = (weights * (errors_m - level)).cumsum()[:-1] / information
    unexplained = 1 - step**2 * information / squares
    log_bfs = ((count - 2) * np.log1p(count) - (count - 1) * np.log1p(count * unexplained)) / 2
    probabilities = softmax(log_bfs)

    last = random.choice(count - 1, _DRAWS, p=probabilities)
    shrink = count / (count + 1)
    variance = (
        squares * (1 - shrink * (1 - unexplained[last])) / random.chisquare(count - 1, _DRAWS)
    )
    steps = random.normal(shrink * step[last], np.sqrt(shrink * variance / information[last]))
    after = random.normal(level, np.sqrt(variance / weights.sum())) - share[last] * steps
    draws = {
        "change_trial": trials[last + 1],
        "error_before_m": after + steps,
        "error_after_m": after,
    }
    summaries = {name: interval(values) for name, values in draws.items()}
    log_bf = float(logsumexp(log_bfs) - np.log(count - 1))
    return ChangePoint(trials, errors_m, probabilities, log_bf, summaries)
