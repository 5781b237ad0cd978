"""``belieflab quality``"""

from pathlib import Path
from typing import Annotated

from typer import Argument

from belieflab.cli.console import say, warn
from belieflab.cli.options import DataAsOption, one_folder
from belieflab.configs.errors import UserError


def quality(
    data: Annotated[Path | None, Argument(help="A session or a data folder.")] = None,
    data_option: DataAsOption = None,
) -> None:
    """Make each session's one-page quality report again from its log."""
    from belieflab.records.session import read_session, session_folders
    from belieflab.session.finding import is_only_imported
    from belieflab.study.folder import Study
    from belieflab.study.monitoring.report import write_report

    data = one_folder(data, data_option)
    failed = 0
    for folder in session_folders(Study.of(data).data(data)):
        try:
            session = read_session(folder, skip_damaged=True)
            if is_only_imported(session.header.experiment):
                warn(f"{folder} is a table of no task that belieflab runs, and gets no report.")
                continue
            path, found = write_report(session)
        except (UserError, OSError) as error:
            warn(f"{folder} gets no report: {error}")
            failed += 1
            continue
        doubts = ", ".join(item.topic.lower() for item in found.items if item.grade == "look")
        source = " (simulated)" if session.header.source == "simulated" else ""
        warning = f". Needs a look: {doubts}." if doubts else ""
        say(f"Wrote {path}{source}{warning}")
    if failed:
        raise UserError(f"{failed} of the reports could not be made. Mend what the notes name.")
