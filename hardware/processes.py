"""Work beside the frames. A process of its own does not share their interpreter lock."""

import os
import select
import signal
import sys
import threading
from collections.abc import Callable, Iterable
from contextlib import closing, suppress
from multiprocessing import get_context, parent_process
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from belieflab.configs.plugins import study_in_use, use_study

ResultT = TypeVar("ResultT")
PIPE_CLOSED = (EOFError, OSError)
_THREAD_END_S = 1.0
_LONGEST_CALL_S = 20.0


class Worker:
    """Runs ``serve(pipe, *arguments)``, where ``pipe`` is the other end of this one's.

    A process ends with its parent, however that ends. Without ``own_process`` a thread runs the
    same function, as it must on a simulated clock, which no other process can read.
    """

    def __init__(
        self, name: str, serve: Callable[..., None], *arguments: Any, own_process: bool = True
    ) -> None:
        context = get_context("spawn")  # As on Windows, so that all systems behave alike.
        self.pipe, theirs = context.Pipe()
        given = (serve, theirs, *arguments)
        self._runner: BaseProcess | threading.Thread
        if own_process:
            self._runner = context.Process(target=_as_process, args=given, name=name, daemon=True)
            with theirs:
                self._runner.start()
        else:
            self._runner = threading.Thread(target=_serve, args=given, name=name, daemon=True)
            self._runner.start()

    def has_message(self, wait_s: float) -> bool:
        """Tell whether ``recv`` would return. This is quick enough to ask several times a frame."""
        if sys.platform == "win32":
            return self.pipe.poll(wait_s)
        return bool(select.select([self.pipe], [], [], wait_s)[0])  # poll builds a selector first.

    def finish(self) -> None:
        """Close the pipe, and wait until the function has returned."""
        self.pipe.close()
        self._runner.join()

    def close(self) -> None:
        """Stop at once."""
        self.pipe.close()
        if isinstance(self._runner, BaseProcess):
            self._runner.kill()
        self._runner.join(_THREAD_END_S)


class ComputingProcess:
    """Calls functions in another process. Should that fail, they are called here from then on."""

    def __init__(self, functions: Iterable[Callable[..., Any]]) -> None:
        """The process imports the functions' modules now, so that the first call is quick."""
        self._worker = Worker("computing", _compute, study_in_use())
        with suppress(*PIPE_CLOSED):
            self._worker.pipe.send(tuple(functions))

    def call(self, task: Callable[[], ResultT]) -> ResultT:
        """Return the result of a task that can be pickled, and that changes nothing."""
        pipe = self._worker.pipe
        with suppress(*PIPE_CLOSED):
            pipe.send(task)
            if pipe.poll(_LONGEST_CALL_S):
                result: ResultT = pipe.recv()
                return result
        self.close()
        return task()

    def close(self) -> None:
        self._worker.close()


def _compute(pipe: Any, study: Path | None) -> None:
    use_study(study)
    with suppress(Exception):  # The parent repeats a task that failed, and so meets its error.
        pipe.recv()
        while True:
            pipe.send(pipe.recv()())


def _serve(serve: Callable[..., None], pipe: Any, *arguments: Any) -> None:
    with closing(pipe), suppress(*PIPE_CLOSED):
        serve(pipe, *arguments)


def _as_process(*given: Any) -> None:
    def end_with_parent() -> None:
        parent = parent_process()
        assert parent
        parent.join()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which then ends this.
    threading.Thread(target=end_with_parent, daemon=True).start()
    _serve(*given)
