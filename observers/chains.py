"""Markov chains that a person's choices drive (Neupärtl 2022, section 3.2.3)."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray


def burn_in(chains: Sequence[NDArray[np.float64]]) -> int | None:
    """Return the first step by which every pair of chains has crossed, if there is one."""
    steps = []
    for first, second in combinations(chains, 2):
        length = min(len(first), len(second))
        above = np.sign(first[:length] - second[:length])
        crossed = np.nonzero(above * above[0] <= 0)[0]
        if not len(crossed):
            return None
        steps.append(int(crossed[0]))
    return max(steps, default=None)
