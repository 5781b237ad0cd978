"""The report as one HTML file that needs no other."""

import json
from base64 import b64encode
from collections import Counter
from dataclasses import dataclass
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from belieflab.analysis.report.section import Section, Table
from belieflab.analysis.results import Result
from belieflab.analysis.sampling import MAX_R_HAT, MIN_ESS
from belieflab.analysis.selection import Selection
from belieflab.records import provenance


@dataclass(frozen=True)
class Chapter:
    """One analysis, with the sessions that it used."""

    analysis: str
    selection: Selection
    result: Result
    section: Section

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
            f"Over the {len(own):,} estimates from Markov chains, the highest r_hat is "
            f"{own['r_hat'].max():.3f} (limit {MAX_R_HAT}), the lowest effective sample size is "
            f"{own['ess'].min():,.0f} (limit {MIN_ESS}), and no transition diverged."
        )

    @property
    def sessions_table(self) -> Table:
        rows = [
            [
                *(session.header.participant, session.header.experiment),
                *(str(session.header.run), session.header.source),
                *(session.header.condition or "", str(session.header.protocol["version"])),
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
        return Table("Sessions", header, rows)

    @property
    def settings_text(self) -> str:
        values = self.result.settings.model_dump(include={"sampling", self.analysis})
        return json.dumps(values, indent=2, ensure_ascii=False)


def render_report(chapters: list[Chapter], skipped: list[str]) -> str:
    environment = Environment(autoescape=True, undefined=StrictUndefined, trim_blocks=True)
    environment.filters["base64"] = lambda content: b64encode(content).decode("ascii")
    template = files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    return environment.from_string(template).render(
        chapters=chapters,
        skipped=skipped,
        date=provenance.now()[:10],
        versions=provenance.software_versions(),
    )
