"""One person's shots in one phase: the unit that is fitted."""

from dataclasses import dataclass, replace
from functools import cached_property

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
    """The models need only the means and sums of squares of two quantities.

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
    """Return each person's phases in each task, and notes on the trials that cannot be used."""
    by_task = shots_by_task(trials).items()
    return (
        [block for task, shots in by_task for block in blocks_of(shots, task)],
        [note for task, shots in by_task for note in unusable_notes(shots, task)],
    )


def blocks_of(shots: pd.DataFrame, task: ShootingTask) -> list[Block]:
    """Split one table of ``shots_by_task``."""
    conditions = shots.groupby("participant")["condition"].nunique()
    groups = shots.loc[shots["usable"]].groupby(["participant", "condition", "phase"], sort=False)
    return [
        _block(own, task, label_of(task, who, condition * int(conditions[who] > 1), phase))
        for (who, condition, phase), own in groups
    ]


def _block(shots: pd.DataFrame, task: ShootingTask, label: str) -> Block:
    masses = shots["mass_kg"].astype(float)
    # A name that stands for several masses is several pucks.
    several = masses.groupby(shots["puck"].to_numpy()).transform("nunique").to_numpy() > 1
    with_mass = [f"{p} {m:g} kg".strip() for p, m in zip(shots["puck"], masses, strict=True)]
    pucks, index = np.unique(np.where(several, with_mass, shots["puck"]), return_inverse=True)
    distance_m = shots["distance_m"].to_numpy(float)
    middle_m = float(np.exp(np.log(distance_m).mean()))
    deceleration = (shots["friction"] * shots["gravity_m_s2"]).to_numpy(float)
    return Block(
        task=task,
        **{name: shots[name].iloc[0] for name in ("participant", "condition", "phase")},
        label=label,
        feedback=bool(shots["feedback"].all()),
        pucks=tuple(map(str, pucks)),
        true_mass_kg=masses.groupby(index).max().to_numpy(),
        assumed_physics=bool(shots["assumed_physics"].any()),
        puck_index=index,
        distance_m=distance_m,
        action=shots["action"].to_numpy(float),
        middle_m=middle_m,
        action_per_kg=np.sqrt(2 * deceleration * middle_m) * shots["action_per_impulse"].to_numpy(),
    )
