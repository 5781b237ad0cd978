"""From one parameter's measurements and a term of a formula to a contrast and its mixed model.

Each contrast is estimated from the levels that it compares. So a third day or phase, in which
people may differ more or less, changes nothing about the difference between two others.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, product
from math import prod

import numpy as np
import pandas as pd
from scipy.linalg import helmert

from belieflab.analysis.grid import Array
from belieflab.analysis.population.formulas import Term, crossed
from belieflab.analysis.population.means import FEWEST_PEOPLE
from belieflab.analysis.population.model import MixedModel, RandomTerm

PER_UNIT = "per unit"
MOST_CELLS = 64
"""For one person, and also of the groups."""
_ALL_PAIRS_UP_TO = 5
_LEAST_SHARE = 0.25
"""A contrast is not averaged over a level that fewer of its people have met."""
_FEWEST_DEGREES_OF_FREEDOM = 2


@dataclass(frozen=True)
class Contrast:
    term: Term
    pairs: dict[str, tuple[str, str]]
    """The earlier and the later level of each factor in the term. A covariate has none."""

    def __str__(self) -> str:
        parts = [
            " - ".join(self.pairs[n][::-1]) if n in self.pairs else PER_UNIT for n in self.term
        ]
        return parts[0] if len(parts) == 1 else " x ".join(f"({part})" for part in parts)


@dataclass(frozen=True)
class ContrastModel:
    """A contrast's measurements, and either its model or why there is none."""

    rows: pd.DataFrame
    cells: pd.DataFrame
    """The cells that the contrast is made of, each with its ``weight``."""
    model: MixedModel | None = None
    weights: Array | None = None
    """Of the model's fixed effects."""
    problem: str = ""

    @property
    def factors(self) -> list[str]:
        """Those that tell the cells apart."""
        return list(self.cells.columns[: self.cells.columns.get_loc("scale")])


