"""The distance network (Neupärtl 2022, figure 9B): how far away did each ball of MoA seem?

    size     S ~ LogNormal(the person's belief, from S-2AFC)
    distance D ~ LogNormal(μD, σD), for each object, with μD and σD unknown
    angle    α ~ Normal(2 arcsin(S / 2D), the person's noise, from D-2AFC)

In logs, and to first order in the small angle noise, each ball is one Gaussian measurement of its
log distance, so S and D integrate out. If the beliefs explain the errors, the two balls' believed
distances agree, and the slope between them is 1.
"""

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.size.person import Key, Pair, SizeParticipant
from belieflab.physics.optics import visual_angle

_DISTANCES = {"fixed": "fixed_distance_m", "moved": "final_distance_m"}
_LIMITS = ((np.log(0.05), np.log(50.0)), (np.log(0.01), np.log(3.0)))


def estimate_believed_distances(person: SizeParticipant) -> None:
    """Add ``believed_fixed_m`` and ``believed_moved_m`` to the adjustments, and their slopes."""
    pairs = [
        pair
        for pair in person.adjustments
        if person.draws("moa", "log_ratio_bias", pair) is not None
        and all(person.draws("choices", "size_m", name) is not None for name in pair)
    ]
    if not pairs:
        return
    noise = person.draws("d2afc", "sigma_angle_rad")
    noise_rad = person.settings.size.sigma_angle_rad if noise is None else float(noise.mean())
    if noise is None:
        person.note("network", f"with no noise from d2afc, {noise_rad:g} rad is assumed")
    for name in dict.fromkeys(name for pair in pairs for name in pair):
        _believe_distances(person, name, [person.adjustments[pair] for pair in pairs], noise_rad)
    for pair in pairs:
        for fixed, moved in (pair, pair[::-1]):
            _put_slope(person, pair, fixed, moved)


def _believe_distances(
    person: SizeParticipant, name: str, tables: list[pd.DataFrame], noise_rad: float
) -> None:
    size_m, sigma = (
        _belief(person, name, parameter).mean() for parameter in ("size_m", "size_sigma")
    )
    places = [(t, role, t[f"{role}_object"] == name) for t in tables for role in _DISTANCES]
    angles = [
        visual_angle(table.loc[own, f"{role}_size_m"], table.loc[own, _DISTANCES[role]])
        for table, role, own in places
    ]
    half_rad = np.concatenate(angles) / 2
    measured = np.log(size_m / (2 * np.sin(half_rad)))
    variance = sigma**2 + (noise_rad / (2 * np.tan(half_rad))) ** 2

    def log_posterior(mu: Array, log_sigma: Array) -> Array:
        total = variance + np.exp(2 * log_sigma)[..., None]
        return -(np.log(total) + (measured - mu[..., None]) ** 2 / total).sum(axis=-1) / 2

    grid = zoomed_grid(log_posterior, _LIMITS, (40, 40))
    mu, log_sigma = grid.draw(person.draws_shape, person.random("network", name))
    person.put(Key("network", "distance_prior_m", name), np.exp(mu + _belief_error(person, name)))
    person.put(Key("network", "distance_prior_sigma", name), np.exp(log_sigma))
    pull = variance / (variance + np.exp(2 * log_sigma).mean())
    believed_m = np.exp(measured + pull * (mu.mean() - measured))
    parts = np.split(believed_m, np.cumsum(list(map(len, angles)))[:-1])
    for (table, role, own), part in zip(places, parts, strict=True):
        if len(part):
            table.loc[own, f"believed_{role}_m"] = part


def _put_slope(person: SizeParticipant, pair: Pair, fixed: str, moved: str) -> None:
    """Correct the data's slope by what the network makes of each ball, with the beliefs' errors."""
    if (slope := person.draws("moa", "slope", pair.role(moved))) is None:
        return
    trials = person.adjustments[pair].loc[lambda table: table["moved_object"] == moved]
    shift = {
        role: np.log(trials[f"believed_{role}_m"] / trials[column]).mean()
        + _belief_error(person, name)
        for (role, column), name in zip(_DISTANCES.items(), (fixed, moved), strict=True)
    }
    person.put(
        Key("network", "slope", pair.role(moved)), slope * np.exp(shift["fixed"] - shift["moved"])
    )


def _belief_error(person: SizeParticipant, name: str) -> Array:
    size_m = _belief(person, name, "size_m")
    return np.log(size_m / size_m.mean())


def _belief(person: SizeParticipant, name: str, parameter: str) -> Array:
    draws = person.draws("choices", parameter, name)
    assert draws is not None
    return draws
