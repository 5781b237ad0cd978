"""Nothing is pooled behind the user's back, whatever the analysis.

An analysis is run once for each cell of the design. It never sees two levels of a factor together.
A person's phases and runs are pooled only if their estimates from each agree.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import xarray as xr
from scipy import stats

from belieflab.analysis.base import Analysis, Tables
from belieflab.analysis.cache import for_part
from belieflab.analysis.population.design import Design, text_of
from belieflab.analysis.population.means import add_population
from belieflab.analysis.population.measurements import OUTCOME
from belieflab.analysis.practice import is_practice
from belieflab.analysis.results import Result
from belieflab.analysis.selection import Selection
from belieflab.configs.errors import UserError
from belieflab.configs.words import listed
from belieflab.records.schema import Trial

CONDITION, RUN, PHASE = "condition", "run", "phase"
_AGREEMENT_LEVEL = 0.01
_ANY = "\0"
"""The level of a trial that belongs in every cell: practice, or a task without that factor."""


@dataclass(frozen=True)
class Part:
    """One cell of the design, and what the analysis found there."""

    levels: dict[str, str]
    selection: Selection
    tables: Tables
    result: Result
    varied: dict[str, set[str]]
    """For each name in ``levels``, the tasks in which it varies."""

    @property
    def label(self) -> str:
        return ", ".join(f"{name}={level}" for name, level in self.levels.items() if level)

    @property
    def suffix(self) -> str:
        """Tells this part's figures from those of the others."""
        return "".join(f"_{re.sub(r'[^A-Za-z0-9]+', '-', one)}" for one in self.levels.values())

    def caching(self) -> AbstractContextManager[None]:
        return for_part(self.label)


def analyze_apart(analysis: Analysis, selection: Selection) -> tuple[list[Part], Design]:
    """Return the parts, of which a plain study has one, and the design that they are cells of."""
    design = selection.design
    by = [] if analysis.fits_factors_together else list(design.levels)
    parts = _analyzed(analysis, selection, by)
    several = selection.plain_trials()[CONDITION].nunique() > 1
    if several and not analysis.fits_factors_together and not _is_labelled(parts, CONDITION):
        by.insert(0, CONDITION)
        parts = _analyzed(analysis, selection, by)
    for name in analysis.pools:
        if name == PHASE and _is_labelled(parts, PHASE):
            continue
        if not (people := _with_several(selection, by, name)):
            continue
        differing = _differences(analysis, selection.of_people(people), by, name)
        whose = f"{name.capitalize()}s of {listed(people)}"
        if differing:
            by.append(name)
            parts = _analyzed(analysis, selection, by)
            whose += f" differ in {listed(differing)}, so all {name}s are shown apart."
        elif differing is None:
            whose += " are pooled. They cannot be fitted apart, to see whether they agree."
        else:
            whose += " are pooled, since fits to each of them agree."
        selection.cautions.append(f"In {analysis.name}: {whose}")
    for part in parts:
        selection.left_out += [n for n in part.selection.left_out if n not in selection.left_out]
        selection.cautions += [n for n in part.selection.cautions if n not in selection.cautions]
    if RUN in by:
        runs = tuple(sorted({part.levels[RUN] for part in parts} - {""}, key=int))
        design = replace(design, levels=design.levels | {RUN: runs}, within=(*design.within, RUN))
    return parts, design


def merged(parts: Sequence[Part], design: Design) -> Result:
    """Put the parts' results together, with each row and claim labelled by its cell."""
    if len(parts) == 1 and not parts[0].levels:
        return parts[0].result

    def table(name: str) -> pd.DataFrame:
        own = (_labelled(getattr(p.result, name), p, design, name == "measurements") for p in parts)
        return pd.concat(own, ignore_index=True)

    def lines(name: str) -> list[str]:
        return [_in(part, line) for part in parts for line in getattr(part.result, name)]

    claims = [
        replace(
            claim,
            condition=design.label({"condition": claim.condition} | part.levels),
            phase=claim.phase or part.levels.get(PHASE, ""),
            figure=claim.figure and claim.figure + part.suffix,
        )
        for part in parts
        for claim in part.result.claims
    ]
    measurements = table("measurements")
    labels = measurements.columns.intersection([*OUTCOME, "participant", "condition", PHASE])
    effects = [
        part.result.effects.assign(item=part.result.effects["item"].map(text_of) + part.label)
        for part in parts
        if len(part.result.effects)
    ]
    return Result(
        **{name: table(name) for name in ("estimates", "comparisons", "statistics")},
        measurements=measurements.drop_duplicates(list(labels)),
        effects=pd.concat(effects) if effects else pd.DataFrame(),
        claims=claims,
        posteriors=_posteriors(parts),
        priors=list(dict.fromkeys(line for part in parts for line in part.result.priors)),
        left_out=lines("left_out"),
        unconverged=lines("unconverged"),
        settings=parts[0].result.settings,
    )


