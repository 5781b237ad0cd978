"""One simulated cohort, analysed at each size exactly as a real study would be."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import isnan, nan
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from belieflab.analysis.base import Analysis
from belieflab.analysis.cache import caching, elsewhere
from belieflab.analysis.computing.parallel import in_threads
from belieflab.analysis.planning import Traits
from belieflab.analysis.population.design import text_of
from belieflab.analysis.population.formulas import Formula
from belieflab.analysis.report.chapters import StudyResult, study_result
from belieflab.analysis.results import Row
from belieflab.analysis.selection import select
from belieflab.configs.form import Form
from belieflab.configs.plugins import naming_mistakes
from belieflab.records.schema import Header
from belieflab.records.session import Session, read_session
from belieflab.study.design.form import store_simulated_answers
from belieflab.study.simulation import all_visits, simulate_one, true_traits

SimulatedPerson = tuple[Header, Traits]
"""Their first visit, and what is fixed of their traits."""


@dataclass(frozen=True)
class CohortOutcome:
    """The rows name their ``analysis``. Claims and effects also name the size, ``participants``."""

    claims: list[Row]
    effects: list[Row]
    estimates: list[Row]
    """Each person's, beside the ``truth``."""
    cells: list[Row]
    """The labels and levels of all that was measured."""
    unconverged: int


def cohort_outcome(
    people: Sequence[SimulatedPerson],
    sizes: Sequence[int],
    analyses: Sequence[Analysis],
    formulas: Sequence[Formula],
    form: Form,
) -> CohortOutcome:
    """A smaller study is the first people of the cohort, so the cache fits each person once."""
    claims, effects, cells, unconverged = [], [], [], 0
    estimates: list[Row] = []
    with (
        TemporaryDirectory() as scratch,
        caching(Path(scratch, "fits")),
        elsewhere(in_threads),  # This may be a cluster's worker, which can start no process.
        naming_mistakes(),
    ):
        sessions = [list(_visits(*person, form, Path(scratch))) for person in people]
        header = people[0][0]
        for analysis in analyses:
            if not analysis.reads(sessions[0][0]) or not analysis.plans(header.experiment):
                continue
            for size in sizes:
                selection = select([session for own in sessions[:size] for session in own])
                # A study that has planned its effects is sized for these alone.
                explored = [] if formulas else list(selection.design.levels)
                if not (found := study_result(analysis, selection, formulas, explored)):
                    continue
                about = {"analysis": analysis.name, "participants": size}
                claims += [vars(one) | about for one in found.result.claims if not one.planned]
                effects += [row | about for row in found.population.effects.to_dict("records")]
                if size == sizes[-1]:
                    estimates += _beside_the_truth(analysis, found, people)
                    measured = found.population.measurements.astype(object)
                    labels = measured.drop(columns=["participant", "value", "error", "bound"])
                    cells += labels.drop_duplicates().to_dict("records")
                    unconverged += len(found.result.unconverged)
    return CohortOutcome(claims, effects, estimates, cells, unconverged)


def _visits(first: Header, traits: Traits, form: Form, data: Path) -> Iterator[Session]:
    for visit in all_visits(first):
        folder = simulate_one(visit, data, traits)
        if form:
            store_simulated_answers(form, folder, visit)
        yield read_session(folder)


def _beside_the_truth(
    analysis: Analysis, found: StudyResult, people: Sequence[SimulatedPerson]
) -> Iterator[Row]:
    """Yield the estimates whose population is estimated, or that have a true value."""
    by_name = {header.participant: (header, traits) for header, traits in people}
    rows = found.result.estimates.dropna(subset=["participant", "mean"])
    matters = pd.Series(False, rows.index)
    for parameter in analysis.population_of(found.result):
        matters |= parameter.selects(rows) & parameter.effects
    for (name, cell), own in rows.groupby(["participant", rows["condition"].map(text_of)]):
        header, traits = by_name[name]
        levels = found.design.levels_of(cell)
        declared = {factor: levels[factor] for factor in header.shared_protocol.get("factors", ())}
        observer = true_traits(header, traits, {n: one for n, one in declared.items() if one})
        for index, row in zip(own.index, own.to_dict("records"), strict=True):
            labels = {key: text_of(row[key]) for key in ("experiment", "model", "phase", "item")}
            truth = analysis.true_value(row | labels, observer)
            if matters[index] or not isnan(truth):
                where = found.design.label(levels | {"condition": ""})
                about = (analysis.name, labels["model"], where, labels["phase"], labels["item"])
                known = not isnan(truth + row["lower"])
                yield {
                    "participant": name,
                    "parameter": row["parameter"],
                    "about": ", ".join(dict.fromkeys(filter(None, about))),
                    "truth": truth,
                    "mean": row["mean"],
                    "width": row["upper"] - row["lower"],
                    "covers": float(row["lower"] <= truth <= row["upper"]) if known else nan,
                }
