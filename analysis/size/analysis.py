"""The size analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

from collections.abc import Sequence
from math import log

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.planning import Traits, look_up, true_verdict_of_mean
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result, Row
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

    def trait_of(self, row: Row) -> str | None:
        return None if row["model"] in ("samples", "network") else super().trait_of(row)

    def true_value(self, row: Row, observer: Traits) -> float:
        if row["parameter"] == "log_ratio_bias" and self.trait_of(row):
            return _true_bias(row["item"], observer)
        return super().true_value(row, observer)

    def true_verdict(self, claim: Claim, people: Sequence[Traits]) -> Verdict | None:
        if claim.name != "size-bias":
            return None
        verdict = true_verdict_of_mean(_true_bias(claim.item, person) for person in people)
        return "supported" if verdict == "contradicted" else verdict


def _true_bias(item: str, observer: Traits) -> float:
    """Return the log of believed over true for an object, or for a pair such as soccer/tennis."""
    first, *second = (
        log(look_up(observer, f"size_m.{name}") / look_up(observer, f"true_m.{name}"))
        for name in item.split("/")
    )
    return first - sum(second)
