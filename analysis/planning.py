"""How ``belieflab plan`` finds the truth about a simulated person, to set beside an estimate."""

from collections.abc import Iterable, Mapping
from math import nan
from typing import Any

import numpy as np
from scipy import stats

from belieflab.analysis.claims import Verdict

Traits = Mapping[str, Any]
"""A simulated person's true parameters."""
_SURE, _ROUNDING = 1e-3, 1e-9


def look_up(observer: Traits, key: str | None) -> float:
    """Return the number under a key such as "size_m.soccer", or NaN if there is none."""
    value: Any = observer
    for name in key.split(".") if key else [None]:
        value = value.get(name) if isinstance(value, Mapping) else None
    return float(value) if isinstance(value, int | float) else nan


def true_verdict_of_mean(effects: Iterable[float]) -> Verdict | None:
    """Judge "the effect is positive" from many people's true effects. With none it is "open"."""
    values = np.fromiter(effects, float)
    if not len(values) or np.isnan(values).any():
        return None
    varies = np.ptp(values) > _ROUNDING
    if abs(values.mean()) < _ROUNDING or (varies and stats.ttest_1samp(values, 0).pvalue > _SURE):
        return "open"
    return "supported" if values.mean() > 0 else "contradicted"
