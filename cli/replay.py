"""``belieflab replay``"""

from functools import cache
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from belieflab.cli.console import progress, say, warn
from belieflab.configs.errors import UserError
from belieflab.configs.words import counted


def replay(
    session: Annotated[
        Path, Argument(help="A session's folder. --verify takes a data folder too.")
    ],
    verify: Annotated[
        bool,
        Option(
            "--verify", help="Check the files against the protocol and the seed. Opens no window."
        ),
    ] = False,
    video: Annotated[Path | None, Option(metavar="FILE", help="Write an .mp4 file.")] = None,
    trial: Annotated[
        int | None, Option(metavar="N", help="Only the Nth trial of the session, or of --phase.")
    ] = None,
    phase: Annotated[str | None, Option(metavar="NAME", help="Only this phase.")] = None,
    speed: Annotated[
        float, Option(metavar="X", help="The speed of playing: 2 is twice as fast.")
    ] = 1.0,
) -> None:
    """Show a session again, write it to a video, or verify it."""
    from belieflab.records.session import read_session, session_folders
    from belieflab.session.finding import experiment_type
    from belieflab.session.frontends.video import write_video
    from belieflab.session.player import MAX_SPEED, MIN_SPEED, play_in_window
    from belieflab.session.replay import session_clips
    from belieflab.session.source_copies import changed_code_remark
    from belieflab.study.folder import Study

    if not MIN_SPEED <= speed <= MAX_SPEED:
        raise UserError(f"--speed must be from {MIN_SPEED:g} to {MAX_SPEED:g}: got {speed:g}.")
    folders = session_folders(session)
    Study.of(session)
    if verify:
        _verify_all(folders)
        if video is None:
            return
    if len(folders) > 1:
        raise UserError(f"{session} holds {len(folders)} sessions. Name one, such as {folders[0]}.")
    logged = read_session(folders[0])
    clips = session_clips(logged, trial, phase)
    if remark := changed_code_remark(experiment_type(logged.header.experiment), logged):
        warn(remark)
    if video is None:
        play_in_window(clips, speed)
    else:
        write_video(progress(clips, "Writing trials to the video", len(clips)), video, speed)
        say(f"Wrote {video}")


def _verify_all(folders: list[Path]) -> None:
    """Verify each session, whatever has become of those before it."""
    from belieflab.records.names import data_folder
    from belieflab.records.notes import read_notes
    from belieflab.session.verify import verify

    notes_in, failed = cache(read_notes), 0
    for folder in folders:
        notes = notes_in(data_folder(folder))
        try:
            say(verify(folder, notes))
        except (UserError, OSError) as error:
            say(f"FAILED {folder}: {error}")
            failed += 1
    if failed:
        raise UserError(f"{failed} of {counted(len(folders), 'session')} did not verify.")
