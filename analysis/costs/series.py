"""A table of trials, cut into series of targets and responses that are fitted one by one."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import quote

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.stats import median_abs_deviation

from belieflab.analysis.costs.pooling import apart_where_they_differ
from belieflab.analysis.costs.settings import CostSettings
from belieflab.analysis.grid import Array
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Row
from belieflab.analysis.selection import check_one_source, one_spelling, with_role_columns
from belieflab.configs.analysis import load_analysis_settings
from belieflab.configs.errors import UserError, suggest
from belieflab.configs.factors import cell_label
from belieflab.records.columns import ColumnRole

PRODUCTION, PUCKS = "production", "puck-keyboard"
_ROLES: tuple[ColumnRole, ...] = ("target", "response")
_PUCK_COLUMNS = ("distance_m", "slide_m")
_LABELS = ("participant", "condition", "phase", "puck")
_OWN_FACTORS = ("condition", "puck")
_FACTOR, _MATCHED = "level of ", "matched level of "
"""How the names of the columns begin that hold `Series.levels` and `Series.matched`."""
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
    """The task's typical target, which all its series share."""
    in_order: bool
    """Whether the trials are in the order in which they were run. If not, they go by size."""
    task: str
    """The experiment, or one of several tasks that were imported as one experiment."""
    run: str
    """Empty, unless the runs differ."""
    levels: dict[str, str]
    """Of the plain condition, each factor, and the puck."""
    matched: dict[str, str]
    """The same in words that all people share: a puck goes by its mass, and not by its look."""
    fixed: tuple[str, ...]
    """The factors that vary between people, visits or tasks, which no model spans."""
    effort: Array
    """For each trial, the column on which effort is charged, or NaN."""

    @property
    def label(self) -> str:
        return ", ".join(filter(None, (self.participant, self.level)))

    @property
    def task_key(self) -> tuple[str, str]:
        return self.experiment, self.task

    @property
    def figure_name(self) -> str:
        """How the names of the task's figures begin."""
        if self.task == self.experiment:
            return self.task
        return f"{self.experiment}_{quote(self.task, safe='').replace('%', '').replace('.', '-')}"

    @property
    def about(self) -> Row:
        names = ("experiment", "participant", "condition", "phase", "item")
        return {name: getattr(self, name) for name in names}

    def labels(self, without: Collection[str] = (), matched: bool = False) -> Row:
        """Label a row about this series and all that differ from it only in some factors."""
        given = self.matched if matched else self.levels
        levels = {name: level for name, level in given.items() if name not in without}
        item = ", ".join(filter(None, (levels.get("puck"), self.run)))
        own = {"condition": condition_label(levels), "phase": self.phase, "item": item}
        return {"experiment": self.experiment} | own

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


def by_task(series: Iterable[Series]) -> dict[tuple[str, str], list[Series]]:
    tasks: dict[tuple[str, str], list[Series]] = {}
    for one in series:
        tasks.setdefault(one.task_key, []).append(one)
    return tasks


def typical_target(target: ArrayLike) -> float:
    """With two digits, a new participant seldom changes the scale, and with it every fit."""
    return float(f"{np.quantile(np.asarray(target), 0.5, method='lower'):.2g}")


def scaled_logs(values: Array, scale: float) -> Array:
    """Rounding makes them, and so every draw, the same in seconds and in milliseconds."""
    return np.log(values / scale).round(8) + 0.0


def has_series(trials: pd.DataFrame) -> bool:
    return any(len(table) for table in _tables(trials).values())


def split_into_series(
    trials: pd.DataFrame, min_trials: int, settings: CostSettings | None = None
) -> tuple[list[Series], list[str]]:
    """Return the series that can be fitted, and notes on what cannot."""
    settings = settings or load_analysis_settings().costs
    series, tables = [], _tables(trials)
    notes = [
        f"{experiment}: its trials have no target and response."
        for experiment in sorted(set(trials.get("experiment", ())) - set(tables))
    ]
    for experiment, given in tables.items():
        factors = _factors(given, trials.attrs.get("factors", ()), experiment, settings)
        table, remarks = _usable(given, experiment, settings)
        notes += remarks
        if table.empty:
            continue
        table = _with_factors(table, given, factors)
        tasks = table.get(_FACTOR + settings.task_factor, pd.Series("", table.index))
        sittings = table.groupby(["participant", "run"])
        fixed = [name for name in factors if sittings[_FACTOR + name].nunique().max() == 1]
        for name, whole in table.groupby(tasks):
            task = str(name) if tasks.nunique() > 1 and name else experiment
            whole, remarks = apart_where_they_differ(whole, phases=experiment == PRODUCTION)
            notes += [f"{task}: {remark}" for remark in remarks]
            for one in _series_of(whole, experiment, task, (*fixed, settings.task_factor)):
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


def condition_label(levels: Mapping[str, str]) -> str:
    """Name a cell of the design, or the cells that share some levels."""
    factors = {name: one for name, one in levels.items() if one and name not in _OWN_FACTORS}
    return ", ".join(filter(None, (levels.get("condition"), cell_label(factors))))


