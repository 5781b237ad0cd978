"""Formulas such as ``mass_kg ~ group * day + age``. They hold names, and never code."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import pandas as pd

from belieflab.configs.errors import UserError, suggest

Term = tuple[str, ...]
"""One predictor, or several for their interaction."""
_LEFT = re.compile(r"\s*(?:([\w-]+)\.)?(\w+)\s*(?:\[(.+)\])?\s*")
_EXAMPLE = "as in mass_kg ~ group * day + age"


@dataclass(frozen=True)
class Formula:
    text: str
    owner: str | None
    """The analysis, the task or the model that the parameter must be of."""
    parameter: str
    item: str | None
    terms: tuple[Term, ...]

    @property
    def predictors(self) -> list[str]:
        return list(dict.fromkeys(name for term in self.terms for name in term))

    def check_predictors(self, known: Sequence[str]) -> None:
        for name in (name for name in self.predictors if name not in known):
            raise UserError(
                f"In the formula '{self.text}', '{name}' is no factor and no field of the "
                f"participant form that anyone has answered. {suggest(name, known)}"
            )

    def selects(self, measurements: pd.DataFrame) -> pd.Series:
        chosen = measurements["parameter"] == self.parameter
        if self.item is not None:
            chosen &= measurements["item"] == self.item
        if self.owner is not None:
            owners = measurements[["analysis", "experiment", "model"]]
            chosen &= owners.eq(self.owner).any(axis=1)
        return chosen


def read_formula(text: str) -> Formula:
    import formulaic  # It takes a moment to load, and most studies have no formula.

    left, tilde, right = text.partition("~")
    if not tilde or not (named := _LEFT.fullmatch(left)):
        raise UserError(f"The formula '{text}' must begin with a parameter and ~, {_EXAMPLE}.")
    if "|" in right:
        raise UserError(
            f"The formula '{text}' needs no random effects: each person has their own intercept "
            "and slopes anyway. Delete the part with |."
        )
    unreadable = UserError(
        f"The formula '{text}' cannot be read. After ~ come names of factors or of the form's "
        f"fields, joined by +, * or :, {_EXAMPLE}."
    )
    try:
        parsed = formulaic.Formula(right.strip())
    except (formulaic.errors.FormulaicError, SyntaxError) as error:
        raise unreadable from error
    if not isinstance(parsed, formulaic.SimpleFormula):
        raise unreadable
    terms = [tuple(factor.expr for factor in term.factors) for term in parsed if str(term) != "1"]
    if not terms or not all(name.isidentifier() for term in terms for name in term):
        raise unreadable
    owner, parameter, item = named.groups()
    return Formula(" ".join(text.split()), owner, parameter, item and item.strip(), tuple(terms))


def crossed(names: Sequence[str], most: int | None = None) -> list[Term]:
    """Return the main effects, and the interactions of up to ``most`` factors."""
    sizes = range(1, min(len(names), most or len(names)) + 1)
    return [term for size in sizes for term in combinations(names, size)]
