"""What one person could learn about one puck from collisions, and what their shots say they did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import softmax

from belieflab.analysis.collisions.model import mass_posterior
from belieflab.analysis.collisions.settings import CollisionSettings
from belieflab.analysis.grid import Array
from belieflab.analysis.puck import Block, BlockFit
from belieflab.analysis.puck.evidence import integrate
from belieflab.analysis.puck.order import CLOCK
from belieflab.analysis.puck.rules import FixedNoise
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.sampling import generator
from belieflab.configs.analysis import Sampling

# The numbers of collisions, and of shots with each puck, at which the thesis compares variances.
CHECKPOINTS = (6, 24, 100)


@dataclass(frozen=True)
class Watching:
    """One person's collisions of one new puck, up to and including those of one phase."""

    participant: str
    condition: str
    phase: str
    puck: str
    true_kg: float
    assumed: bool
    partners: list[str]
    """The known puck of each collision, in the order of showing."""
    velocities: Array
    """With the axes (collision, before or after, new or known)."""
    known: dict[str, BlockFit]
    """The latest fit with feedback of each known puck."""
    before: BlockFit | None
    after: BlockFit | None
    """The fits of the new puck's shots without feedback, on either side of the collisions."""

    @property
    def compared_kg(self) -> float:
        """The true mass, or NaN if the beliefs rest on an assumed force or friction."""
        assumed = any(fit.block.assumed_physics for fit in self.known.values())
        return np.nan if assumed else self.true_kg

    def belief(self, fit: BlockFit | None) -> dict[str, float] | None:
        return fit.posteriors["newtonian"].summaries["mass_kg", self.puck] if fit else None


@dataclass(frozen=True)
class Learned:
    draws: dict[int, Array]
    """The new puck's mass by chain and draw, after each number of collisions. The last is all."""
    observation_kg2: dict[int, float]
    """Its variance."""
    interaction_kg2: dict[int, float]
    """The mean variance of the known pucks' masses, after each number of shots with each."""

    @property
    def final(self) -> Array:
        return self.draws[max(self.draws)]


def find_watchings(
    collisions: pd.DataFrame, shots: pd.DataFrame, fits: Sequence[BlockFit]
) -> Iterator[Watching | str]:
    """Yield what one person watched in one condition, or why it cannot be analysed."""
    participant, condition = collisions.iloc[0][["participant", "condition"]]
    usable = [fit for fit in fits if fit.converged("newtonian")]
    starts = collisions.drop_duplicates("phase").to_dict("records")
    starts.sort(key=lambda first: len(_phases_before(pd.Series(first), shots)))
    phases = [first["phase"] for first in starts]
    collisions = collisions.sort_values(
        "phase", key=lambda own: own.map(phases.index), kind="stable"
    )
    for number, phase in enumerate(phases, 1):
        shown = collisions.loc[collisions["phase"] == phase]
        earlier = shots.loc[shots["phase"].isin(_phases_before(shown.iloc[0], shots))]
        past = [fit for fit in usable if fit.block.phase in set(earlier["phase"])]
        future = [fit for fit in usable if fit.block.phase not in set(earlier["phase"])]
        known = {puck: fit for fit in past if fit.block.feedback for puck in fit.block.pucks}
        seen_sliding = set(earlier.loc[earlier["feedback"], "puck"])
        sides = _from_both_sides(collisions.loc[collisions["phase"].isin(phases[:number])])
        sides = sides.loc[~sides["puck"].isin(seen_sliding)]
        new = sides.loc[(sides["phase"] == phase) & sides["partner"].isin(list(known)), "puck"]
        if new.empty:
            yield (
                f"{participant}, {phase}: no collision sets a new puck against one with a fit "
                "from an earlier phase with feedback."
            )
        for puck in new.unique():
            own = sides.loc[sides["puck"] == puck]
            if unknown := (~own["partner"].isin(list(known))).sum():
                yield f"{participant}, {phase}: {unknown} collisions of {puck} with unknown pucks."
            own = own.loc[own["partner"].isin(list(known))]
            before = next((fit for fit in past[::-1] if puck in fit.block.pucks), None)
            after = next((fit for fit in future if puck in fit.block.pucks), None)
            if after is None or after.block.feedback:
                after = None
                yield f"{participant}, {phase}: no fit of {puck} without feedback follows."
            yield Watching(
                *(participant, condition, phase, puck),
                true_kg=float(own["mass_kg"].iloc[0]),
                assumed=bool(own["assumed"].any()),
                partners=list(own["partner"]),
                velocities=own.filter(regex="_m_s$").to_numpy(float).reshape(-1, 2, 2),
                known={name: known[name] for name in own["partner"].unique()},
                before=before,
                after=after,
            )


def learn(
    key: tuple[str, ...],
    partners: list[str],
    velocities: Array,
    known: dict[str, tuple[Block, FixedNoise | None, Array]],
    settings: tuple[PuckSettings, CollisionSettings, Sampling],
) -> Learned:
    """Run both models. ``known`` has each known puck's block, fixed noise and draws of its mass."""
    puck, watching, sampling = settings
    known_kg = {name: draws for name, (_, _, draws) in known.items()}
    draws, observation = {}, {}
    for count in sorted({min(count, len(partners)) for count in (*CHECKPOINTS, len(partners))}):
        first = np.array(partners[:count])
        by_puck = {name: velocities[:count][first == name] for name in dict.fromkeys(first)}
        grid = mass_posterior(by_puck, known_kg, puck.priors.mass_kg, watching.sigma_speed)
        random = generator(sampling, *key, str(count))
        draws[count] = np.exp(grid.draw((sampling.chains, sampling.draws), random)[0])
        weights, mass_kg = softmax(grid.log_density), np.exp(grid.middles[0])
        observation[count] = float(weights @ (mass_kg - weights @ mass_kg) ** 2)
    interaction = {}
    for count in CHECKPOINTS:
        variances = [
            integrate(block.first(count), "newtonian", puck, noise).variance_kg2[index]
            for name, (block, noise, _) in known.items()
            if block.counts[index := block.pucks.index(name)] >= count
        ]
        if variances:
            interaction[count] = float(np.mean(variances))
    return Learned(draws, observation, interaction)


def _phases_before(collision: pd.Series, shots: pd.DataFrame) -> list[str]:
    """A phase's collisions precede its shots. One that has no shots is placed by the clock."""
    phases = list(dict.fromkeys(shots["phase"]))
    if collision["phase"] in phases:
        return phases[: phases.index(collision["phase"])]
    clock = [name for name in CLOCK if name in shots and name in collision]
    starts = shots.drop_duplicates("phase").set_index("phase")[clock].astype(float)
    return [phase for phase, start in starts.iterrows() if tuple(start) < tuple(collision[clock])]


def _from_both_sides(collisions: pd.DataFrame) -> pd.DataFrame:
    """Return each collision twice, once from each puck's point of view, in the order of showing."""
    collisions = collisions.reset_index(drop=True)
    views = [
        collisions[["phase", "assumed"]].assign(
            puck=collisions[f"{own}_puck"],
            partner=collisions[f"{other}_puck"],
            mass_kg=collisions[f"{own}_mass_kg"],
            **{
                f"{role}_{when}_m_s": collisions[f"{side}_{when}_m_s"]
                for when in ("before", "after")
                for role, side in (("own", own), ("other", other))
            },
        )
        for own, other in (("left", "right"), ("right", "left"))
    ]
    return pd.concat(views).sort_index(kind="stable")
