"""Preparing a new or resumed session before its window opens: its folder, header and rig."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.configs.rig import Rig, load_rig
from belieflab.configs.texts import Texts
from belieflab.records import names
from belieflab.records.design.answers import FormAnswer
from belieflab.records.folder.changes import finish_changes
from belieflab.records.folder.survey import describe_conflict_copy, survey
from belieflab.records.folder.withdrawals import read_withdrawals
from belieflab.records.notes import Notes, read_notes
from belieflab.records.random_stream import RandomStream
from belieflab.records.schema import Header, Source
from belieflab.records.session import Session, read_session
from belieflab.session.finding import experiment_type
from belieflab.session.source_copies import code_changed_since
from belieflab.study import allocation
from belieflab.study.design.visits import choose_visit
from belieflab.study.folder import Study
from belieflab.study.headers import new_header, read_headers, same_version
from belieflab.study.order import tasks_skipped


@dataclass(frozen=True)
class Booking:
    """A session that is about to begin or go on."""

    folder: Path
    header: Header
    new: bool
    texts: Texts | None = None
    """What the participant reads. None means the shipped English texts."""
    answers: Sequence[FormAnswer] = ()
    """To the participant form. They are stored only once the session is."""


def earlier_sessions(data: Path, participant: str, experiment: str = "") -> list[Session]:
    """Return a participant's runs of an experiment, or of all, oldest first."""
    finish_changes(data)
    found = survey(names.participant_folder(data, participant))
    if found.unreadable:
        raise UserError(found.unreadable[0])
    start = f"{experiment}_run-" if experiment else ""
    own = (folder for folder in found.sessions if folder.name.startswith(start))
    return [read_session(folder, skip_damaged=True) for folder in own]


def book_resumed(session: Session, texts: Texts, warn: Callable[[str], None]) -> Booking:
    """Prepare to resume a session. Refuse one that must not go on, and warn of its exclusions."""
    data, header = names.data_folder(session.folder), session.header
    if read_withdrawals(data).of(header):
        raise UserError(f"{header.participant} has withdrawn. Run 'belieflab withdraw' again.")
    if copies := survey(session.folder).conflict_copies:
        raise UserError(describe_conflict_copy(copies[0]))
    _point_out_exclusions(header, _readable_notes(data, warn), warn)
    if changed := code_changed_since(experiment_type(header.experiment), header):
        warn(
            f"The task's code has changed since this session began ({', '.join(changed)}). If it "
            "goes on, that is logged, and reports say so."
        )
    return Booking(session.folder, header, False, texts)


def book_new(
    data: Path,
    protocol: Protocol,
    participant: str,
    source: Source,
    seed: int | None,
    condition: str | None,
    warn: Callable[[str], None],
    out_of_order: bool = False,
    levels: Mapping[str, str] = {},
    visit: int | None = None,
) -> Booking:
    """Prepare a new session: its seed, cell, visit and run number. No session is written yet."""
    if read_withdrawals(data).of_id(participant):
        raise UserError(f"{participant} has withdrawn, and the ID is not used again. Take another.")
    headers, problems = read_headers(data, protocol.experiment)
    for problem in problems:
        warn(problem)
    peers = same_version(protocol, headers, source)
    seed = secrets.randbelow(2**31) if seed is None else seed
    random = RandomStream(seed, participant, "cell")
    notes, record = _readable_notes(data, warn), None
    own = earlier_sessions(data, participant) if protocol.factors else []
    own = [session for session in own if session.header.source == source]
    visit, due_visit = choose_visit(protocol, participant, own, visit, source)
    wish = allocation.wish_for(protocol, condition, levels, [session.header for session in own])
    if source == "pilot":
        cell = allocation.choose_cell(protocol, participant, peers, random, wish)
    else:
        study = Study.of(data)
        skipped = tasks_skipped(
            study.settings().order, data, participant, protocol.experiment, visit
        )
        if skipped and not out_of_order:
            raise UserError(
                f"In this study {skipped[0]} comes before {protocol.experiment}, and {participant} "
                "has not finished it. Check the ID, and run or resume that task first. If it was "
                "done on another PC, merge that PC's data. To go on anyway, add --out-of-order, "
                "which is logged."
            )
        cell, record = allocation.allocate(
            study, protocol, participant, peers, notes, random, wish, warn
        )
        record = record.model_copy(update={"skipped_tasks": tuple(skipped), "due_visit": due_visit})
    run = names.next_run(data, participant, protocol.experiment)
    header = new_header(protocol, participant, run, source, seed, cell, visit)
    header = header.model_copy(update={"allocation": record})
    _point_out_exclusions(header, notes, warn)
    return Booking(names.session_folder(data, participant, protocol.experiment, run), header, True)


def _point_out_exclusions(header: Header, notes: Notes, warn: Callable[[str], None]) -> None:
    """Warn of the session's exclusions, without their reasons: the participant may see them."""
    if exclusion := notes.exclusion_of(header):
        warn(f"{exclusion.scope} is excluded, and so this session will be.")
    for exclusion in notes.partial_exclusions(header):
        warn(f"{exclusion.scope} is excluded, and stays so. Excluded trials are not repeated.")


def _readable_notes(data: Path, warn: Callable[[str], None]) -> Notes:
    """Return the notes, or warn and return none: a damaged file must not delay a session."""
    try:
        return read_notes(data)
    except (UserError, OSError) as error:
        warn(f"{error} Until that is mended, no excluded person's place is refilled.")
        return Notes()


def choose_rig(found: Path | None, named: bool, source: Source) -> Rig:
    """Load the rig. A real session needs a file; a pilot by default gets a small window."""
    if source != "pilot" and found is None:
        raise UserError(
            "A real session needs a rig file. Make a study folder with 'belieflab init DIR' and "
            "work there, or name a file with --rig. To try the task out, add --pilot."
        )
    rig = load_rig(found)
    if source != "pilot":
        return rig
    return rig.without_refresh_check() if named else rig.windowed()
