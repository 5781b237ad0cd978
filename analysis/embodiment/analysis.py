"""The embodiment analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.embodiment.result import EmbodimentResult, analyze_embodiment
from belieflab.analysis.puck.order import numbered_trials
from belieflab.analysis.report.section import Section
from belieflab.analysis.selection import Selection
from belieflab.configs.words import listed


class EmbodimentAnalysis(Analysis):
    experiments = ("puck-keyboard", "puck-haptic")
    builds_on = ("puck",)
    order = 30
    # It takes each person's first phase alone, before any training or second visit.
    fits_factors_together = True
    pools = ()
    population = ()

    def tables(self, selection: Selection) -> Tables:
        haptic = any(session.header.experiment == "puck-haptic" for session in selection.sessions)
        if haptic and (factors := list(selection.design.levels)):
            selection.cautions.append(
                "Each task's group is everyone's first phase, whatever their level of "
                f"{listed(factors)} in it. The puck analysis keeps those levels apart."
            )
        return (numbered_trials(selection),) if haptic else ()

    def analyze(self, trials: pd.DataFrame) -> EmbodimentResult:
        return analyze_embodiment(trials, self.all_settings, self.progress)

    def describe(self, result: EmbodimentResult, simulated: bool) -> Section:
        from belieflab.analysis.embodiment.report.text import embodiment_section

        return embodiment_section(result, simulated)

    def plans(self, experiment: str) -> bool:
        return False  # It compares two tasks, and a plan simulates one.
