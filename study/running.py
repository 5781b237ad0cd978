"""Running a session with a person."""

import secrets
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.configs.rig import Rig, load_rig
from belieflab.configs.texts import Texts
from belieflab.experiments.person import Person
from belieflab.experiments.proofs import check_proofs
from belieflab.experiments.registry import experiment_of
from belieflab.experiments.runner import AnyExperiment, Mismatch, Runner
from belieflab.experiments.scene import Clip
from belieflab.experiments.setup import Desk, Needs, open_stage
from belieflab.experiments.sitting import record_sitting
from belieflab.experiments.stage import Interrupted, Stage, Stopped
from belieflab.experiments.streaming import streaming
from belieflab.experiments.wording import Wording
from belieflab.records import names
from belieflab.records.checks import saved_check
from belieflab.records.draws import Draws
from belieflab.records.notes import Notes, read_notes
from belieflab.records.schema import Header, Source
from belieflab.records.session import Session, read_session
from belieflab.records.streams import Streams
from belieflab.records.writer import check_free_space, claim, create_session
from belieflab.study import allocation
from belieflab.study.folder import Study
from belieflab.study.monitoring.terminal import Terminal
from belieflab.study.monitoring.view import View
from belieflab.study.order import tasks_skipped

_FAREWELL_S = 2.0


@dataclass(frozen=True)
class Booking:
    """A session that is about to begin or go on."""

    folder: Path
    header: Header
    new: bool
    texts: Texts | None = None
    """By default our own, in English."""


def earlier_sessions(data: Path, participant: str, experiment: str) -> list[Session]:
    """Return a participant's runs of an experiment, oldest first."""
    folders = names.find_sessions(names.participant_folder(data, participant))
    own = (folder for folder in folders if folder.name.startswith(f"{experiment}_run-"))
    return [read_session(folder, skip_damaged=True) for folder in own]


def book_new(
    data: Path,
    protocol: Protocol,
    participant: str,
    source: Source,
    seed: int | None,
    condition: str | None,
    warn: Callable[[str], None],
    out_of_order: bool = False,
) -> Booking:
    """Decide all that a new session needs. Nothing is written to the data folder yet."""
    if names.has_withdrawn(data, participant):
        raise UserError(f"{participant} has withdrawn, and the ID is not used again. Take another.")
    headers, problems = allocation.read_headers(data, protocol.experiment)
    for problem in problems:
        warn(problem)
    peers = allocation.same_version(protocol, headers, source)
    seed = secrets.randbelow(2**31) if seed is None else seed
    draws = Draws(seed, participant, "cell")
    notes, record = _readable_notes(data, warn), None
    if source == "pilot":
        cell = allocation.choose_cell(protocol, participant, peers, draws, condition)
    else:
        study = Study.of(data)
        skipped = tasks_skipped(study.settings().order, data, participant, protocol.experiment)
        if skipped and not out_of_order:
            raise UserError(
                f"In this study {skipped[0]} comes before {protocol.experiment}, and {participant} "
                "has not finished it. Check the ID, and run or resume that task first. If it was "
                "done on another PC, merge that PC's data. To go on anyway, add --out-of-order, "
                "which is logged."
            )
        cell, record = allocation.allocate(
            study, protocol, participant, peers, notes, draws, condition, warn
        )
        record = record.model_copy(update={"skipped_tasks": tuple(skipped)})
    run = names.next_run(data, participant, protocol.experiment)
    header = allocation.new_header(protocol, participant, run, source, seed, cell)
    header = header.model_copy(update={"allocation": record})
    if exclusion := notes.exclusion_of(header):
        warn(f"{exclusion.about} is excluded ({exclusion.text}), and so this session will be.")
    return Booking(names.session_folder(data, participant, protocol.experiment, run), header, True)


def _readable_notes(data: Path, warn: Callable[[str], None]) -> Notes:
    """Broken notes must not hold up a participant. They only put off the refilling of a place."""
    try:
        return read_notes(data)
    except (UserError, OSError) as error:
        warn(f"{error} Until that is mended, no excluded person's place is refilled.")
        return Notes()


