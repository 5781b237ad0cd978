"""The costs analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.costs.fit import REPORTED
from belieflab.analysis.costs.result import CostResult, analyze_costs
from belieflab.analysis.costs.series import PUCKS, has_series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.puck.assumptions import marked_trials
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Row
from belieflab.analysis.selection import Selection


class CostAnalysis(Analysis):
    experiments = (PUCKS,)
    roles = ("target", "response")
    order = 50
    fits_factors_together = True
    pools = ()
    Settings = CostSettings

    def tables(self, selection: Selection) -> Tables:
        trials = marked_trials(selection, self.roles)
        return (trials,) if has_series(trials) else ()

    def analyze(self, trials: pd.DataFrame) -> CostResult:
        return analyze_costs(trials, self.all_settings, self.progress)

    def describe(self, result: CostResult, simulated: bool) -> Section:
        from belieflab.analysis.costs.report.text import costs_section

        return costs_section(result, simulated)

    def plans(self, experiment: str) -> bool:
        return experiment != PUCKS  # Its simulated people have no costs, and the fits are slow.

    def trait_of(self, row: Row) -> str | None:
        return super().trait_of(row) if row["model"] in REPORTED.values() else None
