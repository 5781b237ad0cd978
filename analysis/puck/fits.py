"""Fitting every model to every block: on all cores, and only what the cache lacks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from belieflab.analysis.cache import Job, run_jobs
from belieflab.analysis.computing.parallel import Failure
from belieflab.analysis.grid import Array
from belieflab.analysis.puck import rules
from belieflab.analysis.puck.blocks import Block
from belieflab.analysis.puck.checking.student import integrate_student
from belieflab.analysis.puck.claims import RuleEvidence, weigh_rules
from belieflab.analysis.puck.drift import simulate_noise
from belieflab.analysis.puck.evidence import Integral, Regression, RulePosterior
from belieflab.analysis.puck.rules import EXPONENTS, LOSS_SHIFT, MODELS, FixedNoise
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.results import Progress, no_progress
from belieflab.analysis.sampling import MIN_ESS, generator, interval
from belieflab.configs.analysis import AnalysisSettings, Sampling
from belieflab.configs.errors import UserError, suggest

STUDENT, NO_DRIFT = "student-t", "no drift"


@dataclass(frozen=True)
class RuleDraws:
    """One rule's posterior, by parameter and by puck or ""."""

    draws: dict[tuple[str, str], Array]
    """By chain and draw. They are independent, so the chains are only a layout."""
    summaries: dict[tuple[str, str], dict[str, float]]
    problem: str | None
    """Why the estimates are withheld."""


@dataclass(frozen=True)
class BlockFit:
    """All that was inferred from one block."""

    block: Block
    loss: str
    noises: dict[str, FixedNoise]
    """For each model, if the noise was fixed."""
    posteriors: dict[str, RuleDraws]
    integrals: dict[tuple[str, str], Integral]
    """By rule, and by loss, ``STUDENT`` or ``NO_DRIFT``. Only the thesis's rules have all."""
    evidence: RuleEvidence | None
    """There is none if the distance never changed."""

    @property
    def log_bf(self) -> float | None:
        """Newtonian over linear."""
        return self.evidence.log_bf("linear") if self.evidence else None

    def log_bf_under(self, variant: str) -> float:
        newtonian, linear = (self.integrals[rule, variant].log_evidence for rule in EXPONENTS)
        return newtonian - linear

    def converged(self, name: str) -> RuleDraws | None:
        posterior = self.posteriors.get(name)
        return posterior if posterior and posterior.problem is None else None

    def intention(self, rule: str, distance_m: Array) -> Array:
        """Return the intended action at the posterior means, as a mean over the pucks."""
        block, shape = self.block, EXPONENTS.get(rule)
        if shape is None:
            shape = self.posteriors[rule].summaries[rules.SHAPE_PARAMETERS[rule], ""]["mean"]
        at_middle = self.integrals[rule, self.loss].mean_kg * block.mean_action_per_kg
        growth = rules.log_growth(rule, shape, distance_m, block.middle_m)
        return np.average(at_middle, weights=block.counts) * np.exp(growth)

    def predict(self, rule: str, repeats: int, random: np.random.Generator) -> Array:
        """Draw the block's actions anew from a rule's posterior, with a row for each repeat."""
        block, draws = self.block, self.posteriors[rule].draws
        chosen = random.integers(next(iter(draws.values())).size, size=(repeats, 1))
        own = {key: values.ravel()[chosen].astype(float) for key, values in draws.items()}
        if noise := self.noises.get(rule):
            own |= {(name, ""): np.array(value) for name, value in vars(noise).items()}
        shape = EXPONENTS.get(rule) or own[rules.SHAPE_PARAMETERS[rule], ""]
        name = "mass_kg" if rule == "newtonian" else "factor"
        masses = np.hstack([own[name, puck] for puck in block.pucks])
        if rule != "newtonian":
            masses /= block.mean_action_per_kg * rules.factor_per_action(
                rule, shape, block.middle_m
            )
        motor = own["sigma_action", ""]
        sigma = np.hypot(
            rules.middle_slope(rule, shape, block.middle_m) * own["sigma_x", ""], motor
        )
        size = (repeats, len(block.action))
        drift = own.get(("drift_share", ""), 0.0), 1 - 1 / own.get(("drift_shots", ""), 1.0)
        share, correlation = (np.broadcast_to(values, size) for values in drift)
        log_ratio = sigma * simulate_noise(np.arange(size[1]), share, correlation, random)
        log_ratio += LOSS_SHIFT[self.loss] * motor**2
        log_ratio += rules.log_growth(rule, shape, block.distance_m, block.middle_m)
        return masses[:, block.puck_index] * block.action_per_kg * np.exp(log_ratio)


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
    """Fit the four rules to each block.

    Parameters
    ----------
    blocks
        From `split_into_blocks`.
    settings
        The analysis settings.
    progress
        Is told of the fits as they are made.

    Returns
    -------
    BlockFits
        The fits, why some blocks cannot be fitted, and which fits are withheld.

    Examples
    --------
    >>> from belieflab.configs.analysis import load_analysis_settings
    >>> fit_blocks([], load_analysis_settings())
    BlockFits(fits=[], left_out=[], unconverged=[])
    """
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


