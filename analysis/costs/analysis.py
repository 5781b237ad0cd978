"""The costs analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

from collections.abc import Sequence

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.computing.packing import fingerprint
from belieflab.analysis.costs.fit import REPORTED
from belieflab.analysis.costs.joint.functions import find_cost
from belieflab.analysis.costs.result import CostResult, analyze_costs, population_parameters
from belieflab.analysis.costs.series import PUCKS, has_series
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.planning import Traits
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.puck.assumptions import marked_trials
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result, Row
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
        # The chapter is kept while its table is the same, so an edited cost must show here.
        trials["costs_code"] = fingerprint([find_cost(name) for name in self.settings.functions])
        trials.attrs["factors"] = list(selection.design.levels)
        return (trials,) if has_series(trials) else ()

    def analyze(self, trials: pd.DataFrame) -> CostResult:
        return analyze_costs(trials, self.all_settings, self.progress)

    def population_of(self, result: Result) -> Sequence[PopulationParameter]:
        return population_parameters(self.settings)

    def describe(self, result: CostResult, simulated: bool) -> Section:
        from belieflab.analysis.costs.report.text import costs_section

        return costs_section(result, simulated)

    def plans(self, experiment: str) -> bool:
        return experiment != PUCKS  # Its simulated people have no costs, and the fits are slow.

    def trait_of(self, row: Row) -> str | None:
        """A line's gain is all that makes someone fall short, which is more than that trait."""
        is_ours = row["model"] in REPORTED.values() or row["model"].startswith("cost_")
        is_line = row["model"] == "gain" and row["experiment"] in self.settings.joint
        return super().trait_of(row) if is_ours and not is_line else None

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict | None:
        if not all("beta" in person for person in people):
            return None
        return "supported" if any(person["beta"] < 1 for person in people) else "open"
