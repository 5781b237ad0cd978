"""Fits on a Dask cluster, in place of this PC's cores."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from threading import Lock
from typing import Any

from belieflab.analysis import cache
from belieflab.analysis.computing.own_code import portable, returned
from belieflab.analysis.computing.parallel import Failure
from belieflab.configs.errors import UserError
from belieflab.configs.plugins import study_in_use, use_study

_CONNECT_S = 5
_ONE_AT_A_TIME = Lock()


class OtherCode(UserError):
    """A worker would not give this PC's numbers."""


@contextmanager
def on_cluster(address: str | None, say: Callable[[str], None]) -> Iterator[None]:
    """Send the fits that are made inside this block to a scheduler, if one is named.

    Dask gives a lost worker's fits to the others. The cache stays on this PC.
    """
    if address is None:
        yield
        return
    try:
        from distributed import Client
    except ImportError as error:
        raise UserError(
            '--scheduler needs Dask. Install belieflab again with its extra: ".[cluster]".'
        ) from error
    try:
        client = Client(address, timeout=_CONNECT_S, set_as_default=False)
    except (OSError, ValueError, TypeError) as error:
        raise UserError(
            f"No Dask scheduler answers at {address} ({error}). Give the address that it printed, "
            "such as tcp://10.0.0.5:8786."
        ) from error
    with client, cache.elsewhere(partial(_spread, client)):
        workers = len(client.nthreads())
        waiting = "" if workers else " Waiting for the first."
        say(f"The cluster has {workers} workers.{waiting}")
        yield


def _spread(client: Any, calls: Sequence[Callable[[], Any]]) -> Iterator[Any]:
    from distributed.comm.core import CommClosedError

    waiting = [
        client.submit(_run, cache.CODE_VERSION, study_in_use(), portable(call), pure=False)
        for call in calls
    ][::-1]
    while waiting:
        try:
            # Letting go of the future frees the worker's copy.
            result = returned(waiting.pop().result())
        except OtherCode:
            raise
        except (CancelledError, CommClosedError) as error:
            raise UserError(
                "The link to the Dask scheduler was lost. The finished fits are kept: give the "
                "same command again to go on."
            ) from error
        except Exception as error:
            result = Failure(error)
        yield result


def _run(code_version: str, study: Path | None, call: Callable[[], Any]) -> Any:
    if code_version != cache.CODE_VERSION:
        raise OtherCode(
            "A Dask worker has another version of belieflab or of its numerical libraries. Install "
            "the same on every machine, with the same constraints file, and start the workers anew."
        )
    with _ONE_AT_A_TIME:  # Not every fit can share a process with another.
        use_study(study)
        return call()
