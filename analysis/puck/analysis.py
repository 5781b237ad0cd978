"""From a table of shots to estimates and comparisons."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from belieflab.analysis.puck.blocks import Block, split_into_blocks
from belieflab.analysis.puck.fits import Fit, Progress, fit_blocks
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup, group_masses, group_phases
from belieflab.analysis.puck.model import MODELS
from belieflab.analysis.results import Result, comparisons_table, estimates_table
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings

_ABOUT = {"analysis": "puck", "experiment": "puck-keyboard"}
_WITHHELD = dict.fromkeys(("mean", "lower", "upper"), np.nan)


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
        posteriors={name: draws for name in MODELS if (draws := _stack_draws(fits, name))},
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
                yield about | summary | (_WITHHELD if posterior.problem else {})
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


def _stack_draws(fits: Sequence[Fit], model: str) -> xr.Dataset:
    """Put a model's converged draws together, each parameter along a labelled axis of its own."""
    labelled: dict[str, dict[str, Any]] = defaultdict(dict)
    for fit in fits:
        posterior = fit.converged(model)
        for (parameter, item), draws in posterior.draws.items() if posterior else ():
            labelled[parameter][" | ".join(filter(None, (*_who(fit.block).values(), item)))] = draws
    variables = {}
    for parameter, own in labelled.items():
        draws = np.stack(list(own.values()), axis=-1)
        coords = {"chain": range(draws.shape[0]), "draw": range(draws.shape[1])}
        variables[parameter] = xr.DataArray(draws, coords | {f"{parameter}_of": list(own)})
    return xr.Dataset(variables)
