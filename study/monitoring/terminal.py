"""Showing the experimenter's view in the terminal, without ever delaying a frame.

The frame loop only puts status updates into a queue, between trials. A background thread draws
them. If the terminal blocks, as on Windows while text is selected in it, only that thread waits; if
it fails, only that thread ends. Nothing here reads a key.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from queue import SimpleQueue
from typing import TextIO

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from belieflab.session.frame_loop import FrameLoop, StatusUpdate
from belieflab.study.monitoring.view import StatusLine, View

_Queue = SimpleQueue[tuple[StatusUpdate, float] | None]


def own_stderr() -> TextIO:
    """Open the terminal afresh: a thread that blocks must not hold the lock of ``sys.stderr``."""
    stream = sys.stderr
    return open(stream.fileno(), "w", encoding=stream.encoding, errors="replace", closefd=False)


class Terminal:
    """Draws the experimenter's view on a background thread.

    Close it before printing anything else, but only once the data are saved: closing waits for the
    thread, which a blocked terminal holds up.
    """

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None

    @contextmanager
    def showing(self, view: Callable[[], View], loop: FrameLoop) -> Iterator[None]:
        """Keep a view up to date with the frame loop's status, and erase it at the end."""
        queue: _Queue = SimpleQueue()

        def draw() -> None:
            with suppress(Exception), own_stderr() as file:
                console = Console(file=file, markup=False, highlight=False, emoji=False)
                (_redraw if console.is_interactive else _print_at_intervals)(
                    _states(view(), queue), console
                )

        self._thread = threading.Thread(target=draw, name="experimenter's view", daemon=True)
        self._thread.start()
        loop.tell = lambda update: queue.put((update, loop.now()))
        try:
            yield
        finally:
            loop.tell = lambda _: None
            queue.put(None)

    def close(self) -> None:
        if self._thread is not None:
            self._thread.join()


def _states(view: View, queue: _Queue) -> Iterator[View]:
    """Yield the view whenever the queue is empty, so that a blocked terminal skips old updates."""
    yield view
    while (item := queue.get()) is not None:
        view.take(*item)
        if queue.empty():
            yield view
    yield view


def _redraw(states: Iterator[View], console: Console) -> None:
    own = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Live(console=console, transient=True, **own) as live:  # type: ignore[arg-type]
        console.show_cursor()  # Else a killed session would leave the terminal without one.
        for view in states:
            live.update(_as_table(view.lines(datetime.now())), refresh=True)


def _print_at_intervals(states: Iterator[View], console: Console) -> None:
    """For a file: print the view after each tenth of the trials, and when the alarms change."""
    console.width = 100_000  # Lines in a file are not wrapped.
    written = None
    for view in states:
        lines = view.lines(datetime.now())
        state = int(10 * view.share_done), [line.label for line in lines if line.alarm]
        if state != written:
            console.print(_as_table(lines), "")
            written = state


def _as_table(lines: list[StatusLine]) -> Table:
    table = Table.grid(Column(width=1), Column(width=10), Column(overflow="fold"), padding=(0, 1))
    for line in lines:
        mark, style = ("!", "bold red") if line.alarm else ("", None)
        table.add_row(mark, line.label, Text(_printable(line.text)), style=style)
    return table


def _printable(text: str) -> str:
    """Replace control characters, so that a name from a protocol cannot send terminal commands."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
