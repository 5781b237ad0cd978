"""The report as one HTML file that needs no other."""

import json
import re
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from belieflab.analysis.base import Analysis
from belieflab.analysis.population.design import Design
from belieflab.analysis.population.layer import Population
from belieflab.analysis.report.opening import ReportFinding, findings_of, opening_findings
from belieflab.analysis.report.section import ReportTable, Section
from belieflab.analysis.results import Result
from belieflab.analysis.sampling import MAX_R_HAT, MIN_ESS
from belieflab.analysis.selection import Selection
from belieflab.records import provenance


@dataclass(frozen=True)
class Chapter:
    """One analysis, with the sessions that it used."""

    source: Analysis
    selection: Selection
    result: Result
    section: Section
    design: Design
    population: Population

    @property
    def analysis(self) -> str:
        return self.source.name

    @cached_property
    def findings(self) -> list[ReportFinding]:
        return findings_of(self.analysis, self.result.claims, self.section)

    @property
    def priors(self) -> list[str]:
        """Those of its model, or else what the settings that it uses say under ``priors``."""
        return self.result.priors or [
            f"{name}.priors.{key}: {_spell_setting(value)}"
            for name, table in self._settings().items()
            for key, value in table.get("priors", {}).items()
        ]

    def _settings(self) -> dict[str, Any]:
        tables = self.source.settings_used()
        return {
            name: own.model_dump(mode="json", exclude_none=True) for name, own in tables.items()
        }

    @property
    def data_line(self) -> str:
        sessions = self.selection.sessions
        people = len({session.header.participant for session in sessions})
        sources = Counter(session.header.source for session in sessions)
        valid = sum(trial.valid for session in sessions for trial in session.trials)
        kinds = ", ".join(f"{count} {source}" for source, count in sources.items())
        return f"Participants: {people}. Sessions: {kinds}. Valid trials: {valid:,}."

    @property
    def diagnostics(self) -> str:
        own = self.result.estimates.dropna(subset=["participant", "mean", "r_hat"])
        if own.empty:
            return "None of this analysis's own estimates comes from Markov chains."
        return (
            f"Over the {len(own):,} estimates from posterior draws, the highest r_hat is "
            f"{own['r_hat'].max():.3f}, and the lowest effective sample size is "
            f"{own['ess'].min():,.0f}. A fit is withheld if it has a divergence, or if a sampled "
            f"parameter has an r_hat over {MAX_R_HAT} or an effective sample size under {MIN_ESS}."
        )

    @property
    def sessions_table(self) -> ReportTable:
        rows = [
            [
                *(session.header.participant, session.header.experiment),
                *(str(session.header.run), session.header.source),
                self.design.label({"condition": session.header.condition} | session.header.levels),
                str(session.header.protocol["version"]),
                str(sum(trial.valid for trial in session.trials)),
                str(sum(not trial.valid for trial in session.trials)),
                "yes" if session.finished else "no",
            ]
            for session in self.selection.sessions
        ]
        header = [
            "Participant",
            "Task",
            "Run",
            "Source",
            "Condition",
            "Protocol",
            "Valid",
            "Void",
            "Finished",
        ]
        return ReportTable("Sessions", header, rows)

    @property
    def settings_text(self) -> str:
        return json.dumps(self._settings(), ensure_ascii=False)


def opening_of(chapters: list[Chapter]) -> list[ReportFinding]:
    return opening_findings([chapter.findings for chapter in chapters])


def render_report(
    chapters: list[Chapter], skipped: list[str], mistakes: list[str], methods: list[tuple[str, str]]
) -> str:
    return _render(
        "report.html",
        "analyze",
        chapters=chapters,
        opening=opening_of(chapters),
        skipped=skipped,
        mistakes=mistakes,
        methods=methods,
        withdrawals=chapters[0].selection.notes.withdrawals,
    )


def render_simulation(
    command: str, section: Section, cautions: list[str], settings_text: str, files: list[str]
) -> str:
    """Render the report of a command that reads no sessions."""
    values = {"cautions": cautions, "settings_text": settings_text, "files": files}
    return _render("simulation.html", command, section=section, **values)


def command_behind(report: Path) -> str | None:
    """Return the command that wrote a report, if the file says so."""
    with report.open("rb") as file:
        found = re.search(rb'<meta name="generator" content="belieflab (\w+)">', file.read(1000))
    return found[1].decode() if found else None


def _spell_setting(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{name} {inner}" for name, inner in value.items())
    return str(value)


def _render(template: str, command: str, **values: Any) -> str:
    loader = PackageLoader("belieflab.analysis.report", "")
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    environment.filters["base64"] = lambda content: b64encode(content).decode("ascii")
    return environment.get_template(template).render(
        command=command,
        date=provenance.now()[:10],
        versions=provenance.software_versions(),
        **values,
    )
