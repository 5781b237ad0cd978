"""``belieflab export``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import DataAsOption, Pilots, Simulated, SkipDamaged, Versions, one_folder
from belieflab.configs.words import counted


def export(
    out: Annotated[
        Path,
        Option(metavar="DIR", help="Where it goes: a new folder, or an earlier export to replace."),
    ],
    data: Annotated[Path | None, Argument(help="A data folder. Default: the study's.")] = None,
    pilots: Pilots = False,
    simulated: Simulated = False,
    version: Versions = None,
    skip_damaged: SkipDamaged = False,
    data_option: DataAsOption = None,
) -> None:
    """Write a BIDS data set to share, and one tidy table for R, JASP and Excel."""
    from belieflab.analysis.selection import check_versions_exist, select
    from belieflab.records.exporting.tidy import TABLES
    from belieflab.records.folder.survey import survey
    from belieflab.records.notes import notes_for
    from belieflab.records.session import read_sessions
    from belieflab.study.folder import Study
    from belieflab.study.outputs import using_outputs, whole_data_folder
    from belieflab.study.writing_up.exporting import export_selection

    data = one_folder(data, data_option)
    data = Study.of(data).data(data)
    with using_outputs(data, say):
        sessions = read_sessions(data, skip_damaged)
        if remark := survey(data).remark:
            warn(remark)
        check_versions_exist(sessions, version or ())
        selection = select(sessions, pilots, simulated, version or (), notes_for(sessions))
        remarks = export_selection(selection, whole_data_folder(data), out, progress)
    for line in (
        *(f"Left out: {line}" for line in selection.left_out_by_name),
        *selection.cautions,
    ):
        warn(line)
    for line in remarks:
        warn(line)
    sessions = selection.sessions
    people = len({session.header.participant for session in sessions})
    who = counted(people, "simulated participant" if selection.simulated else "participant")
    say(f"Exported {counted(len(sessions), 'session')} of {who} as BIDS to {out.resolve()}")
    say(f"The tidy table, without void and practice trials, is in {(out / TABLES).resolve()}")
    say("Dates and notes are left out, but IDs are kept: check that they name nobody.")
    say("Before you publish, add Authors and License to dataset_description.json.")
