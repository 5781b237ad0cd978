"""A table of trials, cut into series of targets and responses that are fitted one by one."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from belieflab.analysis.grid import Array
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Row
from belieflab.analysis.selection import check_one_source, one_spelling
from belieflab.configs.errors import UserError

PRODUCTION, PUCKS = "production", "puck-keyboard"
_ROLES, _PUCK_COLUMNS = ("target", "response"), ("distance_m", "slide_m")
_LABELS = ("participant", "condition", "phase", "puck")
_ORDER = ("run", "phase", "trial")
_MAX_RESPONSE_RATIO, _MAX_TARGET_RATIO = 8, 30
SHOWN_TARGETS = 15
_WILD_SDS, _LEAST_WILD = 5, np.log(1.5)


@dataclass(frozen=True)
class Series:
    experiment: str
    participant: str
    condition: str
    phase: str
    item: str
    level: str
    """What tells it from the person's other series, in words that all people share."""
    target: Array
    response: Array
    scale: float
    """The experiment's typical target, which all its series share."""
    in_order: bool
    """Whether the trials are in the order in which they were run. If not, they go by size."""

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.participant, self.level)))

    @property
    def about(self) -> Row:
        names = ("experiment", "participant", "condition", "phase", "item")
        return {name: getattr(self, name) for name in names}

    @property
    def shown(self) -> Array:
        """The targets for which responses are predicted."""
        return np.geomspace(self.target.min(), self.target.max(), SHOWN_TARGETS)

    @cached_property
    def usual(self) -> tuple[Array, Array]:
        """The targets and responses without the wild ones, any of which would rule a mean.

        A response is wild if its log lies five robust SDs off the line through the others.
        """
        x, errors = self.logs(self.target), np.log(self.response / self.target)
        basis, off = np.vander(x - x.mean(), 2), errors - np.median(errors)
        for _ in range(3):
            kept = abs(off) < max(
                _WILD_SDS * median_abs_deviation(off, scale="normal"), _LEAST_WILD
            )
            off = errors - basis @ np.linalg.lstsq(basis[kept], errors[kept], rcond=1e-6)[0]
        return self.target[kept], self.response[kept]

    def logs(self, values: Array) -> Array:
        return scaled_logs(values, self.scale)


def typical_target(target: ArrayLike) -> float:
    """With two digits, a new participant seldom changes the scale, and with it every fit."""
    return float(f"{np.quantile(np.asarray(target), 0.5, method='lower'):.2g}")


def scaled_logs(values: Array, scale: float) -> Array:
    """Rounding makes them, and so every draw, the same in seconds and in milliseconds."""
    return np.log(values / scale).round(8) + 0.0


def has_series(trials: pd.DataFrame) -> bool:
    return any(len(table) for table in _tables(trials).values())


def split_into_series(trials: pd.DataFrame, min_trials: int) -> tuple[list[Series], list[str]]:
    """Return the series that can be fitted, and notes on what cannot."""
    series, notes = [], []
    for experiment, table in _tables(trials).items():
        table, remarks = _usable(table, experiment)
        notes += remarks
        if table.empty:
            continue
        scale = typical_target(table["target"])
        table = table.assign(level=_levels(table, experiment))
        for (who, condition, phase, puck, level), own in table.groupby([*_LABELS, "level"]):
            target, response = own["target"].to_numpy(), own["response"].to_numpy()
            labels, in_order = (
                (experiment, who, condition, phase, puck, level),
                own["numbered"].all(),
            )
            one = Series(*labels, target, response, scale, bool(in_order))
            if reason := _why_not(one, min_trials):
                notes.append(f"{one.label}: {reason}.")
            else:
                series.append(one)
    counts = ((one, len(one.target) - len(one.usual[0])) for one in series)
    if wild := [f"{n} of {len(one.target)} ({one.label})" for one, n in counts if n]:
        notes.append(
            "Wild responses, from mean errors and slopes, while the fits take them as lapses: "
            f"{', '.join(wild)}."
        )
    return series, notes