def _is_labelled(parts: Sequence[Part], name: str) -> bool:
    """Whether the analysis keeps conditions, or phases, apart itself, or has no estimate at all."""
    rows = [part.result.estimates.dropna(subset="participant") for part in parts]
    return all(own.empty for own in rows) or any(own[name].notna().any() for own in rows)


def _analyzed(analysis: Analysis, selection: Selection, by: Sequence[str]) -> list[Part]:
    parts = []
    for levels, own, varied in _cells(selection, by):
        if tables := analysis.tables(own):
            part = Part(levels, own, tables, Result(), varied)
            with part.caching():
                result = analysis.analyze(*tables)
            if not isinstance(result, Result):
                raise UserError(f"analyze must return a Result, and returned {result!r:.40}")
            if result.measurements.columns.empty:
                result = add_population(result, analysis.population_of(result))
            parts.append(replace(part, result=result))
    return parts


def _levels(selection: Selection, by: Sequence[str]) -> pd.DataFrame:
    """Return each trial's participant, experiment and levels. A run counts within its cell."""
    trials = selection.plain_trials()
    levels = trials[["participant", "experiment"]].astype(object)
    practice = is_practice(trials)
    for name in by:
        column = trials[name].astype(object).map(text_of)
        cell = [levels[own] for own in levels if own != PHASE]
        if name == RUN:
            run = trials[RUN].mask(practice).groupby(cell).rank(method="dense")
            column = run.map("{:.0f}".format)
        counts = column.mask(practice | column.eq(""))
        if name in (RUN, PHASE):
            varies = counts.groupby(cell).transform("nunique") > 1
        else:
            varies = counts.notna()
        in_task = varies.groupby(levels["experiment"]).transform("any")
        shared = practice & (column.eq("") | (name in (RUN, PHASE)))
        levels[name] = column.where(in_task & ~shared, _ANY)
    return levels.assign(practice=practice)


def _cells(
    selection: Selection, by: Sequence[str]
) -> Iterator[tuple[dict[str, str], Selection, dict[str, set[str]]]]:
    if not by:
        yield {}, replace(selection, left_out=[], cautions=[]), {}
        return
    levels = _levels(selection, by)
    keys = levels[list(by)].to_numpy()
    varied = {name: set(levels.loc[levels[name] != _ANY, "experiment"]) for name in by}
    people: dict[tuple[str, ...], list[str]] = {}
    for person, own in levels.loc[~levels["practice"]].groupby("participant"):
        met = set(own[list(by)].itertuples(index=False, name=None))
        for cell in (one for one in met if not any(_lies_in(one, other) for other in met - {one})):
            people.setdefault(cell, []).append(str(person))
    design = selection.design
    order = design.levels | {PHASE: design.phases}

    def place(cell: tuple[str, ...]) -> list[tuple[int, int, str]]:
        named = zip(by, cell, strict=True)
        return [([*order.get(name, ()), one].index(one), len(one), one) for name, one in named]

    for cell in sorted(people, key=place):
        inside = ((keys == np.array(cell, object)) | (keys == np.array(_ANY, object))).all(axis=1)
        inside &= levels["participant"].isin(people[cell]).to_numpy()
        named = {name: one.replace(_ANY, "") for name, one in zip(by, cell, strict=True)}
        yield named, _with_trials(selection, iter(inside.tolist())), varied


