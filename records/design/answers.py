"""``form.json``: answers to the participant form, beside the log of the session that asked.

So they go wherever that session goes. A correction is a further entry, and the latest counts.
"""

from collections.abc import Iterable
from pathlib import Path

from pydantic import TypeAdapter

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.provenance import time_after
from belieflab.records.schema import Header, Record
from belieflab.records.session import Session, read_header

AnswerValue = bool | int | float | str | None
"""A consent is True. None is a question that was left open."""


class FormAnswer(Record):
    time: str
    """In UTC, to the microsecond, so that answers sort as text."""
    field: str
    question: str
    """The words that were read, which matter for a consent."""
    value: AnswerValue


_REAL = ("human", "imported")
_ANSWERS = TypeAdapter(list[FormAnswer])


def read_answers(folders: Iterable[Path]) -> list[FormAnswer]:
    """Return all that some sessions' folders hold, the earliest first."""
    answers: dict[FormAnswer, None] = {}
    for path in (folder / names.FORM for folder in folders):
        try:
            own = _ANSWERS.validate_json(path.read_bytes()) if path.exists() else []
            time_after(answer.time for answer in own)
        except (ValueError, TypeError) as error:
            raise UserError(
                f"{path} is damaged. Restore it from a backup, or delete it and enter the answers "
                "again with 'belieflab form'."
            ) from error
        answers |= dict.fromkeys(own)
    return sorted(answers, key=lambda answer: answer.time)


def answers_bytes(answers: Iterable[FormAnswer]) -> bytes:
    return _ANSWERS.dump_json(list(answers), indent=2) + b"\n"


def answer_folders(folder: Path, header: Header) -> list[Path]:
    """List the sessions that hold answers of the participant of one session, which need not exist.

    What was entered in a pilot or made up in a simulation never counts for a real participant.
    """
    if not names.folder_owner(folder.parent):
        return [folder]
    sources = _REAL if header.source in _REAL else (header.source,)
    holders = (path.parent for path in sorted(folder.parent.glob(f"*_run-*/{names.FORM}")))
    return [holder for holder in holders if read_header(holder).source in sources]


def answers_of(folder: Path, header: Header) -> dict[str, AnswerValue]:
    """Return the latest answer to each field, from any session of this session's participant."""
    return {one.field: one.value for one in read_answers(answer_folders(folder, header))}


def answers_by_person(sessions: Iterable[Session]) -> dict[str, dict[str, AnswerValue]]:
    """Return each participant's answers. Where an ID has pilots too, they are the real person's."""
    people: dict[str, Session] = {}
    for session in sessions:
        if session.header.source in _REAL or session.header.participant not in people:
            people[session.header.participant] = session
    return {name: answers_of(session.folder, session.header) for name, session in people.items()}
