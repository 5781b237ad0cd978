"""The psychometric analysis, as ``belieflab analyze`` and ``belieflab plan`` find it."""

import pandas as pd

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.psychometric.reading import TaskColumns
from belieflab.analysis.psychometric.result import PsychometricResult, analyze_psychometric
from belieflab.analysis.psychometric.settings import PsychometricSettings
from belieflab.analysis.report.section import Section
from belieflab.analysis.selection import Selection
from belieflab.records.columns import DeclaredCurve
from belieflab.records.session import Session

_FITTED_ELSEWHERE = ("speed-2afc",)
"""The chapter of ``timing`` has these functions' matches, so they are fitted only on request."""


class PsychometricAnalysis(Analysis):
    roles = ("level", "choice")
    order = 55
    fits_factors_together = True  # So that all cells of a task are read alike.
    Settings = PsychometricSettings

    def reads(self, session: Session) -> bool:
        if session.header.experiment in _FITTED_ELSEWHERE and not self.was_named:
            return False
        if not super().reads(session):
            return False
        return session.task.columns[session.roles["level"]].type in ("float", "int")

    def tables(self, selection: Selection) -> Tables:
        """Return the trials, and what each task declares, as its last session has it."""
        tasks = {}
        for session in selection.sessions:
            columns, roles = session.task.columns, session.roles
            tasks[session.header.experiment] = {
                "level": roles["level"],
                "choice": roles["choice"],
                "curve": (columns[roles["level"]].curve or DeclaredCurve()).model_dump_json(),
                "others": " ".join(
                    name
                    for name, one in columns.items()
                    if name not in (*roles.values(), *session.factors) and not one.bulky
                ),
            }
        trials = super().tables(selection)
        return (*trials, pd.DataFrame.from_dict(tasks, orient="index")) if trials else ()

    def analyze(self, trials: pd.DataFrame, declared: pd.DataFrame) -> PsychometricResult:
        tasks = {
            name: TaskColumns(
                level, choice, DeclaredCurve.model_validate_json(curve), tuple(others.split())
            )
            for name, level, choice, curve, others in declared.itertuples()
        }
        return analyze_psychometric(trials, self.all_settings, self.progress, tasks)

    def describe(self, result: PsychometricResult, simulated: bool) -> Section:
        from belieflab.analysis.psychometric.text import psychometric_section

        return psychometric_section(result, simulated)
