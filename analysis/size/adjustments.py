"""The MoA step (Neupärtl 2022, section 3.4.3). With b = log(believed / true size),

    log(final / fixed distance) = b(fixed) - b(moved) + overshoot + noise

The overshoot is whatever the person does to any ball that they move. The noise is Student-t, so
that a trial confirmed by mistake does no harm, and a ball left at a limit counts as "at least
this far". A slope is the fixed distance over the final one: a line through the origin.
"""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import stdtr
from scipy.stats import rankdata

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.size.order import drift_of, order_is_known
from belieflab.analysis.size.person import MIN_GAIN, FirstSetting, Key, Pair, SizeParticipant
from belieflab.analysis.size.settings import SizePriors

OVERSHOOT_PRIOR_SD = 0.1
NOISE_LIMITS = (1e-3, 2.0)
_DEGREES_OF_FREEDOM = 4
_PILE = 3
_FEW = 10
_LOG_RATIOS = (-2.5, 2.5)
_NO_LIMIT = 20.0
_POINTS = (32, 32, 16)
_KEPT = [f"{role}_{what}" for role in ("fixed", "moved") for what in ("object", "size_m")]
_KEPT += ["fixed_distance_m", "start_distance_m", "final_distance_m"]


@dataclass(frozen=True)
class PairSettings:
    """One pair's adjustments, in order."""

    log_ratio: Array
    """Of the final distance over the fixed one."""
    limit: Array
    """1 for a ball left at the far limit, -1 at the near one, and else 0."""
    larger_moved: NDArray[np.bool_]

    @staticmethod
    def of(pair: Pair, trials: pd.DataFrame) -> "PairSettings":
        ratio = trials["final_distance_m"].to_numpy() / trials["fixed_distance_m"].to_numpy()
        larger_moved = trials["moved_object"].to_numpy() == pair.larger
        return PairSettings(np.log(ratio), trials["limit"].to_numpy(), larger_moved)

    @property
    def roles(self) -> list[NDArray[np.bool_]]:
        return [self.larger_moved, ~self.larger_moved]

    @property
    def direction(self) -> Array:
        """The sign with which the pair's bias enters each trial."""
        return np.where(self.larger_moved, -1.0, 1.0)


def split_by_pair(trials: pd.DataFrame) -> list[tuple[Pair, pd.DataFrame]]:
    kept = trials[[name for name in _KEPT if name in trials]]
    return Pair.split(kept.assign(limit=_limits_reached(trials)), "fixed", "moved")


def moa_model(trials: pd.DataFrame, priors: SizePriors) -> Any:
    from belieflab.analysis.libraries import pm, pt

    pairs = {str(pair): PairSettings.of(pair, own) for pair, own in split_by_pair(trials)}
    which = np.repeat(range(len(pairs)), [len(own.limit) for own in pairs.values()])
    log_ratio, limit, direction = np.hstack(
        [[own.log_ratio, own.limit, own.direction] for own in pairs.values()]
    )
    nearest = np.where(limit < 0, log_ratio, -_NO_LIMIT)
    farthest = np.where(limit > 0, log_ratio, _NO_LIMIT)
    with pm.Model(coords={"pair": list(pairs), "trial": range(len(which))}) as model:
        bias = pm.Normal("log_ratio_bias", 0, priors.log_bias_sd, dims="pair")
        overshoot = pm.Normal("overshoot", 0, OVERSHOOT_PRIOR_SD, dims="pair")
        log_noise = pm.Uniform("log_noise", *np.log(NOISE_LIMITS), dims="pair")

        aim = direction * bias[which] + overshoot[which]
        wanted = pm.StudentT.dist(_DEGREES_OF_FREEDOM, mu=aim, sigma=pt.exp(log_noise[which]))
        pm.Censored("log_ratio", wanted, nearest, farthest, observed=log_ratio, dims="trial")
    return model


def log_density(
    settings: PairSettings, bias_sd: float, larger_aim: Array, smaller_aim: Array, log_noise: Array
) -> Array:
    """Return a pair's log posterior. In the aims for its two balls, it has two cheap parts."""
    bias, overshoot = (smaller_aim - larger_aim) / 2, (smaller_aim + larger_aim) / 2
    total = -((bias / bias_sd) ** 2 + (overshoot / OVERSHOOT_PRIOR_SD) ** 2) / 2
    nu = _DEGREES_OF_FREEDOM
    for role, aim in zip(settings.roles, (larger_aim, smaller_aim), strict=True):
        free, stuck = role & (settings.limit == 0), role & (settings.limit != 0)
        z_free, z_stuck = (
            (settings.log_ratio[own] - aim[..., None]) / np.exp(log_noise)[..., None]
            for own in (free, stuck)
        )
        inside = -(nu + 1) / 2 * np.log(1 + z_free**2 / nu).sum(axis=-1) - free.sum() * log_noise
        beyond = np.log(stdtr(nu, -settings.limit[stuck] * z_stuck)).sum(axis=-1)
        total = total + (inside + beyond)
    return total


def estimate_from_adjustments(person: SizeParticipant, trials: pd.DataFrame) -> None:
    """``trials`` are in order."""
    is_ordered = order_is_known(trials)
    for pair, own in split_by_pair(trials):
        person.adjustments[pair] = own
        about, settings = f"moa, {pair}", PairSettings.of(pair, own)
        if not person.has_enough(about, len(own)):
            continue
        if reason := _why_no_bias(settings, own):
            person.give_up(about, reason)
        elif _estimate_pair(person, pair, settings) and is_ordered:
            _look_at_order(person, pair, settings)


