"""Fitting every model to every block: on all cores, and only what the cache lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.grid import Array
from belieflab.analysis.puck import model
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.checking.product_space import newtonian_visits
from belieflab.analysis.puck.checking.student import integrate_student
from belieflab.analysis.puck.evidence import Integral, integrate
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.results import Progress, no_progress
from belieflab.analysis.sampling import Posterior, generator
from belieflab.configs.analysis import AnalysisSettings, Sampling
from belieflab.configs.errors import UserError, suggest

STUDENT = "student-t"


@dataclass(frozen=True)
class BlockFit:
    """All that was inferred from one block."""

    block: Block
    loss: str
    noises: dict[str, model.FixedNoise]
    """For each model, if the noise was fixed."""
    posteriors: dict[str, Posterior]
    integrals: dict[tuple[str, str], Integral]
    """By rule, and by loss or ``STUDENT``."""
    visits: tuple[int, int] | None
    """The product-space chain's Newtonian steps, and all its steps."""

    @property
    def log_bf(self) -> float | None:
        """Newtonian over linear. There is none if the distance never changed."""
        return self.log_bf_under(self.loss) if self.block.distances_vary else None

    def log_bf_under(self, variant: str) -> float:
        newtonian, linear = (self.integrals[rule, variant].log_evidence for rule in model.EXPONENTS)
        return newtonian - linear

    def converged(self, name: str) -> Posterior | None:
        posterior = self.posteriors.get(name)
        return posterior if posterior and posterior.problem is None else None

    def predict(self, name: str, repeats: int, random: np.random.Generator) -> Array:
        """Draw the block's actions anew from a model's posterior, with a row for each repeat."""
        posterior = self.posteriors[name]
        count = next(iter(posterior.draws.values())).size
        own = model.variables_of(
            self.block, name, posterior, self.noises.get(name), max(1, count // repeats)
        )
        rows = np.arange(repeats) % len(own.gamma)
        y = random.normal(own.expected_y(self.block, self.loss)[rows], own.sigma_total[rows])
        return np.exp(y) * self.block.action_per_kg


class BlockFits(NamedTuple):
    fits: list[BlockFit]
    """In the order of the blocks."""
    left_out: list[str]
    """Why blocks cannot be fitted."""
    unconverged: list[str]
    """Fits that failed or have not converged."""


def fit_blocks(
    blocks: Sequence[Block], settings: AnalysisSettings, progress: Progress = no_progress
) -> BlockFits:
    source = settings.puck.noise_from
    phases = dict.fromkeys(block.phase for block in blocks)
    if source and source not in phases:
        raise UserError(f"puck.noise_from: no phase is '{source}'. {suggest(source, phases)}")
    with_source = {block.task for block in blocks if source and block.phase == source}
    waiting = {i for i, b in enumerate(blocks) if b.task in with_source and b.phase != source}
    fits: dict[int, BlockFit] = {}
    left_out, failed = [], []
    for turn in (set(range(len(blocks))) - waiting, waiting):
        sources = {_person(fit.block): _noises(fit) for fit in fits.values()}
        jobs = {}
        for index in sorted(turn):
            block = blocks[index]
            noises = sources.get(_person(block), {})
            reason = block.unfit_reason(settings.puck.min_trials)
            if not reason and index in waiting and not noises:
                reason = f"its noise is to come from '{source}', which has no fit"
            if reason:
                left_out.append(f"{block.label}: {reason}.")
                continue
            if not block.distances_vary:
                left_out.append(
                    f"{block.label}: no rules are compared, as the distance never changed."
                )
            call = partial(_fit_block, block, settings.puck, settings.sampling, noises)
            jobs[index] = Job(block.participant, ("puck", *_person(block), block.phase), call)
        results = run_jobs(list(jobs.values()), progress, "Fitting each person's phases")
        for index, result in zip(jobs, results, strict=True):
            if isinstance(result, Failure):
                failed.append(f"{blocks[index].label}: {result}.")
            else:
                fits[index] = result
    in_order = [fits[index] for index in sorted(fits)]
    unconverged = [
        f"{fit.block.label}, {name} model: {posterior.problem}."
        for fit in in_order
        for name, posterior in fit.posteriors.items()
        if posterior.problem
    ]
    return BlockFits(in_order, left_out, failed + unconverged)


def _fit_block(
    block: Block, settings: PuckSettings, sampling: Sampling, noises: dict[str, model.FixedNoise]
) -> BlockFit:
    names = model.MODELS if block.distances_vary else ("newtonian",)
    posteriors = {n: model.fit(block, n, settings, sampling, noises.get(n)) for n in names}
    rules = [name for name in names if name in model.EXPONENTS]
    integrals = {}
    for rule in rules:
        for loss in model.LOSS_SHIFT:
            with_loss = settings.model_copy(update={"loss": loss})
            integrals[rule, loss] = integrate(block, rule, with_loss, noises.get(rule))
        integrals[rule, STUDENT] = integrate_student(block, model.EXPONENTS[rule], settings)
    visits = None
    if block.distances_vary and not any(posteriors[rule].problem for rule in rules):
        draws = {r: model.variables_of(block, r, posteriors[r], noises.get(r)) for r in rules}
        random = generator(sampling, *_person(block), block.phase, "product space")
        visits = newtonian_visits(block, draws, settings, not noises, random)
    return BlockFit(block, settings.loss, noises, posteriors, integrals, visits)


def _person(block: Block) -> tuple[str, str, str]:
    return block.task.name, block.participant, block.condition


def _noises(source: BlockFit) -> dict[str, model.FixedNoise]:
    """Return each model's own estimate of a person's noise, if all of them have one."""
    noises = {}
    for name in model.MODELS:
        if (posterior := source.converged(name)) is None:
            return {}
        means = {key[0]: summary["mean"] for key, summary in posterior.summaries.items()}
        # Bayes factors are very sensitive to fixed noise, so the rules get the exact means.
        exact = source.integrals[name, source.loss].noise if name in model.EXPONENTS else None
        noises[name] = exact or model.FixedNoise(means["sigma_x"], means["sigma_action"])
    return noises
