"""Simulating many studies of each kind of people, and counting the verdicts."""

import argparse
import time
import zlib
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

VERDICTS = ("supported", "open", "contradicted")


@dataclass(frozen=True)
class PeopleKind:
    name: str
    claim_is_true: bool
    simulate_study: Callable[[np.random.Generator], pd.DataFrame]


def tally(
    claim: str, kinds: Sequence[PeopleKind], verdict_of: Callable[[pd.DataFrame], str]
) -> None:
    """Print a Markdown table, with a row for each kind as soon as it is done."""
    parser = argparse.ArgumentParser(description=f"Impostors for the claim '{claim}'.")
    parser.add_argument("--studies", type=int, default=100)
    parser.add_argument("--kind", default="", help="Only kinds whose name holds this.")
    options = parser.parse_args()
    print(f"| Claim | Simulated people | True of them | {' | '.join(VERDICTS)} | CPU-s |")
    print("|---" * 7 + "|")
    for kind in (kind for kind in kinds if options.kind in kind.name):
        start_s, seed = time.process_time(), zlib.crc32(kind.name.encode())
        studies = (np.random.default_rng([seed, number]) for number in range(options.studies))
        counts = Counter(verdict_of(kind.simulate_study(random)) for random in studies)
        cells = [f"`{claim}`", kind.name, "yes" if kind.claim_is_true else "no"]
        cells += [*(str(counts[verdict]) for verdict in VERDICTS)]
        print(f"| {' | '.join(cells)} | {time.process_time() - start_s:.0f} |", flush=True)
