"""One sitting: its start and its end in the log, and for a person the window and its checks."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Any

from belieflab.configs.errors import UserError
from belieflab.configs.rig import Rig
from belieflab.experiments.frontends.screen import ScreenFrontend
from belieflab.experiments.scene import Scene, page
from belieflab.experiments.stage import Stage, Stopped
from belieflab.hardware import screen_checks
from belieflab.hardware.keyboard import Keyboard
from belieflab.hardware.window import Window
from belieflab.records import provenance
from belieflab.records.schema import Sitting
from belieflab.records.session import Session
from belieflab.records.writer import Recorder

UNSYNCED_FRAME_S = 1 / 120


@dataclass(frozen=True)
class CheckedStage:
    stage: Stage
    checks: dict[str, Any]


@contextmanager
def open_stage(
    rig: Rig, greeting: str, slow_scenes: Iterable[Scene] = ()
) -> Iterator[CheckedStage]:
    """Open the window and the keyboard, and test both before anything is recorded."""
    with (
        closing(Window(rig.screen)) as window,
        closing(Keyboard(key for _, key in rig.keys)) as keyboard,
    ):
        screen_checks.check_size(window.size_px, rig.screen)
        refresh_hz = screen_checks.measure_refresh(window.flip)
        if rig.screen.check_refresh:
            screen_checks.check_refresh(refresh_hz, rig.screen)
        if not screen_checks.refresh_matches(refresh_hz, rig.screen):
            window.min_frame_s = UNSYNCED_FRAME_S
        stage = Stage(ScreenFrontend(window, rig.screen), keyboard, rig.keys)
        for scene in slow_scenes:
            stage.frontend.prepare(scene)
        stage.test_key(page("Ready?", greeting, f"Tap {rig.keys.respond.upper()} to begin."))
        checks = {
            "window_px": window.size_px,
            "refresh_hz": refresh_hz,
            "refresh_waived": not rig.screen.check_refresh,
        }
        yield CheckedStage(stage, checks)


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
        return str(error)
    return f"there was an unexpected error ({type(error).__name__}: {error})"
