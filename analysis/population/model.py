"""The mixed model of people's measurements, in PyMC.

    measured ~ Normal(true, error)
    true     = fixed effects + Σ over random terms of spread · (the person's own effects)

The random terms are the person's intercept, their slope for each factor that varies within people,
and the interactions of those. Each has a spread of its own, so no effect is judged by the
differences between people in another. The spread of the term that is asked about may also differ
between groups of people, as in Welch's test.

The prior of a spread is Jeffreys's: the total SD of a typical measurement is log-uniform. With
small errors and complete data, the intervals are then those of the t-test.

This is the one definition. The quadrature of ``integration.py`` is tested against its ``logp``.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from belieflab.analysis.grid import Array

RATIO_DF, RATIO_SCALE = 3, 0.8
"""Student's t for the log ratio of two groups' spreads, which training can make tenfold."""
_VAGUE = 1000.0


@dataclass(frozen=True)
class RandomTerm:
    name: str
    columns: Array
    """By measurement. Each row has a length of 1, so the spread is in the parameter's unit."""
    error_share: float
    """How much of the variance of independent errors looks like this term."""


@dataclass(frozen=True)
class MixedModel:
    """The data of the model. Arrays have a row for each measurement."""

    value: Array
    error: Array
    person: np.typing.NDArray[np.intp]
    fixed: Array
    fixed_names: list[str]
    random: list[RandomTerm]
    asked: int
    """The random term whose spread may differ between groups."""
    groups: Array
    """Contrasts between the groups, each with a distance of 1 between two groups."""

    @cached_property
    def unit(self) -> float:
        """The size of the data, from which the vague priors take theirs."""
        return float(max(self.value.std(), np.median(self.error))) or 1.0

    @property
    def widest(self) -> float:
        return _VAGUE * self.unit

    @cached_property
    def known_error(self) -> Array:
        """An estimate without an interval counts as all but exact."""
        return np.maximum(self.error, self.unit / _VAGUE)

    @cached_property
    def typical_errors(self) -> Array:
        """For each random term."""
        shares = np.array([term.error_share for term in self.random])
        return np.median(self.known_error) * np.sqrt(shares)

    def build(self) -> Any:
        """Return the PyMC model. Its fixed effects are around the mean of all measurements."""
        from belieflab.analysis.libraries import pm, pt

        people, errors = self.person.max() + 1, self.typical_errors
        coords = {"fixed": self.fixed_names, "random": [term.name for term in self.random]}
        with pm.Model(coords=coords) as model:
            effects = pm.Normal("effects", 0, self.widest, dims="fixed")
            log_total = pm.Uniform("log_total", np.log(errors), np.log(self.widest), dims="random")
            spread = pt.sqrt(pt.exp(2 * log_total) - errors**2)
            pm.Deterministic("spread", spread, dims="random")
            in_group = 1.0
            if count := self.groups.shape[1]:
                log_ratio = pm.StudentT("log_ratio", nu=RATIO_DF, sigma=RATIO_SCALE, shape=count)
                in_group = pt.exp(self.groups @ log_ratio)

            true = self.value.mean() + self.fixed @ effects
            for index, term in enumerate(self.random):
                own = pm.Normal(f"own {term.name}", shape=(people, term.columns.shape[1]))
                size = spread[index] * (in_group if index == self.asked else 1)
                true += size * (term.columns * own[self.person]).sum(axis=1)
            pm.Normal("measured", true, self.known_error, observed=self.value)
        return model


def one_cell(values: Array, errors: Array) -> MixedModel:
    """Return the model of one measurement for each person."""
    ones, people = np.ones((len(values), 1)), np.arange(len(values))
    intercept = RandomTerm("intercept", ones, 1.0)
    return MixedModel(values, errors, people, ones, ["intercept"], [intercept], 0, ones[:, :0])