def _limits_reached(trials: pd.DataFrame) -> Array:
    """Where an imported table does not say, a limit shows as answers piled up on the last value."""
    final_m = trials["final_distance_m"].to_numpy(float)
    values_m, counts = np.unique(final_m, return_counts=True)
    stuck = np.isin(final_m, values_m[counts >= _PILE * counts[1:-1].max(initial=1)])
    if "start_distance_m" in trials:
        stuck &= final_m != trials["start_distance_m"].to_numpy(float)
    if "at_limit" in trials:
        said = trials["at_limit"].astype("boolean").to_numpy(float, na_value=np.nan)
        stuck = np.where(np.isnan(said), stuck, said)
    return np.sign(final_m - np.median(trials["fixed_distance_m"].to_numpy(float))) * stuck


def _why_no_bias(settings: PairSettings, trials: pd.DataFrame) -> str | None:
    sides = [settings.limit[role].mean() for role in settings.roles if role.any()]
    if len(sides) == 2 and (min(sides) > 0.5 or max(sides) < -0.5):
        side = "far" if sides[0] > 0 else "near"
        return f"whichever ball was moved, it was mostly left at the {side} limit"
    mostly_at_a_limit = max(map(abs, sides)) > 0.5
    if mostly_at_a_limit or _follows_the_fixed_ball(settings, trials):
        return None
    return "the moved ball does not follow the fixed one"


def _follows_the_fixed_ball(settings: PairSettings, trials: pd.DataFrame) -> bool:
    """Someone who never moves the ball looks unbiased, as both balls start in one range."""
    distances_m = np.array([trials["fixed_distance_m"], trials["final_distance_m"]])
    if np.ptp(distances_m[0]) == 0:
        return bool((trials["final_distance_m"] != trials["start_distance_m"]).mean() > 0.5)
    roles = [role for role in settings.roles if role.any()]
    ranks = np.hstack([rankdata(distances_m[:, role], axis=1) / (role.sum() + 1) for role in roles])
    if (np.ptp(ranks, axis=1) < 1e-9).any():
        return False
    r = np.corrcoef(ranks)[0, 1]
    return bool(r > 0 and -len(trials) / 2 * np.log(max(1 - r**2, 1e-12)) >= MIN_GAIN)


def _estimate_pair(person: SizeParticipant, pair: Pair, settings: PairSettings) -> bool:
    """Return whether the bias has an estimate, and not just a bound."""
    limits = [
        *(_aim_limits(settings, role) for role in settings.roles),
        tuple(np.log(NOISE_LIMITS)),
    ]
    density = partial(log_density, settings, person.settings.priors.log_bias_sd)
    grid = zoomed_grid(density, limits, _POINTS)
    *aims, _ = grid.draw(person.draws_shape, person.random("moa", str(pair)))
    key, shown = Key("moa", "log_ratio_bias", str(pair)), settings.direction * settings.log_ratio
    bias = person.put_within(key, (aims[1] - aims[0]) / 2, shown)
    if bias.is_bound:
        text = f"the bias is {bias.bound_text('{:.2f}'.format)}, and only this bound can be given"
        stuck = np.count_nonzero(settings.limit)
        if stuck:
            text += f": the ball was left at a limit in {stuck} of {len(shown)} trials"
        person.note(f"moa, {pair}", text, no_estimate=True)
    slopes = [
        person.put_within(
            Key("moa", "slope", pair.role(moved)), np.exp(-aim), np.exp(-settings.log_ratio[role])
        ).draws
        for moved, role, aim in zip(pair, settings.roles, aims, strict=True)
        if role.any()
    ]
    if len(slopes) == 2 and slopes[0] is not None and slopes[1] is not None:
        person.put(Key("moa", "slope_difference", str(pair)), slopes[0] - slopes[1])
    return not bias.is_bound


def _aim_limits(settings: PairSettings, role: NDArray[np.bool_]) -> tuple[float, float]:
    """A grid that begins too coarse for a precise person takes its cells' width for their noise."""
    if role.sum() < _FEW or abs(settings.limit[role]).mean() > 0.25:
        return _LOG_RATIOS
    lower, middle, upper = np.quantile(settings.log_ratio[role], [0.1, 0.5, 0.9])
    reach = 3 * (upper - lower) / np.sqrt(role.sum()) + NOISE_LIMITS[0]
    return middle - reach, middle + reach


def _look_at_order(person: SizeParticipant, pair: Pair, settings: PairSettings) -> None:
    """Test for drift, and place the first setting among the later ones."""
    residuals = settings.log_ratio.copy()
    for role in (role for role in settings.roles if role.any()):
        residuals[role] -= np.median(residuals[role])
    free = settings.limit == 0
    person.put_drift("moa", str(pair), drift_of(rankdata((settings.direction * residuals)[free])))
    first, *later = settings.log_ratio[settings.larger_moved == settings.larger_moved[0]]
    if free[0] and len(later) >= _FEW:
        distances = abs(np.array([first, *later]) - np.median(later))
        rank = float(np.mean(distances[1:] < distances[0]))
        person.first_settings.append(FirstSetting(rank, len(later)))
