"""The analysis of single walks, as ``belieflab analyze`` finds it."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import Any

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.locomotion.paths.result import POPULATION, WalkResult, analyze_walks
from belieflab.analysis.locomotion.settings import TASK, WalkAnalysisSettings
from belieflab.analysis.population.measurements import PopulationParameter
from belieflab.analysis.report.section import Section
from belieflab.analysis.results import Result, Row
from belieflab.analysis.selection import Selection

_TRIAL_ID = ["participant", "run", "phase", "trial", "attempt"]


class LocomotionAnalysis(Analysis):
    experiments = (TASK,)
    order = 70
    Settings = WalkAnalysisSettings

    def population_of(self, result: Result) -> list[PopulationParameter]:
        """A model that is nobody's best has no population."""
        measured = set(result.measurements.get("model", ()))
        return [one for one in POPULATION if one.model in measured]

    def tables(self, selection: Selection) -> Tables:
        """Add each trial's samples, which a table of trials leaves out."""
        if not (tables := super().tables(selection)):
            return ()
        paths = {
            (selection.name_of(session), one.run, one.phase or "", one.trial, one.attempt): (
                getattr(one, "path", None)
            )
            for session in selection.sessions
            for one in session.trials
        }
        (trials,) = tables
        keys = trials[_TRIAL_ID].fillna({"phase": ""}).itertuples(index=False, name=None)
        return (trials.assign(path=pd.Series([paths[key] for key in keys], trials.index)),)

    def analyze(self, trials: pd.DataFrame) -> WalkResult:
        return analyze_walks(trials, self.all_settings, self.progress)

    def describe(self, result: WalkResult, simulated: bool) -> Section:
        from belieflab.analysis.locomotion.report.walk_text import walk_section

        return walk_section(result, simulated)

    def true_value(self, row: Row, observer: Mapping[str, Any]) -> float:
        """A parameter has a true value only under the model that the walker follows."""
        return super().true_value(row, observer) if row["model"] == observer["agent"] else nan

    def true_verdict(self, claim: Claim, people: Sequence[Mapping[str, Any]]) -> Verdict:
        lead = sum(1 if person["agent"] == "ilqg" else -1 for person in people)
        return "supported" if lead > 0 else "contradicted" if lead < 0 else "open"
