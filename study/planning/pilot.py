"""Drawing people from the population that a pilot study stands for.

Each repeat draws a population from its posterior, and then people from that. A person's values are
multivariate normal, with the pilot's correlations between all parameters and cells, and without the
errors of the pilot's estimates. Any mean or contrast then has the posterior of the population
layer.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import isfinite
from pathlib import Path
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import pandas as pd

from belieflab.analysis.base import Analysis
from belieflab.analysis.grid import Array
from belieflab.analysis.planning import Traits, look_up
from belieflab.analysis.population.means import FEWEST_PEOPLE
from belieflab.analysis.population.measurements import OUTCOME, TRANSFORMS
from belieflab.analysis.report.output import MEASUREMENTS, results_folder
from belieflab.analysis.results import MEASUREMENT_COLUMNS, Row
from belieflab.configs.errors import UserError
from belieflab.configs.protocol import Protocol
from belieflab.records.output_folder import checksum
from belieflab.records.schema import Header
from belieflab.study.design.effects import trait_settings
from belieflab.study.planning.studies import SimulatedPerson
from belieflab.study.simulation import true_traits

_LEAST_SPREAD = 0.1
"""The share of the observed variance that is taken for real, however large the errors."""
_FARTHEST = 3.0
"""In SDs. Few people leave the tails so wide that some draws could do no task."""


@dataclass(frozen=True)
class PilotGroup:
    levels: dict[str, str]
    """The condition, and the factors that vary between people."""
    cells: list[Row]
    means: Array
    deviations: Array
    """A row for each person, and a column for each cell."""

    def draw(self, count: int, random: np.random.Generator) -> Array:
        people = len(self.deviations)
        root = self.deviations / np.sqrt(random.chisquare(people - 1))
        shift = random.normal(size=people) @ root / np.sqrt(people)
        limit = _FARTHEST * self.deviations.std(axis=0, ddof=1) * np.sqrt(1 + 1 / people)
        own = np.clip(shift + random.normal(size=(count, people)) @ root, -limit, limit)
        return self.means + own


@dataclass(frozen=True)
class Pilot:
    groups: list[PilotGroup]
    analyses: Mapping[str, Analysis]
    protocol: Protocol
    traits: Traits

    def people(self, headers: Sequence[Header], seed: int | None) -> list[SimulatedPerson]:
        """Give each person the pilot's traits. With no seed, each has a population of their own."""
        random = np.random.default_rng(0 if seed is None else seed)
        drawn = [
            np.vstack([group.draw(1, random) for _ in headers])
            if seed is None
            else group.draw(len(headers), random)
            for group in self.groups
        ]
        people: list[SimulatedPerson] = []
        for place, header in enumerate(headers):
            own = {"condition": header.condition or ""} | header.levels
            matches = [len(own.items() & group.levels.items()) for group in self.groups]
            chosen = random.choice(np.flatnonzero(np.equal(matches, max(matches))))
            changes = self.changes(header, self.groups[chosen].cells, drawn[chosen][place])
            people.append((header, changes | dict(self.traits)))
        return people

    def changes(self, header: Header, cells: Sequence[Row], values: Array) -> dict[str, float]:
        """Return the ``*=`` and ``+=`` settings that turn the usual person into this one.

        A space before the sign keeps them apart from the user's own changes of the same trait.
        """
        settings = trait_settings(self.traits, self.protocol.factors)
        fixed = {own.key: own.value for own in settings if not own.operation and not own.levels}
        observers: dict[str, Traits] = {}
        found = defaultdict(list)
        for cell, value in zip(cells, values, strict=True):
            levels = {name: cell[name] for name in self.protocol.factors if cell.get(name)}
            if any(one not in self.protocol.factors[name].levels for name, one in levels.items()):
                continue
            if (
                where := "".join(f"{name}.{one}." for name, one in levels.items())
            ) not in observers:
                observers[where] = true_traits(header, fixed, levels)
            analysis, observer = self.analyses[cell["analysis"]], observers[where]
            trait, usual = analysis.trait_of(cell), analysis.true_value(cell, observer)
            if isfinite(usual + look_up(observer, trait)):
                wanted = float(TRANSFORMS[cell["scale"]].back(value))
                if cell["scale"] == "log" and usual > 0:
                    found[f"{where}{trait} *"].append(wanted / usual)
                else:
                    found[f"{where}{trait} +"].append(wanted - usual)
        # One trait may stand behind several cells, such as one noise for all phases.
        return {k: (geometric_mean if k[-1] == "*" else fmean)(own) for k, own in found.items()}

    def parameters(self, header: Header) -> list[str]:
        """Name the traits that come from the pilot."""
        keys = (self.changes(header, group.cells, group.means) for group in self.groups)
        settings = trait_settings(
            {k: v for own in keys for k, v in own.items()}, self.protocol.factors
        )
        return list(dict.fromkeys(setting.key.partition(".")[0] for setting in settings))


