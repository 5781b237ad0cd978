"""Fits kept on disk, each under a digest of its inputs and of the code that made it.

    FOLDER/sub-<id>/    all that was computed from that participant's trials alone
    FOLDER/group/       all that was computed from several people's

A fit has one file, which the next version of that fit replaces. Nothing is kept outside
``with caching(folder)``.
"""

import io
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path
from typing import Any, Generic, TypeVar
from urllib.parse import quote

import numpy as np

from belieflab.analysis.computing.packing import Arrays, fingerprint, pack, unpack
from belieflab.analysis.computing.parallel import Failure, in_threads
from belieflab.analysis.results import Progress, no_progress
from belieflab.records.output import delete_file, write_whole

ValueT = TypeVar("ValueT")
_GROUP = "group"
_FIT_FILE = re.compile(r"[0-9a-f]{16}\.npz|\.[0-9a-f]{16}\.npz\.partial")
_OUR_CODE = ("analysis", "configs", "observers", "physics", "records", "study")
_LIBRARIES = ("numpy", "scipy", "pandas", "matplotlib", "pymc", "pytensor", "numba", "nutpie")
_folder: ContextVar[Path | None] = ContextVar("cache", default=None)
Spread = Callable[[Sequence[Callable[[], Any]]], Iterator[Any]]
"""Makes calls, and yields each one's result or ``Failure`` in order."""
_part: ContextVar[str] = ContextVar("part", default="")
_elsewhere: ContextVar[Spread | None] = ContextVar("elsewhere", default=None)


def source_digest(*packages: str) -> str:
    """Return a digest of the code and the defaults in some of belieflab's top folders."""
    roots = [Path(str(files(f"belieflab.{name}"))) for name in packages]
    paths = [path for root in roots for path in sorted(root.rglob("*"))]
    return fingerprint([path.read_bytes() for path in paths if path.suffix in (".py", ".toml")])


# Read on import: in a notebook, the files may change later while the old code goes on running.
CODE_VERSION = fingerprint([source_digest(*_OUR_CODE), [version(name) for name in _LIBRARIES]])


@dataclass(frozen=True)
class Job(Generic[ValueT]):
    """A call whose result follows from its code and its arguments alone.

    The result is made of numbers, text, arrays, lists, tuples, dicts, dataclasses, tables and
    InferenceData. A kept result is dropped when the arguments change, or belieflab, or a lab's own
    function, or anything that it uses, or any Python file beside it in the study's folder.

    Examples
    --------
    >>> run_jobs([Job("P01", ("mean",), partial(max, 1.0, 1.5))])
    [1.5]
    """

    participant: str | None
    """None for a group."""
    name: tuple[str, ...]
    """Tells this fit from the participant's others."""
    call: partial[ValueT]
    inputs: Any = None
    """What decides the result, where that is less to hash than the arguments."""

    def key(self) -> str:
        call = self.call if self.inputs is None else partial(self.call.func, self.inputs)
        return fingerprint([CODE_VERSION, call])


def caching(folder: str | Path) -> AbstractContextManager[None]:
    """Keep the fits that are made inside this block, and use those that are there."""
    return _setting(_folder, Path(folder))


def for_part(label: str) -> AbstractContextManager[None]:
    """Keep this block's fits apart from those of the same name for other parts of the data."""
    return _setting(_part, label)


def elsewhere(spread: Spread | None) -> AbstractContextManager[None]:
    """Make the fits of this block in another place, such as a cluster, or with None on this PC."""
    return _setting(_elsewhere, spread)


def run_jobs(
    jobs: Sequence[Job[ValueT]],
    progress: Progress = no_progress,
    label: str = "Fitting",
    spread: Spread = in_threads,
) -> list[ValueT | Failure]:
    """Return each job's result: from the cache, or else computed on all cores and kept.

    A failure is never kept, so the next run tries again.
    """
    keys = [_key(job) for job in jobs]
    results = [_load(job, key) for job, key in zip(jobs, keys, strict=True)]
    if due := [index for index, result in enumerate(results) if result is None]:
        spread = _elsewhere.get() or spread
        fresh = progress(spread([jobs[index].call for index in due]), label, len(due))
        for index, result in zip(due, fresh, strict=True):
            results[index] = result
            if not isinstance(result, Failure):
                _store(jobs[index], keys[index], result)
    return results


def run_job(job: Job[ValueT]) -> ValueT:
    """Return one result from the cache, or else compute it here and keep it. Errors are raised."""
    if (result := _load(job, key := _key(job))) is None:
        _store(job, key, result := job.call())
    return result


def forget(folder: str | Path, participant: str) -> None:
    """Delete all that a cache holds of a participant, their pilots and the group's results too."""
    # The person's folder goes last, as it tells that the group's results hold them.
    _remove(Path(folder, _GROUP), folder_of(Path(folder), participant))


def keep_only(folder: Path, participants: Iterable[str]) -> None:
    """Forget everyone else."""
    homes = {folder_of(folder, participant) for participant in participants}
    if gone := set(folder.glob("sub-*")) - homes:
        _remove(folder / _GROUP, *gone)


def folder_of(folder: Path, participant: str | None) -> Path:
    """Return where a cache keeps a participant's fits, or with None the group's."""
    if participant is None:
        return folder / _GROUP
    name = participant.removesuffix(" (pilot)").casefold()
    return folder / f"sub-{''.join(c if c.isalnum() else quote(c, safe='') for c in name)}"


def cached_files(folder: Path) -> list[Path]:
    """List the fits in a cache, or in one of its folders. Their names tell them from others."""
    return [path for path in folder.rglob("*") if _FIT_FILE.fullmatch(path.name)]


@contextmanager
def _setting(variable: ContextVar[Any], value: Any) -> Iterator[None]:
    token = variable.set(value)
    try:
        yield
    finally:
        variable.reset(token)


def _remove(*folders: Path) -> None:
    for folder in folders:
        for path in cached_files(folder):
            delete_file(path)
        with suppress(OSError):
            folder.rmdir()


def _file(folder: Path, job: Job[Any]) -> Path:
    name = fingerprint([job.participant, job.name, _part.get()])[:16]
    return folder_of(folder, job.participant) / f"{name}.npz"


def _key(job: Job[Any]) -> str:
    """It is taken before the call, which might change what it is made from."""
    return job.key() if _folder.get() else ""


def _load(job: Job[Any], key: str) -> Any:
    if (folder := _folder.get()) is None:
        return None
    # A file that is missing, cut or altered is a fit to make again. Its checksums reveal damage,
    # which NumPy and zipfile report with errors of many kinds.
    with (
        suppress(Exception),
        np.load(io.BytesIO(_file(folder, job).read_bytes()), allow_pickle=False) as stored,
    ):
        stored_key, count, tree = json.loads(stored["index"].tobytes())
        if stored_key == key:
            return unpack(tree, [stored[f"arr_{index}"] for index in range(count)])
    return None


def _store(job: Job[ValueT], key: str, result: ValueT) -> None:
    if (folder := _folder.get()) is None:
        return
    arrays: Arrays = []
    tree = pack(result, arrays)
    index = json.dumps([key, len(arrays), tree]).encode("ascii")
    np.savez(content := io.BytesIO(), *arrays, index=np.frombuffer(index, np.uint8))
    path = _file(folder, job)
    path.parent.mkdir(parents=True, exist_ok=True)
    write_whole(path, content.getvalue())
