"""One sitting: its start and its end in the log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.plugins import place_of_mistake
from belieflab.records import provenance
from belieflab.records.schema import Sitting
from belieflab.records.session import Session
from belieflab.records.writer import Recorder
from belieflab.session.frame_loop import Stopped


@contextmanager
def record_sitting(session: Session, **details: Any) -> Iterator[tuple[Recorder, int]]:
    """Open a claimed session's log for its next sitting, and log why if that ends early."""
    number = len(session.sittings) + 1
    recorder = Recorder(session, durable=session.header.source != "simulated")
    reason = None
    try:
        versions = provenance.software_versions()
        recorder.append(
            Sitting(sitting=number, started=provenance.now(), versions=versions, **details)
        )
        yield recorder, number
    except BaseException as error:
        reason = stop_reason(error)
        raise
    finally:
        recorder.close(reason)


def stop_reason(error: BaseException) -> str:
    """Put in words why a sitting ended early."""
    if isinstance(error, KeyboardInterrupt):
        return "Ctrl-C was pressed"
    if isinstance(error, OSError):
        return f"a file could not be written ({error.strerror or error})"
    if isinstance(error, Stopped | UserError):
        return str(error).rstrip(".")
    if place := place_of_mistake(error):
        return f"of a mistake in {place}: {type(error).__name__}: {error}".rstrip(".")
    return f"there was an unexpected error ({type(error).__name__}: {error})"
