"""Showing the experimenter's view in the terminal, without ever delaying a frame.

The frame loop only puts status updates into a queue, between trials. A background thread draws
them. If the terminal blocks, as on Windows while text is selected in it, only that thread waits; if
it fails, only that thread ends. Nothing here reads a key.

Drawing takes some milliseconds. Beside a headset, whose frames go on between trials, the thread
therefore only words the view, and a process draws it.
"""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from queue import SimpleQueue
from typing import TYPE_CHECKING, Any, TextIO

from rich.console import Console
from rich.live import Live
from rich.table import Column, Table
from rich.text import Text

from belieflab.hardware.processes import Worker

if TYPE_CHECKING:  # The drawing process needs none of these slow imports.
    from belieflab.session.frame_loop import FrameLoop, StatusUpdate
    from belieflab.study.monitoring.view import View

_Queue = SimpleQueue[tuple["StatusUpdate", float] | None]
_Line = tuple[str, str, bool]
"""A label, its text, and whether that is an alarm."""
_State = tuple[float, list[_Line]]
"""The share of the trials that are done, and the view's lines."""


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
    def showing(
        self, view: Callable[[], "View"], loop: "FrameLoop", own_process: bool = False
    ) -> Iterator[None]:
        """Keep a view up to date with the frame loop's status, and erase it at the end."""
        queue: _Queue = SimpleQueue()

        def draw() -> None:
            with suppress(Exception):
                (_draw_in_process if own_process else _draw)(_states(view(), queue))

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


def _states(view: "View", queue: _Queue) -> Iterator[_State]:
    """Yield the view whenever the queue is empty, so that a blocked terminal skips old updates."""

    def state() -> _State:
        lines = view.lines(datetime.now())
        return view.share_done, [(line.label, line.text, line.alarm) for line in lines]

    yield state()
    while (item := queue.get()) is not None:
        view.take(*item)
        if queue.empty():
            yield state()
    yield state()


def _draw_in_process(states: Iterator[_State]) -> None:
    worker = Worker("terminal", _draw_received)
    try:
        for state in states:
            worker.pipe.send(state)
    finally:
        worker.finish()


def _draw_received(pipe: Any) -> None:
    with suppress(Exception):  # It ends with the pipe, or with the terminal.
        _draw(iter(pipe.recv, None))


def _draw(states: Iterator[_State]) -> None:
    with own_stderr() as file:
        console = Console(file=file, markup=False, highlight=False, emoji=False)
        (_redraw if console.is_interactive else _print_at_intervals)(states, console)


def _redraw(states: Iterator[_State], console: Console) -> None:
    own = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Live(console=console, transient=True, **own) as live:  # type: ignore[arg-type]
        console.show_cursor()  # Else a killed session would leave the terminal without one.
        for _, lines in states:
            live.update(_as_table(lines), refresh=True)


def _print_at_intervals(states: Iterator[_State], console: Console) -> None:
    """For a file: print the view after each tenth of the trials, and when the alarms change."""
    console.width = 100_000  # Lines in a file are not wrapped.
    written = None
    for share_done, lines in states:
        state = int(10 * share_done), [label for label, _, alarm in lines if alarm]
        if state != written:
            console.print(_as_table(lines), "")
            written = state


def _as_table(lines: list[_Line]) -> Table:
    table = Table.grid(Column(width=1), Column(width=10), Column(overflow="fold"), padding=(0, 1))
    for label, text, alarm in lines:
        mark, style = ("!", "bold red") if alarm else ("", None)
        table.add_row(mark, label, Text(_printable(text)), style=style)
    return table


def _printable(text: str) -> str:
    """Replace control characters, so that a name from a protocol cannot send terminal commands."""
    return "".join(letter if letter.isprintable() else "?" for letter in text)
