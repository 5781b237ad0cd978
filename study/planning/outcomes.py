"""What one simulated person adds to a planned study: their estimates, beside the truth."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from belieflab.analysis.base import Analysis
from belieflab.analysis.cache import caching
from belieflab.analysis.planning import PlanAnswer, PlannedPerson, Recovery, Traits
from belieflab.analysis.selection import select
from belieflab.configs.plugins import naming_mistakes
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header
from belieflab.records.session import read_session
from belieflab.session.finding import experiment_of
from belieflab.study.planning.power import Outcome
from belieflab.study.simulation import simulate_one


def outcome_of(header: Header, traits: Traits, analyses: Sequence[Analysis]) -> Outcome:
    """Take one person through the experiment, and through the analyses that real data would get."""
    found: list[Recovery | PlanAnswer] = []
    problems = []
    with TemporaryDirectory() as scratch, caching(Path(scratch, "fits")), naming_mistakes():
        session = read_session(simulate_one(header, Path(scratch), traits))
        observer = session.header.observer or {}
        person = PlannedPerson(header.experiment, observer, traits, partial(_drawn, header))
        for analysis in analyses:
            if not analysis.reads(session) or not analysis.plans(header.experiment):
                continue
            if tables := analysis.tables(select([session])):
                result = analysis.analyze(*tables)
                found += analysis.plan(result, person)
                problems += result.unconverged
    return Outcome(
        [one for one in found if isinstance(one, Recovery)],
        [one for one in found if isinstance(one, PlanAnswer)],
        converged=not problems,
    )


def _drawn(header: Header, traits: Traits) -> Traits:
    return experiment_of(header).draw_observer(traits, RandomStream(0)).model_dump()
