"""What is true of the simulated population, from many people who are drawn but play no trial.

Each is taken through every cell, even the other groups'. So an effect that the simulation does not
have is exactly zero, and the right answer is then to find none.
"""

from collections.abc import Mapping, Sequence
from dataclasses import fields
from math import isnan

import pandas as pd

from belieflab.analysis.base import Analysis
from belieflab.analysis.claims import Claim, Verdict
from belieflab.analysis.planning import Traits
from belieflab.analysis.population.design import Design
from belieflab.analysis.population.effects import estimate_effects
from belieflab.analysis.population.measurements import OUTCOME, TRANSFORMS
from belieflab.analysis.results import Row
from belieflab.configs.factors import Factors
from belieflab.study.planning.studies import SimulatedPerson
from belieflab.study.simulation import true_traits

PEOPLE = 120
_SURE, _ROUNDING = 1e-3, 1e-6


class SimulatedPopulation:
    def __init__(
        self, people: Sequence[SimulatedPerson], factors: Factors, analyses: Sequence[Analysis]
    ) -> None:
        self.people, self.analyses = people, {analysis.name: analysis for analysis in analyses}
        self.design = Design({name: tuple(own.levels) for name, own in factors.items()})
        self._drawn: dict[str, list[Traits]] = {}

    def verdict(self, row: Row) -> Verdict | None:
        """Return the right verdict on a claim, if its analysis knows it."""
        claim = Claim(**{own.name: row[own.name] for own in fields(Claim)})
        people = self._in_cell(self.design.levels_of(claim.condition))
        return self.analyses[row["analysis"]].true_verdict(claim, list(people.values()))

    def effect(self, effect: Row, cells: Sequence[Row]) -> float | None:
        """Return an effect's true size, if the simulated people have its parameter."""
        term = effect["term"].split(":")
        if not set(term) <= {*self.design.levels, "condition", "phase"}:
            return 0.0  # A simulated person's answers to the form have no effect.
        analysis, rows = self.analyses[effect["analysis"]], []
        for cell in cells:
            if all(cell[name] == effect[name] for name in ("analysis", *OUTCOME)):
                forward = TRANSFORMS[cell["scale"]].forward
                rows += [
                    cell | {"participant": name, "value": forward(analysis.true_value(cell, own))}
                    for name, own in self._in_cell(cell).items()
                ]
        table = pd.DataFrame(rows).dropna(axis="columns", how="all")
        if "value" not in table:
            return None
        earlier_first = [
            part.strip("()").split(" - ")[::-1] for part in effect["contrast"].split(" x ")
        ]
        for name, pair in zip(term, earlier_first, strict=True):
            table[name] = pd.Categorical(table[name].where(table[name].isin(pair)), pair, True)
        table = table.dropna(subset=term)
        found = estimate_effects(table, factors=term)
        found = found.loc[found["term"].str.count(":") == len(term) - 1].to_dict("records")
        if not found or isnan(found[0]["p_positive"]):
            return None
        is_sure = min(found[0]["p_positive"], 1 - found[0]["p_positive"]) < _SURE
        return found[0]["mean"] if is_sure and abs(found[0]["mean"]) > _ROUNDING else 0.0

    def _in_cell(self, cell: Mapping[str, str]) -> dict[str, Traits]:
        levels = {name: cell[name] for name in self.design.levels if cell.get(name)}
        if (label := self.design.label(levels)) not in self._drawn:
            self._drawn[label] = [true_traits(*person, levels) for person in self.people]
        return {
            header.participant: own
            for (header, _), own in zip(self.people, self._drawn[label], strict=True)
            if cell.get("condition") in (None, "", header.condition)
        }
