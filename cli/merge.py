"""``belieflab merge``"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from belieflab.cli.asking import can_ask
from belieflab.cli.console import progress, say, warn
from belieflab.cli.options import Data
from belieflab.configs.words import counted

if TYPE_CHECKING:
    from belieflab.study.managing.merging.people import SharedId


def merge(
    sources: Annotated[
        list[Path], Argument(metavar="SOURCE...", help="Another PC's study or data folder.")
    ],
    data: Data = None,
    same_person: Annotated[
        list[str] | None,
        Option(
            metavar="ID",
            help="Confirm that an ID is one person on all PCs. Repeat it, or give 'all'.",
        ),
    ] = None,
) -> None:
    """Copy in the sessions and notes of other PCs. It is safe to merge the same folder again."""
    from belieflab.study.folder import Study
    from belieflab.study.managing.merging import merge as merging
    from belieflab.study.managing.status import read_status

    confirmed = {name.strip().casefold() for name in same_person or ()}

    def is_one_person(doubt: "SharedId") -> bool:
        if confirmed & {doubt.participant.casefold(), "all"}:
            return True
        return can_ask() and typer.confirm(f"{doubt.evidence} Are they one person?")

    study = Study.of(data)
    folder = study.whole_data(data)
    paths = [study.data(source) for source in sources]
    report = merging.merge(paths, folder, is_one_person, progress)
    for line in report.done:
        say(line)
    found = read_status(study, folder)
    for line in report.cautions + found.changes + found.problems:
        warn(line)
    say(
        f"Copied {counted(report.copied, 'session')} into {folder}; {report.already_there} "
        f"{'was' if report.already_there == 1 else 'were'} there already."
    )
