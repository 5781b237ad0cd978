"""The timing analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.planning import PlanItems, PlannedPerson
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result
from belieflab.analysis.selection import Selection
from belieflab.analysis.timing.result import TimingResult, analyze_timing, timing_parameters
from belieflab.analysis.timing.settings import TimingSettings


class TimingAnalysis(Analysis):
    experiments = ("interception-timing", "speed-2afc")
    order = 60
    Settings = TimingSettings

    def population_of(self, result: Result) -> list[PopulationParameter]:
        return timing_parameters(result)

    def tables(self, selection: Selection) -> Tables:
        return (selection.trials(),)

    def analyze(self, trials: pd.DataFrame) -> TimingResult:
        return analyze_timing(trials, self.all_settings, self.progress)

    def describe(self, result: TimingResult, simulated: bool) -> Section:
        from belieflab.analysis.timing.report.text import timing_section

        return timing_section(result, simulated)

    def plan(self, result: TimingResult, person: PlannedPerson) -> PlanItems:
        from belieflab.analysis.timing.report.planning import plan_timing

        return plan_timing(result, person)
