"""``belieflab note``, ``exclude`` and ``include``"""

import re
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import say
from belieflab.cli.options import Data, Participant
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted

Experiment = Annotated[str | None, Option(metavar="NAME", help="Only this experiment.")]
Run = Annotated[int | None, Option(metavar="N", help="Only this run of that experiment.")]
Phase = Annotated[str | None, Option(metavar="NAME", help="Only this phase.")]
Trials = Annotated[
    str | None, Option(metavar="A-B", help="Only these trials, as numbered within their phase.")
]
Reason = Annotated[
    str,
    Option(metavar="TEXT", help="The reason. The report counts exclusions by reason, without IDs."),
]


def note(
    participant: Participant,
    text: Annotated[str, Argument(help="The note, in quotation marks. It is never exported.")],
    experiment: Experiment = None,
    run: Run = None,
    data: Data = None,
) -> None:
    """Keep a note about a participant beside their sessions."""
    about, _ = _add(data, "note", text, participant, experiment, run)
    say(f"The note about {about} is saved.")


def exclude(
    participant: Participant,
    reason: Reason,
    experiment: Experiment = None,
    run: Run = None,
    phase: Phase = None,
    trials: Trials = None,
    data: Data = None,
) -> None:
    """Leave a person, a session or some trials out of analyses and exports. Nothing is deleted."""
    about, extent = _add(data, "exclude", reason, participant, experiment, run, phase, trials)
    say(f"{about} is excluded ({extent}). 'belieflab include' takes that back.")
    say("Results and exports that exist stay as they are until you make them again.")


def include(
    participant: Participant,
    reason: Reason,
    experiment: Experiment = None,
    run: Run = None,
    phase: Phase = None,
    trials: Trials = None,
    data: Data = None,
) -> None:
    """Undo an exclusion. The notes keep a record of both steps."""
    about, extent = _add(data, "include", reason, participant, experiment, run, phase, trials)
    say(f"{about} is included again ({extent}).")


def _add(
    data: Path | None,
    action: str,
    text: str,
    participant: str,
    experiment: str | None,
    run: int | None,
    phase: str | None = None,
    trials: str | None = None,
) -> tuple[str, str]:
    """Save the note. Return, in words, its scope and how many sessions or trials that covers."""
    from belieflab.records.notes.note import Scope
    from belieflab.study.folder import Study
    from belieflab.study.managing.noting import add_note

    if phase is not None and not phase.strip():
        raise UserError("--phase is empty. Name the phase, or leave the option out.")
    numbers = None if trials is None else _trial_range(trials)
    asked = Scope(participant, experiment, run, phase.strip() if phase else None, numbers)
    scope, sessions = add_note(Study.of(data).whole_data(data), asked, action, text)
    extent = counted(len(sessions), "session")
    if scope.is_partial:
        count = sum(
            t.valid and scope.covers_event(t) for session in sessions for t in session.trials
        )
        extent = f"{counted(count, 'valid trial')} in {extent}"
    return str(scope), extent


def _trial_range(text: str) -> tuple[int, int]:
    if found := re.fullmatch(r"\s*([0-9]{1,9})(?:\s*[-–]\s*([0-9]{1,9}))?\s*", text):
        first, last = int(found[1]), int(found[2] or found[1])
        if 1 <= first <= last:
            return first, last
    raise UserError(
        f"--trials takes one trial or a range from 1 up, as in 12-20: got {text!r:.40}."
    )
