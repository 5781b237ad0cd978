"""How well the observer follows a person's comparisons, against curves that assume no observer."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import ndtr

from belieflab.analysis.grid import Array
from belieflab.analysis.timing.choices import CONDITION, Choices, binomial_log_likelihood
from belieflab.analysis.timing.posterior import Values

_FEWEST_IN_CONDITION = 20
_LAPSE = 0.01
_BINS = 10


@dataclass(frozen=True)
class Following:
    log_likelihoods: dict[str, float]
    """Of the ``observer``, of one curve that is ``blind`` to contrast, and of ``separate`` ones."""
    bins: Array
    """Rows of the predicted share of "faster", the observed share, and the number of trials."""
    matches: Array
    """Rows of test over reference contrast, and the log speed ratio that matches: by the person,
    and by the observer."""


def following(trials: pd.DataFrame, observers: list[Values]) -> Following:
    choices = Choices(trials)
    pairs = choices.pairs.assign(
        share=np.mean([choices.share_faster(values) for values in observers], axis=0),
        log_ratio=np.log(choices.pairs["test_speed_deg_s"] / choices.pairs["ref_speed_deg_s"]),
    )
    pairs["expected"] = pairs["share"] * pairs["trials"]
    separate, matches = 0.0, []
    for (_, ref_contrast, test_contrast), own in pairs.groupby(CONDITION):
        fit, match = _curve(own, "faster")
        separate += fit
        if own["trials"].sum() >= _FEWEST_IN_CONDITION:
            matches.append((test_contrast / ref_contrast, match, _curve(own, "expected")[1]))
    sums = pairs.groupby((pairs["share"] * _BINS).astype(int))[
        ["expected", "faster", "trials"]
    ].sum()
    fits = {
        "observer": binomial_log_likelihood(*pairs[["share", "faster", "trials"]].to_numpy().T),
        "blind": _curve(pairs, "faster")[0],
        "separate": separate,
    }
    bins = np.column_stack(
        [sums[["expected", "faster"]].div(sums["trials"], axis=0), sums["trials"]]
    )
    return Following(fits, bins, np.reshape(matches, (-1, 3)))


def _curve(pairs: pd.DataFrame, column: str) -> tuple[float, float]:
    """Fit a cumulative normal on the log speed ratio. Return its log likelihood and midpoint."""
    x, faster, trials = pairs[["log_ratio", column, "trials"]].to_numpy(float).T

    def surprise(point: Array) -> float:
        share = _LAPSE / 2 + (1 - _LAPSE) * ndtr((x - point[0]) * np.exp(point[1]))
        return -binomial_log_likelihood(share, faster, trials)

    start = [np.average(x, weights=trials), 1.0]
    found = minimize(surprise, start, method="SLSQP", bounds=[(-3, 3), (-2, 4)])
    return -float(found.fun), float(found.x[0])