@dataclass(frozen=True)
class Predictors:
    """One parameter's measurements, with all that may predict them."""

    rows: pd.DataFrame
    levels: Mapping[str, Sequence[str]]
    """Of each factor that varies in these rows. Any other predictor is a covariate."""
    terms: Sequence[Term]
    """The fixed effects."""

    @cached_property
    def within(self) -> list[str]:
        people = self.rows.groupby("participant")
        return [name for name in self.levels if people[name].nunique().max() > 1]

    @cached_property
    def between(self) -> list[str]:
        return [name for name in self.levels if name not in self.within]

    @cached_property
    def covariates(self) -> list[str]:
        return list(dict.fromkeys(n for term in self.terms for n in term if n not in self.levels))

    def contrasts(self, term: Term) -> Iterator[Contrast]:
        """Compare all pairs of a few levels, and each of many with the first."""
        options = {
            name: list(combinations(own, 2))[
                : len(own) - 1 if len(own) > _ALL_PAIRS_UP_TO else None
            ]
            for name in term
            if (own := self.levels.get(name))
        }
        for pairs in product(*options.values()):
            yield Contrast(term, dict(zip(options, pairs, strict=True)))

    def limits(self, contrast: Contrast, found: ContrastModel) -> str:
        """Name the levels that a contrast is averaged over, for each factor that has others too."""
        used = {
            name: set(found.cells[name]) for name in found.factors if name not in contrast.pairs
        }
        return ", ".join(
            f"{name}={' or '.join(one for one in self.levels[name] if one in own)}"
            for name, own in used.items()
            if 0 < len(own) < len(self.levels[name])
        )

    def compare(self, contrast: Contrast) -> ContrastModel:
        rows, cells = self._rows_and_cells(contrast)
        if cells.empty:
            return ContrastModel(rows, cells, problem="its levels never occur in the same setting")
        compared = (
            rows.merge(cells[list(contrast.pairs)].drop_duplicates()) if contrast.pairs else rows
        )
        at_level = min(_fewest(compared, names) for names in ([], *zip(contrast.pairs)))
        if at_level < FEWEST_PEOPLE:
            problem = f"it needs {FEWEST_PEOPLE} people at each level, and has {at_level}"
            return ContrastModel(rows, cells, problem=problem)
        if _fewest(compared, list(contrast.pairs)) < 2:
            return ContrastModel(rows, cells, problem="one of its cells has only one person")
        if max(rows["participant"].value_counts().max(), _count(rows, self.between)) > MOST_CELLS:
            problem = f"there are over {MOST_CELLS} groups, or cells for one person"
            return ContrastModel(rows, cells, problem=problem)
        wide, names = self._columns(rows, self.terms)
        cancelling = {name: rows[name].iloc[0] for name in self.levels if name not in cells}
        wanted = (
            cells["weight"].to_numpy() @ self._columns(cells.assign(**cancelling), self.terms)[0]
        )
        recipe = np.linalg.lstsq(wide.T, wanted)[0]
        if not np.allclose(wide.T @ recipe, wanted, atol=1e-8):
            return ContrastModel(rows, cells, problem="the other predictors fix it in these people")
        once = rows.drop_duplicates("participant")
        of_people = [term for term in self.terms if not set(term) & set(self.within)]
        spare = len(once) - len(_independent(self._columns(once, of_people)[0]))
        if spare < _FEWEST_DEGREES_OF_FREEDOM:
            problem = f"{len(once)} people are too few for so many groups and covariates"
            return ContrastModel(rows, cells, problem=problem)
        kept = _independent(wide)
        model = self._model(rows, contrast, wide[:, kept], [names[index] for index in kept])
        return ContrastModel(rows, cells, model, recipe @ model.fixed)

    def _rows_and_cells(self, contrast: Contrast) -> tuple[pd.DataFrame, pd.DataFrame]:
        """Average over the interacting factors' levels at which all compared cells occur."""
        pairs, rows = contrast.pairs, self.rows
        wider = {name for term in self.terms if set(term) > set(contrast.term) for name in term}
        others = [name for name in self.levels if name in wider and name not in pairs]
        repeated = [name for name in others if name in self.within]
        inside = pd.Series(True, rows.index)
        for name, pair in pairs.items():
            inside &= rows[name].isin(pair)
        compared = rows.loc[inside]
        if repeated and len(compared):
            people = compared.groupby([*pairs, "scale"])["participant"].transform("nunique")
            met = compared.groupby([*pairs, *repeated])["participant"].transform("nunique")
            compared = compared.loc[met >= _LEAST_SHARE * people]
        groups = [name for name in others if name not in repeated]
        for name in groups:  # One or two people must not weigh as much as a whole group.
            enough = compared.groupby(name)["participant"].transform("nunique") >= FEWEST_PEOPLE
            compared = compared.loc[enough] if enough.any() else compared
        cells = compared[[*pairs, *others, "scale"]].drop_duplicates()
        cells = cells.loc[cells.groupby([*others, "scale"]).transform("size") == 2 ** len(pairs)]
        if groups and repeated and len(cells):  # A phase that one group lacks would count it twice.
            count = cells.groupby(repeated).transform("size")
            cells = cells.loc[count == count.max()]
        # Further groups stay, as they tell how much people differ.
        rows = rows.merge(cells.filter([*self.within, "scale"]).drop_duplicates())
        weight = pd.Series(2 ** len(pairs) / max(len(cells), 1), cells.index)
        for name, (_, later) in pairs.items():
            weight *= np.where(cells[name] == later, 1, -1)
        cells = cells.assign(weight=weight, **self.rows[self.covariates].mean())
        for name in (name for name in contrast.term if name not in pairs):
            step = cells.assign(**{name: cells[name] + 1})
            cells = pd.concat([cells.assign(weight=-cells["weight"]), step])
        return rows, cells

    def _columns(self, rows: pd.DataFrame, terms: Sequence[Term]) -> tuple[Array, list[str]]:
        """Give each term a column for each combination of levels, with later levels first."""
        coded: dict[str, dict[str, Array]] = {
            name: {f"{name}[{one}]": (rows[name] == one).to_numpy(float) for one in own[::-1]}
            for name, own in self.levels.items()
        }
        for name in self.covariates:
            known = self.rows[name]
            coded[name] = {name: ((rows[name] - known.mean()) / known.std()).to_numpy(float)}
        columns = {"intercept": np.ones(len(rows))}
        for term in terms:
            for parts in product(*(coded[name].items() for name in term)):
                labels, values = zip(*parts, strict=True)
                columns[":".join(labels)] = reduce(np.multiply, values)
        return np.column_stack(list(columns.values())), list(columns)

    def _model(
        self, rows: pd.DataFrame, contrast: Contrast, fixed: Array, names: list[str]
    ) -> MixedModel:
        asked = [name for name in self.within if name in contrast.term]
        axes = {name: _codes(rows, [name]) for name in asked}
        if rest := [name for name in self.within if name not in asked and rows[name].nunique() > 1]:
            axes["/".join(rest)] = _codes(rows, rest)
        cells = prod(codes.shape[1] + 1 for codes in axes.values())
        random = []
        for term in [(), *crossed(list(axes))]:
            columns = np.ones((len(rows), 1))
            for name in term:
                columns = (columns[:, :, None] * axes[name][:, None, :]).reshape(len(rows), -1)
            columns /= np.linalg.norm(columns, axis=1, keepdims=True)
            name = ":".join(term) or "intercept"
            random.append(RandomTerm(name, columns, columns.shape[1] / cells))
        groups = [_codes(rows, [name]) / np.sqrt(2) for name in self.between]
        return MixedModel(
            rows["value"].to_numpy(float),
            rows["error"].to_numpy(float),
            pd.factorize(rows["participant"], sort=True)[0],
            fixed,
            names,
            random,
            [term.name for term in random].index(":".join(asked) or "intercept"),
            np.hstack([np.empty((len(rows), 0)), *groups]),
        )


def _fewest(rows: pd.DataFrame, names: Sequence[str]) -> int:
    return int(rows.groupby([*names, "scale"])["participant"].nunique().min())


def _count(rows: pd.DataFrame, names: list[str]) -> int:
    return len(rows[[*names, "scale"]].drop_duplicates())


def _codes(rows: pd.DataFrame, names: list[str]) -> Array:
    """Return orthonormal contrasts between the combinations of these factors' levels."""
    index = rows.groupby(names).ngroup().to_numpy()
    return helmert(index.max() + 1).T[index]


def _independent(columns: Array) -> list[int]:
    """Return the columns that those before them do not span."""
    basis, kept = columns[:, :0], []
    for index, column in enumerate(columns.T):
        left = column - basis @ (basis.T @ column)
        if (size := np.linalg.norm(left)) > 1e-6:
            basis = np.column_stack([basis, left / size])
            kept.append(index)
    return kept
