"""From a table of shots to estimates, comparisons and statistics."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import pandas as pd

from belieflab.analysis.claims import Claim
from belieflab.analysis.population.means import add_population
from belieflab.analysis.posteriors import stack_by_model
from belieflab.analysis.practice import practice_notes
from belieflab.analysis.puck.blocks import Block, blocks_of
from belieflab.analysis.puck.checking.checks import PhaseChecks, check_phase
from belieflab.analysis.puck.checking.voids import Voids, count_voids
from belieflab.analysis.puck.claims import majority_probability, newtonian_claim, pooled_odds
from belieflab.analysis.puck.descriptive.behaviour import describe_shots
from belieflab.analysis.puck.descriptive.learning import ChangePoint, find_change_point
from belieflab.analysis.puck.fits import BlockFit, fit_blocks, withheld_blocks
from belieflab.analysis.puck.groups import (
    MassGroup,
    PhaseGroup,
    group_masses,
    group_phases,
    group_spans,
    phase_order,
    puck_parameters,
)
from belieflab.analysis.puck.model import describe_priors
from belieflab.analysis.puck.rules import MODELS, RIVALS
from belieflab.analysis.puck.shots import puck_trials, shots_by_task, unusable_notes
from belieflab.analysis.puck.tasks import HAPTIC, ShootingTask
from belieflab.analysis.results import (
    WITHHELD,
    Progress,
    Result,
    Row,
    comparisons_table,
    estimates_table,
    no_progress,
    statistic,
    statistics_table,
)
from belieflab.analysis.sampling import generator
from belieflab.configs.analysis import AnalysisSettings, load_analysis_settings


@dataclass(frozen=True)
class TaskResult:
    """All that was found in one task. Nothing is pooled across tasks."""

    task: ShootingTask
    shots: pd.DataFrame
    """The valid ones."""
    phase_names: list[str]
    fits: list[BlockFit]
    masses: list[MassGroup]
    phases: list[PhaseGroup]
    spans: list[PhaseGroup]
    checks: dict[str, PhaseChecks]
    learning: dict[str, ChangePoint]
    """For each phase with feedback."""
    voids: Voids | None


@dataclass(frozen=True)
class PuckResult(Result):
    tasks: list[TaskResult]

    @property
    def fits(self) -> list[BlockFit]:
        return [fit for task in self.tasks for fit in task.fits]


def analyze_pucks(
    trials: pd.DataFrame, settings: AnalysisSettings | None = None, progress: Progress = no_progress
) -> PuckResult:
    """Fit the four rules to each participant's phases, and judge whether people follow Newton.

    Parameters
    ----------
    trials
        Needs ``participant``, ``distance_m`` and ``friction``; for the keyboard ``press_s`` and
        ``force_n``; and where ``experiment`` is puck-haptic, ``mass_kg`` and ``release_speed_m_s``.
        It may have ``condition``, ``phase``, ``phase_number``, ``run``, ``trial``, ``onset_s``,
        ``puck``, ``feedback``, ``error_m``, ``gravity_m_s2`` and ``valid``. Where
        ``assumed_physics`` is true, the force or the friction is a guess, and beliefs are not
        compared with ``mass_kg``.
    settings
        The analysis settings. By default, the defaults.
    progress
        Is told of the fits as they are made.

    Returns
    -------
    PuckResult
        With the tables, the claims and the posteriors, and in ``tasks`` what the figures show.

    Examples
    --------
    >>> about = {"participant": "P01", "force_n": 3, "friction": 0.04}
    >>> trials = pd.DataFrame(about | {"distance_m": [1, 2, 4] * 4})
    >>> trials["press_s"] = 0.6 * trials.distance_m**0.5 * ([0.9, 1.1] * 6)
    >>> analyze_pucks(trials).claims[0].verdict  # One person is no population.
    'open'
    """
    settings = settings or load_analysis_settings()
    shots = shots_by_task(trials)
    blocks = [block for task, own in shots.items() for block in blocks_of(own, task)]
    fits, unfitted, unconverged = fitted = fit_blocks(blocks, settings, progress)
    withheld = withheld_blocks(blocks, fitted, settings.puck)
    tasks = [_gather(task, own, blocks, fits, settings) for task, own in shots.items()]
    left_out = unfitted + [n for task, own in shots.items() for n in unusable_notes(own, task)]
    left_out += [note for own in tasks for note in _order_notes(own)]
    left_out += practice_notes(puck_trials(trials))

    def rows(of: Callable[[TaskResult], Iterator[Row]]) -> Iterator[Row]:
        for own in tasks:
            yield from (
                {"analysis": "puck", "experiment": own.task.experiment} | r for r in of(own)
            )

    result = PuckResult(
        estimates=estimates_table(rows(_estimates)),
        comparisons=comparisons_table(rows(_comparisons)),
        statistics=statistics_table(rows(_statistics)),
        claims=[claim for own in tasks for claim in _claims(own, withheld)],
        priors=describe_priors(settings.puck, shots),
        posteriors=stack_by_model(_draws(fits)),
        left_out=left_out,
        unconverged=unconverged,
        settings=settings,
        tasks=tasks,
    )
    result = add_population(
        result, puck_parameters(settings.puck), estimates_table(rows(_measured))
    )
    estimates = [result.estimates, estimates_table(rows(_over_conditions))]
    return replace(result, estimates=pd.concat(estimates, ignore_index=True))


def _gather(
    task: ShootingTask,
    attempts: pd.DataFrame,
    blocks: list[Block],
    fits: list[BlockFit],
    settings: AnalysisSettings,
) -> TaskResult:
    sampling = settings.sampling
    shots, fits = attempts.loc[attempts["usable"]], [fit for fit in fits if fit.block.task == task]
    names = phase_order(block for block in blocks if block.task == task)
    masses = group_masses(fits, names, settings.puck)
    phases = group_phases(fits, names, settings.puck)
    learning = {
        str(phase): change
        for phase, own in shots.loc[shots["feedback"]].groupby("phase", sort=False)
        if (change := find_change_point(own, generator(sampling, str(phase), "change point")))
    }
    checks = {group.phase: check_phase(group, masses, sampling) for group in phases}
    voids = count_voids(attempts) if task == HAPTIC else None
    spans = group_spans(phases, shots["order_known"].all())
    return TaskResult(task, shots, names, fits, masses, phases, spans, checks, learning, voids)


def _order_notes(result: TaskResult) -> Iterator[str]:
    if len(result.phase_names) > 1 and not result.shots["order_known"].all():
        yield (
            "No phase is compared with the next, as no column gives their order. A column "
            "phase_number would."
        )


def _claims(result: TaskResult, withheld: Sequence[Block]) -> Iterator[Claim]:
    groups = {group.phase: group for group in result.phases}
    for phase in result.phase_names:
        missing = {b.participant for b in withheld if (b.task, b.phase) == (result.task, phase)}
        people = []
        if group := groups.get(phase):
            people = group.evidence
            missing -= {fit.block.participant for fit in group.fits}
        if people or missing:
            yield newtonian_claim(people, len(missing), result.task, phase)


def _own_estimates(result: TaskResult) -> Iterator[Row]:
    for fit in result.fits:
        for model, posterior in fit.posteriors.items():
            for (parameter, item), summary in posterior.summaries.items():
                about = {"model": model, "item": item, "parameter": parameter} | fit.block.about
                yield about | summary | (WITHHELD if posterior.problem else {})


def _measured(result: TaskResult) -> Iterator[Row]:
    """Mass beliefs go by the true mass, since counterbalancing gives one mass several looks."""
    for group in result.masses:
        about = {"model": "newtonian", "parameter": "mass_kg", "item": group.item}
        yield from (about | person for person in group.people)
    yield from (row for row in _own_estimates(result) if row["model"] == "power")


def _over_conditions(result: TaskResult) -> Iterator[Row]:
    for group in result.phases:
        if group.exponent and any(fit.block.condition for fit in group.fits):
            yield {"phase": group.phase, "model": "power", "parameter": "exponent"} | group.exponent


def _estimates(result: TaskResult) -> Iterator[Row]:
    yield from _own_estimates(result)
    for phase in (*result.phases, *result.spans):
        about = {"phase": phase.phase}
        about |= {"model": "random-effects", "parameter": "newtonian_share"}
        yield about | phase.newtonian_share
    for name, change in result.learning.items():
        for parameter, summary in change.population.items():
            yield {"phase": name, "model": "change-point", "parameter": parameter} | summary


def _comparisons(result: TaskResult) -> Iterator[Row]:
    for rival in RIVALS:
        models: Row = {"model_a": "newtonian", "model_b": rival}
        for fit in result.fits:
            if fit.evidence:
                yield models | fit.block.about | {"log_bf": fit.evidence.log_bf(rival)}
        for group in (*result.phases, *result.spans):
            log_bfs = group.log_bfs_over(rival)
            evidence = {"log_bf": sum(log_bfs), "pooled_odds": pooled_odds(log_bfs)}
            yield models | {"phase": group.phase} | evidence


def _statistics(result: TaskResult) -> Iterator[Row]:
    yield from describe_shots(result.shots, result.phase_names)
    for masses in result.masses:
        about = {"condition": masses.condition, "phase": masses.phase, "item": masses.item}
        beliefs = [person["mean"] for person in masses.people]
        yield statistic("mean_mass_kg", sum(beliefs) / len(beliefs), n=len(beliefs), **about)
    for phase, change in result.learning.items():
        yield statistic("likeliest_trial", change.likeliest, model="change-point", phase=phase)
        yield statistic("log_bf_over_no_change", change.log_bf, model="change-point", phase=phase)
    for group in (*result.phases, *result.spans):
        linear = sum(log_bf < 0 for log_bf in group.log_bfs)
        yield statistic("people_favouring_linear", linear, phase=group.phase, n=len(group.people))
        yield statistic(
            "newtonian_majority_probability",
            majority_probability(group.evidence),
            phase=group.phase,
            n=len(group.people),
        )
    for checks in result.checks.values():
        yield from checks.statistics
    if (voids := result.voids) is not None:
        attempts = voids.bins["attempts"].sum()
        yield statistic("void_trials", voids.bins["void"].sum(), n=attempts)
        yield statistic("r_void_distance", voids.correlation, p=voids.p, n=attempts)


def _draws(fits: Sequence[BlockFit]) -> Iterator[tuple[str, Row, Row]]:
    for fit in fits:
        for model in MODELS:
            posterior = fit.converged(model)
            for (parameter, item), draws in posterior.draws.items() if posterior else ():
                labels = fit.block.about | {"item": item}
                yield fit.block.task.file_name(model), labels, {parameter: draws}
