"""The effect of contrast that is left when its rival explanations have had their share.

These regressions assume no observer. Each effect is in logs, from a person's strongest contrast to
their faintest, and is positive if faint gratings seem slower.
"""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.optimize import approx_fprime, minimize
from scipy.special import expit, ndtr

from belieflab.analysis.grid import Array
from belieflab.analysis.timing.choices import binomial_log_likelihood, count_pairs
from belieflab.analysis.timing.effects import CELL

DELAY, PROPORTIONAL_DELAY, SLOWING = "delay", "proportional_delay", "slowing"
_LAGS = 10
# The centre and SD of a wide penalty on each term of `comparison_effects`, which keeps them finite.
_CENTRES, _SDS = np.array(
    [(0, 2), (0, 2), (0, 1), (-1, 2), (0, 1), (0, 1), (0, 1), (-3, 2), (0, 2), (0, 2), (0, 3)],
    float,
).T


class Effect(NamedTuple):
    """An estimate with its 95% interval."""

    value: float
    lower: float
    upper: float


def press_effects(presses: pd.DataFrame) -> dict[str, Effect]:
    """Return the delay, and its part that is proportional to the time of the press.

        log press = curve(speed) + trend × order + faintness × delay
        log press = curve(speed) + trend × order + faintness × (proportional + constant / press)

    A misjudged speed delays a press in proportion, and a slower reaction by a constant time. More
    noise does not raise a mean of logs. Lapses can pass for a proportional delay: those at any time
    if wild presses are left out, and very late ones if they are clipped. So the smaller of those
    two estimates counts. An effect that the design confounds is left out.
    """
    tame = presses.loc[~presses["wild"]]
    if tame["contrast"].nunique() < 2:
        return {}
    effects, with_wild = _regress_presses(tame), _regress_presses(presses)
    if PROPORTIONAL_DELAY in effects.keys() & with_wild.keys():
        effects[PROPORTIONAL_DELAY] = min(own[PROPORTIONAL_DELAY] for own in (effects, with_wild))
    return effects


def _regress_presses(presses: pd.DataFrame) -> dict[str, Effect]:
    log_s, log_speed, log_contrast = np.log(
        presses[["clipped_s", "speed_deg_s", "contrast"]].to_numpy(float).T
    )
    faintness = (log_contrast.mean() - log_contrast) / np.ptp(log_contrast)
    curve = np.vander(log_speed, 3)
    typical_s = np.exp(log_s - _residuals(log_s, curve))
    others = np.column_stack([curve, presses["order"] / len(presses)])
    with_constant = np.column_stack([others, faintness / typical_s])
    effects = {
        DELAY: _coefficient(log_s, faintness, others),
        PROPORTIONAL_DELAY: _coefficient(log_s, faintness, with_constant),
    }
    return {name: effect for name, effect in effects.items() if effect}


def comparison_effects(comparisons: pd.DataFrame) -> dict[str, Effect]:
    """Return how much faster the faintest grating must move, to seem as fast as the strongest.

        P(test faster) = lapse × guess + (1 - lapse) Φ((log speed ratio + bias + slowing × d) / SD)

    d is the test's log contrast less the reference's, as a share of the whole range. Slowing is
    linear in log speed, and is given at the middle one. The SD and the lapses depend on the
    contrasts, and guesses may favour the stronger grating. With only one d, slowing cannot be told
    from a bias for one of the two answers, and is left out.
    """
    pairs = count_pairs(comparisons)
    ref, test = np.log(pairs[["ref_contrast", "test_contrast"]].to_numpy(float).T)
    if len(set((test - ref).round(3))) < 2:
        return {}
    span = np.ptp([ref, test])
    difference, level = (test - ref) / span, (test + ref - np.mean(test + ref)) / span
    log_ref, log_test = np.log(pairs[["ref_speed_deg_s", "test_speed_deg_s"]].to_numpy(float).T)
    faster, trials = pairs[["faster", "trials"]].to_numpy(float).T
    of_sd = np.column_stack([np.ones(len(pairs)), level, abs(difference), log_ref - log_ref.mean()])

    def share_faster(terms: Array) -> Array:
        slowing, bias = terms[0] + terms[2] * of_sd[:, 3], terms[1]
        sd, lapse = np.exp(of_sd @ terms[3:7]), expit(of_sd[:, :3] @ terms[7:10])
        seen = ndtr((log_test - log_ref + bias + slowing * difference) / sd)
        share = lapse * expit(terms[10] * difference) + (1 - lapse) * seen
        return np.clip(share, 1e-9, 1 - 1e-9)

    def loss(terms: Array) -> float:
        penalty = (((terms - _CENTRES) / _SDS) ** 2).sum() / 2
        return (penalty - binomial_log_likelihood(share_faster(terms), faster, trials)) / total

    total = trials.sum()
    bounds = np.column_stack([_CENTRES - 3 * _SDS, _CENTRES + 3 * _SDS])
    best = minimize(loss, _CENTRES, method="SLSQP", bounds=bounds, options={"ftol": 1e-8}).x
    share, slopes = share_faster(best), approx_fprime(best, share_faster).reshape(len(pairs), -1)
    information = slopes.T * (trials / share / (1 - share)) @ slopes + np.diag(_SDS**-2)
    return {SLOWING: _effect(best[0], np.sqrt(np.linalg.inv(information)[0, 0]))}


def drift(presses: pd.DataFrame) -> tuple[float, float] | None:
    """Return the mean autocorrelation of log presses over ten lags, and its one-sided p.

    Each press is taken relative to the mean of its speed and contrast.
    """
    presses = presses.loc[~presses["wild"]].sort_values("order")
    log_s = np.log(presses["response_s"].astype(float))
    off = (log_s - log_s.groupby([presses[name] for name in CELL]).transform("mean")).to_numpy()
    if len(off) < 5 * _LAGS or not presses["order"].is_unique or off.std() < 1e-9:
        return None
    r = np.mean([off[lag:] @ off[:-lag] for lag in range(1, _LAGS + 1)]) / (off @ off)
    return float(r), float(stats.norm.sf(r * np.sqrt(_LAGS * len(off))))


def _coefficient(outcome: Array, term: Array, others: Array) -> Effect | None:
    """Return one term of a linear regression, with an error that allows for unequal noise."""
    term, outcome = _residuals(term, others), _residuals(outcome, others)
    if term.std() < 1e-6 or (degrees := len(term) - others.shape[1] - 1) < 1:
        return None
    value = term @ outcome / (term @ term)
    squares = ((term * (outcome - value * term)) ** 2).sum() * len(term) / degrees
    return _effect(float(value), np.sqrt(squares) / (term @ term))


def _residuals(values: Array, terms: Array) -> Array:
    return values - terms @ np.linalg.lstsq(terms, values, rcond=1e-10)[0]


def _effect(value: float, error: float) -> Effect:
    reach = stats.norm.ppf(0.975) * error
    return Effect(float(value), float(value - reach), float(value + reach))
