"""From the trials of both puck tasks to their comparison."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from belieflab.analysis.embodiment.claims import embodiment_claim
from belieflab.analysis.embodiment.contrasts import contrasts
from belieflab.analysis.embodiment.nearness import PlayerExponent, nearness_claim
from belieflab.analysis.embodiment.players import PlayerFit, matching_friction, player_of
from belieflab.analysis.population.effects import estimate_effects
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import measure
from belieflab.analysis.puck.blocks import Block, blocks_of
from belieflab.analysis.puck.claims import pooled_odds
from belieflab.analysis.puck.fits import fit_blocks, summary, withheld_blocks
from belieflab.analysis.puck.groups import exponent_parameter, mass_parameter
from belieflab.analysis.puck.model import describe_priors
from belieflab.analysis.puck.order import require_order
from belieflab.analysis.puck.rules import MODELS, RIVALS
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.puck.shots import shots_by_task
from belieflab.analysis.puck.tasks import HAPTIC, KEYBOARD
from belieflab.analysis.results import (
    Progress,
    Result,
    Row,
    comparisons_table,
    estimates_table,
    no_progress,
    statistic,
    statistics_table,
)
from belieflab.analysis.sampling import interval
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_ABOUT = {"analysis": "embodiment"}


@dataclass(frozen=True)
class EmbodimentResult(Result):
    groups: dict[str, list[PlayerFit]]
    """By the task's name. The keyboard has a group only if the haptic task has one."""
    keyboard_friction: float | None


def analyze_embodiment(
    trials: pd.DataFrame, settings: AnalysisSettings | None = None, progress: Progress = no_progress
) -> EmbodimentResult:
    """Compare the haptic task with the keyboard's first phase, in which nobody has seen a slide.

    Parameters
    ----------
    trials
        A table from ``load_trials``, with its rows in any order.
    settings
        The analysis settings. By default, the defaults.
    progress
        Is told of the fits as they are made.

    Returns
    -------
    EmbodimentResult
        With the tables and the claims ``nearer-to-newton`` and ``embodiment``.

    Examples
    --------
    >>> about = {"participant": "P01", "experiment": "puck-haptic", "mass_kg": 0.3, "friction": 0.2}
    >>> pushes = {"distance_m": [0.5, 1, 2] * 4, "release_speed_m_s": [1.3, 2, 3, 1.5, 2, 2.6] * 2}
    >>> list(analyze_embodiment(pd.DataFrame(about | pushes)).groups)
    ['haptic']
    """
    settings = settings or load_analysis_settings()
    blocks, left_out = _naive_blocks(trials)
    # Neither group has had feedback from which its noise could come.
    fits, unfitted, unconverged = fitted = fit_blocks(
        blocks, settings.overridden('puck.noise_from=""'), progress
    )
    withheld = Counter(block.task.name for block in withheld_blocks(blocks, fitted, settings.puck))
    fits = [fit for fit in fits if all(map(fit.converged, MODELS))]
    haptic = [player_of(fit, settings.sampling) for fit in fits if fit.block.task == HAPTIC]
    keys = [fit for fit in fits if fit.block.task == KEYBOARD] if haptic else []
    friction = matching_friction(keys, haptic) if keys else None
    both = {
        KEYBOARD.name: [player_of(fit, settings.sampling, friction) for fit in keys],
        HAPTIC.name: haptic,
    }
    groups = {name: players for name, players in both.items() if players}
    matched = (
        [] if friction is None else [statistic("matched_friction", friction, item=KEYBOARD.name)]
    )
    exponents = _exponents(groups, settings.puck)
    claims = [embodiment_claim(groups, withheld)] if groups else []
    if len(groups) == 2:
        people = exponents.dropna(subset="value")[["task", "value", "error", "middle_m"]]
        claims.insert(
            0, nearness_claim([PlayerExponent(*row) for row in people.to_numpy()], withheld)
        )
    result = EmbodimentResult(
        estimates=estimates_table(
            _ABOUT | row for own in groups.values() for row in _estimates(own)
        ),
        comparisons=comparisons_table(
            _ABOUT | row for own in groups.values() for row in _comparisons(own)
        ),
        statistics=statistics_table(_ABOUT | row for row in (*matched, *contrasts(groups))),
        claims=claims,
        effects=estimate_effects(exponents.drop(columns="middle_m")),
        left_out=left_out + unfitted,
        unconverged=unconverged,
        priors=describe_priors(settings.puck, (HAPTIC, KEYBOARD)),
        settings=settings,
        groups=groups,
        keyboard_friction=friction,
    )
    mass = replace(mass_parameter(settings.puck, HAPTIC), effects=False)
    return add_population(result, [mass], estimates_table(_ABOUT | row for row in _masses(haptic)))


