"""Fitting every model to every block."""

from collections.abc import Sequence
from dataclasses import dataclass

from belieflab.analysis.puck import model
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.evidence import log_evidence
from belieflab.analysis.puck.tasks import Task
from belieflab.analysis.results import Progress
from belieflab.analysis.sampling import Posterior
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError, suggest


@dataclass(frozen=True)
class Fit:
    """All that was inferred from one block."""

    block: Block
    posteriors: dict[str, Posterior]
    log_bf: float | None
    """Newtonian over linear."""

    def converged(self, name: str) -> Posterior | None:
        posterior = self.posteriors.get(name)
        return posterior if posterior and posterior.problem is None else None


def fit_blocks(
    blocks: Sequence[Block],
    settings: AnalysisSettings,
    progress: Progress = lambda items, *_: items,
) -> tuple[list[Fit], list[str]]:
    """Return the fits in the blocks' order, and why the other blocks have none."""
    source_phase = settings.puck.noise_from
    phases = dict.fromkeys(block.phase for block in blocks)
    if source_phase and source_phase not in phases:
        raise UserError(
            f"puck.noise_from: no phase is '{source_phase}'. {suggest(source_phase, phases)}"
        )
    pucks = max((len(block.pucks) for block in blocks), default=1)
    fits: dict[int, Fit] = {}
    sources: dict[tuple[Task, str, str], Fit] = {}
    notes = []
    with_source = {block.task for block in blocks if source_phase and block.phase == source_phase}
    in_order = sorted(blocks, key=lambda block: block.phase != source_phase)
    for block in progress(in_order, "Fitting each person's phases", len(blocks)):
        person = (block.task, block.participant, block.condition)
        reason = block.unfit_reason(settings.puck.min_trials)
        noises: dict[str, model.Noise] = {}
        if reason is None and block.task in with_source and block.phase != source_phase:
            noises = _noises(sources.get(person))
            reason = (
                None if noises else f"its noise is to come from '{source_phase}', which has no fit"
            )
        if reason is not None:
            notes.append(f"{block.label}: {reason}.")
            continue
        fits[id(block)] = _fit_block(block, settings, pucks, noises)
        if block.phase == source_phase:
            sources[person] = fits[id(block)]
        if not block.distances_vary:
            notes.append(f"{block.label}: no rules are compared, as the distance never changed.")
    return [fits[id(block)] for block in blocks if id(block) in fits], notes


def _fit_block(
    block: Block, settings: AnalysisSettings, pucks: int, noises: dict[str, model.Noise]
) -> Fit:
    names = model.MODELS if block.distances_vary else ("newtonian",)
    posteriors = {name: model.fit(block, name, settings, pucks, noises.get(name)) for name in names}
    if not block.distances_vary:
        return Fit(block, posteriors, None)
    newtonian, linear = (
        log_evidence(block, name, settings.puck, noises.get(name)) for name in model.EXPONENTS
    )
    return Fit(block, posteriors, newtonian - linear)


def _noises(source: Fit | None) -> dict[str, model.Noise]:
    """Return each model's own estimate of a person's noise, if all of them have one."""
    noises = {}
    for name in model.MODELS:
        if (posterior := source.converged(name) if source else None) is None:
            return {}
        means = {key[0]: summary["mean"] for key, summary in posterior.summaries.items()}
        noises[name] = model.Noise(means["sigma_x"], means["sigma_action"])
    return noises
