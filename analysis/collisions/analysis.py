"""The collisions analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.collisions.result import POPULATION, CollisionResult, analyze_collisions
from belieflab.analysis.collisions.settings import CollisionSettings
from belieflab.analysis.planning import PlanItems, PlannedPerson
from belieflab.analysis.puck.order import numbered_trials
from belieflab.analysis.report.section import Section
from belieflab.analysis.selection import Selection
from belieflab.records.session import passive_trials_of


class CollisionAnalysis(Analysis):
    experiments = ("puck-keyboard",)
    builds_on = ("puck",)
    order = 20
    population = POPULATION
    pools = ("run",)
    Settings = CollisionSettings

    def tables(self, selection: Selection) -> Tables:
        rows = []
        for session in selection.sessions:
            header = session.header
            about = header.model_dump(include={"condition", "run"})
            about["participant"] = selection.name_of(session)
            about["assumed"] = header.imported is not None
            rows += [about | collision.model_dump() for collision in passive_trials_of(session)]
        return (numbered_trials(selection), pd.DataFrame(rows)) if rows else ()

    def analyze(self, trials: pd.DataFrame, collisions: pd.DataFrame) -> CollisionResult:
        return analyze_collisions(trials, collisions, self.all_settings, self.progress)

    def describe(self, result: CollisionResult, simulated: bool) -> Section:
        from belieflab.analysis.collisions.report.text import collisions_section

        return collisions_section(result, simulated)

    def plan(self, result: CollisionResult, person: PlannedPerson) -> PlanItems:
        from belieflab.analysis.collisions.report.planning import plan_transfer

        return plan_transfer(result, person)
