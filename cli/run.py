"""``belieflab run``"""

import sys
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from belieflab.cli.asking import can_ask
from belieflab.cli.console import quoted, say, warn
from belieflab.cli.form import ask_in_terminal
from belieflab.cli.options import Config, Data, ExperimentName, Language, Overrides, RigFile, pairs
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import place_of_mistake
from belieflab.configs.words import counted

if TYPE_CHECKING:
    from belieflab.configs.rig import Rig
    from belieflab.records.schema import Source
    from belieflab.records.session import Session
    from belieflab.study.booking import Booking


def run(
    experiment: ExperimentName,
    participant: Annotated[str, Option(metavar="ID", help="A code such as P07, not a name.")],
    data: Data = None,
    rig: RigFile = None,
    config: Config = None,
    overrides: Overrides = None,
    seed: Annotated[
        int | None,
        Option(metavar="N", help="Fixes the random draws. Default: a new seed, which is logged."),
    ] = None,
    condition: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Give this condition in place of the allocated one. This is logged.",
        ),
    ] = None,
    level: Annotated[
        list[str] | None,
        Option(
            metavar="FACTOR=LEVEL",
            help="Give a level that is not allocated, or override one that is (logged).",
        ),
    ] = None,
    visit: Annotated[
        int | None,
        Option(metavar="N", help="The visit to run, in a design with several. Default: the next."),
    ] = None,
    answer: Annotated[
        list[str] | None,
        Option(metavar="FIELD=VALUE", help="An answer to the participant form, given beforehand."),
    ] = None,
    resume: Annotated[bool, Option("--resume", help="Go on with an unfinished session.")] = False,
    new_run: Annotated[
        bool, Option("--new-run", help="Start another session for someone who has one already.")
    ] = False,
    pilot: Annotated[
        bool,
        Option(
            "--pilot", help="Try the task in a small window. Pilots are left out of the results."
        ),
    ] = False,
    language: Language = None,
    skip_intro: Annotated[
        bool, Option("--skip-intro", help="Leave out the instructions and the questions on them.")
    ] = False,
    out_of_order: Annotated[
        bool, Option("--out-of-order", help="Override the study's order of tasks. This is logged.")
    ] = False,
) -> None:
    """Run a session with a participant."""
    from belieflab.records import names
    from belieflab.records.design.answers import answers_of
    from belieflab.session.finding import experiment_type
    from belieflab.study.booking import book_new, book_resumed, choose_rig, earlier_sessions
    from belieflab.study.design.form import fill_in
    from belieflab.study.design.visits import due_visit
    from belieflab.study.folder import Study
    from belieflab.study.headers import remarks_on
    from belieflab.study.language import change_since_last, texts_for, texts_to_resume

    study = Study.of(data)
    experiment_type(experiment)
    if resume and (new_run or visit is not None):
        other = "--new-run" if new_run else "--visit"
        raise UserError(f"--resume and {other} exclude each other. Give one.")
    folder = study.data(data)
    participant = names.known_spelling(folder, names.clean_participant_id(participant))
    kind: Source = "pilot" if pilot else "human"
    is_new = new_run or visit is not None
    earlier = [] if is_new else earlier_sessions(folder, participant, experiment)
    if not resume and due_visit([one for one in earlier if one.header.source == kind]):
        earlier = []
    if resumed := _session_to_resume(earlier, participant, folder, resume, pilot):
        texts = texts_to_resume(resumed, study.root, language)
        booking = book_resumed(resumed, texts, warn)
        if config or overrides or condition or level or seed is not None:
            warn("A resumed session keeps the protocol, condition and seed that it began with.")
    else:
        protocol = study.protocol(experiment, config, overrides or ())
        for remark in remarks_on(protocol):
            warn(remark)
        texts = texts_for(study.root, experiment, language)
        levels = pairs(level, "--level")
        booking = book_new(
            folder, protocol, participant, kind, seed, condition, warn, out_of_order, levels, visit
        )
        booking = replace(booking, texts=texts)
        if not pilot and (change := change_since_last(folder, booking.header, texts)):
            warn(change)
    source = booking.header.source
    if pilot and source != "pilot":
        raise UserError(f"{booking.folder} is a real session. Resume it without --pilot.")
    if resumed and source == "pilot" and not pilot:
        raise UserError(
            f"{booking.folder} is a pilot, and would stay one. Add --pilot to go on with it, "
            "or use --new-run for a real session."
        )
    chosen_rig = choose_rig(study.file("rig.toml", rig), rig is not None, source)
    if can_ask() or answer or not pilot:
        known = answers_of(booking.folder, booking.header)
        ask, given = ask_in_terminal if can_ask() else None, pairs(answer, "--answer")
        answers = fill_in(study.settings().form, known, given, texts.language, ask)
        booking = replace(booking, answers=answers)
    resume_command = [f"belieflab run {experiment} --participant {quoted(participant)}"]
    resume_command += [
        f"{flag} {quoted(path)}" for flag, path in (("--data", data), ("--rig", rig)) if path
    ]
    resume_command.append("--pilot --resume" if pilot else "--resume")
    _run_sitting(booking, chosen_rig, not skip_intro, " ".join(resume_command))
    where = f" {quoted(data)}" if data else ""
    say(f"To see the results: belieflab analyze{where}{' --pilots' if pilot else ''}")


