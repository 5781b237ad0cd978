"""The trial at which the error settles (Neupärtl 2022, figure 21).

The mean absolute error of trial i is normal around one level before trial τ, and around another
from then on. τ is uniform. The step between the levels has Zellner's prior, worth one trial, and
the mean level and the noise have the usual flat ones. All but τ then integrates out:

    p(errors | τ) / p(errors | no change) = (1 + n)^((n - 2) / 2) (1 + n (1 - R²))^(-(n - 1) / 2)

That is about these people's mean curve. For the population's, the people are drawn anew many times,
with replacement, and the posteriors are pooled.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import logsumexp, softmax

from belieflab.analysis.grid import Array
from belieflab.analysis.population.means import FEWEST_PEOPLE
from belieflab.analysis.results import WITHHELD
from belieflab.analysis.sampling import interval

_FEWEST_TRIALS = 10
_DRAWS, _RESAMPLINGS = 20_000, 200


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
    population: dict[str, dict[str, float]]
    """The same means, with the population's intervals."""

    @property
    def likeliest(self) -> int:
        return int(self.trials[1 + self.probabilities.argmax()])


def find_change_point(shots: pd.DataFrame, random: np.random.Generator) -> ChangePoint | None:
    """Fit one phase's learning curve. A trial weighs as much as it has people."""
    errors = shots["error_m"].abs().groupby([shots["participant"], shots["trial"]])
    sums, counts = (own.unstack(fill_value=0) for own in (errors.sum(), errors.count()))
    trials, people = sums.columns.to_numpy(float), len(sums)
    curves = np.array([sums, counts], float)
    if (fitted := _fit_curve(trials, curves.sum(axis=1), _DRAWS, random)) is None:
        return None
    trials_met, errors_m, log_bfs, draws = fitted
    summaries = {name: interval(values) for name, values in draws.items()}
    population = {name: WITHHELD | {"mean": own["mean"]} for name, own in summaries.items()}
    if people >= FEWEST_PEOPLE:
        chosen = random.choice(people, (_RESAMPLINGS, people - 1))  # One less, as in a t-test.
        each = _DRAWS // _RESAMPLINGS
        fits = (_fit_curve(trials, curves[:, own].sum(axis=1), each, random) for own in chosen)
        resampled = [own[-1] for own in fits if own]
        for name, own in population.items():
            ends = interval(np.concatenate([one[name] for one in resampled]))
            population[name] = ends | {"mean": own["mean"]}
    log_bf = float(logsumexp(log_bfs) - np.log(len(log_bfs)))
    return ChangePoint(trials_met, errors_m, softmax(log_bfs), log_bf, summaries, population)


def _fit_curve(
    trials: Array, sums: Array, size: int, random: np.random.Generator
) -> tuple[Array, Array, Array, dict[str, Array]] | None:
    """Return the trials that anyone made, their errors, each τ's log Bayes factor, and draws.

    ``sums`` has two rows: of the errors at each trial, and of the people who made it.
    """
    trials, sums_m, weights = (own[sums[1] > 0] for own in (trials, *sums))
    count, errors_m = len(trials), sums_m / weights
    if count < _FEWEST_TRIALS or np.ptp(errors_m) < 1e-9:
        return None
    level = np.average(errors_m, weights=weights)
    squares = weights @ (errors_m - level) ** 2
    share = weights.cumsum()[:-1] / weights.sum()
    information = weights.sum() * share * (1 - share)
    step = (weights * (errors_m - level)).cumsum()[:-1] / information
    unexplained = 1 - step**2 * information / squares
    log_bfs = ((count - 2) * np.log1p(count) - (count - 1) * np.log1p(count * unexplained)) / 2

    last = random.choice(count - 1, size, p=softmax(log_bfs))
    shrink = count / (count + 1)
    variance = squares * (1 - shrink * (1 - unexplained[last])) / random.chisquare(count - 1, size)
    steps = random.normal(shrink * step[last], np.sqrt(shrink * variance / information[last]))
    after = random.normal(level, np.sqrt(variance / weights.sum())) - share[last] * steps
    draws = {
        "change_trial": trials[last + 1],
        "error_before_m": after + steps,
        "error_after_m": after,
    }
    return trials, errors_m, log_bfs, draws