def _series_of(
    table: pd.DataFrame, experiment: str, task: str, fixed: tuple[str, ...]
) -> Iterator[Series]:
    scale, phases = typical_target(table["target"]), table["phase"].nunique() > 1
    table = table.assign(**_matched(table) if experiment == PUCKS else {})
    for (who, condition, phase, item), own in table.groupby([*_LABELS[:3], "item"]):
        first = own.iloc[0]
        levels, matched = (
            {name.removeprefix(mark): first[name] for name in own if name.startswith(mark)}
            for mark in (_FACTOR, _MATCHED)
        )
        matched = levels | matched
        parts = (
            condition_label(matched),
            phase if phases else "",
            matched["puck"],
            first["run_label"],
        )
        yield Series(
            *(experiment, who, condition, phase, item),
            level=", ".join(filter(None, parts)),
            target=own["target"].to_numpy(),
            response=own["response"].to_numpy(),
            scale=scale,
            in_order=bool(own["numbered"].all()),
            task=task,
            run=first["run_label"],
            levels=levels,
            matched=matched,
            fixed=fixed,
            effort=own["effort"].to_numpy(),
        )


def _factors(
    trials: pd.DataFrame, known: Collection[str], experiment: str, settings: CostSettings
) -> list[str]:
    """A table that was made by hand has the factors that the settings name."""
    names = dict.fromkeys((*known, settings.task_factor, *settings.design_of(experiment).changes))
    return [
        name
        for name in names
        if name in trials and name not in _OWN_FACTORS and trials[name].notna().any()
    ]


def _with_factors(table: pd.DataFrame, trials: pd.DataFrame, factors: list[str]) -> pd.DataFrame:
    """Add each factor's levels, and make ``condition`` the label of the cell, if it is not yet."""
    levels = {name: one_spelling(trials[name]).loc[table.index] for name in factors}
    plain = [f", {condition}, " for condition in table["condition"]]
    for name in factors:
        pairs = zip(plain, trials.loc[table.index, name], strict=True)
        plain = [label.replace(f", {name}={level}, ", ", ") for label, level in pairs]
    cells = pd.DataFrame({"condition": [label[2:-2] for label in plain]} | levels, table.index)
    cells["puck"] = table["puck"]
    rows = list(cells.itertuples(index=False, name=None))
    labels = {row: condition_label(dict(zip(cells, row, strict=True))) for row in set(rows)}
    return table.assign(condition=[labels[row] for row in rows]).join(cells.add_prefix(_FACTOR))


def _tables(trials: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table that names no experiment is a production task's. Pucks count where they were seen."""
    if "experiment" not in trials:
        trials = trials.assign(experiment=PRODUCTION)
    trials = with_role_columns(trials, _ROLES)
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


def _usable(
    trials: pd.DataFrame, experiment: str, settings: CostSettings
) -> tuple[pd.DataFrame, list[str]]:
    labels = trials.reindex(columns=_LABELS).apply(one_spelling).astype(object)
    table = labels.assign(participant=labels["participant"].replace("", "all"))
    for ours, theirs in zip(_ROLES, _PUCK_COLUMNS if experiment == PUCKS else _ROLES, strict=True):
        table[ours] = pd.to_numeric(trials[theirs], errors="coerce").astype(float)
    table["mass_kg"] = trials["mass_kg"].astype(float) if "mass_kg" in trials else np.nan
    table["effort"] = _effort(trials, experiment, settings)
    order = trials.reindex(columns=_ORDER).assign(phase=labels["phase"])
    table["run"] = order["run"].astype(float).fillna(1)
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
    if experiment != PUCKS:
        table = table.assign(puck="")
    return table, notes


def _effort(trials: pd.DataFrame, experiment: str, settings: CostSettings) -> pd.Series | float:
    column = settings.design_of(experiment).effort
    if not isinstance(column, str) or (experiment == PUCKS and column not in trials):
        return np.nan
    if column not in trials or trials[column].isna().all():
        remedy = suggest(column, list(trials.select_dtypes("number").dropna(axis=1, how="all")))
        if experiment == PRODUCTION and "source" in trials:
            remedy = (
                "Import the table again with --replace --column effort_spent=YOURS, and write "
                'effort = "effort_spent".'
            )
        raise UserError(
            f"costs.joint.{experiment}.effort names the column '{column}', which the trials lack. "
            + remedy
        )
    return pd.to_numeric(trials[column], errors="coerce").astype(float)


def _matched(table: pd.DataFrame) -> dict[str, Any]:
    """The look of a puck is counterbalanced, so people are matched by the order of the masses."""
    masses = table.groupby(list(_LABELS[:3]))["mass_kg"]
    rank, count = masses.rank(method="dense"), masses.transform("nunique")
    puck = ("puck " + rank.map("{:.0f}".format) + " by mass").where(count > 1, table["puck"])
    puck = puck.mask(count == 2, rank.map({1: "lighter puck", 2: "heavier puck"})).fillna("")
    # A condition between people is such a pairing of masses and looks.
    within = table.groupby("participant")[f"{_FACTOR}condition"].nunique().max() > 1
    return {f"{_MATCHED}puck": puck} | ({} if within else {f"{_MATCHED}condition": ""})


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
            "in one unit, or import different tasks with a factor 'task'"
        )
    return None
