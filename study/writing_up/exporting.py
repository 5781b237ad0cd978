"""Exporting chosen sessions as one data set."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version
from itertools import chain
from pathlib import Path
from typing import Any

import pandas as pd

from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Progress
from belieflab.analysis.selection import Selection, design_of
from belieflab.configs.errors import UserError
from belieflab.configs.words import listed
from belieflab.records.columns import Column
from belieflab.records.design.factors import factors_of
from belieflab.records.exporting.behaviour import behaviour_files, paths_label
from belieflab.records.exporting.folder import DESCRIPTION, README, write_export
from belieflab.records.exporting.markers import marker_files
from belieflab.records.exporting.motion import Scans, missing_streams, motion_files
from belieflab.records.exporting.people import (
    SharedAnswers,
    in_visit,
    participant_files,
    shared_answers,
)
from belieflab.records.exporting.samples import sample_files
from belieflab.records.exporting.shareable import shareable_rows
from belieflab.records.exporting.spelling import (
    json_bytes,
    subject_labels,
    task_label,
)
from belieflab.records.exporting.tidy import EXCEL_ROWS, TABLES, tidy_files
from belieflab.records.mouse_paths import has_paths
from belieflab.records.output_folder import File, describe
from belieflab.records.session import Session, respelled
from belieflab.study.folder import Study
from belieflab.study.outputs import remember_output
from belieflab.study.writing_up.methods import procedure_of

_BIDS_VERSION = "1.10.0"
_SIMULATED = "Simulated data: every participant is a model, not a person."
_LEAD_COLUMNS = {
    "participant_id": Column(
        type="text",
        meaning="The participant's BIDS label. Unlike 007, no program reads it as a number.",
    ),
    "protocol": Column(
        type="int",
        meaning="Numbers the task's protocols in this data set; most studies have only 1.",
    ),
}
_VISITS = (
    "Those folders lie in one for each visit: sub-*/ses-1/, ses-2/ and so on. A task without\n"
    "visits is in ses-other/."
)
_README = f"""\
This data set was written by belieflab. Its tasks are: {{tasks}}.

sub-*/beh/ has every attempt at every trial, void ones too: see the column "valid". The JSON file
beside each table describes the task, the session's protocol and every column.{{passive}}

sub-*/beh/*_events.tsv, where it exists, has the markers that went to an EEG or eye-tracking system.

sub-*/motion/, where it exists, has what the tracker and the headset recorded.

{TABLES}/ has all valid trials, without practice, in one table with a codebook.

Text that begins with one of = + - @ has an apostrophe in front in TSV and CSV files, so that no
spreadsheet runs it. Dates, notes and excluded sessions are not part of this data set.
"""


def export_selection(selection: Selection, data: Path, out: Path, progress: Progress) -> list[str]:
    """Write the data set, and return what the user should know about it."""
    remarks = [
        f"{s.label} has no trials, and is left out." for s in selection.sessions if not s.trials
    ]
    selection.sessions = [session for session in selection.sessions if session.trials]
    if not selection.sessions:
        raise UserError(f"There is nothing to export. {' '.join(selection.left_out + remarks)}")
    if out.resolve().is_relative_to(data.resolve()):
        raise UserError(f"{out} lies among the raw data. Name a folder outside {data}.")
    sessions = [respelled(session, selection.name_of(session)) for session in selection.sessions]
    subjects = subject_labels(session.header.participant for session in sessions)
    numbered = _number_protocols(sessions)
    _check_labels(sessions)
    answers = shared_answers(sessions, Study.around(data).settings().form)

    remember_output(data, out)
    files = _files(numbered, subjects, selection.simulated, answers, progress)
    kept = write_export(out, describe(data, out, subjects), files)
    remarks += [f"{out / name} has your edits, and was kept. Check that it fits." for name in kept]
    remarks += [line for session in sessions for line in missing_streams(session)]
    remarks += [
        f"{name} is {subject} in file names, which allow only letters and digits."
        for name, subject in subjects.items()
        if subject != f"sub-{name}"
    ]
    if answers.columns:
        remarks.append(f"Of the participant form, the export has {listed(answers.columns)}.")
    several = {session.header.experiment for session, number in numbered if number > 1}
    remarks += dict.fromkeys(
        f"Protocol {number} of {header.experiment} is version '{header.protocol['version']}'."
        for header, number in ((session.header, number) for session, number in numbered)
        if header.experiment in several
    )
    if not (out / TABLES / "trials.xlsx").exists():
        remarks.append(f"There is no trials.xlsx, as Excel ends at {EXCEL_ROWS:,} rows.")
    return remarks


def _check_labels(sessions: Sequence[Session]) -> None:
    """Refuse two tasks whose names differ only in hyphens, which BIDS file names cannot have."""
    owners: dict[str, str] = {}
    for session in sessions:
        name, passive = session.header.experiment, session.task.passive
        labels = [task_label(name), *([passive.label] if passive else [])]
        if has_paths(session):
            labels.append(paths_label(name))
        for label in labels:
            if owners.setdefault(label, name) != name:
                raise UserError(
                    f"{owners[label]} and {name} would both be task-{label} in BIDS. Export them "
                    "from separate data folders."
                )


def _number_protocols(sessions: Sequence[Session]) -> list[tuple[Session, int]]:
    """Number each task's protocols. Version names stay private, since they are often dates."""
    numbers: dict[str, dict[str, int]] = {}
    for session in sorted(sessions, key=lambda session: session.header.created):
        own = numbers.setdefault(session.header.experiment, {})
        own.setdefault(design_of(session), len(own) + 1)
    return [(s, numbers[s.header.experiment][design_of(s)]) for s in sessions]


