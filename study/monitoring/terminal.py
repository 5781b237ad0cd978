"""Showing the experimenter's view without ever holding up a frame.

The stage only puts news into a queue. A thread of our own draws, and only when news has come,
which is between trials. If the terminal blocks, as Windows' does while text is selected in it,
that thread alone waits; if it fails, that thread alone ends. Nothing here reads a key.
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
    """Close it before printing anything else, and only once all is saved: that waits for it."""

    def __init__(self) -> None:
        self._thread: threading.Thread | None = None

    @contextmanager
    def showing(self, view: Callable[[], View], loop: FrameLoop) -> Iterator[None]:
        """Keep a view up to date with a stage's news, and wipe it at the end."""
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
    """Yield the view whenever it has caught up, so that a freed terminal jumps to the present."""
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
    """Where nothing can be redrawn, as in a file, write at each tenth and for each new alarm."""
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
    """A name from a protocol must not be able to steer the terminal."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
