"""Sessions that are booked and stored as a person's are, with a model at the keys."""

from contextlib import suppress
from pathlib import Path

from belieflab.records.folder.locks import claim
from belieflab.records.random_stream import RandomStream
from belieflab.records.session import read_session
from belieflab.records.writer import create_session
from belieflab.session.finding import experiment_of
from belieflab.session.runner import Runner
from belieflab.session.simulated import ObserverResponder
from belieflab.session.sitting import record_sitting
from belieflab.study.booking import book_new
from belieflab.study.folder import Study
from tests.support.commands import SHORT

SHORT_TASKS = {
    "puck-keyboard": SHORT,
    "s2afc": ["trials_per_chain=1", "practice_trials=0"],
    "moa": ["trials_per_role=1", "practice_trials=0"],
}


def enrol(participant, *overrides, data="data", task="puck-keyboard", source="human", **options):
    """Start a session as far as its header, and return the booking."""
    protocol = Study.of(Path(data)).protocol(task, None, overrides)
    options = {"seed": None, "condition": None, "warn": print} | options
    booking = book_new(Path(data), protocol, participant, source, **options)
    with claim(booking.folder):
        create_session(booking.folder, booking.header)
    return booking


def sit(folder, trials=None, **sitting):
    """Go on with a session to its end, or for some trials."""
    session = read_session(folder)
    experiment = experiment_of(session.header)
    observer = experiment.draw_observer({}, RandomStream(session.header.participant))
    with suppress(KeyboardInterrupt), record_sitting(session, **sitting) as (recorder, number):
        append, left = recorder.append, [trials]

        def append_until_stopped(event):
            if event.event == "trial" and left[0] is not None:
                if not left[0]:
                    raise KeyboardInterrupt
                left[0] -= 1
            append(event)

        recorder.append = append_until_stopped
        person = ObserverResponder(experiment, observer)
        Runner(experiment, session.presented).run(person, recorder, number)
    return folder


def take_part(participant, *overrides, task="puck-keyboard", trials=None, **options):
    options = {"seed": 1} | options
    booking = enrol(participant, *SHORT_TASKS[task], *overrides, task=task, **options)
    return sit(booking.folder, trials)


def contents(folder):
    """Return every file's bytes, but for locks."""
    files = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".lock")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}