def read_pilot(
    results: Path, protocol: Protocol, analyses: Sequence[Analysis], traits: Traits, first: Header
) -> Pilot:
    by_name = {one.name: one for one in analyses if one.plans(protocol.experiment)}
    table = _measurements(results)
    table = table.loc[table["analysis"].isin(by_name) & table["value"].notna()]
    table = table.loc[table["experiment"].isin([protocol.experiment, ""])]
    factors = ["condition", *table.columns[len(MEASUREMENT_COLUMNS) :]]
    levels_met = table.groupby("participant")[factors].nunique().max()
    between = [name for name in factors if not levels_met[name] > 1]
    cell = ["analysis", *OUTCOME, "phase", "scale", *factors]
    groups = [
        group
        for values, own in table.assign(all="").groupby([*between, "all"])
        if (group := _group(dict(zip(between, values, strict=False)), own, cell))
    ]
    pilot = Pilot(groups, by_name, protocol, traits)
    if not (taken := pilot.parameters(first)):
        raise UserError(
            f"{results} has no parameter of {protocol.experiment}'s simulated people for "
            f"{FEWEST_PEOPLE} people of one group. Analyse a pilot of this task with that many, "
            "whose phases and items have the protocol's names."
        )
    for setting in trait_settings(traits, protocol.factors):
        if not setting.operation and setting.key.partition(".")[0] in taken:
            raise UserError(
                f"The pilot gives '{setting.key}', so --observer cannot fix it. State an effect on "
                f"it as a change, with *= or +=."
            )
    return pilot


def _measurements(results: Path) -> Any:
    """Read the table only as ``analyze`` wrote it. A spreadsheet may have changed its numbers."""
    path = results / MEASUREMENTS
    written = results_folder(results).manifest.files.get(MEASUREMENTS) if path.is_file() else None
    if written is None or written != checksum(path):
        raise UserError(
            f"{results} has no {MEASUREMENTS} as 'belieflab analyze' wrote it. Name the folder of "
            "the pilot's results, and if need be analyse the pilot again."
        )
    table = pd.read_csv(path, dtype=str, keep_default_na=False)
    return table.assign(**{name: pd.to_numeric(table[name]) for name in ("value", "error")})


def _group(levels: dict[str, str], rows: pd.DataFrame, cell: list[str]) -> PilotGroup | None:
    values, errors = (rows.pivot_table(name, "participant", cell) for name in ("value", "error"))
    values = values.loc[:, values.count() >= FEWEST_PEOPLE]
    if values.empty:
        return None
    variance, people = values.var(), len(values)
    real = np.maximum(variance - (errors[values.columns] ** 2).mean(), _LEAST_SPREAD * variance)
    deviations = (values - values.mean()).fillna(0)
    deviations *= np.sqrt(real * (people - 1) / (deviations**2).sum()).fillna(0)
    cells = values.columns.to_frame(index=False).to_dict("records")
    return PilotGroup(levels, cells, values.mean().to_numpy(), deviations.to_numpy())
