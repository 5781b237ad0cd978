"""From a table of shots to estimates and comparisons."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from belieflab.analysis.puck.blocks import Block, blocks_of
from belieflab.analysis.puck.fits import Fit, fit_blocks
from belieflab.analysis.puck.groups import MassGroup, PhaseGroup, group_masses, group_phases
from belieflab.analysis.puck.model import MODELS
from belieflab.analysis.puck.shots import shots_by_task, unusable_notes
from belieflab.analysis.puck.tasks import HAPTIC, Task
from belieflab.analysis.puck.voids import Voids, count_voids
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


@dataclass(frozen=True)
class TaskResult:
    """All that was found in one task. Nothing is pooled across tasks."""

    task: Task
    fits: list[Fit]
    masses: list[MassGroup]
    phases: list[PhaseGroup]
    voids: Voids | None


@dataclass(frozen=True)
class PuckResult(Result):
    tasks: list[TaskResult]

    @property
    def fits(self) -> list[Fit]:
        return [fit for task in self.tasks for fit in task.fits]


def analyze_pucks(
    trials: pd.DataFrame,
    settings: AnalysisSettings | None = None,
    progress: Progress = lambda blocks, *_: blocks,
) -> PuckResult:
    """Fit the Newtonian, linear and power models to each participant's phases, and compare them.

    ``trials`` needs ``participant``, ``distance_m`` and ``friction``; for the keyboard ``press_s``
    and ``force_n``; and where ``experiment`` is puck-haptic, ``mass_kg`` and ``release_speed_m_s``.
    It may have ``condition``, ``phase``, ``puck``, ``gravity_m_s2`` and ``valid``.
    """
    settings = settings or load_analysis_settings()
    shots = shots_by_task(trials)
    blocks = [block for task, own in shots.items() for block in blocks_of(own, task)]
    fits, unfitted = fit_blocks(blocks, settings, progress)
    tasks = [
        _gather(task, own, [fit for fit in fits if fit.block.task == task])
        for task, own in shots.items()
    ]
    return PuckResult(
        estimates=estimates_table(
            _about(t) | row for t in tasks for row in _estimates(t.fits, t.masses, t.phases)
        ),
        comparisons=comparisons_table(
            _about(t) | row for t in tasks for row in _comparisons(t.fits, t.phases)
        ),
        posteriors=stack_draws(_draws(fits)),
        left_out=unfitted + [n for task, own in shots.items() for n in unusable_notes(own, task)],
        unconverged=[
            f"{fit.block.label}, {name} model: {posterior.problem}."
            for fit in fits
            for name, posterior in fit.posteriors.items()
            if posterior.problem
        ],
        settings=settings,
        tasks=tasks,
    )


def _gather(task: Task, shots: pd.DataFrame, fits: list[Fit]) -> TaskResult:
    voids = count_voids(shots) if task == HAPTIC else None
    return TaskResult(task, fits, group_masses(fits), group_phases(fits), voids)


def _about(result: TaskResult) -> dict[str, Any]:
    return {"analysis": "puck", "experiment": result.task.experiment}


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
                labels = (*_who(fit.block).values(), item)
                yield fit.block.task.file_name(model), parameter, labels, draws
