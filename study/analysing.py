"""Analysing a data folder: all that its sessions allow, into one report."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from inspect import getfile
from pathlib import Path
from traceback import extract_tb

from belieflab.analysis.base import Analysis, Tables, load_analyses
from belieflab.analysis.cache import Job, caching, folder_of, keep_only, run_job
from belieflab.analysis.computing.own_code import is_own
from belieflab.analysis.report.output import CACHE, REPORT, TABLES, analysis_files, results_folder
from belieflab.analysis.report.page import Chapter
from belieflab.analysis.report.style import also_as_pdf, wants_pdf
from belieflab.analysis.results import Progress, Result
from belieflab.analysis.selection import Selection
from belieflab.configs.analysis import AnalysisSettings
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import place_of_mistake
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
    skipped: list[str]
    """The sessions that no analysis has read, and why."""
    """Why some of a lab's own analyses have no chapter."""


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
    due: list[tuple[Analysis, Selection, Tables]] = []
    read: list[Session] = []
    skipped = []
    for analysis in analyses:
        with _noting_mistake(analysis, mistakes):
            own = list(filter(analysis.reads, sessions))
            read += own
            selection = select(own)
            if not selection.sessions:
                skipped += selection.left_out
            elif tables := analysis.tables(selection):
                due.append((analysis, selection, tables))
            elif only:
                skipped.append(f"No session holds what the {analysis.name} analysis needs.")
    unread = {s.header.experiment for s in sessions} - {s.header.experiment for s in read}
    skipped = [f"No analysis here reads the {name} sessions." for name in sorted(unread)] + skipped
    skipped = list(dict.fromkeys(skipped))
    if not due:
        raise UserError(" ".join(mistakes or ["There is nothing to analyse.", *skipped]))
    people = {session.header.participant for session in read}
    folder, description = _claim(out, data, people, [analysis.name for analysis, _, _ in due])
    for session in sessions:
        remake_table_if_due(session.folder)
    if not description.partial_data:
        keep_only(out / CACHE, (session.header.participant for session in sessions))
    for person in people:  # Someone without a fit may still be in the group's figures.
        folder_of(out / CACHE, person).mkdir(parents=True, exist_ok=True)
    chapters = []
    with caching(out / CACHE), also_as_pdf(pdf):
        for analysis, selection, tables in due:
            with _noting_mistake(analysis, mistakes):
                chapters.append(_chapter(analysis, selection, tables))
    if not chapters:
        raise UserError(" ".join(mistakes))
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


def _chapter(analysis: Analysis, selection: Selection, tables: Tables) -> Chapter:
    result = analysis.analyze(*tables)
    if not isinstance(result, Result):
        raise UserError(f"analyze must return a Result, and returned {result!r:.40}")
    if is_own(type(analysis).__module__):
        return Chapter(analysis, selection, result, analysis.describe(result, selection.simulated))
    # Drawing takes longer than loading cached fits, so the report's section is cached too. It
    # depends on the tables, the settings, and on which fits did not converge.
    inputs = (tables, analysis.all_settings, selection.simulated, result.unconverged, wants_pdf())
    job = Job(
        None,
        (analysis.name,),
        partial(type(analysis).describe, analysis, result, selection.simulated),
        inputs,
    )
    return Chapter(analysis, selection, result, run_job(job))
