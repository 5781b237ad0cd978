"""Independent calls on all cores. One that fails does not stop the others."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from multiprocessing import get_context
from typing import TypeVar

from belieflab.analysis.computing.own_code import portable, returned
from belieflab.configs.plugins import place_of_mistake, study_in_use, use_study

ValueT = TypeVar("ValueT")
# Each process loads the scientific libraries anew, which takes seconds and about 200 MB.
_CALLS_PER_PROCESS = 6
_MOST_PROCESSES = 61  # The limit on Windows.


@dataclass(frozen=True)
class Failure:
    error: BaseException

    def __str__(self) -> str:
        place = place_of_mistake(self.error)
        where = f" in {place}" if place else ""
        return f"the fit failed{where} ({type(self.error).__name__}: {self.error})"


def in_threads(calls: Sequence[Callable[[], ValueT]]) -> Iterator[ValueT | Failure]:
    """Yield each call's result in order. For nutpie and NumPy, which let other threads run.

    Threads share one compiled model, and see the caller's cache.
    """
    pool = ThreadPoolExecutor(os.cpu_count())
    yield from _results(pool, [pool.submit(copy_context().run, call) for call in calls])


def in_processes(
    calls: Sequence[Callable[[], ValueT]],
    most: int = _MOST_PROCESSES,
    calls_per_process: int = _CALLS_PER_PROCESS,
) -> Iterator[ValueT | Failure]:
    """Yield each call's result in order. For work in Python itself, such as drawing.

    Workers start by spawn on every system, as they must on Windows.
    Calls that are too few to repay that run in this process, one at a time.
    """
    workers = min(os.cpu_count() or 1, most, len(calls) // calls_per_process)
    if workers <= 1:
        thread = ThreadPoolExecutor(1)
        yield from _results(thread, [thread.submit(call) for call in calls])
        return
    pool = ProcessPoolExecutor(workers, get_context("spawn"), use_study, (study_in_use(),))
    for result in _results(pool, [pool.submit(portable(call)) for call in calls]):
        yield result if isinstance(result, Failure) else returned(result)


def _results(pool: Executor, futures: list[Future[ValueT]]) -> Iterator[ValueT | Failure]:
    try:
        for future in futures:
            error = future.exception()
            yield future.result() if error is None else Failure(error)
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C waits only for the calls that have begun.
