"""Analysing a data folder: all that its sessions allow, into one report."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from inspect import getfile
from pathlib import Path
from traceback import extract_tb

import pandas as pd

from belieflab.analysis.base import Analysis, load_analyses
from belieflab.analysis.cache import caching, folder_of, keep_only
from belieflab.analysis.computing.own_code import is_own
from belieflab.analysis.population.formulas import Formula, read_formula
from belieflab.analysis.report.chapters import chapter_of, study_result
from belieflab.analysis.report.output import CACHE, REPORT, TABLES, analysis_files, results_folder
from belieflab.analysis.report.page import Chapter
from belieflab.analysis.report.style import also_as_pdf
from belieflab.analysis.results import Progress
from belieflab.analysis.selection import Selection
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.plugins import place_of_mistake
from belieflab.records.design.factors import factors_of
from belieflab.records.loading import participants_frame
from belieflab.records.output_folder import Manifest, OutputFolder, describe
from belieflab.records.session import Session
from belieflab.records.writer import remake_table_if_due
from belieflab.study.outputs import part_name, remember_output, whole_data_folder
from belieflab.study.writing_up.methods import methods_of


@dataclass(frozen=True)
class WrittenReport:
    path: Path
    chapters: list[Chapter]
    mistakes: list[str]
    """Why some of a lab's own analyses have no chapter."""
    skipped: list[str]
    """The sessions that no analysis has read, and why."""


def analyze(
    sessions: Sequence[Session],
    data: Path,
    out: Path,
    settings: AnalysisSettings,
    select: Callable[[Sequence[Session]], Selection],
    progress: Progress,
    only: Sequence[str] = (),
    pdf: bool = False,
) -> WrittenReport:
    """Run the analyses and write their files.

    ``data`` is where the sessions were read: a data folder, or a part of one.
    """
    analyses, mistakes = load_analyses(settings, only, progress)
    formulas = [read_formula(text) for text in settings.population.formulas]
    due: list[tuple[Analysis, Selection]] = []
    read: list[Session] = []
    skipped = []
    for analysis in analyses:
        with _noting_mistake(analysis, mistakes):
            own = list(filter(analysis.reads, sessions))
            read += own
            selection = select(own)
            if not selection.sessions:
                skipped += selection.left_out
            elif analysis.tables(replace(selection, left_out=[], cautions=[])):
                due.append((analysis, selection))
            elif only:
                skipped.append(f"No session holds what the {analysis.name} analysis needs.")
    unread = {s.header.experiment for s in sessions} - {s.header.experiment for s in read}
    skipped = [f"No analysis here reads the {name} sessions." for name in sorted(unread)] + skipped
    skipped = list(dict.fromkeys(skipped))
    if not due:
        raise UserError(" ".join(mistakes or ["There is nothing to analyse.", *skipped]))
    known = [*factors_of(sessions), *participants_frame(sessions).columns[1:]]
    for formula in formulas:
        formula.check_predictors([*known, "condition", "phase"])
    people = {session.header.participant for session in read}
    folder, description = _claim(out, data, people, [analysis.name for analysis, _ in due])
    for session in sessions:
        remake_table_if_due(session.folder)
    if not description.partial_data:
        keep_only(out / CACHE, (session.header.participant for session in sessions))
    for person in people:  # Someone without a fit may still be in the group's figures.
        folder_of(out / CACHE, person).mkdir(parents=True, exist_ok=True)
    chapters = []
    with caching(out / CACHE), also_as_pdf(pdf):
        for analysis, selection in due:
            with _noting_mistake(analysis, mistakes):
                if found := study_result(analysis, selection, formulas):
                    chapters.append(chapter_of(analysis, selection, found))
    if not chapters:
        raise UserError(" ".join(mistakes or ["There is nothing to analyse in any one cell."]))
    chapters[0].selection.cautions.extend(_unused_formulas(formulas, chapters))
    methods = methods_of([chapter.selection for chapter in chapters])
    folder.replace(analysis_files(chapters, skipped, mistakes, methods), description)
    return WrittenReport(out / REPORT, chapters, mistakes, skipped)


@contextmanager
def _noting_mistake(analysis: Analysis, mistakes: list[str]) -> Iterator[None]:
    """Note an error in a lab's own analysis by its file and line, so that the others can go on."""
    try:
        yield
    except Exception as error:
        if not is_own(type(analysis).__module__):
            raise
        source = Path(getfile(type(analysis)))
        lines = [
            f"{frame.filename}, line {frame.lineno}"
            for frame in extract_tb(error.__traceback__)
            if Path(frame.filename) == source
        ]
        place = place_of_mistake(error) or (lines[-1] if lines else source)
        what = str(error) if isinstance(error, UserError) else f"{type(error).__name__}: {error}"
        mistakes.append(f"The analysis '{analysis.name}' failed. {place}: {what.rstrip('.')}.")


def _claim(
    out: Path, data: Path, people: Collection[str], analyses: Collection[str]
) -> tuple[OutputFolder, Manifest]:
    """Refuse, before the long fits, to write over the user's files or the whole study's report."""
    folder, whole, part = results_folder(out), whole_data_folder(data), part_name(data)
    if part and REPORT in folder.own_files() and not folder.manifest.partial_data:
        raise UserError(
            f"{out} holds the results of a whole data folder, and {data} is only a part of one. "
            f"Leave out --out, or name another folder, such as {out / part}."
        )
    subjects = {person: folder_of(Path(CACHE), person).as_posix() for person in sorted(people)}
    description = describe(whole, out, subjects).model_copy(update={"partial_data": bool(part)})
    # Figures and posteriors are named after their analysis. The last run shows which there will be.
    listed = folder.manifest.files | folder.manifest.earlier
    again = [name for name in listed if Path(name).name.partition("_")[0] in analyses]
    remember_output(whole, out)
    folder.claim([REPORT, *TABLES, *again], description)
    return folder, description


def _unused_formulas(formulas: Sequence[Formula], chapters: Sequence[Chapter]) -> Iterator[str]:
    """A planned effect must not go missing without a word."""
    measured = pd.concat([chapter.population.measurements for chapter in chapters])
    used = {text for chapter in chapters for text in chapter.population.effects["formula"]}
    for formula in (one for one in formulas if one.text not in used):
        if formula.selects(measured).any():
            why = "none of its terms varies among the people who have an estimate."
        else:
            hint = suggest(formula.parameter, measured["parameter"].unique())
            why = f"no analysis here has that parameter, for anyone. {hint}"
        yield f"The formula '{formula.text}' gives no effect: {why}"
