"""Simulating and fitting whole studies, into one report."""

from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from belieflab.analysis.base import load_analyses
from belieflab.analysis.cache import Job, caching, run_jobs, source_digest
from belieflab.analysis.computing.packing import fingerprint
from belieflab.analysis.computing.parallel import Failure, in_processes
from belieflab.analysis.population.formulas import read_formula
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Progress
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError
from belieflab.configs.form import Form
from belieflab.configs.protocol import Protocol
from belieflab.records.random_stream import RandomStream
from belieflab.session.finding import experiment_type
from belieflab.study.planning.pilot import read_pilot
from belieflab.study.planning.power import OUTPUT, power_table, precision_table, questions_of
from belieflab.study.planning.report import plan_section
from belieflab.study.planning.studies import CohortOutcome, SimulatedPerson, cohort_outcome
from belieflab.study.planning.truth import PEOPLE, SimulatedPopulation
from belieflab.study.simulation import check_traits, cohort, true_traits

MOST_PARTICIPANTS, MOST_PEOPLE = 500, 100_000
_KEPT = "simulated-studies"  # Not an analysis's cache, which a withdrawal would empty.


def plan(
    protocol: Protocol,
    traits: Mapping[str, Any],
    sizes: Sequence[int],
    repeats: int,
    seed: int,
    settings: AnalysisSettings,
    out: Path,
    progress: Progress,
    form: Form,
    pilot_results: Path | None = None,
) -> tuple[Path, Section]:
    """Return the report's path and its contents. Each repeat is kept as soon as it is done."""
    sizes = sorted(set(sizes))
    if sizes[0] < 2 or sizes[-1] > MOST_PARTICIPANTS or sizes[-1] * repeats > MOST_PEOPLE:
        raise UserError(
            f"A planned study has 2 to {MOST_PARTICIPANTS} participants, and all repeats together "
            f"at most {MOST_PEOPLE:,}."
        )
    [first] = cohort(protocol, 1, 0)
    true_traits(first, traits, {})  # Refuses a misspelt trait at once.
    check_traits(protocol, [traits])
    analyses, mistakes = load_analyses(settings)
    formulas = [read_formula(text) for text in settings.population.formulas]
    for formula in formulas:
        formula.check_predictors([*protocol.factors, *form, "condition", "phase"])
    cautions = [f"{mistake} It has no part in this plan." for mistake in mistakes]
    pilot = pilot_results and read_pilot(pilot_results, protocol, analyses, traits, first)

    def people(count: int, own_seed: int, one_population: bool = True) -> list[SimulatedPerson]:
        headers = cohort(protocol, count, own_seed)
        if pilot:
            return pilot.people(headers, own_seed if one_population else None)
        return [(header, dict(traits)) for header in headers]

    kinds = [experiment_type(protocol.experiment), *map(type, analyses)]
    code = fingerprint([source_digest("experiments", "session"), kinds])
    OUTPUT.claim(out)
    jobs = []
    for repeat in range(repeats):
        own = people(sizes[-1], int(RandomStream(seed, "repeat", repeat).uniform(0, 2**31)))
        drawn = [(header.model_dump(exclude={"created"}), fixed) for header, fixed in own]
        call = partial(cohort_outcome, own, sizes, analyses, formulas, form)
        jobs.append(Job(None, ("plan", str(repeat)), call, (drawn, sizes, settings, form, code)))
    with caching(out / _KEPT):
        spread = partial(in_processes, calls_per_process=2)
        outcomes = _all_of(run_jobs(jobs, progress, "Simulating and analysing new studies", spread))
    population = SimulatedPopulation(people(PEOPLE, 0, False), protocol.factors, analyses)
    questions = list(questions_of(outcomes, population))
    tables = power_table(questions, sizes, repeats), precision_table(outcomes, sizes)
    if tables[1].empty and not any(row["people"] for one in outcomes for row in one.claims):
        raise UserError(
            "No simulated person could be fitted, so a real one would not be either. Simulate one "
            "and analyse them to see why; most often the protocol has too few trials, or no "
            "analysis reads the task."
        )
    if unconverged := sum(outcome.unconverged for outcome in outcomes):
        cautions.append(
            f"Among the {repeats * sizes[-1]} people, {unconverged} fits did not converge. They "
            "were left out, as they would be in your study."
        )
    used = {row["formula"] for outcome in outcomes for row in outcome.effects}
    cautions += [
        f"The formula '{formula.text}' gives no effect in this task, so the plan says nothing of "
        f"it."
        for formula in formulas
        if formula.text not in used
    ]
    from_pilot = pilot.parameters(first) if pilot else []
    section = plan_section(protocol.experiment, traits, from_pilot, repeats, cautions, *tables)
    return OUTPUT.write(out, tables, section, [], protocol), section


def _all_of(results: Sequence[CohortOutcome | Failure]) -> list[CohortOutcome]:
    """Return the outcomes, or refuse if any failed: the power of the rest would be biased."""
    if failures := [result for result in results if isinstance(result, Failure)]:
        raise UserError(
            f"In {len(failures)} of {len(results)} repeats {failures[0]}. The others are kept: "
            "give the same command again to go on."
        )
    return [result for result in results if isinstance(result, CohortOutcome)]
