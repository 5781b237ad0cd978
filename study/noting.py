"""Adding notes and exclusions, and holding them against the sessions that are there."""

from pathlib import Path

from belieflab.configs.errors import UserError, suggest
from belieflab.records import names, provenance
from belieflab.records.kinds import TRIAL_TYPES
from belieflab.records.notes import EXCLUDE, INCLUDE, Note, editing_notes, standing_exclusions
from belieflab.records.schema import Header
from belieflab.records.session import readable_headers

MAX_NOTE_LENGTH = 2000


def add_note(
    data: Path, participant: str, action: str, text: str, experiment: str | None, run: int | None
) -> tuple[Note, list[Header]]:
    """Save a note, an exclusion or its end. Return it with the sessions that it is about."""
    text, participant = " ".join(text.split()), names.clean_participant_id(participant)
    if not text:
        raise UserError("The text is empty. Say what happened, in quotation marks.")
    if len(text) > MAX_NOTE_LENGTH:
        raise UserError(f"The text is over the limit of {MAX_NOTE_LENGTH} characters. Shorten it.")
    if experiment is not None and experiment not in TRIAL_TYPES:
        hint = suggest(experiment, TRIAL_TYPES)
        raise UserError(f"There is no experiment '{experiment}'. {hint}")
    if run is not None and experiment is None:
        raise UserError("Runs are counted within an experiment, so --run needs --experiment.")
    if names.has_withdrawn(data, participant):
        raise UserError(f"{participant} has withdrawn, and nothing more is kept about them.")
    headers = list(readable_headers(data)[0].values())
    participant = spelled_as_known(participant, [header.participant for header in headers], data)
    note = Note(provenance.now(), participant, action, experiment, run, text)
    if not (covered := list(filter(note.covers, headers))):
        raise UserError(f"There is no session of {note.about}. 'belieflab status' lists them.")
    with editing_notes(data) as entries:
        _check_against(note, standing_exclusions(entries, data / names.NOTES))
        entries.append(note)
    return note, covered


def spelled_as_known(participant: str, known: list[str], data: Path) -> str:
    """Refuse an ID that nobody has: a slip of the finger must not pass for done."""
    for name in known:
        if names.same_person(name, participant):
            return name
    hint = suggest(participant, known) if known else "Check --data."
    raise UserError(f"There is no participant '{participant}' in {data}. {hint}")


def _check_against(note: Note, exclusions: tuple[Note, ...]) -> None:
    for old in (old for old in exclusions if old.covers(note)):
        if note.action == EXCLUDE:
            raise UserError(
                f"{old.about} is excluded already: {old.text}. To say more, use 'belieflab note'."
            )
        if note.action == INCLUDE and not note.covers(old):
            raise UserError(
                f"{old.about} is excluded as a whole. Include that, and then exclude the part "
                "that should stay out."
            )
    if note.action == INCLUDE and not any(map(note.covers, exclusions)):
        raise UserError(f"{note.about} is not excluded, so there is nothing to take back.")
