"""The part of BIDS that is about people: their groups and answers, and their visits."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from belieflab.records.design.factors import factors_of
from belieflab.records.exporting import codebook
from belieflab.records.exporting.spelling import PARTICIPANTS, json_bytes, tsv_bytes
from belieflab.records.output_folder import File
from belieflab.records.session import Session


def participant_files(
    sessions: Sequence[Session], subjects: Mapping[str, str], simulated: bool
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
    table = ([subjects[name], *map(row.get, columns)] for name, row in rows.items())
    yield PARTICIPANTS, tsv_bytes([("participant_id", *columns), *table])
    yield "participants.json", json_bytes(columns)


def in_visit(files: Iterable[File], subject: str, visit: int | None) -> Iterator[File]:
    """Move a session's files into the folder of its visit, which BIDS calls a session."""
    label = f"ses-{visit or 'other'}"
    for path, content in files:
        _, kind, name = path.split("/")
        yield f"{subject}/{label}/{kind}/{subject}_{label}{name.removeprefix(subject)}", content
