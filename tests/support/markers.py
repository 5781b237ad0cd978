"""A trigger box's end of a pseudo-terminal, and a task that has every kind of marker."""

import os
import select
import threading
import time
from pathlib import Path

from belieflab.session.task import Disc, Ring
from tests.support import own_tasks
from tests.support.own_tasks import Participant

TASK = """
from belieflab.session.steps.key_steps import LeadIn

class Flash(Task):
    class Settings(Protocol):
        trials: int = 3

    class Columns(Trial):
        side: str = column("The choice.")
        held_s: float = column("The hold.")

    def trial(self):
        yield LeadIn(Cross(), 0.1)
        yield Show(Cross(), 0.1)
        choice = yield WaitForChoice(Disc(0.1), {"f": "left", "j": "right"})
        hold = yield WaitForHold(Ring(0.1))
        return {"side": choice.choice, "held_s": hold.held_s}

    def feedback(self, trial):
        yield Show(Cross(), 0.1)
"""
TRIAL_LABELS = [
    *("lead-in", "onset/1", "onset/2", "response/2", "onset/3", "response/1", "release/1"),
    *("feedback/1", "feedback/2"),  # The last is the blank screen between trials.
]
TRIAL_CODES = [50, 1, 2, 72, 3, 71, 81, 51, 52]
ONE_RIG = own_tasks.RIG


def answering(before_trial=lambda number: None):
    def script(person):
        for number in range(1, 9):
            yield from person.see(Disc)
            before_trial(number)
            yield from person.tap("x", "j")
            yield from person.wait(0.1)
            assert Ring in map(type, person.frames[-1].stimuli)
            yield from person.tap("space", seconds=0.2)

    return script


class Unhurried(Participant):
    """Lets real time pass in each frame, as threads and other programs need."""

    def next_frame(self):
        time.sleep(0.002)
        super().next_frame()


def ask_for_markers(patch, settings):
    patch.setattr(own_tasks, "RIG", f"{ONE_RIG}[markers]\n{settings}\n")


class Box:
    """Its port keeps one name however often it is plugged in, as a USB port does."""

    def __init__(self):
        self.port, self.arrivals = str(Path("trigger-box").resolve()), []
        self.settings = f'serial_port = "{self.port}"\npulse_s = 0.001'
        self.plug_in()

    @property
    def received(self):
        return [byte for byte, _ in self.arrivals]

    def plug_in(self):
        self._ours, self._theirs = os.openpty()
        Path(self.port).symlink_to(os.ttyname(self._theirs))
        self._unplugged = threading.Event()
        self._thread = threading.Thread(target=self._listen, daemon=True)
        self._thread.start()

    def unplug(self):
        if not self._unplugged.is_set():
            self._unplugged.set()
            self._thread.join()
            Path(self.port).unlink()
            os.close(self._ours)
            os.close(self._theirs)

    close = unplug

    def _listen(self):
        while (ready := select.select([self._ours], [], [], 0.05)[0]) or (
            not self._unplugged.is_set()
        ):
            if ready:
                self.arrivals += [(byte, time.monotonic()) for byte in os.read(self._ours, 100)]


def with_resets(codes):
    """Return the bytes for some codes: the lines are cleared at first, and after each code."""
    return [0, *(byte for code in codes for byte in (code, 0))]
