"""``form.json``: answers to the participant form, beside the log of the session that asked.

So they go wherever that session goes. A correction is a further entry, and the latest counts.
"""

from collections.abc import Iterable, Mapping
from pathlib import Path

from pydantic import TypeAdapter

from belieflab.configs.errors import UserError
from belieflab.records import names
from belieflab.records.provenance import time_after
from belieflab.records.schema import Record
from belieflab.records.session import Session

AnswerValue = bool | int | float | str | None
"""A consent is True. None is a question that was left open."""


class FormAnswer(Record):
    time: str
    """In UTC, to the microsecond, so that answers sort as text."""
    field: str
    question: str
    """The words that were read, which matter for a consent."""
    value: AnswerValue


_ANSWERS = TypeAdapter(list[FormAnswer])


def read_answers(folders: Iterable[Path]) -> list[FormAnswer]:
    """Return all that some sessions' folders hold, the earliest first."""
    answers: set[FormAnswer] = set()
    for path in (folder / names.FORM for folder in folders):
        try:
            own = _ANSWERS.validate_json(path.read_bytes()) if path.exists() else []
            time_after(answer.time for answer in own)
        except (ValueError, TypeError) as error:
            raise UserError(
                f"{path} is damaged. Restore it from a backup, or delete it and enter the answers "
                "again with 'belieflab form'."
            ) from error
        answers.update(own)
    return sorted(answers, key=lambda answer: (answer.time, answer.field, str(answer.value)))


def answers_bytes(answers: Iterable[FormAnswer]) -> bytes:
    return _ANSWERS.dump_json(list(answers), indent=2) + b"\n"


def answers_by_person(sessions: Iterable[Session]) -> dict[str, Mapping[str, AnswerValue]]:
    """Return each participant's latest answer to each field.

    What was entered in a pilot or made up in a simulation never counts for a real participant.
    """
    people: dict[str, list[Session]] = {}
    for session in sessions:
        people.setdefault(session.header.participant, []).append(session)
    answers: dict[str, Mapping[str, AnswerValue]] = {}
    for participant, own in people.items():
        real = [one for one in own if one.header.source in ("human", "imported")]
        given = read_answers(one.folder for one in real or own)
        answers[participant] = {answer.field: answer.value for answer in given}
    return answers