def by_true_mass(players: Sequence[PlayerFit]) -> dict[float, list[PlayerFit]]:
    masses_kg = sorted({player.true_kg for player in players if np.isfinite(player.true_kg)})
    return {kg: [player for player in players if player.true_kg == kg] for kg in masses_kg}


def _naive_blocks(trials: pd.DataFrame) -> tuple[list[Block], list[str]]:
    """Take each person once in each task: their first phase, if no feedback came before it."""
    # A phase that may have had feedback counts as having had it.
    feedback = trials["feedback"] if "feedback" in trials else pd.Series(pd.NA, trials.index)
    by_task = shots_by_task(trials.assign(maybe_feedback=feedback.astype("boolean").fillna(True)))
    blocks, notes = [], []
    for task, shots in by_task.items():
        if task == KEYBOARD:
            blind = ~shots["maybe_feedback"].astype(bool)
            has_blind = blind.groupby(shots["participant"]).transform("any")
            require_order(shots.loc[has_blind], "embodiment")
            everyone = shots["participant"].unique()
            # A phase's later runs are sorted beside its first, and may have followed feedback.
            runs = shots.reindex(columns=["run"])["run"].astype(float)
            later = runs > runs.where(~blind).groupby(shots["participant"]).transform("min")
            shots = shots.loc[blind.groupby(shots["participant"]).cummin() & ~later]
            notes += [
                f"{who}: no keyboard phase is known to have come before feedback."
                for who in everyone
                if who not in set(shots["participant"])
            ]
        require_order(shots, "embodiment")
        blocks += blocks_of(shots, task)
    first: dict[tuple[str, str], Block] = {}
    for block in blocks:
        if len(block.pucks) > 1:
            notes.append(f"{block.label}: it has several pucks, and this analysis takes one.")
        elif first.setdefault((block.task.name, block.participant), block) is not block:
            notes.append(f"{block.label}: only a person's first phase and condition are compared.")
    return list(first.values()), notes


def _estimates(players: Sequence[PlayerFit]) -> Iterator[Row]:
    for player in players:
        for rule, parameter in (("newtonian", "mass_kg"), ("linear", "factor")):
            yield (
                _who(player) | {"model": rule, "parameter": parameter} | summary(player.scale[rule])
            )


def _masses(haptic: Sequence[PlayerFit]) -> Iterator[Row]:
    about = {"experiment": HAPTIC.experiment, "model": "newtonian", "parameter": "mass_kg"}
    for true_kg, own in by_true_mass(haptic).items():
        for player in own:
            who = {"participant": player.fit.block.participant, "item": f"{true_kg:g} kg"}
            yield about | who | interval(player.scale["newtonian"])


def _exponents(groups: Mapping[str, Sequence[PlayerFit]], settings: PuckSettings) -> pd.DataFrame:
    """Return each person's measurement, with the task as a factor."""
    fits = [player.fit for players in groups.values() for player in players]
    about = _ABOUT | {"model": "power", "parameter": "exponent"}
    rows = estimates_table(
        about
        | {"participant": fit.block.participant}
        | fit.posteriors["power"].summaries["exponent", ""]
        for fit in fits
    )
    return measure(rows, [exponent_parameter(settings)]).assign(
        task=[fit.block.task.name for fit in fits], middle_m=[fit.block.middle_m for fit in fits]
    )


def _comparisons(players: Sequence[PlayerFit]) -> Iterator[Row]:
    about = {"experiment": players[0].fit.block.task.experiment}
    for rival in RIVALS:
        models = {"model_a": "newtonian", "model_b": rival}
        log_bfs = [player.log_bf(rival) for player in players]
        for player, log_bf in zip(players, log_bfs, strict=True):
            yield models | _who(player) | {"log_bf": log_bf}
        yield models | about | {"log_bf": sum(log_bfs), "pooled_odds": pooled_odds(log_bfs)}


def _who(player: PlayerFit) -> Row:
    block = player.fit.block
    return block.about | {"experiment": block.task.experiment}
