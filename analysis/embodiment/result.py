"""From the trials of both puck tasks to their comparison."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from belieflab.analysis.embodiment.contrasts import contrasts
from belieflab.analysis.embodiment.players import PlayerFit, matching_friction, player_of
from belieflab.analysis.puck import Block, fit_blocks, split_into_blocks
from belieflab.analysis.puck.evidence import pooled_odds
from belieflab.analysis.puck.model import MODELS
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
from belieflab.analysis.sampling import interval, summarise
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

    ``trials`` is a table from ``load_trials``.
    """
    settings = settings or load_analysis_settings()
    blocks, left_out = _naive_blocks(trials)
    # Neither group has had feedback from which its noise could come.

    fits, unfitted, unconverged = fit_blocks(
        blocks, settings.overridden('puck.noise_from=""'), progress
    )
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
    return EmbodimentResult(
        estimates=estimates_table(
            _ABOUT | row for own in groups.values() for row in _estimates(own)
        ),
        comparisons=comparisons_table(
            _ABOUT | row for own in groups.values() for row in _comparisons(own)
        ),
        statistics=statistics_table(_ABOUT | row for row in (*matched, *contrasts(groups))),
        posteriors={},
        left_out=left_out + unfitted,
        unconverged=unconverged,
        settings=settings,
        groups=groups,
        keyboard_friction=friction,
    )


def by_true_mass(players: Sequence[PlayerFit]) -> dict[float, list[PlayerFit]]:
    masses_kg = sorted({player.true_kg for player in players if np.isfinite(player.true_kg)})
    return {kg: [player for player in players if player.true_kg == kg] for kg in masses_kg}


def _naive_blocks(trials: pd.DataFrame) -> tuple[list[Block], list[str]]:
    """Take each person once in each task: their first phase, if no feedback came before it."""
    keyboard = trials["experiment"] == KEYBOARD.experiment
    feedback = trials["feedback"] if "feedback" in trials else pd.Series(pd.NA, trials.index)
    informed = keyboard & feedback.astype("boolean").fillna(True).astype(bool)
    naive = trials.loc[
        ~(keyboard & informed.groupby(trials["participant"].to_numpy()).cummax().to_numpy())
    ]
    notes = [
        f"{who}: no keyboard phase is known to have come before feedback."
        for who in trials.loc[keyboard, "participant"].unique()
        if not ((naive["participant"] == who) & (naive["experiment"] == KEYBOARD.experiment)).any()
    ]
    first: dict[tuple[str, str], Block] = {}
    for block in split_into_blocks(naive)[0]:
        if len(block.pucks) > 1:
            notes.append(f"{block.label}: it has several pucks, and this analysis takes one.")
        elif first.setdefault((block.task.name, block.participant), block) is not block:
            notes.append(f"{block.label}: only a person's first phase and condition are compared.")
    return list(first.values()), notes


def _estimates(players: Sequence[PlayerFit]) -> Iterator[Row]:
    for player in players:
        for rule, parameter in (("newtonian", "mass_kg"), ("linear", "factor")):
            yield (
                _who(player)
                | {"model": rule, "parameter": parameter}
                | summarise(player.scale[rule])
            )
    about = {
        "experiment": players[0].fit.block.task.experiment,
        "model": "newtonian",
        "parameter": "mass_kg",
    }
    for true_kg, own in by_true_mass(players).items():
        draws = np.mean([player.scale["newtonian"] for player in own], axis=0)
        yield about | {"item": f"{true_kg:g} kg"} | interval(draws)


def _comparisons(players: Sequence[PlayerFit]) -> Iterator[Row]:
    models = {"model_a": "newtonian", "model_b": "linear"}
    log_bfs = [player.log_bf for player in players]
    for player, log_bf in zip(players, log_bfs, strict=True):
        yield models | _who(player) | {"log_bf": log_bf}
    experiment = players[0].fit.block.task.experiment
    yield models | {
        "experiment": experiment,
        "log_bf": sum(log_bfs),
        "pooled_odds": pooled_odds(log_bfs),
    }


def _who(player: PlayerFit) -> Row:
    block = player.fit.block
    return block.about | {"experiment": block.task.experiment}