def _tables(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table that names no experiment is a production task's. Pucks count where they were seen."""
    if "experiment" not in trials:
        trials = trials.assign(experiment=PRODUCTION)
    with_roles = trials.loc[trials.reindex(columns=_ROLES).notna().all(axis=1), "experiment"]
    trials = trials.loc[trials["experiment"].isin({PRODUCTION, PUCKS, *with_roles})]
    check_one_source(trials)
    tables = {}
    for experiment, own in trials.groupby("experiment"):
        needed = (*_PUCK_COLUMNS, "feedback") if experiment == PUCKS else _ROLES
        if missing := [name for name in needed if name not in own]:
            raise UserError(f"The costs analysis needs the columns {', '.join(missing)}.")
        if experiment == PUCKS:
            own = own.loc[own["feedback"].astype("boolean").fillna(False) & own["slide_m"].notna()]
        tables[experiment] = own.reset_index(drop=True)
    return tables


def _usable(trials: pd.DataFrame, experiment: str) -> tuple[pd.DataFrame, list[str]]:
    labels = trials.reindex(columns=_LABELS).apply(one_spelling).astype(object)
    table = labels.assign(participant=labels["participant"].replace("", "all"))
    for ours, theirs in zip(_ROLES, _PUCK_COLUMNS if experiment == PUCKS else _ROLES, strict=True):
        table[ours] = pd.to_numeric(trials[theirs], errors="coerce").astype(float)
    table["mass_kg"] = trials["mass_kg"].astype(float) if "mass_kg" in trials else np.nan
    order = trials.reindex(columns=_ORDER).assign(phase=labels["phase"])
    table["numbered"] = order["trial"].notna()
    numbers = table[["target", "response"]]
    if experiment not in (PRODUCTION, PUCKS) and not (table["target"] > 0).all():
        return table.iloc[:0], [f"{experiment}: its targets are not all positive magnitudes."]
    valid = (np.isfinite(numbers) & (numbers > 0)).all(axis=1)
    valid &= trials["valid"].astype(bool) if "valid" in trials else True
    practice = is_practice(trials)
    notes = [
        f"{who}: {count} {kind} trials."
        for kind, unused in (("void or invalid", ~valid & ~practice), ("practice", practice))
        for who, count in table.loc[unused, "participant"].value_counts().sort_index().items()
    ]
    table = table.loc[
        order.join(numbers).loc[valid & ~practice].sort_values([*_ORDER, *_ROLES]).index
    ]
    if experiment == PRODUCTION:
        if (table.groupby(["participant", "condition"])["phase"].nunique() > 1).any():
            notes.append(
                "The differences between phases: a person's phases are pooled. To fit them apart, "
                "import that column as the condition."
            )
        table = table.assign(phase="")
    if experiment != PUCKS:
        table = table.assign(puck="")
    return table, notes


def _levels(table: pd.DataFrame, experiment: str) -> pd.Series:
    """The look of a puck is counterbalanced, so people are matched by the order of the masses."""
    if experiment != PUCKS:
        if table["phase"].nunique() == 1:
            return table["condition"]
        if table["condition"].nunique() == 1:
            return table["phase"]
        return table["condition"] + ", " + table["phase"]
    masses = table.groupby(list(_LABELS[:3]))["mass_kg"]
    rank, count = masses.rank(method="dense"), masses.transform("nunique")
    level = ("puck " + rank.map("{:.0f}".format) + " by mass").where(count > 1, table["puck"])
    level = level.mask(count == 2, rank.map({1: "lighter puck", 2: "heavier puck"})).fillna("")
    if table["phase"].nunique() > 1:
        level = table["phase"] + ", " + level
    if table.groupby("participant")["condition"].nunique().max() > 1:
        level = table["condition"] + ", " + level
    return level


def _why_not(series: Series, min_trials: int) -> str | None:
    ratio, typical = np.median(series.response / series.target), np.median(series.target)
    if len(series.target) < min_trials:
        return f"only {len(series.target)} valid trials, of the {min_trials} needed"
    if np.ptp(np.quantile(series.response, [0.1, 0.9])) == 0:
        return "nearly all responses are the same"
    if np.mean(series.response == series.target) > 0.9:
        return "the responses repeat the targets exactly. Check which column is the response"
    if abs(np.log(ratio)) > np.log(_MAX_RESPONSE_RATIO):
        return f"responses are typically {ratio:.3g} times their targets. Give both in one unit"
    if abs(np.log(typical / series.scale)) > np.log(_MAX_TARGET_RATIO):
        return (
            f"the typical target is {typical:.3g}, and the study's is {series.scale:g}. Give all "
            "in one unit, or keep different tasks in different data folders"
        )
    return None
