"""``belieflab note``, ``exclude`` and ``include``"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import say
from belieflab.cli.options import Data, Participant
from belieflab.configs.words import counted

Experiment = Annotated[str | None, Option(metavar="NAME", help="Only this experiment.")]
Run = Annotated[int | None, Option(metavar="N", help="Only this run of that experiment.")]
Reason = Annotated[str, Option(metavar="TEXT", help="Why. It appears in the report.")]


def note(
    participant: Participant,
    text: Annotated[str, Argument(help="In quotation marks. It appears in the report.")],
    experiment: Experiment = None,
    run: Run = None,
    data: Data = None,
) -> None:
    """Keep a note about a participant beside their sessions."""
    about, _ = _add(data, participant, "note", text, experiment, run)
    say(f"The note about {about} is saved.")


def exclude(
    participant: Participant,
    reason: Reason,
    experiment: Experiment = None,
    run: Run = None,
    data: Data = None,
) -> None:
    """Leave a participant out of analyses and exports. Nothing is deleted."""
    about, sessions = _add(data, participant, "exclude", reason, experiment, run)
    say(f"{about} is excluded ({sessions}). 'belieflab include' takes that back.")
    say("Results and exports that exist stay as they are until you make them again.")


def include(
    participant: Participant,
    reason: Reason,
    experiment: Experiment = None,
    run: Run = None,
    data: Data = None,
) -> None:
    """Take an exclusion back. Both stay in the notes."""
    about, sessions = _add(data, participant, "include", reason, experiment, run)
    say(f"{about} is included again ({sessions}).")


def _add(
    data: Path | None, who: str, action: str, text: str, experiment: str | None, run: int | None
) -> tuple[str, str]:
    from belieflab.study.folder import Study
    from belieflab.study.noting import add_note

    added, headers = add_note(Study.of(data).whole_data(data), who, action, text, experiment, run)
    return added.about, counted(len(headers), "session")
