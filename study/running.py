"""Running a session with a person."""

import secrets
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.configs.rig import Rig, load_rig
from belieflab.experiments.person import Person
from belieflab.experiments.registry import experiment_of
from belieflab.experiments.runner import Mismatch, Runner
from belieflab.experiments.scene import Clip, page
from belieflab.experiments.sitting import open_stage, record_sitting
from belieflab.experiments.stage import Interrupted, Stopped
from belieflab.records import names
from belieflab.records.draws import Draws
from belieflab.records.frames import FrameLog
from belieflab.records.schema import Header, Source
from belieflab.records.session import Session, read_session
from belieflab.records.writer import check_free_space, claim, create_session
from belieflab.study import allocation

_FAREWELL_S = 2.0


@dataclass(frozen=True)
class Booking:
    """A session that is about to begin or go on."""

    folder: Path
    header: Header
    new: bool


def earlier_sessions(data: Path, participant: str, experiment: str) -> list[Session]:
    """Return a participant's runs of an experiment, oldest first."""
    folders = names.find_sessions(names.session_folder(data, participant, experiment, 1).parent)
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
) -> Booking:
    """Decide all that a new session needs. Nothing is written yet."""
    headers, problems = allocation.read_headers(data, protocol.experiment)
    for problem in problems:
        warn(problem)
    peers = allocation.same_version(protocol, headers, source)
    seed = secrets.randbelow(2**31) if seed is None else seed
    draws = Draws(seed, participant, "cell")
    cell = allocation.choose_cell(protocol, participant, peers, draws, condition)
    run = names.next_run(data, participant, protocol.experiment)
    header = allocation.new_header(protocol, participant, run, source, seed, cell)
    return Booking(names.session_folder(data, participant, protocol.experiment, run), header, True)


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


def hold_sitting(booking: Booking, rig: Rig, instructions: bool = True) -> None:
    """Run a booked session to its end. Whatever stops it earlier is logged, and raised again."""
    folder, header = booking.folder, booking.header
    with claim(folder):
        check_free_space(folder)
        experiment = experiment_of(header)
        experiment.check_screen(rig.screen)
        try:
            runner = Runner(experiment, () if booking.new else _unfinished(folder).presented)
        except Mismatch as error:
            raise UserError(f"{folder} cannot be resumed. {error} Use --new-run.") from error
        greeting = f"Participant {header.participant}" + " (pilot)" * (header.source == "pilot")
        if not booking.new:
            greeting += "\n\nThe session goes on where it stopped."
        with open_stage(rig, greeting, experiment.slow_scenes()) as checked:
            stage, rig_values = checked.stage, rig.model_dump(mode="json")
            if booking.new:
                create_session(folder, header.model_copy(update={"rig": rig_values}))
            details = {
                "rig": rig_values,
                "checks": checked.checks,
                "instructions_shown": instructions,
            }
            with (
                record_sitting(read_session(folder), **details) as (recorder, number),
                closing(FrameLog(folder, number)) as frames,
            ):
                stage.on_pause = recorder.append
                runner.run(Person(experiment, stage, frames, instructions), recorder, number)
            stage.on_pause = lambda _: None
            with suppress(Interrupted, Stopped):
                farewell = page("Thank you!", "That was the last trial. Everything is saved.", "")
                stage.play(Clip.still(farewell, _FAREWELL_S))


def _unfinished(folder: Path) -> Session:
    """Read a session under its lock: another process may have finished it since the booking."""
    session = read_session(folder)
    if session.finished:
        raise UserError(f"{folder} is finished. Use --new-run for another session.")
    return session
