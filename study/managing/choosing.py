"""From the ID, experiment and run that a user has typed to the sessions that are meant."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records import identity, names
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.notes.note import Scope
from belieflab.records.schema import Header
from belieflab.records.session import Session, read_session


def choose_sessions(
    data: Path, headers: Mapping[Path, Header], scope: Scope
) -> tuple[Scope, list[Session]]:
    """Return the scope as the data spell it, and its sessions. There is at least one."""
    participant = names.clean_participant_id(scope.participant)
    if scope.run is not None and scope.experiment is None:
        raise UserError("Runs are counted within an experiment, so --run needs --experiment.")
    if read_withdrawals(data).of_id(participant):
        raise UserError(f"{participant} has withdrawn, and nothing more is kept about them.")
    known = [header.participant for header in headers.values()]
    scope = replace(scope, participant=spelled_as_known(participant, known, data, headers.values()))
    folders = [folder for folder, header in headers.items() if scope.covers_session(header)]
    if not folders:
        own = (h for h in headers.values() if names.same_person(h.participant, participant))
        found = ", ".join(f"{header.experiment} run {header.run}" for header in own)
        raise UserError(f"There is no session of {scope}. They have: {found}.")
    return scope, [read_session(folder, skip_damaged=True, misplaced=True) for folder in folders]


def spelled_as_known(
    participant: str, known: Collection[str], data: Path, headers: Collection[Header]
) -> str:
    """Return an ID in the data's letter case. Refuse an unknown one, which is probably a typo."""
    for name in known:
        if names.same_person(name, participant):
            return name
    hint = renamed_to(participant, headers) or (suggest(participant, known) if known else None)
    raise UserError(f"There is no participant '{participant}' in {data}. {hint or 'Check --data.'}")


def renamed_to(participant: str, headers: Collection[Header]) -> str | None:
    """Return a sentence that says what an ID was corrected to, or None if it never was."""
    now = dict.fromkeys(
        header.participant
        for header in headers
        if not names.same_person(header.participant, participant)
        and any(names.same_person(name, participant) for name in identity.ids_of(header))
    )
    return f"That ID was corrected to {' and '.join(now)}." if now else None