def choose_rig(found: Path | None, named: bool, source: Source) -> Rig:
    """A real session needs a rig file. A pilot gets a small window, unless a rig is named."""
    if source != "pilot" and found is None:
        raise UserError(
            "A real session needs a rig file. Make a study folder with 'belieflab init DIR' and "
            "work there, or name a file with --rig. To try the task out, add --pilot."
        )
    rig = load_rig(found)
    if source != "pilot":
        return rig
    return rig.without_refresh_check() if named else rig.windowed()


def needs_of(experiment: AnyExperiment, rig: Rig) -> Needs:
    """Refuse a rig that will not do, or return what the stage must have."""
    experiment.check_rig(rig)
    return Needs(
        experiment.protocol.devices(),
        experiment.surroundings(rig),
        experiment.slow_scenes(rig),
        experiment.vr_to_world(rig),
        experiment.texts,
    )


def hold_sitting(
    booking: Booking, rig: Rig, instructions: bool, terminal: Terminal, desk: Desk | None = None
) -> None:
    """Run a booked session to its end. Whatever stops it earlier is logged, and raised again."""
    experiment = experiment_of(booking.header, booking.texts)
    steps, devices = experiment.outline(), experiment.protocol.devices()
    check_proofs(steps, Wording(rig.keys, devices, experiment.texts))

    def watch(session: Session, stage: Stage) -> AbstractContextManager[None]:
        return terminal.showing(
            lambda: View(session, steps, stage.devices, rig.private_terminal), stage
        )

    with claim(booking.folder):
        sit(booking, rig, instructions, desk or Desk(), Person, watch)


def sit(
    booking: Booking,
    rig: Rig,
    instructions: bool,
    desk: Desk,
    person: Callable[[AnyExperiment, Stage, Streams, bool], Person],
    watch: Callable[[Session, Stage], AbstractContextManager[None]] = lambda *_: nullcontext(),
) -> None:
    """Hold a sitting of a claimed session."""
    folder, header = booking.folder, booking.header
    experiment = experiment_of(header, booking.texts)
    free_mb = check_free_space(folder, experiment.protocol.devices())
    try:
        runner = Runner(experiment, () if booking.new else _unfinished(folder).presented)
    except Mismatch as error:
        raise UserError(f"{folder} cannot be resumed. {error} Use --new-run.") from error
    texts = experiment.texts
    greeting = texts("ready", participant=header.participant) + " (pilot)" * (
        header.source == "pilot"
    )
    if not booking.new:
        greeting += f"\n\n{texts('ready_again')}"
    with open_stage(rig, needs_of(experiment, rig), desk, greeting, experiment.aside()) as checked:
        stage, rig_values = checked.stage, rig.model_dump(mode="json")
        checks = checked.checks | _align(experiment, stage) | {"free_mb": free_mb}
        if (full := saved_check(names.data_folder(folder), header.experiment, rig)) is not None:
            checks["full_check"] = full
        if booking.new:
            stage.meanwhile(
                lambda: create_session(folder, header.model_copy(update={"rig": rig_values}))
            )
        session = stage.meanwhile(lambda: read_session(folder))
        with suppress(OSError):  # It would be out of date, should this sitting be killed.
            (folder / names.QUALITY).unlink(missing_ok=True)
        told = {"instructions_shown": instructions, "texts": texts.model_dump(mode="json")}
        with (
            watch(session, stage),
            record_sitting(session, rig=rig_values, checks=checks, **told) as (recorder, number),
            streaming(stage, folder, number) as streams,
        ):
            stage.log = recorder.append
            runner.run(person(experiment, stage, streams, instructions), recorder, number)
        stage.log, stage.realign = lambda _: None, None
        with suppress(Interrupted, Stopped):
            stage.play(Clip.still(stage.wording.page("end", ""), _FAREWELL_S))


def _align(experiment: AnyExperiment, stage: Stage) -> dict[str, Any]:
    """Put a virtual room in its place, now and whenever the VR origin moves."""
    if (headset := stage.devices.headset) is None:
        return {}

    def align() -> dict[str, Any]:
        while True:
            headset.origin_moved = False
            found = experiment.align(stage)
            if not headset.origin_moved:
                return found

    found = align()
    stage.realign = align
    return found


def _unfinished(folder: Path) -> Session:
    """Read a session under its lock: another process may have finished it since the booking."""
    session = read_session(folder)
    if session.finished:
        raise UserError(f"{folder} is finished. Use --new-run for another session.")
    return session
