"""The part of BIDS that is about people: their groups and answers, and their visits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.form import Form
from belieflab.records.columns import Column, ColumnType
from belieflab.records.design.answers import AnswerValue, answers_by_person
from belieflab.records.design.factors import factors_of
from belieflab.records.exporting import codebook
from belieflab.records.exporting.spelling import PARTICIPANTS, json_bytes, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.session import Session

_COLUMN_TYPES: dict[str, ColumnType] = {
    "consent": "bool",
    "number": "float",
    "choice": "text",
    "text": "text",
}


@dataclass(frozen=True)
class SharedAnswers:
    """The fields of the participant form that are marked for sharing, and their answers."""

    columns: dict[str, Column]
    by_person: dict[str, dict[str, AnswerValue]]


def shared_answers(sessions: Sequence[Session], form: Form) -> SharedAnswers:
    columns = {
        name: Column(
            type=_COLUMN_TYPES[field.type],
            meaning="The participant form asked: "
            + " / ".join(
                [field.question] if isinstance(field.question, str) else field.question.values()
            ),
            unit=field.unit,
        )
        for name, field in form.items()
        if field.share
    }
    for session in sessions:
        if both := columns.keys() & session.task.columns.keys():
            raise UserError(
                f"'{min(both)}' is both a field of the form and a column of "
                f"{session.header.experiment}. Set share = false for it, or rename the field."
            )
    answers = answers_by_person(sessions) if columns else {}
    by_person = {
        person: {name: answers.get(person, {}).get(name) for name in columns}
        for person in (session.header.participant for session in sessions)
    }
    return SharedAnswers(columns, by_person)


def participant_files(
    sessions: Sequence[Session],
    subjects: Mapping[str, str],
    simulated: bool,
    answers: SharedAnswers,
) -> Iterator[File]:
    """Yield the table of participants, and its sidecar."""
    columns: dict[str, dict[str, Any]] = {
        "participant": {"Description": "The ID in the tables, which may have other characters."},
        "simulated": {"Description": "Whether the participant is a model, not a person."},
    }
    rows: dict[str, dict[str, Any]] = {
        n: {"participant": n, "simulated": simulated} for n in subjects
    }
    for name, factor in factors_of(sessions).items():
        if factor.varies == "between":
            columns[name] = codebook.entry(name, factor.column())
            levels: dict[str, set[str]] = {person: set() for person in subjects}
            for session in (session for session in sessions if name in session.factors):
                levels[session.header.participant] |= {getattr(t, name) for t in session.trials}
            for person, own in levels.items():
                rows[person][name] = known.pop() if len(known := own - {None}) == 1 else None
    columns |= {name: codebook.entry(name, column) for name, column in answers.columns.items()}
    rows = {person: row | answers.by_person[person] for person, row in rows.items()}
    table = ([subjects[name], *map(row.get, columns)] for name, row in rows.items())
    yield PARTICIPANTS, tsv_bytes([("participant_id", *columns), *table])
    yield "participants.json", json_bytes(columns)


def in_visit(files: Iterable[File], subject: str, visit: int | None) -> Iterator[File]:
    """Move a session's files into the folder of its visit, which BIDS calls a session."""
    label = f"ses-{visit or 'other'}"
    for path, content in files:
        _, kind, name = path.split("/")
        yield f"{subject}/{label}/{kind}/{subject}_{label}{name.removeprefix(subject)}", content