def _session_to_resume(
    earlier: list["Session"], participant: str, data: Path, resume: bool, pilot: bool
) -> "Session | None":
    """Decide what an ID that has been used before means: a resumption, or another run."""
    own = [s for s in reversed(earlier) if s.header.source in ("human", "pilot") and not s.finished]
    # Prefer the kind asked for, pilot or real. Otherwise an abandoned pilot would hide a real
    # session.
    unfinished = min(own, key=lambda s: (s.header.source == "pilot") != pilot, default=None)
    if resume and unfinished is None:
        from belieflab.records.session import readable_headers
        from belieflab.study.managing.choosing import renamed_to

        hint = "Use --new-run for another session." if earlier else "Check the ID and --data."
        hint = renamed_to(participant, readable_headers(data)[0].values()) or hint
        raise UserError(f"{participant} has no unfinished session in {data}. {hint}")
    if resume or not earlier:
        return unfinished
    last = unfinished or earlier[-1]
    kind = "session" if last.header.source == "human" else f"{last.header.source} session"
    found = (
        f"{participant} already has {'a finished' if last.finished else 'an unfinished'} {kind} "
        f"with {counted(len(last.trials), 'trial')}, {last.folder}."
    )
    if last.finished and last.header.visit and (last.header.source == "pilot") == pilot:
        raise UserError(f"{participant} has finished the last visit. To repeat one, add --visit N.")
    if (last.header.source == "pilot") != pilot:
        unfinished = None
    if can_ask():
        say(found)
        if unfinished and typer.confirm("Resume it?", default=True):
            return unfinished
        if typer.confirm("Is this the same person, and do you want to add a run?"):
            return None
    offer = "Add --resume to go on with it, or " if unfinished else "Use another ID, or add "
    raise UserError(f"{found} {offer}--new-run to start another run.")


def _run_sitting(booking: "Booking", rig: "Rig", instructions: bool, resume_command: str) -> None:
    """Run the sitting. However it ends, say what has been saved and how to go on."""
    from belieflab.records import names
    from belieflab.records.session import read_session
    from belieflab.records.table import table_is_due
    from belieflab.session.frame_loop import Stopped
    from belieflab.session.sitting import stop_reason
    from belieflab.study.design.describing import announcements
    from belieflab.study.design.visits import visit_count
    from belieflab.study.monitoring.terminal import Terminal
    from belieflab.study.running import hold_sitting

    header = booking.header
    # The condition is not printed, since the participant may see this terminal.
    visit = f", visit {header.visit} of {visit_count(header)}" if header.visit else ""
    version = header.protocol["version"]
    say(f"{header.participant}: run {header.run}{visit}, protocol version {version}.")
    for line in announcements(header):
        say(line)
    stop: BaseException | None = None
    before = _log_bytes(booking.folder)
    with closing(Terminal()) as terminal:
        try:
            hold_sitting(booking, rig, instructions, terminal)
        except (Exception, KeyboardInterrupt) as error:
            if isinstance(error, UserError) and _log_bytes(booking.folder) == before:
                raise  # The sitting has not begun.
            stop = error
        report = _report_quality(booking.folder)
    is_explained = isinstance(stop, Stopped | KeyboardInterrupt | OSError | UserError)
    if stop and not is_explained and not place_of_mistake(stop):
        sys.excepthook(type(stop), stop, stop.__traceback__)
    if stop and not names.holds_records(booking.folder):
        raise UserError(f"The session did not begin, because {stop_reason(stop)}.")
    session = read_session(booking.folder)
    valid = sum(trial.valid for trial in session.trials)
    saved = f"{counted(valid, 'trial is', 'trials are')} saved in {booking.folder}"
    if session.sittings and session.sittings[-1].checks.get("no_sound"):
        warn("There is no sound output, so this pilot was silent. A real session needs one.")
    if table_is_due(booking.folder):
        warn(
            f"{names.TABLE} could not be written. The log is whole, and 'belieflab tables' or "
            "the next analysis will make the table."
        )
    say(report)
    if stop and not session.finished:
        sys.exit(
            f"The session is unfinished, because {stop_reason(stop)}. {saved}. "
            f"To go on:\n  {resume_command}"
        )
    say(f"Finished. {saved}.")
    if header.visit and header.visit < visit_count(header):
        command = resume_command.removesuffix(" --resume")
        say(f"When {header.participant} comes back for visit {header.visit + 1}:\n  {command}")


def _report_quality(folder: Path) -> str:
    """Write the quality report and return only its path: the participant may see the terminal."""
    try:
        from belieflab.records.session import read_session
        from belieflab.study.monitoring.report import write_report

        return f"Quality report: {write_report(read_session(folder))[0]}"
    except Exception as error:
        return f"The quality report could not be made ({error}). 'belieflab quality' tries again."


def _log_bytes(folder: Path) -> int:
    from belieflab.records import names

    return sum(log.stat().st_size for log in folder.glob(names.LOG))
