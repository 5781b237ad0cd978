"""Simulating and fitting whole studies, into one report."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from belieflab.analysis.base import load_analyses
from belieflab.analysis.cache import Job, caching, run_jobs, source_digest
from belieflab.analysis.computing.packing import fingerprint
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Progress
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.records.random_stream import RandomStream
from belieflab.study.headers import trial_experiment
from belieflab.study.planning.outcomes import outcome_of
from belieflab.study.planning.power import OUTPUT, Outcome, power_table, precision_table
from belieflab.study.planning.report import plan_section
from belieflab.study.simulation import cohort

MOST_PARTICIPANTS, MOST_PEOPLE = 500, 100_000
_KEPT = "simulated-people"  # Not an analysis's cache, which a withdrawal would empty.


def plan(
    protocol: Protocol,
    traits: Mapping[str, Any],
    sizes: Sequence[int],
    repeats: int,
    seed: int,
    settings: AnalysisSettings,
    out: Path,
    progress: Progress,
) -> tuple[Path, Section]:
    """Return the report's path and its contents. Each person is kept as soon as they are fitted."""
    sizes = sorted(set(sizes))
    if sizes[0] < 2 or sizes[-1] > MOST_PARTICIPANTS or sizes[-1] * repeats > MOST_PEOPLE:
        raise UserError(
            f"A planned study has 2 to {MOST_PARTICIPANTS} participants, and all repeats together "
            f"at most {MOST_PEOPLE:,}."
        )
    experiment = trial_experiment(protocol)
    experiment.draw_observer(traits, RandomStream(0))  # Refuses a misspelt trait at once.
    analyses, mistakes = load_analyses(settings)
    code = fingerprint(
        [source_digest("experiments", "session"), type(experiment), [type(a) for a in analyses]]
    )
    OUTPUT.claim(out)
    jobs = []
    for repeat in range(repeats):
        own_seed = int(RandomStream(seed, "repeat", repeat).uniform(0, 2**31))
        for header in cohort(protocol, sizes[-1], own_seed):
            inputs = (header.model_dump(exclude={"created"}), dict(traits), settings, code)
            name = ("plan", str(repeat), header.participant)
            jobs.append(Job(None, name, partial(outcome_of, header, traits, analyses), inputs))
    with caching(out / _KEPT):
        outcomes = _all_of(
            run_jobs(jobs, progress, "Simulating and fitting new people", in_processes)
        )
    cohorts = [outcomes[first : first + sizes[-1]] for first in range(0, len(jobs), sizes[-1])]
    tables = power_table(cohorts, sizes), precision_table(cohorts, sizes)
    if all(table.empty for table in tables):
        raise UserError(
            "No simulated person could be fitted, so a real one would not be either. Simulate one "
            "and analyse them to see why; most often the protocol has too few trials, or no "
            "analysis reads the task."
        )
    cautions = [f"{mistake} It has no part in this plan." for mistake in mistakes]
    if unconverged := sum(not outcome.converged for outcome in outcomes):
        cautions.append(
            f"{unconverged} of {len(outcomes)} people had a fit that did not converge. It was left "
            "out, as it would be in your study."
        )
    section = plan_section(protocol.experiment, traits, repeats, *tables)
    return OUTPUT.write(out, tables, section, cautions, protocol), section


def _all_of(results: Sequence[Outcome | Failure]) -> list[Outcome]:
    """Return the outcomes, or refuse if any failed: the power of the rest would be biased."""
    if failures := [result for result in results if isinstance(result, Failure)]:
        raise UserError(
            f"For {len(failures)} of {len(results)} people {failures[0]}. The others are kept: "
            "give the same command again to go on."
        )
    return [result for result in results if isinstance(result, Outcome)]
