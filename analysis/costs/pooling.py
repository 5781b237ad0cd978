"""Whether a person's phases and runs may be fitted as one series.

They are pooled only where nothing shows that they differ, in the line through the log responses or
in the noise about it. The answer holds for all people of a task, so that their rows match.
"""

import numpy as np
import pandas as pd
from scipy import stats

from belieflab.analysis.grid import Array

_LEVEL = 0.01
_FEWEST_TRIALS = 4
_MOST_SDS = 3.0  # Residuals are cut off there, so that no wild response decides.


def apart_where_they_differ(table: pd.DataFrame, phases: bool) -> tuple[pd.DataFrame, list[str]]:
    """Label the runs that must stay apart, and if ``phases``, blank the phases that need not."""
    notes, series = [], ["participant", "condition", "puck"]
    if phases and _differ(table, series, "phase"):
        notes.append("one fit over a person's phases, because they differ. Each is fitted apart.")
    elif phases:
        table = table.assign(phase="")
    labels = pd.Series("", table.index)
    if _differ(table, [*series, "phase"], "run"):
        notes.append("one fit over a person's runs, because they differ. Each is fitted apart.")
        ranks = table.groupby([*series, "phase"])["run"].rank(method="dense")
        labels = ranks.map("run {:.0f}".format)
    items = (table["puck"] + ", " + labels).str.strip(", ").where(labels != "", table["puck"])
    return table.assign(run_label=labels, item=items), notes


def _differ(table: pd.DataFrame, series: list[str], part: str) -> bool:
    """Fisher's method finds a small change in many people, and Bonferroni's a large one in one."""
    if table[part].nunique() < 2:
        return False
    chances = [p for _, own in table.groupby(series) for p in _chances(own, part)]
    if not (chances := [max(p, 1e-300) for p in chances if np.isfinite(p)]):
        return False
    return bool(min(stats.combine_pvalues(chances).pvalue, min(chances) * len(chances)) < _LEVEL)


def _chances(own: pd.DataFrame, part: str) -> list[float]:
    """Return the p-values of one gain, one slope and one noise for all parts of a series."""
    own = own.loc[own.groupby(part)[part].transform("size") >= _FEWEST_TRIALS]
    if own[part].nunique() < 2:
        return []
    x, y = np.log(own[["target", "response"]].to_numpy().T)
    off = y - x
    for _ in range(2):
        reach = _MOST_SDS * stats.median_abs_deviation(off, scale="normal")
        off = _residuals(x, np.clip(off, np.median(off) - reach, np.median(off) + reach))
    parts = [(own[part] == name).to_numpy() for name in own[part].unique()]
    within = [_residuals(x[rows], off[rows]) for rows in parts]
    terms = sum(1 + (np.ptp(x[rows]) > 0) for rows in parts)
    added, left = terms - 1 - (np.ptp(x) > 0), len(x) - terms
    if not (squares := sum((one**2).sum() for one in within)) > 1e-20 or added < 1:
        return []
    chow = ((off**2).sum() - squares) / added / (squares / left)
    return [float(stats.f.sf(chow, added, left)), float(stats.levene(*within).pvalue)]


def _residuals(x: Array, y: Array) -> Array:
    basis = np.vander(x - x.mean(), 2)
    return y - basis @ np.linalg.lstsq(basis, y, rcond=1e-6)[0]
