"""The collisions analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

from collections.abc import Sequence

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.collisions.result import POPULATION, CollisionResult, analyze_collisions
from belieflab.analysis.collisions.settings import CollisionSettings
from belieflab.analysis.planning import Traits, true_verdict_of_mean
from belieflab.analysis.puck.order import numbered_trials
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Row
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

    def trait_of(self, row: Row) -> None:
        return None  # It estimates what an ideal observer would believe, and not the person.

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict | None:
        """The belief before the collisions is that of the last earlier phase with this puck."""
        gains = []
        for person in people:
            phases = [name for name, own in person["mass_kg"].items() if claim.item in own]
            if claim.phase not in phases[1:]:
                return None
            before, after = (
                abs(person["mass_kg"][phase][claim.item] - person["true_kg"][claim.item])
                for phase in (phases[phases.index(claim.phase) - 1], claim.phase)
            )
            gains.append(before - after)
        return true_verdict_of_mean(gains)
