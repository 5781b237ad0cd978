"""The size analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.planning import PlanItems, PlannedPerson
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result
from belieflab.analysis.selection import Selection
from belieflab.analysis.size.result import SizeResult, analyze_sizes, parameters_of
from belieflab.analysis.size.settings import SizeSettings


class SizeAnalysis(Analysis):
    experiments = ("s2afc", "moa", "d2afc", "hand-span")
    order = 40
    Settings = SizeSettings

    def population_of(self, result: Result) -> list[PopulationParameter]:
        return parameters_of(result, {})

    def tables(self, selection: Selection) -> Tables:
        return (selection.trials(),)

    def analyze(self, trials: pd.DataFrame) -> SizeResult:
        return analyze_sizes(trials, self.all_settings, self.progress)

    def describe(self, result: SizeResult, simulated: bool) -> Section:
        from belieflab.analysis.size.report.text import size_section

        return size_section(result, simulated)

    def plan(self, result: SizeResult, person: PlannedPerson) -> PlanItems:
        from belieflab.analysis.size.report.planning import plan_sizes

        return plan_sizes(result, person)
