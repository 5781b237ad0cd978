"""``belieflab withdraw``"""

from pathlib import Path
from typing import Annotated

import typer
from typer import Option

from belieflab.cli.asking import can_ask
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
    from belieflab.records.names import FORM, same_person
    from belieflab.study.folder import Study
    from belieflab.study.managing import withdrawal

    folder = Study.of(data).whole_data(data)
    traces = withdrawal.find_participant_data(folder, participant, also or ())
    name = traces.participant
    to_delete = [f"the session {session}" for session in traces.sessions]
    if any((session / FORM).exists() for session in traces.sessions):
        to_delete.append("their answers to the participant form")
    if notes := sum(map(traces.is_about_them, traces.notes.rows.values())):
        to_delete.append(f"{counted(notes, 'note')} about them")
    to_delete += traces.outputs.descriptions
    say(f"Withdrawing {name} deletes, for good:\n  " + "\n  ".join(to_delete or ["nothing more"]))
    say("To keep the data but leave them out, use 'belieflab exclude' instead.\n")
    if confirm is None and can_ask():
        confirm = typer.prompt("To delete all this, type the ID", default="", show_default=False)
    if confirm is None or not same_person(confirm.strip(), name):
        raise UserError(
            f"Nothing was deleted. To go ahead, type the ID when asked, or add --confirm "
            f"{quoted(name)}."
        )
    try:
        left = withdrawal.withdraw(folder, name, also or (), say)
    except OSError as error:
        raise UserError(
            f"The withdrawal is not complete: {error.filename}: {error.strerror}. Close any "
            "program that has it open, and give this command again."
        ) from error

    say(f"{name} is withdrawn. A mark with the ID keeps merge and import from bringing them back.")
    if traces.outputs.descriptions:
        say("'belieflab analyze' and 'belieflab export' make those files again without them.")
    say("Left for you to check:\n  " + "\n  ".join(left))