def _lies_in(cell: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return all(one in (_ANY, its) for one, its in zip(cell, other, strict=True))


def _with_trials(selection: Selection, keep: Iterator[bool]) -> Selection:
    sessions = [
        replace(one, events=[e for e in one.events if not isinstance(e, Trial) or next(keep)])
        for one in selection.sessions
    ]
    sessions = [one for one in sessions if one.trials]
    return replace(selection, sessions=sessions, left_out=[], cautions=[], is_one_cell=True)


def _with_several(selection: Selection, by: Sequence[str], name: str) -> list[str]:
    """Return the people who have several phases, or runs, in one cell."""
    levels = _levels(selection, [*by, name])
    levels = levels.loc[levels[name] != _ANY]
    counts = levels.groupby(["participant", "experiment", *by])[name].nunique()
    return list(counts[counts > 1].index.unique("participant"))


def _differences(
    analysis: Analysis, selection: Selection, by: Sequence[str], name: str
) -> list[str] | None:
    """Return the parameters that differ between phases, or runs, or None if that cannot be told."""
    try:
        parts = _analyzed(analysis, selection, [*by, name])
    except Exception:  # It has worked on the whole, so it needs what a part lacks.
        return None
    tables = [
        part.result.measurements.assign(cell=repr([part.levels[own] for own in by]), place=place)
        for place, part in enumerate(parts)
    ]
    rows = pd.concat(tables) if tables else pd.DataFrame(columns=["experiment", "error", "bound"])
    if parts:
        rows = rows.loc[rows["experiment"].isin(parts[0].varied[name]) | rows["experiment"].eq("")]
    rows = rows.loc[(rows["error"] > 0) & (rows["bound"] == 0)]
    series = [*OUTCOME, "participant", "condition", PHASE, "cell"]
    if rows.empty or (rows := rows.loc[rows.duplicated(series, keep=False)]).empty:
        return None
    p_values = {
        parameter: _agreement([one for _, one in own.groupby(series)])
        for parameter, own in rows.groupby("parameter")
    }
    return [str(own) for own, p in p_values.items() if p * len(p_values) < _AGREEMENT_LEVEL]


def _agreement(people: Sequence[pd.DataFrame]) -> float:
    """Return a p-value against three kinds of change: in one person, in many, or all one way."""
    squares, freedom, shifts = [], [], []
    for own in people:
        value, weight = own["value"].to_numpy(float), own["error"].to_numpy(float) ** -2
        squares.append(weight @ (value - np.average(value, weights=weight)) ** 2)
        freedom.append(len(own) - 1)
        shifts.append((value[-1] - value[0]) / np.sqrt(1 / weight[0] + 1 / weight[-1]))
    in_one = len(people) * stats.chi2.sf(squares, freedom).min()
    in_many = stats.chi2.sf(sum(squares), sum(freedom))
    one_way = stats.chi2.sf(sum(shifts) ** 2 / len(shifts), 1)
    return float(3 * min(in_one, in_many, one_way))


def _labelled(table: pd.DataFrame, part: Part, design: Design, by_task: bool) -> pd.DataFrame:
    """``by_task`` leaves out the factors that a row's task lacks, so that it is one measurement."""
    if table.empty:
        return table
    cells = [
        {
            name: level
            for name, level in part.levels.items()
            if not (by_task and task and task not in part.varied[name])
        }
        for task in table["experiment"].map(text_of)
    ]
    pairs = list(zip(cells, table["condition"], table[PHASE].map(text_of), strict=True))
    empty = "" if by_task else np.nan
    labels = {
        "condition": [design.label({"condition": own} | cell) or empty for cell, own, _ in pairs],
        PHASE: [own or cell.get(PHASE) or empty for cell, _, own in pairs],
    }
    return table.assign(**{n: pd.Series(own, table.index, object) for n, own in labels.items()})


def _in(part: Part, line: str) -> str:
    return f"With {part.label}: {line}" if part.label else line


def _posteriors(parts: Sequence[Part]) -> dict[str, xr.Dataset]:
    """Each factor becomes a dimension."""
    models: dict[str, list[xr.Dataset]] = {}
    for part in parts:
        for model, draws in part.result.posteriors.items():
            levels = {name: [one] for name, one in part.levels.items() if name not in draws.dims}
            models.setdefault(model, []).append(draws.expand_dims(levels))
    return {
        model: xr.merge(own, join="outer", compat="no_conflicts").transpose("chain", "draw", ...)
        for model, own in models.items()
    }
