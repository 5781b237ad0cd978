"""Whether trials are void more often at some distances, which would censor the actions there."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

_BINS = 6
_LEVEL = 0.01


@dataclass(frozen=True)
class Voids:
    bins: pd.DataFrame
    """For each range of distances: ``distance_m``, ``attempts``, ``void``, ``lower``, ``upper``.

    The last two are the Jeffreys 95% interval of the share that is void.
    """
    reasons: dict[str, int]
    correlation: float
    """Of being void with the distance; NaN where one of them never varies."""
    p: float

    @property
    def depend_on_distance(self) -> bool:
        return self.p < _LEVEL


def count_voids(shots: pd.DataFrame) -> Voids:
    shots = shots.loc[np.isfinite(shots["distance_m"].astype(float))]
    distance_m, void = shots["distance_m"].astype(float), ~shots["usable"]
    ranges = pd.cut(distance_m, _BINS) if len(shots) else distance_m
    bins = (
        pd.DataFrame({"distance_m": distance_m, "void": void})
        .groupby(ranges, observed=True)
        .agg(distance_m=("distance_m", "mean"), attempts=("void", "size"), void=("void", "sum"))
        .reset_index(drop=True)
    )
    bins["lower"], bins["upper"] = stats.beta.interval(
        0.95, bins["void"] + 0.5, bins["attempts"] - bins["void"] + 0.5
    )
    varies = void.nunique() > 1 and distance_m.nunique() > 1
    correlation, p = stats.pearsonr(void.astype(float), distance_m) if varies else (np.nan, np.nan)
    reasons = shots.loc[void, "void_reason"].replace("", "no usable response").value_counts()
    return Voids(bins, reasons.to_dict(), float(correlation), float(p))
