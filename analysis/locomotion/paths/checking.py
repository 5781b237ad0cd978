"""Whether a model fits at all: its walker does the person's trials again, on its own."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from belieflab.analysis.grid import Array
from belieflab.analysis.locomotion.paths.steps import SLOWEST_M_S, SPEED, WalkSteps, is_hidden
from belieflab.observers.locomotion.walkers import (
    CROSSING,
    SEEN,
    STEP_S,
    TARGET_X,
    TARGET_Z,
    Walker,
    walk,
)

MOST_GAP_DEG = 2.0
SPREAD_RATIOS = (0.5, 2.0)
KINDS = ("steady", "hidden", "faster", "slower")
_REPEATS = 40
_CHANGE = 0.15
_FEWEST = 3


@dataclass(frozen=True)
class CourseProfile:
    """The direction of walking over time, toward the target's side, in one kind of trial."""

    kind: str
    walked_deg: Array
    """(walk, step), and NaN where there is no stride."""
    predicted_deg: Array
    """The model's mean for each of those."""


@dataclass(frozen=True)
class WalkCheck:
    gap_deg: float
    """The RMS gap between the person's and the model's mean direction, less two standard
    errors, in the kind of trial where it is largest."""
    spread_ratio: float
    """How much the person's directions scatter around the model's mean, over the model's own."""
    profiles: list[CourseProfile]

    @property
    def passed(self) -> bool:
        return self.gap_deg <= MOST_GAP_DEG and (
            SPREAD_RATIOS[0] <= self.spread_ratio <= SPREAD_RATIOS[1]
        )


def check_walker(
    model: str, estimates: Mapping[str, float], walks: WalkSteps, random: np.random.Generator
) -> WalkCheck:
    """The likelihood predicts one step ahead. Here errors add up over the whole walk."""
    walker = Walker.model_construct(
        None, agent="cba" if model == "smoothed" else model, **estimates
    )
    steps, moving = walks.steps, walks.steps[..., SPEED] >= SLOWEST_M_S
    with np.errstate(all="ignore"):  # A walker that fits badly may spin.
        again = np.degrees(_walk_again(walker, walks, random))
    side = np.where((steps[..., CROSSING] * moving).sum(axis=1) < 0, -1, 1)[:, None]
    walked = np.where(moving, side * np.degrees(walks.directions), np.nan)
    predicted = np.where(moving, side * again.mean(axis=0), np.nan)
    spreads = np.abs(walked - predicted)[moving], np.abs(again - again.mean(axis=0))[:, moving]
    kinds = _kinds(walks)
    profiles = [
        CourseProfile(k, walked[kinds == k], predicted[kinds == k]) for k in KINDS if k in kinds
    ]
    gaps = [_gap_deg(one.walked_deg - one.predicted_deg) for one in profiles]
    ratio = float(np.median(spreads[0]) / np.median(spreads[1]))
    return WalkCheck(float(np.max(gaps)), ratio, profiles)


def _walk_again(walker: Walker, walks: WalkSteps, random: np.random.Generator) -> Array:
    """Return directions as (repeat, walk, step), from the same start and at the same pace."""
    steps, lengths = walks.steps, walks.in_walk.sum(axis=1)
    rows, count = np.arange(len(steps))[:, None], steps.shape[1]
    last, later = lengths[:, None] - 1, np.arange(count + 1)
    held = steps[rows, np.minimum(later, last)]
    target = held[..., [TARGET_X, TARGET_Z]]
    onward = target[rows, last] - target[rows, last - 1]
    target = target + np.maximum(later - last, 0)[..., None] * onward
    first = walks.directions[rows[:, 0], (steps[..., SPEED] >= SLOWEST_M_S).argmax(axis=1)]
    # On foot, a first stride says more about the sway than about the heading.
    if walker.sway_rad:
        told = 1 - min(walker.sway_rad**2 / max(first.var(), 1e-9), 1)
        first = first.mean() + told * (first - first.mean())
    given = (target.transpose(1, 2, 0), held[:, :-1, SEEN].T, held[:, :-1, SPEED].T, first)
    target_m, seen, speeds_m_s, first = (np.tile(one, _REPEATS) for one in given)
    strides = np.diff(walk(walker, target_m, seen, speeds_m_s, first, random), axis=0)
    directions = np.unwrap(np.arctan2(strides[:, 0], strides[:, 1]), axis=0)
    return directions.T.reshape(_REPEATS, len(steps), count)


def _kinds(walks: WalkSteps) -> Array:
    """Sort the walks by what their targets did, which an imported table does not name."""
    steps, rows = walks.steps, np.arange(len(walks.steps))
    speeds = np.linalg.norm(np.diff(steps[..., [TARGET_X, TARGET_Z]], axis=1), axis=-1) / STEP_S
    first, last = speeds[:, 1], speeds[rows, walks.in_walk.sum(axis=1) - 2]
    changes = [is_hidden(steps), last > first * (1 + _CHANGE) + 0.01, last < first * (1 - _CHANGE)]
    return np.select(changes, KINDS[1:], KINDS[0])


def _gap_deg(errors: Array) -> float:
    errors = errors[:, np.isfinite(errors).sum(axis=0) >= max(_FEWEST, len(errors) / 2)]
    if not errors.size:
        return 0.0
    chance = np.nanvar(errors, axis=0, ddof=1) / np.isfinite(errors).sum(axis=0)
    gap_deg = np.sqrt(np.mean(np.nanmean(errors, axis=0) ** 2))
    return float(np.maximum(gap_deg - 2 * np.sqrt(chance.mean()), 0))
