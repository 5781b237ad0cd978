"""Random numbers that are the same in every release.

Verifying and resuming a session need the very numbers that made it, which NumPy's generators do not
promise across releases. So the nth number of a stream is a hash of the stream's key and n. This is
part of the log's format, and a test pins its values.
"""

import json
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from hashlib import sha256
from itertools import accumulate, count
from math import exp
from statistics import NormalDist
from typing import TypeVar

ItemT = TypeVar("ItemT")
_BITS = 52


class RandomStream:
    """A stream of random numbers, determined by a key such as (seed, participant, phase, trial)."""

    def __init__(self, *key: str | int | None) -> None:
        self._key = key
        self._counter = count()

    def stream(self, *key: str | int | None) -> "RandomStream":
        """Return an independent stream, whatever has been drawn from this one."""
        return RandomStream(*self._key, *key)

    def uniform(self, low: float = 0.0, high: float = 1.0) -> float:
        """Draw from between two limits."""
        digest = sha256(json.dumps([self._key, next(self._counter)]).encode("ascii")).digest()
        whole = int.from_bytes(digest[:8], "big") >> (64 - _BITS)
        return low + (high - low) * (whole + 0.5) / 2**_BITS

    def normal(self, mean: float = 0.0, sd: float = 1.0) -> float:
        return mean + sd * NormalDist().inv_cdf(self.uniform())

    def log_normal(self, median: float, sigma: float) -> float:
        """Draw a value whose logarithm is normal."""
        return median * exp(self.normal(0.0, sigma))

    def choice(self, items: Sequence[ItemT], weights: Sequence[float] | None = None) -> ItemT:
        """Draw one item, each as likely as its weight."""
        edges = list(accumulate(weights or [1.0] * len(items)))
        return items[bisect_left(edges, self.uniform(0.0, edges[-1]))]

    def shuffled(self, items: Iterable[ItemT]) -> list[ItemT]:
        """Return the items in random order."""
        return sorted(items, key=lambda _: self.uniform())
