"""Analysing a data folder: all that its sessions allow, into one report."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from belieflab.analysis.output import check_writable, write_outputs
from belieflab.analysis.puck import analyze_pucks
from belieflab.analysis.report.page import Chapter
from belieflab.analysis.report.puck_text import puck_section
from belieflab.analysis.report.section import Section
from belieflab.analysis.report.size_text import size_section
from belieflab.analysis.results import Result
from belieflab.analysis.selection import Selection
from belieflab.analysis.size import analyze_sizes
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError, suggest
from belieflab.records.session import Session
from belieflab.records.writer import remake_table_if_due


@dataclass(frozen=True)
class Analysis:
    experiments: tuple[str, ...]
    fit: Callable[..., Result]
    describe: Callable[[Any, bool], Section]


ANALYSES = {
    "puck": Analysis(("puck-keyboard", "puck-haptic"), analyze_pucks, puck_section),
    "size": Analysis(("s2afc", "moa", "d2afc"), analyze_sizes, size_section),
}


def analyze(
    sessions: Sequence[Session],
    out: Path,
    settings: AnalysisSettings,
    select: Callable[[Sequence[Session]], Selection],
    progress: Callable[..., Any],
    only: Sequence[str] = (),
) -> tuple[Path, list[Chapter]]:
    """Run the analyses and write their files. Return the report's path and its contents."""
    for name in only:
        if name not in ANALYSES:
            raise UserError(f"There is no analysis '{name}'. {suggest(name, ANALYSES)}")
    selections = {
        name: select([s for s in sessions if s.header.experiment in ANALYSES[name].experiments])
        for name in only or ANALYSES
    }
    present = dict.fromkeys(session.header.experiment for session in sessions)
    used = {experiment for name in selections for experiment in ANALYSES[name].experiments}
    skipped = [
        f"No analysis here reads the {name} sessions." for name in present if name not in used
    ]
    for name in [name for name, selection in selections.items() if not selection.sessions]:
        skipped += selections.pop(name).left_out
    if not selections:
        raise UserError(f"There is nothing to analyse. {' '.join(skipped)}")
    check_writable(out)
    for session in sessions:
        remake_table_if_due(session.folder)
    chapters = []
    for name, selection in selections.items():
        result = ANALYSES[name].fit(selection.trials(), settings, progress)
        section = ANALYSES[name].describe(result, selection.simulated)
        chapters.append(Chapter(name, selection, result, section))
    return write_outputs(out, chapters, skipped, ANALYSES), chapters
