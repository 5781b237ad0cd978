"""One person's shots in one phase: the unit that is fitted."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from belieflab.analysis.grid import Array
from belieflab.analysis.selection import check_one_source
from belieflab.configs.errors import UserError

NEEDED = ("participant", "distance_m", "press_s", "force_n", "friction")
_LABELS = ("participant", "condition", "phase", "puck")
_DEFAULTS = {"valid": True, "mass_kg": np.nan, "gravity_m_s2": 9.81, **dict.fromkeys(_LABELS, "")}
# Below this spread of log values nothing varies: no person presses to within 1%.
_FLAT = 0.01


@dataclass(frozen=True)
class Block:
    """The models need only the means and sums of squares of two quantities.

    z is the log of the distance over the block's middle distance x0. y is the log of the mass for
    which the press would carry a puck exactly to x0.
    """

    participant: str
    condition: str
    phase: str
    label: str
    pucks: tuple[str, ...]
    true_mass_kg: Array
    """For each puck; NaN where it has none."""
    puck_index: np.typing.NDArray[np.intp]
    distance_m: Array
    press_s: Array
    middle_m: float
    press_s_per_kg: Array
    """For each shot: the press that carries one kilogram to x0."""

    @cached_property
    def counts(self) -> Array:
        return np.bincount(self.puck_index).astype(float)

    @cached_property
    def means(self) -> Array:
        """The mean y and the mean z of each puck, as two rows."""
        return np.array([np.bincount(self.puck_index, row) / self.counts for row in self._y_and_z])

    @cached_property
    def scatter(self) -> Array:
        """The 2 × 2 sums of products of y and z around each puck's means."""
        deviations = self._y_and_z - self.means[:, self.puck_index]
        return deviations @ deviations.T

    @property
    def distances_vary(self) -> bool:
        return self._varies(self.scatter[1, 1])

    def unfit_reason(self, min_trials: int) -> str | None:
        """Say why these shots cannot be fitted, if they cannot."""
        (yy, yz), (_, zz) = self.scatter
        if len(self.press_s) < max(min_trials, len(self.pucks) + 3):
            needed = max(min_trials, len(self.pucks) + 3)
            return f"only {len(self.press_s)} valid trials, and a fit needs {needed}"
        if not self._varies(yy):
            return "the press was the same each time"
        if self.distances_vary and not self._varies(100 * (yy - yz**2 / zz)):
            return "the presses have no noise at all, which no model allows"
        return None

    @property
    def _y_and_z(self) -> Array:
        return np.log([self.press_s / self.press_s_per_kg, self.distance_m / self.middle_m])

    def _varies(self, sum_of_squares: float) -> bool:
        return bool(sum_of_squares > _FLAT**2 * len(self.press_s))


def split_into_blocks(trials: pd.DataFrame) -> tuple[list[Block], list[str]]:
    """Return each person's phases, and a note on each person's trials that cannot be used."""
    if missing := [name for name in NEEDED if name not in trials]:
        raise UserError(f"The puck analysis needs the columns {', '.join(missing)}.")
    check_one_source(trials)
    trials = trials.assign(
        **{name: value for name, value in _DEFAULTS.items() if name not in trials}
    )
    trials = trials.assign(**{name: _one_spelling(trials[name]) for name in _LABELS})
    numbers = trials[[*NEEDED[1:], "gravity_m_s2"]].astype(float)
    usable = trials["valid"].astype(bool) & (np.isfinite(numbers) & (numbers > 0)).all(axis=1)
    notes = [
        f"{participant}: {count} void or invalid trials."
        for participant, count in trials.loc[~usable]
        .groupby("participant", sort=False)
        .size()
        .items()
    ]
    groups = trials.loc[usable].groupby(list(_LABELS[:3]), sort=False)
    conditions = trials.groupby("participant")["condition"].nunique()
    blocks = []
    for (participant, condition, phase), shots in groups:
        label = ", ".join(
            filter(None, (participant, condition * int(conditions[participant] > 1), phase))
        )
        blocks.append(_block(shots, participant, condition, phase, label))
    return blocks, notes


def _one_spelling(column: pd.Series) -> pd.Series:
    """Tables from two sources may write Dots and dots."""
    text = column.astype(object).fillna("").astype(str)
    return text.groupby(text.str.casefold().to_numpy()).transform("first")


def _block(shots: pd.DataFrame, participant: str, condition: str, phase: str, label: str) -> Block:
    masses = shots["mass_kg"].astype(float)
    # A name that stands for several masses is several pucks.
    several = masses.groupby(shots["puck"].to_numpy()).transform("nunique").to_numpy() > 1
    with_mass = [f"{p} {m:g} kg".strip() for p, m in zip(shots["puck"], masses, strict=True)]
    pucks, index = np.unique(np.where(several, with_mass, shots["puck"]), return_inverse=True)
    distance_m = shots["distance_m"].to_numpy(float)
    middle_m = float(np.exp(np.log(distance_m).mean()))
    deceleration = (shots["friction"] * shots["gravity_m_s2"]).to_numpy(float)
    return Block(
        participant=participant,
        condition=condition,
        phase=phase,
        label=label,
        pucks=tuple(map(str, pucks)),
        true_mass_kg=masses.groupby(index).max().to_numpy(),
        puck_index=index,
        distance_m=distance_m,
        press_s=shots["press_s"].to_numpy(float),
        middle_m=middle_m,
        press_s_per_kg=np.sqrt(2 * deceleration * middle_m) / shots["force_n"].to_numpy(float),
    )
