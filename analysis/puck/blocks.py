"""One person's shots in one phase: the unit that is fitted."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.puck.shots import label_of, shots_by_task, unusable_notes
from belieflab.analysis.puck.tasks import ShootingTask
from belieflab.analysis.results import Row

# Below this spread of log values nothing varies: no person presses to within 1%.
_FLAT = 0.01


@dataclass(frozen=True)
class Block:
    """One person's shots in one phase, in the order in which they were made.

    z is the log of the distance over the block's middle distance x0. y is the log of the mass for
    which the action would carry a puck exactly to x0.
    """

    task: ShootingTask
    participant: str
    condition: str
    phase: str
    label: str
    feedback: bool
    pucks: tuple[str, ...]
    true_mass_kg: Array
    """For each puck; NaN where it has none."""
    assumed_physics: bool
    """Whether the force or the friction is a guess, with which the mass beliefs scale."""
    puck_index: np.typing.NDArray[np.intp]
    distance_m: Array
    action: Array
    """For each shot: the press in s, or the impulse in N s."""
    middle_m: float
    action_per_kg: Array
    """For each shot: the action that carries one kilogram to x0."""

    @property
    def about(self) -> Row:
        return {"participant": self.participant, "condition": self.condition, "phase": self.phase}

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.puck_index).astype(float)

    @cached_property
    def means(self) -> Array:
        """The mean y and the mean z of each puck, as two rows."""
        return np.array([np.bincount(self.puck_index, row) / self.counts for row in self.y_and_z])

    @cached_property
    def scatter(self) -> Array:
        """The 2 × 2 sums of products of y and z around each puck's means."""
        deviations = self.y_and_z - self.means[:, self.puck_index]
        return deviations @ deviations.T

    @property
    def mean_action_per_kg(self) -> Array:
        """For each puck."""
        return np.bincount(self.puck_index, self.action_per_kg) / self.counts

    @property
    def distances_vary(self) -> bool:
        return self._varies(self.scatter[1, 1])

    @property
    def slope(self) -> float:
        """Of y on z, by least squares."""
        return float(self.scatter[0, 1] / self.scatter[1, 1]) if self.distances_vary else 0.0

    def first(self, count: int) -> "Block":
        """Return only the first shots with each puck."""
        turn = pd.Series(self.puck_index).groupby(self.puck_index).cumcount().to_numpy()
        shots = ("puck_index", "distance_m", "action", "action_per_kg")
        return replace(self, **{name: getattr(self, name)[turn < count] for name in shots})

    def unfit_reason(self, min_trials: int) -> str | None:
        """Say why these shots cannot be fitted, if they cannot."""
        (yy, yz), (_, zz) = self.scatter
        if len(self.action) < (needed := max(min_trials, len(self.pucks) + 3)):
            return f"only {len(self.action)} valid trials, and a fit needs {needed}"
        if not self._varies(yy):
            return f"the {self.task.action} was the same each time"
        if self.distances_vary and not self._varies(100 * (yy - yz**2 / zz)):
            return f"the {self.task.actions} have no noise at all, which no model allows"
        return None

    @cached_property
    def y_and_z(self) -> Array:
        return np.log([self.action / self.action_per_kg, self.distance_m / self.middle_m])

    def _varies(self, sum_of_squares: float) -> bool:
        return bool(sum_of_squares > _FLAT**2 * len(self.action))


def split_into_blocks(trials: pd.DataFrame) -> tuple[list[Block], list[str]]:
    """Split trials into each person's phases in each task.

    Parameters
    ----------
    trials
        As for `analyze_pucks`.

    Returns
    -------
    list of Block, list of str
        The blocks, and notes on the trials that cannot be used.

    Examples
    --------
    >>> about = {"participant": "P01", "force_n": 3, "friction": 0.04}
    >>> trials = pd.DataFrame(about | {"distance_m": [1, 2, 3], "press_s": [0.6, 0.8, None]})
    >>> split_into_blocks(trials)[1]
    ['P01: 1 void or invalid trials.']
    """
    by_task = shots_by_task(trials).items()
    return (
        [block for task, shots in by_task for block in blocks_of(shots, task)],
        [note for task, shots in by_task for note in unusable_notes(shots, task)],
    )


def blocks_of(shots: pd.DataFrame, task: ShootingTask) -> list[Block]:
    """Split one table of ``shots_by_task``."""
    conditions = shots.groupby("participant")["condition"].nunique()
    usable = shots.loc[shots["usable"]]
    columns = {name: own.to_numpy() for name, own in usable.items()}
    groups = usable.groupby(["participant", "condition", "phase"]).indices
    return [
        _block(
            {name: own[rows] for name, own in columns.items()},
            task,
            label_of(task, who, condition if conditions[who] > 1 else "", phase),
        )
        for (who, condition, phase), rows in sorted(groups.items(), key=lambda one: one[1][0])
    ]


def _block(shots: dict[str, Any], task: ShootingTask, label: str) -> Block:
    masses, names = shots["mass_kg"].astype(float), shots["puck"].copy()
    for name in set(names):
        own = shots["puck"] == name
        if len(set(masses[own & ~np.isnan(masses)])) > 1:  # One name stands for several pucks.
            names[own] = [f"{name} {mass:g} kg".strip() for mass in masses[own]]
    pucks, index = np.unique(names, return_inverse=True)
    distance_m = shots["distance_m"].astype(float)
    middle_m = float(np.exp(np.log(distance_m).mean()))
    deceleration = (shots["friction"] * shots["gravity_m_s2"]).astype(float)
    return Block(
        task=task,
        **{name: shots[name][0] for name in ("participant", "condition", "phase")},
        label=label,
        feedback=bool(shots["feedback"].all()),
        pucks=tuple(map(str, pucks)),
        true_mass_kg=np.array([np.fmax.reduce(masses[index == i]) for i in range(len(pucks))]),
        assumed_physics=bool(shots["assumed_physics"].any()),
        puck_index=index,
        distance_m=distance_m,
        action=shots["action"],
        middle_m=middle_m,
        action_per_kg=np.sqrt(2 * deceleration * middle_m) * shots["action_per_impulse"],
    )
