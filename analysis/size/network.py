"""The distance network (Neupärtl 2022, figure 9B): how far away did each ball of MoA seem?

    size     S ~ LogNormal(the person's belief, from S-2AFC)
    distance D ~ LogNormal(μD, σD), for each object, with μD and σD unknown
    angle    α ~ Normal(2 arcsin(S / 2D), the person's noise, from D-2AFC)

In logs, and to first order in the small angle noise, each ball is one Gaussian measurement of its
log distance, so S and D integrate out. If the beliefs explain the errors, the two balls' believed
distances agree, and the slope between them is 1.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array, zoomed_grid
from belieflab.analysis.size.person import Key, Pair, SizeParticipant
from belieflab.configs.errors import UserError
from belieflab.physics.optics import visual_angle

_DISTANCES = {"fixed": "fixed_distance_m", "moved": "final_distance_m"}
MEDIAN_LIMITS_M, WIDTH_LIMITS = (0.05, 50.0), (0.01, 3.0)


@dataclass(frozen=True)
class SeenDistances:
    """What each sight of one object says of its log distance, given the belief about its size."""

    measured: Array
    variance: Array

    def log_density(self, log_median: Array, log_width: Array) -> Array:
        total = self.variance + np.exp(2 * log_width)[..., None]
        squares = (self.measured - log_median[..., None]) ** 2 / total
        return -(np.log(total) + squares).sum(axis=-1) / 2


def network_model(people: Sequence[SizeParticipant]) -> Any:
    from belieflab.analysis.libraries import pm, pt

    objects = {name: own for person in people for name, own in seen_distances(person).items()}
    if not objects:
        raise UserError("The model 'network' needs a pair with estimates from s2afc and from moa.")
    which = np.repeat(range(len(objects)), [len(own.measured) for own in objects.values()])
    measured, variance = np.hstack([[own.measured, own.variance] for own in objects.values()])
    with pm.Model(coords={"object": list(objects), "ball": range(len(which))}) as model:
        log_median = pm.Uniform("log_median", *np.log(MEDIAN_LIMITS_M), dims="object")
        log_width = pm.Uniform("log_width", *np.log(WIDTH_LIMITS), dims="object")
        pm.Deterministic("distance_prior_m", pt.exp(log_median), dims="object")
        width = pm.Deterministic("distance_prior_sigma", pt.exp(log_width), dims="object")

        sd = pt.sqrt(width[which] ** 2 + variance)
        pm.Normal("log_distance", log_median[which], sd, observed=measured, dims="ball")
    return model


def seen_distances(person: SizeParticipant) -> dict[str, SeenDistances]:
    noise = person.draws("d2afc", "sigma_angle_rad")
    noise_rad = person.settings.sigma_angle_rad if noise is None else float(noise.mean())
    found = {}
    for name in sorted({name for pair in _known_pairs(person) for name in pair}):
        size_m, sigma = (_belief(person, name, what).mean() for what in ("size_m", "size_sigma"))
        angles = [
            visual_angle(table.loc[own, f"{role}_size_m"], table.loc[own, _DISTANCES[role]])
            for table, role, own in _places(person, name)
        ]
        half_rad = np.concatenate(angles) / 2
        variance = sigma**2 + (noise_rad / (2 * np.tan(half_rad))) ** 2
        found[name] = SeenDistances(np.log(size_m / (2 * np.sin(half_rad))), variance)
    return found


def estimate_believed_distances(person: SizeParticipant) -> None:
    """Add ``believed_fixed_m`` and ``believed_moved_m`` to the adjustments, and their slopes."""
    objects = seen_distances(person)
    if objects and person.draws("d2afc", "sigma_angle_rad") is None:
        assumed = f"{person.settings.sigma_angle_rad:g} rad is assumed"
        person.note("network", f"with no estimate of the noise from d2afc, {assumed}")
    for name, seen in objects.items():
        _believe_distances(person, name, seen)
    for pair in _known_pairs(person):
        for fixed, moved in (pair, pair[::-1]):
            _put_slope(person, pair, fixed, moved)


def _known_pairs(person: SizeParticipant) -> list[Pair]:
    return [
        pair
        for pair in person.adjustments
        if person.draws("moa", "log_ratio_bias", pair) is not None
        and all(person.draws("choices", "size_m", name) is not None for name in pair)
    ]


def _places(person: SizeParticipant, name: str) -> list[tuple[pd.DataFrame, str, pd.Series]]:
    """Return each pair's table and each role, with the rows in which the object has that role."""
    tables = [person.adjustments[pair] for pair in _known_pairs(person)]
    return [(t, role, t[f"{role}_object"] == name) for t in tables for role in _DISTANCES]


def _believe_distances(person: SizeParticipant, name: str, seen: SeenDistances) -> None:
    limits = [tuple(np.log(ends)) for ends in (MEDIAN_LIMITS_M, WIDTH_LIMITS)]
    grid = zoomed_grid(seen.log_density, limits, (40, 40))
    mu, log_sigma = grid.draw(person.draws_shape, person.random("network", name))
    person.put(Key("network", "distance_prior_m", name), np.exp(mu + _belief_error(person, name)))
    person.put(Key("network", "distance_prior_sigma", name), np.exp(log_sigma))
    pull = seen.variance / (seen.variance + np.exp(2 * log_sigma).mean())
    believed_m = np.exp(seen.measured + pull * (mu.mean() - seen.measured))
    places = _places(person, name)
    parts = np.split(believed_m, np.cumsum([own.sum() for *_, own in places])[:-1])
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
