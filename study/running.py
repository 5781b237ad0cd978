"""Running a session with a person."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.hardware.speaker import SilentSpeaker
from belieflab.records import names
from belieflab.records.folder.locks import claim
from belieflab.records.folder.rig_checks import saved_check
from belieflab.records.motion.streams import Streams
from belieflab.records.session import Session, read_session
from belieflab.records.writer import check_free_space, create_session
from belieflab.session.design.schedule import session_outline
from belieflab.session.experiment import Step
from belieflab.session.finding import experiment_of
from belieflab.session.frame_loop import FrameLoop, Interrupted, Stopped
from belieflab.session.markers.marker_sender import open_marker_outputs
from belieflab.session.markers.receivers import sending_markers, wait_for_recorder
from belieflab.session.pages.text_checks import check_texts
from belieflab.session.pages.wording import Wording
from belieflab.session.person import Person
from belieflab.session.runner import AnyExperiment, Mismatch, Runner, check_same_columns
from belieflab.session.scenes.scene import Clip
from belieflab.session.setup import LocalDevices, Needs, open_frame_loop
from belieflab.session.sitting import record_sitting
from belieflab.session.source_copies import (
    code_changed_since,
    code_checksums,
    noting_changed_source,
    source_checksums,
    store_sources,
)
from belieflab.session.streaming import streaming
from belieflab.study.booking import Booking
from belieflab.study.design.form import store_answers
from belieflab.study.monitoring.terminal import Terminal
from belieflab.study.monitoring.view import View

_END_PAGE_S = 2.0


def needs_of(experiment: AnyExperiment, rig: Rig) -> Needs:
    """Refuse a rig that will not do, or return what the frame loop must have."""
    needs = []
    for at_level in experiment.at_each_level():
        at_level.check_rig(rig)
        needs.append(at_level.rig_needs(rig))
    return replace(
        needs[0],
        slow_scenes=[scene for one in needs for scene in one.slow_scenes],
        keys=frozenset(key for one in needs for key in one.keys),
        sound=any(one.sound for one in needs),
    )


def hold_sitting(
    booking: Booking,
    rig: Rig,
    instructions: bool,
    terminal: Terminal,
    local_devices: LocalDevices | None = None,
) -> None:
    """Run a booked session to its end. Whatever stops it earlier is logged, and raised again."""
    experiment = experiment_of(booking.header, booking.texts)
    with noting_changed_source(type(experiment), booking.header):
        steps, devices = session_outline(experiment), experiment.protocol.devices()
    check_texts(steps, Wording(rig.keys, devices, experiment.texts))
    watch = watching(steps, rig, terminal)
    with claim(booking.folder):
        sit(booking, rig, instructions, local_devices or LocalDevices(), Person, watch)


def watching(
    steps: Sequence[Step], rig: Rig, terminal: Terminal
) -> Callable[[Session, FrameLoop], AbstractContextManager[None]]:
    """Return what shows the experimenter's view during a sitting."""
    if rig.private_terminal:  # Its view tests for a trend. A later import would drop frames.
        import scipy.stats  # noqa: F401

    return lambda session, loop: terminal.showing(
        lambda: View(session, steps, loop.devices, rig.private_terminal),
        loop,
        own_process=loop.devices.headset is not None,
    )


def sit(
    booking: Booking,
    rig: Rig,
    instructions: bool,
    local_devices: LocalDevices,
    person: Callable[[AnyExperiment, FrameLoop, Streams, bool], Person],
    watch: Callable[[Session, FrameLoop], AbstractContextManager[None]] = lambda *_: nullcontext(),
) -> None:
    """Run one sitting of a session whose folder is locked. ``person`` makes the responder."""
    folder, header = booking.folder, booking.header
    experiment = experiment_of(header, booking.texts)
    for at_level in experiment.at_each_level():
        at_level.read_files_from(folder)
    free_mb = check_free_space(folder, experiment.protocol.devices())
    try:
        check_same_columns(experiment, header)
        runner = Runner(experiment, () if booking.new else _unfinished(folder).presented)
    except Mismatch as error:
        raise UserError(f"{folder} cannot be resumed. {error} Use --new-run.") from error
    texts = experiment.texts
    greeting = texts("ready", participant=header.participant)
    needs, noted = needs_of(experiment, rig), _changed_task(experiment)
    if header.source == "pilot":
        greeting += " (pilot)"
        if needs.sound:
            try:
                speaker = local_devices.speaker()
            except UserError:
                speaker, noted["no_sound"] = SilentSpeaker(), True
                greeting += "\n\nThere is no sound output, so this pilot is silent."
            local_devices = replace(local_devices, speaker=lambda: speaker)
    if not booking.new:
        greeting += f"\n\n{texts('ready_again')}"
    with (
        open_marker_outputs(rig, local_devices.clock) as marker_outputs,
        open_frame_loop(rig, needs, local_devices, greeting) as checked,
    ):
        wait_for_recorder(checked.loop, marker_outputs)
        loop, rig_values = checked.loop, rig.model_dump(mode="json")
        checks = checked.checks | _align(experiment, loop) | {"free_mb": free_mb} | noted
        if (full := saved_check(names.data_folder(folder), header.experiment, rig)) is not None:
            checks["full_check"] = full
        if booking.new:
            loop.run_in_background(
                lambda: create_session(folder, header.model_copy(update={"rig": rig_values}))
            )
        loop.run_in_background(lambda: store_answers(folder, booking.answers))
        for at_level in experiment.at_each_level():
            loop.run_in_background(partial(at_level.store_files, folder))
        loop.run_in_background(lambda: store_sources(type(experiment), folder))
        session = loop.run_in_background(lambda: read_session(folder))
        with suppress(OSError):  # It would be out of date, should this sitting be killed.
            (folder / names.QUALITY).unlink(missing_ok=True)
        shown = {"instructions_shown": instructions, "texts": texts.model_dump(mode="json")}
        with (
            watch(session, loop),
            record_sitting(session, rig=rig_values, checks=checks, **shown) as (recorder, number),
            streaming(loop, folder, number) as streams,
            sending_markers(loop, marker_outputs, number, recorder.append),
        ):
            loop.log = recorder.append
            runner.run(person(experiment, loop, streams, instructions), recorder, number)
        loop.log, loop.realign = lambda _: None, None
        with suppress(Interrupted, Stopped):
            loop.play(Clip.still(loop.wording.page("end", ""), _END_PAGE_S))


def _changed_task(experiment: AnyExperiment) -> dict[str, Any]:
    """Return what a sitting logs if its code is not what the session began with."""
    if not code_changed_since(task := type(experiment), experiment.header):
        return {}
    return {"changed_task": {"code": code_checksums(task), "sources": source_checksums(task)}}


def _align(experiment: AnyExperiment, loop: FrameLoop) -> dict[str, Any]:
    """Align the virtual room with the real one, now and whenever the VR origin moves."""
    if (headset := loop.devices.headset) is None:
        return {}

    def align() -> dict[str, Any]:
        while True:
            headset.origin_moved = False
            found = experiment.align(loop)
            if not headset.origin_moved:
                return found

    found = align()
    loop.realign = align
    return found


def _unfinished(folder: Path) -> Session:
    """Read a session under its lock: another process may have finished it since the booking."""
    session = read_session(folder)
    if session.finished:
        raise UserError(f"{folder} is finished. Use --new-run for another session.")
    return session
