"""``belieflab analyze``"""

import atexit
import gc
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import (
    Config,
    DataAsOption,
    Overrides,
    Pilots,
    Simulated,
    SkipDamaged,
    Versions,
    one_folder,
)
from belieflab.cli.reports import Scheduler, say_opening
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted


class FigureFormat(StrEnum):
    SVG = "svg"
    PDF = "pdf"


def analyze(
    data: Annotated[
        Path | None, Argument(help="A data folder, participant or session. Default: all data.")
    ] = None,
    out: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Where the results go. Default: results, or results/sub-ID for one person.",
        ),
    ] = None,
    only: Annotated[
        list[str] | None,
        Option(
            metavar="ANALYSIS",
            help="Run only this analysis. Can be repeated. Default: all that fit the data.",
        ),
    ] = None,
    config: Config = None,
    overrides: Overrides = None,
    pilots: Pilots = False,
    simulated: Simulated = False,
    version: Versions = None,
    skip_damaged: SkipDamaged = False,
    scheduler: Scheduler = None,
    figures: Annotated[
        FigureFormat, Option(help="pdf: write each figure as a PDF too, beside its SVG.")
    ] = FigureFormat.SVG,
    data_option: DataAsOption = None,
) -> None:
    """Fit the models, and write the report, the tables and the figures."""
    # The libraries create millions of long-lived objects. Garbage collection over them, during
    # import and again at exit, would take a fifth of the time of a small study's analysis.
    gc.set_threshold(200_000, 50, 50)
    atexit.register(gc.freeze)

    from belieflab.analysis.selection import check_versions_exist, select
    from belieflab.configs.analysis import read_analysis_settings
    from belieflab.records.folder.survey import survey
    from belieflab.records.notes import notes_for
    from belieflab.records.session import read_sessions
    from belieflab.study.folder import Study
    from belieflab.study.outputs import part_name, using_outputs

    data = one_folder(data, data_option)
    study = Study.of(data)
    settings = read_analysis_settings(study.file("analysis.toml", config), overrides or ())
    for unread in settings.unread_tables():
        warn(unread)
    data = study.data(data)
    with using_outputs(data, say):
        sessions = read_sessions(data, skip_damaged)
        if remark := survey(data).remark:
            warn(remark)
        check_versions_exist(sessions, version or ())
        choose = partial(
            select,
            pilots=pilots,
            simulated=simulated,
            versions=version or (),
            notes=notes_for(sessions),
        )
        out = out or study.results() / part_name(data)
        say(f"Read {counted(len(sessions), 'session')}. Analysing...")

        from belieflab.analysis.computing.cluster import on_cluster
        from belieflab.study import analysing

        with on_cluster(scheduler, say):
            report = analysing.analyze(
                sessions,
                data,
                out,
                settings,
                choose,
                progress,
                only or (),
                figures == FigureFormat.PDF,
            )
    chapters, notes = report.chapters, list(report.skipped)
    say_opening(chapters)
    for chapter in chapters:
        left_out = chapter.selection.left_out_by_name + chapter.result.left_out
        notes += [f"Withheld: {line}" for line in chapter.result.unconverged]
        notes += [f"Left out: {line}" for line in left_out] + chapter.selection.cautions
    for note in dict.fromkeys(notes):  # Two analyses may read the same sessions.
        warn(note)
    say(f"\nThe report is {report.path.resolve()}")
    if report.mistakes:
        raise UserError(f"{' '.join(report.mistakes)} The report has the other analyses.")
    if not any(chapter.result.has_fit for chapter in chapters):
        raise UserError(
            "Nothing could be fitted: the notes above say why. The report and statistics.csv hold "
            "only what needs no model."
        )
