"""The puck analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

from collections.abc import Sequence

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.planning import Traits
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.puck.groups import puck_parameters
from belieflab.analysis.puck.order import numbered_trials
from belieflab.analysis.puck.report.truth import puck_trait, true_majority, true_puck_value
from belieflab.analysis.puck.result import PuckResult, analyze_pucks
from belieflab.analysis.puck.settings import PuckSettings
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result, Row
from belieflab.analysis.selection import Selection


class PuckAnalysis(Analysis):
    experiments = ("puck-keyboard", "puck-haptic")
    order = 10
    pools = ("run",)
    Settings = PuckSettings

    def population_of(self, result: Result) -> list[PopulationParameter]:
        return puck_parameters(self.settings)

    def tables(self, selection: Selection) -> Tables:
        return (numbered_trials(selection),)

    def analyze(self, trials: pd.DataFrame) -> PuckResult:
        return analyze_pucks(trials, self.all_settings, self.progress)

    def describe(self, result: PuckResult, simulated: bool) -> Section:
        from belieflab.analysis.puck.report.text import puck_section

        return puck_section(result, simulated)

    def trait_of(self, row: Row) -> str | None:
        return puck_trait(row)

    def true_value(self, row: Row, observer: Traits) -> float:
        return true_puck_value(row, observer)

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict:
        return true_majority(people, claim.phase)