def withheld_blocks(
    blocks: Sequence[Block], fitted: BlockFits, settings: PuckSettings
) -> list[Block]:
    """Return the blocks that could have had a say on the rules, and have no usable fit."""
    usable = {fit.block.label for fit in fitted.fits if all(map(fit.converged, fit.posteriors))}
    return [
        block
        for block in blocks
        if block.label not in usable
        and block.distances_vary
        and not block.unfit_reason(settings.min_trials)
    ]


def _fit_block(
    block: Block, settings: PuckSettings, sampling: Sampling, noises: dict[str, FixedNoise]
) -> BlockFit:
    names = MODELS if block.distances_vary else ("newtonian",)
    regression = Regression(block, settings)
    exact = {rule: RulePosterior(regression, rule, settings, noises.get(rule)) for rule in names}
    integrals: dict[tuple[str, str], Integral]
    integrals = {(rule, settings.loss): own.integral() for rule, own in exact.items()}
    independent = Regression(block, settings.model_copy(update={"drift": False}))
    for rule in (name for name in names if name in EXPONENTS):
        noise = noises.get(rule)
        for loss in (loss for loss in LOSS_SHIFT if loss != settings.loss):
            with_loss = settings.model_copy(update={"loss": loss})
            integrals[rule, loss] = RulePosterior(regression, rule, with_loss, noise).integral()
        integrals[rule, NO_DRIFT] = RulePosterior(independent, rule, settings, noise).integral()
        integrals[rule, STUDENT] = integrate_student(block, EXPONENTS[rule], settings)
    posteriors = {
        rule: _draws(own, sampling, generator(sampling, *_person(block), block.phase, rule))
        for rule, own in exact.items()
    }
    evidence = weigh_rules(exact) if block.distances_vary else None
    return BlockFit(block, settings.loss, noises, posteriors, integrals, evidence)


def _draws(posterior: RulePosterior, sampling: Sampling, random: np.random.Generator) -> RuleDraws:
    count = sampling.chains * sampling.draws
    # Seven digits are more than the draws resolve, and they fill most of a large study's memory.
    draws: dict[tuple[str, str], Any] = {
        key: values.reshape(sampling.chains, -1).astype(np.float32)
        for key, values in posterior.draw(count, random).items()
    }
    problem = None
    if count < MIN_ESS:
        problem = f"{count} draws are too few for an interval, which needs {MIN_ESS}"
    return RuleDraws(draws, {key: summary(own) for key, own in draws.items()}, problem)


def summary(draws: Array) -> dict[str, float]:
    """Summarise independent draws. Each counts in full, and r_hat is Gelman and Rubin's."""
    r_hat = np.sqrt(draws.var() / draws.var(axis=1).mean())
    return interval(draws) | {"r_hat": float(r_hat), "ess": float(draws.size)}


def _person(block: Block) -> tuple[str, str, str]:
    return block.task.name, block.participant, block.condition


def _noises(source: BlockFit) -> dict[str, FixedNoise]:
    """Return each model's own estimate of a person's noise, if all of them have one."""
    if not source.evidence:
        return {}
    return {rule: noise for rule in MODELS if (noise := source.integrals[rule, source.loss].noise)}
