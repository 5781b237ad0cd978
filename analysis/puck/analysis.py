"""From a table of shots to estimates and comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from belieflab.analysis.puck.blocks import Block, split_into_blocks
from belieflab.analysis.puck.fits import Fit, fit_blocks
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup, group_masses, group_phases
from belieflab.analysis.puck.model import MODELS
from belieflab.analysis.results import (
    WITHHELD,
    LabelledDraws,
    Progress,
    Result,
    comparisons_table,
    estimates_table,
    stack_draws,
)
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_ABOUT = {"analysis": "puck", "experiment": "puck-keyboard"}


@dataclass(frozen=True)
class PuckResult(Result):
    fits: list[Fit]
    masses: list[MassGroup]
    phases: list[PhaseGroup]


def analyze_pucks(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = lambda blocks, *_: blocks,
) -> PuckResult:
    """Fit the Newtonian, linear and power models to each participant's phases, and compare them.

    ``trials`` needs ``participant``, ``distance_m``, ``press_s``, ``force_n`` and ``friction``. It
    may have ``condition``, ``phase``, ``puck``, ``mass_kg``, ``gravity_m_s2`` and ``valid``.
    """
    settings = settings or load_analysis_settings()
    if "experiment" in trials:
        trials = trials.loc[trials["experiment"] == _ABOUT["experiment"]]
    blocks, unusable = split_into_blocks(trials)
    fits, unfitted = fit_blocks(blocks, settings, progress)
    masses, phases = group_masses(fits), group_phases(fits)
    return PuckResult(
        estimates=estimates_table(_ABOUT | row for row in _estimates(fits, masses, phases)),
        comparisons=comparisons_table(_ABOUT | row for row in _comparisons(fits, phases)),
        posteriors=stack_draws(_draws(fits)),
        left_out=unfitted + unusable,
        unconverged=[
            f"{fit.block.label}, {name} model: {posterior.problem}."
            for fit in fits
            for name, posterior in fit.posteriors.items()
            if posterior.problem
        ],
        settings=settings,
        fits=fits,
        masses=masses,
        phases=phases,
    )


def _estimates(
    fits: Sequence[Fit], masses: Sequence[MassGroup], phases: Sequence[PhaseGroup]
) -> Iterator[dict[str, Any]]:
    for fit in fits:
        for model, posterior in fit.posteriors.items():
            for (parameter, item), summary in posterior.summaries.items():
                about = {"model": model, "item": item, "parameter": parameter} | _who(fit.block)
                yield about | summary | (WITHHELD if posterior.problem else {})
    for group in masses:
        about = {"condition": group.condition, "phase": group.phase, "item": group.item}
        yield about | {"model": "newtonian", "parameter": "mass_kg"} | group.mean
    for phase in phases:
        if phase.exponent:
            yield {"phase": phase.phase, "model": "power", "parameter": "exponent"} | phase.exponent


def _comparisons(fits: Sequence[Fit], phases: Sequence[PhaseGroup]) -> Iterator[dict[str, Any]]:
    models: dict[str, Any] = {"model_a": "newtonian", "model_b": "linear"}
    for fit in fits:
        if fit.log_bf is not None:
            yield models | _who(fit.block) | {"log_bf": fit.log_bf}
    for group in phases:
        evidence = {"log_bf": sum(group.log_bfs), "pooled_odds": group.pooled_odds}
        yield models | {"phase": group.phase} | evidence


def _who(block: Block) -> dict[str, Any]:
    return {"participant": block.participant, "condition": block.condition, "phase": block.phase}


def _draws(fits: Sequence[Fit]) -> Iterator[LabelledDraws]:
    for fit in fits:
        for model in MODELS:
            posterior = fit.converged(model)
            for (parameter, item), draws in posterior.draws.items() if posterior else ():
                yield model, parameter, (*_who(fit.block).values(), item), draws
