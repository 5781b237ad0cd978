"""``belieflab withdraw``"""

import sys
from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from belieflab.cli.console import quoted, say
from belieflab.cli.options import Data, Participant
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted


def withdraw(
    participant: Participant,
    data: Data = None,
    also: Annotated[
        list[Path] | None,
        Option(metavar="DIR", help="Also search here for results and exports that were moved."),
    ] = None,
    confirm: Annotated[
        str | None, Option(metavar="ID", help="The ID again, instead of typing it when asked.")
    ] = None,
) -> None:
    """Delete for good everything about a participant who withdraws. Asks first."""
    from belieflab.records.names import same_person
    from belieflab.study import withdrawal
    from belieflab.study.folder import Study

    traces = withdrawal.find_traces(Study.of(data).whole_data(data), participant, also or ())
    name = traces.participant
    doomed = [f"the session {folder}" for folder in traces.sessions]
    doomed += [f"{counted(len(traces.notes), 'note')} about them"] * bool(traces.notes)
    doomed += [f"their cached fits, and the group's, in {folder}" for folder in traces.caches]
    doomed += [f"the report, tables, figures and posteriors in {out}" for out in traces.results]
    doomed += [f"the exported data in {folder}" for folder in traces.exports]
    doomed += [f"anything else in their folder sub-{name}"]
    say(f"Withdrawing {name} deletes, for good:\n  " + "\n  ".join(doomed))
    say("To keep the data but leave them out, use 'belieflab exclude' instead.\n")
    if confirm is None and sys.stdin and sys.stdin.isatty():
        confirm = typer.prompt("To delete all this, type the ID", default="", show_default=False)
    if confirm is None or not same_person(confirm.strip(), name):
        raise UserError(
            f"Nothing was deleted. To go ahead, type the ID when asked, or add --confirm "
            f"{quoted(name)}."
        )
    try:
        withdrawal.withdraw(traces)
    except OSError as error:
        raise UserError(
            f"The withdrawal is not complete: {error.filename2 or error.filename}: "
            f"{error.strerror}. Close the program that has it open, and give this command again."
        ) from error

    say(f"{name} is withdrawn. Only the ID is kept, so that no merge or import brings them back.")
    if traces.results or traces.exports:
        say("'belieflab analyze' and 'belieflab export' make those files again without them.")
    left = ["other PCs (give this command there too), backups, videos, and copies that were shared"]
    left += [f"the table {table}, which was imported" for table in traces.imported_from]
    left += [f"{folder}, which has been moved or deleted" for folder in traces.unreachable]
    left += [f"a note about {note.about} that names them" for note in traces.mentions]
    say("Left for you to check:\n  " + "\n  ".join(left))
