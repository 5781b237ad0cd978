"""From sampled paths to the steps that the models predict."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from belieflab.analysis.grid import Array
from belieflab.observers.locomotion.walkers import BEARING, DISTANCE, SEEN, STEP_S, sight_of

CHANNELS = ("time_s", "x_m", "z_m", "target_x_m", "target_z_m", "target_visible")
# A step's row has the channels of `sight_of`, and then these.
X, Z, SPEED, USUAL_SPEED, IN_WALK = range(9, 14)
NEAREST_M = 0.65
"""Nearer than this people reach out or slow down. And a belief's error is no longer small beside
the distance, so iLQG's linearised course would make its intervals too narrow."""
SLOWEST_M_S = 0.4
"""A slower stride has no clear direction."""
FEWEST_STEPS, MOST_STEPS = 8, 150


@dataclass(frozen=True)
class WalkSteps:
    """One person's walks, each from the origin and turned so that the target appears ahead."""

    directions: Array
    """Of each stride, as (walk, step)."""
    steps: Array
    """(walk, step, channel). Shorter walks end in zeros."""

    @property
    def in_walk(self) -> NDArray[np.bool_]:
        return self.steps[..., IN_WALK] > 0

    @property
    def speed_m_s(self) -> float:
        return float(self.steps[:, 0, USUAL_SPEED].mean())

    @staticmethod
    def of(walks: Sequence[Array]) -> "WalkSteps":
        """Join what `steps_of` returned."""
        longest = max(map(len, walks))
        padded = np.array([np.pad(one, [(0, longest - len(one)), (0, 0)]) for one in walks])
        return WalkSteps(padded[..., -1].copy(), padded[..., :-1].copy())


def steps_of(samples: Array) -> Array | None:
    """Return a walk's steps, with the direction last, or None if it has too few.

    It begins when the target is first visible. It ends when the walker is near the target, has
    passed it, or stops. None of this looks ahead, so it selects no walks by their outcome.
    """
    if not (visible := samples[:, 5] > 0).any():
        return None
    samples = samples[visible.argmax() :]
    time_s = samples[:, 0] - samples[0, 0]
    count = min(int(time_s[-1] / STEP_S + 1e-6), MOST_STEPS)
    if count < FEWEST_STEPS:
        return None
    grid_s = STEP_S * np.arange(count + 1)
    x, z, target_x, target_z = (np.interp(grid_s, time_s, own) for own in samples.T[1:5])
    turn = np.exp(-1j * np.arctan2(target_x[0] - x[0], target_z[0] - z[0]))
    place, target = (
        np.array([turned.imag, turned.real])
        for own_x, own_z in ((x, z), (target_x, target_z))
        for turned in [(own_z - z[0] + 1j * (own_x - x[0])) * turn]
    )
    velocity, target_velocity = np.diff(place) / STEP_S, np.diff(target) / STEP_S
    seen = samples[np.searchsorted(time_s, grid_s[:-1] + STEP_S / 2, side="right") - 1, 5] > 0
    sights = sight_of(place[:, :-1], velocity, target[:, :-1], target_velocity, seen)
    speed, direction = np.hypot(*velocity), np.arctan2(*velocity)

    moving = speed >= SLOWEST_M_S
    started = np.maximum.accumulate(moving)
    passed = np.cos(direction - sights[BEARING]) < 0
    over = (sights[DISTANCE] < NEAREST_M) | (started & (passed | ~moving))
    in_walk = ~np.maximum.accumulate(over)
    if (in_walk & moving).sum() < FEWEST_STEPS:
        return None
    usual = np.full(count, speed[in_walk & moving].mean())
    direction = np.unwrap(np.where(moving, direction, 0.0))
    return np.vstack([sights, place[:, :-1], speed, usual, in_walk, direction]).T[in_walk]


def is_hidden(steps: Array) -> Array:
    """Tell for each walk whether its target was hidden at some time."""
    return ((steps[..., SEEN] == 0) & (steps[..., IN_WALK] > 0)).any(axis=-1)
