"""The MoA step (Neupärtl 2022, section 3.4.3). With b = log(believed / true size),

    log(final / fixed distance) = b(fixed) - b(moved) + overshoot + noise

The overshoot is whatever the person does to any ball that they move. The noise is Student-t, so
that a trial confirmed by mistake does no harm, and a ball left at a limit counts as "at least
this far". A slope is the fixed distance over the final one: a line through the origin.
"""

import numpy as np
import pandas as pd
from scipy.special import stdtr

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.size.person import MIN_GAIN, Key, Pair, SizeParticipant

_DEGREES_OF_FREEDOM = 4
_OVERSHOOT_PRIOR_SD = 0.1
_PILE = 3
_LIMITS = ((-2.5, 2.5), (-2.5, 2.5), (np.log(1e-3), np.log(2.0)))
_POINTS = (48, 48, 20)


def estimate_from_adjustments(person: SizeParticipant, trials: pd.DataFrame) -> None:
    trials = trials.loc[trials["fixed_object"] != trials["moved_object"]]
    trials = trials.assign(limit=_limits_reached(trials))
    for pair, own in Pair.split(trials, "fixed", "moved"):
        person.adjustments[pair] = own.copy()
        if not person.has_enough(f"moa, {pair}", own):
            continue
        if _follows_the_fixed_ball(own):
            _estimate_pair(person, pair, own)
        else:
            text = "the moved ball does not follow the fixed one, so nothing is estimated"
            person.note(f"moa, {pair}", text)


def _limits_reached(trials: pd.DataFrame) -> pd.Series:
    """Return 1 for a ball left at the far limit, -1 at the near one, and else 0.

    Where an imported table does not say, a limit shows as answers piled up on the last value.
    """
    final_m = trials["final_distance_m"]
    counts = final_m.value_counts().sort_index()
    piles = counts.index[counts >= _PILE * max([1, *counts.iloc[1:-1]])]
    stuck = trials["at_limit"].astype("boolean").fillna(final_m.isin(piles)).astype(bool)
    return np.sign(final_m - np.sqrt(final_m.min() * final_m.max())) * stuck


def _estimate_pair(person: SizeParticipant, pair: Pair, trials: pd.DataFrame) -> None:
    roles = [trials.loc[trials["moved_object"] == moved] for moved in pair]
    bias_sd = person.settings.size.priors.log_bias_sd

    def log_posterior(larger_moved: Array, smaller_moved: Array, log_scale: Array) -> Array:
        """In the two roles' own centres, the likelihood falls into two cheap parts."""
        bias, overshoot = (smaller_moved - larger_moved) / 2, (smaller_moved + larger_moved) / 2
        prior = -((bias / bias_sd) ** 2 + (overshoot / _OVERSHOOT_PRIOR_SD) ** 2) / 2
        larger = _log_likelihood(roles[0], larger_moved, log_scale)
        return prior + larger + _log_likelihood(roles[1], smaller_moved, log_scale)

    grid = zoomed_grid(log_posterior, _LIMITS, _POINTS)
    *centres, _ = grid.draw(person.draws_shape, person.random("moa", str(pair)))
    person.put(Key("moa", "log_ratio_bias", str(pair)), (centres[1] - centres[0]) / 2)
    slopes = np.exp(-np.array(centres))
    for moved, role, slope in zip(pair, roles, slopes, strict=True):
        if len(role):
            person.put(Key("moa", "slope", pair.role(moved)), slope)
    if all(map(len, roles)):
        person.put(Key("moa", "slope_difference", str(pair)), slopes[0] - slopes[1])


def _log_likelihood(trials: pd.DataFrame, centre: Array, log_scale: Array) -> Array:
    ratio = np.log(trials["final_distance_m"] / trials["fixed_distance_m"]).to_numpy()
    stuck = trials["limit"].to_numpy() != 0
    z = (ratio - centre[..., None]) / np.exp(log_scale)[..., None]
    nu = _DEGREES_OF_FREEDOM
    free = -(nu + 1) / 2 * np.log1p(z[..., ~stuck] ** 2 / nu) - log_scale[..., None]
    beyond = np.log(stdtr(nu, -trials["limit"].to_numpy()[stuck] * z[..., stuck]))
    return free.sum(axis=-1) + beyond.sum(axis=-1)


def _follows_the_fixed_ball(trials: pd.DataFrame) -> bool:
    """Someone who never moves the ball looks unbiased, as both balls start in one range."""
    ranks = trials.groupby("moved_object")[["fixed_distance_m", "final_distance_m"]].rank(pct=True)
    if trials["fixed_distance_m"].nunique() == 1:
        return bool((trials["final_distance_m"] != trials["start_distance_m"]).mean() > 0.5)
    if (ranks.std() == 0).any():
        return False
    r = ranks.corr().iloc[0, 1]
    return bool(r > 0 and -len(trials) / 2 * np.log(max(1 - r**2, 1e-12)) >= MIN_GAIN)