def _tidy_rows(
    numbered: Sequence[tuple[Session, int]], subjects: dict[str, str]
) -> Iterator[dict[str, Any]]:
    """Yield the valid trials without practice, so that a mean over the tidy table is right."""
    for session, number in numbered:
        header = session.header
        lead = {"participant_id": subjects[header.participant], "participant": header.participant}
        rows = shareable_rows(session, session.trials, session.task.trial_columns)
        for row, practising in zip(rows, is_practice(pd.DataFrame(rows)), strict=True):
            if row["valid"] and not practising:
                yield lead | {"experiment": header.experiment, "protocol": number} | row


def _files(
    numbered: Sequence[tuple[Session, int]],
    subjects: dict[str, str],
    simulated: bool,
    answers: SharedAnswers,
    progress: Progress,
) -> Iterator[File]:
    warning = f"{_SIMULATED} " if simulated else ""
    sessions = [session for session, _ in numbered]
    has_visits = any(session.header.visit for session in sessions)
    scans = Scans(has_visits)
    for session, number in progress(numbered, "Exporting sessions", len(numbered)):
        subject = subjects[session.header.participant]
        about = {"TaskDescription": warning + procedure_of(session), "ProtocolNumber": number}
        own = chain(
            behaviour_files(session, subject, about),
            marker_files(session, subject),
            motion_files(session, subject, about, scans),
            sample_files(session, subject, about),
        )
        yield from in_visit(own, subject, session.header.visit) if has_visits else own
    yield from scans.files()
    factors = {name: factor.column() for name, factor in factors_of(sessions).items()}
    described = [
        (
            s.header.experiment,
            _LEAD_COLUMNS
            | answers.columns
            | s.task.trial_columns
            | {n: factors[n] for n in s.factors},
        )
        for s in sessions
    ]
    yield from tidy_files(
        [row | answers.by_person[row["participant"]] for row in _tidy_rows(numbered, subjects)],
        described,
    )

    tasks = ", ".join(dict.fromkeys(session.header.experiment for session, _ in numbered))
    description: dict[str, Any] = {
        "Name": f"{'Simulated data' if simulated else 'Data'} of {tasks}",
        "BIDSVersion": _BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "belieflab", "Version": version("belieflab")}],
    }
    yield DESCRIPTION, json_bytes(description)
    opening = f"{_SIMULATED}\n\n" if simulated else ""
    passive = dict.fromkeys(
        f'\n\nThe task "{table.label}" lists what was watched in {session.header.experiment}.\n'
        + table.about
        for session, _ in numbered
        if (table := session.task.passive)
    )
    visits = f"\n\n{_VISITS}" if has_visits else ""
    paths = dict.fromkeys(
        f'\n\nThe task "{paths_label(name)}" has a row for each sample of the mouse in {name}.'
        for name in (session.header.experiment for session, _ in numbered if has_paths(session))
    )
    yield (
        README,
        (opening + _README.format(tasks=tasks, passive="".join(passive | paths) + visits)).encode(
            "utf-8"
        ),
    )
    yield from participant_files(sessions, subjects, simulated, answers)
