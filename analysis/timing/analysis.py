"""The timing analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

from collections.abc import Sequence

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.planning import Traits, look_up, true_verdict_of_mean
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

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict | None:
        return true_verdict_of_mean(look_up(person, "contrast_exponent") for person in people)
